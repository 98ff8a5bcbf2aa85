pair_values <- function(...) {
  lapply(prepare_pair(...), function(input) drop(input$series$values))
}

test_that("ts objects are cut to their common window, as by ts.intersect()", {
  x <- ts(sin(1:40), start = c(2000, 2), frequency = 4)
  y <- ts(cos(1:30), start = c(2004, 1), frequency = 4)
  both <- ts.intersect(x, y)
  pair <- prepare_pair(x, y)
  for (i in 1:2) {
    series <- pair[[i]]$series
    expect_equal(restore_series(drop(series$values), series), both[, i])
    expect_equal(run_times(series, 1, 1), 2004)
  }
})

test_that("dated rows meet by date, across classes and holes", {
  months <- seq(as.Date("2001-01-01"), by = "month", length.out = 12)
  frame <- data.frame(date = months, a = 1:12)[-5, ]
  values <- pair_values(frame, ts(101:120, start = c(2001, 3), frequency = 12))
  expect_equal(values, list(c(3, 4, NA, 6:12), 101:110), ignore_attr = TRUE)

  days <- as.Date("2024-01-01") + 0:20
  open <- days[!as.POSIXlt(days)$wday %in% c(0, 6)]
  dated <- function(date) data.frame(date, a = as.double(date))
  for (other in list(days, open[-7])) {
    values <- pair_values(dated(open[-3]), dated(other))
    expect_equal(values[[1]], values[[2]])
    expect_equal(values[[1]], intersect(open[-3], other), ignore_attr = TRUE)
  }
  hours <- as.POSIXct("2024-01-01", tz = "UTC") + 3600 * 0:20
  expect_length(pair_values(dated(hours), dated(hours + 7200))[[2]], 19)
  expect_length(pair_values(dated(days), dated(as.POSIXct(days + 1)))[[2]], 20)
})

test_that("a series without times follows the rows of the other", {
  frame <- data.frame(date = as.Date("2024-01-01") + c(5, 4, 2, 1, 0), a = 1:5)
  values <- pair_values(11:15, frame)
  expect_equal(values[[1]], values[[2]] + 10, ignore_attr = TRUE)
  expect_equal(prepare_pair(1:9, ts(9:1, frequency = 4))[[1]]$series$clock$step, 0.25)
})

test_that("each series may have its own kernel and delays", {
  pair <- prepare_pair(1:9, sin(1:9), list(linear_kernel(), NULL), delays = 1:2)
  expect_equal(pair[[1]]$kernel, linear_kernel())
  expect_equal(vapply(pair, `[[`, 0L, "points"), c(9L, 8L))
  expect_error(prepare_pair(1:9, 1:9, list(1, 2, 3)), "list of two")
  expect_error(prepare_pair(1:9, 1:9, delays = 1:3), "one or two")
})

test_that("series that cannot be aligned are refused with the cause", {
  refused <- function(x, y, cause) {
    expect_error(prepare_pair(x, y), cause, class = "kautocov_error_input")
  }
  refused(1:9, 1:8, "9 and 8 rows")
  refused(list(1:5, 1:6), 1:11, "2 and 1 run")
  refused(list(a = 1:5, b = 1:5), list(b = 1:5, a = 1:5), "keys or orders")
  refused(ts(1:9), ts(1:9, frequency = 4), "time steps")
  refused(ts(1:9), ts(1:9, start = 20), "no time in common")
  refused(ts(1:9), ts(1:9, start = 1.5), "between")
  refused(ts(1:9), data.frame(d = as.Date("2024-01-01") + 0:8, a = 1:9), "days")
})

test_that("runs that were saved newest first take their undated partners along", {
  set.seed(1)
  x <- ar1(60, 0.5)
  days <- as.Date("2020-01-01") + 0:59
  runs <- list(30:1, c(60:45, 43:31))
  dated <- lapply(runs, function(rows) data.frame(day = days[rows], x = x[rows]))
  bare <- lapply(runs, function(rows) 2 * x[rows])
  pair <- prepare_pair(dated, bare)
  expect_equal(pair[[2]]$series$values, 2 * pair[[1]]$series$values)
  expect_equal(restore_series(pair[[2]]$series$values[, 1], pair[[2]]$series), bare)
})

test_that("keyed runs meet by key, whatever the order of their levels", {
  skip_if_not_installed("tsibble")
  set.seed(1)
  frame <- data.frame(t = c(1:30, 1:20), key = rep(c("a", "b"), c(30, 20)), value = rnorm(50))
  x <- tsibble::as_tsibble(frame, key = "key", index = "t")
  frame$key <- factor(frame$key, c("b", "a"))
  y <- tsibble::as_tsibble(frame, key = "key", index = "t")
  pair <- prepare_pair(x, y)
  expect_equal(pair[[2]]$series$values, pair[[1]]$series$values)
  expect_equal(restore_series(drop(pair[[2]]$series$values), pair[[2]]$series)$value, y$value)
  expect_error(prepare_pair(y, split(x$value, x$key)), "keys or orders", class = "kautocov_error")
  fit <- kernel_cme(y)
  expect_equal(cme_history(fit, NULL, "a")$rows, 1:30)
})

test_that("several keys meet by name if they have the same names, and else by position", {
  skip_if_not_installed("tsibble")
  frame <- cbind(expand.grid(t = 1:10, from = 1:2, to = 1:2), value = sin(1:40))
  keyed <- function(keys) do.call(tsibble::as_tsibble, list(frame, key = keys, index = "t"))
  x <- keyed(c("from", "to"))
  swapped <- keyed(c("to", "from"))
  names(frame)[2:3] <- c("origin", "goal")
  for (y in list(swapped, keyed(c("origin", "goal")))) {
    pair <- prepare_pair(x, y)
    expect_equal(pair[[2]]$series$values, pair[[1]]$series$values)
  }
})
