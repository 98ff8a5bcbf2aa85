test_that("plots restore par() and return their argument", {
  withr::local_pdf(NULL)
  before <- par(c("mfrow", "mar", "cex"))
  fit <- kernel_acf(cbind(mdeaths, fdeaths), band = FALSE)
  expect_identical(expect_invisible(plot(fit, linear = TRUE, main = "A")), fit)
  expect_invisible(plot(kernel_autocov(lynx, 0:4)))
  expect_identical(par(names(before)), before)
  expect_error(plot(fit, liner = TRUE), "liner", class = "kautocov_error")
})

test_that("lag axes carry the unit and seasonal ticks", {
  panel <- plot_panels(kernel_acf(ldeaths, 24, FALSE))[[1]]
  expect_equal(panel$xlab, "Lag (years)")
  expect_equal(panel$xticks, seq(0, 2, by = 0.25))
})

test_that("autoplot draws the same values", {
  skip_if_not_installed("ggplot2", "3.4.0")
  fit <- kernel_acf(lynx, 5, FALSE)
  figure <- ggplot2::autoplot(fit, linear = TRUE)
  expect_equal(ggplot2::layer_data(figure, 2)$yend, fit$acf[-1])
  figure <- ggplot2::autoplot(kernel_autocov(lynx, 0:3))
  expect_equal(ggplot2::layer_data(figure, 2)$x, 0:3)
})
