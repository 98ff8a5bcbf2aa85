ar_sources <- function(n, a) vapply(a, ar1, numeric(n), n = n)

test_that("commuting matrices are diagonalised exactly", {
  set.seed(1)
  axes <- qr.Q(qr(matrix(rnorm(49), 7)))
  # No single matrix fixes the axes.
  spectra <- rbind(c(1, 1, 1, 2, 2, 2, 3), c(1, 2, 3, 1, 2, 3, 1), 0)
  operators <- lapply(1:3, function(k) axes %*% (spectra[k, ] * t(axes)))
  solution <- diagonalise(list(matrix = diag(7), operators = operators), 1e-20)
  expect_true(solution$converged)
  expect_close(apply(abs(crossprod(axes, solution$matrix)), 1, max), rep(1, 7), 1e-10)
  expect_equal(colSums(solution$acf^2), sort(colSums(spectra^2), TRUE))
})

test_that("binned information matches its tables", {
  x <- cbind(rep(1:4, 50), rep(1:4, each = 50), rep(c(4, 1, 3, 2), 50)) + 0
  times <- c(1:100, 201:300)
  got <- cpp_binned_information(x, times, 4L, 4)
  expect_equal(got$mutual[1, 3], log(4) - 4.5 / 200)
  expect_lt(abs(got$mutual[1, 2]), 0.03)
  expect_equal(got$serial[1], log(4) - 4.5 / 192)
})

test_that("a linear mixture is undone, whatever the units", {
  set.seed(2)
  sources <- ar_sources(5000, c(0.9, -0.7, 0.4, 0))
  x <- sources %*% matrix(runif(16), 4)
  fit <- kernel_bss(x, kernel = linear_kernel())
  expect_gt(min(abs(diag(cor(fit$scores, sources)))), 0.99)
  expect_close(fit$acf[1, ], c(0.9, -0.7, 0.4, 0), 0.04)
  centred <- scale(x, scale = FALSE)
  expect_close(centred %*% t(fit$unmixing), fit$scores, 1e-9)
  expect_close(fit$scores %*% t(fit$mixing), centred, 1e-9)
  expect_close(crossprod(fit$scores) / 5000, diag(4), 1e-9)
  other <- cbind(x[, 4:1] * rep(10^c(-9, 0, 3, 9), each = 5000), 7, x[, 1] + 1e3)
  expect_close(kernel_bss(other, kernel = linear_kernel())$scores, fit$scores, 1e-5)
  expect_equal(kernel_bss(x, ncomp = 2, kernel = linear_kernel())$scores, fit$scores[, 1:2])
  expect_equal(predict(fit, x[7, ]), fit$scores[7, , drop = FALSE])
  expect_message(kernel_bss(x, ncomp = 5, kernel = linear_kernel()), "only 4")
})

test_that("the linear kernel gives JADE::SOBI()", {
  skip_if_not_installed("JADE")
  set.seed(3)
  x <- ar_sources(4000, c(0.8, -0.5, 0.3)) %*% matrix(runif(9), 3)
  for (lag in list(1:12, c(1, 2, 5))) {
    fit <- kernel_bss(x, lag, kernel = linear_kernel())
    expect_lt(JADE::MD(fit$unmixing, solve(JADE::SOBI(x, lag)$W)), 1e-4)
  }
})

test_that("nonlinear mixtures are undone where linear separation fails", {
  set.seed(4)
  waves <- cbind(sin(1:1500 / 7.3), sin(1:1500 / 19.1))
  noise <- ar_sources(3000, c(0.7, 0.95))
  cases <- list(
    list(waves, (2 + waves[, 1]) * cbind(cos(2.5 * waves[, 2]), sin(2.5 * waves[, 2]))),
    list(noise, cbind(noise[, 1], noise[, 2] + noise[, 1]^2))
  )
  for (case in cases) {
    fit <- kernel_bss(case[[2]])
    expect_identical(ncol(fit$scores), 2L)
    expect_gt(worst_recovery(fit$scores, case[[1]]), 0.95)
    expect_null(fit$unmixing)
    expect_close(crossprod(fit$scores) / nrow(case[[1]]), diag(2), 1e-4)
    linear <- kernel_bss(case[[2]], kernel = linear_kernel())
    expect_lt(worst_recovery(linear$scores, case[[1]]), 0.7)
  }
  expect_output(print(fit), "Ridge")
})

test_that("the default keeps a linear mixture linear", {
  sources <- cbind(sin(1:800 / 11), (1:800 / 53.3) %% 1)
  fit <- kernel_bss(sources %*% rbind(c(1, 0.5), c(1, 2)))
  expect_identical(dim(fit$unmixing), c(2L, 2L))
  expect_gt(worst_recovery(fit$scores, sources), 0.99)
})

test_that("long series, gaps, runs and chunks are separated", {
  set.seed(5)
  sources <- ar_sources(12000, c(0.9, -0.6))
  x <- cbind(sources[, 1] + sources[, 2]^2, sources[, 2])
  x[sample(12000, 300), 1] <- NA
  fit <- kernel_bss(list(x[1:7000, ], x[-(1:7000), ]), 1:3, rank = 40)
  scores <- do.call(rbind, fit$scores)
  expect_identical(is.na(scores[, 1]), is.na(x[, 1]))
  expect_gt(worst_recovery(scores, sources), 0.95)
  chunks <- series_chunks(2, function(i) x[(i - 1) * 1500 + 1:1500, ])
  fit <- kernel_bss(chunks, 1:3, kernel = polynomial_kernel(2))
  expect_null(fit$scores)
  expect_gt(worst_recovery(predict(fit), sources[1:3000, ]), 0.98)
})

test_that("results print and plot, and bad arguments are errors", {
  fit <- kernel_bss(diff(log(EuStockMarkets)), c(5, 1), kernel = linear_kernel())
  expect_output(print(fit), "Lags: +1 and 5")
  expect_equal(as.data.frame(fit)$value, unname(colMeans(fit$acf^2)))
  expect_length(drawn_panels(fit), 4)
  expect_equal(drawn_panels(fit, type = "acf")[[1]]$layers[[2]]$y, fit$acf[, 1])
  expect_identical(kernel_bss(sin(1:20), kernel = linear_kernel(), delays = 2)$lag, 2:5)
  expect_error(kernel_bss(lynx, 0), class = "kautocov_error_argument")
  expect_error(kernel_bss(lynx, 200), "longest")
  expect_error(kernel_bss(c(1, NA, 2, NA, 4), 1), "No lag has a pair")
  expect_error(kernel_bss(sin(1:999), ncomp = 501), class = "kautocov_error_limit")
})
