#' Gram matrix
#'
#' Evaluates a kernel between every observation of `x` and every one of `y`.
#'
#' @param kernel A kernel: see [kernels]. Automatic bandwidths come from `x`.
#' @param x,y Series with the same columns: see [kautocov-series].
#' @param ... Must be empty.
#' @return A numeric matrix with a row for each row of `x` and a column for each
#'   row of `y`, in their given order. Missing observations give `NA`.
#' @examples
#' gram_matrix(gaussian_kernel(1), c(0, 1, 3))
#' gram_matrix(delta_kernel(), c("a", "b", "a"), c("a", "c"))
#' @export
gram_matrix <- function(kernel, x, y = x, ...) {
  check_no_dots(...)
  check_kernel(if (!missing(kernel)) kernel)
  series <- as_series(x)
  left <- new_input(series, complete_kernel(kernel, series, "x"), 1L)
  if (left$points == 0) fail("input", "`x` has no complete observation.")
  left$kernel <- resolve_bandwidths(left)
  right <- if (missing(y)) left else newdata_input(left, y, "y")
  check_memory(
    8 * nrow(series$values) * as.double(nrow(right$series$values)),
    "The Gram matrix", "Compute it in blocks of rows."
  )
  rows <- point_rows(left)
  cols <- point_rows(right)
  gram <- run_engine(
    cpp_gram, kernel_spec(right), input_points(left, rows),
    input_points(right, cols)
  )
  rows <- input_order(left$series, rows)
  cols <- input_order(right$series, cols)
  in_order <- function(places, size) identical(places, seq_len(size))
  if (in_order(rows, nrow(gram)) && in_order(cols, ncol(gram))) {
    return(gram)
  }
  gram[rows, cols, drop = FALSE]
}

# For each row of the input, its place among `rows` of the series.
input_order <- function(series, rows) {
  places <- match(seq_len(nrow(series$values)), rows)
  unlist(restore_series(places, series, plain = TRUE), use.names = FALSE)
}
