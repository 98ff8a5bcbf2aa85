list(
  bench_case(
    "serial test, n = 100, 5 lags", rnorm(100), kernel_serial_test(x, 5, 499),
    dCovTS::UnivTest(x, "truncated", p = 5, b = 499), "dCovTS::UnivTest", "dCovTS", 2
  ),
  bench_case(
    "serial test, n = 1000, 40 lags", rnorm(1000), kernel_serial_test(x, 40, 499),
    dCovTS::UnivTest(x, "truncated", p = 40, b = 499), "dCovTS::UnivTest", "dCovTS", 10
  ),
  bench_case(
    "band, n = 500, 40 lags", rnorm(500), kernel_acf(x, 40),
    {
      grDevices::pdf(NULL)
      dCovTS::ADCFplot(x, 40, b = 499)
    },
    "dCovTS::ADCFplot", "dCovTS", 2
  ),
  bench_case(
    "band, n = 1e6, 40 lags", arima.sim(list(ar = 0.5), 1e6), kernel_acf(x, 40),
    kernel_acf(x, 40, band = FALSE), "band = FALSE", target = 0.67
  ),
  bench_case(
    "serial test, n = 1e6, 40 lags", arima.sim(list(ar = 0.5), 1e6), kernel_serial_test(x, 40),
    kernel_acf(x, 40, band = FALSE), "kernel_acf(band = FALSE)", target = 0.2
  ),
  bench_case(
    "ccf with band, n = 500, lag 0", matrix(rnorm(1000), 500), kernel_ccf(x[, 1], x[, 2], 0),
    dHSIC::dhsic.test(x[, 1], x[, 2], B = 499), "dHSIC::dhsic.test", "dHSIC", 2
  ),
  bench_case("stationarity test, n = 1e6", rnorm(1e6), kernel_stationarity_test(x))
)
