# Under the linear kernel the moments are plain covariances of the pairs.
linear_moments <- function(series, lags, ...) {
  inputs <- lapply(series, prepare_input, linear_kernel())
  lagged_moments(inputs, lapply(inputs, natural_basis, 100), lags, ...)
}

expect_moments <- function(moments, pairs) {
  n <- nrow(pairs$head)
  plain <- function(a, b) cov(a, b) * (n - 1) / n
  expect_equal(moments$n, n)
  expect_close(
    c(moments$cross, moments$head$cov, moments$tail$cov, moments$tail$mean),
    c(
      plain(pairs$tail, pairs$head), plain(pairs$head, pairs$head),
      plain(pairs$tail, pairs$tail), colMeans(pairs$tail)
    ), 1e-11
  )
}

gappy_runs <- function(lengths, columns, share) {
  lapply(lengths, function(n) {
    x <- matrix(rnorm(n * columns, 3), n)
    x[runif(n) < share, 1] <- NA
    x
  })
}

test_that("direct and Fourier products agree with covariances of the pairs", {
  set.seed(1)
  designs <- list(
    list(1, 0, 0:1), list(5, 0, 0:40), list(27, 0.1, 0:30), list(70, 0.01, 3:20),
    list(3, 0.5, c(0, 2, 300, 301, 900))
  )
  for (design in designs) {
    runs <- gappy_runs(c(9000, 20, 1000), design[[1]], design[[2]])
    lags <- design[[3]]
    for_each_path(function() {
      moments <- linear_moments(list(runs), lags)
      for (i in c(1, 2, length(lags))) {
        expect_moments(moments[[i]], oracle_pairs(runs, lags[i]))
      }
    })
  }
})

test_that("two sides have their own bases and gaps, at signed lags", {
  set.seed(2)
  x <- gappy_runs(c(6000, 500), 9, 0.05)
  y <- gappy_runs(c(6000, 500), 14, 0.02)
  for (lags in list(-20:20, -3L, c(-400L, 7L))) {
    moments <- linear_moments(list(x, y), lags)
    for (i in unique(c(1, length(lags)))) {
      expect_moments(moments[[i]], oracle_pairs(x, lags[i], other = y))
    }
  }
})

test_that("breaks split the pairs by the row of their head", {
  set.seed(3)
  x <- gappy_runs(8000, 8, 0.02)[[1]]
  for (breaks in list(c(0, 3000, 3010, 8000), seq(0, 8000, by = 500))) {
    parts <- linear_moments(list(x), 0:25, breaks)
    for (i in c(1, 2, length(parts))) {
      heads <- x
      heads[-((breaks[i] + 1):breaks[i + 1]), ] <- NA
      expect_moments(parts[[i]][[1]], oracle_pairs(heads, 0, other = x))
      expect_moments(parts[[i]][[26]], oracle_pairs(heads, 25, other = x))
    }
  }
})

test_that("a basis that misses rows outside its sample is extended", {
  set.seed(4)
  input <- prepare_input(c(rnorm(20000), rnorm(30, 20)), gaussian_kernel(1))
  goal <- basis_goal(engine_settings("auto", 1e-4, NULL), input)
  early <- list(points = input_points(input, 1:500), weights = rep(40, 500))
  basis <- grow_basis(input, empty_basis(input), early, goal)
  before <- lagged_moments(list(input), list(basis), 0L)[[1]]
  after <- fit_moments(list(input), list(basis), list(goal), 0L)$moments[[1]]
  expect_gt(certify(before, TRUE), 1e-3)
  expect_lt(certify(after, TRUE), 2e-4)
})

test_that("merged moments equal those of the whole", {
  set.seed(5)
  x <- gappy_runs(3000, 3, 0.05)[[1]]
  parts <- linear_moments(list(x), 2L, c(0, 1, 700, 2998, 3000))
  expect_equal(merge_moments(lapply(parts, `[[`, 1)), linear_moments(list(x), 2L)[[1]])
})

test_that("features of a weighted linear kernel on some columns give its Gram matrix", {
  set.seed(9)
  x <- matrix(rnorm(1200, 5), 400)
  x[c(7, 300), 3] <- NA
  input <- prepare_input(x, 2.5 * linear_kernel(columns = c(3, 1)), delays = 3)
  features <- feature_rows(input, natural_basis(input, 6))
  points <- rbind(NA, NA, stats::embed(x[, c(3, 1)], 3))
  expect_equal(tcrossprod(features), 2.5 * tcrossprod(points))
})
