# No R package learns a filter from paired series. The yardstick is a vectorised
# particle filter in R that is told the model.
sine_model <- function(n) {
  bquote({
    state <- Reduce(function(x, e) 2 * sin(1.5 * x) + e, rnorm(.(n), sd = 0.4), accumulate = TRUE)
    cbind(state, state + rnorm(.(n), sd = 0.8))
  })
}

particle_yardstick <- quote({
  points <- rnorm(1000)
  estimates <- numeric(nrow(x))
  for (t in seq_along(estimates)) {
    points <- rnorm(1000, 2 * sin(1.5 * points), 0.4)
    weights <- dnorm(x[t, 2], points, 0.8)
    weights <- weights / sum(weights)
    estimates[t] <- sum(weights * points)
    points <- points[findInterval((0:999 + runif(1)) / 1001, cumsum(weights)) + 1]
  }
})

list(
  do.call(bench_case, list(
    "filter, fit, n = 500", sine_model(500), quote(kernel_filter(x[, 1], x[, 2]))
  )),
  do.call(bench_case, list(
    "filter, fit on 1000 and filter 5e4, nonlinear", sine_model(5e4),
    quote(predict(kernel_filter(x[1:1000, 1], x[1:1000, 2]), x[, 2])),
    particle_yardstick, "1,000 particles in R", NULL, 2
  )),
  bench_case(
    "filter, fit and filter, n = 1e6, linear",
    as.vector(arima.sim(list(ar = 0.9), 1e6)) + cbind(0, rnorm(1e6)),
    fitted(kernel_filter(x[, 1], x[, 2]))
  )
)
