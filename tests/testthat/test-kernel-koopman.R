fitters <- list(kernel_koopman, kernel_tica, kernel_vamp)

test_that("the regularised operator equals kernel EDMD from Gram matrices", {
  set.seed(1)
  runs <- awkward_runs()
  gram <- function(x, y) oracle_gaussian(x, y, 1.3)
  for (center in c(FALSE, TRUE)) {
    fit <- kernel_koopman(
      runs, 2, 4, 0.01, center,
      debias = FALSE, kernel = gaussian_kernel(1.3), method = "exact"
    )
    expected <- oracle_edmd(gram, oracle_pairs(runs, 2), 0.01, center)
    expect_spectrum(fit$values, expected[seq_along(fit$values)], 1e-6)
  }
})

test_that("the regularised spectra of an AR(1) and of a chain come out", {
  set.seed(2)
  paper <- function(x, ...) kernel_koopman(x, center = FALSE, debias = FALSE, ridge = 0.01, ...)
  expect_spectrum(
    paper(ar1(2e5, 0.9), ncomp = 4, kernel = gaussian_kernel(1))$values,
    c(0.9785435, 0.8404789, 0.6826680, 0.5055479), 0.012
  )
  # Two-point runs whose pair frequencies are exactly those of the chain.
  counts <- round(320 * chain_law * chain_matrix)
  pairs <- Map(c, rep(row(counts), counts), rep(col(counts), counts))
  expect_spectrum(
    paper(pairs, ncomp = 3, kernel = delta_kernel())$values,
    c(0.9709108499, 0.4365334119 + c(1i, -1i) * 0.1279507312), 1e-8
  )
  expect_spectrum(
    kernel_koopman(pairs, ncomp = 2, kernel = delta_kernel())$values,
    0.45 + c(1i, -1i) * 0.1322875656, 1e-8
  )
})

test_that("the linear kernel gives least squares, TICA and cancor(), in any units", {
  set.seed(3)
  x <- linear_system(1500, rbind(c(0.9, 0.5, 0), c(0, 0.5, 0), c(0, 0.3, -0.7)))
  head <- x[-1500, ]
  tail <- x[-1, ]
  both <- scale(rbind(head, tail), scale = FALSE)
  expected <- list(
    eigen(stats::coef(stats::lm(tail ~ head))[-1, ])$values,
    eigen(solve(crossprod(both), crossprod(both, both[c(1500:2998, 1:1499), ])))$values,
    stats::cancor(head, tail)$cor
  )
  scaled <- x * rep(c(1e-6, 1, 1e4), each = 1500)
  for (i in 1:3) {
    fit <- fitters[[i]](scaled, ncomp = 3, kernel = linear_kernel())
    expect_spectrum(fit$values, expected[[i]], 1e-8)
    expect_close(fit$mode.residuals, numeric(3), 1e-7)
  }
})

test_that("defaults find the powers and the Hermite polynomials of an AR(1)", {
  set.seed(4)
  x <- ar1(1e5, 0.9)
  for (fitter in fitters) {
    fit <- fitter(x)
    expect_close(fit$values[1:3], 0.9^(1:3), 0.03)
    expect_true(all(fit$significant))
    expect_gt(min(abs(diag(cor(Re(fit$scores[, 1:2]), cbind(x, x^2))))), 0.99)
  }
  uncentred <- kernel_koopman(x[1:20000], center = FALSE, ncomp = 2)
  expect_close(uncentred$values, c(1, 0.9), 0.015)
})

test_that("a negative coefficient gives a period of 2 and a positive timescale", {
  set.seed(5)
  table <- as.data.frame(kernel_koopman(arima.sim(list(ar = -0.8), 5000)))
  expect_close(table$value[1], -0.8, 0.03)
  expect_close(table$timescale[1], 4.48, 0.6)
  expect_equal(table$period[1], 2)
  expect_true(all(table$timescale > 0))
})

test_that("a damped rotation is a whole pair, timed in the series' unit", {
  set.seed(6)
  x <- ts(linear_system(4000, rotation(0.95, 6)), frequency = 12)
  fit <- kernel_koopman(x, ncomp = 1)
  expect_spectrum(fit$values, 0.95 * exp(c(1i, -1i) * pi / 3), 0.015)
  table <- as.data.frame(fit)
  expect_close(table$period, c(0.5, 0.5), 0.01)
  expect_equal(table$timescale, rep(-1 / 12 / log(0.95), 2), tolerance = 0.2)
  expect_equal(tsp(fit$scores), tsp(x))
  score <- as.vector(fit$scores[, 1])
  expect_equal(sum(Conj(score[-4000]) * score[-1]) / 3999, fit$values[1])
  expect_equal(fit$scores[, 2], Conj(fit$scores[, 1]))
  observed <- kernel_koopman(log10(lynx), delays = 3)
  expect_close(as.data.frame(observed)$period[1], 9.7, 0.6)
})

test_that("noise is seldom significant, and one mode is always returned", {
  set.seed(7)
  fits <- lapply(rep(fitters, 10), function(fitter) fitter(rnorm(300)))
  expect_lte(sum(vapply(fits, function(fit) any(fit$significant), NA)), 3)
  expect_true(all(lengths(lapply(fits, `[[`, "values")) >= 1))
  expect_false(any(kernel_koopman(rnorm(1000), delays = 3, kernel = linear_kernel())$significant))
  # Three outliers in a row are not a slow mode.
  expect_false(any(kernel_tica(replace(rnorm(1000), 501:503, 9), ncomp = 3)$significant))
})

test_that("more columns than rows do not pass noise off as a slow mode", {
  set.seed(8)
  x <- matrix(rnorm(3000), 30)
  for (kernel in list(NULL, linear_kernel())) {
    fit <- kernel_tica(x, kernel = kernel)
    expect_false(any(fit$significant))
    expect_lt(max(abs(fit$values)), 0.6)
    expect_output(print(fit), "no mode stands out")
  }
  for (fitter in fitters[-1]) {
    fit <- fitter(x, ncomp = 20, ridge = 0, kernel = linear_kernel())
    expect_lte(max(abs(fit$values)), 1)
    expect_false(any(fit$significant))
  }
})

test_that("cycles, separate runs and short series have their exact values", {
  cycle <- kernel_koopman(factor(rep(c("u", "v", "w"), 20)))
  expect_spectrum(cycle$values, exp(c(2i, -2i) * pi / 3), 1e-10)
  expect_equal(timescales(cycle), c(Inf, Inf))
  expect_equal(kernel_koopman(rep(c(0, 1, 4), 20), rank = 10)$rank, 3)
  expect_equal(kernel_tica(list(factor(rep("a", 20)), factor(rep("b", 20))))$values, 1)
  gappy <- kernel_tica(c(1, 2, NA, 4, 5, 6))
  expect_equal(gappy$n, 3)
  expect_equal(is.na(gappy$scores[, 1]), 1:6 == 3)
  expect_equal(unname(confint(gappy)[1, ]), c(0, 1))
  expect_message(
    line <- kernel_koopman(cbind(1:6, 2 * (1:6)), ncomp = 3, kernel = linear_kernel()),
    class = "kautocov_notice"
  )
  expect_equal(line$values, 1)
})

test_that("results do not depend on units, origin, turns, threads or the seed", {
  set.seed(9)
  x <- cbind(ar1(1000, 0.9), ar1(1000, 0.3))
  seed <- .Random.seed
  fit <- kernel_tica(x, ncomp = 2)
  expect_identical(.Random.seed, seed)
  moved <- kernel_tica(cbind(1e-6 * x[, 2], x[, 1] + 1e9), ncomp = 2)
  expect_equal(moved$values, fit$values, tolerance = 1e-3)
  expect_equal(moved$scores, fit$scores, tolerance = 1e-2)
  on_threads <- function(threads) {
    withr::with_options(list(kautocov.threads = threads), kernel_koopman(x)[c("values", "tuning")])
  }
  expect_identical(on_threads(1), on_threads(2))
  angles <- function(x) kernel_tica(x, ncomp = 2, kernel = periodic_kernel())$values
  expect_equal(angles(x[, 1] + 2 * pi * (1:1000 %% 3)), angles(x[, 1]), tolerance = 1e-4)
})

test_that("chunks and updates give the fit of the whole series", {
  set.seed(10)
  x <- ar1(6000, 0.8)
  fixed <- function(x) kernel_koopman(x, ncomp = 2, ridge = 1e-4, kernel = gaussian_kernel(4))
  whole <- fixed(x)
  chunked <- fixed(in_chunks(x, c(1000, 3500, 1500)))
  updated <- update(update(fixed(x[1:3000]), x[3001:5999]), x[6000])
  for (fit in list(chunked, updated)) {
    expect_equal(fit$n, whole$n)
    expect_equal(fit$values, whole$values, tolerance = 1e-3)
    expect_equal(fit$se, whole$se, tolerance = 0.05)
    expect_equal(predict(fit, -2:2), predict(whole, -2:2), tolerance = 0.02)
    expect_null(fit$scores)
    expect_close(metastable_states(fit, 2)$share, metastable_states(whole, 2)$share, 0.01)
  }
  expect_close(kernel_tica(in_chunks(x, c(4000, 2000)))$values[1], whole$values[1], 0.01)
})

test_that("bad arguments and series are refused", {
  x <- sin(1:50)
  bad <- list(
    list(lag = 0), list(lag = 1:2), list(ncomp = 0), list(ncomp = 1e4), list(ridge = -1),
    list(center = NA), list(debias = "no"), list(method = "fast"), list(lags = 2)
  )
  for (arguments in bad) {
    expect_error(do.call(kernel_koopman, c(list(x), arguments)), class = "kautocov_error_argument")
  }
  expect_error(kernel_tica(), class = "kautocov_error")
  expect_error(kernel_tica(rep(3, 20)), "constant")
  expect_error(kernel_vamp(1:3, lag = 3), "longest")
  expect_error(kernel_tica(c(1, NA, 2, NA, 3)), "0 complete pairs")
  expect_error(kernel_koopman(c(rep(0, 30), 1)), "does not vary")
  expect_error(kernel_koopman(sin(1:1e5), method = "exact"), class = "kautocov_error_limit")
})
