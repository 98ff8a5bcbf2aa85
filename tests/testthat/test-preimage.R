test_that("linear pre-images restore the input, mean included", {
  x <- cbind(100 + 1:6, c(2, 1, 4, 3, 7, 5))
  peer <- prcomp(x)
  for (kernel in list(linear_kernel(), 3 * linear_kernel())) {
    fit <- kernel_pca(x, kernel = kernel)
    expect_equal(preimage(fit), x)
    expect_equal(preimage(fit, fit$scores), x)
    expect_equal(preimage(fit, scores = unname(fit$scores)), x)
    expect_equal(preimage(fit, fit$scores[2, ]), x[2, , drop = FALSE])
    first <- tcrossprod(peer$x[, 1], peer$rotation[, 1]) + rep(peer$center, each = 6)
    expect_equal(preimage(fit, x, ncomp = 1), first)
  }
  fit <- kernel_pca(x + 1e9, 1, linear_kernel())
  expect_close(reconstruction_error(fit), peer$x[, 2]^2, 1e-5)
  wide <- matrix(sin((1:1500)^2), 5) + 500
  expect_equal(preimage(kernel_pca(wide, kernel = linear_kernel())), wide)
})

test_that("delay vectors are averaged back into the series, run by run", {
  runs <- list(c(1, 4, 2, 8, NA, 5, 7, 3, NA, 6), c(9, 2, 6, 1))
  fit <- kernel_pca(runs, kernel = linear_kernel(), delays = 3)
  expect_equal(preimage(fit), list(replace(runs[[1]], 10, NA), runs[[2]]))
  set.seed(1)
  clean <- ts(sin(1:500 / 5), start = 1990, frequency = 12)
  denoised <- preimage(kernel_pca(clean + rnorm(500, sd = 0.4), 2, delays = 20))
  expect_equal(tsp(denoised), tsp(clean))
  expect_lt(sd(denoised - clean), 0.2)
})

test_that("nonlinear pre-images minimise the distance, and denoise", {
  set.seed(2)
  angle <- (1:200) / 5
  x <- cbind(cos(angle), sin(angle)) + rnorm(400, sd = 0.12)
  radius <- function(x) sqrt(rowSums(x^2))
  for (kernel in list(gaussian_kernel(0.5), matern_kernel(0.7, 2.5))) {
    fit <- kernel_pca(x, 8, kernel)
    denoised <- preimage(fit)
    expect_lt(sd(radius(denoised)), 0.3 * sd(radius(x)))
    expect_close(preimage(fit, scores = fit$scores), denoised, 0.01)
    # The projection of the first point, as a combination of all points.
    weights <- 1 / 200 + fit$scores %*% (fit$scores[1, ] / fit$values) / 200
    loss <- function(z) -sum(weights * gram_matrix(kernel, x, t(z)))
    expect_close(denoised[1, ], optim(x[1, ], loss, method = "BFGS")$par, 1e-3)
  }
  few <- x[1:12, ]
  expect_close(preimage(kernel_pca(few, 11, gaussian_kernel(0.5))), few, 1e-4)
})

test_that("pre-images keep to observed values where the kernel is not smooth", {
  frame <- data.frame(size = c(1, 2, 3, 11, 12, 13), kind = gl(2, 3))
  expect_equal(preimage(kernel_pca(frame, 5)), frame["size"], tolerance = 1e-3)
  own <- custom_kernel(function(x, y) exp(-abs(outer(x, y, "-"))))
  expect_true(all(preimage(kernel_pca(frame$size, 1, own)) %in% frame$size))
  expect_error(preimage(kernel_pca(frame$kind)), "no numeric column")
})

test_that("reconstruction errors are what the components leave", {
  set.seed(3)
  x <- cbind(ar1(60, 0.5), ar1(60, 0))
  for (case in oracle_kernels()[c("gaussian", "polynomial", "custom", "mixture")]) {
    gram <- case$gram(x, x)
    expected <- diag(double_centre(gram)) - rowSums(oracle_pca(gram, 2)$scores^2)
    fit <- kernel_pca(x, 4, case$kernel, method = "exact")
    expect_close(reconstruction_error(fit, ncomp = 2), expected, 1e-7)
  }
  fit <- kernel_pca(ts(replace(x, 5, NA)), 2, rank = 8)
  errors <- reconstruction_error(fit)
  expect_identical(which(is.na(errors)), 5L)
  expect_equal(mean(errors, na.rm = TRUE), fit$variance - sum(fit$values))
  expect_gt(reconstruction_error(fit, c(9, 9)), max(errors, na.rm = TRUE))
})

test_that("bad arguments are errors of the package", {
  fit <- kernel_pca(lynx, 2)
  calls <- expression(
    preimage(), preimage(lynx), preimage(fit, ncomp = 3), reconstruction_error(lynx),
    preimage(fit, lynx, scores = fit$scores), preimage(fit, scores = diag(3))
  )
  for (call in calls) expect_error(eval(call), class = "kautocov_error")
})

test_that("angles are averaged on the circle", {
  set.seed(1)
  angles <- signed_angles(pi + rnorm(200, sd = 0.3), 2 * pi)
  fit <- kernel_pca(angles, 12, periodic_kernel(2 * pi), delays = 2)
  expect_gt(min(cos(preimage(fit) - angles)), 0.9)
})

test_that("named scores are the components that they name", {
  fit <- kernel_pca(as.matrix(trees), kernel = linear_kernel())
  scores <- predict(fit)
  expect_equal(preimage(fit, scores = scores[, 3:1]), preimage(fit))
  expect_equal(
    preimage(fit, scores = scores[, 2:3]), preimage(fit, scores = cbind(0, unname(scores[, 2:3])))
  )
})
