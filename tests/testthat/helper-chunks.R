# `x` as chunks with the given numbers of rows.
in_chunks <- function(x, sizes) {
  ends <- cumsum(sizes)
  series_chunks(length(sizes), function(i) {
    rows <- ends[i] - sizes[i] + seq_len(sizes[i])
    if (is.null(dim(x))) x[rows] else x[rows, , drop = FALSE]
  })
}

# Two fits of one kernel agree to within their certificates.
expect_same_operators <- function(a, b) {
  testthat::expect_equal(a$n, b$n)
  testthat::expect_true(all(hs_distance(a, b) <= a$approx.error + b$approx.error + 1e-7))
}

list_chunks <- function(pieces) series_chunks(length(pieces), function(i) pieces[[i]])
