test_that("the recursion is that of filter(), afresh for each stretch", {
  set.seed(1)
  noise <- matrix(rnorm(40), 20)
  expected <- as.vector(stats::filter(noise, c(0.5, -0.3), "recursive"))
  expect_equal(drop(cpp_autoregress(matrix(noise), matrix(c(0.5, -0.3)), 20)), expected)
  expect_equal(
    drop(cpp_autoregress(matrix(1, 10), matrix(1), c(2L, 3L))), c(1:2, 1:3, 1:2, 1:3)
  )
  expect_equal(decay_rate(stabilise(matrix(c(1.5, 0.2)), 100)), 0.99)
})

test_that("whitening recovers a vector autoregression across gaps", {
  set.seed(2)
  step <- rbind(c(0.5, 0.4), c(0, -0.6))
  x <- noise <- matrix(rnorm(8000), ncol = 2)
  for (t in 2:4000) x[t, ] <- x[t - 1, ] %*% step + noise[t, ]
  expect_equal(cpp_autoregress(noise, step, 4000), x)
  fitted <- linear_model(ar(ts(x), FALSE, 1))$terms[[1]]$filter
  expect_close(fitted, step, 0.05)
  x[sample(4000, 100), ] <- NA
  model <- whiten(x, c(1000, 3000), 8)
  expect_close(model$coefficients[1:2, ], step, 0.05)
  expect_lt(max(abs(model$residuals - noise), na.rm = TRUE), 0.5)
  expect_true(all(is.na(model$residuals[c(1, 1001), ])))
})

test_that("pairs alone recover a vector autoregression, and short runs start stationary", {
  set.seed(3)
  steps <- rbind(c(0.5, 0.4), c(0, -0.6), c(0.2, 0), c(-0.3, 0.1))
  x <- standardise(cpp_autoregress(matrix(rnorm(4e4), ncol = 2), steps, 2e4))
  truth <- stats::cor(cbind(x[1:19997, ], x[2:19998, ], x[3:19999, ], x[4:2e4, ]))
  x[seq_len(2e4) %% 7 > 4, ] <- NA
  expect_close(window_correlations(x, 2e4, 3), truth, 0.03)
  model <- matched_autoregression(x, 2e4, 3)
  runs <- simulations(model, c(4L, 1L))(6000)
  windows <- matrix(t(runs[seq_len(3e4) %% 5 > 0, ]), ncol = 8, byrow = TRUE)
  expect_close(stats::cov(windows), truth, 0.07)
})

test_that("correlations that do not fit together are made positive definite", {
  # Lags 1 and 2 have pairs from different runs, with correlations 1 and -1.
  x <- matrix(c(rbind(1:6, 1:6), rbind(1:6, NA, -(1:6))))
  window <- window_correlations(x, rep(2:3, each = 6), 2)
  expect_gt(min(eigen(window)$values), 0)
  expect_equal(window, stats::toeplitz(window[1, ]))
  expect_true(window[1, 2] > 0.4 && window[1, 3] < -0.4)
})
