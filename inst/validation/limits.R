# Every stated size limit refuses quickly, and before it allocates. Run it under a
# memory cap: (ulimit -v 1500000; Rscript limits.R)
library(kautocov)
options(kautocov.threads = 2)
set.seed(1)
x <- rnorm(3e4)
long <- rnorm(1e6)
wide <- matrix(rnorm(700 * 600), 700)
columns <- matrix(rnorm(1e5), 1e4)
many <- factor(sample(600, 3e4, replace = TRUE))
slow <- kernel_tica(arima.sim(list(ar = 0.9), 500))
model <- kernel_cme(lynx)
sparse <- data.frame(time = as.POSIXct("2020-01-01", tz = "UTC") + c(1:30, 1e9), x = 1:31)

requests <- alist(
  gram_matrix(linear_kernel(), long),
  kernel_autocov(long, method = "exact"),
  kernel_autocov(columns, method = "exact"),
  kernel_autocov(x, 0:29000, kernel = laplace_kernel()),
  kernel_autocov(x, rank = 5001),
  kernel_autocov(x, delays = 1001),
  kernel_autocov(wide, delays = 200),
  kernel_autocov(sparse),
  Reduce(`*`, rep(list(linear_kernel() + delta_kernel()), 9)),
  series_chunks(1e6 + 1, identity),
  kernel_acf(long, 1e5 + 1),
  kernel_acf(long, method = "exact"),
  kernel_acf(x, level = 1 - 1e-7),
  kernel_ccf(long, long, method = "exact"),
  kernel_serial_test(x, replicates = 1e5 + 1),
  kernel_serial_test(long, method = "exact"),
  kernel_stationarity_test(x, lag.max = 101),
  kernel_stationarity_test(long, method = "exact"),
  mixing_bound(1e16, 1, mixing_iid()),
  mixing_markov(matrix(1 / 501, 501, 501)),
  convergence_path(x, steps = 1001),
  kernel_pca(long, method = "exact"),
  kernel_bss(wide, kernel = linear_kernel()),
  kernel_bss(long, kernel = gaussian_kernel(), method = "exact"),
  kernel_spectrum(x, lag.max = 1e4 + 1),
  kernel_spectrum(x, ncomp = 65),
  kernel_spectrum(long, method = "exact"),
  kernel_koopman(x, ncomp = 201),
  kernel_koopman(long, method = "exact"),
  implied_timescales(x, 1:201),
  ck_test(slow, steps = 101),
  metastable_states(slow, 101),
  kernel_cme(wide),
  kernel_cme(x, lag = 1e4 + 1),
  kernel_cme(long, kernel = gaussian_kernel(1), delays = 1, method = "exact"),
  simulate(model, nsim = 1e8, h = 100),
  forecast(model, h = 1e9),
  kernel_filter(wide, wide),
  kernel_filter(many, x),
  kernel_filter(x, x, method = "exact")
)

for (request in requests) {
  seconds <- system.time(gcFirst = FALSE, {
    setTimeLimit(elapsed = 10, transient = TRUE)
    outcome <- tryCatch(eval(request), error = identity)
    setTimeLimit()
  })[[3]]
  refused <- inherits(outcome, "kautocov_error")
  cat(sprintf(
    "%-11s %5.2f s  %s\n",
    if (!refused) "NOT REFUSED" else if (seconds > 1) "SLOW" else "refused",
    seconds, deparse(request)[1]
  ))
}
