# The modes of a transfer operator, from the moments at one lag.
#
# A model says which operator, and how it is regularised:
#   type     "koopman", "tica" or "vamp"
#   lag, center, debias, ridge   as in kernel_koopman()
#   span     the number of regularised modes among which to solve without the ridge
#   count    the number of modes to find; it may exceed `span`
#
# Modes have `values`, and functions as columns of coefficients on the features:
# `right` ones, which are predicted, and `left` ones, which predict them.

# The points of the feature space from which heads and tails are measured.
pair_centers <- function(moments, model) {
  head <- moments$head$mean * model$center
  tail <- moments$tail$mean * model$center
  if (model$type == "tica") head <- tail <- (head + tail) / 2
  list(head = head, tail = tail)
}

# Second moments about `centers`; `cross` is head by tail. For TICA each pair also
# counts in reverse, which keeps the values real and within [-1, 1].
transfer_pencil <- function(moments, model, centers = pair_centers(moments, model)) {
  before <- moments$head$mean - centers$head
  after <- moments$tail$mean - centers$tail
  head <- moments$head$cov + tcrossprod(before)
  tail <- moments$tail$cov + tcrossprod(after)
  cross <- t(moments$cross) + tcrossprod(before, after)
  if (model$type == "tica") {
    head <- tail <- (head + tail) / 2
    cross <- (cross + t(cross)) / 2
  }
  list(head = head, tail = tail, cross = cross)
}

# a' matrix b, for real matrices.
between <- function(a, matrix, b = a) fast_crossprod(a, fast_product(matrix, b))

# The pencil of each of `parts` (moments at one lag), for the real `functions` in
# place of the features: matrices with a row for each part, and the counts `n`.
part_pencils <- function(parts, functions, model, centers) {
  context <- engine_context()
  restrict <- function(matrix) {
    crossprod(functions, cpp_multiply(matrix, functions, FALSE, context))
  }
  side <- function(side) list(mean = drop(side$mean %*% functions), cov = restrict(side$cov))
  centers <- lapply(centers, function(center) drop(center %*% functions))
  pencils <- lapply(parts, function(part) {
    small <- list(cross = restrict(part$cross), head = side(part$head), tail = side(part$tail))
    transfer_pencil(small, model, centers)
  })
  n <- vapply(parts, `[[`, 0, "n")
  stack <- function(name) {
    rows <- do.call(rbind, lapply(pencils, function(pencil) c(pencil[[name]])))
    rows[n == 0, ] <- 0
    rows
  }
  list(n = n, head = stack("head"), tail = stack("tail"), cross = stack("cross"))
}

# The principal axes of each side; only VAMP tells the two apart.
pencil_axes <- function(pencil, centers, model) {
  axes <- function(side) {
    # The means of a constant feature differ by round-off from batch to batch.
    varies <- diag(pencil[[side]]) > 1e-28 * centers[[side]]^2
    principal_axes(pencil[[side]] * outer(varies, varies))
  }
  head <- axes("head")
  list(head = head, tail = if (model$type == "vamp") axes("tail") else head)
}

transfer_modes <- function(pencil, axes, model) {
  shrunk <- regularised_modes(pencil, axes, model)
  if (!model$debias) {
    return(normalise_modes(shrunk, pencil, model))
  }
  solve_again <- if (model$type == "koopman") debias_koopman else debias_symmetric
  normalise_modes(solve_again(shrunk, pencil, model), pencil, model)
}

regularised_modes <- function(pencil, axes, model) {
  maps <- lapply(axes, function(side) {
    side$vectors * rep(1 / sqrt(side$values + model$ridge), each = nrow(side$vectors))
  })
  operator <- between(maps$head, pencil$cross, maps$tail)
  modes <- decompose_operator(operator, model$type, max(model$span, model$count))
  list(
    values = modes$values, left = combine(maps$head, modes$left),
    right = combine(maps$tail, modes$right)
  )
}

# functions %*% weights, where the weights may be complex.
combine <- function(functions, weights) {
  if (!is.complex(weights)) {
    return(fast_product(functions, weights))
  }
  fast_product(functions, Re(weights)) + 1i * fast_product(functions, Im(weights))
}

# The first `count` modes of an operator between whitened spaces, by falling modulus.
decompose_operator <- function(operator, type, count = nrow(operator)) {
  count <- min(count, dim(operator))
  if (type == "vamp") {
    right <- symmetric_eigen(fast_crossprod(operator), count)$vectors
    # Unlike a division by the values, this holds where they are zero.
    left <- qr.Q(qr(operator %*% right, tol = 0))
    values <- colSums(left * (operator %*% right))
    left <- left * rep(ifelse(values < 0, -1, 1), each = nrow(left))
    return(list(values = abs(values), left = left, right = right))
  }
  if (type == "koopman") {
    return(leading_eigenpairs(operator, count))
  }
  pairs <- symmetric_eigen(operator)
  kept <- modulus_order(pairs$values)[seq_len(count)]
  vectors <- pairs$vectors[, kept, drop = FALSE]
  list(values = pairs$values[kept], left = vectors, right = vectors)
}

# By falling modulus, with ties in order of frequency. Conjugates are neighbours,
# and the one above the real axis comes first.
modulus_order <- function(values) {
  repeats <- vapply(seq_along(values), function(j) sum(values[seq_len(j)] == values[j]), 0)
  order(-round(Mod(values), 12), abs(Arg(values)), Mod(values), repeats, -Im(values))
}

# `count`, or one more if that would split a conjugate pair.
whole_pairs <- function(values, count) {
  count <- min(count, length(values))
  count + (Im(values[count]) > 0)
}

# A conjugate pair of columns becomes its real and its imaginary part.
real_columns <- function(columns, values) {
  real <- Re(columns)
  lower <- Im(values) < 0
  real[, lower] <- -Im(columns[, lower])
  real
}

# The reverse of real_columns().
complex_columns <- function(columns, values) {
  for (j in which(Im(values) > 0)) {
    pair <- complex(real = Re(columns[, j]), imaginary = Re(columns[, j + 1]))
    columns[, j] <- pair
    columns[, j + 1] <- Conj(pair)
  }
  columns
}

# A real matrix or vector if nothing is lost.
drop_imaginary <- function(x, values = x) if (all(Im(values) == 0)) Re(x) else x

# `modes` with only those at `kept`.
select_modes <- function(modes, kept) {
  values <- modes$values[kept]
  lapply(modes, function(field) {
    field <- if (is.matrix(field)) field[, kept, drop = FALSE] else field[kept]
    if (is.complex(field)) drop_imaginary(field, values) else field
  })
}

# Whitened `functions` with the span of the real ones given, which belong to `values`.
# They come in `groups` of about `span`, each uncorrelated with those before it.
nested_span <- function(functions, values, cov, span) {
  done <- functions[, 0, drop = FALSE]
  groups <- integer()
  last <- 0
  while (last < length(values)) {
    first <- last + 1
    last <- whole_pairs(values, last + span)
    part <- functions[, first:last, drop = FALSE]
    if (ncol(done) > 0) part <- part - done %*% between(done, cov, part)
    part <- part %*% whitening(between(part, cov), 1e-10)
    done <- cbind(done, part)
    groups <- c(groups, rep(first, ncol(part)))
  }
  list(functions = done, groups = groups)
}

# Modes past the span are solved in groups of their own, so that their noise stays out of
# the leading values: the operator is made block triangular.
debias_koopman <- function(shrunk, pencil, model) {
  right <- real_columns(shrunk$right, shrunk$values)
  nested <- nested_span(right, shrunk$values, pencil$head, model$span)
  functions <- nested$functions
  operator <- between(functions, pencil$cross)
  operator[outer(nested$groups, nested$groups, ">")] <- 0
  modes <- decompose_operator(operator, "koopman")
  # The left functions keep their own span, in which they are dual to the right ones.
  left <- real_columns(shrunk$left, shrunk$values)
  left <- left %*% whitening(between(left, pencil$head), 1e-10)
  duals <- left %*% pseudo_inverse(between(functions, pencil$head, left))
  list(
    values = modes$values, left = combine(duals, modes$left),
    right = combine(functions, modes$right)
  )
}

debias_symmetric <- function(shrunk, pencil, model) {
  left <- nested_span(shrunk$left, shrunk$values, pencil$head, model$span)
  right <- nested_span(shrunk$right, shrunk$values, pencil$tail, model$span)
  operator <- between(left$functions, pencil$cross, right$functions)
  operator[outer(left$groups, right$groups, "!=")] <- 0
  modes <- decompose_operator(operator, model$type)
  list(
    values = modes$values, left = left$functions %*% modes$left,
    right = right$functions %*% modes$right
  )
}

pseudo_inverse <- function(matrix) {
  parts <- svd(matrix)
  parts$v %*% (t(parts$u) * ifelse(parts$d > 1e-12 * parts$d[1], 1 / parts$d, 0))
}

# For each column a of `left` and b of `right`, a' matrix b without conjugation.
paired_forms <- function(left, matrix, right) colSums(left * combine(matrix, right))

mean_squares <- function(functions, cov) {
  pmax(Re(paired_forms(Conj(functions), cov, functions)), .Machine$double.xmin)
}

# The second moments under which the right functions have unit size.
right_cov <- function(pencil, model) if (model$type == "vamp") pencil$tail else pencil$head

# Each function gets a mean square of 1.
normalise_modes <- function(modes, pencil, model) {
  unit <- function(functions, cov) {
    functions * rep(1 / sqrt(mean_squares(functions, cov)), each = nrow(functions))
  }
  values <- modes$values
  # Only round-off can take these past 1.
  if (model$type != "koopman") values <- pmin(pmax(values, -1), 1)
  list(
    values = values, left = unit(modes$left, pencil$head),
    right = unit(modes$right, right_cov(pencil, model))
  )
}
