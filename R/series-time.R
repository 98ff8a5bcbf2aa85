# A clock gives the time between rows (`step`) in the series' own `unit`, the
# number of rows in a `season`, and in words how an index was read. If
# the input showed its times, the clock also counts their `holes`.
plain_clock <- function() {
  list(step = 1, unit = NULL, season = 1, reading = NULL)
}

ts_clock <- function(frequency) {
  list(
    step = 1 / frequency, unit = if (frequency %in% c(4, 12)) "years",
    season = frequency, reading = NULL
  )
}

common_clock <- function(clocks, labels) {
  known <- which(!vapply(clocks, is.null, NA))
  if (length(known) == 0) {
    return(plain_clock())
  }
  steps <- vapply(clocks[known], `[[`, 0, "step")
  other <- which(abs(steps / steps[1] - 1) > 0.01)
  if (length(other) > 0) {
    fail(
      "input", labels[known[other[1]]], " has a time step of ", format(steps[other[1]]),
      ", but those before it have ", format(steps[1]), "."
    )
  }
  clock <- clocks[[known[1]]]
  clock$holes <- sum(unlist(lapply(clocks, `[[`, "holes")))
  clock
}

time_classes <- c(
  "Date", "POSIXt", "yearmon", "yearqtr", "yearmonth", "yearquarter", "yearweek"
)

is_time <- function(x) inherits(x, time_classes)

# Sorts the rows of a part by `run` and `index`, and opens the holes of its grid.
place_in_time <- function(part, index, run, label) {
  if (inherits(index, "POSIXlt")) index <- as.POSIXct(index)
  if (is.character(index)) {
    fail("input", label, " has text as its index: ", telling_text(index), ".")
  }
  run <- run %||% rep(1L, length(index))
  undated <- !is.finite(as.double(index))
  check_undated(part$data, which(undated), label)
  rows <- which(!undated)
  if (length(rows) == 0) fail("input", label, " has no observations.")
  rows <- rows[order(run[rows], as.double(index)[rows])]
  index <- index[rows]
  within <- diff(run[rows]) == 0
  twin <- which(within & diff(as.double(index)) == 0)
  if (length(twin) > 0) {
    fail(
      "input", label, " has the time ", format(index[twin[1]]), " twice, in ",
      "rows ", rows[twin[1]], " and ", rows[twin[1] + 1], ".",
      hint = "For independent runs, use a list such as `split()` returns."
    )
  }
  grid <- find_grid(index, within, label)
  advances <- rep(1, length(within))
  advances[within] <- grid$advances
  places <- cumsum(c(1, advances))
  size <- places[length(places)]
  if (size > max(1e7, 20 * length(rows))) {
    widest <- which.max(advances)
    fail(
      "limit", label, " has ", counted(length(rows), "row"), " on a grid of ",
      whole_number(size), " times. The widest hole runs from ",
      format(index[widest]), " to ", format(index[widest + 1]), ".",
      hint = "Split the series into a list of runs at such holes."
    )
  }
  source <- rep(NA_integer_, size)
  source[places] <- rows
  ends <- c(which(!within), length(rows))
  starts <- c(1, ends[-length(ends)] + 1)

  part$data <- take_rows(part$data, source)
  part$runs <- as.integer(diff(c(0, places[ends])))
  part$grids <- Map(function(first, last) {
    known <- if (grid$times$kind == "trading") first:last else first
    c(grid$times, list(start = index[known]))
  }, starts, ends)
  part$clock <- if (any(within)) c(grid$clock, holes = size - length(rows))
  part$layout$places <- match(seq_along(run), source)
  part$layout$rows <- as.integer(size)
  part
}

take_rows <- function(table, rows) {
  if (is.list(table)) {
    lapply(table, `[`, rows)
  } else if (is.matrix(table)) {
    table[rows, , drop = FALSE]
  } else {
    table[rows]
  }
}

# Only an empty row may lack its time.
check_undated <- function(table, rows, label) {
  for (j in seq_len(if (length(rows) > 0) column_count(table) else 0)) {
    filled <- rows[!is_blank(take_column(table, j)[rows])]
    if (length(filled) > 0) {
      fail("input", label, " has values but no time in row ", filled[1], ".")
    }
  }
}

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
    paste(c("steps of", format(step), unit$counts), collapse = " "),
    list(kind = "even", step = if (days_to_seconds) 86400 * step else step)
  )
}

# What one unit of as.double(index) `counts`, its `size` in the unit `name` of
# the results, and the seasonal `cycles` in such units.
index_unit <- function(index) {
  unit <- function(counts, cycles, name = counts, size = 1) {
    list(counts = counts, cycles = cycles, name = name, size = size)
  }
  switch(intersect(class(index), time_classes)[1],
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

# The times of `rows` of one run, in the class of its index. Rows past the end
# continue the grid.
run_times <- function(series, run, rows) {
  grid <- series$grids[[run]]
  if (is.null(grid)) {
    return(rows)
  }
  start <- grid$start
  if (grid$kind == "even") {
    if (is.factor(start)) start <- as.integer(start)
    return(start + (rows - 1) * grid$step)
  }
  known <- as.Date(as.POSIXlt(start))
  days <- if (grid$kind == "months") {
    month_start <- function(months) {
      date <- as.POSIXlt(rep(known, length(months)))
      date$mday[] <- 1L
      date$mon <- date$mon + as.integer(months)
      as.Date(date)
    }
    months <- (rows - 1) * grid$step
    pmin(month_start(months) + (grid$day - 1), month_start(months + 1) - 1)
  } else {
    later <- known[length(known)] + seq_len(7 * max(0, rows - length(known)))
    c(known, later[((as.double(later) + 4) %% 7) %in% grid$open])[rows]
  }
  if (inherits(start, "Date")) {
    return(days)
  }
  as.POSIXct(
    paste(days, format(start[1], "%H:%M:%S")),
    tz = c(attr(start, "tzone"), "")[1]
  )
}

# Whether the input showed the time between its rows.
is_timed <- function(series) !is.null(series$clock$holes)

# The first time of a series and its last, or NULL if it has none. A ts that starts
# at 1 was never given any.
end_times <- function(series) {
  last <- length(series$runs)
  layout <- series$layouts[[1]]
  if (!is.null(series$grids[[1]]) && !is.null(series$grids[[last]]) &&
        !identical(layout$tsp[1], 1)) {
    c(run_times(series, 1, 1), run_times(series, last, series$runs[last]))
  }
}

# The number of rows of `grid` that are missing between the time `end` and the
# `start` of the piece `label`.
rows_between <- function(grid, end, start, label) {
  if (is.null(grid) || is.null(end) || is.null(start)) {
    return(0)
  }
  month <- function(time) sum(c(12, 1) * unlist(unclass(as.POSIXlt(time))[c("year", "mon")]))
  steps <- round(switch(grid$kind,
    even = (as.double(start) - as.double(end)) / grid$step,
    months = (month(start) - month(end)) / grid$step,
    trading = as.double(start > end)
  ))
  if (steps < 1 || steps > 1e7) {
    fail(
      "input", label, " starts at ", format(start), ", but the data before it end at ",
      format(end), ".",
      hint = "Pieces must follow each other, with at most 10 million steps between."
    )
  }
  steps - 1
}

# "Lag (years)", or plain "Lag" if the unit is unknown.
with_unit <- function(what, clock) {
  if (is.null(clock$unit)) what else paste0(what, " (", clock$unit, ")")
}
