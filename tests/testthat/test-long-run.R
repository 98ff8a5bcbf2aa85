test_that("intervals for the mean of an AR(1) cover", {
  set.seed(1)
  for (a in c(-0.5, 0, 0.9)) {
    error <- long_run_error(replicate(400, ar1(2000, a)))
    expect_close(mean(abs(error$mean) <= error_margin(error, 0.95)), 0.95, 0.04)
    expect_close(mean(error$se^2) * 2000 * (1 - a) / (1 + a), 1, 0.2)
  }
})

test_that("gaps do not count, and batch means give the same error", {
  set.seed(2)
  x <- cbind(ar1(1280, 0.5), 3)
  x[c(1:25, 700), 1] <- NA
  error <- long_run_error(x)
  expect_equal(error$mean, c(mean(x[, 1], na.rm = TRUE), 3))
  expect_equal(error$se[2], 0)
  batches <- matrix(x[, 1], 10)
  merged <- batch_error(colMeans(batches, na.rm = TRUE), colSums(!is.na(batches)))
  expect_equal(merged$se, error$se[1], tolerance = 0.02)
})

test_that("one batch gives no error estimate", {
  expect_equal(long_run_error(1)$se, Inf)
  expect_equal(batch_error(c(2, NaN), c(5, 0)), list(mean = 2, se = Inf, df = 1))
  expect_equal(long_run_error(c(1, 3))$se, 1)
})
