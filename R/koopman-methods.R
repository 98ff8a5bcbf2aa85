#' Timescales, intervals, eigenfunctions and plots of slow modes
#'
#' Reads a result of [kernel_koopman()], [kernel_tica()] or [kernel_vamp()].
#'
#' @details
#' A mode with value \eqn{\lambda} at a lag that lasts \eqn{\tau} has the timescale
#' \eqn{-\tau / \log|\lambda|}, in which it decays by a factor \eqn{e}, and the period
#' \eqn{2 \pi \tau / |\arg \lambda|}. Both are in the series' unit of time. The
#' timescale is `Inf` from modulus 1 up, and the period is `Inf` for a positive value.
#'
#' Intervals are for the moduli. They come from a jackknife over 32 stretches of time, with
#' an allowance for dependence between stretches, and are symmetric in
#' \eqn{\mathrm{artanh}|\lambda|}. A margin that reaches 1 is used as it is, which leaves
#' the timescale without an upper limit. A mode that rests on a few large values gets fewer
#' degrees of freedom, and its excess kurtosis over \eqn{n} is added to its standard error.
#' Intervals cover sampling error, not the bias of a kernel that is too wide or of extremes
#' that the series never reached. They need values that stand apart from each other and from
#' noise.
#'
#' The Perron-Frobenius operator moves densities forward in time. Its eigenfunctions
#' are given relative to the stationary density: multiply by that to get densities. They
#' equal the Koopman eigenfunctions if the dynamics are reversible. For VAMP they are the
#' functions of the present that predict the scores best.
#'
#' @param fit,object,x A result of [kernel_koopman()], [kernel_tica()] or [kernel_vamp()].
#' @param ... Must be empty.
#' @section Plots:
#' `plot(fit, type = )` and `autoplot()` take one or both of these, by default both:
#' * `"spectrum"`: the values in the unit circle, with intervals along the radius.
#' * `"eigenfunctions"`: the modes numbered in `which`, by default up to three. They are
#'   drawn against a single numeric column, as colours over two, and otherwise against
#'   time. A conjugate pair shows its real and its imaginary part.
#' @return `timescales()` returns a numeric vector, and `confint()` a matrix with a row
#'   for each value. `predict()` returns the eigenfunctions at `newdata`, in its class.
#'   `as.data.frame()` has the columns `mode`, `value`, `modulus`, `lower` and `upper`
#'   (95%), `timescale`, `period`, `residual` and `significant`.
#' @examples
#' fit <- kernel_koopman(log10(lynx), delays = 2, ncomp = 2)
#' timescales(fit)
#' confint(fit)
#' as.data.frame(fit)$period
#' predict(fit, c(3, 3.2, 3.5))
#' plot(fit, type = "spectrum")
#' @name koopman-methods
NULL

check_koopman <- function(fit) {
  check_class(
    if (!missing(fit)) fit, "fit", "kautocov_koopman",
    c("`kernel_koopman()`", "`kernel_tica()`", "`kernel_vamp()`")
  )
}

#' @rdname koopman-methods
#' @export
timescales <- function(fit, ...) {
  check_no_dots(...)
  decay_times(Mod(check_koopman(fit)$values), fit)
}

lag_time <- function(fit) fit$lag * fit$input$series$clock$step

# A modulus within round-off of 1 does not decay.
decay_times <- function(moduli, fit) {
  ifelse(moduli >= 1 - 1e-12, Inf, -lag_time(fit) / log(moduli))
}

mode_names <- function(fit) colnames(fit$projection$matrix)

#' @rdname koopman-methods
#' @param parm Whole numbers or names: the modes. By default all.
#' @param level A number between 0 and 1: the coverage.
#' @export
confint.kautocov_koopman <- function(object, parm, level = 0.95, ...) {
  check_no_dots(...)
  level <- check_fraction(level, "level")
  moduli <- Mod(object$values)
  margin <- error_margin(object, level)
  # Near 1 this scale would stretch a plain margin over the whole range.
  inside <- margin < 1 - moduli
  spread <- outer(margin, c(-1, 1))
  limits <- moduli + spread
  limits[inside, ] <- tanh(atanh(moduli[inside]) + spread[inside, ] / (1 - moduli[inside]^2))
  limits <- pmin(pmax(limits, 0), pmax(moduli, 1))
  dimnames(limits) <- list(
    mode_names(object), paste(format(50 * (1 + c(-1, 1) * level), trim = TRUE, digits = 3), "%")
  )
  if (missing(parm)) limits else limits[chosen_modes(object, parm, "parm"), , drop = FALSE]
}

chosen_modes <- function(fit, which, name) {
  if (is.character(which) && length(which) > 0 && all(which %in% mode_names(fit))) {
    return(match(which, mode_names(fit)))
  }
  check_count(which, name, max = length(fit$values), single = FALSE)
}

#' @rdname koopman-methods
#' @param newdata A series with the fit's columns. `NULL` means the fit's own.
#' @param type A string: whose eigenfunctions, `"koopman"` or `"perron_frobenius"`.
#' @export
predict.kautocov_koopman <- function(object, newdata = NULL,
                                     type = c("koopman", "perron_frobenius"), ...) {
  check_no_dots(...)
  if (check_choice(type, "type", c("koopman", "perron_frobenius")) != "koopman") {
    object$projection[c("matrix", "center")] <- object$projection[c("left", "left.center")]
  }
  input <- if (is.null(newdata)) object$input else newdata_input(object$input, newdata)
  restore_series(complex_columns(real_scores(object, input), object$values), input$series)
}

# The scores at the rows of `input`, with a conjugate pair as its two real parts.
real_scores <- function(fit, input) {
  projection <- fit$projection
  projection$matrix <- real_columns(projection$matrix, fit$values)
  projected_rows(projection, input)
}

#' @rdname koopman-methods
#' @export
as.data.frame.kautocov_koopman <- function(x, ...) {
  limits <- unname(stats::confint(x))
  list2DF(list(
    mode = seq_along(x$values), value = x$values, modulus = Mod(x$values),
    lower = limits[, 1], upper = limits[, 2], timescale = timescales(x),
    period = 2 * pi * lag_time(x) / abs(Arg(x$values)), residual = x$mode.residuals,
    significant = x$significant
  ))
}

transfer_title <- function(type) {
  c(koopman = "Kernel Koopman operator", tica = "Kernel TICA", vamp = "Kernel VAMP")[[type]]
}

#' @export
describe.kautocov_koopman <- function(x) {
  model <- x$model
  list(
    title = paste0(transfer_title(model$type), if (!model$center) ", uncentred"),
    lines = c(
      describe_input(x$input), describe_method(x$rank, list(operator = x$approx.error)),
      Lag = paste0(x$lag, ", with ", counted(x$n, "pair")),
      Ridge = paste0(
        format(x$ridge, digits = 3), if (!is.null(x$tuning) && !is.na(model$share)) ", tuned",
        if (model$debias && x$ridge > 0) ", debiased"
      ),
      Times = if (!is.null(x$input$series$clock$unit)) paste("in", x$input$series$clock$unit),
      Note = if (!any(x$significant)) "no mode stands out from noise"
    )
  )
}
