test_that("a seasonal model gives a term for each polynomial with free coefficients", {
  fit <- arima(
    log(AirPassengers), c(2, 1, 1), c(0, 1, 1),
    fixed = c(0, NA, NA, NA), transform.pars = FALSE
  )
  model <- linear_model(fit)
  expect_equal(lapply(model$terms, `[[`, "lags"), list(2, 1, 12))
  expect_equal(drop(model$terms[[3]]$filter), c(rep(0, 11), -fit$coef[["sma1"]]))
  expect_equal(which(is.na(model$residuals)), 1:13)
})

test_that("refitted copies have the Box-Pierce variances of residual autocorrelations", {
  set.seed(4)
  model <- list(terms = list(list(filter = matrix(0.6), lags = 1)))
  copies <- matrix(refitted_residuals(model)(prepare_input(rnorm(400)))(500)$values, 400)
  variances <- vapply(1:3, function(lag) {
    400 * mean((colSums(copies[-(1:lag), ] * copies[1:(400 - lag), ]) / colSums(copies^2))^2)
  }, 0)
  expect_close(variances / (1 - (1 - 0.36) * 0.36^(0:2)), rep(1, 3), 0.2)
})

test_that("each time of the season starts its own differences", {
  set.seed(1)
  y <- ts(replace(1e5 + diffinv(rnorm(132), 12), c(3, 5), NA), frequency = 12)
  residuals <- linear_model(arima(y, c(0, 0, 0), c(0, 1, 0)))$residuals
  expect_identical(which(is.na(residuals)), c(1:12, 15L, 17L))
})

test_that("Yule-Walker residuals move most of the way to those of least squares", {
  set.seed(5)
  distances <- replicate(20, {
    x <- arima.sim(list(ar = c(1.6, -0.9)), 100)
    fit <- ar(x, FALSE, 2)
    best <- stats::ar.ols(x, FALSE, 2)$resid
    c(sd(fit$resid - best, TRUE), sd(linear_model(fit)$residuals - best, TRUE))
  })
  expect_lt(mean(distances[2, ]), mean(distances[1, ]) / 2)
})

test_that("a true model with mostly zero innovations is rarely rejected", {
  set.seed(6)
  p <- replicate(30, {
    x <- stats::filter(rexp(200) * (runif(200) < 0.2), 0.5, "recursive")
    kernel_serial_test(arima(x, c(1, 0, 0)), replicates = 19)$p.value
  })
  expect_lte(sum(p <= 0.05), 6)
})

test_that("mostly tied or heavy-tailed innovations are recovered better than by least squares", {
  set.seed(7)
  for (law in list(function(n) rpois(n, 0.2), rcauchy)) {
    errors <- replicate(10, {
      noise <- law(500)
      fit <- ar(stats::filter(noise, 0.5, "recursive"), FALSE, 3)
      c(sd(linear_model(fit)$residuals - noise, TRUE), sd(fit$resid - noise, TRUE))
    })
    expect_lt(median(errors[1, ] / errors[2, ]), 0.5)
  }
  expect_equal(linear_model(ar(ar1(500, 0.5)))$clips, Inf)
})

test_that("needless coefficients do not make counts look dependent", {
  set.seed(8)
  for (mean in c(0.2, 0.6)) {
    p <- replicate(40, kernel_serial_test(ar(rpois(500, mean), FALSE, 5), 5, 19)$p.value)
    expect_lte(sum(p <= 0.05), 6)
  }
})

test_that("the slope of an AR(1) is its last value, after gaps too", {
  set.seed(9)
  x <- replace(ar1(60, 0.8), c(20, 40:42), NA)
  fit <- arima(x, c(1, 0, 0), include.mean = FALSE)
  known <- which(!is.na(x))
  slopes <- residual_slopes(linear_model(fit)$terms, 60, known)
  # The slopes are linear in the noise less its mean, which a last residual can cancel.
  noise <- fit$residuals[known]
  noise[1] <- x[1]
  noise[length(known)] <- -sum(noise[-length(known)])
  unbroken <- which(diff(known) == 1) + 1
  expect_equal(slopes(matrix(noise))[unbroken, 2], x[known[unbroken] - 1])
})

test_that("a fitted trend does not make rare events look dependent", {
  set.seed(10)
  p <- replicate(30, {
    kernel_serial_test(arima(rbinom(500, 1, 0.1), xreg = 1:500), replicates = 19)$p.value
  })
  expect_lte(sum(p <= 0.05), 5)
})

test_that("tied innovations lose the start of a moving average, and others do not", {
  set.seed(11)
  left_out <- function(noise) {
    x <- stats::filter(noise, c(1, 0.5), sides = 1)[-1]
    fit <- arima(x, c(0, 0, 1), fixed = c(0.5, NA), transform.pars = FALSE)
    which(is.na(linear_model(fit)$residuals))
  }
  expect_equal(left_out(rpois(300, 0.1)), which(0.5^(1:10) > 0.05))
  expect_length(left_out(rnorm(300)), 0)
})

test_that("an ar() fit that gaps leave with few residuals is refused", {
  set.seed(12)
  fit <- ar(replace(rnorm(300), seq(10, 300, 10), NA), FALSE, 8, na.action = na.pass)
  expect_error(kernel_serial_test(fit), "too few for 8 coefficients", class = "kautocov_error")
})
