#' What counts as a series
#'
#' Every fitting function reads its series in the same way. Rows are time.
#'
#' @section Classes:
#' A series is a numeric or logical vector or matrix, a factor, a `ts`, `zoo`
#' or `xts` object, a data frame or a tsibble. `I(list(...))` is a series of
#' arbitrary objects, for [custom_kernel()].
#'
#' A series too large for memory is described by [series_chunks()].
#'
#' A plain list of these holds independent runs with the same columns, and so do
#' the keys of a tsibble, whose values name the runs, joined by `/`. No pair of
#' observations spans two runs.
#'
#' Factors and logicals are categories; an empty label is missing. Text is an
#' error, as it is usually a date or a number that was not read as one, unless
#' [delta_kernel()] or [custom_kernel()] covers it. Columns that hold nothing
#' but `NA` are dropped. A column with a few values that differ by round-off, as
#' `diff(seq(0, 50, 0.1))` has, counts as constant.
#'
#' @section Missing values:
#' A row with `NA` or `NaN` in a column that the kernel uses is missing. It
#' keeps its place in time: lag \eqn{h} uses the pairs \eqn{(X_t, X_{t+h})} of
#' which both members are observed. An infinite value is an error.
#'
#' @section Time:
#' The index of a `zoo`, `xts` or tsibble object, or the one `Date` or `POSIXct`
#' column of a data frame, puts the rows in order. Duplicate times are an
#' error. Printed results say how the index was read:
#'
#' * Dates a whole number of months apart are a calendar grid, timed in years.
#' * Daily dates that never fall on some day of the week are trading days, and
#'   count as consecutive.
#' * Any other index must lie on a regular grid, to within 30% of a step. Holes
#'   in a grid are missing values. With its holes a grid may have 10 million
#'   points, or 20 times the number of rows if that is more.
#'
#' A run, a chunk or new data of up to 12 rows takes the grid of the other runs,
#' the first chunks or the fit, if its times lie on that grid.
#'
#' Arguments count lags in observations. Results also give them in the series'
#' own unit of time.
#'
#' @section Delay vectors:
#' With `delays = d` the observation at time \eqn{t} is
#' \eqn{(X_t, X_{t-1}, \ldots, X_{t-d+1})}, which needs all its members. Delay
#' vectors overlap, so even white noise is dependent at lags below `d`.
#'
#' @examples
#' kernel_autocov(c(1, 2, NA, 4, 5, 6), lag = 1)$n
#' kernel_autocov(list(sin(1:30), cos(1:20)), lag = 1)$n
#' @name kautocov-series
NULL

# The one converter for every input class. The result has
#   values   a double matrix with the runs stacked; categories are codes
#   runs     their lengths
#   columns  names, kinds and levels: see encode_columns()
#   ranges   by column: the least value, the largest, the count of NA, and the
#            rows of the first two
#   form     "vector", "matrix" or "frame", as a custom kernel receives it
#   clock    the time between rows: see plain_clock()
#   grids    for each run, its times: see run_times()
#   layouts  for each element of the input, what restore_series() needs
# `like` is a series whose columns this one must have. `grid` is for parts with times: see
# shared_grid(). It is evaluated only if there are such. A `chunk` keeps its empty columns,
# which other chunks may fill.
as_series <- function(x, name = "x", like = NULL, label = code(name),
                      chunk = FALSE, grid = series_grid(like) %||% runs_grid(parts)) {
  if (missing(x)) fail("argument", label, " is missing, with no default.")
  listed <- is.list(x) && !is.object(x)
  if (listed && length(x) == 0) fail("input", label, " has no runs.")
  parts <- if (listed) read_runs(x, label) else list(read_part(x, label))
  labels <- if (length(parts) > 1) paste("Run", seq_along(parts), "of", label) else label
  parts <- Map(function(part, label) place_in_time(part, label, grid), parts, labels)
  if (!chunk) parts <- lapply(parts, drop_empty, like$columns)
  encoded <- encode_columns(parts, label, like$columns, labels, chunk)
  series <- list(
    values = encoded$values,
    runs = unlist(lapply(parts, `[[`, "runs")),
    columns = encoded$columns,
    ranges = encoded$ranges,
    form = like$form %||% parts[[1]]$form,
    clock = common_clock(lapply(parts, `[[`, "clock"), labels),
    grids = do.call(c, lapply(parts, `[[`, "grids")),
    layouts = lapply(parts, `[[`, "layout"),
    listed = listed,
    run.names = if (listed) names(x)
  )
  check_finite(series, label)
  series
}

read_runs <- function(runs, label) {
  if (length(runs) > 1 && all(lengths(runs) == 1 & !vapply(runs, is.list, NA))) {
    fail(
      "input", label, " is a list of single values.",
      hint = paste(
        "A list holds independent runs. For one series use `unlist()`,",
        "or `I()` if its elements are objects for a custom kernel."
      )
    )
  }
  # Thousands of short runs are common, and bare ones need no closer look.
  shapes <- unique(lapply(runs, function(run) {
    if (is.numeric(run) && !is.object(run)) list(dim(run)[-1], colnames(run))
  }))
  if (length(shapes) == 1 && length(shapes[[1]]) > 0 &&
        length(shapes[[1]][[1]]) <= 1) {
    stacked <- if (is.matrix(runs[[1]])) {
      do.call(rbind, runs)
    } else {
      unlist(runs, use.names = FALSE)
    }
    part <- read_part(stacked, label)
    part$runs <- vapply(runs, NROW, 0L, USE.NAMES = FALSE)
    part$layout$split <- part$runs
    part$grids <- vector("list", length(runs))
    return(list(part))
  }
  lapply(seq_along(runs), function(i) {
    read_part(runs[[i]], paste("Run", i, "of", label))
  })
}

# One element of the input. `data` is a numeric matrix or a list of columns. If it
# has an `index`, and perhaps a `run` for each row, place_in_time() is still to come.
read_part <- function(x, label) {
  if (inherits(x, "kautocov_chunks")) {
    fail(
      "input", label, " is in chunks, but has to be in memory here.",
      hint = "See `help(\"series_chunks\")` for what takes chunks."
    )
  }
  if (inherits(x, "zoo")) {
    return(read_zoo(x, label))
  }
  if (is.data.frame(x)) {
    return(read_frame(x, label))
  }
  objects <- is.list(x) && inherits(x, "AsIs")
  if (!(objects || is_plain_data(x)) || length(dim(x)) > 2) {
    fail(
      "input", label, " is not a series: it is ", describe_value(x), ".",
      hint = "See `help(\"kautocov-series\")` for the classes that are."
    )
  }
  part <- new_part(split_columns(x), NROW(x), x, list(class = "plain"))
  if (stats::is.ts(x)) {
    tsp <- stats::tsp(x)
    part$layout <- list(class = "ts", rows = NROW(x), tsp = tsp)
    part$clock <- ts_clock(tsp[3])
    part$grids <- list(list(kind = "even", start = tsp[1], step = 1 / tsp[3]))
  }
  part
}

is_plain_data <- function(x) {
  is.numeric(x) || is.logical(x) || is.factor(x) || is.character(x) ||
    inherits(x, "difftime")
}

new_part <- function(data, rows, x, layout) {
  form <- if (is.matrix(x)) "matrix" else "vector"
  list(
    data = data, runs = rows, form = if (is.data.frame(x)) "frame" else form,
    clock = NULL, grids = list(NULL), layout = c(layout, rows = rows)
  )
}

split_columns <- function(x) {
  if (is.numeric(x) && (!is.object(x) || stats::is.ts(x))) {
    return(x)
  }
  if (!is.matrix(x)) {
    return(list(x))
  }
  columns <- lapply(seq_len(ncol(x)), function(j) x[, j])
  stats::setNames(columns, colnames(x))
}

read_zoo <- function(x, label) {
  class <- if (inherits(x, "xts")) "xts" else "zoo"
  loadNamespace(class)
  data <- zoo::coredata(x)
  index <- zoo::index(x)
  layout <- list(class = class, index = index, frequency = attr(x, "frequency"))
  part <- new_part(split_columns(data), NROW(data), data, layout)
  if (is.numeric(index) && !is.object(index)) part$season <- layout$frequency
  with_index(part, index, NULL, label)
}

read_frame <- function(x, label) {
  columns <- as.list(x)
  is_tsibble <- inherits(x, "tbl_ts")
  keys <- if (is_tsibble) tsibble::key_vars(x)
  index <- if (is_tsibble) {
    match(tsibble::index_var(x), names(x))
  } else {
    which(vapply(columns, is_time, NA))
  }
  if (length(index) > 1) {
    fail(
      "input", label, " has several time columns: ",
      enumerate(code(names(x)[index])), ".",
      hint = "Keep the one that orders the rows."
    )
  }
  own <- c(match(keys, names(x)), index)
  layout <- list(
    class = if (is_tsibble) "tsibble" else "frame",
    own = columns[own], keys = keys, tibble = inherits(x, "tbl_df")
  )
  data <- flatten_columns(columns[setdiff(seq_along(columns), own)])
  if (length(data) == 0 && length(index) == 1 && nrow(x) > 0) {
    fail(
      "input", label, " has no column of values beside its times.",
      hint = "If it was read from a file, see `sep` in `read.csv()`."
    )
  }
  part <- new_part(data, nrow(x), x, layout)
  if (length(index) == 0) {
    return(part)
  }
  run <- if (length(keys) > 0) {
    groups <- tsibble::key_rows(x)
    rep(seq_along(groups), lengths(groups))[order(unlist(groups))]
  }
  with_index(part, columns[[index]], run, label)
}

# A matrix in a data frame is several columns.
flatten_columns <- function(columns) {
  pieces <- Map(function(column, name) {
    if (length(dim(column)) != 2) {
      return(stats::setNames(list(column), name))
    }
    inner <- as.list(as.data.frame(unclass(column)))
    suffix <- if (length(inner) > 1) paste0(".", seq_along(inner))
    stats::setNames(inner, paste0(name, suffix))
  }, columns, names(columns) %||% character(length(columns)))
  do.call(c, unname(pieces)) %||% list()
}

check_finite <- function(series, label) {
  infinite <- series$ranges[1, ] == -Inf | series$ranges[2, ] == Inf
  if (any(infinite)) {
    j <- which(infinite)[1]
    row <- which(is.infinite(series$values[, j]))[1]
    column <- if (ncol(series$values) > 1) {
      paste0(", ", column_label(series$columns, j))
    }
    fail(
      "input", label, " has an infinite value at ",
      input_position(series, row), column, ".",
      hint = "Use `NA` for a missing value."
    )
  }
}

# Coded `values` in `runs`, with the columns and the clock of the series `like`.
bare_series <- function(values, runs, like) {
  list(
    values = values, runs = as.integer(runs), columns = like$columns,
    ranges = cpp_column_ranges(values), form = like$form, clock = like$clock,
    grids = vector("list", length(runs)),
    layouts = list(list(class = "plain", rows = nrow(values))), listed = FALSE
  )
}
