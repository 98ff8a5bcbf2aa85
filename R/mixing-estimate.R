#' Estimate a mixing rate from data
#'
#' Fits a geometric decay to the largest correlation between functions of
#' \eqn{X_t} and of \eqn{X_{t+j}}. The result is an estimate, and no radius that
#' rests on it is guaranteed.
#'
#' @details
#' At each lag, the largest canonical correlation of up to twelve leading kernel
#' principal components estimates a lower bound on \eqn{\rho(j)}. For \eqn{k}
#' components and \eqn{n} pairs, noise alone gives up to
#' \eqn{(2 \sqrt{k} + 2) \sqrt{\tau / n}}, where \eqn{\tau} grows with the
#' dependence at shorter lags as in Bartlett's formula. That level does not decay,
#' so `constant * rate^j` is fitted to the correlations above it, and then raised
#' until it covers them all.
#'
#' The estimate sees only smooth functions of single observations, or of delay
#' vectors, and no regime that the series has not yet visited. No estimate can do
#' away with that last limit.
#'
#' @inheritParams kernel_autocov
#' @param lag.max A whole number: the longest lag to look at. `NULL` goes on while
#'   the dependence stands out, up to a quarter of the longest run. Lags past 256, or past 32
#'   under `NULL`, are thinned to steps of 15% and the first four seasons.
#' @return A mixing model (see [mixing_models]) that is labelled an estimate. It has
#'   the fitted `rate` and `constant`, and `observed`: a data frame of `lag`, the
#'   correlation `rho` and the `noise` level. Its plot shows them all.
#' @examples
#' model <- estimate_mixing(treering)
#' model
#' plot(model)
#' sample_size(0.02, lag = 1, model)
#' @export
estimate_mixing <- function(x, lag.max = NULL, kernel = NULL, delays = 1,
                            method = c("auto", "exact", "lowrank"), tol = NULL,
                            rank = NULL, ...) {
  check_no_dots(...)
  settings <- engine_settings(method, tol, rank)
  input <- prepare_input(x, kernel, delays)
  # Delay vectors overlap at shorter lags.
  overlap <- input$delays - 1L
  open <- is.null(lag.max)
  last <- if (open) {
    room <- longest_lag(input) - overlap
    max(1, min(room, 8), room %/% 4)
  } else {
    check_count(lag.max, "lag.max")
  }
  check_reach(input, as.double(last) + overlap)
  fit <- fit_operators(input, 0L, settings)
  axes <- leading_axes(fit$moments[[1]]$head$cov, input$points)
  lags <- spread_lags(min(last, .Machine$integer.max - overlap), if (open) 32 else 256, 1.15)
  season <- round(input$series$clock$season)
  lags <- sort(union(lags, pmin(season * 1:4, max(lags))))
  observed <- NULL
  # Lags past 256 cost a pass each, and are seldom needed.
  for (group in split(lags, pmax(0, ceiling(log2(lags / 256))))) {
    turns <- (seq_along(group) - 1) %/% moments_at_once(fit$basis)
    seen <- lapply(split(group, turns), function(own) {
      moments <- lagged_moments(list(input), list(fit$basis), as.integer(own + overlap))
      cbind(own, t(vapply(moments, top_correlation, numeric(2), axes)))
    })
    observed <- rbind(observed, do.call(rbind, seen))
    table <- noise_levels(observed, ncol(axes))
    if (open && max(group) >= season && !any(utils::tail(table$rho > table$noise, 3))) break
  }
  decay <- fit_decay(table)
  mixing <- mixing_geometric(decay$rate, decay$constant, "rho")
  mixing$estimated <- paste("from", counted(input$points, "observation"))
  mixing[c("observed", "kernel")] <- list(table, input$kernel)
  mixing
}

# The principal axes that carry enough variance for a stable correlation.
leading_axes <- function(cov, points) {
  most <- min(12, max(1, floor(sqrt(points) / 6)), nrow(cov))
  axes <- if (most > 0) symmetric_eigen(cov, most)
  if (!isTRUE(axes$values[1] > 0)) {
    fail("input", "`x` is constant under this kernel, so it has no dependence to measure.")
  }
  axes$vectors[, axes$values[seq_len(most)] > 0.01 * axes$values[1], drop = FALSE]
}

# The largest canonical correlation along `axes`, and the number of pairs.
top_correlation <- function(moments, axes) {
  along <- function(square) fast_crossprod(axes, fast_product(square, axes))
  head <- whitening(along(moments$head$cov))
  tail <- whitening(along(moments$tail$cov))
  if (ncol(head) * ncol(tail) == 0) {
    return(c(0, moments$n))
  }
  c(min(norm(crossprod(tail, along(moments$cross) %*% head), "2"), 1), moments$n)
}

# `observed` has a row for each lag: the lag, its correlation and its pairs.
noise_levels <- function(observed, components) {
  observed <- unname(observed[observed[, 3] >= least_pairs, , drop = FALSE])
  if (nrow(observed) == 0) {
    fail("input", "`x` needs at least ", least_pairs, " pairs to estimate its mixing.")
  }
  widths <- diff(c(0, observed[, 1]))
  noise <- (2 * sqrt(components) + 2) / sqrt(observed[, 3])
  inflation <- 1
  for (i in seq_along(noise)) {
    noise[i] <- noise[i] * sqrt(inflation)
    if (observed[i, 2] > noise[i]) inflation <- inflation + 2 * widths[i] * observed[i, 2]^2
  }
  data.frame(lag = observed[, 1], rho = observed[, 2], noise = noise)
}

# The `rate` and the `constant` of a curve on or above the clear correlations.
fit_decay <- function(table) {
  clear <- table[table$rho > table$noise | table$lag == table$lag[1], ]
  # No coefficient increases, so a seasonal peak counts at the lags before it.
  heights <- pmax(rev(cummax(rev(clear$rho))), 1e-8)
  count <- length(heights)
  if (heights[count] > 1 - 1e-6) {
    reject_slow("The dependence in `x` does not decay up to lag ", clear$lag[count])
  }
  rate <- heights[count]^(1 / clear$lag[count])
  if (count > 1 && heights[1] > 1.2 * heights[count]) {
    line <- stats::lm.wfit(cbind(1, clear$lag), log(heights), heights)
    rate <- exp(line$coefficients[[2]])
  }
  list(rate = rate, constant = max(exp(log(heights) - clear$lag * log(rate))))
}
