list(
  bench_case(
    "mixing_bound, n = 1e12, polynomial", NULL,
    mixing_bound(1e12, 1, mixing_polynomial(2.5, type = "beta"))
  ),
  bench_case(
    "mixing_bound, n = 1e12, slow ARMA", NULL,
    mixing_bound(1e12, 1, mixing_arma(c(0.5, 0.49), 0.3))
  ),
  bench_case(
    "mixing_bound, n = 1e12, Theorem 22", NULL,
    mixing_bound(1e12, 1, mixing_arma(0.9), method = "bosq")
  ),
  bench_case("sample_size, radius 0.01", NULL, sample_size(0.01, 1, mixing_arma(0.9))),
  bench_case(
    "error_bound, n = 1e3", kernel_autocov(arima.sim(list(ar = 0.5), 1e3)), error_bound(x)
  ),
  bench_case(
    "fit and error_bound, n = 1e3", arima.sim(list(ar = 0.5), 1e3),
    error_bound(kernel_autocov(x)), for (i in 1:6) kernel_autocov(x), "six fits",
    target = 1
  ),
  bench_case(
    "fit and error_bound, n = 1e6", arima.sim(list(ar = 0.5), 1e6),
    error_bound(kernel_autocov(x)), for (i in 1:6) kernel_autocov(x), "six fits",
    target = 1
  ),
  bench_case(
    "fit and error_bound, n = 2e4, 10 columns", matrix(rnorm(2e5), ncol = 10),
    error_bound(kernel_autocov(x)), for (i in 1:6) kernel_autocov(x), "six fits",
    target = 1
  ),
  bench_case("convergence_path, n = 1e6", arima.sim(list(ar = 0.5), 1e6), convergence_path(x)),
  bench_case("estimate_mixing, n = 1e6", arima.sim(list(ar = 0.5), 1e6), estimate_mixing(x))
)
