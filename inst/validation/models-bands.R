# Series and a driver for the studies of bands and tests. Each study takes the
# arguments [runs] [pattern of cell names] [replicates] [seed].
library(kautocov)

arguments <- commandArgs(trailingOnly = TRUE)
argument <- function(i, default) if (length(arguments) >= i) arguments[i] else default
runs <- as.numeric(argument(1, 1000))
replicates <- if (argument(3, "default") != "default") as.numeric(arguments[3])

# Prints and returns the share of runs in which each p-value from `trial()` is at most
# 0.05. A cell's seed depends on its name alone, so that it can be run by itself.
cell <- function(name, trial) {
  if (!grepl(argument(2, ""), name)) {
    return(invisible())
  }
  codes <- utf8ToInt(name)
  set.seed(sum(codes * seq_along(codes)) + 1e6 * as.numeric(argument(4, 1)))
  seconds <- system.time(p <- do.call(rbind, replicate(runs, trial(), FALSE)))[[1]]
  shares <- colMeans(p <= 0.05 + 1e-12)
  cat(format(name, width = 36), sprintf("%s %.3f ", names(shares), shares))
  cat(sprintf(" (%.0f s)\n", seconds))
  invisible(shares)
}

band_p <- function(fit) min(fit$p.adjusted, na.rm = TRUE)

autoregression <- function(n, ar, noise = rnorm) {
  as.numeric(stats::filter(noise(n + 200), ar, "recursive"))[-(1:200)]
}

# x[t] = step(x[t - 1], e[t], e[t - 1])
recursion <- function(n, step) {
  e <- rnorm(n + 100)
  x <- e
  for (t in 2:length(e)) x[t] <- step(x[t - 1], e[t], e[t - 1])
  x[-(1:100)]
}

with_gaps <- function(x) replace(x, sample(length(x), length(x) / 10), NA)
