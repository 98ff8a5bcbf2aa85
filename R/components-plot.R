# Components against time.

# A panel for each of the `shown` components of a projection.
series_panels <- function(projection, input, shown) {
  projection$matrix <- projection$matrix[, shown, drop = FALSE]
  time_panels(projected_rows(projection, input), input$series)
}

# A panel for each column of `values`, which has the rows of `series`. Several
# runs follow each other, with a break in the line.
time_panels <- function(values, series) {
  runs <- series$runs
  times <- seq_len(nrow(values))
  if (length(runs) == 1) times <- axis_times(run_times(series, 1, times))
  label <- if (length(runs) > 1) "Row" else "Time"
  lapply(seq_len(ncol(values)), function(j) {
    rows <- outline_rows(values[, j])
    places <- seq_along(rows) + findInterval(rows - 1, cumsum(runs))
    drawn <- replace(rep(NA_integer_, max(places)), places, rows)
    line <- layer("line", times[drawn], values[drawn, j])
    panel(list(line), colnames(values)[j], label, "Score")
  })
}

# The rows that draw the same picture as all: the extremes of 2,000 stretches.
outline_rows <- function(values, stretches = 2000) {
  size <- length(values) %/% stretches + 1
  if (size <= 4) {
    return(seq_along(values))
  }
  table <- matrix(values[seq_len(size * stretches)], ncol = size, byrow = TRUE)
  highest <- function(table) max.col(replace(table, is.na(table), -Inf), "first")
  rows <- (seq_len(stretches) - 1) * size + c(highest(table), highest(-table))
  sort(unique(rows[rows <= length(values)]))
}
