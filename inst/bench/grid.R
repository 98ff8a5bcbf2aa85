# Times every fitting function at its defaults, over sizes and kinds of input, to
# show where time goes and whether it grows faster than the series. The figures are
# processor seconds on one thread, which other work on the machine hardly changes.
#
#   Rscript grid.R [function pattern] [input pattern] [largest n]
library(kautocov)
options(kautocov.threads = 1)
arguments <- commandArgs(trailingOnly = TRUE)
patterns <- replace(c("", "", "1e6"), seq_along(arguments), arguments)

ar <- function(n, columns = 1) {
  drop(replicate(columns, as.numeric(stats::filter(rnorm(n), 0.7, "recursive"))))
}
with_kernel <- function(kernel) function(n) list(ar(n), kernel = kernel)
inputs <- list(
  "1 column" = function(n) list(ar(n)),
  "10 columns" = function(n) list(ar(n, 10)),
  "100 columns" = function(n) list(ar(n, 100)),
  "factor" = function(n) list(cut(ar(n), 8)),
  "gaps" = function(n) list(replace(ar(n), sample(n, n / 20), NA)),
  "short runs" = function(n) list(unname(split(ar(n), (seq_len(n) - 1) %/% 100))),
  "laplace" = with_kernel(laplace_kernel()),
  "matern" = with_kernel(matern_kernel(nu = 2.5)),
  "periodic" = with_kernel(periodic_kernel()),
  "linear" = with_kernel(linear_kernel()),
  "polynomial" = with_kernel(polynomial_kernel()),
  "distance" = with_kernel(distance_kernel())
)

# Each function is timed with the methods that its users call next.
functions <- list(
  kernel_autocov = function(...) operator_svd(kernel_autocov(...)),
  error_bound = function(...) error_bound(kernel_autocov(...)),
  convergence_path = convergence_path,
  kernel_acf = kernel_acf,
  kernel_ccf = function(x, ...) kernel_ccf(x, x, ...),
  kernel_serial_test = kernel_serial_test,
  kernel_stationarity_test = kernel_stationarity_test,
  kernel_pca = function(...) confint(kernel_pca(...)),
  kernel_koopman = function(...) confint(kernel_koopman(...)),
  kernel_tica = kernel_tica,
  kernel_vamp = kernel_vamp,
  implied_timescales = implied_timescales,
  kernel_bss = kernel_bss,
  kernel_spectrum = kernel_spectrum,
  kernel_cme = function(...) forecast(kernel_cme(...), h = 5),
  kernel_filter = function(x, ...) {
    seen <- if (is.numeric(x)) x + rnorm(length(x)) else x
    predict(kernel_filter(x, seen, ...), seen)
  }
)

sizes <- Filter(function(n) n <= as.numeric(patterns[3]), c(100, 1e4, 1e5, 1e6))
cat(sprintf("%-26s %-12s", "seconds", ""), sprintf("%9.0e", sizes), "\n")
for (name in grep(patterns[1], names(functions), value = TRUE)) {
  for (kind in grep(patterns[2], names(inputs), value = TRUE)) {
    seconds <- vapply(sizes, function(n) {
      set.seed(1)
      input <- inputs[[kind]](n)
      run <- function() suppressMessages(do.call(functions[[name]], input))
      # Some functions refuse some inputs.
      tryCatch(sum(system.time(run())[1:2]), kautocov_error = function(error) NA)
    }, 0)
    cat(sprintf("%-26s %-12s", name, kind), sprintf("%9.3f", seconds), "\n")
  }
}
