test_that("saddlepoint tails match chi-squared laws far out", {
  p <- c(0.9, 0.5, 0.05, 1e-3, 1e-8)
  for (dof in c(1, 4, 50)) {
    law <- list(weights = 1 / dof, dof = dof, variance = 2 / dof, jump = 0)
    for (lags in c(1, 30)) {
      values <- qchisq(p, dof * lags, lower.tail = FALSE) / dof - lags
      tail <- upper_tail(tail_deviate(tail_table(law, rep(1, lags)), values))
      expect_close(tail / p, rep(1, 5), 0.15)
    }
  }
})

test_that("few coincidences give a tail no shorter than the Poisson one", {
  law <- list(weights = 1e-9, dof = 1, variance = 3 * 0.01^2, jump = 0.01)
  counts <- 7:14
  tail <- upper_tail(tail_deviate(tail_table(law), 0.01 * (counts - 3)))
  expect_close(tail / ppois(counts - 1, 3, lower.tail = FALSE), rep(1, 8), 0.15)
})

test_that("the maximum of normal variables has the right tail", {
  expect_equal(maximum_tail(2, diag(6)), 1 - pnorm(2)^6, tolerance = 0.02)
  expect_equal(maximum_tail(2, matrix(1, 6, 6)), pnorm(-2), tolerance = 0.05)
  expect_equal(maximum_tail(5, diag(6)), 1 - pnorm(5)^6, tolerance = 1e-4)
})

test_that("the law of many columns has the leading eigenvalues of the whole kernel", {
  set.seed(1)
  x <- matrix(rexp(12000), 1200)
  input <- prepare_input(x)
  law <- limit_law(input, lagged_norms(list(input), 1L, engine_settings("exact", NULL, NULL)))
  gram <- oracle_gaussian(x, x, input$kernel$bandwidth)
  gram <- gram - outer(rowMeans(gram), colMeans(gram), "+") + mean(gram)
  gram <- gram / sum(diag(gram))
  cubes <- sum(gram * fast_product(gram, gram))
  expect_equal(sum(law$dof * law$weights^3) / cubes^2, 1, tolerance = 0.15)
})
