test_that("every input class gives the same result and is restored", {
  skip_if_not_installed("xts")
  skip_if_not_installed("tsibble")
  set.seed(1)
  x <- cbind(a = ar1(40, 0.5), b = rnorm(40))
  days <- as.Date("2021-03-01") + 0:39
  forms <- list(
    x, ts(x, start = c(2000, 3), frequency = 12), zoo::zoo(x, days),
    xts::xts(x, days), data.frame(x), data.frame(day = days, x),
    tsibble::as_tsibble(data.frame(day = days, x), index = "day"), list(x)
  )
  for (form in forms) {
    expect_equal(acf_of(form), acf_of(x))
    series <- as_series(form)
    values <- series$values
    colnames(values) <- c("a", "b")
    expect_equal(restore_series(values, series), form)
  }
})

test_that("the keys of a tsibble are runs", {
  skip_if_not_installed("tsibble")
  set.seed(2)
  runs <- list(rnorm(20), rnorm(30))
  frame <- data.frame(
    key = rep(c("p", "q"), c(20, 30)),
    month = tsibble::yearmonth("2020 Jan") + c(1:20, 1:30), x = unlist(runs)
  )
  table <- tsibble::as_tsibble(frame, key = "key", index = "month")
  fit <- kernel_acf(table, 3, FALSE)
  expect_equal(fit$acf, acf_of(runs))
  expect_equal(fit$time, (0:3) / 12)
  expect_equal(restore_series(unlist(runs), fit$input$series)$value, table$x)
})

test_that("runs are matched by column name and come back as a list", {
  a <- data.frame(u = sin(1:20), v = cos(1:20))
  expect_equal(acf_of(list(a, a[2:1])), acf_of(list(a, a)))
  fit <- kernel_autocov(list(p = 1:4, q = c(2, 5)), kernel = linear_kernel())
  expect_equal(predict(fit), list(p = matrix(1:4), q = matrix(c(2, 5))))
  expect_error(kernel_acf(list(a, a[1])), "Run 2.*`v`", class = "kautocov_error")
  expect_error(kernel_acf(list(1:9, letters)), "Run 2.*text")
  expect_error(kernel_acf(list(ldeaths, UKgas)), "Run 2.*time step of 0.25")
})

test_that("an infinite value is an error with its position", {
  expect_error(kernel_acf(c(1, 2, Inf, 4)), "position 3", class = "kautocov_error")
  expect_error(kernel_acf(list(1:5, c(1, -Inf))), "position 2 of run 2")
  frame <- data.frame(day = as.Date("2020-01-09") - 1:4, a = 1:4, b = c(Inf, 1:3))
  expect_error(kernel_acf(frame), "position 1, column `b`")
})

test_that("what is not a series is an error", {
  inputs <- list(
    NULL, numeric(), list(), mean, 1i * (1:9), array(1:27, c(3, 3, 3)), 1,
    rep(NA, 9), data.frame(), as.list(1:9), list(list(1:9)), Sys.Date() + 1:9,
    data.frame(day = Sys.Date() + 1:9), data.frame(z = 1i * (1:9)),
    matrix(0, 9, 0)
  )
  for (x in inputs) expect_error(kernel_acf(x), class = "kautocov_error_input")
})

test_that("empty columns are dropped, and matrix columns are split", {
  x <- cbind(sin(1:30), cos(1:30)^3)
  expect_equal(acf_of(data.frame(x, empty = NA, blank = "")), acf_of(x))
  expect_equal(acf_of(data.frame(both = I(x))), acf_of(x))
})

test_that("saved row numbers draw a notice", {
  expect_message(
    kernel_autocov(data.frame(X = 1:30, y = sin(1:30))), "`X`",
    class = "kautocov_notice"
  )
})

test_that("the notice comes once, also beside dates, and not for an ignored column", {
  y <- sin(1:48)
  days <- as.Date("2021-01-01") + 0:47
  saved <- data.frame(X = 1:48, y)
  inputs <- list(
    cbind(saved, days), list(saved, saved), in_chunks(rbind(saved, saved), c(48, 48)),
    data.frame(date = as.integer(format(days, "%Y%m%d")), y),
    data.frame(Year = rep(2001:2004, each = 12), y),
    data.frame(time = as.difftime(1:48, units = "mins"), y)
  )
  for (x in inputs) {
    expect_length(grep("row number", capture_messages(kernel_autocov(x))), 1)
  }
  expect_silent(kernel_autocov(saved, kernel = gaussian_kernel(columns = "y")))
  expect_silent(kernel_autocov(data.frame(X = cos(1:48), y)))
})

test_that("a frame needs no names, and one without complete rows says why", {
  x <- data.frame(a = sin(1:30), b = cos(1:30)^3)
  expect_equal(acf_of(unname(x)), acf_of(x))
  expect_error(kernel_acf(cbind(x, note = c(1, rep(NA, 29)))), "missing in column `note`")
  expect_error(kernel_acf(data.frame(day = .Date(1:9))), "no column of values")
})

test_that("runs of factors are coded by their labels", {
  runs <- list(factor(c("b", "a")), factor(c("a", NA, "b")), c(NA, NA), factor(c("c", "", "b")))
  series <- as_series(runs)
  expect_equal(
    series$columns$levels[[1]][series$values],
    c("b", "a", "a", NA, "b", NA, NA, "c", NA, "b")
  )
})

test_that("an empty column of the fit is not replaced by another of the new data", {
  fit <- kernel_pca(airquality["Ozone"], 1)
  expect_true(all(is.na(predict(fit, airquality[25:27, c("Ozone", "Temp")]))))
})
