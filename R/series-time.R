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

# The pieces of one run must also agree on whether weekends count.
piece_clock <- function(clocks, labels) {
  clock <- common_clock(clocks, labels)
  units <- vapply(clocks, function(own) own$unit %||% "", "")
  other <- which(nzchar(units) & units != (clock$unit %||% units))
  if (length(other) > 0) {
    fail(
      "input", labels[other[1]], " counts time in ", units[other[1]],
      ", but the data before it in ", clock$unit, ".",
      hint = "Give the missing times as rows of `NA`, or drop the times."
    )
  }
  clock
}

time_classes <- c(
  "Date", "POSIXt", "yearmon", "yearqtr", "yearmonth", "yearquarter", "yearweek"
)

is_time <- function(x) inherits(x, time_classes)

time_class <- function(x) intersect(class(x), time_classes)[1]

with_index <- function(part, index, run, label) {
  if (inherits(index, "POSIXlt")) index <- as.POSIXct(index)
  if (is.character(index)) {
    fail("input", label, " has text as its index: ", telling_text(index), ".")
  }
  c(part, list(index = index, run = run %||% rep(1L, length(index))))
}

# Sorts the rows of a part by its `run` and `index`, and opens the holes of its grid.
# It may take the `shared` grid: see shared_grid().
place_in_time <- function(part, label, shared) {
  index <- part[["index"]]
  if (is.null(index)) {
    return(part)
  }
  run <- part[["run"]]
  undated <- !is.finite(as.double(index))
  check_undated(part$data, which(undated), label)
  rows <- which(!undated)
  if (length(rows) == 0) fail("input", label, " has no observations.")
  check_years(index[rows], run[rows], label)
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
  grid <- shared_grid(index, within, shared) %||% find_grid(index, within, label)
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
  if (!is.null(grid$clock)) {
    part$clock <- c(grid$clock, holes = size - length(rows))
    part$clock$season <- part$season %||% grid$clock$season
  }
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
      fail(
        "input", label, " has values but no time in row ", filled[1], ".",
        hint = "Drop rows of totals or units, and see `format` in `as.Date()`."
      )
    }
  }
}

# as.Date() reads "31/12/2020" as the 20th of December of the year 31, and
# "31/12/20" likewise. Simulations that do start in year 1 have their rows in order.
check_years <- function(index, run, label) {
  day <- if (inherits(index, "Date")) 1 else if (inherits(index, "POSIXct")) 86400
  times <- as.double(index)
  if (is.null(day) || max(times) / day > as.double(as.Date("0032-01-02"))) {
    return()
  }
  dates <- as.POSIXlt(index)
  steps <- diff(times)[diff(run) == 0]
  ordered <- all(steps > 0) || all(steps < 0)
  if (all(dates$year > -1900) && (!ordered || (length(steps) > 0 && all(dates$mday %in% 19:20)))) {
    fail(
      "input", label, " has dates such as ", format(index[1]), ", all before the year 32: ",
      "the day or the month seems to have been read as the year.",
      hint = "Give their order, as in `as.Date(text, format = \"%d/%m/%Y\")`."
    )
  }
}

# The times of `rows` of one run, in the class of its index. Rows past the end
# continue the grid.
run_times <- function(series, run, rows) {
  grid <- series$grids[[run]]
  if (is.null(grid)) {
    return(rows)
  }
  start <- grid$start
  if (grid$kind == "even" && is.null(grid[["days"]])) {
    if (is.factor(start)) start <- as.integer(start)
    return(start + (rows - 1) * grid$step)
  }
  known <- as.Date(as.POSIXlt(start))
  days <- if (grid$kind == "even") {
    known + (rows - 1) * grid$days
  } else if (grid$kind == "months") {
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

# Only dates and numbers can go on an axis.
axis_times <- function(time) {
  if (inherits(time, c("yearmonth", "yearquarter", "yearweek"))) {
    as.Date(time)
  } else if (inherits(time, c("Date", "POSIXct"))) {
    time
  } else {
    as.double(time)
  }
}

# Whether the input showed the time between its rows.
is_timed <- function(series) !is.null(series$clock$holes)

# Dynamics that were learned on the series `fitted` hold at its time step only.
check_time_step <- function(series, fitted, name = "newdata") {
  day <- 86400
  units <- c(seconds = 1, days = day, "trading days" = day, weeks = 7 * day, years = 365.25 * day)
  clocks <- list(series$clock, fitted$clock)
  seconds <- unlist(lapply(clocks, function(clock) clock$step * units[clock$unit]))
  if (length(seconds) == 2 && max(seconds) > 1.1 * min(seconds)) {
    steps <- vapply(clocks, function(clock) time_span(signif(clock$step, 3), clock$unit), "")
    fail(
      "input", code(name), " has a time step of ", steps[1], ", but the fit has ", steps[2], ".",
      hint = "Put it on the grid of the fit, or drop its times to count the rows as consecutive."
    )
  }
}

# "2 days" or "1 day". The plural `unit` may be NULL.
time_span <- function(size, unit) {
  text <- format(size)
  paste(c(text, if (text == "1") sub("s$", "", unit) else unit), collapse = " ")
}

# The first time of a series and its last, or NULL if it has none. A ts that starts at 1 may
# never have been given any, so its first is NA. Its last holds only if it begins a run.
end_times <- function(series) {
  last <- length(series$runs)
  if (!is.null(series$grids[[1]]) && !is.null(series$grids[[last]])) {
    first <- if (identical(series$layouts[[1]]$tsp[1], 1)) NA else run_times(series, 1, 1)
    c(first, run_times(series, last, series$runs[last]))
  }
}

# The number of rows of `grid` that are missing between the time `end` and the
# `start` of the piece `label`.
rows_between <- function(grid, end, start, label) {
  if (is.null(grid) || is.null(end) || is.null(start) || is.na(start)) {
    return(0)
  }
  if (!identical(time_class(start), time_class(end))) {
    fail(
      "input", label, " has times of class <", class(start)[1],
      ">, but the data before it have <", class(end)[1], ">."
    )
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
