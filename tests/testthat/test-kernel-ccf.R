test_that("the CCF matches the Gram oracle, with the sign of ccf()", {
  set.seed(1)
  x <- awkward_runs()
  y <- awkward_runs()
  pairs <- lapply(-3:3, oracle_pairs, runs = y, other = x)
  for (method in c("exact", "lowrank")) {
    fit <- kernel_ccf(x, y, 3, FALSE, kernel = gaussian_kernel(1), method = method, tol = 1e-9)
    expect_close(fit$acf, vapply(pairs, oracle_acf, 0, gram = oracle_gaussian), 1e-9)
    expect_close(fit$hsic, vapply(pairs, oracle_inner, 0, gram = oracle_gaussian), 1e-9)
  }
})

test_that("lags and times are those of ccf()", {
  set.seed(2)
  x <- ts(rnorm(200), frequency = 4)
  y <- ts(c(0, 0, x[1:198]), frequency = 4)
  table <- as.data.frame(kernel_ccf(x, y, replicates = 39))
  expect_equal(table$time, drop(ccf(x, y, plot = FALSE)$lag))
  expect_identical(table$lag[table$acf > table$band], -2L)
  fit <- kernel_ccf(x, stats::lag(x, 3), 5, FALSE, kernel = list(linear_kernel(), NULL))
  expect_identical(fit$lag[which.max(fit$acf)], 3L)
  expect_equal(fit$kernel$x, linear_kernel())
})

test_that("the band widens with memory as Bartlett's formula says", {
  set.seed(3)
  for (case in list(c(2500, 0), c(2500, 0.9), c(1e5, 0.99))) {
    n <- case[1]
    a <- case[2]
    fit <- kernel_ccf(ar1(n, a), ar1(n, a), 0, kernel = linear_kernel(), replicates = 399)
    ratio <- fit$band / (1.96 * sqrt((1 + a^2) / (1 - a^2) / n))
    expect_gt(ratio, 0.8)
    expect_lt(ratio, 1.5)
  }
})

test_that("long series that overlap in part have the band of their shared rows", {
  set.seed(8)
  x <- c(rnorm(4400), rep(NA, 3600))
  y <- c(rep(NA, 3600), rnorm(4400))
  shared <- 3601:4400
  ratio <- kernel_ccf(x, y, 5)$band / kernel_ccf(x[shared], y[shared], 5)$band
  expect_close(ratio, rep(1, 11), 0.15)
  pair <- prepare_pair(list(x, y), list(y, x), delays = c(1, 3))
  norms <- function(inputs) lagged_norms(inputs, -5:5, engine_settings("exact", NULL, NULL))
  cut <- shared_stretches(pair, -5:5)
  expect_lt(row_count(cut[[1]]), 1700)
  expect_equal(norms(cut)[c("n", "cross")], norms(pair)[c("n", "cross")])
  # One pair shows nothing.
  lone <- kernel_ccf(replace(x, 3602:4400, NA), y, 0, replicates = 19)
  expect_equal(lone$p.adjusted, 1)
})

test_that("the levels of many short runs count as memory", {
  set.seed(4)
  panel <- function() lapply(rep(8:9, 20), function(n) rnorm(1, sd = 3) + rnorm(n))
  p <- replicate(30, min(kernel_ccf(panel(), panel(), 1, replicates = 19)$p.adjusted))
  expect_lte(sum(p <= 0.05), 5)
  x <- panel()
  fit <- kernel_ccf(x, lapply(x, abs), 1, replicates = 99)
  expect_equal(fit$p.adjusted[2], 0.01)
})

test_that("short gaps move with their stretch, and long ones stay", {
  set.seed(5)
  input <- prepare_input(replace(1:41, c(5, 21:30), NA))
  for (scheme in list(permutations, block_shuffles, rotations(3))) {
    rows <- scheme(input)(3)$rows
    expect_equal(apply(rows, 2, sort), matrix(1:41, 41, 3))
    expect_equal(rows[21:30, ], matrix(21:30, 10, 3))
    expect_equal(all(rows[5, ] == 5), identical(scheme, permutations))
  }
})

test_that("copies with moved gaps have the scores of the series that they are", {
  set.seed(5)
  x <- replace(rnorm(80), c(7, 8, 40), NA)
  order <- c(31:80, 1:30)
  scheme <- function(input) reordering_each(input, function(size) order)
  settings <- engine_settings("exact", NULL, NULL)
  for (kernel in list(gaussian_kernel(1), linear_kernel())) {
    for (delays in 1:2) {
      y <- prepare_input(replace(rnorm(80), 3, NA), kernel)
      pair <- function(x) list(y, prepare_input(x, kernel, delays))
      drawn <- resample_scores(list(pair(x)), -2:2, settings, scheme, 1)[[1]]
      expect_equal(drawn[2, ], norm_scores(lagged_norms(pair(x[order]), -2:2, settings)))
    }
  }
})

test_that("gaps do not make independent oscillations look related", {
  set.seed(7)
  p <- replicate(30, {
    x <- replace(ar1(300, -0.9), sample(300, 60), NA)
    min(kernel_ccf(x, ar1(300, -0.9), replicates = 19)$p.adjusted)
  })
  expect_lte(sum(p <= 0.05), 5)
})

test_that("a factor and a number are printed and drawn", {
  set.seed(6)
  state <- markov_chain(200)
  fit <- kernel_ccf(state, as.integer(state) + rnorm(200), 2, replicates = 39)
  expect_output(print(fit), "Kernel x: delta.*Kernel y: gaussian.*block shuffles")
  expect_equal(plot_panels(fit)[[1]]$layers[[2]]$y2, fit$acf)
  expect_error(
    kernel_ccf(c(1:3, rep(NA, 6)), c(rep(NA, 6), 1:3), 2), "never both observed",
    class = "kautocov_error"
  )
})

test_that("with many columns the band is close to that of all features", {
  set.seed(7)
  x <- replicate(16, ar1(1100, 0.7))
  y <- replicate(16, ar1(1100, 0.7))
  y[, 16] <- y[, 16] + 2 * x[, 16]
  fit <- function(...) kernel_ccf(x, y, 3, kernel = linear_kernel(), replicates = 199, ...)
  sketched <- fit()
  ratio <- sketched$band / fit(method = "exact")$band
  expect_true(all(ratio > 0.95 & ratio < 1.1))
  expect_equal(sketched$p.adjusted[4], 1 / 200)
  expect_identical(sketched$acf > sketched$band, sketched$p.adjusted <= 0.05)
})
