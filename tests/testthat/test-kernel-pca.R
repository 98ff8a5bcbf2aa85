test_that("the linear kernel gives prcomp(), whatever the units", {
  cases <- list(
    cbind(100 + 1:6, c(2, 1, 4, 3, 7, 5)), as.matrix(mtcars),
    as.matrix(USArrests) * rep(c(1e-5, 1e4, 1, 1e-2), each = 50)
  )
  for (x in cases) {
    fit <- kernel_pca(x, kernel = linear_kernel())
    peer <- prcomp(x)
    expect_close(fit$values / peer$sdev^2, rep(1 - 1 / nrow(x), ncol(x)), 1e-7)
    unit <- rep(peer$sdev, each = nrow(x))
    expect_same_up_to_sign(fit$scores / unit, peer$x / unit, 1e-6)
    expect_same_up_to_sign(fit$loadings, peer$rotation, 1e-7)
  }
})

test_that("wide linear series keep every column", {
  set.seed(1)
  for (shape in list(c(20, 400), c(330, 270))) {
    x <- matrix(rnorm(prod(shape)), shape[1]) + 1000
    fit <- kernel_pca(x, 5, linear_kernel())
    peer <- prcomp(x, rank. = 5)
    expect_same_up_to_sign(fit$scores, peer$x, 1e-7)
    expect_same_up_to_sign(fit$loadings, peer$rotation, 1e-7)
  }
  expect_length(kernel_pca(x[1:20, ], kernel = linear_kernel())$values, 19)
})

test_that("the Gaussian kernel gives kernlab::kpca()", {
  skip_if_not_installed("kernlab")
  x <- as.matrix(iris[1:4])
  fit <- kernel_pca(x, 5, gaussian_kernel(1.5))
  peer <- kernlab::kpca(x, kpar = list(sigma = 1 / (2 * 1.5^2)), features = 5)
  expect_close(fit$values, unname(kernlab::eig(peer)), 1e-7)
  expect_same_up_to_sign(fit$scores, kernlab::rotated(peer) / sqrt(150), 1e-5)
})

test_that("every kernel matches its Gram matrix, with runs, gaps and delays", {
  set.seed(2)
  runs <- awkward_runs()
  points <- oracle_pairs(runs, 0, 2)$head
  for (case in oracle_kernels()) {
    fit <- kernel_pca(runs, 3, case$kernel, delays = 2, method = "exact")
    expected <- oracle_pca(case$gram(points, points), 3)$values
    expect_close(fit$values / expected, rep(1, 3), 1e-8)
    expect_identical(vapply(fit$scores, nrow, 0L), c(70L, 9L, 45L))
    scores <- stats::na.omit(do.call(rbind, fit$scores))
    expect_close(crossprod(scores) / nrow(points), diag(fit$values), 1e-8 * fit$variance)
  }
})

test_that("eigenvalues tend to their closed forms", {
  set.seed(3)
  fit <- kernel_pca(ar1(1e5, 0.5), 3, gaussian_kernel(1))
  expect_close(fit$values, c(0.2360680, 0.1273993, 0.0344419), 0.003)
  chain <- kernel_pca(markov_chain(2e4))
  expect_close(chain$values, c(0.3636144, 0.2945887), 0.01)
})

test_that("the basis grows until the eigenvalues are within 1%", {
  set.seed(4)
  x <- matrix(rnorm(700 * 3), 700)
  kernel <- laplace_kernel(1)
  exact <- symmetric_eigen(double_centre(gram_matrix(kernel, x)), 0)$values[1:10] / 700
  fit <- kernel_pca(x, kernel = kernel)
  expect_gt(fit$rank, 256)
  expect_close(fit$values / exact, rep(1, 10), 0.01)
  capped <- kernel_pca(x, kernel = kernel, rank = 150)
  expect_identical(capped$rank, 150L)
  expect_gt(max(1 - capped$values / exact), 0.05)
  expect_close(capped$shortfall, 1 - capped$values / exact, 0.02)
  expect_lte(max(exact - capped$values), capped$approx.error)
  expect_output(print(capped), "below the exact ones")
})

test_that("a rank of one gives one component, which predict() repeats", {
  x <- cbind(1:6, 2 * (1:6))
  expect_message(fit <- kernel_pca(x, 3, linear_kernel()), "only 1 component")
  expect_equal(fit$scores, cbind(PC1 = sqrt(5) * (3.5 - 1:6)))
  expect_equal(predict(fit, x), fit$scores)
  for (i in 1:6) expect_equal(predict(fit, x[i, ]), fit$scores[i, , drop = FALSE])
  fit <- kernel_pca(rep(c(0, 1, 4), 20), rank = 10)
  expect_identical(c(fit$rank, length(fit$values)), c(3L, 2L))
  expect_equal(sum(fit$values), fit$variance)
})

test_that("origin, units, method and constant columns change nothing", {
  set.seed(5)
  x <- round(cbind(ar1(400, 0.7), ar1(400, 0.2)^2) * 1024) / 1024
  scores <- kernel_pca(x, 3)$scores
  for (other in list(x + 1e9, x[, 2:1] * rep(c(1e-6, 50), each = 400), cbind(x, 3))) {
    expect_close(kernel_pca(other, 3)$scores, scores, 1e-4)
  }
  expect_close(kernel_pca(x, 3, method = "exact")$scores, scores, 1e-4)
  angles <- c(3.1, -3.1, 3, -2.9, 0.3, 2.8)
  turned <- lapply(list(0, c(2 * pi, 0, 0)), function(turn) {
    kernel_pca(angles + turn, 2, periodic_kernel(2 * pi))$scores
  })
  expect_equal(turned[[1]], turned[[2]])
})

test_that("scores keep the class and the time base", {
  fit <- kernel_pca(log(lynx), 2, delays = 3)
  expect_identical(tsp(fit$scores), tsp(lynx))
  expect_identical(which(is.na(fit$scores[, 1])), 1:2)
  expect_equal(predict(fit, ncomp = 1)[, 1], fit$scores[, 1])
  frame <- data.frame(day = as.Date("2020-01-01") + 29:0, value = sin(1:30))
  expect_named(kernel_pca(frame, 2)$scores, c("day", "PC1", "PC2"))
})

test_that("chunks give the same fit, with scores on request", {
  set.seed(6)
  x <- cbind(ar1(900, 0.7), ar1(900, 0))
  chunks <- series_chunks(3, function(i) x[(i - 1) * 300 + 1:300, ])
  whole <- kernel_pca(x, 3, gaussian_kernel(1))
  fit <- kernel_pca(chunks, 3, gaussian_kernel(1))
  expect_null(fit$scores)
  expect_close(predict(fit), whole$scores, 1e-4)
  expect_close(confint(fit), confint(whole), 1e-4)
  expect_close(reconstruction_error(fit, x), reconstruction_error(whole), 1e-4)
  expect_close(preimage(fit, x), preimage(whole), 1e-2)
  expect_error(preimage(fit), "not in memory")
})

test_that("intervals allow for serial dependence", {
  set.seed(7)
  # The variance of a Gaussian AR(1) has n Var = 2 (1 + a^2) / (1 - a^2).
  widths <- replicate(30, diff(log(confint(
    kernel_pca(ar1(5000, 0.9), kernel = linear_kernel())
  )[1, ])))
  expect_equal(mean(widths), 2 * 2.04 * sqrt(2 * 1.81 / 0.19 / 5000), tolerance = 0.12)
  fit <- kernel_pca(log(lynx), 3)
  limits <- confint(fit, level = 0.9)
  expect_identical(dimnames(limits), list(paste0("PC", 1:3), c("5 %", "95 %")))
  expect_true(all(limits[, 1] < fit$values & fit$values < limits[, 2]))
  expect_identical(confint(fit, "PC2"), confint(fit)[2, , drop = FALSE])
})

test_that("error bounds hold for the eigenvalues and projectors of a chain", {
  set.seed(8)
  law <- c(0.6, 0.3, 0.1)
  fit <- kernel_pca(factor(sample(3, 5e4, TRUE, law)))
  truth <- eigen(diag(law) - tcrossprod(law))
  bound <- error_bound(fit, mixing_iid())
  expect_equal(bound$radius, rep(c(mixing_bound(5e4, 0, mixing_iid(), kernel = delta_kernel())), 2))
  expect_true(all(bound$guaranteed))
  expect_equal(bound$gap, c(-diff(fit$values), fit$values[2]))
  expect_equal(bound$projector, bound$radius / (bound$gap - bound$radius))
  for (bound in list(bound, error_bound(fit))) {
    expect_true(all(abs(fit$values - truth$values[1:2]) < bound$radius))
    cosines <- colSums(fit$projection$matrix * truth$vectors[, 1:2])
    expect_true(all(sqrt(1 - cosines^2) < bound$projector))
  }
  # The last gap reaches to the first eigenvalue that was not kept.
  values <- kernel_pca(lynx, 3)$values
  short <- error_bound(kernel_pca(lynx, 2))
  expect_equal(short$gap[2], min(-diff(values)))
  expect_identical(short$projector[2], 1)
  expect_output(print(short), "not guaranteed")
  expect_length(drawn_panels(short), 1)
})

test_that("plots show eigenvalues and scores", {
  fit <- kernel_pca(EuStockMarkets, 3)
  panels <- drawn_panels(fit)
  expect_equal(panels[[1]]$layers[[2]]$y, fit$values)
  expect_equal(panels[[2]]$layers[[1]]$y, c(fit$scores[, 2]))
  line <- drawn_panels(fit, type = "series", components = 3)[[1]]$layers[[1]]
  expect_equal(line$x, c(time(EuStockMarkets)))
  runs <- drawn_panels(kernel_pca(list(1:3, c(2, 7)), 1))[[2]]$layers[[1]]
  expect_identical(runs$x, c(1:3, NA, 4:5))
  long <- replace(sin(1:30000), c(777, 20000), c(9, -9))
  expect_true(all(c(777, 20000) %in% outline_rows(long)))
  expect_lte(length(outline_rows(long)), 4000)
})

test_that("bad arguments are errors of the package", {
  fit <- kernel_pca(lynx, 2)
  expect_error(kernel_pca(rep(3, 20)), "constant")
  expect_error(kernel_pca(c(1, -1, 1), kernel = polynomial_kernel(2, 0)), "does not vary")
  calls <- expression(
    kernel_pca(lynx, 0), kernel_pca(lynx, ncmp = 2), predict(fit, ncomp = 3),
    confint(fit, 3), confint(fit, level = 2), plot(fit, type = "pie"),
    plot(fit, type = NULL), error_bound(fit, "iid")
  )
  for (call in calls) expect_error(eval(call), class = "kautocov_error_argument")
})

test_that("a long series is summed within its leading span, rare regimes included", {
  set.seed(9)
  x <- matrix(rnorm(8 * 101000), ncol = 8)
  x[5000 + 1:4000, 1:2] <- x[5000 + 1:4000, 1:2] + 9
  x[sample(101000, 500), 3] <- NA
  fit <- kernel_pca(x, 4, rank = 100)
  expect_gt(fit$moments[[1]]$sampling.loss, 0)
  full <- lagged_moments(list(fit$input), list(fit$projection$basis), 0L)[[1]]$head
  expect_close(fit$values / eigen(full$cov)$values[1:4], rep(0.9995, 4), 5e-4)
  expect_equal(fit$variance, full$variance, tolerance = 1e-4)
  expect_gt(fit$approx.error, norm(full$cov - fit$moments[[1]]$cross, "F"))
  scores <- stats::na.omit(fit$scores)
  expect_close(crossprod(scores) / fit$n, diag(fit$values), 1e-10)
  expect_null(kernel_pca(x, 4, rank = 16)$moments[[1]]$sampling.loss)
})

test_that("an updated PCA equals the PCA of all the data", {
  set.seed(21)
  x <- cbind(ar1(900, 0.5), 3 * rnorm(900)) + rep(0:1, c(600, 300))
  for (kernel in list(linear_kernel(), gaussian_kernel(2))) {
    fit <- update(kernel_pca(x[1:600, ], 2, kernel), x[601:900, ])
    whole <- kernel_pca(x, 2, kernel)
    expect_close(fit$values, whole$values, 1e-4)
    expect_close(abs(predict(fit, x)), abs(whole$scores), 1e-2)
    expect_null(fit$scores)
    expect_error(confint(fit), "not in memory", class = "kautocov_error")
  }
})
