# Two series as a list of two inputs with equal runs, whose rows stand for the
# same times. `kernel` is NULL, one kernel for both or a list of two; `delays` has
# one value or two; `names` are the user's arguments.
#
# Series that both have times are cut to those they share, as in ccf(). Otherwise
# rows are paired as given, and both take the times of the one that has any.
prepare_pair <- function(x, y, kernel = NULL, delays = 1, names = c("x", "y")) {
  kernels <- pair_kernels(kernel)
  if (length(delays) > 2) reject_argument("delays", "one or two numbers", delays)
  delays <- rep_len(check_count(delays, "delays", max = 1000, single = FALSE), 2)
  pair <- align_series(as_series(x, names[1]), as_series(y, names[2]), names)
  unname(Map(series_input, pair, kernels, delays, names))
}

pair_kernels <- function(kernel) {
  if (!is.list(kernel) || is.object(kernel)) {
    return(list(kernel, kernel))
  }
  if (length(kernel) != 2) {
    reject_argument("kernel", "a kernel or a list of two", kernel)
  }
  kernel
}

align_series <- function(x, y, names) {
  refuse <- function(..., hint = NULL) {
    fail(
      "input", enumerate(code(names)), " cannot be aligned: ", ..., ".",
      hint = hint
    )
  }
  if (length(x$runs) != length(y$runs)) {
    refuse("they have ", length(x$runs), " and ", counted(length(y$runs), "run"))
  }
  y <- matched_runs(x, y) %||% refuse("their runs have different keys or orders")
  timed <- c(has_times(x), has_times(y))
  if (all(timed)) {
    rows <- lapply(seq_along(x$runs), function(run) {
      shared_rows(run_axis(x, run), run_axis(y, run), refuse)
    })
    return(list(
      keep_rows(x, lapply(rows, `[[`, 1)), keep_rows(y, lapply(rows, `[[`, 2))
    ))
  }
  if (timed[1]) y <- borrow_times(y, x)
  if (timed[2]) x <- borrow_times(x, y)
  run <- which(x$runs != y$runs)[1]
  if (!is.na(run)) {
    refuse(
      "they have ", whole_number(x$runs[run]), " and ", counted(y$runs[run], "row"),
      if (length(x$runs) > 1) paste(" in run", run),
      hint = "Give them equal lengths, or give both their times, as with `ts()`."
    )
  }
  list(x, y)
}

has_times <- function(series) all(lengths(series$grids) > 0)

# The rows of one run on a numeric axis of some `scale`: a `start` and a `step`,
# and for trading days the `times` themselves.
run_axis <- function(series, run) {
  grid <- series$grids[[run]]
  start <- grid$start
  axis <- function(scale, start, step, times = NULL) {
    list(
      scale = scale, start = start[1], step = step, times = times,
      rows = series$runs[run]
    )
  }
  days <- function() as.double(as.Date(as.POSIXlt(start)))
  if (grid$kind == "trading") {
    return(axis("days", days(), 1, days()))
  }
  if (grid$kind == "months") {
    date <- as.POSIXlt(start)
    return(axis("numbers", 1900 + date$year + date$mon / 12, grid$step / 12))
  }
  class <- time_class(start)
  if (identical(class, "POSIXt") && grid$step %% 86400 == 0) {
    return(axis("days", days(), grid$step / 86400))
  }
  start <- as.double(start)
  switch(class,
    Date = axis("days", start, grid$step),
    POSIXt = axis("seconds", start, grid$step),
    yearweek = axis("weeks", start, grid$step),
    yearmonth = axis("numbers", 1970 + start / 12, grid$step / 12),
    yearquarter = axis("numbers", 1970 + start / 4, grid$step / 4),
    axis("numbers", start, grid$step)
  )
}

# The rows of two axes that stand for the same times.
shared_rows <- function(x, y, refuse) {
  hint <- "Put them on one grid, or drop their times to pair the rows as given."
  if (x$scale != y$scale) {
    refuse("they are timed in ", x$scale, " and in ", y$scale, hint = hint)
  }
  if (abs(x$step / y$step - 1) * min(x$rows, y$rows) > 0.3) {
    refuse(
      "their time steps are ", format(x$step), " and ", format(y$step),
      hint = hint
    )
  }
  shift <- (y$start - x$start) / x$step
  if (abs(shift - round(shift)) > 0.3) {
    refuse("the times of one fall between those of the other", hint = hint)
  }
  times <- function(axis) axis$times %||% (axis$start + seq_len(axis$rows) - 1)
  partner <- if (is.null(x$times) && is.null(y$times)) {
    seq_len(x$rows) - round(shift)
  } else {
    match(times(x), times(y))
  }
  shared <- which(partner >= 1 & partner <= y$rows)
  if (length(shared) == 0) refuse("they have no time in common", hint = hint)
  list(shared, as.integer(partner[shared]))
}

# A series with times, cut to the `rows` of each run. restore_series() then gives
# the shared window of a `ts`, and otherwise NA at the rows that were dropped.
keep_rows <- function(series, rows) {
  if (all(lengths(rows) == series$runs)) {
    return(series)
  }
  taken <- unlist(Map(`+`, rows, cumsum(series$runs) - series$runs))
  sizes <- vapply(series$layouts, `[[`, 0, "rows")
  series$layouts <- Map(function(layout, before) {
    own <- taken[taken > before & taken <= before + layout$rows] - before
    if (layout$class == "ts") {
      layout$tsp[1:2] <- layout$tsp[1] + (range(own) - 1) / layout$tsp[3]
    } else {
      layout$places <- match(layout$places, own)
    }
    layout$rows <- length(own)
    layout
  }, series$layouts, cumsum(sizes) - sizes)
  series$grids <- Map(function(grid, run, own) {
    if (grid$kind == "trading" || any(diff(own) != 1)) {
      start <- run_times(series, run, own)
      open <- grid$open %||% unique(as.POSIXlt(start)$wday)
      return(list(kind = "trading", open = open, start = start))
    }
    grid$start <- run_times(series, run, own[1])
    grid
  }, series$grids, seq_along(rows), rows)
  series$values <- series$values[taken, , drop = FALSE]
  series$ranges <- cpp_column_ranges(series$values)
  series$runs <- lengths(rows)
  series
}

# Gives `series` the times of `timed`. Where an index sorted the rows of `timed` or
# opened holes between them, the rows of `series` move with them.
borrow_times <- function(series, timed) {
  places <- lapply(timed$layouts, `[[`, "places")
  sizes <- vapply(timed$layouts, `[[`, 0, "rows")
  if (identical(lengths(places), as.integer(series$runs))) {
    source <- match(seq_len(sum(sizes)), unlist(Map(`+`, places, cumsum(sizes) - sizes)))
    series$values <- series$values[source, , drop = FALSE]
    series$ranges <- cpp_column_ranges(series$values)
    series$layouts <- Map(function(own, other) {
      own$split <- NULL
      replace(own, c("places", "rows"), other[c("places", "rows")])
    }, rep_len(series$layouts, length(sizes)), timed$layouts)
    series$runs <- timed$runs
  }
  series[c("clock", "grids")] <- timed[c("clock", "grids")]
  series
}
