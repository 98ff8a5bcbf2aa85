#' Timescales against the lag
#'
#' Fits slow modes at several lags, to help choose one. The timescales of a Markov series
#' do not depend on the lag. Hidden variables, measurement noise or too coarse a kernel make
#' them rise with it at first: take the shortest lag at which they have levelled off.
#'
#' @details
#' Each lag is a fit of its own, tuned as in [kernel_koopman()], whose values \eqn{\lambda}
#' give the timescales \eqn{-\tau / \log|\lambda|} at a lag that lasts \eqn{\tau}. Timescales
#' shorter than the lag, which the plot shades, are poorly determined. Modes that are not
#' significant are drawn in grey.
#'
#' @inheritParams kernel_koopman
#' @param lag Up to 200 whole numbers from 1 up: the lags, in observations. `NULL` gives up to
#'   eight, spaced evenly in their logarithm, from 1 to the default of [stats::acf()], less
#'   those at which a short series has under two pairs.
#' @param ncomp A whole number: the modes at each lag.
#' @param type A string: `"koopman"`, `"tica"` or `"vamp"`.
#' @param level A number between 0 and 1: the coverage of the intervals.
#' @return A `kautocov_timescales` object, with the methods in [kautocov-results]. It is a
#'   list with `lag` and the matrices `timescales`, `lower`, `upper` and `significant`, which
#'   have a row for each lag and a column for each mode. Times are in the series' unit.
#' @seealso [ck_test()]
#' @examples
#' # Noise hides a timescale of 19.5 at short lags
#' set.seed(1)
#' x <- arima.sim(list(ar = 0.95), 10000) + rnorm(10000)
#' plot(implied_timescales(x, lag = c(1, 2, 5, 10, 20), ncomp = 2))
#' @export
implied_timescales <- function(x, lag = NULL, ncomp = 3, type = c("koopman", "tica", "vamp"),
                               level = 0.95, ridge = NULL, kernel = NULL, delays = 1,
                               method = c("auto", "exact", "lowrank"), tol = NULL,
                               rank = NULL, ...) {
  check_no_dots(...)
  if (!is.null(lag)) lag <- sort(unique(check_count(lag, "lag", single = FALSE)))
  if (length(lag) > 200) {
    fail("limit", "`lag` has ", whole_number(length(lag)), " values, above the limit of 200.")
  }
  ncomp <- check_mode_count(ncomp %||% 3)
  model <- transfer_model(check_choice(type, "type", c("koopman", "tica", "vamp")), 1L, ridge)
  level <- check_fraction(level, "level")
  settings <- engine_settings(method, tol, rank)
  input <- prepare_input(x, kernel, delays)
  lag <- lag %||% default_timescale_lags(input)
  check_reach(input, max(lag))
  rows <- lapply(lag, function(at) {
    model$lag <- at
    # A short table says as much as a notice at every lag.
    fit <- suppressMessages(estimate_transfer(input, model, ncomp, settings), "kautocov_notice")
    limits <- decay_times(stats::confint(fit, level = level), fit)
    list(
      timescales = timescales(fit), lower = limits[, 1], upper = limits[, 2],
      significant = fit$significant
    )
  })
  shown <- seq_len(min(ncomp, max(lengths(lapply(rows, `[[`, 1)))))
  fields <- sapply(names(rows[[1]]), function(name) {
    values <- do.call(rbind, lapply(rows, function(row) row[[name]][shown]))
    structure(values, dimnames = list(lag = lag, mode = shown))
  }, simplify = FALSE)
  new_result(
    c(list(lag = lag), fields, list(type = model$type, level = level, input = input)),
    "kautocov_timescales"
  )
}

# A short series, or one with gaps, may lack the two pairs that a fit needs at a lag.
default_timescale_lags <- function(input) {
  lags <- unique(as.integer(round(default_lag_max(input)^(0:7 / 7))))
  if (is_stored(input) || input$points > 1e4) {
    return(lags)
  }
  paired <- Filter(function(lag) length(pair_heads(input, lag)$rows) >= 2, lags)
  if (length(paired) > 0) paired else 1L
}

#' @export
as.data.frame.kautocov_timescales <- function(x, ...) {
  lag <- x$lag[row(x$timescales)]
  list2DF(list(
    lag = lag, time = lag * x$input$series$clock$step, mode = c(col(x$timescales)),
    timescale = c(x$timescales), lower = c(x$lower), upper = c(x$upper),
    significant = c(x$significant)
  ))
}

#' @export
describe.kautocov_timescales <- function(x) {
  lines <- describe_input(x$input)
  list(
    title = "Implied timescales",
    lines = c(
      lines[names(lines) != "Kernel"],
      Model = paste0(transfer_title(x$type), ", fitted at each lag"),
      Intervals = paste0(100 * x$level, "%")
    )
  )
}

#' @export
plot_panels.kautocov_timescales <- function(x, ...) {
  check_no_dots(...)
  clock <- x$input$series$clock
  times <- x$lag * clock$step
  finite <- function(values) replace(values, !is.finite(values), NA)
  top <- max(1.5 * finite(x$timescales), min(times), na.rm = TRUE)
  layers <- Map(function(j, colour) {
    values <- finite(x$timescales[, j])
    real <- ifelse(x$significant[, j], 1, NA)
    limit <- function(limits) real * pmin(limits[, j], top)
    list(
      layer("segments", times, limit(x$lower), limit(x$upper), colour = colour),
      layer("line", times, real * values, colour = colour, size = 2, label = paste("mode", j)),
      layer("points", times, values, colour = ifelse(is.na(real), "grey60", colour))
    )
  }, seq_len(ncol(x$timescales)), line_colours(ncol(x$timescales)))
  edge <- c(0, min(top, max(times)), max(times))
  shade <- layer("ribbon", edge, rep(0, 3), pmin(edge, top), colour = "grey90")
  list(panel(
    c(list(shade), do.call(c, layers)), "Implied timescales", with_unit("Lag", clock),
    with_unit("Timescale", clock),
    xticks = lag_ticks(c(0, x$lag), clock)
  ))
}
