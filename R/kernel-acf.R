#' Kernel autocorrelation function
#'
#' Measures, lag by lag, how much a series depends on its past in any way. With
#' the default kernel the value tends to 0 only if \eqn{X_t} and \eqn{X_{t+h}} are
#' independent.
#'
#' @details
#' With \eqn{C_n(h)} the centred operator of [kernel_autocov()], `hsic` is its
#' squared Hilbert-Schmidt norm, and `acf` is
#' \deqn{\frac{\Vert C_n(h)\Vert}{\sqrt{\Vert C_{head}\Vert \Vert C_{tail}\Vert}},}
#' where \eqn{C_{head}} and \eqn{C_{tail}} are the covariance operators of the two
#' sides of the pairs. It lies in \eqn{[0, 1]}, and is 0 if a side is constant.
#' Under [linear_kernel()] it is the absolute correlation of the pairs, and under
#' [distance_kernel()] their distance correlation.
#'
#' On the low-rank route, the part of the Gram matrix that the basis misses is
#' estimated from a few of its diagonals and added back. The result is
#' usually far closer to the exact one than the certified error says.
#'
#' @inheritParams kernel_autocov
#' @param x A series: see [kautocov-series]. For `plot()`, the result.
#' @param lag.max A whole number: the largest lag, in observations. `NULL` gives
#'   the default of [stats::acf()].
#' @param band `TRUE` or `FALSE`: whether to compute a significance band.
#' @param level A number between 0 and 1: the coverage of the band.
#' @param unbiased `TRUE` or `FALSE`: whether to use U-statistics for the three
#'   squared norms. `hsic` then has mean zero for independent data and can be
#'   negative, and `acf` takes its sign. Lags with under four pairs are `NA`.
#' @return A `kautocov_acf` object, with the methods in [kautocov-results].
#'   `plot(fit, linear = TRUE)` adds the ordinary autocorrelations of the numeric
#'   columns. It is a list with, for each lag from 0,
#'   \describe{
#'   \item{`lag`, `time`}{the lag in observations, and in the series' unit;}
#'   \item{`acf`, `hsic`}{as above, or `NA` if the lag has no pair;}
#'   \item{`n`}{the number of pairs;}
#'   \item{`approx.error`, `acf.error`}{bounds on the distance from the exact
#'     operator and from the exact `acf` with `unbiased = FALSE`;}
#'   }
#'   and the `kernel` and the `rank` of the basis, which is `NA` without one.
#' @examples
#' # Returns are uncorrelated but not independent
#' returns <- diff(log(EuStockMarkets[, "DAX"]))
#' fit <- kernel_acf(returns)
#' fit
#' plot(fit, linear = TRUE)
#' @export
kernel_acf <- function(x, lag.max = NULL, band = TRUE, level = 0.95,
                       unbiased = FALSE, kernel = NULL, delays = 1,
                       method = c("auto", "exact", "lowrank"), tol = NULL,
                       rank = NULL, ...) {
  check_no_dots(...)
  check_flag(band, "band")
  check_fraction(level, "level")
  unbiased <- check_flag(unbiased, "unbiased")
  settings <- engine_settings(method, tol, rank)
  input <- prepare_input(x, kernel, delays)
  lags <- 0:check_lag_max(lag.max, input)
  norms <- lagged_norms(list(input), lags, settings, unbiased)
  new_result(c(
    correlation_fields(norms, lags, input$series$clock),
    list(unbiased = unbiased, kernel = input$kernel, input = input)
  ), "kautocov_acf")
}

check_lag_max <- function(lag.max, input) {
  if (is.null(lag.max)) lag.max <- default_lag_max(input)
  lag.max <- check_count(lag.max, "lag.max", min = 0, max = 1e5)
  check_reach(input, lag.max)
  lag.max
}

# What a result reports from lagged_norms().
correlation_fields <- function(norms, lags, clock) {
  paired <- ifelse(norms$n > 0, 1, NA)
  acf <- paired * normalise(norms$cross, norms$head, norms$tail)
  lower <- norms$lower
  upper <- norms$upper
  least <- normalise(lower$cross, upper$head, upper$tail)
  most <- normalise(upper$cross, lower$head, lower$tail)
  # The basis may have missed all that varies on one side.
  most[upper$cross > 0 & lower$head * lower$tail == 0] <- 1
  plain <- pmin(pmax(acf, least), most)
  list(
    lag = lags, time = lags * clock$step, acf = acf, hsic = paired * norms$cross,
    n = norms$n, approx.error = paired * norms$error,
    acf.error = pmax(most - plain, plain - least),
    rank = if (is.null(norms$bases)) NA else vapply(norms$bases, basis_rank, 0L)
  )
}

#' @export
as.data.frame.kautocov_acf <- function(x, ...) {
  list2DF(unclass(x)[c("lag", "time", "acf", "hsic", "n")])
}

#' @export
describe.kautocov_acf <- function(x) {
  list(
    title = paste0("Kernel autocorrelation", if (x$unbiased) ", unbiased"),
    lines = c(
      describe_input(x$input),
      describe_method(x$rank, list(operator = x$approx.error, acf = x$acf.error))
    )
  )
}

#' @export
plot_panels.kautocov_acf <- function(x, linear = FALSE, ...) {
  check_no_dots(...)
  clock <- x$input$series$clock
  # Lag 0 is always 1, and would flatten the rest.
  shown <- x$lag > 0 | length(x$lag) == 1
  spikes <- function(values, title, ylab, colours, labels = NULL) {
    values <- as.matrix(values)[shown, , drop = FALSE]
    columns <- seq_len(ncol(values))
    nudge <- 0.6 * clock$step * (columns - mean(columns)) / length(columns)
    layers <- lapply(columns, function(j) {
      layer(
        "segments", x$time[shown] + nudge[j], 0, values[, j],
        colour = colours[j], size = 2, label = labels[j]
      )
    })
    panel(
      c(list(zero_line()), layers), title, with_unit("Lag", clock), ylab,
      xlim = 0, xticks = lag_ticks(x$lag, clock)
    )
  }
  panels <- list(spikes(x$acf, "Kernel ACF", "Autocorrelation", line_colours(1)))
  if (check_flag(linear, "linear")) {
    values <- linear_acf(x$input$series, x$lag)
    panels[[2]] <- spikes(
      values, "Linear ACF", "Autocorrelation", line_colours(7)[-1],
      if (ncol(values) > 1) colnames(values)
    )
    limits <- range(0, values[shown, ], x$acf[shown], na.rm = TRUE)
    panels[[1]]$ylim <- panels[[2]]$ylim <- limits
  }
  panels
}

# The correlation of the pairs by lag, for up to six numeric columns.
linear_acf <- function(series, lags) {
  columns <- utils::head(which(series$columns$kinds == "numeric"), 6)
  if (length(columns) == 0) {
    fail("argument", "`linear = TRUE` needs a series with a numeric column.")
  }
  input <- new_input(series, linear_kernel(columns), 1L)
  moments <- lagged_moments(list(input), list(natural_basis(input, 6)), lags)
  values <- do.call(rbind, lapply(moments, function(at) {
    diag(at$cross) / sqrt(diag(at$head$cov) * diag(at$tail$cov))
  }))
  colnames(values) <- series$columns$names[columns] %||% columns
  values
}
