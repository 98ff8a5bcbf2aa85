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
#' change is taken out, so that a large change cannot pass for memory. Each sequence's
#' p-value comes from repeating all of this on Gaussian autoregressions with the same
#' spectrum, and the smaller one is doubled.
#'
#' The change time maximises \eqn{\Vert S_k\Vert^2 / (k (n - k))} for the sequence
#' with the stronger evidence. It is reported even if the test does not reject.
#' Runs are laid end to end. The test has little power against a unit root, which
#' looks like strong memory.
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
  if (input$points < 24) {
    fail(
      "input", "`x` has ", counted(input$points, "complete observation"),
      ", but the test needs at least 24."
    )
  }
  check_reach(input, lag.max)
  basis <- change_basis(input, settings)
  rows <- point_rows(input)
  batches <- min(round(2 * sqrt(input$points)), 128)
  ends <- round(seq_len(batches) * (input$points / batches))
  breaks <- c(0L, rows[ends])
  moments <- lagged_moments(list(input), list(basis), 0:lag.max, breaks)
  center <- merge_moments(lapply(moments, `[[`, 1))$head$mean
  watched <- list(distribution = 0, dependence = seq_len(lag.max))[c(TRUE, lag.max > 0)]
  parts <- lapply(watched, function(lags) {
    cusum_test(watched_sums(lapply(moments, `[`, lags + 1), center), replicates)
  })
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

# Changes show in the leading features, so a small basis will do by default.
change_basis <- function(input, settings) {
  if (settings$method == "exact" || !is.null(settings$tol) || !is.null(settings$rank)) {
    return(fit_operators(input, 0L, settings)$basis)
  }
  coarse_fit(input, 48L, 0.02)$basis
}

# From the moments of each batch at some lags: the `sums` of the watched sequence less
# its mean, a row per batch, with the `counts` and the `mean` by coordinate.
watched_sums <- function(moments, center, mean = NULL) {
  values <- do.call(rbind, lapply(moments, function(batch) {
    unlist(lapply(batch, function(at) {
      head <- at$head$mean - center
      if (at$lag == 0) head else at$cross + tcrossprod(at$tail$mean - center, head)
    }))
  }))
  counts <- do.call(rbind, lapply(moments, function(batch) {
    rep(vapply(batch, `[[`, 0, "n"), each = ncol(values) / length(batch))
  }))
  mean <- mean %||% (colSums(counts * values) / pmax(colSums(counts), 1))
  list(sums = counts * (values - rep(mean, each = nrow(values))), mean = mean)
}

# The standardised cumulative `path` of the batch sums, its maximum as the
# `statistic`, the `replicates` of that under the null, and its `p.value`.
cusum_test <- function(batches, replicates) {
  sums <- batches$sums
  count <- nrow(sums)
  observed <- cusum_paths(t(sums), 1)
  result <- c(batches, list(
    path = drop(observed$paths), statistic = max(observed$paths), change = observed$change
  ))
  if (result$statistic == 0) {
    return(c(result, list(replicates = 0, p.value = 1)))
  }
  gram <- fast_crossprod(observed$residuals)
  spectrum <- pmax(eigen(gram, symmetric = TRUE, only.values = TRUE)$values, 1e-300)
  spectrum <- spectrum / sum(spectrum)
  kept <- seq_len(min(sum(cumsum(spectrum) < 0.95) + 1, 24))
  # Two fitted means, at a place chosen to fit, bias the correlation downwards.
  memory <- min(observed$memory + 3 * (1 + observed$memory) / count, 0.97)
  sizes <- diff(unique(c(seq(0, replicates, 1000), replicates)))
  drawn <- unlist(lapply(sizes, function(size) {
    noise <- matrix(stats::rnorm(size * length(kept) * count), ncol = count)
    noise[, 1] <- noise[, 1] / sqrt(1 - memory^2)
    for (k in 2:count) noise[, k] <- noise[, k] + memory * noise[, k - 1]
    noise <- (noise - rowMeans(noise)) * rep(sqrt(spectrum[kept]), each = size)
    row_maxima(cusum_paths(noise, size)$paths)
  }))
  c(result, list(replicates = drawn, p.value = resampled_p_value(result$statistic, drawn)))
}

# `x` has a column per batch, and a centred row for each coordinate of each of `size`
# sequences, which vary fastest. For each sequence the result has the standardised
# `paths`, the batch before the likeliest `change`, and the `memory` of the
# `residuals` about the means before and after it.
cusum_paths <- function(x, size) {
  count <- ncol(x)
  by_sequence <- function(values) rowSums(matrix(values, size))
  total <- x
  for (k in 2:count) total[, k] <- total[, k - 1] + x[, k]
  lengths <- unname(rowsum(total^2, rep_len(seq_len(size), nrow(x)), reorder = FALSE))
  k <- seq_len(count - 1)
  change <- max.col(lengths[, k, drop = FALSE] / rep(k * (count - k), each = size), "first")
  at <- rep_len(change, nrow(x))
  height <- total[cbind(seq_len(nrow(x)), at)]
  residuals <- x + height / (count - at) -
    (col(x) <= at) * (height * count / (at * (count - at)))
  squares <- by_sequence(rowSums(residuals^2))
  products <- by_sequence(rowSums(residuals[, k, drop = FALSE] * residuals[, k + 1]))
  # A step without noise leaves no residual.
  squares <- pmax(squares, 1e-12 * by_sequence(rowSums(x^2)), 1e-300)
  memory <- pmin(pmax(products / squares, -0.5), 0.97)
  list(
    paths = sqrt(lengths / (squares * (1 + memory) / (1 - memory))), change = change,
    memory = memory, residuals = residuals
  )
}

# The number of points before the change: the search goes on in ever finer batches
# around the best end so far. `ends` count the points, which stand at `rows`.
locate_change <- function(input, basis, lags, center, rows, ends, part) {
  points <- input$points
  sums <- part$sums
  before <- 0 * part$mean
  ends <- c(0, ends)
  repeat {
    totals <- apply(rbind(before, sums), 2, cumsum)
    gain <- rowSums(totals^2) / (ends * (points - ends))
    best <- which.max(ifelse(ends > 0 & ends < points, gain, -1))
    if (all(diff(ends) == 1)) {
      return(ends[best])
    }
    window <- c(max(best - 2, 1), min(best + 2, length(ends)))
    before <- totals[window[1], ]
    ends <- unique(round(seq(ends[window[1]], ends[window[2]], length.out = 65)))
    breaks <- c(if (ends[1] == 0) 0L, rows[ends])
    moments <- lagged_moments(list(input), list(basis), lags, breaks)
    sums <- watched_sums(moments, center, part$mean)$sums
  }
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
  time <- position(x$table, x$table$time)
  if (!inherits(time, c("Date", "POSIXct"))) time <- as.double(time)
  change <- unname(position(x, x$estimate))
  if (!is_time(time)) change <- as.double(change)
  layers <- Map(function(name, label, colour) {
    list(
      layer("line", time, x$table[[name]], colour = colour, size = 2, label = label),
      layer("hline", y = x$critical[[name]], colour = colour, dashed = TRUE)
    )
  }, names(x$critical), c("Distribution", "Dependence")[seq_along(x$critical)],
  line_colours(length(x$critical)))
  mark <- layer("vline", change, colour = plot_colours[["guide"]], label = "Likeliest change")
  list(panel(
    c(do.call(c, unname(layers)), list(mark)), test_title(x),
    if (several) "Row, over all runs" else "Time", "Standardised CUSUM",
    ylim = 0
  ))
}
