# Small operations on vectors and matrices.

# `values` cut into a list of blocks of `size`, of which the last may be shorter.
in_blocks <- function(values, size) {
  lapply(seq_len(ceiling(length(values) / size)), function(block) {
    values[((block - 1) * size + 1):min(block * size, length(values))]
  })
}

without_means <- function(x) x - rep(colMeans(x, na.rm = TRUE), each = nrow(x))

row_maxima <- function(x) x[cbind(seq_len(nrow(x)), max.col(x, "first"))]

normal_matrix <- function(rows, columns) matrix(stats::rnorm(rows * columns), rows, columns)
