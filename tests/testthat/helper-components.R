# Kernel PCA from the whole Gram matrix.
oracle_pca <- function(gram, count) {
  n <- nrow(gram)
  axes <- eigen(double_centre(gram), symmetric = TRUE)
  kept <- seq_len(count)
  list(
    values = axes$values[kept] / n,
    scores = axes$vectors[, kept, drop = FALSE] * rep(sqrt(axes$values[kept]), each = n)
  )
}

expect_same_up_to_sign <- function(actual, expected, tolerance) {
  actual <- as.matrix(actual)
  signs <- sign(colSums(actual * expected))
  expect_close(actual * rep(signs, each = nrow(actual)), expected, tolerance)
}

# The worst correlation of a source with its best estimate.
worst_recovery <- function(scores, sources) {
  min(apply(abs(stats::cor(scores, sources, use = "complete.obs")), 2, max))
}

# Draws a result both ways, and returns its panels.
drawn_panels <- function(fit, ...) {
  withr::local_pdf(NULL)
  testthat::expect_invisible(plot(fit, ...))
  if (requireNamespace("ggplot2", quietly = TRUE)) {
    testthat::expect_s3_class(ggplot2::autoplot(fit, ...), "ggplot")
  }
  plot_panels(fit, ...)
}
