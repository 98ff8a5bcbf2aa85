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

# The number of independent events behind each of the batch `sums`: Inf unless the features
# have a high kurtosis. Rare values that come in bursts count once, which shows in the sums.
batch_events <- function(input, basis, variance, sums) {
  size <- input$points / nrow(sums)
  # The longest bursts set the skewness, and are about twice as long as the variance shows.
  burst <- 2 * excess(sum(diff(sums)^2) / 2, input$points * variance) - 1
  size / burst / max(feature_kurtosis(input, variance, size, basis) - 3, 0)
}

# The standardised cumulative `path` of the batch sums, its maximum as the
# `statistic`, the `replicates` of that under the null, and its `p.value`. A batch's sum
# rests on about this many `events`.
cusum_test <- function(batches, replicates, events) {
  count <- nrow(batches$sums)
  observed <- cpp_cusum(batches$sums, most_memory)
  result <- c(batches, list(path = observed$path, statistic = observed$statistics[1]))
  if (result$statistic == 0) {
    return(c(result, list(replicates = 0, p.value = 1)))
  }
  # The leading directions have the longest memory, which sums of neighbours bring out.
  window <- abs(outer(seq_len(count), seq_len(count), "-")) <= 2
  gram <- fast_crossprod(fast_product(observed$residuals, 1 * window))
  spectrum <- pmax(eigen(gram, symmetric = TRUE, only.values = TRUE)$values, 1e-300)
  spectrum <- spectrum / sum(spectrum)
  kept <- seq_len(min(sum(cumsum(spectrum) < 0.95) + 1, 24))
  # Two fitted means, with one or two places chosen to fit, bias the correlation downwards.
  # A negative one is mostly chance, which the replicates would then take for granted.
  memories <- pmax(observed$memories, 0)
  memories <- pmin(memories + c(3, 5) * (1 + memories) / count, most_memory)
  drawn <- cpp_cusum_replicates(
    replicates, count, sqrt(spectrum[kept]), c(memories, drift_memory(count)), most_memory, events
  )
  # In the units of the first statistic, each of the four gives a critical height at each
  # level, and the lowest holds. An episode gets a fifth of the level, and a change the rest.
  heights <- Map(function(j, share) {
    ranked <- sort(drawn[, j], decreasing = TRUE)[ceiling(share * seq_len(replicates) - 1e-9)]
    ranked * result$statistic / observed$statistics[j]
  }, 1:4, c(0.8, 0.2, 0.8, 0.2))
  drawn <- do.call(pmin, heights)
  # A few events prove no more than that all of them fell in a tenth of the series.
  total <- min(events * count, 100)
  lucky <- seq_len(replicates * min(total * 0.1^(total - 1), 1))
  drawn[lucky] <- pmax(drawn[lucky], result$statistic)
  c(result, list(replicates = drawn, p.value = resampled_p_value(result$statistic, drawn)))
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
