# Chooses the transformations of R/cme-transform.R by held-out errors.

# The share of the variance that lies between five stretches of time.
share_between <- function(values) {
  ends <- unique(ceiling(length(values) * (1:5) / 5))
  values <- values - mean(values)
  sums <- diff(c(0, cumsum(values)[ends]))
  sum(sums^2 / diff(c(0, ends))) / (sum(values^2) + 1e-300)
}

# That share of a column less its season: about 0.8 for a random walk, and small
# without a trend. `place` counts the rows of each run.
wandering <- function(values, place, period) {
  known <- !is.na(values)
  share_between(values[known] - stats::ave(values[known], place[known] %% period))
}

# Minus twice a log prior, which matters for short series only. One-step errors
# hardly tell a trend from a slow return to the mean, so differences are favoured as
# far as the series `wanders`. The `seasons` before each pair make up for a profile
# that is noisier in the first seasons than it will be in forecasts.
transform_penalty <- function(transform, seasons) {
  startup <- function(seen) log(pmax(1, 0.85 * (1 + 1 / (seen * (1 + transform$blur)))))
  seasonal <- if (transform$season > 0) {
    2 + 2 * (transform$season %in% c(0.02, 1)) - sum(startup(seasons) - startup(max(seasons)))
  }
  trend <- -4 * stats::qlogis(min(max(transform$wanders, 0.08), 0.95))
  level <- if (transform$level > 0) {
    trend + 2 * (transform$level < 1)
  } else {
    min(0, trend) * transform$season / 2
  }
  sum(seasonal, level, 6 * (transform$slope > 0), c(2, 3, 0)[1 + 2 * transform$power])
}

# The score of held-out `errors` of one column at pairs `rows`, on its original
# scale: the mean of those from the likelihood and from the squared error.
original_score <- function(errors, transform, series, j, rows) {
  truth <- series$values[rows + 1, j]
  tiny <- 1e-14 * mean((truth - mean(truth))^2) + 1e-300
  count <- length(errors)
  score <- count * log(mean(errors^2) + tiny)
  if (transform$power != 1) {
    predicted <- from_power(to_power(truth, transform) - errors, transform)
    safe <- pmax(truth, transform$floor)
    slopes <- if (transform$power == 0) 1 / safe else 0.5 / sqrt(safe)
    spread <- mean(errors^2) * exp(-2 * mean(log(slopes)))
    score <- count * (log(spread + tiny) + log(mean((truth - predicted)^2) + tiny)) / 2
  }
  seasons <- pmax(1, (sequence(series$runs)[rows] - 1) %/% transform$period)
  score + transform_penalty(transform, seasons)
}

# A transformation for each column, of which only the `free` ones get any.
# `ranges` are those of the whole series.
choose_transforms <- function(series, free, ranges, powers) {
  lapply(seq_len(ncol(series$values)), function(j) {
    if (!j %in% free || ranges[1, j] >= ranges[2, j]) {
      return(no_transform())
    }
    values <- series$values[, j, drop = FALSE]
    jump <- jump_height(values[, 1], series$runs, usable_season(series))
    spike <- spike_height(values[, 1], series$runs, ranges[1:2, j], jump)
    values[lone_spikes(values[, 1], series$runs, spike)] <- NA
    usable <- if (powers) usable_powers(values, ranges[1:2, j]) else 1
    transform <- choose_transform(bare_series(values, series$runs, series), usable)
    replace(transform, c("spike", "jump"), list(spike, jump))
  })
}

# The height from which a step is out of line. A spike must not set it itself.
jump_height <- function(values, runs, period) {
  steps <- sort(abs(diff(values)))
  steps <- utils::head(steps, max(3, length(steps) - 2))
  height <- 20 * stats::quantile(steps, 0.95, names = FALSE)
  if (!isTRUE(height > 0)) {
    return(Inf)
  }
  rows <- lone_spikes(values, runs, height)
  # A peak that comes back with the season is no error. A year is not whole weeks.
  peaks <- rows[rows %in% outer(rows, c(period + -1:1, -period + -1:1), "+")]
  if (period > 4 && length(peaks) >= max(2, length(rows) / 2)) {
    height <- 3 * max(abs(values[peaks] - stats::median(values, na.rm = TRUE)))
  }
  height
}

# One gross error would decide every least-squares fit. So the `height` of a jump counts if
# the sample has a few spikes, or if the `range` of the whole series suggests that it missed one.
spike_height <- function(values, runs, range, height) {
  if (is.infinite(height)) {
    return(Inf)
  }
  count <- length(lone_spikes(values, runs, height))
  unseen <- max(abs(range - range(values, na.rm = TRUE)))
  if (count > 0 || unseen > max(height, 3 * diff(range(values, na.rm = TRUE)))) height else Inf
}

# A series with many zeros keeps its scale, on which forecasts can have them too.
usable_powers <- function(values, range) {
  plain <- range[1] < 0 || range[2] < 1.25 * range[1] || mean(values == 0, na.rm = TRUE) > 0.1
  if (isFALSE(plain)) c(1, 0.5, if (range[1] > 0) 0) else 1
}

value_floor <- function(values) min(values[which(values > 0)], Inf) / 2

# Coordinate descent, judged by the held-out errors of a few autoregressions.
choose_transform <- function(series, powers) {
  period <- usable_season(series)
  best <- no_transform()
  best$period <- period
  best$floor <- value_floor(series$values)
  best$wanders <- wandering(series$values, sequence(series$runs), period)
  score <- transform_scorer(series, best)
  if (is.null(score)) {
    return(no_transform())
  }
  seasons <- if (period > 1) c(0, 0.02, 0.15, 0.3, 0.6, 1) else 0
  blur <- if (period >= 8) min(30, ceiling(period / 24)) else 0
  moves <- list(
    expand.grid(level = c(0, 1, 0.5), season = intersect(seasons, c(0, 0.15, 0.6))),
    list(power = powers), list(power = powers, level = 1),
    expand.grid(power = powers, level = 1, season = intersect(seasons, c(0, 0.3))),
    list(season = seasons),
    list(level = c(0, 1, 0.5, 0.2, 0.07)),
    list(slope = c(0, 0.1, 1)), list(blur = c(0, blur)),
    list(blur = blur, level = 0, season = min(0.15, max(seasons)))
  )
  scores <- numeric()
  for (move in rep(moves, 2)) {
    trials <- c(list(best), .mapply(function(...) utils::modifyList(best, list(...)), move, NULL))
    trials <- Filter(function(trial) trial$slope == 0 || trial$level == 1, trials)
    keys <- vapply(trials, paste, "", collapse = " ")
    new <- !keys %in% names(scores) & !duplicated(keys)
    scores[keys[new]] <- vapply(trials[new], score, 0)
    best <- trials[[which.min(scores[keys])]]
  }
  best
}

# A function that scores a transformation of one column, always on the same pairs.
# NULL if there are too few.
transform_scorer <- function(series, none) {
  period <- none$period
  layout <- list(numbers = 1L, angles = integer(), classes = matrix(0, 0, 0))
  frame <- function(transform) working_frame(series, layout, list(transform))
  strictest <- frame(utils::modifyList(none, list(level = 1, slope = 1, season = 1 * (period > 1))))
  reach <- min(13, longest_reach(strictest, 8))
  rows <- pair_rows(strictest, reach)
  if (length(rows) < 4) {
    return(NULL)
  }
  folds <- time_folds(rows, 1L, reach)
  orders <- unique(pmin(c(1, 3, 13), reach))
  function(transform) {
    values <- frame(transform)$series$values
    values <- values - mean(values, na.rm = TRUE)
    values[is.na(values)] <- 0
    seasonal <- if (period > 1 && transform$season == 0) c(period, period + 1)
    errors <- unlist(lapply(orders, function(order) {
      terms <- lagged_terms(new_terms("value", 1), union(seq_len(order), seasonal))
      penalties <- outer(rep(mean(values^2), nrow(terms)), c(10, 1e-8))
      cpp_held_out(
        cpp_lag_terms(values, rows, terms), values[rows + 1L, , drop = FALSE],
        penalties, folds, TRUE, FALSE, engine_context()
      )
    }), recursive = FALSE)
    best <- errors[[which.min(vapply(errors, function(error) sum(error^2), 0))]]
    # A transformation that leaves a trend or a strong season would forecast it badly.
    trending <- share_between(values[rows]) > if (is_differenced(transform)) 0.7 else 0.8
    repeating <- length(seasonal) > 0 &&
      sum(values[rows] * values[rows - period]) > 0.75 * sum(values[rows]^2)
    original_score(best, transform, series, 1, rows) + 8 * (trending + repeating)
  }
}
