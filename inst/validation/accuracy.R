# The default kernel ACF against the exact one, on series that are hard for a
# low-rank basis. Run with: Rscript accuracy.R [points] [seed]
library(kautocov)

arguments <- as.numeric(commandArgs(trailingOnly = TRUE))
points <- c(arguments, 30000)[1]
set.seed(c(arguments[-1], 1)[1])

recurse <- function(noise, a) apply(noise, 2, stats::filter, a, "recursive")
draw <- function(random, columns) matrix(random(points * columns), points)
iterate <- function(columns, step) {
  x <- draw(rnorm, columns)
  x[1, ] <- runif(columns)
  for (t in 2:points) x[t, ] <- step(x[t - 1, ], x[t, ])
  x
}

models <- list(
  noise = function(p) draw(rnorm, p),
  ar = function(p) recurse(draw(rnorm, p), 0.9),
  t3 = function(p) recurse(draw(function(n) rt(n, 3), p), 0.5),
  cauchy = function(p) recurse(draw(rcauchy, p), 0.7),
  outliers = function(p) {
    x <- recurse(draw(rnorm, p), 0.5)
    hit <- sample(points, points / 100)
    x[hit, ] <- 100 * x[hit, ]
    x
  },
  late_regime = function(p) {
    x <- draw(rnorm, p)
    late <- seq(0.997 * points, points)
    x[late, ] <- 2 * x[late, ] + 15
    x
  },
  sine = function(p) iterate(p, function(x, e) sin(3 * x) + 0.3 * e),
  chaos = function(p) iterate(p, function(x, e) 3.99 * x * (1 - x))
)

for (columns in c(1, 2, 3, 10, 100)) {
  target <- if (columns <= 3) 1e-4 else if (columns == 10) 2e-3 else 0.02
  for (name in names(models)) {
    x <- models[[name]](columns)
    fit <- kernel_acf(x, 15, band = FALSE)
    exact <- kernel_acf(x, 15, band = FALSE, method = "exact")
    error <- abs(fit$acf - exact$acf)
    cat(sprintf(
      "%3d columns  %-12s rank %3d  error %.1e  target %.0e  %s%s\n",
      columns, name, fit$rank, max(error), target,
      if (max(error) <= target) "met" else "MISSED",
      if (any(error > fit$acf.error + 1e-12)) "  CERTIFICATE BROKEN" else ""
    ))
  }
}
