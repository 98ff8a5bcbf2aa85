test_that("symmetric_eigen() agrees with eigen(), whatever the spectrum", {
  set.seed(1)
  spectra <- list(
    3, c(0, 0), rep(1, 13), rnorm(40), 0.3^(0:119), c(rep(2, 5), rep(0, 30)),
    1e-200 * (1:7), 1e200 * (-3:3)
  )
  for (values in spectra) {
    size <- length(values)
    axes <- qr.Q(qr(matrix(rnorm(size^2), size)))
    for (a in list(axes %*% (values * t(axes)), diag(values, size))) {
      unit <- max(abs(values), 1e-300)
      got <- symmetric_eigen(a)
      expect_lt(max(abs(got$values - sort(values, TRUE))) / unit, 1e-13)
      misfit <- a %*% got$vectors - got$vectors * rep(got$values, each = size)
      expect_lt(max(abs(misfit)) / unit, 1e-13)
      expect_equal(crossprod(got$vectors), diag(size), tolerance = 1e-12)
      expect_identical(symmetric_eigen(a, 1)$vectors[, 1], got$vectors[, 1])
    }
  }
  expect_error(symmetric_eigen(matrix(Inf)), class = "kautocov_error")
})

test_that("rank cuts drop copies and constants, but not small units", {
  set.seed(2)
  x <- matrix(rnorm(300), 100) %*% matrix(runif(9), 3)
  x <- x * rep(c(1e-12, 1, 1e12), each = 100)
  covariance <- cov(cbind(x, 2 * x[, 2], 5))
  w <- whitening(covariance)
  expect_equal(t(w) %*% covariance %*% w, diag(3))
  expect_length(principal_axes(covariance)$values, 3)
  # So far apart, the eigenvalues are the successive residual variances.
  expected <- diag(chol(cov(x)[3:1, 3:1]))^2
  expect_equal(principal_axes(cov(x))$values / expected, rep(1, 3))
  expect_equal(dim(whitening(matrix(0, 2, 2))), c(2, 0))
  expect_length(principal_axes(matrix(0, 2, 2))$values, 0)
})

test_that("ncomp is checked and capped", {
  expect_null(check_ncomp(NULL))
  expect_error(check_ncomp(0), class = "kautocov_error_argument")
  expect_identical(settle_ncomp(NULL, 5, 3), 3L)
  expect_message(expect_identical(settle_ncomp(9, 5), 5L), "only 5 components")
  expect_error(settle_ncomp(1, 0), "does not vary")
})

test_that("components are positive at their peak and keep the time base", {
  x <- ts(cbind(c(1, -5, NA, 2), c(3, 0, 1, -3)), start = 2000, frequency = 4)
  input <- prepare_input(x, linear_kernel())
  basis <- natural_basis(input, 2)
  projection <- new_projection(input, basis, c(0, 0), -diag(2), "C")
  scores <- component_scores(projection, input)
  expect_equal(tsp(scores), tsp(x))
  expect_equal(c(scores), c(-1, 5, NA, -2, 3, 0, NA, -3))
  expect_equal(component_scores(projection, input, c(1, 2)), cbind(C1 = -1, C2 = 2))
  turned <- new_projection(input, basis, c(0, 0), cbind(c(1i, 1)), "C")
  expect_equal(projected_rows(turned, input)[2], 5 + 0i)
})
