oracle_distance <- function(gram, x, y, lag, center = TRUE) {
  a <- oracle_pairs(x, lag)
  b <- oracle_pairs(y, lag)
  inner <- function(a, b) oracle_inner(gram, a, b, center)
  sqrt(inner(a, a) - 2 * inner(a, b) + inner(b, b))
}

test_that("distances match the oracle for every kernel", {
  set.seed(1)
  x <- awkward_runs()
  y <- awkward_runs()
  for (case in oracle_kernels()) {
    for (center in c(TRUE, FALSE)) {
      fits <- lapply(list(x, y), kernel_autocov, 1, center, case$kernel, 1, "exact")
      expected <- oracle_distance(case$gram, x, y, 1, center)
      expect_close(hs_distance(fits[[1]], fits[[2]]) / expected, 1, 1e-8)
    }
  }
})

test_that("distances allow for origins, column order and labels", {
  set.seed(2)
  x <- matrix(rnorm(80))
  y <- matrix(ar1(60, 0.8))
  far <- lapply(list(x + 1e4, y + 1e4), kernel_autocov, 1, TRUE, distance_kernel())
  expected <- oracle_distance(oracle_kernels()$distance$gram, x, y, 1)
  expect_close(hs_distance(far[[1]], far[[2]]), expected, 1e-8)

  frame <- data.frame(a = x, b = 5 * rnorm(80), c = markov_chain(80))
  fit <- kernel_autocov(frame, method = "exact")
  frame$c <- factor(frame$c, 3:1)
  other <- kernel_autocov(frame[3:1], kernel = fit$kernel, method = "exact")
  expect_close(hs_distance(fit, other), c(0, 0), 1e-6)
  expect_equal(unname(hs_distance(fit, fit)), c(0, 0))
})

test_that("fits that cannot be compared say why", {
  fit <- kernel_autocov(lynx)
  compare <- function(...) hs_distance(fit, kernel_autocov(...))
  expect_error(
    compare(Nile), "kernel = fit1$kernel",
    fixed = TRUE, class = "kautocov_error"
  )
  expect_error(compare(lynx, 3), "no lag in common")
  expect_error(compare(lynx, center = FALSE), "centred")
  expect_error(compare(lynx, delays = 2), "delays")
  expect_error(hs_norm(lynx), "kernel_autocov", class = "kautocov_error")
})

test_that("singular functions have the covariance of their value", {
  x <- as.numeric(log(lynx))
  fit <- kernel_autocov(x, 1)
  parts <- operator_svd(fit)
  later <- predict(fit, x[-1]) %*% parts$u[, 1:3]
  earlier <- predict(fit, x[-114]) %*% parts$v[, 1:3]
  expect_close(cov(later, earlier) * 112 / 113, diag(parts$d[1:3]), 1e-10)
  expect_true(all(apply(parts$v, 2, function(v) v[which.max(abs(v))]) > 0))
})
