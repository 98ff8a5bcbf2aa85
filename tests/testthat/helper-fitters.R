# Every fitting function, as a `call` on a series `x`, with the numbers that
# stand for its `result`.
fitters <- function() {
  fitter <- function(call, result) list(call = substitute(call), result = result)
  moduli <- function(fit) Mod(fit$values[1])
  statistic <- function(fit) unname(fit$statistic)
  list(
    autocov = fitter(kernel_autocov(x, 0:2), hs_norm),
    acf = fitter(kernel_acf(x, 3), function(fit) fit$acf),
    ccf = fitter(kernel_ccf(x, x, 3), function(fit) fit$acf),
    serial = fitter(kernel_serial_test(x, 3, 99), statistic),
    stationarity = fitter(kernel_stationarity_test(x), statistic),
    path = fitter(convergence_path(x, 1), function(fit) as.data.frame(fit)$norm),
    pca = fitter(kernel_pca(x, 3), function(fit) fit$values),
    koopman = fitter(kernel_koopman(x), moduli),
    tica = fitter(kernel_tica(x), moduli),
    vamp = fitter(kernel_vamp(x), moduli),
    timescales = fitter(implied_timescales(x, 1:2), function(fit) {
      as.data.frame(fit)$timescale[1]
    }),
    bss = fitter(kernel_bss(x), function(fit) abs(as.matrix(fit$scores)[1:5, 1])),
    spectrum = fitter(kernel_spectrum(x), function(fit) as.data.frame(fit)$trace),
    cme = fitter(kernel_cme(x), function(fit) {
      sort(unname(diag(cor(residuals(fit), fitted(fit), use = "complete.obs"))))
    }),
    filter = fitter(kernel_filter(sin(1:200 / 3), x), function(fit) {
      as.double(unlist(predict(fit)))[1:9]
    })
  )
}

run_fitter <- function(fitter, x) {
  set.seed(1)
  suppressMessages(eval(fitter$call, list(x = x), asNamespace("kautocov")))
}

# Two columns with memory, one of which drives the other.
coupled_series <- function(n = 200) {
  a <- ar1(n, 0.8)
  cbind(a = a, b = c(0, a[-n])^2 + ar1(n, 0.4))
}
