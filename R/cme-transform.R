# Transformations that make a column stationary. Each has a `power` (1, 0.5, or 0
# for the logarithm), the `floor` (half the least positive value) that stands in for
# values outside its domain, and the rates of three stages of a Differencer
# (src/core/smoothing.h), of which 0 leaves the stage out: the `level`, the `slope`, and the
# `season` of `period`, which is pooled over `blur` rows on each side.
# `wanders` is what wandering() found. Lone spikes higher than `spike` are missing, and
# so is a last value that is a `jump` away. `walled` says that the series comes back to zero.

no_transform <- function(spike = Inf, jump = Inf) {
  list(
    power = 1, level = 0, slope = 0, season = 0, period = 1, floor = 0, wanders = 0,
    blur = 0, spike = spike, jump = jump
  )
}

# The rows that, alone or in twos, stand out by more than `height` from the nearest observed
# rows of their run. One at an end has a single neighbour, which must be in line with its own.
lone_spikes <- function(values, runs, height) {
  rows <- which(!is.na(values))
  steps <- diff(values[rows])
  steps[findInterval(cumsum(runs), rows)] <- NA
  large <- which(abs(steps) > height)
  step <- function(offset) steps[replace(large + offset, large + offset < 1, NA)]
  returns <- function(offset) (step(offset) * sign(step(0)) < -height) %in% TRUE
  calm <- function(offset, share = 1) (abs(step(offset)) <= share * height) %in% TRUE
  # However fast a series grows, its last step is no spike.
  first <- is.na(step(-1)) & calm(1, 0.2) & calm(2)
  last <- is.na(step(1)) & calm(-1, 0.2) & calm(-2)
  twos <- large[calm(1) & returns(2) & !returns(-1)]
  rows[c(large[first], large[returns(1) | last] + 1, twos + 1, twos + 2)]
}

transform_stages <- function(transform) {
  rates <- c(transform$level, transform$slope, transform$season)
  cbind(c(1, 1, transform$period), rates, c(0, 0, transform$blur))[rates > 0, , drop = FALSE]
}

is_differenced <- function(transform) {
  transform$level + transform$slope + transform$season > 0
}

is_transformed <- function(transform) {
  transform$power != 1 || is_differenced(transform) || is.finite(transform$spike)
}

to_power <- function(values, transform) {
  if (transform$power == 1) {
    return(values)
  }
  if (transform$power == 0) {
    log(replace(values, which(values <= 0), transform$floor))
  } else {
    sqrt(pmax(values, 0))
  }
}

# With a `variance`, the mean of the result under Gaussian errors.
from_power <- function(values, transform, variance = 0) {
  if (transform$power == 1) {
    return(values)
  }
  if (transform$power == 0) {
    exp(pmin(values + variance / 2, 700))
  } else {
    pmax(values, 0)^2 + variance
  }
}

# Futures on the original scale, given the `past` of their column.
original_values <- function(futures, transform, past) {
  walled <- isTRUE(transform$walled) && !any(past < 0, na.rm = TRUE)
  if (walled) pmax(futures, 0) else from_power(futures, transform)
}

format_transform <- function(transform) {
  stage <- function(rate, whole, part) {
    if (rate == 1) whole else if (rate > 0) paste0("less a moving ", part, " (rate ", rate, ")")
  }
  steps <- c(
    if (is.finite(transform$spike)) "lone spikes dropped",
    c("logarithm", "square root")[match(transform$power, c(0, 0.5), 0)],
    stage(transform$level, "differences", "level"),
    stage(transform$slope, "differences again", "slope"),
    stage(
      transform$season, paste("differences at lag", transform$period),
      paste("season of", transform$period)
    ),
    if (transform$season > 0 && transform$blur > 0) "smoothed"
  )
  if (length(steps) == 0) "none" else paste(steps, collapse = ", ")
}

# A series on the scale of the model, with
#   series   the transformed values
#   level    the values after the power, before differences
#   base     the part of `level` at t + lag that the differences know at t
#   streak   for each row, how many complete rows of its run end there
#   left     for each row, how many rows of its run follow
working_frame <- function(series, layout, transforms, lag = 1L) {
  level <- series$values
  if (length(layout$ignored) > 0) level[, layout$ignored] <- 1
  values <- level
  base <- array(0, dim(level))
  for (j in which(vapply(transforms, is_transformed, NA))) {
    spike <- transforms[[j]]$spike
    if (is.finite(spike)) level[lone_spikes(level[, j], series$runs, spike), j] <- NA
    level[, j] <- to_power(level[, j], transforms[[j]])
    parts <- cpp_difference(
      level[, j], series$runs, transform_stages(transforms[[j]]), lag, engine_context()
    )
    values[, j] <- parts[, 1]
    base[, j] <- parts[, 2]
  }
  rows <- seq_len(nrow(values))
  place <- sequence(series$runs)
  broken <- rows - place
  if (anyNA(values)) broken <- cummax(pmax(broken, rows * !stats::complete.cases(values)))
  list(
    series = bare_series(values, series$runs, series), level = level, base = base,
    streak = rows - broken, left = rep(series$runs, series$runs) - place, lag = lag
  )
}

# The rows that end `reach` complete ones and have a complete row a lag later.
pair_rows <- function(work, reach) {
  rows <- which(work$streak >= reach & work$left >= work$lag)
  rows[work$streak[rows + work$lag] > 0]
}

# What is predicted from `rows`: see R/cme-columns.R.
pair_targets <- function(work, layout, rows) {
  later <- rows + work$lag
  ahead <- work$level[later, , drop = FALSE] - work$base[rows, , drop = FALSE]
  classes <- nrow(layout$classes)
  cbind(
    cpp_lag_terms(ahead, seq_along(rows), real_terms(layout)),
    if (classes > 0) {
      found <- class_numbers(layout, ahead)
      indicators(replace(found, is.na(found), 0), classes)
    },
    if (!is.null(layout$embedding)) {
      ends <- bare_series(ahead, length(rows), work$series)
      feature_rows(new_input(ends, layout$embedding$kernel, 1L), layout$embedding$basis)
    }
  )
}

# The rows in a season, or 1 if the runs are too short to show one.
usable_season <- function(series) {
  season <- round(series$clock$season)
  if (season > 1 && max(series$runs) >= 2 * season + 6) season else 1
}
