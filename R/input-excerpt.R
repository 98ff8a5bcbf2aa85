# About `rows` rows, in `pieces` stretches spread over time, as an input with the
# same kernel in which each stretch is a run. It serves tuning, and estimates that
# need not see every row. A short series is its own excerpt.
excerpt_input <- function(input, rows, pieces = 8) {
  if (row_count(input) <= rows && !is_stored(input)) {
    return(input)
  }
  new_input(excerpt_series(input, rows, pieces), input$kernel, input$delays)
}

excerpt_series <- function(input, rows, pieces) {
  total <- row_count(input)
  if (total <= rows) pieces <- 1
  size <- min(ceiling(rows / pieces), total %/% pieces)
  from <- floor(seq(0, total - size, length.out = pieces))
  if (has_places(input)) {
    # The stretches follow the observations, and make way for each other.
    shares <- seq(0, 1, length.out = pieces)
    earlier <- size * (seq_len(pieces) - 1)
    slack <- cummax(pmax(floor(observed_rows_before(input, shares) - shares * size) - earlier, 0))
    from <- pmin(slack, total - size * pieces) + earlier
  }
  values <- if (is_stored(input)) {
    width <- ncol(input$series$values)
    check_memory(8 * size * pieces * width, "Reading these rows", NULL)
    read_stretches(input, from, from + size)
  } else {
    input$series$values[sequence(rep(size, pieces), from + 1), , drop = FALSE]
  }
  runs <- unlist(Map(runs_within, list(input$series), from, from + size))
  bare_series(values, runs, input$series)
}

# The whole series in memory, for the exact methods. The caller limits its size.
held_input <- function(input) excerpt_input(input, Inf)

has_places <- function(input) !is.null(input$stored$places) && input$stored$missing > 0

# The numbers of rows that hold the given `shares` of the observed ones.
observed_rows_before <- function(input, shares) {
  if (has_places(input)) {
    return(round(stats::approx(0:1024 / 1024, input$stored$places, shares)$y))
  }
  missing <- input$missing
  before <- round(shares * (row_count(input) - length(missing)))
  before + findInterval(before - 1, missing - seq_along(missing))
}
