# Every fitting function, as a `call` on a series `x`, with the numbers that
# stand for its `result`.
fitters <- function() {
  fitter <- function(call, result) list(call = call, result = result)
  moduli <- function(fit) Mod(fit$values[1])
  statistic <- function(fit) unname(fit$statistic)
  list(
    autocov = fitter(quote(kernel_autocov(x, 0:2)), hs_norm),
    acf = fitter(quote(kernel_acf(x, 3)), function(fit) fit$acf),
    ccf = fitter(quote(kernel_ccf(x, x, 3)), function(fit) fit$acf),
    serial = fitter(quote(kernel_serial_test(x, 3, 99)), statistic),
    stationarity = fitter(quote(kernel_stationarity_test(x)), statistic),
    path = fitter(quote(convergence_path(x, 1)), function(fit) as.data.frame(fit)$norm),
    pca = fitter(quote(kernel_pca(x, 3)), function(fit) fit$values),
    koopman = fitter(quote(kernel_koopman(x)), moduli),
    tica = fitter(quote(kernel_tica(x)), moduli),
    vamp = fitter(quote(kernel_vamp(x)), moduli),
    timescales = fitter(quote(implied_timescales(x, 1:2)), function(fit) {
      as.data.frame(fit)$timescale[1]
    }),
    bss = fitter(quote(kernel_bss(x)), function(fit) abs(as.matrix(fit$scores)[1:5, 1])),
    spectrum = fitter(quote(kernel_spectrum(x)), function(fit) as.data.frame(fit)$trace),
    cme = fitter(quote(kernel_cme(x)), function(fit) {
      sort(unname(diag(cor(residuals(fit), fitted(fit), use = "complete.obs"))))
    }),
    filter = fitter(quote(kernel_filter(sin(1:200 / 3), x)), function(fit) {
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
