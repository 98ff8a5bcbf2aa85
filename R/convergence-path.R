#' Has the estimate settled?
#'
#' Follows the estimate \eqn{C_m(h)} from the first \eqn{m} pairs along the series,
#' beside the envelope from the law of the iterated logarithm.
#'
#' @details
#' By Theorem 19 of the paper, for a stationary series that mixes fast enough,
#' \deqn{\limsup_m \frac{\sqrt{m} \, \|C_m - C\|}{\sqrt{2 \log \log m}} = \sigma,}
#' where \eqn{\sigma^2} is the largest eigenvalue of the long-run covariance
#' \eqn{T}: see [error_spectrum()]. The envelope is
#' \eqn{\sigma \sqrt{2 \log \log m / m}}. Without `mixing`, \eqn{\sigma} is estimated.
#' With it, \eqn{\sigma \le (D / 2) \sqrt{1 + 8M}}, where \eqn{D} is the diameter of
#' the terms and \eqn{M} the sum of their \eqn{\alpha} coefficients. The paper
#' states twice this or more, as an equality.
#'
#' The envelope describes a limit, and is no confidence band. With many columns or a
#' narrow kernel, the distance stays above it for very long. So the plot also shows
#' the radius that the central limit theorem gives for \eqn{\|C_m - C_n\|}, the
#' distance from the final estimate.
#'
#' A settled path falls with these curves. One that stays level and then drops
#' points to a change of regime, or to dependence that is slow for this length.
#' Either also inflates the estimated curves. So the print and the plot say "not
#' settled" when the slowest swings of the terms dominate, whatever the curves
#' show. `kernel_stationarity_test()` is the formal check.
#'
#' @inheritParams kernel_autocov
#' @param lag A whole number from 0 up.
#' @param mixing A mixing model (see [mixing_models]) that bounds the envelope, or
#'   `NULL` to estimate it.
#' @param level A number between 0 and 1: the level of the radius, at each \eqn{m}
#'   alone.
#' @param steps A whole number from 2 to 1,000: the most values of \eqn{m}. They are
#'   spread evenly over the cube root of the length.
#' @return A `kautocov_path` object, with the methods in [kautocov-results]. Its
#'   data frame has the number of pairs `n`, the `norm` of their estimate, its
#'   `distance` from the final one, the `envelope` and the `radius`. `$sigma` is the
#'   envelope's constant, and `$persistent` is `TRUE` if it has not settled.
#' @seealso [error_bound()]
#' @examples
#' plot(convergence_path(treering, lag = 1))
#' @export
convergence_path <- function(x, lag = 1, center = TRUE, mixing = NULL, level = 0.95,
                             steps = 50, kernel = NULL, delays = 1,
                             method = c("auto", "exact", "lowrank"), tol = NULL,
                             rank = NULL, ...) {
  check_no_dots(...)
  lag <- check_count(lag, "lag", min = 0)
  level <- check_fraction(level, "level")
  steps <- check_count(steps, "steps", min = 2, max = 1000)
  if (!is.null(mixing)) check_mixing(mixing)
  fit <- kernel_autocov(x, lag, center, kernel, delays, method, tol, rank)
  whole <- moments_at(fit, lag)
  long <- long_run_spectrum(fit$input, fit$basis, whole, center)
  sigma <- if (is.null(mixing)) {
    sqrt(long$values[1])
  } else {
    envelope_constant(mixing, fit$input, lag, center)
  }
  path <- follow_path(fit, whole, steps)
  n <- path$n
  new_result(c(path, list(
    envelope = sigma * sqrt(2 * pmax(log(pmax(log(n), 1)), 1) / n),
    radius = draw_quantile(long, level) * sqrt(1 / n - 1 / whole$n),
    sigma = sigma, persistent = long$persistent, lag = lag, center = center,
    level = level, mixing = mixing, rank = fit$rank, approx.error = fit$approx.error,
    kernel = fit$kernel, input = fit$input
  )), "kautocov_path")
}

# The bound on the constant of Theorem 19.
envelope_constant <- function(mixing, input, lag, center) {
  range <- kernel_range(input$kernel, input$delays, input$series)
  steps <- mixing_steps(mixing, max_pairs)
  total <- sum(diff(c(steps$lag, max_pairs)) * steps$alpha)
  # Past the last step, the decay is taken to go on as a power.
  far <- mixing_coefficients(mixing, max_pairs / c(1000, 1))$alpha
  if (far[2] > 1e-100) {
    power <- log(far[1] / far[2], 1000)
    if (power < 1 + 1e-9) reject_slow("The `alpha` coefficients have no finite sum")
    total <- total + far[2] * max_pairs / (power - 1)
  }
  total <- total + (lag + input$delays - 1) / 4
  terms <- term_bounds(if (center) "centred" else "uncentred", range$nonnegative)
  range$bound * terms[["D"]] / 2 * sqrt(1 + 8 * total)
}

# The `n`, `norm` and `distance` of the estimates from ever longer starts.
follow_path <- function(fit, whole, steps) {
  first <- min(0.5, 20 / whole$n)^(1 / 3)
  shares <- c(0, seq(first, 1, length.out = steps)[-steps]^3, 1)
  breaks <- observed_breaks(fit$input, shares)
  parts <- seq_len(length(breaks) - 1)
  final <- operator_matrix(whole, fit$center)
  path <- matrix(0, length(parts), 3)
  sofar <- NULL
  for (group in split(parts, (parts - 1) %/% moments_at_once(fit$basis))) {
    cuts <- breaks[c(group, max(group) + 1)]
    moments <- lagged_moments(list(fit$input), list(fit$basis), whole$lag, cuts)
    for (i in seq_along(group)) {
      sofar <- list(merge_moments(c(sofar, moments[[i]])))
      estimate <- operator_matrix(sofar[[1]], fit$center)
      path[group[i], ] <- c(sofar[[1]]$n, norm(estimate, "F"), norm(estimate - final, "F"))
    }
  }
  path <- path[path[, 1] > 1 & !duplicated(path[, 1]), , drop = FALSE]
  list(n = path[, 1], norm = path[, 2], distance = path[, 3] * (path[, 1] < whole$n))
}

#' @export
as.data.frame.kautocov_path <- function(x, ...) {
  list2DF(unclass(x)[c("n", "norm", "distance", "envelope", "radius")])
}

#' @export
describe.kautocov_path <- function(x) {
  list(
    title = paste0(
      "Convergence of the ", if (x$center) "centred" else "uncentred",
      " operator at lag ", x$lag
    ),
    lines = c(
      describe_input(x$input),
      describe_method(x$rank, list(operator = x$approx.error)),
      Envelope = paste0(
        "sigma = ", signif(x$sigma, 3), ", ",
        if (is.null(x$mixing)) "estimated" else paste("bounded from", x$mixing$label),
        if (!is.null(x$mixing$estimated)) ", itself an estimate"
      ),
      Path = if (x$persistent) {
        paste("not settled:", persistence_caution)
      } else {
        paste(
          "above the envelope at", sum(x$distance > x$envelope), "of",
          counted(length(x$n), "step"), "and above the radius at", sum(x$distance > x$radius)
        )
      }
    )
  )
}

#' @export
plot_panels.kautocov_path <- function(x, ...) {
  check_no_dots(...)
  size <- log10(x$n)
  final <- x$norm[length(x$norm)]
  envelope <- function(y) {
    layer("line", size, y, colour = plot_colours[["second"]], dashed = TRUE, label = "envelope")
  }
  logged <- function(y) log10(ifelse(y > 0, y, NA))
  # The start of the envelope would flatten the path.
  shown <- x$envelope <= max(2 * abs(x$norm - final), 2 * min(x$envelope))
  margin <- ifelse(shown, x$envelope, NA)
  norms <- list(
    layer("hline", y = final, colour = plot_colours[["guide"]]),
    layer("line", size, x$norm, size = 2),
    envelope(final + margin), envelope(pmax(final - margin, 0))
  )
  distances <- list(
    layer("line", size, logged(x$distance), size = 2),
    envelope(logged(x$envelope)),
    layer(
      "line", size, logged(x$radius),
      colour = plot_colours[["third"]], label = paste0(100 * x$level, "% radius")
    )
  )
  title <- paste0("Norm at lag ", x$lag, if (x$persistent) ": not settled")
  list(
    panel(norms, title, "log10(pairs)", "Norm"),
    panel(distances, "Distance from the end", "log10(pairs)", "log10(distance)")
  )
}
