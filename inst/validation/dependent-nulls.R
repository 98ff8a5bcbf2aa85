# Size under autoregressions, and power, at n = 500 and the 5% level: the band of
# kernel_ccf(), the residual and surrogate tests, and kernel_stationarity_test().
# Run in this folder: Rscript dependent-nulls.R
source("models-bands.R")

n <- 500
t3 <- function(n) rt(n, 3)
skewed <- function(n) rexp(n) - 1
arch <- function(n) recursion(n, function(x, e, before) sqrt(1 + 0.5 * x^2) * e)
threshold <- function() recursion(n, function(x, e, before) ifelse(x > 0, -0.5, 0.7) * x + e)

cross <- function(x, y) c(band = band_p(kernel_ccf(x, y, replicates = replicates)))
residual <- function(fit) c(test = kernel_serial_test(fit, replicates = replicates)$p.value)
surrogate <- function(x) {
  arguments <- list(x, replicates = replicates, null = "linear_gaussian")
  c(
    band = band_p(do.call(kernel_acf, arguments)),
    test = do.call(kernel_serial_test, arguments)$p.value
  )
}
change <- function(x) c(test = kernel_stationarity_test(x, replicates = replicates)$p.value)

for (a in c(0, 0.5, 0.9, -0.9)) {
  named <- function(what) sprintf("%s size, AR(%g)", what, a)
  cell(named("ccf"), function() cross(autoregression(n, a), autoregression(n, a)))
  cell(named("residual"), function() residual(arima(autoregression(n, a), c(1, 0, 0))))
  cell(named("surrogate"), function() surrogate(autoregression(n, a)))
  cell(named("stationarity"), function() change(autoregression(n, a)))
}
cell("ccf size, t3 AR(0.9)", function() {
  cross(autoregression(n, 0.9, t3), with_gaps(autoregression(n, 0.9, t3)))
})
cell("residual size, skewed ar()", function() residual(ar(autoregression(n, 0.9, skewed))))
cell("residual size, t3 ARMA", function() {
  residual(arima(arima.sim(list(ar = 0.7, ma = 0.4), n, t3), c(1, 0, 1)))
})
cell("surrogate size, AR(2) with gaps", function() {
  surrogate(with_gaps(autoregression(n, c(1.5, -0.75))))
})
cell("stationarity size, t3 AR(0.9)", function() change(autoregression(n, 0.9, t3)))
cell("stationarity size, sparse counts", function() change(sample(c(1, rpois(n - 1, 0.03)))))
cell("stationarity size, GARCH(0.1, 0.8)", function() {
  e <- rnorm(n + 200)
  variance <- Reduce(function(v, e) 0.1 + (0.1 * e^2 + 0.8) * v, e, 1, accumulate = TRUE)
  change((e * sqrt(variance[seq_along(e)]))[-(1:200)])
})

cell("ccf power, squares", function() {
  x <- autoregression(n + 2, 0.5)
  cross(x[-(1:2)], 0.5 * x[1:n]^2 + autoregression(n, 0.5))
})
cell("ccf power, AR(0.9) plus AR(0.9)", function() {
  x <- autoregression(n, 0.9)
  cross(x, x + autoregression(n, 0.9))
})
cell("residual power, threshold", function() residual(ar(threshold())))
cell("residual power, ARCH", function() {
  residual(arima(autoregression(n, 0.5, arch), c(1, 0, 0)))
})
cell("surrogate power, threshold", function() surrogate(threshold()))
cell("surrogate power, bilinear", function() {
  surrogate(recursion(n, function(x, e, before) 0.4 * x + 0.4 * x * before + e))
})
cell("surrogate power, product", function() {
  surrogate(recursion(n, function(x, e, before) e * before))
})
late <- seq_len(n) > n / 2
cell("stationarity power, mean", function() change(autoregression(n, 0.5) + late))
cell("stationarity power, scale", function() change(autoregression(n, 0.5) * (1 + late)))
cell("stationarity power, memory", function() {
  change(ifelse(late, 0.8 * autoregression(n, 0.6), rnorm(n)))
})
cell("stationarity power, trend", function() change(autoregression(n, 0.5) + 2 * (1:n) / n))
cell("stationarity power, random walk", function() change(cumsum(rnorm(n))))
