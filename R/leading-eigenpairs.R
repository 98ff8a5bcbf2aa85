# The leading eigenvalues of a real matrix that need not be symmetric.

# The first `count` `values` by falling modulus, and one more if a conjugate pair
# would be split. matrix %*% right and t(matrix) %*% left are multiples of `right`
# and `left`, and t(left) %*% right is the identity.
leading_eigenpairs <- function(matrix, count) {
  size <- nrow(matrix)
  if (size > max(64, 4 * count)) {
    right <- dominant_subspace(matrix, count)
    left <- if (!is.null(right)) dominant_subspace(t(matrix), ncol(right))
    if (identical(ncol(left), ncol(right)) && !is.null(left)) {
      overlap <- crossprod(right, left)
      # Equal moduli at the cut can leave the two sides with different values.
      if (rcond(overlap) > 1e-8) {
        small <- leading_eigenpairs(between(right, matrix), count)
        return(list(
          values = small$values, left = combine(left %*% solve(overlap), small$left),
          right = combine(right, small$right)
        ))
      }
    }
  }
  pairs <- ordered_eigen(matrix)
  kept <- seq_len(whole_pairs(pairs$values, count))
  modes <- select_modes(pairs, kept)
  vectors <- real_columns(pairs$right, pairs$values)
  # Parallel eigenvectors have no duals, and then stand in for them.
  duals <- tryCatch(
    solve(t(vectors), diag(size)[, kept, drop = FALSE], tol = 0),
    error = function(error) NA
  )
  if (!all(is.finite(duals)) || max(abs(duals)) > 1e12) duals <- vectors[, kept, drop = FALSE]
  shares <- rep(ifelse(Im(modes$values) == 0, 1, 0.5), each = size)
  c(modes, list(left = Conj(complex_columns(duals * shares, modes$values))))
}

ordered_eigen <- function(matrix) {
  pairs <- eigen(matrix, symmetric = FALSE)
  select_modes(list(values = pairs$values, right = pairs$vectors), modulus_order(pairs$values))
}

# An orthonormal basis of the span of the first `count` eigenvectors, with whole
# pairs, or NULL if it is not found to nearly full precision.
#
# Subspace iteration takes ever higher powers of the matrix, while they leave the
# wanted directions some digits.
dominant_subspace <- function(matrix, count) {
  size <- nrow(matrix)
  width <- min(size, count + 12)
  block <- sin(outer(seq_len(size), seq_len(width), function(i, j) i * (i + j) * j))
  power <- matrix
  exponent <- 1
  for (round in 1:16) {
    for (step in 1:3) block <- qr.Q(qr(fast_product(power, block), tol = 0))
    ritz <- ordered_eigen(between(block, matrix))
    wanted <- select_modes(ritz, seq_len(whole_pairs(ritz$values, count)))
    basis <- block %*% qr.Q(qr(real_columns(wanted$right, wanted$values), tol = 0))
    image <- fast_product(matrix, basis)
    moduli <- Mod(wanted$values)
    if (max(abs(image - basis %*% crossprod(basis, image))) <= 1e-11 * moduli[1]) {
      return(basis)
    }
    while (isTRUE((min(moduli) / moduli[1])^(2 * exponent) > 1e-5) && exponent < 4^round) {
      power <- fast_product(power, power)
      power <- power / max(abs(power), .Machine$double.xmin)
      exponent <- 2 * exponent
    }
  }
  NULL
}
