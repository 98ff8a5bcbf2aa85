#' Kernel cross-correlation function
#'
#' Measures, lag by lag, how much two series depend on each other in any way, with
#' a band that allows for the memory of each.
#'
#' @details
#' As in [stats::ccf()], lag \eqn{h} pairs \eqn{X_{t+h}} with \eqn{Y_t}, so a peak
#' at a negative lag means that `x` leads `y`. With \eqn{C_{xy}(h)} the centred
#' cross-covariance operator of those pairs, `hsic` is its squared Hilbert-Schmidt
#' norm, and `acf` is
#' \deqn{\frac{\Vert C_{xy}(h)\Vert}{\sqrt{\Vert C_{xx}\Vert \Vert C_{yy}\Vert}}.}
#'
#' Series that both have times, such as `ts` objects, are cut to the times that
#' they share. Otherwise they must have equal lengths. Runs are paired in order,
#' or by their keys.
#'
#' @section The band:
#' The null hypothesis is that the two series are stationary and independent of each
#' other. Two persistent series look related by chance far more often than two
#' white noises, so single observations cannot be shuffled. Instead `x` is cut at a
#' random place into eight blocks, which are shuffled. The cuts lose a little
#' memory, so the replicates are scaled up to the mean that circular shifts of `x`
#' give. With eight or more runs, none holding over a quarter of the rows, whole
#' runs are exchanged. Gaps of up to a sixth of the series move along, so that cycles
#' keep their phase, and the band allows for gaps that line up in the two series.
#'
#' Beyond 3,000 rows an excerpt of the stretches with both series is resampled. The result
#' is scaled up by any further memory that the periodograms of up to 262,144 rows show.
#'
#' Many columns or a rough kernel give a series many features. Beyond 1,000 rows
#' (3,000 for two single columns), only 12 leading features of each series are then
#' resampled. The replicates are rescaled to the variance that all features imply,
#' and centred on one circular shift, or one exchange of runs, of the whole series.
#' Giving `tol`, `rank` or `method = "exact"` turns this off.
#'
#' A trend or a season that both series have is part of their memory. It raises the
#' band, so remove it first to see what else they share.
#'
#' @inheritParams kernel_acf
#' @param x,y Series: see [kautocov-series].
#' @param lag.max A whole number: the largest lag in either direction, in
#'   observations. `NULL` gives the default of [stats::ccf()].
#' @param kernel A kernel for both series (see [kernels]), a list of one for each,
#'   or `NULL` for the defaults.
#' @param delays One whole number, or one for each series: the points in a delay
#'   vector.
#' @return A `kautocov_ccf` object, with the methods in [kautocov-results] and the
#'   fields of [kernel_acf()] for the lags from `-lag.max` to `lag.max`. `kernel`,
#'   `rank` and `input` have an element for `x` and one for `y`.
#' @examples
#' # y follows the size of x two steps later, which ccf() cannot see
#' set.seed(1)
#' x <- arima.sim(list(ar = 0.6), 300)
#' y <- stats::lag(abs(x), -2) + rnorm(300, sd = 0.5)
#' fit <- kernel_ccf(x, y, lag.max = 8)
#' fit
#' plot(fit)
#' @export
kernel_ccf <- function(x, y, lag.max = NULL, band = TRUE, level = 0.95,
                       unbiased = FALSE, kernel = NULL, delays = 1,
                       method = c("auto", "exact", "lowrank"), tol = NULL,
                       rank = NULL, replicates = NULL, ...) {
  check_no_dots(...)
  band <- check_flag(band, "band")
  level <- check_fraction(level, "level")
  unbiased <- check_flag(unbiased, "unbiased")
  replicates <- band_replicates(replicates, level)
  settings <- engine_settings(method, tol, rank)
  pair <- stats::setNames(prepare_pair(x, y, kernel, delays), c("x", "y"))
  lag.max <- cross_lag_max(lag.max, pair)
  lags <- -lag.max:lag.max
  inputs <- list(pair$y, pair$x)
  norms <- lagged_norms(inputs, lags, settings, unbiased)
  if (all(norms$n == 0)) {
    fail("input", "`x` and `y` are never both observed within `lag.max` of each other.")
  }
  fields <- correlation_fields(norms, lags, pair$x$series$clock)
  fields$rank <- stats::setNames(rev(rep_len(fields$rank, 2)), names(pair))
  new_result(c(
    fields,
    if (band) {
      band_fields(norms, lags, TRUE, level, unbiased, function(lags, norms) {
        cross_verdict(inputs, lags, norms, settings, level, replicates)
      })
    },
    list(unbiased = unbiased, kernel = lapply(pair, `[[`, "kernel"), input = pair)
  ), "kautocov_ccf")
}

# As in ccf(), the columns of both series count towards the default.
cross_lag_max <- function(lag.max, pair) {
  shorter <- pair[[which.min(vapply(pair, longest_lag, 0))]]
  points <- min(pair$x$points, pair$y$points)
  columns <- length(unlist(lapply(pair, varying_columns)))
  default <- min(max(1, floor(10 * log10(points / columns))), longest_lag(shorter))
  check_lag_max(lag.max %||% default, shorter)
}

cross_verdict <- function(inputs, lags, norms, settings, level, replicates) {
  scores <- norm_scores(norms)
  rows <- 3000
  if (row_count(inputs[[1]]) > rows) {
    inputs <- shared_stretches(inputs, lags)
    # An excerpt has to hold enough of the rare values of both series.
    at <- which.max(norms$n)
    kurtosis <- unlist(Map(function(input, trace) {
      feature_kurtosis(input, trace[at] / norms$n[at], rows)
    }, inputs, norms$traces[c("head", "tail")]))
    rows <- max(rows, min(10 * prod(kurtosis), 2e5))
  }
  excerpts <- null_excerpts(inputs, rows, lags)
  sketch <- feature_sketch(inputs, excerpts, norms, settings)
  resample <- function(scheme, count) {
    drawn <- resample_scores(list(excerpts), lags, sketch$settings %||% settings, scheme, count)
    # The scores of a sketch are taken relative to its own traces.
    if (is.null(sketch)) drawn[[1]] else 1 + (drawn[[1]] - 1) / sketch$share
  }
  whole_runs <- has_many_runs(excerpts[[2]])
  drawn <- resample(if (whole_runs) run_shuffles else block_shuffles, replicates)
  growth <- 1
  if (!whole_runs) {
    turns <- min(ceiling(row_count(excerpts[[2]]) / length(lags)), 500)
    growth <- excess(mean(resample(rotations(turns), turns)[-1, ]), mean(drawn[-1, ]))
  }
  memory <- max(1 - 1 / (growth * mean(drawn[-1, ])), 0)
  growth <- growth * (1 + memory * (pair_crowding(excerpts, lags) - 1))
  if (row_count(excerpts[[1]]) < row_count(inputs[[1]])) {
    longer <- lapply(inputs, excerpt_input, 2^18, 1)
    growth <- growth * excess(shared_memory(longer), shared_memory(excerpts))
    drawn[1, ] <- scores
  }
  drawn[-1, ] <- rep(growth, each = replicates) * drawn[-1, ]
  if (!is.null(sketch)) {
    copy <- unlinked_norms(inputs, lags, settings, if (whole_runs) run_shuffles else rotations(1))
    drawn <- rbind(scores, anchor_scores(drawn[-1, , drop = FALSE], copy, sketch$scale))
  }
  resampled_verdict(
    drawn, scores, level, if (whole_runs) "shuffle" else "block shuffle"
  )
}

# The inputs without the long stretches in which only one, or neither, is observed. All their
# pairs at `lags` remain.
shared_stretches <- function(inputs, lags) {
  if (all(vapply(inputs, missing_count, 0) == 0)) {
    return(inputs)
  }
  runs <- inputs[[1]]$series$runs
  rows <- seq_len(sum(runs))
  reach <- max(abs(lags)) + max(vapply(inputs, `[[`, 0L, "delays"))
  near <- function(flags) {
    counts <- c(0L, cumsum(flags))
    counts[pmin(rows + reach, length(rows)) + 1] > counts[pmax(rows - reach, 1)]
  }
  seen <- lapply(inputs, function(input) replace(rows > 0, input$missing, FALSE))
  paired <- (seen[[1]] & near(seen[[2]])) | (seen[[2]] & near(seen[[1]]))
  kept <- near(paired)
  runs <- rle(rep.int(seq_along(runs), runs)[kept])$lengths
  lapply(inputs, function(input) {
    values <- input$series$values[kept, , drop = FALSE]
    values[!paired[kept], ] <- NA
    new_input(bare_series(values, runs, input$series), input$kernel, input$delays)
  })
}

# Where the gaps of two series line up, their pairs lie closer together than those of a copy
# and feel more of the memory. This is the factor by lag.
pair_crowding <- function(inputs, lags) {
  if (any(vapply(inputs, missing_count, 0) == 0)) {
    return(rep(1, length(lags)))
  }
  rows <- lapply(inputs, point_rows)
  # The share of the next 14 rows that are among `at`.
  density <- function(at) mean(findInterval(at + 14, at) - seq_along(at)) / 14
  paired <- vapply(lags, function(lag) density(intersect(rows[[1]], rows[[2]] - lag)), 0)
  pmax(paired / max(density(rows[[1]]) * density(rows[[2]]), 1e-3), 1, na.rm = TRUE)
}

# A replicate costs the product of the two ranks. Where these are high, a few leading
# features stand in for each series. They hold a `share` of the product of the traces,
# and the true scores vary `scale` times as much as theirs. NULL if no sketch is
# needed, or if the user has chosen the accuracy.
feature_sketch <- function(inputs, excerpts, norms, settings, most = 12L) {
  single <- all(vapply(inputs, point_dimension, 0L) == 1)
  if (sets_accuracy(settings) || max(norms$n) <= if (single) 3000 else 1000) {
    return(NULL)
  }
  sides <- Map(leading_features, excerpts, excerpts, most, 1)
  share <- sides[[1]]$share * sides[[2]]$share
  if (!(share > 0) || all(vapply(sides, `[[`, NA, "enough"))) {
    return(NULL)
  }
  # The variance of a score goes with each side's sum of squared eigenvalues.
  at <- which.max(norms$n)
  n <- norms$n[at]
  ratios <- unlist(Map(function(side, name) {
    spread <- norms$plain[[name]][at] / (norms$traces[[name]][at] / n)^2
    max(spread - 1 / n, 1 / n) / side$spread
  }, sides, c("head", "tail")))
  if (all(is.finite(ratios))) {
    settings <- engine_settings("lowrank", NULL, most)
    list(settings = settings, share = share, scale = sqrt(prod(ratios)))
  }
}

# The norms of the whole series, once a `scheme` has broken the link between them.
unlinked_norms <- function(inputs, lags, settings, scheme) {
  inputs[[2]] <- copies_input(inputs[[2]], scheme(inputs[[2]])(1))
  lagged_norms(inputs, lags, settings)
}

# Moves the replicates of a sketch to the mean score of an unlinked `copy`, which has
# the memory of all features. That mean is noisy, so each replicate is measured from
# the equally noisy mean of another.
anchor_scores <- function(drawn, copy, scale) {
  weights <- copy$n / max(sum(copy$n), 1)
  center <- sum(weights * norm_scores(copy))
  means <- drop(drawn %*% weights)
  scale <- scale * excess(center, mean(means))
  pmax(center + scale * (drawn - c(means[-1], means[1])), 0)
}

# a / b if that is known to be above 1, and otherwise 1.
excess <- function(a, b) if (isTRUE(a > b && b > 0)) a / b else 1

# By Bartlett's formula, the factor by which memory raises the mean score of two
# independent series: the mean product of their normalised periodograms.
shared_memory <- function(inputs) {
  size <- stats::nextn(row_count(inputs[[1]]))
  spectra <- lapply(inputs, function(input) {
    if (input$points < 2) {
      return(NA)
    }
    fit <- coarse_fit(input, 16L)
    axes <- eigen(fit$moments$cov, symmetric = TRUE)$vectors
    axes <- axes[, seq_len(min(4, ncol(axes))), drop = FALSE]
    features <- feature_rows(input, fit$basis, fit$moments$mean, axes)
    features <- rbind(features, matrix(0, size - nrow(features), ncol(axes)))
    features[is.na(features)] <- 0
    power <- rowSums(Mod(stats::mvfft(features))^2)
    power / mean(power)
  })
  mean(spectra[[1]] * spectra[[2]])
}

#' @export
as.data.frame.kautocov_ccf <- function(x, ...) correlation_table(x)

#' @export
describe.kautocov_ccf <- function(x) {
  about <- lapply(names(x$input), function(name) {
    lines <- describe_input(x$input[[name]])
    stats::setNames(lines, paste(names(lines), name))
  })
  list(
    title = paste0("Kernel cross-correlation", if (x$unbiased) ", unbiased"),
    lines = c(
      unlist(about),
      describe_method(max(x$rank), list(operator = x$approx.error, acf = x$acf.error)),
      describe_band(x)
    )
  )
}

#' @export
plot_panels.kautocov_ccf <- function(x, ...) {
  check_no_dots(...)
  clock <- x$input$x$series$clock
  list(spike_panel(
    x$lag, x$acf, clock, "Kernel CCF", "Cross-correlation", band_layer(x, clock)
  ))
}
