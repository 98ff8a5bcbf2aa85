set.seed(1)
training <- noisy_ar1(400)
fit <- kernel_filter(ts(training$state, start = 1990, frequency = 4), training$seen)
curved_state <- recursion(300, function(x) 2 * sin(1.5 * x), 0.4)
curved <- kernel_filter(curved_state, curved_state + rnorm(300, sd = 0.8))
regime <- factor(rep(c("low", "high"), each = 10, times = 10))
regimes <- kernel_filter(regime, rnorm(200, 3 * (regime == "high")))
seen <- noisy_ar1(40)$seen

test_that("estimates keep the class and the time base of the observations", {
  fit <- kernel_filter(training$state, training$seen)
  plain <- predict(fit, seen)
  monthly <- function(x) ts(x, start = c(2001, 3), frequency = 12)
  expect_identical(predict(fit, monthly(seen)), monthly(plain))
  expect_identical(tsp(predict(fit, monthly(seen), level = 0.5)$upper), tsp(monthly(seen)))
  days <- as.Date("2020-01-01") + 0:39
  expect_identical(
    predict(fit, data.frame(day = rev(days), y = rev(seen))),
    data.frame(day = rev(days), state = rev(plain))
  )
  expect_identical(predict(regimes, monthly(c(0, 3.5))), regime[c(1, 11)])
  skip_if_not_installed("zoo")
  expect_identical(predict(fit, zoo::zoo(seen, days)), zoo::zoo(plain, days))
  expect_identical(zoo::index(predict(regimes, zoo::zoo(seen, days))), days)
})

test_that("every belief uses only the past, and starts each run afresh", {
  models <- list(fit, curved, regimes)
  beliefs <- vapply(models, function(x) x$model$belief, "")
  expect_identical(beliefs, c("gaussian", "particles", "chain"))
  for (model in models) {
    whole <- predict(model, seen)
    expect_identical(predict(model, seen[1:15]), whole[1:15])
    expect_identical(predict(model, seen[1]), whole[1])
    runs <- predict(model, list(a = seen[21:40], b = seen))
    expect_identical(runs, list(a = predict(model, seen[21:40]), b = whole))
  }
})

test_that("without observations the law returns to that of the states", {
  made <- predict(curved, c(2, rep(NA, 300)), se.fit = TRUE)
  expect_named(made, c("fit", "se.fit"))
  expect_close(mean(made$se.fit[200:300]), sd(curved_state), 0.3)
  expect_close(predict(regimes, c(3, rep(NA, 100)), type = "prob")[101, ], c(0.5, 0.5), 0.05)
})

test_that("particles find a state that they have lost", {
  made <- predict(curved, c(1.5, 1.5, rep(1e9, 40), rep(-1.5, 15)), level = 0.9)
  expect_true(all(made$lower <= made$upper))
  expect_lt(abs(made$fit[57] + 1.5), 0.5)
})

test_that("instruction sets agree", {
  expected <- list(predict(fit, seen), predict(regimes, seen, type = "prob"))
  for_each_path(function() {
    expect_equal(list(predict(fit, seen), predict(regimes, seen, type = "prob")), expected)
  })
})

test_that("fitted values and residuals add up to the states", {
  expect_equal(fitted(fit) + residuals(fit), ts(training$state, start = 1990, frequency = 4))
})

test_that("a filter prints and plots", {
  expect_output(print(fit), "Dynamics: +mean linear; scale constant")
  expect_close(as.data.frame(fit)$rmse, mean(kalman_ar1(training$seen)$sd), 0.08)
  expect_named(as.data.frame(regimes), c("state", "accuracy", "base.rate"))
  expect_identical(plot_panels(fit)[[1]]$layers[[3]]$y[1:5], training$state[1:5])
  expect_identical(plot_panels(regimes)[[1]]$ylab, "P(state = low)")
  withr::local_pdf(NULL)
  expect_identical(plot(curved), curved)
})

test_that("requests that make no sense are refused", {
  refused <- function(call, message) expect_error(call, message, class = "kautocov_error")
  refused(predict(fit, seen, type = "prob"), "categorical")
  refused(predict(regimes, seen, level = 0.9), "numeric states")
  refused(predict(fit, seen, level = 90), "between 0 and 1")
  refused(predict(fit, cbind(seen, seen)), "2 columns")
  refused(predict(fit, series_chunks(2, function(i) seen)), "in memory")
})

test_that("observations at another time step are refused", {
  expect_error(predict(kernel_filter(mdeaths, fdeaths), UKgas), "time step of 0.25 years")
})

test_that("only known states count as held out", {
  fit <- kernel_filter(airquality$Ozone, airquality$Temp)
  known <- sum(!is.na(airquality$Ozone[fit$held.out$rows]))
  expect_output(print(fit), paste("on", known, "held-out rows"))
})
