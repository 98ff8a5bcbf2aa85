test_that("Markov series pass, and one with measurement noise fails", {
  set.seed(1)
  x <- ar1(5000, 0.9)
  fit <- kernel_koopman(x)
  test <- ck_test(fit, ncomp = 1)
  expect_s3_class(test, "htest")
  expect_gt(test$p.value, 0.01)
  table <- as.data.frame(test)
  expect_close(table$predicted, fit$values[1]^(1:5), 0.005)
  expect_close(table$observed, acf(fit$scores[, 1], 5, plot = FALSE)$acf[-1], 0.005)
  expect_output(print(test), "p-value")
  expect_lt(ck_test(kernel_tica(x + rnorm(5000, sd = 0.5)))$p.value, 1e-4)
  turning <- linear_system(2000, rotation(0.9, 6))
  for (fitter in list(kernel_koopman, kernel_vamp)) {
    expect_gt(ck_test(fitter(turning, 2, kernel = linear_kernel()), 3)$p.value, 0.01)
  }
  expect_equal(ck_test(kernel_koopman(factor(rep(1:3, 20))))$p.value, 1, tolerance = 1e-3)
  expect_error(ck_test(fit, 1), class = "kautocov_error_argument")
  expect_error(ck_test(kernel_koopman(x[1:50], lag = 30)), "longest")
})

test_that("implied timescales are flat for a Markov series, and rise under noise", {
  set.seed(2)
  x <- ts(ar1(20000, 0.9), frequency = 12)
  flat <- implied_timescales(x, c(4, 1, 8), ncomp = 2)
  expect_equal(flat$lag, c(1, 4, 8))
  expect_close(flat$timescales[, 1] * 12 * -log(0.9), rep(1, 3), 0.15)
  expect_equal(unname(flat$timescales[2, ]), timescales(kernel_koopman(x, 4, 2)))
  table <- as.data.frame(flat)
  expect_true(all(table$lower < table$timescale & table$timescale < table$upper))
  rising <- implied_timescales(x + rnorm(20000), type = "tica", kernel = linear_kernel())
  expect_equal(ncol(rising$timescales), 1)
  expect_false(is.unsorted(rising$timescales[1:4, 1]))
  expect_output(print(rising), "Kernel TICA")
  expect_error(implied_timescales(x, 1:500), class = "kautocov_error_limit")
})

test_that("the default lags of implied timescales all have pairs", {
  expect_equal(max(implied_timescales(lh[5:14])$lag), 7)
  expect_lte(max(implied_timescales(c(lh[1:10], rep(NA, 40), lh[11:20]))$lag), 9)
})

test_that("a chain that seldom switches is not rejected for want of short stays", {
  set.seed(1)
  p <- replicate(20, ck_test(kernel_koopman(factor(cumsum(runif(6000) < 0.01) %% 2)))$p.value)
  expect_lte(sum(p < 0.05), 3)
})
