test_that("Perron-Frobenius eigenfunctions are the left eigenvectors of a chain", {
  set.seed(1)
  x <- markov_chain(3000)
  counts <- unclass(table(x[-3000], x[-1]))
  transition <- counts / rowSums(counts)
  fit <- kernel_koopman(x, ncomp = 3, center = FALSE)
  states <- factor(1:3)
  right <- predict(fit, states)
  densities <- predict(fit, states, type = "perron_frobenius") * rowSums(counts)
  expect_close(transition %*% right, right %*% diag(fit$values), 1e-10)
  expect_close(t(transition) %*% densities, densities %*% diag(fit$values), 1e-7)
})

test_that("the two sides of VAMP correlate by its values", {
  set.seed(2)
  x <- linear_system(800, rotation(0.8, 5))
  fit <- kernel_vamp(x, ncomp = 2)
  present <- predict(fit, type = "perron_frobenius")
  expect_close(cor(present[-800, ], fit$scores[-1, ]), diag(fit$values), 1e-8)
  expect_equal(predict(fit, x[7, ])[1, ], fit$scores[7, ])
})

test_that("standard errors match the closed forms of linear series", {
  set.seed(3)
  linear <- function(fitter, x) fitter(x, kernel = linear_kernel())$se[1]
  for (fitter in list(kernel_koopman, kernel_tica, kernel_vamp)) {
    se <- replicate(6, linear(fitter, ar1(5000, 0.9)))
    expect_close(mean(se) / sqrt(0.19 / 5000), 1, 0.2)
  }
  se <- replicate(6, linear(kernel_koopman, linear_system(2000, rotation(0.9, 7))))
  expect_close(mean(se) / sqrt(0.19 / 4000), 1, 0.2)
})

test_that("a mode that rests on a few large values has few degrees of freedom", {
  set.seed(3)
  df <- replicate(8, kernel_koopman(ar1(5000, 0.9), ncomp = 3)$df[1:3])
  expect_gt(median(df[1, ]), 18)
  expect_lt(median(df[3, ]), 14)
  # Equal influences on m batches count as 3 m.
  expect_equal(influential_batches(cbind(c(1, -1, numeric(30)), c(1, -1))), c(6, 96))
})

test_that("intervals surround the moduli, and follow `level` and `parm`", {
  set.seed(4)
  fit <- kernel_koopman(ar1(3000, -0.8), ncomp = 2)
  limits <- confint(fit)
  expect_equal(dimnames(limits), list(c("mode1", "mode2"), c("2.5 %", "97.5 %")))
  expect_true(all(limits[, 1] < abs(fit$values) & abs(fit$values) < limits[, 2]))
  expect_true(all(confint(fit, level = 0.5)[, 1] > limits[, 1]))
  expect_equal(confint(fit, "mode2"), limits[2, , drop = FALSE])
  expect_error(confint(fit, 3), class = "kautocov_error")
  expect_error(timescales(1), "kernel_koopman")
})

test_that("modes() finds the column behind each mode, linear or not", {
  set.seed(5)
  x <- data.frame(
    noise = rnorm(5000), slow = 3 * ar1(5000, 0.95), group = factor(sample(2, 5000, TRUE))
  )
  drivers <- modes(kernel_tica(x, ncomp = 2))
  expect_true(all(drivers$importance["slow", ] > 0.9))
  expect_lt(max(drivers$importance[-2, ]), 0.02)
  expect_close(abs(drivers$loadings["slow", 1]), sd(x$slow), 0.1)
  expect_equal(as.data.frame(drivers)$column[1], "slow")
  expect_true(all(is.na(drivers$loadings["group", ])))
  expect_output(print(drivers), "drive")

  y <- linear_system(500, rotation(0.9, 8))
  fit <- kernel_koopman(y, kernel = linear_kernel())
  rebuilt <- scale(Re(fit$scores %*% t(modes(fit)$loadings)), scale = FALSE)
  expect_close(rebuilt, scale(y, scale = FALSE), 1e-8)
})

test_that("every figure draws, in both systems", {
  set.seed(6)
  x <- ts(ar1(400, 0.8), frequency = 4)
  wide <- cbind(x, rnorm(400), rnorm(400))
  fits <- list(
    kernel_koopman(x, ncomp = 5), kernel_koopman(log10(lynx), delays = 2),
    kernel_vamp(wide, kernel = linear_kernel())
  )
  results <- c(
    fits, lapply(fits, metastable_states, 2),
    list(modes(fits[[2]]), ck_test(fits[[1]]), implied_timescales(x, 1:2))
  )
  withr::local_pdf(NULL)
  for (result in results) expect_identical(plot(result), result)
  line <- plot_panels(fits[[1]], type = "eigenfunctions", which = 1)[[1]]$layers[[2]]
  expect_equal(line$y, Re(fits[[1]]$scores[order(x), 1]))
  expect_error(plot(fits[[1]], type = "circle"), class = "kautocov_error")
  skip_if_not_installed("ggplot2")
  for (result in results[c(2, 6:9)]) {
    expect_s3_class(ggplot2::ggplot_build(ggplot2::autoplot(result)), "ggplot_built")
  }
})

test_that("the modes of an angle do not depend on its turn", {
  set.seed(1)
  angles <- pi + 0.2 * ar1(1000, 0.9)
  found <- lapply(list(angles, angles + 2 * pi * sample(0:5, 1000, TRUE)), function(x) {
    modes(kernel_tica(x, ncomp = 1, kernel = periodic_kernel(2 * pi)))[c("importance", "loadings")]
  })
  expect_equal(found[[2]], found[[1]], tolerance = 1e-5)
})
