test_that("norms between two series match the oracle at signed lags", {
  set.seed(1)
  x <- lapply(c(300, 60), ar1, 0.5)
  y <- lapply(x, function(run) cbind(run^2, rnorm(length(run))))
  x[[1]][c(5, 100:104)] <- NA
  y[[1]][200, 2] <- NA
  inputs <- lapply(list(x, y), prepare_input, gaussian_kernel(1))
  for (lags in list(-4:3, -9:-7, 5:6)) {
    expected <- vapply(lags, function(lag) {
      oracle_acf(oracle_gaussian, oracle_pairs(x, lag, other = y))
    }, 0)
    for (method in c("exact", "lowrank")) {
      norms <- lagged_norms(inputs, lags, engine_settings(method, 1e-9, NULL))
      expect_close(normalise(norms$cross, norms$head, norms$tail), expected, 1e-10)
    }
  }
})

test_that("many lags are joined from batches", {
  set.seed(2)
  x <- ar1(700, 0.9)
  x[c(3, 400)] <- NA
  lags <- c(1, 127, 128, 300)
  expected <- vapply(lags, function(lag) {
    oracle_acf(oracle_gaussian, oracle_pairs(x, lag))
  }, 0)
  for (method in c("exact", "lowrank")) {
    acf <- acf_of(x, 300, kernel = gaussian_kernel(1), method = method, tol = 1e-9)
    expect_close(acf[lags + 1], expected, 1e-10)
  }
})

test_that("the sweep agrees with the moments on a series of many pieces", {
  set.seed(3)
  x <- ar1(9000, 0.7)
  x[c(8190:8195, 4000:4300)] <- NA
  expect_close(
    acf_of(x, 10, method = "exact"),
    acf_of(x, 10, method = "lowrank", tol = 1e-7), 1e-10
  )
})

test_that("the correction near the diagonal removes most of the error", {
  set.seed(4)
  x <- replicate(10, ar1(3000, 0.8))
  settings <- engine_settings("lowrank", NULL, 60)
  norms <- lagged_norms(list(prepare_input(x)), 0:20, settings)
  exact <- kernel_acf(x, 20, FALSE, method = "exact")$hsic
  expect_lt(abs(norms$cross - exact)[21], 0.2 * (exact - norms$lower$cross)[21])
  expect_true(all(norms$lower$cross <= exact & exact <= norms$upper$cross))
})

test_that("auto sweeps short or rough series, and takes a basis otherwise", {
  set.seed(5)
  rank <- function(...) kernel_acf(..., lag.max = 2, band = FALSE)$rank
  expect_true(is.na(rank(rnorm(100))))
  expect_true(is.na(rank(rnorm(3000), kernel = laplace_kernel())))
  expect_lt(rank(rnorm(3000)), 30)
})

test_that("sorting gives the sweep's distance norms, with ties, gaps and two sides", {
  set.seed(6)
  x <- list(round(rt(9000, 3), 1), c(rep(2, 30), 1:3))
  y <- lapply(x, function(run) abs(run) + rnorm(length(run)))
  x[[1]][sample(9000, 50)] <- NA
  settings <- engine_settings("exact", NULL, NULL)
  norms <- function(kernel, unbiased) {
    inputs <- lapply(list(x, y), prepare_input, kernel)
    unlist(lagged_norms(inputs, -2:1, settings, unbiased)[c("n", "cross", "head", "tail")])
  }
  for (unbiased in c(FALSE, TRUE)) {
    expect_close(
      norms(2 * distance_kernel(), unbiased),
      norms(distance_kernel() + distance_kernel(), unbiased), 1e-11
    )
  }
  expect_identical(acf_of(x[[2]], kernel = distance_kernel())[4], 0)
})

test_that("sorting gives the sweep's Laplace norms, with ties, gaps and far points", {
  set.seed(7)
  x <- list(round(rcauchy(2500), 1) + 1e6, c(rep(2, 30), 1:3))
  y <- lapply(x, function(run) abs(run - 1e6) + rnorm(length(run)))
  x[[1]][sample(2500, 50)] <- NA
  settings <- engine_settings("exact", NULL, NULL)
  for (bandwidth in c(0.001, 1.5)) {
    kernel <- laplace_kernel(bandwidth)
    sorted <- lapply(list(x, y), prepare_input, 2 * matern_kernel(bandwidth, 0.5))
    swept <- lapply(list(x, y), prepare_input, kernel + kernel)
    expect_identical(c(line_type(sorted), line_type(swept)), c("laplace", ""))
    for (unbiased in c(FALSE, TRUE)) {
      norms <- function(inputs) {
        unlist(lagged_norms(inputs, -2:1, settings, unbiased)[c("n", "cross", "head", "tail")])
      }
      expect_close(norms(sorted), norms(swept), 1e-11)
    }
  }
})

test_that("a Laplace kernel that is nearly constant keeps its digits", {
  set.seed(8)
  x <- ar1(1500, 0.5)
  expect_close(
    acf_of(x, 3, kernel = laplace_kernel(1e7), method = "exact"),
    acf_of(x, 3, kernel = distance_kernel()), 1e-6
  )
})
