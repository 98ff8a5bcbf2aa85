#' @importFrom generics forecast
#' @export
generics::forecast

#' Forecasts and simulated futures
#'
#' `forecast()` gives the distribution of the next `h` values of a series, and
#' `simulate()` draws paths from it.
#'
#' @details
#' Each path adds a held-out error to the conditional mean of [kernel_cme()],
#' \deqn{X_{t+1} = m(X_t, X_{t-1}, \ldots) + \sigma_t \varepsilon_{t+1},}
#' and feeds the result back in. Before differences are undone, it may leave the
#' range of the data by half its width at most.
#'
#' `forecast()` uses a fixed, evenly spread sample of paths, so it is the same at
#' each call and leaves the random seed alone. Missing values in the history are
#' filled by the model, and those at its end widen the intervals.
#'
#' The result works with `accuracy()`, `checkresiduals()` and `tsCV()` of the
#' forecast package. `plot()` and `autoplot()` draw a fan chart of the last
#' `include` rows and the forecast, or with `type = "density"` the densities at the
#' steps `h`.
#'
#' @param object A result of [kernel_cme()].
#' @param h A whole number: the steps ahead. `NULL` means two seasons, or 10.
#' @param level Numbers between 0 and 100: the coverage of the intervals, in percent.
#'   If all are below 1 they are fractions.
#' @param newdata A series with the columns of the fit: a new history to continue,
#'   without fitting again. If both have times, their steps must agree. `NULL` means
#'   the fit's own.
#' @param run A whole number or a name: which run to continue. `NULL` means the last.
#' @param npaths A whole number: the paths behind a forecast.
#' @param ... Must be empty.
#' @return `forecast()` returns a `kautocov_forecast` object, with the methods in
#'   [kautocov-results]. For one numeric column it is also a `forecast`, with
#'   \describe{
#'   \item{`mean`}{a `ts` that starts one step after the history;}
#'   \item{`level`, `lower`, `upper`}{the intervals, a column for each level. Those
#'     of angles lie within half a turn of the mean;}
#'   \item{`paths`}{a matrix with a column for each path;}
#'   \item{`time`}{the times of the steps, in the class of the series' index;}
#'   \item{`x`, `fitted`, `residuals`}{the history and its one-step fit;}
#'   \item{`method`, `series`, `model`}{a description, the series' name and the fit.}
#'   }
#'   For a factor, `mean` and `probabilities` have a column for each level, `class`
#'   holds the likeliest, and there are no intervals. Several columns give an
#'   `mforecast`, whose `forecast` is a list of such objects.
#'
#'   `simulate()` returns a `ts` with a row for each step and a column for each path.
#'   For several columns or categories it returns a list of paths, each a matrix,
#'   data frame or factor like the series. One path is returned by itself.
#' @examples
#' fit <- kernel_cme(log10(lynx))
#' ahead <- forecast(fit, h = 12)
#' ahead
#' plot(ahead)
#' plot(ahead, type = "density", h = c(1, 4, 12))
#' simulate(fit, nsim = 3, h = 4, seed = 1)
#' @export
forecast.kautocov_cme <- function(object, h = NULL, level = c(80, 95), newdata = NULL,
                                  run = NULL, npaths = 2000, ...) {
  check_no_dots(...)
  h <- check_horizon(h, object)
  level <- check_numbers(level, "level", "numbers between 0 and 100", function(x) {
    x > 0 & x < 100
  }, single = FALSE)
  level <- sort(unique(if (all(level < 1)) 100 * level else level))
  npaths <- check_count(npaths, "npaths", min = 10)
  model <- step_model(object)
  history <- cme_history(object, newdata, run)
  paths <- future_paths(model, history$series, h, npaths, random = FALSE)
  past <- fitted_rows(model, history$series)
  shared <- list(
    method = object$method, model = object,
    time = run_times(history$whole, history$run, max(history$rows) + seq_len(h))
  )
  columns <- unique(past$owner)
  titles <- column_titles(history$whole$columns)
  if (length(titles) == 1) titles <- object$series
  forecasts <- lapply(columns, function(j) {
    new_forecast(c(
      shared, list(series = titles[j], past.time = history$time),
      column_forecast(model$layout, history, paths, j, h, level),
      column_past(history, past, j)
    ), if (j %in% model$layout$reals) "forecast")
  })
  if (length(forecasts) == 1) {
    return(forecasts[[1]])
  }
  names(forecasts) <- titles[columns]
  shared$method <- vapply(forecasts, `[[`, "", "method")
  means <- do.call(cbind, lapply(forecasts, `[[`, "mean"))
  new_forecast(c(list(forecast = forecasts, mean = means, level = level), shared), "mforecast")
}

#' @rdname forecast.kautocov_cme
#' @param nsim A whole number: how many paths to draw.
#' @param seed A whole number for [set.seed()], after which the generator is put
#'   back as it was, or `NULL`.
#' @importFrom stats simulate
#' @export
simulate.kautocov_cme <- function(object, nsim = 1, seed = NULL, h = NULL, newdata = NULL,
                                  run = NULL, ...) {
  check_no_dots(...)
  nsim <- check_count(nsim, "nsim")
  h <- check_horizon(h, object)
  if (!is.null(seed)) {
    seed <- check_count(seed, "seed", min = -.Machine$integer.max)
    return(with_own_seed(seed, simulate(object, nsim, NULL, h, newdata, run)))
  }
  history <- cme_history(object, newdata, run)
  series <- history$series
  values <- future_paths(step_model(object), series, h, nsim, random = TRUE)$values
  if (identical(series$columns$kinds, "numeric")) {
    paths <- matrix(values, h, dimnames = list(NULL, paste0("sim_", seq_len(nsim))))
    return(history_ts(if (nsim == 1) as.vector(paths) else paths, history, ahead = TRUE))
  }
  paths <- lapply(split_rows(values, rep(h, nsim)), function(rows) {
    path <- decode_rows(rows, series)
    if (is.matrix(path)) history_ts(path, history, ahead = TRUE) else path
  })
  if (nsim == 1) paths[[1]] else paths
}

#' @export
forecast.kautocov_result <- function(object, ...) {
  check_class(object, "object", "kautocov_cme", "`kernel_cme()`")
}

check_horizon <- function(h, fit) {
  season <- round(fit$input$series$clock$season)
  check_count(h %||% if (season > 1) 2 * season else 10, "h")
}

# The class of the forecast package comes last, so that ours prints and plots.
new_forecast <- function(fields, peer) {
  result <- new_result(fields, "kautocov_forecast")
  class(result) <- c(class(result), peer)
  result
}

# `values` as a ts that starts with the history, or just after it. Calendar months
# and numeric times are kept; other indexes count seasons from the run's start.
history_ts <- function(values, history, ahead = FALSE) {
  grid <- history$whole$grids[[history$run]]
  clock <- history$whole$clock
  frequency <- clock$season
  start <- 1
  if (identical(grid$kind, "months")) {
    date <- as.POSIXlt(grid$start)
    start <- 1900 + date$year + date$mon / 12
    frequency <- 12 / grid$step
  } else if (inherits(grid$start, c("yearmonth", "yearquarter"))) {
    start <- 1970 + as.double(grid$start) * index_unit(grid$start)$size
    frequency <- 1 / clock$step
  } else if (inherits(grid$start, c("yearmon", "yearqtr")) ||
               (is.numeric(grid$start) && !is.object(grid$start))) {
    start <- as.double(grid$start)
    frequency <- 1 / grid$step
  }
  before <- if (ahead) max(history$rows) else history$rows[1] - 1
  stats::ts(values, start = start + before / frequency, frequency = frequency)
}

column_forecast <- function(layout, history, paths, j, h, level) {
  ahead <- function(values) history_ts(values, history, ahead = TRUE)
  columns <- history$whole$columns
  if (j %in% layout$categories) {
    chances <- level_probabilities(layout, columns, j, paths$probabilities)
    return(list(
      mean = ahead(chances), probabilities = ahead(chances),
      class = decode_column(max.col(chances, "first"), columns, j)
    ))
  }
  period <- column_period(layout, j)
  draws <- around_mean(t(matrix(paths$values[, j], h)), period)
  ends <- draw_quantiles(draws, c(100 - level, 100 + level) / 200)
  colnames(ends) <- rep(paste0(level, "%"), 2)
  list(
    mean = ahead(draw_means(draws, period)), level = level,
    lower = ahead(ends[, seq_along(level), drop = FALSE]),
    upper = ahead(ends[, -seq_along(level), drop = FALSE]), paths = t(draws)
  )
}

column_past <- function(history, past, j) {
  own <- past$owner == j
  lapply(
    list(x = past$observed[, own], fitted = past$fitted[, own], residuals = past$residuals[, own]),
    history_ts, history
  )
}
