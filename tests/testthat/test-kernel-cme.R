test_that("the paper's operator equals its formula, also outside the data", {
  withr::local_seed(1)
  x <- ar1(200, 0.7)
  new <- seq(-5, 5)
  gram <- function(a, b) oracle_gaussian(a, b, 0.8)
  for (ridge in c(0.1, 1e-4)) {
    for (lag in 1:2) {
      fit <- paper_cme(x, ridge, lag = lag, method = "exact")
      pairs <- oracle_pairs(x, lag)
      expect_close(predict(fit, new), oracle_cme(pairs$head, pairs$tail, new, ridge, gram), 1e-8)
      expect_close(
        predict(fit, new, f = cos), oracle_cme(pairs$head, cos(pairs$tail), new, ridge, gram), 1e-8
      )
      expect_equal(c(fit$n, fit$ridge), c(200 - lag, ridge))
    }
  }
  expect_close(predict(paper_cme(x), x), predict(paper_cme(x, method = "exact"), x), 1e-4)
})

test_that("every kernel gives its formula on runs with gaps", {
  withr::local_seed(2)
  runs <- awkward_runs()
  pairs <- oracle_pairs(runs, 1)
  new <- matrix(rnorm(8), 4)
  product <- function(y) y[, 1] * y[, 2]
  for (case in oracle_kernels()) {
    fit <- paper_cme(runs, kernel = case$kernel, method = "exact")
    expected <- oracle_cme(pairs$head, product(pairs$tail), new, 0.01, case$gram)
    expect_close(predict(fit, new, f = product), expected, 1e-8)
  }
})

test_that("centring adds a free constant, and delays are used as given", {
  withr::local_seed(3)
  x <- 10 + ar1(120, 0.5)
  fit <- kernel_cme(
    x,
    ridge = 0.02, transform = "none", kernel = gaussian_kernel(1), delays = 2, method = "exact"
  )
  pairs <- oracle_pairs(x, 1, 2)
  gram <- double_centre(oracle_gaussian(pairs$head))
  y <- pairs$tail[, 1]
  expected <- mean(y) + gram %*% solve(gram + 118 * 0.02 * diag(118), y - mean(y))
  expect_close(fitted(fit)[-(1:2)], drop(expected), 1e-8)
  expect_equal(fit$kernel$bandwidth, 1)
  expect_equal(residuals(fit), x - fitted(fit))
})

test_that("ridges may be candidates, a function or the schedule", {
  withr::local_seed(4)
  x <- ar1(243, 0.8)
  expect_equal(paper_cme(x, "schedule")$ridge, 1 / 3)
  expect_equal(paper_cme(x, function(n) 1 / n)$ridge, 1 / 243)
  expect_equal(paper_cme(x, c(100, 0.01))$ridge, 0.01)
  expect_equal(unique(as.data.frame(kernel_cme(x, ridge = 0.03))$ridge), 0.03)
  chosen <- paper_cme(x, kernel = list(gaussian_kernel(1e-3), laplace_kernel(3)), delays = 1:2)
  expect_equal(chosen$kernel$type, "laplace")
  expect_lte(as.data.frame(paper_cme(x, rank = 3))$rank, 3)
})

test_that("the slopes of an AR(1) are its powers", {
  withr::local_seed(5)
  x <- ar1(1e5, 0.8)
  fit <- kernel_cme(x)
  ahead <- function(start) forecast(fit, 5, newdata = start, npaths = 200)$mean
  expect_close(as.vector(ahead(1) - ahead(-1)) / 2, 0.8^(1:5), 0.03)
  direct <- kernel_cme(x[1:2e4], lag = 5, delays = 1)
  expect_close(diff(predict(direct, c(-1, 1))) / 2, 0.8^5, 0.03)
})

test_that("a nonlinear map is learned", {
  withr::local_seed(6)
  x <- iterated(300, function(x) 3.9 * x * (1 - x)) + rnorm(300, sd = 0.005)
  grid <- seq(0.2, 0.9, by = 0.1)
  expect_close(predict(kernel_cme(x, delays = 1), grid), 3.9 * grid * (1 - grid), 0.02)
})

test_that("columns help each other, or keep to their own past", {
  withr::local_seed(7)
  lead <- ar1(301, 0.5)
  pair <- cbind(lead = lead[-1], follow = lead[-301] + rnorm(300, sd = 0.1))
  expect_lt(sd(residuals(kernel_cme(pair))[, "follow"], na.rm = TRUE), 0.12)
  many <- replicate(20, ar1(160, 0.8))
  fit <- kernel_cme(many[1:100, ], transform = "none")
  errors <- many[101:160, ] - predict(fit, many)[100:159, ]
  expect_lt(sqrt(mean(errors^2)), 0.6 * 1.06)
})

test_that("held-out blocks are separated in time from the training pairs", {
  withr::local_seed(8)
  for (trial in 1:20) {
    rows <- sort(sample(600, sample(200:500, 1)))
    lag <- sample(5, 1)
    reach <- sample(6, 1)
    folds <- time_folds(rows, lag, reach)
    held <- Map(function(first, last) (first + 1):last, folds[, "first"], folds[, "last"])
    expect_equal(unname(unlist(held)), seq_along(rows))
    gaps <- vapply(seq_along(held), function(k) {
      training <- rows[-((folds[k, "from"] + 1):folds[k, "to"])]
      min(abs(outer(training, rows[held[[k]]], "-")))
    }, 0)
    expect_gte(min(gaps), lag + reach)
  }
})

test_that("held-out errors are those of fits without the block and its margins", {
  withr::local_seed(9)
  x <- matrix(rnorm(90 * 21), 90)
  y <- matrix(rnorm(180), 90)
  folds <- time_folds(1:90, 2L, 2L)
  expected <- do.call(rbind, lapply(seq_len(nrow(folds)), function(k) {
    kept <- -((folds[k, "from"] + 1):folds[k, "to"])
    held <- (folds[k, "first"] + 1):folds[k, "last"]
    z <- cbind(1, x)
    system <- crossprod(z[kept, ]) + diag(c(0, rep(3, 21)))
    y[held, ] - z[held, ] %*% solve(system, crossprod(z[kept, ], y[kept, ]))
  }))
  for_each_path(function() {
    found <- cpp_held_out(x, y, matrix(3, 21), folds, TRUE, FALSE, engine_context())
    expect_close(found[[1]], expected, 1e-10)
  })
})

test_that("units, origins, threads and constant columns change nothing", {
  withr::local_seed(10)
  x <- iterated(150, function(x) 1 - 1.2 * abs(x) + rnorm(1, sd = 0.1))
  ends <- function(x, ...) as.matrix(utils::head(forecast_table(x, ...), 3)[c("mean", "upper.80")])
  expected <- ends(x)
  expect_close(ends(x + 1e9) - 1e9, expected, 1e-3)
  expect_close(ends(x * 1e-6) * 1e6, expected, 1e-4)
  expect_close(ends(cbind(x, 3))[1, 1], expected[1, 1], 1e-3)
  one <- withr::with_options(list(kautocov.threads = 1), ends(x))
  expect_identical(withr::with_options(list(kautocov.threads = 2), ends(x)), one)
})

test_that("pairs respect gaps and runs", {
  expect_equal(kernel_cme(c(1, 2, NA, 4, 5, 6))$n, 3)
  expect_message(fit <- paper_cme(list(sin(1:30), c(1, 2, 3)), lag = 3), "run 2")
  expect_equal(fit$n, 27)
  expect_equal(lengths(fitted(fit)), c(30, 3))
  apart <- kernel_cme(list(factor(rep("a", 20)), factor(rep("b", 20))))
  expect_close(predict(apart, c("a", "b")), diag(2), 1e-6)
})

test_that("chunks give the fit of the series in memory", {
  withr::local_seed(11)
  x <- cumsum(ar1(400, 0.5))
  chunks <- in_chunks(x, c(150, 1, 249))
  withr::local_options(kautocov.window = 100)
  expect_equal(forecast_table(chunks), forecast_table(x), tolerance = 1e-6)
  stored <- paper_cme(chunks, delays = 2, kernel = gaussian_kernel(10))
  held <- paper_cme(x, delays = 2, kernel = gaussian_kernel(10))
  expect_equal(predict(stored, x, f = sin), predict(held, x, f = sin), tolerance = 1e-4)
  expect_error(fitted(stored), "not in memory", class = "kautocov_error")
})

test_that("objects are predicted through a function", {
  withr::local_seed(12)
  x <- ar1(60, 0.7)
  first <- function(objects) vapply(objects, `[`, 0, 1)
  kernel <- custom_kernel(function(a, b) oracle_gaussian(first(a), first(b)))
  objects <- I(lapply(x, c, 0))
  fit <- paper_cme(objects, kernel = kernel, method = "exact")
  expected <- oracle_cme(x[-60], x[-1], x[1:3], 0.01, oracle_gaussian)
  expect_close(predict(fit, objects[1:3], f = first), expected, 1e-8)
  expect_gt(cor(predict(kernel_cme(objects, kernel = kernel), f = first), x), 0.8)
  expect_error(forecast(fit), "other objects", class = "kautocov_error")
  withr::local_pdf(NULL)
  expect_identical(plot(fit), fit)
})

test_that("bad input is refused with its cause", {
  refused <- function(call, cause) expect_error(call, cause, class = "kautocov_error")
  x <- sin(1:30)
  refused(kernel_cme(), "missing")
  refused(kernel_cme(rep(3, 20)), "constant")
  refused(kernel_cme(1:3, lag = 3), "longest")
  refused(kernel_cme(c(1, NA, 2, NA, 3)), "0 complete pairs")
  refused(kernel_cme(x, ridge = -1), "ridge")
  refused(kernel_cme(x, transform = "log"), "transform")
  refused(kernel_cme(x, delays = 0), "delays")
  refused(kernel_cme(x, kernel = "rbf"), "kernel")
  refused(kernel_cme(x, rigde = 1), "rigde")
  refused(kernel_cme(matrix(sin(1:5010), 10)), "limit of 500")
})

test_that("print() merges the models that differ only in their ridge", {
  fit <- kernel_cme(log(lynx))
  table <- as.data.frame(fit)
  merged <- merge_ridges(table, 3)
  expect_lt(nrow(merged), nrow(table))
  expect_equal(nrow(merged), nrow(unique(table[1:5])))
  expect_equal(sum(merged$weight), 1)
  expect_output(print(fit), "[0-9] to [0-9]")
})
