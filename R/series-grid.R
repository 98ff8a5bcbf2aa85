# Finds the regular grid on which a time index lies.

# A grid has the `advances` between sorted times of one run, in steps; the
# `clock`; and `times`, which with a start is what run_times() needs.
new_grid <- function(advances, step, unit, season, reading, times) {
  list(
    advances = advances, times = times,
    clock = list(step = step, unit = unit, season = season, reading = reading)
  )
}

find_grid <- function(index, within, label) {
  if (!any(within)) {
    return(list(advances = numeric(), times = list(kind = "even", step = 1)))
  }
  days <- calendar_days(index, within)
  if (is.null(days)) {
    return(even_grid(index, within, label))
  }
  gaps <- diff(as.double(days))[within]
  month_grid(days, gaps, within) %||% trading_grid(days, gaps) %||%
    even_grid(days, within, label, index)
}

# The dates of an index that has at most one time a day, so that a change of
# clocks does not break the grid.
calendar_days <- function(index, within) {
  if (inherits(index, "Date") && all(as.double(index) %% 1 == 0)) {
    return(index)
  }
  if (inherits(index, "POSIXct") &&
        min(diff(as.double(index))[within]) >= 20 * 3600) {
    local <- as.POSIXlt(index)
    days <- as.Date(local)
    gaps <- diff(as.double(days))[within]
    lateness <- diff(as.double(index))[within] / 86400 - gaps
    if (all(gaps > 0) && stats::median(abs(lateness)) < 0.05) {
      return(days)
    }
  }
  NULL
}

month_grid <- function(days, gaps, within) {
  if (min(gaps) < 25 || stats::median(gaps) < 30) {
    return(NULL)
  }
  date <- as.POSIXlt(days)
  months <- diff(12 * date$year + date$mon)[within]
  step <- min(months)
  if (step == 0 || any(abs(gaps - 30.44 * months) > 7)) {
    return(NULL)
  }
  if (any(months %% step != 0)) step <- 1
  new_grid(
    months / step, step / 12, "years", if (12 %% step == 0) 12 / step else 1,
    paste("steps of", counted(step, "month")),
    list(kind = "months", step = step, day = max(date$mday))
  )
}

trading_grid <- function(days, gaps) {
  open <- unique((as.double(days) + 4) %% 7)
  closed <- setdiff(0:6, open)
  # A day of the week counts as closed once it was passed over: a weekend at
  # least once, and any other day at least four times.
  weekend <- all(c(0, 6) %in% closed) && any(gaps >= 3)
  if (stats::median(gaps) > 2 || min(gaps) > 1 || length(closed) == 0 ||
        !(weekend || sum(gaps) >= 28)) {
    return(NULL)
  }
  new_grid(
    rep(1, length(gaps)), 1, "trading days", length(open),
    "consecutive trading days", list(kind = "trading", open = open)
  )
}

even_grid <- function(index, within, label, original = index) {
  gaps <- diff(as.double(index))[within]
  misfit <- function(step) abs(gaps / step - pmax(round(gaps / step), 1))
  step <- stats::quantile(gaps, 0.5, type = 1, names = FALSE)
  worst <- which.max(misfit(step))
  if (misfit(step)[worst] > 0.3) {
    # The typical gap fails if most times are missing. One stray time must not
    # halve the step, so the least gap has to be common.
    least <- min(gaps)
    if (max(misfit(least)) > 0.01 || mean(gaps < 1.5 * least) < 0.05) {
      at <- which(within)[worst]
      fail(
        "input", label, " is not evenly spaced in time: the step from ",
        format(original[at]), " to ", format(original[at + 1]), " is ",
        format(signif(gaps[worst] / step, 3)), " times the usual one.",
        hint = paste(
          "Put the series on a regular grid, or drop its index to count the",
          "rows as consecutive."
        )
      )
    }
    step <- least
  }
  advances <- pmax(round(gaps / step), 1)
  # Large times round their gaps, which the whole span does not.
  if (step %% 1 != 0) step <- signif(sum(gaps) / sum(advances), 10)
  unit <- index_unit(index)
  season <- unit$cycles / step
  season <- round(season[season > 1.5 & abs(season - round(season)) < 0.2])
  days_to_seconds <- inherits(index, "Date") && inherits(original, "POSIXct")
  new_grid(
    advances, step * unit$size, unit$name, c(season, 1)[1],
    paste("steps of", time_span(step, unit$counts)),
    c(
      list(kind = "even", step = if (days_to_seconds) 86400 * step else step),
      # Such times follow the local clock when it changes.
      if (days_to_seconds && length(unique(as.POSIXlt(original)$hour)) == 1) list(days = step)
    )
  )
}

# What one unit of as.double(index) `counts`, its `size` in the unit `name` of
# the results, and the seasonal `cycles` in such units.
index_unit <- function(index) {
  unit <- function(counts, cycles, name = counts, size = 1) {
    list(counts = counts, cycles = cycles, name = name, size = size)
  }
  switch(time_class(index),
    Date = unit("days", c(7, 365.25)),
    POSIXt = unit("seconds", 86400),
    yearmon = ,
    yearqtr = unit("years", 1),
    yearmonth = unit("months", 12, "years", 1 / 12),
    yearquarter = unit("quarters", 4, "years", 1 / 4),
    yearweek = unit("weeks", 52),
    unit(NULL, numeric())
  )
}

# A piece need not show the grid of the whole: a Friday and a Monday look three days apart,
# and a month may lack its weekends. It takes the `shared` grid, which has `times`, a `clock`
# and the `class` of its index. NULL if it does not lie on that, or has a longer step of its own.
shared_grid <- function(index, within, shared) {
  if (is.null(shared) || !identical(time_class(index), shared$class)) {
    return(NULL)
  }
  times <- shared$times
  if (times$kind == "even") {
    steps <- diff(as.double(index))[within] / times$step
    offsets <- steps - round(steps)
    # Jitter averages out, and another step does not.
    drifts <- length(index) > 12 && isTRUE(abs(mean(offsets)) > 0.01 + stats::mad(offsets))
    fits <- abs(offsets) <= 0.3 & !drifts
  } else {
    dates <- as.POSIXlt(index)
    gaps <- diff(as.double(as.Date(dates)))[within]
    months <- diff(12 * dates$year + dates$mon)[within]
    trading <- times$kind == "trading"
    steps <- if (trading) sign(gaps) else months / times$step
    fits <- if (trading) {
      dates$wday %in% times$open
    } else {
      steps %% 1 == 0 & abs(gaps - 30.44 * months) <= 7
    }
  }
  steps <- round(steps)
  same_step <- if (length(index) > 12) any(steps == 1) else sum(steps) <= 1e4
  if (all(fits, steps >= 1, same_step)) {
    list(advances = steps, times = times, clock = shared$clock)
  }
}

# The grid that a series has from its index, to be shared.
series_grid <- function(series) {
  grid <- series$grids[[1]]
  if (!is.null(grid) && !is.null(series$clock$reading)) {
    list(
      times = grid[names(grid) != "start"], class = time_class(grid$start),
      clock = series$clock[names(plain_clock())]
    )
  }
}

# The grid that the longest of several parts have in common.
runs_grid <- function(parts) {
  indices <- lapply(parts, `[[`, "index")
  if (sum(lengths(indices) > 0) < 2) {
    return(NULL)
  }
  indices <- indices[order(-lengths(indices))]
  before <- cumsum(lengths(indices)) - lengths(indices)
  pooled_grid(indices[before < 1000], apart = TRUE)
}

# The grid of the times in a list of `indices`, which are runs `apart` or else pieces
# of one run. NULL if there is none: the pieces then tell what is wrong with them.
pooled_grid <- function(indices, apart) {
  indices <- indices[lengths(indices) > 0]
  classes <- vapply(indices, time_class, "")
  indices <- indices[classes %in% classes[1]]
  index <- do.call(c, unname(indices))
  times <- as.double(index)
  run <- apart * rep(seq_along(indices), lengths(indices))
  rows <- order(run, times)
  rows <- rows[is.finite(times[rows])]
  rows <- rows[c(length(rows) > 0, diff(run[rows]) != 0 | diff(times[rows]) != 0)]
  within <- diff(run[rows]) == 0
  if (!any(within)) {
    return(NULL)
  }
  tryCatch(
    c(find_grid(index[rows], within, "")[c("times", "clock")], class = classes[[1]]),
    kautocov_error = function(error) NULL
  )
}
