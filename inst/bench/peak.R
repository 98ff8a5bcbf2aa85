# The arithmetic rate of a whole kernel_autocov() call at rank 256, as a share of
# the best rate of the engine's matrix product on this machine.
library(kautocov)
options(kautocov.threads = 2)
set.seed(1)
best <- function(run, times) min(replicate(times, system.time(run())[[3]]))

peak <- max(vapply(c(512, 1024, 1536), function(size) {
  a <- matrix(rnorm(size^2), size)
  count <- ceiling(2e10 / size^3 / 2)
  run <- function() for (i in seq_len(count)) kautocov:::fast_product(a, a)
  2 * count * size^3 / best(run, 5)
}, 0))

# Per point: a triangular product for the features and a symmetric one for lag 0,
# rank^2 operations each, and a full one for lag 1. Kernel values count for nothing.
x <- matrix(rnorm(1e7), ncol = 10)
rate <- 4 * 256^2 * nrow(x) / best(function() kernel_autocov(x, rank = 256), 2)
cat(sprintf(
  "matrix product %.0f GFLOP/s, kernel_autocov() %.0f GFLOP/s: %.0f%%\n",
  peak / 1e9, rate / 1e9, 100 * rate / peak
))
