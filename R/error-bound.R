#' How far is an estimate from the truth?
#'
#' Gives a radius for each lag: with probability `level`, the estimated operator
#' lies within it of the true one, in Hilbert-Schmidt norm and so in operator
#' norm. `confint()` turns it into an interval for the true norm.
#'
#' @section With a mixing model:
#' The radius is that of [mixing_bound()] for the pairs of the fit, and holds at
#' every sample size. Runs must be independent and start in the stationary law,
#' and gaps must not depend on the values. Both make pairs less dependent, and
#' the radius gains from that.
#'
#' `guaranteed` is `TRUE` if the mixing was stated and the bandwidth was given as
#' a number. Otherwise the printed result names the assumption that fails. An
#' unbounded kernel is an error.
#'
#' @section Without one:
#' By the central limit theorem (Theorem 18 of the paper),
#' \eqn{\sqrt{n} (C_n - C)} tends to a Gaussian law with the long-run covariance
#' \eqn{T}. So \eqn{n \|C_n - C\|^2} is about \eqn{\sum_i \lambda_i(T) \chi^2_{1,i}},
#' whose quantile gives the radius. Any kernel will do, if its features have
#' fourth moments.
#'
#' \eqn{T} is estimated from sums of the terms of \eqn{C_n} under slow cosine
#' weights. They take the place of a bootstrap's dependent multipliers, and use no
#' random numbers. The more persistent the series, the fewer cosines are used,
#' which amounts to longer blocks, and the quantile widens to allow for that. The
#' cost is one pass over the series. No method can see dependence that outlasts
#' the series; the printed result says when it comes close.
#'
#' @section Both:
#' The radius includes the fit's `approx.error`. It holds for one lag at a time:
#' for \eqn{L} lags at once, use `level = 1 - 0.05 / L`.
#'
#' @param fit,object A result of [kernel_autocov()]. Other fits have their own
#'   methods of `error_bound()`.
#' @param mixing A mixing model (see [mixing_models]), or `NULL` for the
#'   approximate radius from the data.
#' @param level A number between 0 and 1: the confidence level.
#' @param target A string: `"operator"`, or `"mean"` for the mean embedding.
#' @param method A string: which radius a mixing model gives. See [mixing_bound()].
#' @param tail For `method = "bosq"`: see [bosq_probability()]. `NULL` takes it from
#'   the model if that fixes it, and otherwise from the data.
#' @param refine `TRUE` or `FALSE`: whether the norm of an uncentred estimate may
#'   bound the variance of its terms. This shrinks the radius by some percent and
#'   keeps the guarantee, but the radius then depends on the values.
#' @param parm Whole numbers: the lags. By default, all those of the fit.
#' @param ... Must be empty. `confint()` passes it to `error_bound()`.
#' @return `error_bound()` returns a data frame with the methods in
#'   [kautocov-results], and the columns
#'   \describe{
#'   \item{`lag`, `radius`}{the lag and its radius;}
#'   \item{`method`}{`"clt"`, `"moment"`, `"blocking"`, `"bosq"`, or `"trivial"`
#'     for the bound that no error can exceed;}
#'   \item{`guaranteed`}{whether the level is proved, given the mixing;}
#'   \item{`n`, `norm`}{the number of pairs and the norm of the estimate.}
#'   }
#'   `confint()` returns a matrix with a row per lag: the norm minus and plus the
#'   radius, clipped at 0. As it rests on the whole operator, it covers more often
#'   than `level` says.
#' @seealso [error_spectrum()], [convergence_path()], `vignette("accuracy")`
#' @examples
#' set.seed(1)
#' x <- arima.sim(list(ar = 0.5), 5000)
#' fit <- kernel_autocov(x, lag = 0:4, kernel = gaussian_kernel(1))
#' error_bound(fit)
#' error_bound(fit, mixing_arma(0.5))
#' confint(fit)
#' @export
error_bound <- function(fit, mixing = NULL, level = 0.95, ...) {
  if (missing(fit)) check_autocov()
  UseMethod("error_bound")
}

#' @export
error_bound.default <- function(fit, mixing = NULL, level = 0.95, ...) {
  reject_argument(
    "fit", "a fit that has an error bound, such as that of `kernel_autocov()`", fit
  )
}

#' @rdname error_bound
#' @export
error_bound.kautocov_autocov <- function(fit, mixing = NULL, level = 0.95, ...,
                                         target = c("operator", "mean"),
                                         method = c("best", "moment", "blocking", "bosq"),
                                         tail = NULL, refine = FALSE) {
  check_no_dots(...)
  target <- check_choice(target, "target", c("operator", "mean"))
  method <- check_choice(method, "method", radius_methods)
  refine <- check_flag(refine, "refine")
  if (is.null(mixing) && (method != "best" || refine)) {
    fail("argument", "`method` and `refine` need a `mixing` model.")
  }
  check_tail_use(tail, method)
  if (method == "bosq" && is.null(tail) &&
        !fixes_tail(check_mixing(mixing), fit$kernel, fit$input)) {
    tail <- fit
  }
  radius_table(
    fit$input, fit$basis, fit$moments, if (target == "mean") 0L else fit$lag,
    fit$center, mixing, level, target, method, tail, refine
  )
}

# What error_bound() returns for the estimates at `lags`. `moments` is a list of the
# input's moments under `basis` that includes those lags. The `target` is
#   "operator"  C_n(lag)
#   "head"      C_n(0) on the heads of the pairs at that lag
#   "mean"      the mean embedding of those heads
# Radii include the certificate. `mixing` and `level` are checked here.
radius_table <- function(input, basis, moments, lags, center, mixing, level,
                         target = "operator", method = "best", tail = NULL,
                         refine = FALSE) {
  level <- check_fraction(level, "level")
  moments <- moments[match(lags, vapply(moments, `[[`, 0L, "lag"))]
  sizes <- vapply(lapply(moments, target_moments, target), function(at) {
    if (target == "mean") {
      c(sqrt(sum(at$head$mean^2)), at$head$root.residual)
    } else {
      c(norm(operator_matrix(at, center), "F"), certify(at, center))
    }
  }, numeric(2))
  found <- if (is.null(mixing)) {
    radii_from_data(input, basis, moments, center, target, level)
  } else {
    radii_from_model(
      input, moments, center, target, level, check_mixing(mixing), method, tail,
      refine * sizes[1, ]
    )
  }
  table <- list2DF(list(
    lag = as.integer(lags), radius = found$radius + sizes[2, ],
    method = found$method, guaranteed = rep(length(found$broken) == 0, length(lags)),
    n = vapply(moments, `[[`, 0, "n"), norm = sizes[1, ]
  ))
  what <- if (target == "mean") {
    "the mean embedding"
  } else {
    paste("the", if (center) "centred" else "uncentred", "operators")
  }
  structure(
    table,
    class = c("kautocov_bound", "kautocov_result", "data.frame"),
    title = paste0(format(100 * level, digits = 10), "% error bound for ", what),
    lines = c(
      Mixing = mixing$label,
      Status = if (length(found$broken) == 0) {
        "guaranteed, given the stated mixing"
      } else {
        paste0("not guaranteed: ", paste(found$broken, collapse = "; "))
      },
      Caution = found$caution,
      Includes = if (any(sizes[2, ] > 0.01 * table$radius)) {
        paste0(
          "a low-rank error of up to ", signif(max(sizes[2, ]), 2),
          ", which a smaller `tol` reduces"
        )
      }
    ),
    broken = found$broken, clock = input$series$clock, format = format_version
  )
}

radii_from_data <- function(input, basis, moments, center, target, level) {
  radii <- clt_radii(input, basis, moments, center, target, level)
  list(
    radius = vapply(radii, `[[`, 0, "radius"), method = rep("clt", length(radii)),
    broken = "no mixing is stated, so it is estimated by the central limit theorem",
    caution = if (any(vapply(radii, `[[`, NA, "persistent"))) persistence_caution
  )
}

radii_from_model <- function(input, moments, center, target, level, mixing, method,
                             tail, norms) {
  kernel <- input$kernel
  range <- kernel_range(kernel, input$delays, input$series)
  complete <- row_count(input) - input$delays + 1 == input$points
  if (method == "bosq" && (length(input$series$runs) > 1 || !complete)) {
    fail(
      "input", "Theorem 22 is stated for one series without gaps.",
      hint = "The other methods take gaps and several runs."
    )
  }
  question <- new_question(
    mixing, level, if (target == "mean") "mean" else if (center) "centred" else "uncentred",
    range, method, input$delays, max(input$series$runs, moments[[1]]$n),
    if (method == "bosq") gamma_tails(tail, mixing, kernel, input$delays, range$bound)
  )
  lags <- vapply(moments, `[[`, 0L, "lag") * (target == "operator")
  answers <- Map(function(at, lag, norm) {
    answer_question(question, lag, pair_design(input, at$lag, at$n), norm)
  }, moments, lags, norms)
  check_informative(answers, question, lags)
  list(
    radius = vapply(answers, `[[`, 0, "radius"),
    method = vapply(answers, `[[`, "", "method"),
    broken = broken_assumptions(kernel, mixing, tail)
  )
}

#' @rdname error_bound
#' @export
confint.kautocov_autocov <- function(object, parm = NULL, level = 0.95,
                                     mixing = NULL, ...) {
  if (!is.null(parm)) {
    parm <- unique(check_count(parm, "parm", min = 0, single = FALSE))
    object$lag <- vapply(parm, function(lag) moments_at(object, lag)$lag, 0L)
  }
  bound <- error_bound(object, mixing, level, ...)
  if (!is.null(mixing)) notice_broken(attr(bound, "broken"))
  percent <- format(50 + c(-50, 50) * level, trim = TRUE, scientific = FALSE, digits = 3)
  matrix(
    c(pmax(bound$norm - bound$radius, 0), bound$norm + bound$radius),
    ncol = 2, dimnames = list(bound$lag, paste(percent, "%"))
  )
}

#' @export
as.data.frame.kautocov_bound <- function(x, ...) {
  attributes(x) <- c(attributes(x)[c("names", "row.names")], class = "data.frame")
  x
}

# A part of the table is a plain data frame.
#' @export
`[.kautocov_bound` <- function(x, ...) as.data.frame(x)[...]

#' @export
describe.kautocov_bound <- function(x) attributes(x)[c("title", "lines")]

#' @export
plot_panels.kautocov_bound <- function(x, ...) {
  check_no_dots(...)
  clock <- attr(x, "clock")
  time <- x$lag * clock$step
  layers <- list(
    zero_line(),
    layer(
      "segments", time, pmax(x$norm - x$radius, 0), x$norm + x$radius,
      colour = plot_colours[["sixth"]], size = 3,
      label = if (all(x$guaranteed)) "guaranteed" else "not guaranteed"
    ),
    layer("points", time, x$norm, label = "estimate")
  )
  list(panel(
    layers, attr(x, "title"), with_unit("Lag", clock), "Norm",
    xticks = lag_ticks(x$lag, clock)
  ))
}
