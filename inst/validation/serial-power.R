# Power of kernel_serial_test() at n = 100 and 5 lags, beside Ljung-Box and, if it is
# installed, dCovTS::UnivTest(). Run in this folder: Rscript serial-power.R
source("models-bands.R")

steps <- list(
  ar = function(x, e, before) 0.3 * x + e,
  arch = function(x, e, before) sqrt(1 + 0.6 * x^2) * e,
  product = function(x, e, before) e * before,
  bilinear = function(x, e, before) 0.6 * x * before + e,
  absolute = function(x, e, before) -0.5 * abs(x) + e,
  sine = function(x, e, before) sin(3 * x) + 0.7 * e
)

# With its default lag window, and with Bartlett's.
peer <- function(x) {
  if (requireNamespace("dCovTS", quietly = TRUE)) {
    vapply(c(UnivTest = "truncated", UnivTest.bartlett = "bartlett"), function(type) {
      dCovTS::UnivTest(x, type, p = 5, b = if (is.null(replicates)) 499 else replicates)$p.value
    }, 0)
  }
}

power <- lapply(names(steps), function(name) {
  cell(name, function() {
    x <- recursion(100, steps[[name]])
    c(
      kautocov = kernel_serial_test(x, 5, replicates)$p.value,
      ljung.box = Box.test(x, 5, "Ljung-Box")$p.value, peer(x)
    )
  })
})
print(colMeans(do.call(rbind, power)))
