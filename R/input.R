# An input is a series as a kernel sees it:
#   series   from as_series()
#   kernel   with its bandwidths resolved
#   delays   the rows in a delay vector
#   missing  the rows with NA in a column that the kernel uses
#   points   the number of complete delay vectors
# A fit keeps its input. If its rows are not in memory, see is_stored().

new_input <- function(series, kernel, delays) {
  used <- used_columns(kernel, series)
  gappy <- used[series$ranges[3, used] > 0]
  missing <- if (length(gappy) > 0) {
    which(!stats::complete.cases(series$values[, gappy]))
  }
  input <- list(
    series = series, kernel = kernel, delays = delays,
    missing = missing %||% integer()
  )
  input$points <- cpp_point_count(input)
  input
}

# The input of a fit. `x` is what the user gave, under the argument `name`.
prepare_input <- function(x, kernel = NULL, delays = 1, name = "x") {
  delays <- check_count(delays, "delays", max = 1000)
  sources <- if (!missing(x)) chunk_sources(x)
  if (!is.null(sources)) {
    return(chunked_input(sources, kernel, delays, name))
  }
  series_input(as_series(x, name), kernel, delays, name)
}

# The same, for a series that was read already.
series_input <- function(series, kernel = NULL, delays = 1L, name = "x") {
  if (all(series$ranges[3, ] == nrow(series$values))) {
    fail("input", code(name), " has no observations: every value is missing.")
  }
  series <- without_round_off(series)
  input <- new_input(series, complete_kernel(kernel, series, name), delays)
  if (point_dimension(input) > 1e5) {
    fail(
      "limit", "An observation has ", whole_number(point_dimension(input)),
      " coordinates (columns times `delays`), above the limit of 100,000."
    )
  }
  if (input$points < 2) {
    fail(
      "input", code(name), " has ",
      counted(input$points, "complete observation"),
      if (delays > 1) paste0(" with `delays = ", delays, "`"),
      ", but at least 2 are needed.",
      hint = emptiest_column(input)
    )
  }
  if (length(varying_columns(input)) == 0) {
    fail("input", code(name), " is constant, so it has no dependence to measure.")
  }
  notice_counter(input, name)
  check_underflow(input, name)
  input$kernel <- resolve_bandwidths(input)
  check_custom_kernels(input)
  input
}

# A column such as diff(seq(0, 50, 0.1)) is constant but for round-off, which standardising
# would blow up. It has few values, which agree to nine digits and six decimals.
without_round_off <- function(series) {
  least <- series$ranges[1, ]
  spans <- series$ranges[2, ] - least
  for (j in which(spans > 0 & spans < pmin.int(1e-9 * abs(least), 1e-6))) {
    column <- series$values[, j]
    if (length(unique(column)) <= min(64, length(column) / 4)) {
      series$values[!is.na(column), j] <- series$ranges[2, j] <- least[j]
    }
  }
  series
}

# In words, the column that lacks the most values, if there are several.
emptiest_column <- function(input) {
  series <- input$series
  used <- used_columns(input$kernel, series)
  j <- used[which.max(series$ranges[3, used])]
  if (length(used) > 1 && series$ranges[3, j] > 0) {
    paste0("The most values are missing in ", column_label(series$columns, j), ".")
  }
}

# Row numbers and times that were saved with the data would pass for a trend. They
# may repeat, and start again with each run or chunk.
notice_counter <- function(input, name) {
  series <- input$series
  if (length(series$columns$names) < 2) {
    return()
  }
  pattern <- paste0(
    "^(X|X[.]1|[.]{3}1|Unnamed.*)$|",
    "^(?i:t|time|timestamp|date|datetime|day|year|index|id|row|step)$"
  )
  suspects <- grep(pattern, series$columns$names, perl = TRUE)
  used <- if (length(suspects) > 0) used_columns(input$kernel, series)
  for (j in intersect(suspects, if (length(used) > 1) used)) {
    column <- series$values[seq_len(min(nrow(series$values), 1e5)), j]
    steps <- sign(diff(column[!is.na(column)]))
    moves <- sum(steps != 0)
    if (series$columns$kinds[j] == "numeric" && moves > 1 && abs(sum(steps)) > 0.8 * moves) {
      notice(
        "Column ", code(series$columns$names[j]), " of ", code(name), " looks like a row ",
        "number or a time, but counts as data. If it is not data, drop it."
      )
    }
  }
}

# Kernels without a bandwidth raise the data's scale to the fourth power or more.
check_underflow <- function(input, name) {
  ranges <- input$series$ranges[, varying_columns(input), drop = FALSE]
  spread <- max(ranges[2, ] - ranges[1, ])
  types <- if (spread < 1e-60) leaf_types(input$kernel)
  if (any(types %in% unbounded_types)) {
    fail(
      "input", code(name), " varies by only ", format(spread), ", so the kernel underflows.",
      hint = "Rescale the series."
    )
  }
}

# New data under the kernel and the columns of a fit's input. Its levels extend
# those of the fit, so that the pivots keep their codes.
newdata_input <- function(input, newdata, name = "newdata") {
  sources <- chunk_sources(newdata)
  if (!is.null(sources)) {
    return(chunked_input(sources, input$kernel, input$delays, name, input))
  }
  width <- ncol(input$series$values)
  if (width > 1 && length(newdata) == width && is.numeric(newdata) &&
        is.vector(newdata)) {
    newdata <- t(newdata)
  }
  series <- as_series(newdata, name, like = input$series)
  new_input(series, input$kernel, input$delays)
}

with_kernel <- function(input, kernel) {
  input$kernel <- kernel
  input
}

point_dimension <- function(input) ncol(input$series$values) * input$delays

varying_columns <- function(input) {
  used <- used_columns(input$kernel, input$series)
  ranges <- input$series$ranges
  used[ranges[1, used] < ranges[2, used]]
}

# The delay vectors at `rows`, a row each, with the newest values first.
input_points <- function(input, rows) {
  values <- input$series$values
  do.call(cbind, lapply(seq_len(input$delays) - 1L, function(delay) {
    values[rows - delay, , drop = FALSE]
  }))
}

# The rows at which a delay vector exists.
point_rows <- function(input) spread_points(input, input$points)

# The rows of `count` delay vectors spread over time.
spread_points <- function(input, count) {
  if (is_stored(input)) reject_unheld("This")
  cpp_spread_rows(input, count)
}

missing_count <- function(input) input$stored$missing %||% length(input$missing)

# The largest lag that can have a pair.
longest_lag <- function(input) max(input$series$runs) - input$delays

# As in acf(), but empty rows and constant columns do not count.
default_lag_max <- function(input) {
  rows <- row_count(input) - missing_count(input)
  lag <- floor(10 * log10(rows / length(varying_columns(input))))
  as.integer(max(1, min(lag, longest_lag(input), input$points - 1)))
}

# Stops if no run is long enough for `lag`, and names the runs that are not.
check_reach <- function(input, lag, name = "x") {
  runs <- input$series$runs
  delays <- if (input$delays > 1) paste0(" with `delays = ", input$delays, "`")
  if (lag > longest_lag(input)) {
    fail(
      "input", "Lag ", lag, delays, " needs a run of at least ",
      as.double(lag) + input$delays, " points, but the longest in ", code(name),
      " has ", max(runs), "."
    )
  }
  short <- which(runs - input$delays < lag)
  if (length(short) > 0) {
    notice(
      "Lag ", lag, delays, " has no pairs from ",
      if (length(short) > 1) "runs " else "run ", enumerate(short), " of ",
      code(name), ": too short."
    )
  }
}

# What print() says about the data.
describe_input <- function(input) {
  series <- input$series
  clock <- series$clock
  columns <- length(used_columns(input$kernel, series))
  facts <- c(
    counted(row_count(input) - missing_count(input), "observation"),
    if (columns > 1) counted(columns, "column"),
    if (length(series$runs) > 1) counted(length(series$runs), "run"),
    if (missing_count(input) > 0) paste(whole_number(missing_count(input)), "missing"),
    if (!is.null(input$stored$chunks)) counted(nrow(input$stored$chunks), "chunk"),
    if (input$delays > 1) counted(input$delays, "delay")
  )
  holes <- if (isTRUE(clock$holes > 0)) {
    paste0(", with ", counted(clock$holes, "hole"), " taken as missing")
  }
  c(
    Series = paste(facts, collapse = ", "),
    Index = if (!is.null(clock$reading)) paste0(clock$reading, holes),
    Kernel = format(input$kernel)
  )
}

# The rows of the series, missing ones included.
row_count <- function(input) sum(as.double(input$series$runs))

# The factor of a product with a delta kernel that takes the numbers, if there is one and they
# vary. The product compares rows only within a category, so unrelated categories dilute it.
numeric_kernel <- function(input) {
  parts <- input$kernel$parts
  delta <- vapply(parts, function(part) part$type == "delta", NA)
  if (input$kernel$type == "product" && identical(delta, c(FALSE, TRUE)) &&
        length(varying_columns(with_kernel(input, parts[[1]]))) > 0) {
    parts[[1]]
  }
}
