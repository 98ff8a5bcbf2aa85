list(
  bench_case(
    "acf, n = 100, 40 lags", rnorm(100), kernel_acf(x, 40, band = FALSE),
    dCovTS::ADCF(x, 40), "dCovTS::ADCF", "dCovTS"
  ),
  bench_case(
    "acf, n = 2000, 40 lags", arima.sim(list(ar = 0.5), 2000),
    kernel_acf(x, 40, band = FALSE),
    for (lag in 1:40) dHSIC::dhsic(x[-seq_len(lag)], x[seq_len(2000 - lag)]),
    "dHSIC::dhsic", "dHSIC", 200
  ),
  bench_case(
    "acf, n = 2e4, 40 lags", rnorm(2e4), kernel_acf(x, 40, band = FALSE),
    dCovTS::ADCF(x, 40), "dCovTS::ADCF", "dCovTS", 2
  ),
  bench_case(
    "acf, n = 1e6, 40 lags", arima.sim(list(ar = 0.5), 1e6),
    kernel_acf(x, 40, band = FALSE), dCovTS::ADCF(x, 40), "dCovTS::ADCF", "dCovTS", 20
  ),
  bench_case(
    "acf, n = 1e6, 40 lags, t3", rt(1e6, 3),
    kernel_acf(x, 40, band = FALSE), dCovTS::ADCF(x, 40), "dCovTS::ADCF", "dCovTS", 20
  ),
  bench_case(
    "acf, n = 1e5, 40 lags, Laplace kernel", arima.sim(list(ar = 0.5), 1e5),
    kernel_acf(x, 40, band = FALSE, kernel = laplace_kernel()), dCovTS::ADCF(x, 40),
    "dCovTS::ADCF", "dCovTS", 2
  ),
  bench_case(
    "acf, n = 1e6, 40 lags, one thread",
    arima.sim(list(ar = 0.5), 1e6),
    {
      options(kautocov.threads = 1)
      kernel_acf(x, 40, band = FALSE)
    }
  ),
  bench_case(
    "acf, n = 1e7, 40 lags", arima.sim(list(ar = 0.5), 1e7),
    kernel_acf(x, 40, band = FALSE)
  ),
  bench_case(
    "acf, n = 1e5, 40 lags, 3 columns", matrix(rnorm(3e5), ncol = 3),
    kernel_acf(x, 40, band = FALSE), dCovTS::mADCF(x, 1:40, output = FALSE),
    "dCovTS::mADCF", "dCovTS", 2
  )
)
