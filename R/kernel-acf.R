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
#' @section The band:
#' The band is simultaneous: under the null hypothesis, the chance that *any* lag
#' rises above it is `1 - level`. A lag is above the band when its `p.adjusted` is
#' at most that. Delay vectors overlap, so lags below `delays` are not tested.
#'
#' Each lag is judged by its score
#' \deqn{Q_h = \frac{(n - 1) \Vert C_n(h)\Vert^2}{tr(C_{head})\, tr(C_{tail})}.}
#' Up to about 1,000 pairs, the band for `null = "iid"` comes from the largest score
#' in random permutations of the observations, which keep the gaps and the runs in
#' place. It is then exact for any distribution. Longer series use the limit law
#' \eqn{\sum_{ij} \lambda_i \lambda_j Z_{ij}^2}, with \eqn{\lambda} the eigenvalues of
#' \eqn{C(0) / tr(C(0))} and \eqn{Z} standard normal. With `delays` they permute an
#' excerpt instead. Sparse counts, and heavy tails under an unbounded kernel, reach
#' that law slowly. They are permuted up to 20,000 points, or 200,000 in severe
#' cases, and beyond that get a band that errs on the wide side.
#'
#' Under the default kernel, numbers are compared only within a category, so unrelated
#' factors weaken the evidence. Leave them out, or use [kernel_serial_test()].
#'
#' `null = "linear_gaussian"` draws the band from surrogates with the correlations of the
#' data. A lag above it shows that the series is nonlinear *or* not Gaussian. For
#' nonlinearity alone, give a fitted linear model to [kernel_serial_test()].
#'
#' Resampling draws random numbers, so call [set.seed()] for the same band twice.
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
#' @param null A string, the null hypothesis: `"iid"` for independent observations
#'   with one distribution, or `"linear_gaussian"` for a stationary Gaussian process.
#' @param replicates A whole number from 19 to 100,000: how many times to resample,
#'   where that is done. `NULL` gives 499, or more for a `level` above 0.99.
#' @return A `kautocov_acf` object, with the methods in [kautocov-results].
#'   `plot(fit, linear = TRUE)` adds the ordinary autocorrelations of the numeric
#'   columns. It is a list with, for each lag from 0,
#'   \describe{
#'   \item{`lag`, `time`}{the lag in observations, and in the series' unit;}
#'   \item{`acf`, `hsic`}{as above, or `NA` if the lag has no pair;}
#'   \item{`n`}{the number of pairs;}
#'   \item{`band`, `p.value`, `p.adjusted`}{with `band = TRUE`: the band on the scale
#'     of `acf`, and p-values for the lag alone and allowing for all the lags;}
#'   \item{`approx.error`, `acf.error`}{bounds on the distance from the exact
#'     operator and from the exact `acf` with `unbiased = FALSE`;}
#'   }
#'   and the `kernel` and the `rank` of the basis, which is `NA` without one.
#' @seealso [kernel_serial_test()] for one p-value over all lags, and [kernel_ccf()].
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
                       rank = NULL, null = c("iid", "linear_gaussian"),
                       replicates = NULL, ...) {
  check_no_dots(...)
  band <- check_flag(band, "band")
  level <- check_fraction(level, "level")
  null <- check_null(null)
  replicates <- band_replicates(replicates, level)
  unbiased <- check_flag(unbiased, "unbiased")
  settings <- engine_settings(method, tol, rank)
  input <- prepare_input(x, kernel, delays)
  lags <- 0:check_lag_max(lag.max, input)
  norms <- lagged_norms(list(input), lags, settings, unbiased)
  new_result(c(
    correlation_fields(norms, lags, input$series$clock),
    if (band) {
      tested <- lags >= input$delays
      band_fields(norms, lags, tested, level, unbiased, function(lags, norms) {
        serial_verdict(input, lags, norms, settings, null, level, replicates)
      })
    },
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
  paired <- c(NA, 1)[1 + (norms$n > 0)]
  acf <- paired * normalise(norms$cross, norms$head, norms$tail)
  lower <- norms$lower
  upper <- norms$upper
  least <- normalise(lower$cross, upper$head, upper$tail)
  most <- normalise(upper$cross, lower$head, lower$tail)
  # The basis may have missed all that varies on one side.
  most[upper$cross > 0 & lower$head * lower$tail == 0] <- 1
  plain <- pmin.int(pmax.int(acf, least), most)
  list(
    lag = lags, time = lags * clock$step, acf = acf, hsic = paired * norms$cross,
    n = norms$n, approx.error = paired * norms$error,
    acf.error = pmax.int(most - plain, plain - least),
    rank = if (is.null(norms$bases)) NA else vapply(norms$bases, basis_rank, 0L)
  )
}

#' @export
as.data.frame.kautocov_acf <- function(x, ...) correlation_table(x)

correlation_table <- function(x) {
  columns <- c("lag", "time", "acf", "hsic", "n", "band", "p.value", "p.adjusted")
  list2DF(unclass(x)[intersect(columns, names(x))])
}

#' @export
describe.kautocov_acf <- function(x) {
  list(
    title = paste0("Kernel autocorrelation", if (x$unbiased) ", unbiased"),
    lines = c(
      describe_input(x$input),
      describe_method(x$rank, list(operator = x$approx.error, acf = x$acf.error)),
      describe_band(x)
    )
  )
}

#' @export
plot_panels.kautocov_acf <- function(x, linear = FALSE, ...) {
  check_no_dots(...)
  clock <- x$input$series$clock
  # Lag 0 is always 1, and would flatten the rest.
  shown <- x$lag > 0 | length(x$lag) == 1
  panels <- list(spike_panel(
    x$lag[shown], x$acf[shown], clock, "Kernel ACF", "Autocorrelation",
    band_layer(x, clock)
  ))
  if (check_flag(linear, "linear")) {
    values <- linear_acf(x$input$series, x$lag)[shown, , drop = FALSE]
    panels[[2]] <- spike_panel(
      x$lag[shown], values, clock, "Linear ACF", "Autocorrelation",
      colours = line_colours(7)[-1]
    )
    limits <- range(0, values, x$acf[shown], x$band, na.rm = TRUE)
    panels[[1]]$ylim <- panels[[2]]$ylim <- limits
  }
  panels
}

# A spike for each lag and each column of `values`, whose names are the legend.
spike_panel <- function(lags, values, clock, title, ylab, band = NULL,
                        colours = line_colours(6)) {
  values <- as.matrix(values)
  columns <- seq_len(ncol(values))
  nudge <- 0.6 * (columns - mean(columns)) / length(columns)
  layers <- lapply(columns, function(j) {
    layer(
      "segments", (lags + nudge[j]) * clock$step, 0, values[, j],
      colour = colours[j], size = 2, label = if (ncol(values) > 1) colnames(values)[j]
    )
  })
  panel(
    c(list(zero_line()), layers, list(band)), title, with_unit("Lag", clock), ylab,
    xlim = 0, xticks = lag_ticks(c(0, lags), clock)
  )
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
