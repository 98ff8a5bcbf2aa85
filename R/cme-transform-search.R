# Chooses the transformations of R/cme-transform.R by held-out errors.

# Minus twice a log-likelihood, added to the score of a transformation. Plain
# differences are favoured, as an autoregression fits a unit root too well in the
# sample. The first seasons have a noisier profile than forecasts will.
transform_penalty <- function(transform, seasons) {
  startup <- function(seen) log(pmax(1, (1 - transform$season) * (1 + 1 / seen)))
  seasonal <- if (transform$season > 0) {
    2 - sum(startup(seasons) - startup(max(seasons)))
  }
  level <- if (transform$level == 1) -3 else if (transform$level > 0) 3
  sum(seasonal, level, 8 * (transform$slope > 0), 4 * (transform$power != 1))
}

# The score of held-out `errors` of one column at pairs `rows`, on its original
# scale: the mean of those from the likelihood and from the squared error.
original_score <- function(errors, transform, series, j, rows, lag) {
  truth <- series$values[rows + lag, j]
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
    column <- bare_series(series$values[, j, drop = FALSE], series$runs, series)
    choose_transform(column, if (powers) usable_powers(ranges[1:2, j]) else 1)
  })
}

usable_powers <- function(range) {
  if (range[1] < 0 || range[2] < 1.25 * range[1]) 1 else c(1, 0.5, if (range[1] > 0) 0)
}

# Coordinate descent, judged by the held-out errors of a few autoregressions.
choose_transform <- function(series, powers) {
  period <- usable_season(series)
  positive <- series$values[which(series$values > 0)]
  best <- no_transform(period, min(positive, Inf) / 2)
  score <- transform_scorer(series, best)
  if (is.null(score)) {
    return(no_transform())
  }
  options <- list(
    season = if (period > 1) c(0, 0.02, 0.15, 0.3, 0.6, 1), level = c(0, 1, 0.5, 0.2, 0.07),
    power = powers, slope = c(0, 0.1, 1)
  )
  scores <- numeric()
  for (name in rep(names(Filter(Negate(is.null), options)), 3)) {
    trials <- lapply(options[[name]], function(value) replace(best, name, value))
    trials <- Filter(function(trial) trial$slope == 0 || trial$level == 1, trials)
    keys <- vapply(trials, paste, "", collapse = " ")
    new <- !keys %in% names(scores)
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
    original_score(best, transform, series, 1, rows, 1L)
  }
}
