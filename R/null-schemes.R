# A scheme draws copies of a series under a null hypothesis. scheme(input) returns
# a function of a count, whose result has
#   rows    an integer matrix: column b lists the rows of `values` in copy b
#   values  new rows, or NULL for those of the series
# Copies keep the runs, and delay vectors are formed afterwards.

observed_rows <- function(input) {
  rows <- seq_len(row_count(input))
  if (length(input$missing) > 0) rows[-input$missing] else rows
}

# The rows that move when stretches of a series do. Closing up a gap would slip the phase of
# any cycle, so gaps move along. Only long ones stay, or a copy might have few pairs.
stretch_rows <- function(input) {
  rows <- seq_len(row_count(input))
  spells <- rle(rows %in% input$missing)
  rows[!rep(spells$values & spells$lengths > length(rows) / 6, spells$lengths)]
}

# `reorder(size, count)` gives orders for the `moving` rows, a column each.
reordering <- function(input, reorder, moving) {
  function(count) {
    orders <- reorder(length(moving), count)
    if (length(moving) == row_count(input)) {
      return(list(rows = orders))
    }
    rows <- matrix(seq_len(row_count(input)), row_count(input), count)
    rows[moving, ] <- moving[orders]
    list(rows = rows)
  }
}

# The same for stretches, where `reorder(size)` gives one order.
reordering_each <- function(input, reorder, moving = stretch_rows(input)) {
  reordering(input, function(size, count) {
    matrix(vapply(seq_len(count), function(copy) reorder(size), integer(size)), size)
  }, moving)
}

# Copies whose new `values` are stacked, with the gaps of `input` put back.
stacked_copies <- function(input, values) {
  rows <- matrix(seq_len(nrow(values)), row_count(input))
  values[rows[input$missing, ], ] <- NA
  list(values = values, rows = rows)
}

permutations <- function(input) reordering(input, cpp_permutations, observed_rows(input))

# Cuts the series, read as a circle, into eight blocks and shuffles them. That
# breaks its link to another series, and little of its own memory.
block_shuffles <- function(input) {
  reordering_each(input, function(size) {
    blocks <- min(8L, size)
    ends <- (0:blocks * as.double(size)) %/% blocks
    taken <- sample.int(blocks)
    (sequence(diff(ends)[taken], ends[taken]) + sample.int(size, 1)) %% size + 1L
  })
}

# Turns of the circle, spread evenly over `count` copies. They keep all memory.
rotations <- function(count) {
  function(input) {
    done <- 0
    reordering_each(input, function(size) {
      done <<- done + 1
      as.integer((seq_len(size) + (done - 0.5) * size / count) %% size) + 1L
    })
  }
}

# Whether a series has so many runs that they can be exchanged whole.
has_many_runs <- function(input) {
  runs <- input$series$runs
  length(runs) >= 8 && max(runs) <= sum(runs) / 4
}

# Exchanges runs among those of about the same length. A run is cut short or
# repeated to fill the place of another.
run_shuffles <- function(input) {
  moving <- stretch_rows(input)
  run <- findInterval(moving - 1, cumsum(input$series$runs))
  sizes <- rle(run)$lengths
  starts <- cumsum(sizes) - sizes
  ranked <- order(sizes)
  groups <- max(1, length(sizes) %/% 8)
  group <- (rank(sizes, ties.method = "min")[ranked] - 1) %/% 8
  group <- pmin(group, groups - 1)
  within <- sequence(sizes) - 1L
  reordering_each(input, function(size) {
    source <- integer(length(sizes))
    source[ranked] <- ranked[order(group, stats::runif(length(sizes)))]
    rep(starts[source], sizes) + within %% rep(sizes[source], sizes) + 1L
  }, moving)
}
