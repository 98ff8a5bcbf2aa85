#' Test for a change in the law of a series
#'
#' Tests whether the distribution of the observations, and their dependence on the
#' recent past, stay the same over time, and dates the likeliest change. The other
#' methods of the package assume that they do.
#'
#' @details
#' Two sequences are watched: the embedded series \eqn{\xi_t = \varphi(X_t)}, and its
#' centred lagged products
#' \eqn{\xi_t = (\varphi(X_{t+h}) - m) \otimes (\varphi(X_t) - m)} for \eqn{h} up to
#' `lag.max`. For a stationary, mixing series the cumulative sum
#' \eqn{S_k = \sum_{t \le k} (\xi_t - \bar\xi)} of either behaves like a Brownian
#' bridge (Theorem 17 of Mollenhauer, Klus, Schütte and Koltai). The statistic is the
#' larger of the two values of
#' \deqn{\max_k \Vert S_k\Vert / \sqrt{n\, tr(T)},}
#' with \eqn{T} the long-run covariance of \eqn{\xi_t}.
#'
#' The sums are taken over about \eqn{2\sqrt{n}} batches, at most 128. The trace of
#' \eqn{T} comes from a first-order autoregression of the batches, after the likeliest
#' change is taken out, so that a large change cannot pass for memory. All of this is
#' repeated on autoregressions with the same spectrum, to give a p-value. Their noise is
#' normal, or a Poisson count if the sums rest on rare values.
#'
#' A smooth trend inflates that estimate of \eqn{T}, but hardly changes the differences
#' between neighbouring batches. So the largest sum is also divided by the norm of those
#' differences, and compared with autoregressions whose correlation between batches is
#' the most allowed: 0.4 for 100 observations, 0.55 for 500 and 0.7 from about 4,000.
#'
#' A change that is later undone would pass for memory too. So the sum over the stretch that
#' stands out most is compared in both ways, with that stretch's mean taken out. It gets a
#' fifth of the level, and the largest sum the rest. Each sequence takes the least of its
#' weighted p-values, which lowers its critical height. The test's p-value is twice that of
#' the stronger sequence.
#'
#' The default basis has at most 48 features, and fewer beyond `lag.max = 8`, to save memory.
#' For mixed columns, the default kernel has the Gaussian kernel on the numbers added to it,
#' so that unrelated categories do not hide a change in the numbers.
#'
#' The change time maximises \eqn{\Vert S_k\Vert^2 / (k (n - k))} for the sequence
#' with the stronger evidence. It is reported even if the test does not reject, and
#' under a trend it marks no particular event. A change that is undone is dated at its start
#' or its end. Runs are laid end to end.
#'
#' @section How persistent a series may be:
#' No test can tell a trend from memory that lasts for much of the series. This one keeps
#' its level while the autocorrelation falls to \eqn{1/e} within about \eqn{\sqrt{n}/2}
#' steps. For a first-order autoregression that means a coefficient up to about 0.5 for
#' 30 observations, 0.8 for 100, 0.9 for 500 and 0.97 for 5,000. Longer memory counts
#' more and more as change: most random walks of 500 steps are rejected, and so may be a
#' stationary series that is short for its memory. For the same reason a change has to last
#' for two or three batches to be found, however large it is.
#'
#' @inheritParams kernel_acf
#' @param x A series with at least 24 observations: see [kautocov-series].
#' @param lag.max A whole number up to 100: the largest lag of the products. 0 tests
#'   the distribution alone.
#' @param replicates A whole number from 19 to 100,000, or `NULL` for 999: the
#'   simulations behind the p-value.
#' @return A `kautocov_stationarity_test` object, which is an `htest` and has the
#'   methods in [kautocov-results]. `plot()` draws both cumulative sums.
#'   \describe{
#'   \item{`estimate`}{the time of the last observation before the change, in the
#'     series' own index;}
#'   \item{`run`, `row`}{its run, and its position in that run;}
#'   \item{`p.values`}{for the `distribution` and the `dependence` alone;}
#'   \item{`critical`}{the heights at which their sums reject at the 5% level;}
#'   \item{`table`}{for the end of each batch, its `run`, `row` and `time` and the
#'     standardised sums.}
#'   }
#' @references Mollenhauer, M., Klus, S., Schütte, C. and Koltai, P. Kernel
#'   autocovariance operators of stationary processes: estimation and convergence.
#'   \doi{10.48550/arXiv.2004.00891}
#' @examples
#' set.seed(1)
#' test <- kernel_stationarity_test(Nile)
#' test
#' plot(test)
#' @export
kernel_stationarity_test <- function(x, lag.max = 1, replicates = NULL, kernel = NULL,
                                     delays = 1, method = c("auto", "exact", "lowrank"),
                                     tol = NULL, rank = NULL, ...) {
  check_no_dots(...)
  name <- data_name(substitute(x))
  lag.max <- check_count(lag.max %||% 1, "lag.max", min = 0, max = 100)
  replicates <- check_replicates(replicates, 999)
  settings <- engine_settings(method, tol, rank)
  input <- prepare_input(x, kernel, delays)
  if (is_stored(input)) input <- whole_input(input)
  if (input$points < 24) {
    fail(
      "input", "`x` has ", counted(input$points, "complete observation"),
      ", but the test needs at least 24."
    )
  }
  check_reach(input, lag.max)
  numbers <- if (is.null(kernel)) numeric_kernel(input)
  if (!is.null(numbers)) input$kernel <- numbers + input$kernel
  basis <- change_basis(input, settings, lag.max)
  rows <- point_rows(input)
  batches <- min(round(2 * sqrt(input$points)), most_batches)
  check_memory(
    56 * batches * (lag.max + 1) * basis_rank(basis)^2, "This test", "Lower `lag.max` or `rank`."
  )
  ends <- round(seq_len(batches) * (input$points / batches))
  breaks <- c(0L, rows[ends])
  moments <- lagged_moments(list(input), list(basis), 0:lag.max, breaks)
  whole <- merge_moments(lapply(moments, `[[`, 1))$head
  center <- whole$mean
  watched <- list(distribution = 0, dependence = seq_len(lag.max))[c(TRUE, lag.max > 0)]
  parts <- lapply(watched, function(lags) watched_sums(lapply(moments, `[`, lags + 1), center))
  events <- batch_events(input, basis, whole$variance, parts$distribution$sums)
  parts <- lapply(parts, cusum_test, replicates, events)
  field <- function(name) vapply(parts, `[[`, 0, name)
  best <- order(field("p.value"), -field("statistic"))[1]
  change <- locate_change(input, basis, watched[[best]], center, rows, ends, parts[[best]])
  place <- row_places(input$series, rows[change])
  new_test("kautocov_stationarity_test", input, list(
    statistic = c(CUSUM = max(field("statistic"))), parameter = c(lag.max = lag.max),
    p.value = min(1, length(parts) * field("p.value")),
    estimate = stats::setNames(place$time, "change time"),
    method = "Kernel CUSUM test of stationarity", data.name = name,
    run = place$run, row = place$row, p.values = field("p.value"),
    critical = vapply(parts, function(part) {
      stats::quantile(part$replicates, 1 - 0.05 / length(parts), names = FALSE)
    }, 0),
    table = data.frame(row_places(input$series, breaks[-1]), lapply(parts, `[[`, "path"))
  ))
}

# Changes show in the leading features, so a small basis will do by default. Every batch holds
# a square of its size for each lag.
change_basis <- function(input, settings, lag.max) {
  if (sets_accuracy(settings)) {
    return(fit_operators(input, 0L, settings)$basis)
  }
  coarse_fit(input, as.integer(48 / sqrt(max(lag.max / 8, 1))), 0.02)$basis
}

# The `run` of each of the increasing `rows`, its `row` in that run, and its `time`.
row_places <- function(series, rows) {
  run <- findInterval(rows - 1, cumsum(series$runs)) + 1L
  row <- rows - (cumsum(series$runs) - series$runs)[run]
  times <- lapply(unique(run), function(i) run_times(series, i, row[run == i]))
  list(run = run, row = row, time = do.call(c, times))
}

#' @export
plot_panels.kautocov_stationarity_test <- function(x, ...) {
  check_no_dots(...)
  series <- x$input$series
  runs <- series$runs
  several <- length(runs) > 1
  position <- function(place, time) {
    if (several) (cumsum(runs) - runs)[place$run] + place$row else time
  }
  time <- axis_times(position(x$table, x$table$time))
  change <- unname(axis_times(position(x, x$estimate)))
  labels <- c(distribution = "Distribution", dependence = "Dependence")
  layers <- Map(function(name, colour) {
    list(
      layer("line", time, x$table[[name]], colour = colour, size = 2, label = labels[[name]]),
      layer("hline", y = x$critical[[name]], colour = colour, dashed = TRUE)
    )
  }, names(x$critical), line_colours(length(x$critical)))
  mark <- layer("vline", change, colour = plot_colours[["guide"]], label = "Likeliest change")
  list(panel(
    c(do.call(c, unname(layers)), list(mark)), test_title(x),
    if (several) "Row, over all runs" else "Time", "Standardised CUSUM",
    ylim = 0
  ))
}
