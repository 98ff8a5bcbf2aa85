test_that("the ACF matches the Gram oracle for every kernel, route and path", {
  set.seed(1)
  runs <- awkward_runs()
  pairs <- lapply(0:5, oracle_pairs, runs = runs)
  for (case in oracle_kernels()) {
    acf <- vapply(pairs, oracle_acf, 0, gram = case$gram)
    hsic <- vapply(pairs, oracle_inner, 0, gram = case$gram)
    for_each_path(function() {
      for (method in c("exact", "lowrank")) {
        fit <- kernel_acf(
          runs, 5, FALSE,
          kernel = case$kernel, method = method, tol = 1e-9
        )
        expect_close(fit$acf, acf, 1e-10)
        expect_close(fit$hsic / hsic, rep(1, 6), 1e-10)
      }
    })
  }
})

test_that("the linear kernel gives absolute correlations", {
  pearson <- vapply(0:12, function(lag) {
    cor(lynx[seq_len(114 - lag)], lynx[lag + seq_len(114 - lag)])
  }, 0)
  expect_equal(acf_of(lynx, 12, kernel = linear_kernel()), abs(pearson))
  fit <- kernel_acf(lynx, 12, FALSE)
  expect_equal(drop(linear_acf(fit$input$series, 0:12)), pearson)
})

test_that("the distance kernel gives distance correlations", {
  skip_if_not_installed("energy")
  set.seed(2)
  for (x in list(rt(600, 2), cbind(ar1(300, 0.5), rnorm(300)))) {
    pairs <- lapply(0:4, oracle_pairs, runs = x)
    peer <- function(f) vapply(pairs, function(at) f(at$head, at$tail), 0)
    fit <- kernel_acf(x, 4, FALSE, kernel = distance_kernel())
    expect_close(fit$acf, peer(energy::dcor), 1e-10)
    expect_close(4 * fit$hsic, peer(energy::dcov)^2, 1e-10)
    unbiased <- acf_of(x, 4, unbiased = TRUE, kernel = distance_kernel())
    expect_close(unbiased * abs(unbiased), peer(energy::bcdcor), 1e-10)
  }
})

test_that("unbiased norms are the U-statistics on both routes", {
  set.seed(3)
  runs <- awkward_runs()
  expected <- vapply(0:3, function(lag) {
    pairs <- oracle_pairs(runs, lag)
    oracle_unbiased(oracle_gaussian(pairs$head), oracle_gaussian(pairs$tail))
  }, 0)
  for (method in c("exact", "lowrank")) {
    fit <- kernel_acf(
      runs, 3, FALSE,
      unbiased = TRUE, kernel = gaussian_kernel(1), method = method, tol = 1e-9
    )
    expect_close(fit$hsic, expected, 1e-12)
  }
  expect_equal(is.na(acf_of(sin(1:6), 3, unbiased = TRUE)), 0:3 == 3)
})

test_that("defaults are close to exact on hard series, within the certificate", {
  set.seed(4)
  n <- 5000
  late <- rnorm(n)
  late[(n - 20):n] <- late[(n - 20):n] + 30
  cases <- list(
    list(late, 1e-4), list(rt(n, 2), 1e-4),
    list(cbind(ar1(n, 0.9), rt(n, 3), late), 1e-4),
    list(replicate(10, ar1(n, 0.7)), 2e-3),
    list(replicate(100, ar1(n, 0.9)), 0.02)
  )
  for (case in cases) {
    fit <- kernel_acf(case[[1]], 5, FALSE, method = "lowrank")
    error <- abs(fit$acf - acf_of(case[[1]], 5, method = "exact"))
    expect_lte(max(error), case[[2]])
    expect_true(all(error <= fit$acf.error + 1e-12))
  }
  expect_output(print(fit), "certified error at most")
})

test_that("ties, units and offsets do not matter", {
  ties <- c(rep(0, 8), 1, 2)
  expect_equal(acf_of(ties), acf_of(ties * 1e-6))
  expect_gt(acf_of(ties)[2], 0.5)
  set.seed(5)
  for (n in c(200, 3000)) {
    # These values are exact after the shift.
    x <- round(ar1(n, 0.5) * 1024) / 1024
    kernels <- list(
      NULL, laplace_kernel(1), linear_kernel(), distance_kernel(),
      gaussian_kernel() + linear_kernel()
    )
    for (kernel in kernels) {
      expect_close(
        acf_of(x + 1e9, kernel = kernel), acf_of(x, kernel = kernel), 1e-12
      )
    }
    y <- cbind(x, rnorm(n))
    expect_close(acf_of(y %*% diag(c(1e-8, -1e8))), acf_of(y), 1e-7)
  }
})

test_that("a constant side gives 0, and a constant series an error", {
  ties <- c(rep(0.1, 8), 1, 2)
  for (method in c("exact", "lowrank")) {
    expect_identical(acf_of(ties, method = method)[3:4], c(0, 0))
  }
  expect_error(kernel_acf(rep(3, 20)), "constant", class = "kautocov_error")
  expect_equal(
    acf_of(cbind(sin(1:20), 3), NULL), acf_of(sin(1:20), NULL)
  )
})

test_that("an outlier at the end does not cancel the other digits", {
  set.seed(6)
  x <- c(rnorm(999), 1e9)
  expect_close(
    acf_of(x, 30, kernel = linear_kernel())[2], abs(cor(x[-1], x[-1000])), 1e-8
  )
})

test_that("factors take the delta kernel, whatever their labels", {
  x <- factor(rep(c("u", "v", "w"), 20))
  fit <- kernel_acf(x, 2, FALSE)
  expect_equal(fit$kernel$type, "delta")
  expect_equal(fit$acf, c(1, 1, 1))
  set.seed(7)
  y <- markov_chain(300)
  expect_equal(acf_of(y), acf_of(factor(y, 3:1, c("z", "x", "y"))))
})

test_that("whole turns do not change a periodic kernel", {
  set.seed(8)
  angles <- (pi + ar1(300, 0.8)) %% (2 * pi) - pi
  turned <- angles + 2 * pi * sample(-2:2, 300, replace = TRUE)
  expect_close(
    acf_of(turned, kernel = periodic_kernel()),
    acf_of(angles, kernel = periodic_kernel()), 1e-10
  )
})

test_that("lags are counted as in acf() and timed in the series' unit", {
  table <- as.data.frame(kernel_acf(ldeaths, band = FALSE))
  expect_identical(table$lag, 0:18)
  expect_equal(table$time, drop(acf(ldeaths, plot = FALSE)$lag))
  expect_named(table, c("lag", "time", "acf", "hsic", "n"))
  expect_equal(is.na(acf_of(c(1, NA, 3, NA, 2, NA, 5))), c(0, 1, 0, 1) == 1)
})

test_that("the random seed is left alone", {
  set.seed(9)
  x <- rnorm(5000)
  before <- .Random.seed
  kernel_acf(x, band = FALSE)
  expect_identical(.Random.seed, before)
})

test_that("requests past the limits are refused", {
  expect_error(kernel_acf(1:3, 3), "Lag 3", class = "kautocov_error")
  expect_error(kernel_acf(lynx, 2e5), "100,000", class = "kautocov_error")
  expect_error(
    kernel_acf(sin(1:6e5), method = "exact"), "500,000.*lowrank",
    class = "kautocov_error_limit"
  )
  for (method in c("exact", "lowrank")) {
    expect_error(
      kernel_acf(1e200 * lynx, kernel = polynomial_kernel(), method = method),
      "overflows",
      class = "kautocov_error"
    )
  }
})
