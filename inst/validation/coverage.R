# How often the 95% radii of error_bound() cover the true operator at lag 1.
# Run with: Rscript coverage.R [runs] [seed] [regex of cells]
#
# The radius from data should cover 92% to 98% of the time at n = 2,000, and at
# least 90% at n = 500. The guaranteed radius should cover at least 95%. `width`
# is its ratio to the true 95% quantile.
library(kautocov)
source(system.file("validation", "truths.R", package = "kautocov"))
options(kautocov.threads = 1)

given <- commandArgs(trailingOnly = TRUE)
arguments <- replace(c("1000", "1", "."), seq_along(given), given)
runs <- as.numeric(arguments[1])
set.seed(as.numeric(arguments[2]))

cycle <- rbind(c(0.7, 0.2, 0.1), c(0.1, 0.6, 0.3), c(0.3, 0.1, 0.6))
# Gaps are drawn once for each cell.
with_gaps <- function(truth, gaps) c(truth, gaps = gaps)
scattered <- function(n) sample(n, n / 5)
outages <- function(n) c(0.2 * n + seq_len(n / 5), 0.7 * n + seq_len(n / 20))

truths <- list(
  ar0 = gaussian_truth(0), ar0.5 = gaussian_truth(0.5), ar0.7 = gaussian_truth(0.7),
  ar0.9 = gaussian_truth(0.9),
  ar0.9_scattered = with_gaps(gaussian_truth(0.9), scattered),
  ar0.5_outages = with_gaps(gaussian_truth(0.5), outages),
  chain = chain_truth(cycle),
  chain_slow = chain_truth(0.2 * cycle + 0.8 * diag(3)),
  chain_two = chain_truth(rbind(c(0.9, 0.1), c(0.1, 0.9))),
  chain_scattered = with_gaps(chain_truth(cycle), scattered),
  var = gaussian_truth(rbind(c(0.6, 0.5), c(-0.3, 0.7)))
)

study <- function(truth, n, center, runs) {
  gaps <- if (!is.null(truth$gaps)) truth$gaps(n)
  refit <- function() {
    x <- truth$draw(n)
    x[gaps] <- NA
    kernel_autocov(x, 1, center, truth$kernel, method = "lowrank")
  }
  # Without its certificate, this radius is the same for every sample.
  first <- refit()
  stated <- error_bound(first, truth$mixing)$radius - first$approx.error
  found <- replicate(runs, {
    fit <- refit()
    c(truth$error(fit, 1), error_bound(fit)$radius, stated + fit$approx.error)
  })
  c(
    data = mean(found[1, ] <= found[2, ]), stated = mean(found[1, ] <= found[3, ]),
    width = stated / stats::quantile(found[1, ], 0.95, names = FALSE)
  )
}

cells <- expand.grid(center = c(TRUE, FALSE), n = c(500, 2000), name = names(truths))
labels <- with(cells, paste(name, n, ifelse(center, "centred", "uncentred")))
for (i in grep(arguments[3], labels)) {
  cell <- cells[i, ]
  # The VAR needs a far larger basis.
  count <- if (cell$name == "var") runs / 5 else runs
  found <- study(truths[[cell$name]], cell$n, cell$center, count)
  range <- if (cell$n == 500) c(0.9, 1) else c(0.92, 0.98)
  met <- found[1] >= range[1] && found[1] <= range[2] && found[2] >= 0.95
  cat(sprintf(
    "%-32s from data %.3f  guaranteed %.3f  width %5.1f  %s\n",
    labels[i], found[1], found[2], found[3], if (met) "met" else "MISSED"
  ))
}
