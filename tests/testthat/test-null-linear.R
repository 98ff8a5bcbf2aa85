test_that("surrogates keep the mean, the autocorrelations and the gaps, but not the skew", {
  set.seed(3)
  x <- 50 + as.numeric(arima.sim(list(ar = c(0.9, -0.5)), 1000, rexp))^2
  x[c(5, 400:410)] <- NA
  copies <- matrix(gaussian_surrogates(5)(prepare_input(x))(20)$values, 1000)
  expect_equal(is.na(copies[, 7]), is.na(x))
  expect_equal(apply(copies, 2, sd, na.rm = TRUE), rep(sd(x, na.rm = TRUE), 20))
  expect_equal(colMeans(copies, na.rm = TRUE), rep(mean(x, na.rm = TRUE), 20))
  linear <- function(x) drop(acf(x, 5, plot = FALSE, na.action = na.pass)$acf)
  expect_close(rowMeans(apply(copies, 2, linear)), linear(x), 0.03)
  expect_lt(abs(mean(scale(copies)^3, na.rm = TRUE)), 0.1)
})

test_that("surrogates keep a season across gaps, in a short record, and beyond lag 24", {
  set.seed(4)
  seasonal <- function(n, period) arima.sim(list(ar = c(numeric(period - 1), 0.7)), n)
  cases <- list(
    list(replace(seasonal(350, 7), 1:350 %% 7 > 4, NA), 7), list(seasonal(120, 12), 12),
    list(replace(seasonal(240, 12), sample(240, 24), NA), 12), list(seasonal(520, 52), 52)
  )
  for (case in cases) {
    lag <- case[[2]]
    at <- function(x) cor(x[-seq_len(lag)], utils::head(x, -lag), use = "complete.obs")
    values <- gaussian_surrogates(lag)(prepare_input(case[[1]]))(40)$values
    expect_close(mean(apply(matrix(values, ncol = 40), 2, at)), at(case[[1]]), 0.06)
  }
})

test_that("Gaussian runs with levels of their own pass as linear and Gaussian", {
  set.seed(5)
  p <- replicate(15, {
    runs <- replicate(8, rnorm(1) + rnorm(60), FALSE)
    kernel_serial_test(runs, 20, 19, "linear_gaussian")$p.value
  })
  expect_lte(sum(p <= 0.05), 3)
})

test_that("columns too many for a model of their memory are refused", {
  x <- matrix(sin(1:900), 60)
  expect_error(
    kernel_serial_test(x, null = "linear_gaussian"), "15 columns from 60 rows",
    class = "kautocov_error"
  )
})
