# Autocovariances of a few features at many lags, and their Fourier transforms.

# Parzen's weights at lags 0 to `window` - 1.
parzen <- function(window) {
  u <- (seq_len(window) - 1) / window
  ifelse(u <= 0.5, 1 - 6 * u^2 * (1 - u), 2 * (1 - u)^3)
}

# The sum of values[h + 1, ] exp(-i w h), with lag 0 halved, at the frequencies from
# 0 to pi among `size` around the circle.
half_transform <- function(values, size) {
  values <- as.matrix(values)
  values[1, ] <- values[1, ] / 2
  stats::mvfft(pad_rows(values, size))[seq_len(size / 2 + 1), , drop = FALSE]
}

pad_rows <- function(values, size) rbind(values, matrix(0, size - nrow(values), ncol(values)))

# The spectrum of a symmetric sequence, given from lag 0.
cosine_sums <- function(values, size) 2 * Re(half_transform(values, size)[, 1])

# The relative variance of a scalar estimate by frequency, which doubles at the ends.
window_variance <- function(window, size, points) {
  sums <- cosine_sums(parzen(window)^2, size)
  doubled <- (2 * (seq_along(sums) - 1)) %% size
  (sums[1] + sums[pmin(doubled, size - doubled) + 1]) / points
}

# The runs are laid end to end, with `gap` empty times between them, and cut into
# blocks. Returns the first time of each block, counting from 0, and their `size`.
time_blocks <- function(input, gap, most = 2^14) {
  span <- row_count(input) + gap * (length(input$series$runs) - 1)
  size <- ceiling(span / ceiling(span / max(most, 8 * gap)))
  list(from = seq(0, span - 1, by = size), size = size)
}

# The components of a projection at `size` such times from `from` on: `values`, which
# are 0 where there is no point, and the `rows` of the series, which are NA there.
timeline_values <- function(projection, input, gap, from, size) {
  runs <- as.double(input$series$runs)
  before <- cumsum(runs) - runs
  starts <- before + gap * (seq_along(runs) - 1)
  times <- from + seq_len(size) - 1
  run <- pmax(findInterval(times, starts), 1)
  offset <- times - starts[run]
  inside <- which(offset >= 0 & offset < runs[run])
  values <- matrix(0, size, ncol(projection$matrix))
  rows <- rep(NA_real_, size)
  if (length(inside) > 0) {
    rows[inside] <- before[run[inside]] + offset[inside] + 1
    values[inside, ] <- feature_rows(
      input, projection$basis, projection$center, projection$matrix,
      rows[inside[1]], rows[inside[length(inside)]]
    )
    absent <- which(is.na(values[, 1]))
    values[absent, ] <- 0
    rows[absent] <- NA
  }
  list(values = values, rows = rows)
}

# What turns sums over `pairs` pairs, at lags from 0 up, into autocovariances: the
# divisor is the length of the series, had it no gaps.
pair_weights <- function(input, pairs) {
  lengths <- pmax(input$series$runs - input$delays + 1, 0)
  # Entry h + 1 counts the runs that have a pair at lag h.
  reaching <- rev(cumsum(rev(as.double(tabulate(pmin(lengths, length(pairs)), length(pairs))))))
  possible <- sum(lengths) - c(0, cumsum(reaching))[seq_along(pairs)]
  ifelse(pairs > 0.5, possible / sum(lengths) / pairs, 0)
}

# A row for each lag below `window`, with the entries of the components' C(h). Each
# block is a series of its own under the linear kernel, whose last column counts pairs.
# The attribute `weights` has their pair_weights().
feature_autocovariances <- function(input, projection, window) {
  width <- ncol(projection$matrix) + 1
  blocks <- time_blocks(input, window, 2^21 / width)
  lags <- seq_len(window) - 1L
  sums <- 0
  for (from in blocks$from) {
    part <- timeline_values(projection, input, window, from, blocks$size + window)
    block <- new_input(as_series(cbind(part$values, !is.na(part$rows))), linear_kernel(), 1L)
    basis <- natural_basis(block, width)
    moments <- do.call(c, lapply(split(lags, lags %/% 256L), function(batch) {
      lagged_moments(list(block), list(basis), batch, breaks = c(0, blocks$size))[[1]]
    }))
    sums <- sums + vapply(moments, function(at) {
      at$n * as.vector(operator_matrix(at, FALSE))
    }, numeric(width^2), USE.NAMES = FALSE)
  }
  own <- outer(seq_len(width) < width, seq_len(width) < width, "&")
  weights <- pair_weights(input, sums[width^2, ])
  structure(t(sums[own, , drop = FALSE]) * weights, weights = weights)
}

# What gaps do to the noise of a spectrum. They spread each frequency over the others, which
# adds a `level`, and the estimate is as good as one from `points` without gaps. `weights` are
# pair_weights(), and `lagged` is the windowed trace by lag.
gap_noise <- function(input, weights, lagged, size) {
  if (missing_count(input) == 0) {
    return(list(level = 0, points = input$points))
  }
  # The chance that a point has a partner at each lag.
  chances <- ifelse(weights > 0, weights[1] / weights, 0)
  later <- utils::tail(chances, ceiling(length(chances) / 2))
  distant <- max(mean(later), input$points / row_count(input))
  list(
    level = pmax(cosine_sums(lagged * pmax(chances / distant - 1, 0), size), 0),
    points = input$points / distant
  )
}

# The bias by frequency of a window that ends with the runs. The windowed trace `lagged` is
# compared with one that has no taper, of the window or of the runs, over the first half.
cut_window_bias <- function(input, lagged, size) {
  window <- length(lagged)
  runs <- pair_weights(input, rep(1, window))
  cosine_sums(lagged * (1 - 1 / (parzen(window) * pmax(runs, 0.5))), size)
}

# The windowed trace, by lag, of the features beyond the `leading` ones. An excerpt
# gives their autocorrelation, under a window that suits its length.
remaining_trace <- function(input, leading, window) {
  variance <- leading$variance - sum(leading$values)
  trace <- c(max(variance, 0), numeric(window - 1))
  share <- variance / leading$variance
  if (share <= 1e-9) {
    return(trace)
  }
  size <- if (share > 0.01) 2048 else 512
  excerpt <- excerpt_input(input, size + 4 * (input$delays - 1), pieces = 4)
  if (excerpt$points < 2) {
    return(trace)
  }
  reach <- if (excerpt$points < input$points) min(window, size / 8) else window
  rows <- point_rows(excerpt)
  points <- input_points(excerpt, rows)
  spec <- kernel_spec(excerpt, choose_origin(excerpt))
  scores <- projected_rows(leading$projection, excerpt)[rows, , drop = FALSE]
  gram <- run_engine(cpp_gram, spec, points, points) - fast_product(scores, t(scores))
  means <- colMeans(gram)
  times <- padded_times(excerpt$series$runs, reach)[rows]
  places <- replace(integer(max(times) + reach), times, seq_along(times))
  sums <- vapply(seq_len(reach) - 1L, function(lag) {
    head <- which(places[times + lag] > 0)
    tail <- places[times[head] + lag]
    c(length(head), sum(gram[cbind(tail, head)] - means[head] - means[tail] + mean(means)))
  }, numeric(2))
  own <- sums[2, ] * pair_weights(input, sums[1, ]) * parzen(reach)
  if (own[1] > 0) trace[seq_len(reach)] <- variance * own / own[1]
  trace
}

# Lepski's rule: the shortest window whose trace lies within the simultaneous bands
# of all longer ones. That leaves as much bias as the bands can hide, hence the 4.
choose_window <- function(input, leading) {
  most <- max(2, min(2048, input$points %/% 3, longest_lag(input) + 1))
  if (most <= 32) {
    return(as.integer(most))
  }
  windows <- ceiling(most / 2^(floor(log2(most / 6)):0))
  lagged <- rough_trace(input, leading$projection, most)
  size <- 4 * stats::nextn(most)
  concentration <- pilot_concentration(input, leading$projection)
  # The cube root of a chi-squared variable is nearly normal.
  roots <- lapply(windows, function(window) {
    pmax(cosine_sums(lagged[seq_len(window)] * parzen(window), size), 1e-300)^(1 / 3)
  })
  margins <- lapply(windows, function(window) {
    variance <- concentration * window_variance(window, size, input$points)
    stats::qnorm(1 - 0.01 / window) * sqrt(variance) / 3
  })
  agrees <- function(i) {
    all(vapply(seq(i, length(windows)), function(j) {
      all(abs(roots[[j]] / roots[[i]] - 1) <= margins[[j]])
    }, NA))
  }
  as.integer(min(4 * windows[Position(agrees, seq_along(windows))], most))
}

# The noise of the trace grows with the squared norm of the operator over its squared
# trace. This is the largest such ratio under a short window, which is at most 1.
pilot_concentration <- function(input, projection) {
  lagged <- feature_autocovariances(excerpt_input(input, 2^14), projection, 16)
  axes <- spectral_axes(parzen(16) * lagged, 32, 1)
  max(axes$squares / axes$trace^2, 1 / ncol(projection$matrix), na.rm = TRUE)
}

# The trace of the components' lagged sums, without the pairs that span two blocks.
rough_trace <- function(input, projection, window) {
  blocks <- time_blocks(input, window)
  size <- stats::nextn(blocks$size + window)
  power <- 0
  for (from in blocks$from) {
    values <- timeline_values(projection, input, window, from, blocks$size)$values
    waves <- stats::mvfft(pad_rows(values, size))
    power <- power + rowSums(Re(waves)^2 + Im(waves)^2)
  }
  Re(stats::fft(power))[seq_len(window)]
}
