# The trace from the whole Gram matrix of one run without gaps.
oracle_trace <- function(gram, window, frequency) {
  lags <- abs(row(gram) - col(gram))
  sums <- tapply(double_centre(gram), lags, sum)[seq_len(window)] / nrow(gram)
  u <- (seq_len(window) - 1) / window
  weights <- pmin(1 - 6 * u^2 + 6 * u^3 + (u > 0.5), 2 * (1 - u)^3 + (u <= 0.5))
  drop(cospi(2 * outer(frequency, seq_len(window) - 1)) %*% (weights * sums))
}

test_that("the trace is that of the Gram matrix, beyond the leading features too", {
  set.seed(1)
  x <- cbind(ar1(250, 0.8), ar1(250, -0.4))
  for (case in oracle_kernels()[c("gaussian", "laplace", "linear", "custom")]) {
    fit <- kernel_spectrum(x, 20, kernel = case$kernel)
    expected <- oracle_trace(case$gram(x, x), 20, fit$frequency)
    expect_close(fit$trace / expected, rep(1, length(expected)), 1e-4)
    expect_equal(circle_means(cbind(fit$trace)), fit$variance)
  }
})

test_that("the linear operator is the matrix of cross-spectra", {
  x <- diff(log(EuStockMarkets))[1:300, 1:2]
  fit <- kernel_spectrum(ts(x, frequency = 4), 6, kernel = linear_kernel())
  lagged <- acf(x, 5, "covariance", plot = FALSE)$acf
  half <- Reduce(`+`, lapply(0:5, function(h) {
    parzen(6)[h + 1] * lagged[h + 1, , ] * exp(-2i * pi * h / 4) / (1 + (h == 0))
  }))
  expected <- (half + Conj(t(half))) / 4
  expect_equal(unname(as.matrix(fit, 1)), expected)
  expect_equal(fit$values[fit$frequency == 1, ], eigen(expected)$values)
  expect_identical(range(fit$frequency), c(0, 2))
})

test_that("the spectrum of an AR(1) comes out, with gaps and in blocks", {
  set.seed(2)
  x <- ar1(4e4, 0.6)
  for (series in list(x, replace(x, sample(4e4, 4000), NA), split(x, rep(1:20, each = 2000)))) {
    fit <- kernel_spectrum(series, kernel = linear_kernel())
    truth <- 0.64 / (1.36 - 1.2 * cospi(2 * fit$frequency))
    expect_lt(fit$lag.max, 200)
    expect_lt(mean(abs(fit$trace / truth - 1)), 0.06)
    expect_gt(mean(fit$lower < truth & truth < fit$upper), 0.8)
  }
})

test_that("blocks add up to the autocovariances of the whole", {
  set.seed(3)
  x <- matrix(rnorm(66000 * 31), ncol = 31)
  input <- prepare_input(x, linear_kernel())
  projection <- list(basis = natural_basis(input, 31), matrix = diag(31))
  expect_length(time_blocks(input, 3, 2^21 / 32)$from, 2)
  expected <- fast_crossprod(x[-(1:2), ], x[1:65998, ]) / 66000
  expect_equal(feature_autocovariances(input, projection, 3)[3, ], c(expected))
})

test_that("a seasonal variance shows where the periodogram has nothing", {
  set.seed(4)
  x <- ts(rnorm(1200) * (1 + 0.6 * sinpi(1:1200 / 6)), frequency = 12)
  fit <- kernel_spectrum(x)
  expect_equal(fit$peak, c(frequency = 1, period = 1), tolerance = 0.01)
  expect_equal(as.data.frame(fit)$period[which.max(fit$trace)], 1)
  expect_gt(max(fit$lower), 2 * median(fit$upper))
  plain <- spec.pgram(x, plot = FALSE)
  expect_lt(plain$spec[which.min(abs(plain$freq - 1))], quantile(plain$spec, 0.99))
  expect_output(print(fit), "period 1 year")
  expect_identical(drawn_panels(fit)[[1]]$xlab, "Frequency (cycles per year)")
  expect_equal(drawn_panels(fit, log = TRUE)[[1]]$layers[[2]]$y, log10(fit$trace))
  expect_length(drawn_panels(fit, type = "series"), 3)
  cycle <- kernel_spectrum(factor(rep(c("u", "v", "w"), 20)))
  expect_equal(cycle$peak[["period"]], 3, tolerance = 0.01)
})

test_that("one dynamic component holds a signal that arrives with a delay", {
  set.seed(5)
  signal <- ar1(20004, 0.3)
  x <- ts(cbind(signal[-(1:4)], signal[1:20000]), start = 5)
  fit <- kernel_spectrum(x, 100, kernel = linear_kernel())
  expect_lt(kernel_pca(x, kernel = linear_kernel())$values[1], 1.1)
  expect_gt(fit$proportion[1], 0.99)
  expect_close(apply(fit$scores, 2, var), c(fit$variance, 0), 0.03)
  expect_gt(max(abs(ccf(fit$scores[, 1], x[, 1], 4, plot = FALSE)$acf)), 0.99)
  expect_identical(tsp(fit$scores), tsp(x))
  # No filter reaches across runs, and gaps stay gaps.
  both <- predict(fit, list(replace(x[1:50, ], 9, NA), x[51:90, ]))
  expect_equal(both[[2]], predict(fit, x[51:90, ]))
  expect_identical(which(is.na(both[[1]][, 1])), 9L)
})

test_that("bad arguments are errors of the package", {
  calls <- expression(
    kernel_spectrum(lynx, 0), kernel_spectrum(lynx, 200), kernel_spectrum(lynx, ncomp = 65),
    kernel_spectrum(lynx, level = 1), kernel_spectrum(rep(1, 9)), kernel_spectrum(lynx, spans = 3),
    as.matrix(kernel_spectrum(lynx), NA)
  )
  for (call in calls) expect_error(eval(call), class = "kautocov_error")
})

test_that("intervals allow for the noise of gaps", {
  set.seed(1)
  covered <- replicate(4, {
    fit <- kernel_spectrum(replace(ar1(2000, 0.9), sample(2000, 400), NA), kernel = linear_kernel())
    truth <- (1 - 0.9^2) / Mod(1 - 0.9 * exp(2i * pi * fit$frequency))^2
    expect_lte(fit$proportion, 1 + 1e-9)
    mean(fit$lower <= truth & truth <= fit$upper)
  })
  expect_gt(mean(covered), 0.88)
})

test_that("intervals allow for a window that short runs cut off", {
  set.seed(8)
  covered <- replicate(10, {
    fit <- kernel_spectrum(replicate(100, ar1(30, 0.8), FALSE), kernel = linear_kernel())
    truth <- (1 + 0.8) / (1 - 0.8)
    fit$lower[1] < truth && truth < fit$upper[1]
  })
  expect_gte(sum(covered), 8)
})
