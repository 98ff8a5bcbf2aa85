# Components under the linear kernel, in terms of the columns of the series.

# Whether the kernel is one linear term.
is_linear <- function(input) {
  leaves <- kernel_leaves(input$kernel)
  length(leaves) == 1 && leaves[[1]]$type == "linear"
}

# Where the columns that the kernel uses stand in a delay vector.
used_places <- function(input) {
  delayed_columns(used_columns(input$kernel, input$series), input)
}

# Lifts the default cap on the rank, so that a linear basis spans every column.
column_settings <- function(settings, input) {
  if (is_linear(input) && is.null(settings$rank) && is.null(settings$tol)) {
    size <- min(length(used_places(input)), input$points, max_rank)
    settings$rank <- as.integer(max(size, default_rank))
    settings$tol <- 1e-8
  }
  settings
}

# Names for the coordinates of a delay vector.
place_names <- function(input) {
  width <- ncol(input$series$values)
  names <- input$series$columns$names %||% paste0("x", if (width > 1) seq_len(width))
  delays <- rep(seq_len(input$delays) - 1L, each = width)
  paste0(names, ifelse(delays > 0, paste0(".lag", delays), ""))
}

# A linear kernel's features are (x - origin) %*% matrix, for the coordinates of
# x at `places`.
linear_map <- function(basis, input) {
  term <- kernel_spec(input, basis$origin)[[1]]
  places <- term$factors[[1]]$columns
  origin <- term$factors[[1]]$anchor
  pivots <- t(basis$pivots[, places, drop = FALSE]) - origin
  list(
    places = places, origin = origin, weight = term$weight,
    matrix = term$weight * fast_product(pivots, basis$coefficients)
  )
}

# The matrix that takes centred columns to the components of a projection.
linear_weights <- function(projection, input) {
  map <- linear_map(projection$basis, input)
  weights <- fast_product(map$matrix, projection$matrix)
  dimnames(weights) <- list(place_names(input)[map$places], colnames(projection$matrix))
  weights
}
