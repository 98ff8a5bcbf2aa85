# The filters and the scores of dynamic principal components.

# A filter is a matrix with a row for each lag from -L to L, and a column for each
# principal component. Each of `vectors` has a row for each frequency from 0 to pi.
dynamic_filters <- function(vectors, window) {
  lapply(vectors, function(vector) {
    vector <- smooth_phases(vector)
    mirror <- Conj(vector[(nrow(vector) - 1):2, , drop = FALSE])
    filter <- Re(stats::mvfft(rbind(vector, mirror))) / (2 * nrow(mirror) + 2)
    at <- function(lags) filter[lags %% nrow(filter) + 1, , drop = FALSE]
    lags <- seq_len(window)
    weight <- cumsum(c(sum(at(0)^2), rowSums(at(lags)^2 + at(-lags)^2)))
    reach <- min(sum(weight < 0.99), window)
    at(-reach:reach)
  })
}

# An eigenvector has any phase. Turning each as little as possible from the last
# gives the most compact filter, which is real if the first and the last are.
smooth_phases <- function(vector) {
  last <- nrow(vector)
  imaginary <- function(row) Arg(sum(row^2)) / 2
  turns <- Arg(rowSums(vector[-1, , drop = FALSE] * Conj(vector[-last, , drop = FALSE])))
  vector <- vector * exp(-1i * cumsum(c(imaginary(vector[1, ]), turns)))
  vector * exp(-1i * seq(0, imaginary(vector[last, ]), length.out = last))
}

# The filtered components at the rows of `input`, as a plain matrix.
dynamic_rows <- function(fit, input) {
  reaches <- (vapply(fit$filters, nrow, 0L) - 1) / 2
  reach <- max(reaches)
  blocks <- time_blocks(input, reach)
  size <- stats::nextn(blocks$size + 2 * reach)
  gains <- lapply(fit$filters, function(filter) stats::mvfft(pad_rows(filter, size)))
  scores <- matrix(
    NA_real_, row_count(input), length(gains),
    dimnames = list(NULL, paste0("DPC", seq_along(gains)))
  )
  for (from in blocks$from) {
    part <- timeline_values(fit$projection, input, reach, from - reach, size)
    waves <- stats::mvfft(part$values)
    own <- reach + which(!is.na(part$rows[reach + seq_len(blocks$size)]))
    for (j in seq_along(gains)) {
      filtered <- stats::fft(drop((waves * gains[[j]]) %*% rep(1, ncol(waves))), inverse = TRUE)
      scores[part$rows[own], j] <- Re(filtered[own + reaches[j]]) / size
    }
  }
  scores
}

# Turns the filters of a spectrum to follow the rule for signs, and adds its scores.
with_dynamic_scores <- function(fit) {
  input <- fit$input
  signs <- peak_signs(dynamic_rows(fit, sign_excerpt(input)))
  fit$filters <- Map(`*`, fit$filters, signs)
  if (!is_stored(input)) fit$scores <- stats::predict(fit)
  fit
}

#' @rdname kernel_spectrum
#' @param object A result of `kernel_spectrum()`.
#' @param newdata A series with the columns of `x`. `NULL` means `x` itself.
#' @export
predict.kautocov_spectrum <- function(object, newdata = NULL, ...) {
  check_no_dots(...)
  input <- object$input
  if (!is.null(newdata)) input <- newdata_input(input, newdata)
  restore_series(dynamic_rows(object, input), input$series)
}
