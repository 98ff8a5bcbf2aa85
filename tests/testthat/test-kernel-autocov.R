test_that("exact operators match the Gram oracle for every kernel and path", {
  set.seed(1)
  runs <- awkward_runs()
  pairs <- lapply(0:3, oracle_pairs, runs = runs)
  for (case in oracle_kernels()) {
    for (center in c(TRUE, FALSE)) {
      norms <- sqrt(vapply(pairs, function(at) {
        oracle_inner(case$gram, at, center = center)
      }, 0))
      for_each_path(function() {
        fit <- kernel_autocov(runs, 0:3, center, case$kernel, method = "exact")
        expect_close(hs_norm(fit) / norms, rep(1, 4), 1e-10)
        expect_equal(fit$n, vapply(pairs, function(at) nrow(at$head), 0))
      })
    }
  }
})

test_that("delay vectors respect runs and gaps", {
  set.seed(2)
  runs <- awkward_runs()
  fit <- kernel_autocov(
    runs, c(4, 1),
    kernel = gaussian_kernel(c(1, 2)), delays = 3, method = "exact"
  )
  gram <- function(x, y) oracle_gaussian(x, y, c(1, 2))
  norms <- vapply(c(4, 1), function(lag) {
    sqrt(oracle_inner(gram, oracle_pairs(runs, lag, 3)))
  }, 0)
  expect_close(hs_norm(fit), norms, 1e-10)
})

test_that("estimates converge to the closed forms of the Gaussian AR(1)", {
  set.seed(3)
  x <- ar1(4e5, 0.5)
  fit <- function(center) {
    kernel_autocov(x, c(0, 1, 2, 5), center, gaussian_kernel(1))
  }
  plain <- fit(FALSE)
  centred <- fit(TRUE)
  expect_close(
    hs_norm(plain), c(0.668740305, 0.594603558, 0.581430737, 0.577412933), 3e-3
  )
  expect_close(
    hs_norm(centred), c(0.270998427, 0.103746422, 0.049004359, 0.006015779), 2e-3
  )
  expect_close(
    operator_svd(plain, 0)$d[1:4], 0.6180339887 * 0.3819660113^(0:3), 3e-3
  )
  expect_close(
    operator_svd(centred, 0)$d[1:3], c(0.2360680, 0.1273993, 0.0344419), 2e-3
  )
  # The mean embedding of N(0, 1) is exp(-x^2 / 4) / sqrt(2).
  grid <- c(-2, 0, 0.5)
  expect_close(
    predict(centred, grid, type = "mean"), exp(-grid^2 / 4) / sqrt(2), 4e-3
  )
})

test_that("the distance to the true AR(1) operator has its tabulated value", {
  # |C_n - C|^2 = |C_n|^2 - 2 <C_n, C> + |C|^2, with <C_n, C> by quadrature.
  fit <- kernel_autocov(sin(1:20), 1, FALSE, gaussian_kernel(1), method = "exact")
  grid <- seq(-7, 7, by = 0.1)
  density <- outer(grid, grid, function(y, x) {
    0.01 * dnorm(x) * dnorm(y, 0.5 * x, sqrt(0.75))
  })
  features <- predict(fit, grid)
  inner <- sum(as.matrix(fit) * crossprod(features, density %*% features))
  expect_close(sqrt(hs_norm(fit)^2 - 2 * inner + 0.594603558^2), 0.146685337, 1e-7)
})

test_that("the operator of a non-reversible chain is not transposed", {
  set.seed(4)
  x <- markov_chain(2e5)
  joint <- chain_law * chain_matrix
  expect_close(as.matrix(kernel_autocov(x, 1, FALSE)), t(joint), 4e-3)
  fit <- kernel_autocov(x, 0:2)
  expect_close(as.matrix(fit, 1), t(joint) - tcrossprod(chain_law), 4e-3)
  expect_close(hs_norm(fit), c(0.467972174, 0.225019327, 0.109087597), 4e-3)
  expect_equal(predict(fit, c("3", "1")), diag(3)[c(3, 1), ])
  expect_equal(fit$approx.error, c(0, 0, 0))
})

test_that("the linear kernel gives the ordinary lagged covariances", {
  x <- unclass(diff(log(EuStockMarkets)))
  n <- nrow(x) - 2
  expected <- unname(cov(x[-(1:2), ], x[seq_len(n), ])) * (n - 1) / n
  expect_equal(as.matrix(kernel_autocov(x, 2, kernel = linear_kernel())), expected)
})

test_that("the certificate is never below the true distance", {
  set.seed(5)
  for (trial in 1:24) {
    x <- cbind(ar1(120, 0.8), rt(120, 1 + trial %% 3))
    x[sample(120, trial %% 4)] <- NA
    case <- oracle_kernels()[[c("gaussian", "laplace", "distance")[trial %% 3 + 1]]]
    center <- trial %% 2 == 0
    fit <- kernel_autocov(x, 0:2, center, case$kernel, rank = 3 * trial)
    exact <- vapply(0:2, function(lag) {
      oracle_inner(case$gram, oracle_pairs(x, lag), center = center)
    }, 0)
    # The estimate is an orthogonal projection of the exact one.
    gap <- exact - hs_norm(fit)^2
    expect_true(all(gap > -1e-10 & gap <= fit$approx.error^2 + 1e-12))
    expect_lte(fit$rank, 3 * trial)
  }
})

test_that("features reproduce the kernel, a row at a time too", {
  set.seed(6)
  x <- matrix(rnorm(400), 200)
  fit <- kernel_autocov(x, tol = 1e-6)
  features <- predict(fit)
  expect_close(tcrossprod(features), gram_matrix(fit$kernel, x), 1e-8)
  expect_equal(predict(fit, x[7, ]), features[7, , drop = FALSE])
  expect_equal(fit$mean, colMeans(features))
})

test_that("gaps keep their place, and outputs stay aligned", {
  fit <- kernel_autocov(c(1, 2, NA, 4, 5, 6), 1, FALSE, linear_kernel())
  expect_equal(fit$n, 3)
  expect_equal(drop(as.matrix(fit)), (1 * 2 + 4 * 5 + 5 * 6) / 3)
  expect_equal(predict(fit)[, 1], c(1, 2, NA, 4, 5, 6))
  delayed <- kernel_autocov(c(1, 2, NA, 4, 5, 6), 1, delays = 2)
  expect_equal(which(is.na(predict(delayed)[, 1])), c(1, 3, 4))
  expect_error(
    kernel_autocov(c(1, NA, 2, NA, 3)), "Lag 1 has no pair",
    class = "kautocov_error"
  )
})

test_that("short runs get one notice, or an error if all are short", {
  messages <- capture_messages(fit <- kernel_autocov(list(sin(1:30), 1:3), 3))
  expect_length(messages, 1)
  expect_match(messages, "run 2")
  expect_equal(fit$n, 27)
  expect_error(kernel_autocov(1:3, 3), "Lag 3.*has 3", class = "kautocov_error")
})

test_that("no pair spans two runs, whatever their order", {
  runs <- list(factor(rep("a", 5)), factor(rep("b", 7)))
  expect_equal(as.matrix(kernel_autocov(runs, 1, FALSE)), diag(c(0.4, 0.6)))
  expect_equal(hs_norm(kernel_autocov(runs)), hs_norm(kernel_autocov(rev(runs))))
})

test_that("the basis stops at the number of distinct points", {
  x <- rep(c(0, 1, 4), 20)
  fit <- kernel_autocov(x, kernel = gaussian_kernel(1), rank = 10)
  expect_equal(fit$rank, 3)
  expect_lt(max(fit$approx.error), 1e-7)
  expect_close(
    hs_norm(fit)[2], sqrt(oracle_inner(oracle_gaussian, oracle_pairs(x, 1))), 1e-12
  )
})

test_that("an exact fit that is too large is refused with the way out", {
  expect_error(
    kernel_autocov(sin(1:1e5), method = "exact"), "74.5 GiB.*lowrank",
    class = "kautocov_error_limit"
  )
  set.seed(7)
  expect_error(
    kernel_autocov(matrix(rnorm(1e5), 1e4), method = "exact"), "GiB",
    class = "kautocov_error_limit"
  )
  expect_error(kernel_autocov(sin(1:1e4), rank = 6000), "limit of 5,000")
})

test_that("a saved fit is whole", {
  fit <- kernel_autocov(lynx, 0:2)
  file <- withr::local_tempfile()
  saveRDS(fit, file)
  expect_identical(predict(readRDS(file), 1:3), predict(fit, 1:3))
  expect_identical(fit$format, 1L)
})

test_that("awkward arguments give errors that name them", {
  awkward <- list(
    lag = -1, lag = 0.5, lag = NA, lag = 1e12, center = NA, kernel = "gaussian",
    delays = 0, method = "fast", tol = 0, rank = "a", lagg = 1
  )
  for (i in seq_along(awkward)) {
    expect_error(
      do.call(kernel_autocov, c(list(lynx), awkward[i])), names(awkward)[i],
      class = "kautocov_error_argument"
    )
  }
  expect_error(as.matrix(kernel_autocov(lynx), 5), "no lag 5")
  expect_error(kernel_autocov(), "missing", class = "kautocov_error")
})

test_that("the linear kernel takes every one of many columns", {
  set.seed(1)
  x <- matrix(rnorm(400 * 300), 400)
  fit <- kernel_autocov(x, 0, kernel = linear_kernel())
  expect_equal(unname(hs_norm(fit)), norm(cov(x) * 399 / 400, "F"))
})
