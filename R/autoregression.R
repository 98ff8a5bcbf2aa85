# Autoregressions for the linear nulls. Their coefficients are stacked by lag, so that with
# rows as time x[t, ] = c(x[t - 1, ], x[t - 2, ], ...) %*% coefficients + noise[t, ].

# The columns of `x` at each of `lags`, side by side, with `fill` before the start
# of a run. `place` counts the rows within their runs.
lagged_columns <- function(x, lags, place, fill = NA) {
  do.call(cbind, lapply(lags, function(lag) {
    shifted <- x[pmax(seq_along(place) - lag, 1), , drop = FALSE]
    shifted[place <= lag, ] <- fill
    shifted
  }))
}

# An order that reaches `lag`, as far as the size of `x` allows.
longest_order <- function(x, runs, lag) {
  width <- ncol(x)
  min(max(24, lag), 200 %/% width, sum(!is.na(x[, 1])) %/% (4 * width + 1), max(runs) - 1)
}

# The number of observed rows that lead up to each row without a break.
unbroken_rows <- function(x, runs) {
  rows <- seq_len(nrow(x))
  pmin(sequence(runs), rows - cummax(rows * is.na(x[, 1])))
}

# The highest order up to `most` for which enough rows have an unbroken past.
unbroken_order <- function(x, runs, most) {
  place <- unbroken_rows(x, runs)
  usable <- vapply(seq_len(most), function(order) sum(place > order), 0)
  sum(usable >= pmax(3 * seq_len(most) * ncol(x), sum(place > 0) / 2))
}

# The `coefficients` of a least-squares autoregression for the centred `x`, with its order
# up to `most` chosen by corrected AIC, and its `residuals`, NA where the past is unknown.
whiten <- function(x, runs, most) {
  width <- ncol(x)
  place <- unbroken_rows(x, runs)
  none <- list(coefficients = matrix(0, 0, width), residuals = x)
  if (most == 0) {
    return(none)
  }
  used <- which(place > most)
  used <- used[unique(round(seq(1, length(used), length.out = min(length(used), 2e4))))]
  past <- do.call(cbind, lapply(seq_len(most), function(lag) x[used - lag, , drop = FALSE]))
  # A trace of a ridge keeps collinear columns and exact recursions solvable.
  ridge <- 1e-10 * length(used)
  factor <- chol(fast_crossprod(past) + diag(ridge, ncol(past)))
  now <- x[used, , drop = FALSE]
  effects <- backsolve(factor, fast_crossprod(past, now), transpose = TRUE)
  total <- crossprod(now) + diag(ridge, width)
  aic <- vapply(0:most, function(order) {
    left <- total - crossprod(effects[seq_len(order * width), , drop = FALSE])
    determinant(left)$modulus[1] + 2 * order * width^2 / (length(used) - order * width - 1)
  }, 0)
  order <- which.min(aic) - 1
  if (order == 0) {
    return(none)
  }
  coefficients <- stabilise(backsolve(factor, effects, order * width), nrow(x))
  residuals <- x
  for (lag in seq_len(order)) {
    step <- coefficients[(lag - 1) * width + seq_len(width), , drop = FALSE]
    residuals <- residuals - lagged_columns(x, lag, place) %*% step
  }
  list(coefficients = coefficients, residuals = residuals)
}

# The autoregression that has the correlations of the complete pairs of `x`, with its `order`
# from 1 to `most` chosen by AIC.
# Its noise is standard normal rows times `root`. A run is stationary from its start if the
# noise of its first `order` rows, side by side, is a standard normal row times `start`.
matched_autoregression <- function(x, runs, most) {
  width <- ncol(x)
  root <- chol(window_correlations(x, runs, most))
  misfits <- 2 * colSums(matrix(log(diag(root)), width))[-1]
  pairs <- sum(!is.na(x[, 1]))^2 / nrow(x)
  order <- which.min(misfits + 2 * seq_len(most) * width^2 / pairs)
  past <- seq_len(order * width)
  now <- order * width + seq_len(width)
  forward <- backsolve(root[past, past], root[past, now, drop = FALSE])
  coefficients <- forward[c(matrix(past, width)[, order:1]), , drop = FALSE]
  # Takes a window to the noise that gives it, when the recursion starts from zero.
  filter <- diag(length(past))
  for (time in seq_len(order - 1)) {
    earlier <- seq_len(time * width)
    filter[earlier, time * width + seq_len(width)] <- -forward[(order - time) * width + earlier, ]
  }
  list(
    order = order, coefficients = coefficients, root = root[now, now, drop = FALSE],
    start = root[past, past] %*% filter
  )
}

# The correlations among `order + 1` consecutive rows of `x`, side by side with the oldest
# first. Each lag has pairs of its own, so the estimates need not fit together, and some lags
# may have no pairs. Alternating projections find a positive definite matrix near them.
window_correlations <- function(x, runs, order) {
  width <- ncol(x)
  place <- sequence(runs)
  by_lag <- vapply(0:order, function(lag) {
    head <- lagged_columns(x, lag, place)
    paired <- !is.na(head[, 1] + x[, 1])
    head <- head[paired, , drop = FALSE]
    tail <- x[paired, , drop = FALSE]
    scales <- sqrt(outer(colSums(head^2), colSums(tail^2)))
    (sum(paired) >= 4) * crossprod(head, tail) / pmax(scales, 1e-300)
  }, diag(width))
  # For each entry of the window, its place in `by_lag`.
  time <- rep(0:order, each = width)
  column <- rep_len(seq_len(width), length(time))
  entry <- outer(seq_along(time), seq_along(time), function(i, j) {
    column[pmin(i, j)] + width * (column[pmax(i, j)] - 1 + width * abs(time[i] - time[j]))
  })
  window <- matrix(by_lag[c(entry)], length(time))
  for (round in 1:30) {
    shape <- symmetric_eigen(window)
    least <- min(shape$values)
    if (least > -1e-8 || round == 30) break
    clipped <- fast_crossprod(sqrt(pmax(shape$values, 0)) * t(shape$vectors))
    window[] <- stats::ave(c(clipped), c(entry))
  }
  window + diag(max(-least, 0) + 1e-8, length(time))
}

# The first `count` values of an autoregression on one column, after a single unit of noise.
pulse_response <- function(coefficients, count) {
  drop(cpp_autoregress(matrix(as.double(seq_len(count) == 1)), coefficients, count))
}

# The factor by which an autoregression forgets its start at each step.
decay_rate <- function(coefficients) {
  depth <- nrow(coefficients)
  if (depth == 0) {
    return(0)
  }
  companion <- cbind(coefficients, diag(1, depth, depth - ncol(coefficients)))
  max(Mod(eigen(companion, symmetric = FALSE, only.values = TRUE)$values))
}

# Damps an autoregression that would not die down within `rows` steps.
stabilise <- function(coefficients, rows) {
  depth <- nrow(coefficients)
  width <- ncol(coefficients)
  damping <- min(1, (1 - 1 / rows) / decay_rate(coefficients))
  coefficients * damping^rep(seq_len(depth / width), each = width)
}
