#' Kernel spectrum and dynamic principal components
#'
#' Splits the variance of the features by frequency. It shows cycles in any aspect
#' of the distribution, such as a seasonal variance, and takes categories and
#' several columns too.
#'
#' @details
#' With \eqn{\Delta} the time between rows, \eqn{M} = `lag.max` and \eqn{w} Parzen's
#' window, the spectral density operator at frequency \eqn{\nu} is
#' \deqn{F(\nu) = \Delta \sum_{|h| < M} w(h / M) \, C(h) \, e^{-2 \pi i \nu h \Delta}.}
#' As in [acf()], \eqn{C(h)} is centred at the mean of the series and divided by its
#' length. Pairs that gaps remove are made up for by the others. The scale is that
#' of [spec.pgram()]: under [linear_kernel()] the trace estimates the sum of the
#' ordinary spectra, and its integral over positive and negative frequencies is the
#' variance of the features.
#'
#' The default \eqn{M} is four times the shortest window whose trace agrees with
#' those of all longer ones, to within their noise. It is at most 2,048 and a third
#' of the observations. So a smooth spectrum gets a short window, and a sharp cycle
#' a long one. Short runs cut the window off, and flatten the peaks. The intervals are then
#' widened by twice an estimate of that bias, but miss memory that outlasts a run.
#'
#' The operator is held on the principal components that have 99.99% of the
#' variance, and on at most 32 (twice `ncomp`, if that is more). The trace includes
#' all the others, whose autocorrelation comes from the exact Gram matrix of an
#' excerpt.
#'
#' @section Dynamic principal components:
#' Component \eqn{j} is the two-sided filter
#' \eqn{\sum_l \langle a_{jl}, \varphi(X_{t-l}) - \mu \rangle} whose spectrum is the
#' \eqn{j}-th eigenvalue of \eqn{F}. It gathers what ordinary components split
#' because it reaches the columns at different times. Filters are cut where they
#' have 99% of their weight, and take unobserved times as the mean. See
#' [kautocov-components] for signs and scores.
#'
#' @inheritParams kernel_pca
#' @param lag.max A whole number, at most 10,000: the length of the lag window, in
#'   observations. A longer one resolves closer frequencies, with more noise.
#' @param ncomp A whole number, at most 64: the eigenvalues and dynamic components
#'   to keep. `NULL` means three.
#' @param level A number between 0 and 1: the confidence level of the trace.
#' @return A `kautocov_spectrum` object, with the methods in [kautocov-results]. Its
#'   plot takes `type`, `"spectrum"` or `"series"` (the scores), and `log`, whether
#'   to draw the logarithm. It is a list with
#'   \describe{
#'   \item{`frequency`}{cycles per unit of the series' time, from 0 to half a cycle
#'     per row;}
#'   \item{`trace`, `lower`, `upper`}{the trace at each frequency, and its pointwise
#'     chi-squared interval, which allows for the noise that gaps add;}
#'   \item{`values`}{the leading eigenvalues, with a row for each frequency;}
#'   \item{`peak`}{the `frequency` and the `period` at which the trace is largest;}
#'   \item{`scores`, `proportion`}{the dynamic components, and their shares of the
#'     `variance`;}
#'   \item{`lag.max`, `kernel`}{the window, and the kernel with its bandwidths.}
#'   }
#'   `as.matrix()` returns the Hermitian matrix of the operator at one frequency: on
#'   the columns under the linear kernel, and otherwise on the principal components.
#'   `predict()` returns the dynamic components of `newdata`.
#' @seealso [kernel_acf()], [kernel_pca()]
#' @examples
#' # Uncorrelated noise whose variance has a yearly cycle
#' set.seed(1)
#' x <- ts(rnorm(720) * (1 + 0.7 * sinpi(1:720 / 6)), frequency = 12)
#' fit <- kernel_spectrum(x)
#' fit$peak
#' plot(fit)
#' @export
kernel_spectrum <- function(x, lag.max = NULL, ncomp = NULL, level = 0.95,
                            kernel = NULL, delays = 1,
                            method = c("auto", "exact", "lowrank"), tol = NULL,
                            rank = NULL, ...) {
  check_no_dots(...)
  if (!is.null(ncomp)) ncomp <- check_count(ncomp, "ncomp", max = 64)
  if (!is.null(lag.max)) lag.max <- check_count(lag.max, "lag.max", max = 1e4)
  level <- check_fraction(level, "level")
  settings <- engine_settings(method, tol, rank)
  input <- prepare_input(x, kernel, delays)
  check_reach(input, lag.max %||% 1L)
  leading <- spectral_features(input, ncomp %||% 3L, settings)
  ncomp <- settle_ncomp(ncomp, length(leading$values), 3)
  window <- lag.max %||% choose_window(input, leading)
  size <- grid_size(window, input$series$clock$season)
  check_memory(
    48 * size * length(leading$values)^2, "This spectrum", "Lower `lag.max` or `ncomp`."
  )
  lagged <- feature_autocovariances(input, leading$projection, window)
  weighted <- parzen(window) * structure(lagged, weights = NULL)
  axes <- spectral_axes(weighted, size, ncomp)
  rest <- remaining_trace(input, leading, window)
  lagged_trace <- rowSums(weighted[, diag(length(leading$values)) == 1, drop = FALSE]) + rest
  trace <- axes$trace + pmax(cosine_sums(rest, size), 0)
  noise <- gap_noise(input, attr(lagged, "weights"), lagged_trace, size)
  limits <- trace_limits(trace, axes$squares / trace^2, window, noise, level)
  if (is.null(lag.max) && window > longest_lag(input)) {
    # The estimate of the bias is noisy too.
    bias <- 2 * cut_window_bias(input, lagged_trace, size)
    limits$lower <- limits$lower / (1 + pmax(bias, 0) / pmax(trace, 1e-300))
    limits$upper <- limits$upper - pmin(bias, 0)
  }
  step <- input$series$clock$step
  fit <- new_result(c(
    list(frequency = (seq_along(trace) - 1) / size / step, trace = step * trace),
    lapply(limits, `*`, step),
    list(
      values = step * axes$values, peak = spectral_peak(trace, lagged_trace, size, step),
      scores = NULL, proportion = circle_means(axes$values) / circle_means(cbind(trace)),
      variance = leading$variance, lag.max = window, level = level,
      kernel = input$kernel, rank = basis_rank(leading$projection$basis),
      filters = dynamic_filters(axes$vectors, window), weighted = weighted,
      projection = leading$projection, input = input
    )
  ), "kautocov_spectrum")
  with_dynamic_scores(fit)
}

# The principal components that hold the operator: their `projection` and `values`,
# and the `variance` of all features.
spectral_features <- function(input, count, settings) {
  fit <- fit_principal_axes(input, count, settings, leading_only = FALSE)
  side <- fit$moments[[1]]$head
  most <- max(32, 2 * count)
  if (!fit$basis$complete) {
    left <- side$variance - cumsum(c(fit$values, fit$rest))
    most <- min(most, max(count, 1 + sum(left > 1e-4 * side$variance)))
  }
  axes <- principal_axes(side$cov, most)
  settle_ncomp(NULL, length(axes$values))
  list(
    projection = new_projection(input, fit$basis, side$mean, axes$vectors, "PC"),
    values = axes$values, variance = side$variance
  )
}

# The points on the circle of frequencies: an even number that includes the seasons.
grid_size <- function(window, season) {
  unit <- if (season > 1 && season <= 2048 && season == round(season)) 2 * season else 60
  unit * stats::nextn(ceiling(max(600, 3 * window) / unit))
}

# The means of even functions over the circle, from their values on its upper half.
circle_means <- function(values) {
  last <- nrow(values)
  (colSums(values) - (values[1, ] + values[last, ]) / 2) / (last - 1)
}

# By frequency: the `trace`, the sum of the `squares` of the eigenvalues, the first
# `count` `values`, and for each of those a matrix of `vectors`.
spectral_axes <- function(weighted, size, count) {
  width <- round(sqrt(ncol(weighted)))
  halves <- t(half_transform(weighted, size))
  parts <- lapply(seq_len(ncol(halves)), function(k) {
    half <- matrix(halves[, k], width)
    axes <- eigen(half + Conj(t(half)), symmetric = TRUE)
    # Gaps can leave negative values. The others make up for them, to keep the trace.
    values <- pmax(axes$values, 0)
    values <- values * max(sum(axes$values), 0) / max(sum(values), .Machine$double.xmin)
    list(values, axes$vectors[, seq_len(count), drop = FALSE])
  })
  by_frequency <- function(pieces) matrix(unlist(pieces), ncol = width, byrow = TRUE)
  values <- by_frequency(lapply(parts, `[[`, 1))
  list(
    trace = rowSums(values), squares = rowSums(values^2),
    values = values[, seq_len(count), drop = FALSE],
    vectors = lapply(seq_len(count), function(j) {
      by_frequency(lapply(parts, function(part) part[[2]][, j]))
    })
  )
}

# A scaled chi-squared law with the trace's variance. `concentration` is the squared
# norm of the operator over its squared trace, and `noise` is from gap_noise().
trace_limits <- function(trace, concentration, window, noise, level) {
  concentration[!is.finite(concentration) | concentration <= 0] <- 1
  df <- 2 / (concentration * window_variance(window, 2 * (length(trace) - 1), noise$points))
  limit <- function(p) pmax((trace + noise$level) * df / stats::qchisq(p, df) - noise$level, 0)
  list(lower = limit((1 + level) / 2), upper = limit((1 - level) / 2))
}

# The largest trace, between the neighbours of the best frequency on the grid.
spectral_peak <- function(trace, lagged_trace, size, step) {
  at <- which.max(trace) - 1
  if (at > 0 && at < size / 2) {
    lags <- seq_along(lagged_trace) - 1
    height <- function(at) sum(lagged_trace * cospi(2 * at * lags / size))
    at <- stats::optimize(height, at + c(-1, 1), maximum = TRUE)$maximum
  }
  c(frequency = at / size / step, period = size * step / at)
}

#' @rdname kernel_spectrum
#' @param frequency A number: cycles per unit of time. The default is the peak.
#' @export
as.matrix.kautocov_spectrum <- function(x, frequency = x$peak[["frequency"]], ...) {
  check_no_dots(...)
  frequency <- check_numbers(frequency, "frequency", "a number", is.finite)
  step <- x$input$series$clock$step
  waves <- exp(-2i * pi * frequency * step * (seq_len(nrow(x$weighted)) - 1))
  names <- colnames(x$projection$matrix)
  half <- matrix(
    c(0.5, waves[-1]) %*% x$weighted, length(names),
    dimnames = list(names, names)
  )
  if (is_linear(x$input)) {
    loadings <- pca_loadings(x$projection, x$input)
    half <- loadings %*% half %*% t(loadings)
  }
  step * (half + Conj(t(half)))
}

#' @export
as.data.frame.kautocov_spectrum <- function(x, ...) {
  values <- as.data.frame(x$values)
  names(values) <- paste0("value", seq_along(values))
  data.frame(
    frequency = x$frequency, period = 1 / x$frequency, x[c("trace", "lower", "upper")],
    values
  )
}

#' @export
describe.kautocov_spectrum <- function(x) {
  peak <- vapply(x$peak, format, "", digits = 3)
  list(title = "Kernel spectrum", lines = c(
    describe_input(x$input),
    Window = paste0("Parzen, ", counted(x$lag.max, "lag")),
    Peak = paste0(
      "frequency ", peak[1], ", period ", time_span(peak[[2]], x$input$series$clock$unit)
    ),
    Components = paste(enumerate(paste0(signif(100 * x$proportion, 2), "%")), "of the variance")
  ))
}

#' @export
plot_panels.kautocov_spectrum <- function(x, type = c("spectrum", "series"), log = FALSE,
                                          ...) {
  check_no_dots(...)
  shown <- seq_len(min(3, ncol(x$values)))
  if (check_choice(type, "type", c("spectrum", "series")) == "series") {
    return(time_panels(dynamic_rows(x, x$input)[, shown, drop = FALSE], x$input$series))
  }
  log <- check_flag(log, "log")
  scale <- if (log) function(y) log10(pmax(y, 1e-12 * max(x$trace))) else identity
  curve <- function(y, ...) layer("line", x$frequency, scale(y), ...)
  values <- if (length(shown) > 1) {
    Map(function(j, colour) {
      curve(x$values[, j], colour = colour, label = paste("eigenvalue", j))
    }, shown, line_colours(4)[1 + shown])
  }
  band <- layer(
    "ribbon", x$frequency, scale(x$lower), scale(x$upper),
    colour = "grey80", label = paste0(100 * x$level, "% interval")
  )
  unit <- x$input$series$clock$unit
  list(panel(
    c(list(band, curve(x$trace, size = 2, label = "trace")), values), "Kernel spectrum",
    paste0("Frequency", if (!is.null(unit)) paste0(" (cycles per ", sub("s$", "", unit), ")")),
    if (log) "log10 of the spectral density" else "Spectral density",
    ylim = if (!log) 0
  ))
}
