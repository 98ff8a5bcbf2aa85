test_that("the recursion is that of filter(), afresh for each stretch", {
  set.seed(1)
  noise <- matrix(rnorm(40), 20)
  expected <- as.vector(stats::filter(noise, c(0.5, -0.3), "recursive"))
  expect_equal(drop(cpp_autoregress(matrix(noise), matrix(c(0.5, -0.3)), 20)), expected)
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
  model <- whiten(x, c(1000, 3000))
  expect_close(model$coefficients[1:2, ], step, 0.05)
  expect_lt(max(abs(model$residuals - noise), na.rm = TRUE), 0.5)
  expect_true(all(is.na(model$residuals[c(1, 1001), ])))
})

test_that("surrogates keep the mean, the autocorrelations and the gaps, but not the skew", {
  set.seed(3)
  x <- 50 + as.numeric(arima.sim(list(ar = c(0.9, -0.5)), 1000, rexp))^2
  x[c(5, 400:410)] <- NA
  copies <- matrix(gaussian_surrogates(prepare_input(x))(20)$values, 1000)
  expect_equal(is.na(copies[, 7]), is.na(x))
  expect_equal(apply(copies, 2, sd, na.rm = TRUE), rep(sd(x, na.rm = TRUE), 20))
  expect_equal(colMeans(copies, na.rm = TRUE), rep(mean(x, na.rm = TRUE), 20))
  linear <- function(x) drop(acf(x, 5, plot = FALSE, na.action = na.pass)$acf)
  expect_close(rowMeans(apply(copies, 2, linear)), linear(x), 0.03)
  expect_lt(abs(mean(scale(copies)^3, na.rm = TRUE)), 0.1)
})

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
  terms <- list(list(filter = matrix(0.6), lags = 1))
  copies <- matrix(refitted_residuals(terms)(prepare_input(rnorm(400)))(500)$values, 400)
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
