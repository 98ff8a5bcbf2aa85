list(
  bench_case(
    "forecast, n = 300, h = 12", arima.sim(list(ar = c(1.2, -0.5)), 300),
    forecast(kernel_cme(x), h = 12),
    forecast::forecast(forecast::nnetar(x), h = 12, PI = TRUE),
    "forecast::nnetar", "forecast", 5
  ),
  bench_case(
    "forecast, n = 289, h = 12, sunspots", sqrt(sunspot.year),
    forecast(kernel_cme(x), h = 12),
    forecast::forecast(forecast::nnetar(x), h = 12, PI = TRUE),
    "forecast::nnetar", "forecast", 5
  ),
  bench_case(
    "forecast, n = 468, h = 24, co2", co2, forecast(kernel_cme(x), h = 24),
    forecast::forecast(forecast::auto.arima(x), h = 24),
    "forecast::auto.arima", "forecast", 2
  ),
  bench_case(
    "forecast, n = 1e6, h = 12", arima.sim(list(ar = c(1.2, -0.5)), 1e6),
    forecast(kernel_cme(x), h = 12),
    forecast::forecast(forecast::auto.arima(x), h = 12),
    "forecast::auto.arima", "forecast", 2
  ),
  bench_case(
    "forecast, n = 1e6, h = 12, nonlinear",
    {
      x <- rnorm(1e6, sd = 0.3)
      for (t in 4:1e6) x[t] <- x[t] + sin(2 * x[t - 1]) + 0.5 * cos(2 * x[t - 3])
      x
    },
    forecast(kernel_cme(x), h = 12)
  )
)
