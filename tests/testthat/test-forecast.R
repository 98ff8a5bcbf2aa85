test_that("long forecasts are bounded, and their quantiles never cross", {
  withr::local_seed(1)
  fit <- kernel_cme(sin((1:60) / 3) + rnorm(60, sd = 0.2))
  ahead <- forecast(fit, 200, level = c(95, 50, 80), npaths = 500)
  ends <- cbind(ahead$lower[, 3:1], ahead$upper)
  expect_lt(max(abs(ends)), 3)
  expect_true(all(apply(ends, 1, diff) >= 0))
  expect_equal(forecast(fit, 2, level = 0.9)$level, 90)
  expect_gte(min(forecast(kernel_cme(rpois(100, 0.5)), 5)$lower), 0)
})

test_that("intervals of an AR(1) have their true width, also after missing rows", {
  withr::local_seed(2)
  fit <- kernel_cme(ar1(2000, 0.8), delays = 1)
  widths <- function(...) as.vector(with(forecast(fit, level = 90, ...), upper - lower))
  truth <- 2 * qnorm(0.95) * sqrt(1 - 0.64^(1:5))
  expect_close(widths(5, newdata = 1) / truth, rep(1, 5), 0.1)
  expect_equal(widths(3, newdata = c(1, NA, NA)), widths(5, newdata = 1)[3:5])
})

test_that("intervals widen with the volatility", {
  withr::local_seed(3)
  variance <- 1
  x <- iterated(1000, function(x) {
    variance <<- 0.05 + 0.15 * x^2 + 0.8 * variance
    rnorm(1, sd = sqrt(variance))
  })
  fit <- kernel_cme(x)
  width <- function(size) {
    with(forecast(fit, 1, level = 90, newdata = c(x, size * rep(c(-1, 1), 10), 0)), upper - lower)
  }
  expect_gt(width(2) / width(0.3), 2)
  expect_output(print(fit), "changing variance")
})

test_that("only simulate() draws random numbers", {
  withr::local_seed(4)
  x <- ar1(300, 0.5)
  state <- .Random.seed
  fit <- kernel_cme(x)
  expect_identical(forecast(fit), forecast(fit))
  expect_identical(simulate(fit, 3, seed = 1), simulate(fit, 3, seed = 1))
  expect_identical(.Random.seed, state)
  paths <- simulate(fit, 4000, h = 2)
  expect_false(identical(.Random.seed, state))
  ahead <- forecast(fit, 2, level = 80)
  expect_close(rowMeans(paths), as.vector(ahead$mean), 0.06)
  expect_close(apply(paths, 1, quantile, 0.9), as.vector(ahead$upper), 0.12)
  expect_equal(tsp(simulate(fit, h = 7)), c(301, 307, 1))
})

test_that("forecasts continue the index and the chosen run", {
  dates <- seq(as.Date("1973-01-01"), by = "month", length.out = 72)
  fit <- kernel_cme(data.frame(date = rev(dates), deaths = rev(USAccDeaths)))
  ahead <- forecast(fit, 2)
  expect_equal(ahead$time, as.Date(c("1979-01-01", "1979-02-01")))
  expect_equal(ahead$mean, forecast(kernel_cme(USAccDeaths), 2)$mean)
  expect_equal(fitted(fit)$date, rev(dates))

  fit <- kernel_cme(list(a = sin(1:40), b = sin(101:130)))
  expect_close(forecast(fit, 1)$mean, sin(131), 1e-4)
  expect_close(forecast(fit, 1, run = "a")$mean, sin(41), 1e-4)
  expect_close(forecast(fit, 1, newdata = replace(sin(1:50), 49, NA))$mean, sin(51), 1e-3)
  expect_message(forecast(fit, 1, newdata = 0.5), "shorter")
  cycle <- factor(c("u", "v", "w"))
  expect_equal(forecast_table(rep(cycle, 20))$class, cycle)
})

test_that("bad requests are refused with their cause", {
  fit <- kernel_cme(USAccDeaths)
  refused <- function(call, cause) expect_error(call, cause, class = "kautocov_error")
  refused(forecast(fit, 0), "`h`")
  refused(forecast(fit, level = 100), "level")
  refused(forecast(fit, run = 2), "run")
  refused(forecast(fit, newdata = 1:5), "at least")
  refused(forecast(fit, h = 1e8), "GiB")
  refused(forecast(fit, lambda = 0), "lambda")
  refused(simulate(fit, seed = "a"), "seed")
})

test_that("fits and forecasts print and plot", {
  withr::local_pdf(NULL)
  one <- forecast(kernel_cme(mdeaths), 6, npaths = 200)
  two <- forecast(kernel_cme(cbind(mdeaths, fdeaths)), 1, npaths = 200)
  classes <- forecast(kernel_cme(mdeaths > 1500), 3, npaths = 200)
  expect_output(print(one), "Jan 1980")
  expect_output(print(two), "fdeaths: ")
  ends <- c("lower.80", "upper.80", "lower.95", "upper.95")
  expect_named(as.data.frame(one), c("h", "time", "mean", ends))
  expect_equal(colnames(simulate(two$model, h = 2)), c("mdeaths", "fdeaths"))
  density <- plot_panels(one, type = "density", h = 2)[[1]]$layers[[2]]
  expect_equal(sum(density$y) * diff(density$x[1:2]), 1, tolerance = 0.01)
  results <- list(one, two, classes, one$model)
  for (result in results) expect_identical(plot(result), result)
  skip_if_not_installed("ggplot2")
  for (result in results) {
    expect_gt(length(ggplot2::ggplot_build(ggplot2::autoplot(result))$data), 1)
  }
})

test_that("the forecast package takes the results", {
  suppressMessages(skip_if_not_installed("forecast"))
  skip_if_not_installed("forecast", "8.17")
  expect_identical(forecast::forecast, forecast)
  training <- window(ldeaths, end = c(1978, 12))
  ahead <- forecast::forecast(kernel_cme(training), h = 12)
  accuracy <- forecast::accuracy(ahead, ldeaths)
  expect_equal(accuracy["Test set", "RMSE"], sqrt(mean((ldeaths - ahead$mean)^2)))
  expect_equal(accuracy["Training set", "MAE"], mean(abs(residuals(ahead)), na.rm = TRUE))
  expect_output(forecast::checkresiduals(ahead, plot = FALSE), "Ljung-Box")
  errors <- forecast::tsCV(lh, function(y, h) forecast(kernel_cme(y), h = h), initial = 45)
  expect_equal(errors[47], lh[48] - forecast(kernel_cme(lh[1:47]), 1)$mean[1])
  both <- forecast(kernel_cme(cbind(mdeaths, fdeaths)), 2)
  expect_equal(nrow(forecast::accuracy(both, d = 0, D = 1)), 2)
})

test_that("forecasts of monthly and quarterly tsibbles keep the calendar", {
  skip_if_not_installed("tsibble")
  for (x in list(window(mdeaths, start = c(1974, 3)), window(UKgas, start = c(1975, 2)))) {
    ahead <- forecast(kernel_cme(tsibble::as_tsibble(x), delays = 1), 3, npaths = 20)
    expect_equal(tsp(ahead$x), tsp(x))
    expect_equal(tsp(ahead$mean)[1], tsp(x)[2] + deltat(x))
  }
})

test_that("a new history must have the fit's time step, if it shows one", {
  fit <- kernel_cme(UKgas, delays = 2)
  message <- "time step of 0.0833 years, but the fit has 0.25 years"
  expect_error(forecast(fit, newdata = mdeaths), message, class = "kautocov_error_input")
  expect_error(predict(fit, mdeaths), message, class = "kautocov_error_input")
  dated <- data.frame(day = seq(as.Date("1960-01-01"), by = "quarter", length.out = 108), UKgas)
  means <- function(...) as.vector(forecast(fit, 2, npaths = 20, ...)$mean)
  expect_equal(means(newdata = dated), means())
  expect_equal(means(newdata = as.vector(UKgas)), means())
})

test_that("new values outside the domain of the fit's transformation are pointed out", {
  fit <- kernel_cme(AirPassengers, delays = 1)
  expect_match(fit$transform, "logarithm|square root")
  expect_message(predict(fit, AirPassengers - 200), "count as", class = "kautocov_notice")
  expect_no_message(predict(fit, AirPassengers))
})

test_that("forecast() of another result names the fit that it needs", {
  expect_error(forecast(kernel_pca(lh)), "kernel_cme", class = "kautocov_error_argument")
})

test_that("counts and rare amounts keep their mean, their zeros and their sign", {
  withr::local_seed(2)
  amounts <- function(chance) rbinom(6000, 1, chance) * rexp(6000, 0.01)
  for (x in list(rpois(1000, 0.1), amounts(0.003), amounts(0.2))) {
    fit <- kernel_cme(x)
    ahead <- forecast(fit, 2)
    expect_close(as.vector(ahead$mean) / mean(x), c(1, 1), 0.15)
    expect_identical(as.vector(ahead$lower), rep(0, 4))
    chances <- predict(fit, tail(x, 40), type = "probability", q = c(-1e-9, 0))[40, ]
    expect_close(unname(chances), c(0, mean(x == 0)), 0.05)
  }
})

test_that("daily times keep to the local clock when it changes", {
  withr::local_seed(3)
  time <- seq(as.POSIXct("2021-08-01", tz = "Europe/Berlin"), by = "DSTday", length.out = 94)
  ahead <- forecast(kernel_cme(data.frame(time = time[1:90], y = rnorm(90))), 4)
  expect_equal(ahead$time, time[91:94])
})
