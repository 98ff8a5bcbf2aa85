# Cumulative sums of the embedded series or of its lagged products, by batch.

most_batches <- 128

# The largest correlation between batches that counts as memory, not as change. It is
# about that of an autoregression with coefficient 1 - 1 / sqrt(n). Without such a cap
# a random walk would pass as stationary at any length.
most_memory <- 0.7

# The same bound for the comparison with the differences of `count` batches. Few batches
# cannot tell much memory from a trend, so they may claim less of it.
drift_memory <- function(count) most_memory^sqrt(most_batches / count)

# From the moments of each batch at some lags: the `sums` of the watched sequence less
# its mean, a row per batch, with the `counts` and the `mean` by coordinate.
watched_sums <- function(moments, center, mean = NULL) {
  values <- do.call(rbind, lapply(moments, function(batch) {
    unlist(lapply(batch, function(at) {
      head <- at$head$mean - center
      if (at$lag == 0) head else at$cross + tcrossprod(at$tail$mean - center, head)
    }))
  }))
  counts <- do.call(rbind, lapply(moments, function(batch) {
    rep(vapply(batch, `[[`, 0, "n"), each = ncol(values) / length(batch))
  }))
  mean <- mean %||% (colSums(counts * values) / pmax(colSums(counts), 1))
  list(sums = counts * (values - rep(mean, each = nrow(values))), mean = mean)
}

# The standardised cumulative `path` of the batch sums, its maximum as the
# `statistic`, the `replicates` of that under the null, and its `p.value`.
cusum_test <- function(batches, replicates) {
  sums <- batches$sums
  count <- nrow(sums)
  observed <- cusum_paths(t(sums), 1)
  result <- c(batches, list(
    path = drop(observed$paths), statistic = max(observed$paths)
  ))
  if (result$statistic == 0) {
    return(c(result, list(replicates = 0, p.value = 1)))
  }
  # The leading directions have the longest memory, which sums of neighbours bring out.
  window <- abs(outer(seq_len(count), seq_len(count), "-")) <= 2
  gram <- fast_crossprod(fast_product(observed$residuals, 1 * window))
  spectrum <- pmax(eigen(gram, symmetric = TRUE, only.values = TRUE)$values, 1e-300)
  spectrum <- spectrum / sum(spectrum)
  kept <- seq_len(min(sum(cumsum(spectrum) < 0.95) + 1, 24))
  # Two fitted means, at a place chosen to fit, bias the correlation downwards.
  memory <- min(observed$memory + 3 * (1 + observed$memory) / count, most_memory)
  sizes <- lengths(in_blocks(seq_len(replicates), 1000))
  drawn <- do.call(rbind, lapply(sizes, function(size) {
    noise <- matrix(stats::rnorm(size * length(kept) * count), ncol = count) *
      rep(sqrt(spectrum[kept]), each = size)
    cbind(
      row_maxima(cusum_paths(centred_autoregressions(noise, memory), size)$paths),
      drift_ratios(centred_autoregressions(noise, drift_memory(count)), size)
    )
  }))
  # A trend inflates the fitted long-run covariance, but not the differences. In the units
  # of the statistic, each comparison gives a critical height at each level: the lower holds.
  units <- result$statistic / drift_ratios(t(sums), 1)
  drawn <- pmin(sort(drawn[, 1]), units * sort(drawn[, 2]))
  c(result, list(replicates = drawn, p.value = resampled_p_value(result$statistic, drawn)))
}

# A stationary first-order autoregression from each row of `noise`, less its mean.
centred_autoregressions <- function(noise, memory) {
  noise[, 1] <- noise[, 1] / sqrt(1 - memory^2)
  for (k in 2:ncol(noise)) noise[, k] <- noise[, k] + memory * noise[, k - 1]
  noise - rowMeans(noise)
}

# For `x` as in cusum_paths(): the cumulative `total` of each row, and its squared
# `lengths` for each sequence.
cumulative_sums <- function(x, size) {
  for (k in 2:ncol(x)) x[, k] <- x[, k - 1] + x[, k]
  lengths <- rowsum(x^2, rep_len(seq_len(size), nrow(x)), reorder = FALSE)
  list(total = x, lengths = unname(lengths))
}

# For `x` as in cusum_paths(): each sequence's longest cumulative sum, over the norm of
# the differences between neighbouring batches.
drift_ratios <- function(x, size) {
  steps <- rowSums((x[, -1, drop = FALSE] - x[, -ncol(x), drop = FALSE])^2)
  squares <- pmax(rowSums(matrix(steps, size)), 1e-300)
  sqrt(row_maxima(cumulative_sums(x, size)$lengths) / squares)
}

# `x` has a column per batch, and a centred row for each coordinate of each of `size`
# sequences, which vary fastest. For each sequence the result has the standardised
# `paths`, and the `memory` of the `residuals` about the means before and after the
# likeliest change.
cusum_paths <- function(x, size) {
  count <- ncol(x)
  by_sequence <- function(values) rowSums(matrix(values, size))
  sums <- cumulative_sums(x, size)
  lengths <- sums$lengths
  k <- seq_len(count - 1)
  # Near an end, one outlying batch would pass for a change and leave no residual.
  margin <- max(2, round(count / 15))
  inner <- margin:(count - margin)
  gains <- lengths[, inner, drop = FALSE] / rep(inner * (count - inner), each = size)
  change <- inner[max.col(gains, "first")]
  at <- rep_len(change, nrow(x))
  height <- sums$total[cbind(seq_len(nrow(x)), at)]
  residuals <- x + height / (count - at) -
    (col(x) <= at) * (height * count / (at * (count - at)))
  squares <- by_sequence(rowSums(residuals^2))
  products <- by_sequence(rowSums(residuals[, k, drop = FALSE] * residuals[, k + 1]))
  # A step without noise leaves no residual.
  squares <- pmax(squares, 1e-12 * by_sequence(rowSums(x^2)), 1e-300)
  memory <- pmin(pmax(products / squares, -0.5), most_memory)
  list(
    paths = sqrt(lengths / (squares * (1 + memory) / (1 - memory))),
    memory = memory, residuals = residuals
  )
}

# The number of points before the change: the search goes on in ever finer batches
# around the best end so far. `ends` count the points, which stand at `rows`.
locate_change <- function(input, basis, lags, center, rows, ends, part) {
  points <- input$points
  sums <- part$sums
  before <- 0 * part$mean
  ends <- c(0, ends)
  repeat {
    totals <- apply(rbind(before, sums), 2, cumsum)
    gain <- rowSums(totals^2) / (ends * (points - ends))
    best <- which.max(ifelse(ends > 0 & ends < points, gain, -1))
    if (all(diff(ends) == 1)) {
      return(ends[best])
    }
    window <- c(max(best - 2, 1), min(best + 2, length(ends)))
    before <- totals[window[1], ]
    ends <- unique(round(seq(ends[window[1]], ends[window[2]], length.out = 65)))
    breaks <- c(if (ends[1] == 0) 0L, rows[ends])
    moments <- lagged_moments(list(input), list(basis), lags, breaks)
    sums <- watched_sums(moments, center, part$mean)$sums
  }
}
