test_that("stages at rate 1 are differences, and all stages can be undone", {
  withr::local_seed(1)
  x <- cumsum(rnorm(60))
  remove <- function(x, stages) cpp_difference(x, length(x), stages, 1L, engine_context())[, 1]
  expect_equal(remove(x, rbind(c(1, 1, 0), c(4, 1, 0))), c(rep(NA, 5), diff(diff(x), 4)))
  # A slow rate starts as the plain mean of the past.
  expect_equal(remove(x, rbind(c(1, 0.01, 0)))[-1], x[-1] - cumsum(x)[-60] / 1:59)
  stages <- rbind(c(1, 0.5, 0), c(1, 0.1, 0), c(8, 0.3, 1))
  ahead <- remove(x, stages)[41:60]
  expect_equal(cpp_undifference(x[1:40], stages, ahead, 20L), x[41:60])
})

test_that("exact patterns are continued", {
  ahead <- forecast(kernel_cme(ts(rep(c(1, 5, 2), 10), start = 2000, frequency = 12)), h = 4)
  expect_close(as.vector(ahead$mean), c(1, 5, 2, 1), 1e-3)
  expect_equal(start(ahead$mean), c(2002, 7))
  expect_close(forecast_table(1:30)$mean, 31:33, 1e-3)
  expect_close(forecast_table((1:30)^2)$mean, (31:33)^2, 1e-3)
  expect_close(forecast_table(exp(1:50 / 5))$mean / exp(51:53 / 5), rep(1, 3), 1e-3)
})

test_that("trending seasonal series beat the seasonal naive forecast", {
  for (y in list(AirPassengers, co2, UKgas)) {
    period <- frequency(y)
    errors <- vapply(1:2, function(years) {
      end <- length(y) - years * period
      fit <- kernel_cme(ts(y[1:end], frequency = period))
      expect_match(fit$transform, "differences|moving")
      truth <- y[end + 1:period]
      ahead <- forecast(fit, period, npaths = 200)$mean
      c(sum((truth - ahead)^2), sum((truth - y[end - period + 1:period])^2))
    }, numeric(2))
    expect_lt(sum(errors[1, ]), sum(errors[2, ]))
  }
})

test_that("a long, smooth season is learned from three years", {
  withr::local_seed(4)
  wave <- 10 * sinpi(2 * (1:400) / 100)
  fit <- kernel_cme(ts(wave[1:300] + rnorm(300), frequency = 100))
  # The plain mean of three years would be off by 0.58.
  expect_lt(sd(forecast(fit, 100, npaths = 100)$mean - wave[301:400]), 0.45)
})

test_that("a random walk is differenced and spreads, unless that is ruled out", {
  withr::local_seed(2)
  x <- cumsum(rnorm(500))
  fit <- kernel_cme(x)
  expect_output(print(fit), "Transform: differences")
  ahead <- forecast(fit, 25, level = 95)
  expect_equal(as.vector(ahead$upper - ahead$lower)[25], 2 * 1.96 * 5, tolerance = 0.2)
  expect_equal(kernel_cme(x, transform = "none", delays = 1)$transform, "none")
  expect_equal(kernel_cme(ar1(500, 0.6), delays = 1)$transform, "none")
})

test_that("a longer lag predicts on the original scale", {
  fit <- kernel_cme(co2, lag = 12)
  expect_lt(sqrt(mean(residuals(fit)^2, na.rm = TRUE)), 0.7 * sqrt(mean(diff(co2, 12)^2)))
  expect_close(utils::tail(predict(fit), 1), forecast(fit, 12, npaths = 200)$mean[12], 0.7)
})

test_that("gaps and a gross error hardly move a forecast", {
  clean <- forecast_table(AirPassengers)$mean
  gappy <- replace(AirPassengers, c(5, 30, 77, 140, 144), NA)
  expect_close(forecast_table(gappy)$mean / clean, rep(1, 3), 0.06)
  withr::local_seed(3)
  x <- ar1(200, 0.7)
  spiked <- kernel_cme(replace(x, 100, 1e6))
  expect_match(spiked$transform, "spikes")
  expect_close(as.vector(forecast(spiked, 3)$mean), forecast_table(x)$mean, 0.2)
})

test_that("a history outside the domain of the logarithm still has a forecast", {
  fit <- kernel_cme(lynx)
  expect_match(fit$transform, "logarithm|root")
  expect_message(ahead <- forecast(fit, 5, newdata = replace(lynx, 113, 0), npaths = 200), "count")
  expect_true(all(is.finite(ahead$upper) & ahead$lower >= 0))
})

test_that("spikes are found beside gaps, in twos and at the ends, but a shift is none", {
  x <- replace(sin(1:60), c(1, 10, 20, 21, 40, 60), 99)
  x[c(11, 39)] <- NA
  x[50:55] <- x[50:55] + 99
  expect_setequal(lone_spikes(x, 60, 20), c(1, 10, 20, 21, 40, 60))
  expect_length(lone_spikes(rep(c(0, 99), each = 5), c(5, 5), 20), 0)
  withr::local_seed(1)
  y <- 10 + ar1(300, 0.8)
  expect_message(ahead <- forecast(kernel_cme(c(y, 1e4)), 1), "last value")
  expect_close(as.vector(ahead$mean), forecast(kernel_cme(y), 2)$mean[2], 0.2)
})

test_that("a peak that comes back with the season is forecast", {
  withr::local_seed(1)
  sales <- ts(replace(100 + rnorm(416), seq(47, 416, 52), 300), frequency = 52)
  expect_close(forecast(kernel_cme(sales), 52)$mean[46:48], c(100, 300, 100), 2)
})

test_that("one shift of level does not swamp the mean under the logarithm", {
  withr::local_seed(1)
  x <- 10 + ar1(600, 0.8) + 1e4 * (1:600 > 580)
  expect_close(as.vector(forecast(kernel_cme(x), 3)$mean) / 1e4, rep(1, 3), 0.1)
})

test_that("a last spike is left out of new data and of short series, but growth is none", {
  withr::local_seed(3)
  x <- 50 + ar1(300, 0.7)
  expect_message(ahead <- forecast(kernel_cme(x), 1, newdata = c(x, 5000)), "last value")
  expect_close(as.vector(ahead$mean), 50, 2)
  expect_message(ahead <- forecast(kernel_cme(c(1, 2, 1, 3, 2, 1, 2, 500)), 3), "last value")
  expect_lt(max(ahead$mean), 5)
  for (rate in c(3, 4.7, 10)) {
    expect_length(lone_spikes(rate^(1:8), 8, jump_height(rate^(1:8), 8, 1)), 0)
  }
})

test_that("a series that comes back to zero stays above it after any history", {
  withr::local_seed(4)
  fit <- kernel_cme(pmax(cumsum(rnorm(300)), 0))
  expect_gte(min(forecast(fit, 3, newdata = c(3, 2.5, 2, 1, 0.5, 0.2, 0.1))$lower), 0)
})
