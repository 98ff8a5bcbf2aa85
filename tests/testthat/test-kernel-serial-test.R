p_value <- function(x, ...) kernel_serial_test(x, 4, replicates = 99, ...)$p.value

test_that("dependence without correlation is found, at any length and in any class", {
  set.seed(1)
  product <- function(n) {
    noise <- rnorm(n + 1)
    noise[-1] * noise[-(n + 1)]
  }
  expect_equal(p_value(product(300)), 0.01)
  expect_lt(p_value(product(3000)), 1e-20)
  expect_equal(p_value(markov_chain(200)), 0.01)
  expect_equal(p_value(list(product(150), c(NA, product(150)))), 0.01)
  expect_equal(p_value(data.frame(a = product(500), b = runif(500) > 0.5)), 0.01)
  expect_equal(p_value(ar1(3500, 0.5), delays = 2), 0.01)
})

test_that("unrelated categories do not hide dependence in the numbers, by either route", {
  set.seed(7)
  for (case in list(c(200, 0.5), c(6000, 0.1))) {
    n <- case[1]
    frame <- data.frame(x = ar1(n, case[2]), flag = runif(n) < 0.3, class = sample(gl(3, 1, n)))
    test <- kernel_serial_test(frame, 4, 99)
    expect_lte(test$p.value, 0.01)
    expect_equal(test$table$categories, rep(c(TRUE, FALSE), c(12, 4)))
    expect_equal(plot_panels(test)[[1]]$layers[[5]]$label, "Numbers alone")
  }
})

test_that("dependence at the last lag alone is found", {
  set.seed(2)
  x <- stats::filter(rnorm(300), c(rep(0, 11), 0.5), "recursive")
  test <- kernel_serial_test(x, 12, 99)
  expect_equal(test$p.value, 0.01)
  expect_equal(test$table$lag[which.max(test$table$z)], 12)
})

test_that("p-values are about uniform for iid series, by either route", {
  set.seed(3)
  for (n in c(40, 1100)) {
    p <- replicate(40, kernel_serial_test(rnorm(n), 3, 39)$p.value)
    expect_lt(abs(mean(p) - 0.5), 0.14)
    expect_lte(sum(p <= 0.05), 6)
  }
})

test_that("a long series is scored on a small basis, nearly as under the whole kernel", {
  set.seed(5)
  e <- rt(6001, 3)
  x <- cbind(e[-1] * sqrt(1 + 0.3 * pmin(e[-6001]^2, 9)), rnorm(6000))
  small <- kernel_serial_test(x, 3)
  whole <- kernel_serial_test(x, 3, method = "exact")
  expect_lt(small$p.value, 1e-4)
  expect_equal(small$table$z, whole$table$z, tolerance = 0.1)
})

test_that("the linear kernel gives the squared correlations of Ljung and Box", {
  set.seed(4)
  test <- kernel_serial_test(lh, 3, 19, kernel = linear_kernel())
  expected <- vapply(1:3, function(lag) (47 - lag) * cor(lh[-(1:lag)], lh[1:(48 - lag)])^2, 0)
  expect_equal(test$table$score, expected)
})

test_that("linear nulls accept a linear series and reject a threshold one", {
  set.seed(5)
  linear <- ar1(400, 0.8)
  bent <- Reduce(function(x, e) ifelse(x > 0, -0.5, 0.7) * x + e, rnorm(400), accumulate = TRUE)
  tests <- list(
    function(x) p_value(ar(x)), function(x) p_value(arima(x, c(1, 0, 1))),
    function(x) p_value(x, null = "linear_gaussian")
  )
  for (test in tests) {
    expect_gt(test(linear), 0.01)
    expect_equal(test(bent), 0.01)
  }
  expect_equal(p_value(arima(linear, c(0, 0, 1))), 0.01)
  expect_gt(p_value(ar(ar1(4000, 0.8))), 0.01)
  expect_gt(p_value(ar(ts(cbind(linear, ar1(400, 0.5))))), 0.01)
})

test_that("the result is an htest that also has a table and a plot", {
  set.seed(6)
  test <- kernel_serial_test(ldeaths, 3, 19, "linear_gaussian")
  expect_s3_class(test, "htest")
  expect_output(print(test), "19 surrogates.*data:  ldeaths.*lag.max = 3")
  expect_output(print(summary(test)), "72 observations")
  expect_equal(as.data.frame(test)$time, rep(1:3 / 12, 3))
  expect_equal(plot_panels(test)[[2]]$layers[[2]]$y2, test$table$whitened.z[1:3])
  expect_equal(kernel_serial_test(ar(lh), 2, 19)$data.name, "residuals of ar(lh)")
  expect_equal(kernel_serial_test(lh, 4, 19, delays = 3)$table$lag, rep(3:4, 3))
})

test_that("what cannot be tested is refused with the cause", {
  refused <- function(call, cause) expect_error(call, cause, class = "kautocov_error")
  refused(kernel_serial_test(), "missing")
  refused(kernel_serial_test(lh, 0), "at least 1")
  refused(kernel_serial_test(lh, 2, delays = 3), "overlap")
  refused(kernel_serial_test(c(1, 2)), "too few pairs")
  refused(kernel_serial_test(c(1, 2), null = "linear_gaussian"), "from 2 rows")
  refused(kernel_serial_test(ar(lh), null = "linear_gaussian"), "fitted model")
  refused(kernel_serial_test(factor(lh > 2), null = "linear_gaussian"), "needs numbers")
})
