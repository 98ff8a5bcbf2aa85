#' Error bounds for the kernel sum rule
#'
#' Bounds how far the embedding that [sum_rule()] or [predict()] works with is from
#' the one that an endless series would give under the same ridge. The
#' regularisation error, which no data can tell, is not included.
#'
#' @details
#' Let \eqn{k(x, x) \le c}, let the prior have mass \eqn{m} and its embedding be off
#' by \eqn{\delta}, and let \eqn{e_0} and \eqn{e_h} bound the errors of \eqn{C_n(0)}
#' and \eqn{C_n(\mathrm{lag})}, each with half of the failure probability. Theorem 29
#' of the paper bounds \eqn{\|U_n \hat\mu - U \mu\|} by
#' \deqn{\frac{c}{\gamma} \delta + m \left(\frac{c^{3/2}}{\gamma^2} e_0 +
#'   \frac{c^{1/2}}{\gamma} e_h\right).}
#' As both operators have norms of at most \eqn{\sqrt{c / (4 \gamma)}}, so does
#' \deqn{\sqrt{\frac{c}{4 \gamma}} \delta + m \left(\frac{c}{2 \gamma^{3/2}} e_0 +
#'   \frac{c^{1/2}}{\gamma} e_h\right),}
#' which is the sharper one whenever \eqn{\gamma < 4c}. They hold for all priors at
#' once. The error in the mean of \eqn{f} is at most the radius times the norm of
#' \eqn{f} in the kernel's space.
#'
#' A bound is guaranteed only under a stated `mixing`, with the kernel, its
#' bandwidth, the ridge and `delays` all given, and `transform = "none"`.
#'
#' @inheritParams error_bound
#' @param fit A result of [kernel_cme()] with `center = FALSE`, no transformation
#'   and a bounded kernel.
#' @param mass A positive number: the sum of the prior's absolute weights.
#' @param prior.error A number from 0 up: \eqn{\delta}. It is 0 for a prior that is
#'   known exactly, such as one state.
#' @return A data frame with the methods in [kautocov-results], and a row for each
#'   bound, the smaller first: `lag`, `radius`, `method` (`"sharper"` or
#'   `"theorem 29"`), `guaranteed`, `n`, and the radii `e.zero` and `e.lag`.
#' @examples
#' x <- arima.sim(list(ar = 0.5), 5000)
#' fit <- kernel_cme(x,
#'   ridge = 0.2, center = FALSE, transform = "none",
#'   kernel = gaussian_kernel(1), delays = 1
#' )
#' error_bound(fit, mixing_arma(ar = 0.5))
#' @export
error_bound.kautocov_cme <- function(fit, mixing = NULL, level = 0.95, ..., mass = 1,
                                     prior.error = 0) {
  check_no_dots(...)
  level <- check_fraction(level, "level")
  mass <- check_positive(mass, "mass")
  prior.error <- check_nonnegative(prior.error, "prior.error")
  if (fit$center || !fit$model$is.operator || fit$ridge == 0) {
    fail(
      "argument", "The bound is for one uncentred operator with a positive ridge.",
      hint = "Fit with one `kernel`, one `ridge`, `center = FALSE` and `transform = \"none\"`."
    )
  }
  input <- fit$input
  peak <- kernel_range(input$kernel, input$delays, input$series)$bound
  basis <- fit$model$members[[1]]$basis
  moments <- lagged_moments(list(input), list(basis), fit$lag)
  if (moments[[1]]$n != fit$n) {
    fail("input", "The bound needs a whole delay vector at the end of each pair: gaps break some.")
  }
  parts <- lapply(c("head", "operator"), function(target) {
    radius_table(input, basis, moments, fit$lag, FALSE, mixing, (1 + level) / 2, target)
  })
  zero <- parts[[1]]$radius
  later <- parts[[2]]$radius
  ridge <- fit$ridge
  radius <- mass * sqrt(peak) * later / ridge + c(
    sqrt(peak / (4 * ridge)) * prior.error + mass * peak * zero / (2 * ridge^1.5),
    peak * prior.error / ridge + mass * peak^1.5 * zero / ridge^2
  )
  lines <- attr(parts[[2]], "lines")
  if (fit$tuned && parts[[2]]$guaranteed) {
    lines[["Status"]] <- "not guaranteed: the model was chosen from the same data"
  }
  table <- data.frame(
    lag = fit$lag, radius = sort(radius), method = c("sharper", "theorem 29")[order(radius)],
    guaranteed = parts[[2]]$guaranteed && !fit$tuned, n = fit$n, e.zero = zero, e.lag = later
  )
  structure(
    table,
    class = c("kautocov_cme_bound", class(parts[[2]])),
    title = paste0(format(100 * level, digits = 10), "% error bound for the kernel sum rule"),
    lines = c(lines, Note = paste(
      "the regularisation error is not included: this is the distance from the",
      "operator with ridge", signif(ridge, 3)
    )),
    format = format_version
  )
}

#' @export
plot_panels.kautocov_cme_bound <- function(x, ...) {
  check_no_dots(...)
  bars <- Map(function(i, colour) {
    layer("segments", 0, i, i, x$radius[i], colour = colour, size = 8, label = x$method[i])
  }, 1:2, line_colours(2))
  list(panel(bars, attr(x, "title"), "Radius", "Bound", ylim = c(0.5, 2.5)))
}
