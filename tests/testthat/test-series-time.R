dated <- function(times, x = sin(seq_along(times))) data.frame(time = times, x = x)

months <- seq(as.Date("2019-01-01"), by = "month", length.out = 40)

test_that("order and empty rows make no difference", {
  clean <- dated(months)
  messy <- rbind(clean[40:21, ], NA, clean[20:1, ], NA)
  fit <- kernel_acf(messy, band = FALSE)
  expect_equal(as.data.frame(fit), as.data.frame(kernel_acf(clean, band = FALSE)))
  features <- predict(kernel_autocov(messy, kernel = linear_kernel()))
  expect_equal(features[, 1], messy$x)
})

test_that("holes in a grid are missing values", {
  x <- sin(1:40)
  noon <- as.POSIXct("2021-03-10 12:00", tz = "Europe/Berlin")
  grids <- list(
    months, months - 1, months[1] + 7 * (1:40), months[1] + 1:40,
    seq(noon, by = "DSTday", length.out = 40), noon + 3600 * (1:40),
    noon + (1:40) / 100, noon + 60 * (1:40) + sin(1:40)
  )
  for (times in grids) {
    fit <- kernel_acf(dated(times, x)[-c(7, 8, 20), ], 3, FALSE)
    expect_equal(fit$acf, acf_of(replace(x, c(7, 8, 20), NA)))
    expect_output(print(fit), "3 holes taken as missing")
  }
})

test_that("trading days are consecutive", {
  days <- as.Date("2021-03-01") + 0:59
  days <- days[as.POSIXlt(days)$wday %in% 1:5][-12]
  fit <- kernel_acf(dated(days), 3, FALSE)
  expect_equal(fit$acf, acf_of(sin(seq_along(days))))
  expect_output(print(fit), "trading days")
  expect_equal(
    run_times(fit$input$series, 1, length(days) + 0:2),
    as.Date(c("2021-04-29", "2021-04-30", "2021-05-03"))
  )
})

test_that("times continue their grid, in their own unit", {
  later <- function(x, rows) run_times(as_series(x), 1, rows)
  expect_equal(later(dated(months - 1), c(3, 41)), as.Date(c("2019-02-28", "2022-04-30")))
  expect_equal(later(ldeaths, 73), 1980)
  expect_equal(kernel_acf(dated(months), 2, FALSE)$time, (0:2) / 12)
  expect_equal(kernel_acf(dated(months[1] + 7 * (1:9)), 2, FALSE)$time, 7 * (0:2))
})

test_that("ambiguous times are errors that show them", {
  expect_error(
    kernel_acf(dated(months[c(1:9, 4)])), "2019-04-01 twice, in rows 4 and 10",
    class = "kautocov_error_input"
  )
  expect_error(kernel_acf(dated(replace(months, 5, NA))), "no time in row 5")
  expect_error(kernel_acf(cbind(dated(months), end = months)), "`time` and `end`")
  start <- as.POSIXct("2021-01-01", tz = "UTC")
  expect_error(kernel_acf(dated(start + (1:30)^2.5)), "not evenly spaced")
  expect_error(
    kernel_acf(dated(start + c(1:30, 1e9))), "widest hole",
    class = "kautocov_error_limit"
  )
})

test_that("dates that were read with the day as the year are an error", {
  days <- as.Date("2021-03-01") + 0:39
  for (text in list(format(days, "%d/%m/%Y"), format(days[1:20], "%d/%m/%Y"),
                    format(days, "%d-%m-%y"))) {
    expect_error(kernel_acf(dated(as.Date(text))), "read as the year", class = "kautocov_error")
  }
  expect_equal(acf_of(dated(as.Date("0001-01-01") + 0:39)), acf_of(sin(1:40)))
})

test_that("short chunks, runs and new data take the grid of the rest", {
  days <- as.Date("2021-03-01") + 0:55
  hours <- as.POSIXct("2021-03-27", tz = "Europe/Berlin") + 3600 * (1:40)
  trading <- days[as.POSIXlt(days)$wday %in% 1:5]
  fit <- function(x) kernel_autocov(x, 1:2, kernel = gaussian_kernel(1))
  for (times in list(days[1:40], months, hours, trading)) {
    x <- dated(times)[-c(8, 36), ]
    whole <- fit(x)
    for (sizes in list(rep(1, 38), rep(2, 19), c(5, 4, 5, 24))) {
      expect_same_operators(fit(in_chunks(x, sizes)), whole)
    }
    first <- fit(in_chunks(x[1:33, ], c(1, 32)))
    expect_same_operators(update(update(first, x[34:35, ]), x[36:38, ]), whole)
    bridged <- identical(times, trading)
    runs <- suppressMessages(fit(list(x[34:35, ], x[9:30, ])))
    expect_equal(runs$n, c(21 + bridged, 20 + !bridged))
    expect_equal(predict(whole, x[c(1, 9, 12, 38), ]), predict(whole)[c(1, 9, 12, 38), ])
  }
  expect_error(
    update(fit(dated(days)), dated(as.POSIXct(days + 56))), "<POSIXct>.*<Date>",
    class = "kautocov_error_input"
  )
})

test_that("the months of a tsibble are drawn as dates", {
  skip_if_not_installed("tsibble")
  skip_if_not_installed("ggplot2")
  x <- tsibble::as_tsibble(mdeaths)
  fits <- list(
    kernel_cme(x, delays = 1), kernel_filter(x, x), kernel_bss(x, ncomp = 1),
    kernel_stationarity_test(x, replicates = 19), metastable_states(kernel_tica(x, delays = 3), 2)
  )
  for (fit in fits) {
    panels <- figure_panels(fit, NULL, NULL, NULL, NULL, NULL)
    years <- as.integer(format(panels[[length(panels)]]$xlim, "%Y"))
    expect_equal(years, c(1974, 1979))
    expect_no_error(ggplot2::ggplot_build(ggplot2::autoplot(fit)))
  }
})

test_that("one unit of time is singular", {
  daily <- data.frame(day = as.Date("2020-01-01") + 0:47, x = as.vector(lh))
  expect_output(print(kernel_autocov(daily)), "steps of 1 day\n")
})
