# Standard errors of the means of dependent series.

# The rows at which `batches` stretches of nearly equal length end, from 0: the
# `breaks` of lagged_moments().
batch_breaks <- function(rows, batches) {
  as.integer(round(seq(0, rows, length.out = min(batches, rows) + 1)))
}

# The `mean` of each column of `series`, with its standard error `se` and the
# degrees of freedom `df` of a t interval. Rows are time and NA marks a gap.
# Independent runs are simply stacked.
long_run_error <- function(series) {
  series <- as.matrix(series)
  sizes <- diff(batch_breaks(nrow(series), 128))
  batch <- rep.int(seq_along(sizes), sizes)
  counts <- if (anyNA(series)) rowsum(1 - is.na(series), batch) else sizes
  batch_error(rowsum(series, batch, na.rm = TRUE) / counts, counts)
}

# The same from the `means` of consecutive batches, a row each, of `counts`
# values (a vector, or a matrix like `means`). Batches need not be independent;
# 32 or more serve well. With under two, `se` is Inf.
#
# The lowest cosine transforms of the batch sums are nearly independent, and their
# variance is the spectrum near zero. An AR(1) fit says how many lie on its flat
# part, and corrects them for the slope that remains.
batch_error <- function(means, counts = 1) {
  means <- as.matrix(means)
  counts <- matrix(counts, nrow(means), ncol(means))
  means[counts == 0] <- 0
  total <- colSums(counts)
  mean <- unname(colSums(means * counts) / total)
  sums <- (means - rep(mean, each = nrow(means))) * counts
  sums <- sums[rowSums(counts) > 0, , drop = FALSE]
  size <- nrow(sums)
  if (size < 2) {
    return(list(mean = mean, se = rep(Inf, length(mean)), df = rep(1, length(mean))))
  }
  angles <- pi * seq_len(min(size - 1, 32)) / size
  power <- 2 * (cos(outer(angles, seq_len(size) - 0.5)) %*% sums)^2
  rho <- rep(batch_correlation(sums), each = length(angles))
  slope <- matrix((1 - 2 * rho * cos(angles) + rho^2) / (1 - rho)^2, length(angles))
  flat <- slope <= 2 | row(slope) <= 4
  df <- colSums(flat)
  se <- unname(sqrt(colSums(power * slope * flat) / df) / total)
  list(mean = mean, se = replace(se, colSums(counts > 0) < 2, Inf), df = df)
}

# The lag-one correlation of centred columns, less its bias, kept from 0 to short
# of 1.
batch_correlation <- function(sums) {
  size <- nrow(sums)
  products <- sums[-1, , drop = FALSE] * sums[-size, , drop = FALSE]
  rho <- colSums(products) / pmax(colSums(sums^2), .Machine$double.xmin)
  pmin(pmax(rho + (1 + 3 * rho) / size, 0), 1 - 2 / size)
}

# Half the length of the t interval, from long_run_error() or batch_error().
error_margin <- function(error, level) {
  stats::qt((1 + level) / 2, error$df) * error$se
}
