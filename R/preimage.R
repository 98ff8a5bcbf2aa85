#' Denoise a series, and measure what its principal components miss
#'
#' `preimage()` maps the projection of each observation onto the leading
#' components back to the columns of the series. `reconstruction_error()` is the
#' squared distance between the observation and that projection, and is large for
#' unusual observations.
#'
#' @details
#' With scores \eqn{s_j}, the projection of \eqn{x} is
#' \eqn{g = \mu + \sum_j s_j v_j}. The reconstruction error is
#' \eqn{\|\varphi(x) - g\|^2}, and its mean over the fitted series is the sum of
#' the eigenvalues that were left out.
#'
#' The pre-image is the point \eqn{z} that minimises \eqn{\|\varphi(z) - g\|^2}.
#' Under the linear kernel it is exact, and all components restore the input.
#' Otherwise it is a local minimum, found by gradient descent from the best of
#' 512 fitted observations and \eqn{x} itself. Columns under a delta or a custom
#' kernel keep the value of that starting point. With `delays`, each time takes
#' the mean of its values in all the delay vectors that hold it.
#'
#' @param fit A result of [kernel_pca()].
#' @param newdata A series with the columns of the fitted one. `NULL` means that
#'   series. `preimage()` takes columns named `PC1`, `PC2` and so on as `scores`.
#' @param ncomp A whole number: how many of the fit's components to keep. `NULL`
#'   means all of them.
#' @param scores In place of `newdata`, a matrix or a series of scores on the
#'   first components, as [predict()] returns them. Named columns may be any of the
#'   components, and the others count as 0.
#' @param ... Must be empty.
#' @return A series with the class, length and time base of the input, and `NA`
#'   where that has no observation. `preimage()` has the numeric columns that the
#'   kernel uses. `reconstruction_error()` has one value for each time.
#' @examples
#' set.seed(1)
#' angle <- (1:400) / 10
#' x <- cbind(cos(angle), sin(angle)) + rnorm(800, sd = 0.12)
#' fit <- kernel_pca(x, ncomp = 8, kernel = gaussian_kernel(0.5))
#' plot(x, col = "grey", asp = 1)
#' points(preimage(fit), pch = 16, cex = 0.5)
#'
#' # The centre of the ring is far more unusual than a point on it
#' reconstruction_error(fit, rbind(c(0, 0), c(1, 0)))
#' @export
preimage <- function(fit, newdata = NULL, ncomp = NULL, scores = NULL, ...) {
  check_no_dots(...)
  input <- check_pca(fit)$input
  columns <- sort(used_columns(input$kernel, input$series))
  columns <- columns[input$series$columns$kinds[columns] == "numeric"]
  if (length(columns) == 0) {
    fail("input", "A pre-image needs numbers, but the fit has no numeric column.")
  }
  if (!is.null(scores) && !is.null(newdata)) {
    fail("argument", "Give `newdata` or `scores`, not both.")
  }
  if (holds_scores(newdata, input)) scores <- newdata
  source <- if (is.null(scores)) {
    observed_scores(fit, newdata, ncomp)
  } else {
    given_scores(fit, scores, ncomp)
  }
  values <- rebuild_rows(fit, source)[, columns, drop = FALSE]
  colnames(values) <- input$series$columns$names[columns]
  if (input$series$form == "vector") values <- values[, 1]
  restore_series(values, source$series)
}

holds_scores <- function(newdata, input) {
  if (is.list(newdata) && !is.object(newdata)) newdata <- newdata[1][[1]]
  "PC1" %in% setdiff(c(colnames(newdata), names(newdata)), input$series$columns$names)
}

# What is to be mapped back: the `scores` on a `projection`, with a row for each
# row of `series`, and the `input` that they came from, if any.
observed_scores <- function(fit, newdata, ncomp) {
  projection <- leading_projection(fit, ncomp)
  input <- if (is.null(newdata)) fit$input else newdata_input(fit$input, newdata)
  if (is_stored(input)) reject_unheld("This")
  list(
    scores = projected_rows(projection, input), projection = projection,
    series = input$series, input = input
  )
}

given_scores <- function(fit, scores, ncomp) {
  components <- colnames(fit$projection$matrix)
  if (is.numeric(scores) && any(names(scores) %in% components)) scores <- t(scores)
  series <- as_series(scores, "scores")
  places <- match(series$columns$names, components)
  if (length(places) == 0 || anyNA(places)) places <- seq_len(ncol(series$values))
  width <- max(places)
  if (width > length(fit$values) || any(series$columns$kinds != "numeric")) {
    fail(
      "input", "`scores` must have a numeric column for each of the first ",
      "components, of which the fit has ", length(fit$values), "."
    )
  }
  ncomp <- check_count(ncomp %||% width, "ncomp", max = width)
  values <- matrix(0, nrow(series$values), width)
  values[, places] <- series$values
  list(
    scores = values[, seq_len(ncomp), drop = FALSE],
    projection = leading_projection(fit, ncomp), series = series
  )
}

# The pre-images as rows of the series, averaged over the delays.
rebuild_rows <- function(fit, source) {
  input <- fit$input
  width <- ncol(input$series$values)
  invert <- if (is_linear(input)) linear_inverse else descent_inverse
  invert <- invert(source$projection, input)
  sums <- matrix(0, nrow(source$scores), width)
  counts <- numeric(nrow(sums))
  periods <- column_periods(input)
  ends <- cumsum(source$series$runs)
  starts <- ends - source$series$runs + 1
  known <- which(stats::complete.cases(source$scores))
  for (rows in row_blocks(known, point_dimension(input) + fit$rank + 512)) {
    own <- if (!is.null(source$input)) input_points(source$input, rows)
    points <- invert(source$scores[rows, , drop = FALSE], own)
    first <- starts[findInterval(rows - 1, ends) + 1]
    for (delay in seq_len(input$delays) - 1L) {
      inside <- rows - delay >= first
      at <- rows[inside] - delay
      values <- points[inside, delay * width + seq_len(width), drop = FALSE]
      for (j in which(!is.na(periods))) {
        # An angle is taken within half a turn of those before it.
        before <- ifelse(counts[at] > 0, sums[at, j] / counts[at], values[, j])
        values[, j] <- before + signed_angles(values[, j] - before, periods[j])
      }
      sums[at, ] <- sums[at, ] + values
      counts[at] <- counts[at] + 1
    }
  }
  sums / replace(counts, counts == 0, NA)
}

# `rows` in blocks that hold about a million numbers, at `width` to a row.
row_blocks <- function(rows, width) in_blocks(rows, max(1, 2^20 %/% width))

# An inverse is a function from a block of scores, and the delay vectors that
# they came from or NULL, to delay vectors.
linear_inverse <- function(projection, input) {
  map <- linear_map(projection$basis, input)
  back <- t(map$matrix) / map$weight
  mean <- map$origin + drop(projection$center %*% back)
  axes <- fast_crossprod(projection$matrix, back)
  function(scores, own) {
    points <- matrix(0, nrow(scores), point_dimension(input))
    points[, map$places] <- fast_product(scores, axes) + rep(mean, each = nrow(scores))
    points
  }
}

#' @rdname preimage
#' @export
reconstruction_error <- function(fit, newdata = NULL, ncomp = NULL, ...) {
  check_no_dots(...)
  source <- observed_scores(check_pca(fit), newdata, ncomp)
  errors <- squared_lengths(source$projection, source$input) - rowSums(source$scores^2)
  restore_series(pmax(errors, 0), source$series)
}

# |phi(x) - center|^2 at the rows of `input`.
squared_lengths <- function(projection, input) {
  basis <- projection$basis
  center <- projection$center
  # |phi - c|^2 = k(x, x) - 2 <phi - c, c> - |c|^2
  lengths <- -2 * feature_rows(input, basis, center, matrix(center))[, 1] - sum(center^2)
  spec <- kernel_spec(input, basis$origin)
  for (rows in row_blocks(point_rows(input), point_dimension(input))) {
    points <- input_points(input, rows)
    lengths[rows] <- if (is_linear(input) && basis$complete) {
      # This form keeps its digits far from the origin.
      colSums((t(point_features(input, basis, points)) - center)^2)
    } else {
      lengths[rows] + run_engine(cpp_kernel_diagonal, spec, points)
    }
  }
  lengths
}
