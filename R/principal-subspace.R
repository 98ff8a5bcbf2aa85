# A shortcut for the first eigenpairs of a long series under a large basis. Full
# moments cost rank^2 for each row. A sample finds a few directions that hold the
# leading components, and the moments of all rows are summed in those alone, at a
# cost in proportion to the rank. That is still an orthogonal projection of every
# row, so its residual certifies it as any basis's does.

subspace_sample <- 2e4

# A sample speaks for the whole series only if no row can outweigh the others.
suits_subspace <- function(input) {
  types <- leaf_types(input$kernel)
  input$points >= 5 * subspace_sample && !is_stored(input) &&
    all(types %in% c("gaussian", "laplace", "matern", "periodic", "delta"))
}

# As fit_operators() at lag 0, but within such a subspace. The moments are in the
# coordinates of `basis`, and add the expected `sampling.loss` of an eigenvalue.
# NULL if the shortcut does not pay.
subspace_fit <- function(input, basis, count) {
  rank <- basis_rank(basis)
  if (rank < 8 * count + 16) {
    return(NULL)
  }
  pilot <- sample_moments(input, basis)
  axes <- symmetric_eigen(pilot$cov, rank %/% 4)
  left <- sum(axes$values) - cumsum(axes$values)
  # The certificate grows with the root of what is left out.
  width <- max(2 * count + 3, 1 + sum(left > 20 * pilot$residual))
  loss <- left[min(width, rank)] / subspace_sample
  if (width >= rank %/% 4 || loss > 1e-3 * axes$values[count]) {
    return(NULL)
  }
  span <- qr.Q(qr(cbind(axes$vectors[, seq_len(width)], pilot$mean), LAPACK = TRUE))
  sums <- projected_sums(input, basis, pilot$mean, span)
  shift <- sums$first / input$points
  cov <- sums$second / input$points - tcrossprod(shift)
  mean <- pilot$mean + drop(span %*% shift)
  variance <- pilot$peak - sum(mean^2)
  residual <- variance - sum(diag(cov))
  cov <- fast_product(span %*% cov, t(span))
  side <- list(
    mean = mean, cov = cov, variance = variance, residual = residual,
    root.residual = sqrt(residual), peak = pilot$peak
  )
  list(basis = basis, moments = list(list(
    lag = 0L, n = as.double(input$points), cross = cov, head = side, tail = side,
    sampling.loss = loss
  )))
}

# One side of the moments of points spread over the whole series.
sample_moments <- function(input, basis) {
  rows <- point_rows(input)[scattered(subspace_sample, input$points)]
  lagged_moments(list(separate_points(input, rows)), list(basis), 0L)[[1]]$head
}

# The sums of the projected rows, and of their outer products.
projected_sums <- function(input, basis, center, span) {
  ends <- batch_breaks(row_count(input), ceiling(row_count(input) / 2^15))
  sums <- list(first = 0, second = 0)
  for (i in seq_along(ends)[-1]) {
    values <- feature_rows(input, basis, center, span, ends[i - 1] + 1L, ends[i])
    if (input$points < row_count(input)) values[is.na(values)] <- 0
    sums$first <- sums$first + colSums(values)
    sums$second <- sums$second + fast_crossprod(values)
  }
  sums
}
