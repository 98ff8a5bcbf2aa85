# The scores at `lags` from Gram matrices.
oracle_scores <- function(x, lags, delays = 1, other = x, gram = oracle_gaussian) {
  vapply(lags, function(lag) {
    pairs <- oracle_pairs(x, lag, delays, other)
    k <- double_centre(gram(pairs$head))
    l <- double_centre(gram(pairs$tail))
    (nrow(k) - 1) * sum(k * l) / (sum(diag(k)) * sum(diag(l)))
  }, 0)
}

# The runs of `x` with their complete rows in a new `order`.
reorder_runs <- function(x, order) {
  values <- do.call(rbind, x)
  complete <- which(complete.cases(values))
  values[complete, ] <- values[complete[order], ]
  unname(split.data.frame(values, rep(seq_along(x), vapply(x, nrow, 0L))))
}

test_that("copies keep gaps and runs, and are embedded after they are permuted", {
  set.seed(1)
  x <- awkward_runs()
  order <- sample(sum(complete.cases(do.call(rbind, x))))
  scheme <- function(input) reordering_each(input, function(size) order, observed_rows(input))
  moved <- reorder_runs(x, order)
  for (method in c("exact", "lowrank")) {
    settings <- engine_settings(method, 1e-9, NULL)
    scores <- function(inputs, lags) resample_scores(list(inputs), lags, settings, scheme, 1)[[1]]
    tolerance <- if (method == "exact") 1e-9 else 1e-3
    for (delays in 1:2) {
      input <- prepare_input(x, gaussian_kernel(1), delays)
      expected <- rbind(oracle_scores(x, 2:5, delays), oracle_scores(moved, 2:5, delays))
      for_each_path(function() expect_close(scores(list(input), 2:5), expected, tolerance))
      expect_close(
        scores(list(input, input), -3:3)[2, ], oracle_scores(x, -3:3, delays, moved), tolerance
      )
    }
  }
})

test_that("many columns are scored through a table of the kernel, to the same effect", {
  set.seed(1)
  x <- list(matrix(rnorm(12 * 40, sd = 0.3), 40), matrix(rnorm(12 * 15, sd = 0.3), 15))
  x[[1]][7, 3] <- NA
  order <- sample(54)
  scheme <- function(input) reordering_each(input, function(size) order, observed_rows(input))
  input <- prepare_input(x, gaussian_kernel(1))
  scores <- function(inputs, lags) {
    resample_scores(list(inputs), lags, engine_settings("exact", NULL, NULL), scheme, 5)[[1]][6, ]
  }
  moved <- reorder_runs(x, order)
  expect_close(scores(list(input), 1:3), oracle_scores(moved, 1:3), 1e-9)
  expect_close(scores(list(input, input), -2:2), oracle_scores(x, -2:2, 1, moved), 1e-9)
})

test_that("all permutations are equally likely", {
  set.seed(1)
  orders <- cpp_permutations(4, 24000)
  expect_true(all(apply(orders, 2, sort) == 1:4))
  counts <- table(colSums(orders * 10^(0:3)))
  expect_length(counts, 24)
  expect_gt(chisq.test(counts)$p.value, 0.001)
})

test_that("p-values are those of a plain permutation test", {
  set.seed(2)
  x <- ar1(60, 0.3)
  set.seed(3)
  fit <- kernel_acf(x, 4, kernel = gaussian_kernel(1), method = "exact", replicates = 39)
  set.seed(3)
  drawn <- apply(cpp_permutations(60, 39), 2, function(order) oracle_scores(x[order], 1:4))
  observed <- oracle_scores(x, 1:4)
  expect_equal(fit$p.value, c(NA, (1 + rowSums(drawn >= observed)) / 40))
  beyond <- outer(observed, apply(drawn, 2, max), "<=")
  expect_equal(fit$p.adjusted, c(NA, (1 + rowSums(beyond)) / 40))
})

test_that("a lag is above the band exactly when its adjusted p-value is small", {
  set.seed(4)
  cauchy <- custom_kernel(function(x, y) 1 / (1 + outer(x, y, "-")^2), 1)
  cases <- list(
    list(ar1(300, 0.6)), list(ar1(300, 0.6), unbiased = TRUE), list(ar1(3000, 0.6)),
    list(ar1(3000, 0.6), unbiased = TRUE), list(markov_chain(200)),
    list(ar1(200, 0.7), kernel = cauchy), list(ar1(200, 0.8), delays = 2),
    list(ar1(3500, 0.6), delays = 2), list(ar1(200, 0.6), kernel = linear_kernel()),
    list(abs(ar1(301, 0.9)) * rnorm(301), null = "linear_gaussian")
  )
  for (case in cases) {
    fit <- do.call(kernel_acf, c(case, lag.max = 20, level = 0.9, replicates = 49))
    above <- fit$acf > fit$band
    expect_identical(above, fit$p.adjusted <= 0.1 + 1e-12)
    expect_identical(is.na(above), fit$lag < fit$input$delays)
    expect_setequal(na.omit(above), c(TRUE, FALSE))
    expect_true(all(fit$p.value > 0 & fit$p.value <= fit$p.adjusted, na.rm = TRUE))
  }
})

test_that("the limit law gives the classical band under the linear kernel", {
  set.seed(5)
  fit <- kernel_acf(rnorm(2e4), 10, kernel = linear_kernel())
  expect_equal(fit$calibration, "the limit law")
  expected <- qnorm((1 + 0.95^0.1) / 2) / sqrt(fit$n)
  expect_equal(fit$band[-1], expected[-1], tolerance = 0.01)
})

test_that("the limit law is chi-squared for a factor with even levels", {
  set.seed(6)
  fit <- kernel_acf(factor(sample(rep(1:4, 2000))), 8)
  expect_equal(fit$p.value[-1], pchisq(9 * fit$n * fit$acf^2 / 3, 9, lower.tail = FALSE)[-1],
               tolerance = 0.02)
})

test_that("the band holds its level on short series", {
  set.seed(7)
  crossed <- replicate(200, {
    fit <- kernel_acf(rcauchy(40), 8, level = 0.8, replicates = 19)
    any(fit$acf > fit$band, na.rm = TRUE)
  })
  expect_lt(abs(mean(crossed) - 0.2), 0.085)
})

test_that("one chance meeting of rare events is no evidence", {
  for (n in c(2000, 3e5)) {
    set.seed(8)
    x <- numeric(n)
    # About half of all series with this many events have two within ten lags.
    events <- round(seq(20, n - 20, length.out = sqrt(n / 14)))
    x[c(events, events[1] + 3)] <- 1
    expect_gt(min(kernel_acf(x, 10, replicates = 99)$p.adjusted[-1]), 0.05)
    x[events + 3] <- 1
    expect_lte(kernel_acf(x, 10, replicates = 99)$p.adjusted[4], 0.01)
  }
})

test_that("one seed gives one band at any thread count", {
  bands <- lapply(1:2, function(threads) {
    withr::local_options(kautocov.threads = threads)
    set.seed(9)
    lapply(c("auto", "exact"), function(method) {
      as.data.frame(kernel_acf(lynx, method = method, replicates = 39))
    })
  })
  expect_identical(bands[[1]], bands[[2]])
})

test_that("chunks give the band of the series in memory", {
  set.seed(10)
  for (n in c(200, 4000)) {
    x <- ar1(n, 0.3)
    fits <- lapply(list(x, in_chunks(x, c(n, n) / 2)), function(x) {
      set.seed(11)
      kernel_acf(x, 5, kernel = gaussian_kernel(1), replicates = 39)
    })
    expect_equal(fits[[1]]$band, fits[[2]]$band, tolerance = 1e-3)
  }
})

test_that("the band is printed and drawn, and skips lags without pairs", {
  set.seed(12)
  fit <- kernel_acf(lynx, 2, replicates = 39)
  expect_output(print(fit), "95% over all lags, from 39 permutations.*lags 1 and 2")
  expect_named(
    as.data.frame(fit), c("lag", "time", "acf", "hsic", "n", "band", "p.value", "p.adjusted")
  )
  expect_equal(unique(legend_layers(plot_panels(fit)[[1]]$layers)[[1]]$y), fit$band)
  expect_equal(is.na(kernel_acf(c(1, NA, 3, NA, 2, NA, 5), 3)$band), 0:3 != 2)
  expect_identical(kernel_acf(lynx, 0)$band, NA_real_)
})

test_that("the replicates must be able to reach the level", {
  expect_equal(band_replicates(NULL, 0.999), 4999)
  expect_error(kernel_acf(lynx, level = 0.99, replicates = 49), "at least 99")
  expect_error(kernel_acf(lynx, level = 1 - 1e-7), class = "kautocov_error_limit")
  expect_error(kernel_acf(lynx, replicates = 1e6), class = "kautocov_error_argument")
  expect_error(kernel_acf(lynx, null = "white"), class = "kautocov_error_argument")
})
