test_that("the estimated rate is near the true one", {
  set.seed(1)
  for (a in c(0.5, -0.8, 0.95)) {
    expect_close(log(estimate_mixing(ar1(2e4, a))$rate) / log(abs(a)), 1, 0.2)
  }
  chain <- estimate_mixing(markov_chain(2e4))
  expect_close(chain$observed$rho[1:2], c(0.518991962, 0.266915061), 0.03)
  expect_lt(estimate_mixing(rnorm(2000))$rate, 0.15)
  expect_lt(estimate_mixing(rnorm(2000), delays = 3)$rate, 0.2)
})

test_that("the curve covers a seasonal peak, and is labelled an estimate", {
  set.seed(2)
  x <- as.numeric(stats::filter(rnorm(3000), c(numeric(11), 0.5), "recursive"))
  model <- estimate_mixing(x)
  expect_gt(as.data.frame(model, lag = 12)$rho, 0.45)
  expect_equal(max(estimate_mixing(x, lag.max = 5)$observed$lag), 5)
  expect_output(print(model), "an estimate from 3,000 observations")
  expect_false(error_bound(fixed_fit(x), model)$guaranteed)
  expect_plots(model)
})

test_that("dependence that never decays, and too few points, are refused", {
  expect_refusal(estimate_mixing(factor(rep(1:3, 50))), "does not decay")
  expect_refusal(estimate_mixing(1:6), "at least 10 pairs")
})

test_that("dependence at the seasonal lag alone is seen", {
  set.seed(1)
  x <- stats::filter(rnorm(4000), c(rep(0, 51), 0.8), "recursive")
  for (model in list(estimate_mixing(ts(x, frequency = 52)), estimate_mixing(c(x), 60))) {
    expect_gt(model$constant * model$rate^52, 0.7)
  }
})
