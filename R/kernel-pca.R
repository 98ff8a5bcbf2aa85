#' Kernel principal components of a series
#'
#' Finds the functions of an observation that vary most, among those of unit norm
#' in the feature space of a kernel. Its intervals and error bounds allow for
#' serial dependence.
#'
#' @details
#' With \eqn{\varphi} the feature map and \eqn{\mu} its mean over the \eqn{n}
#' observations, the components \eqn{v_j} solve
#' \deqn{C_n(0) v_j = \lambda_j v_j, \qquad C_n(0) = \frac{1}{n} \sum_t
#'   (\varphi(X_t) - \mu) \otimes (\varphi(X_t) - \mu).}
#' The score of \eqn{x} is \eqn{\langle v_j, \varphi(x) - \mu \rangle}, and the
#' mean square of the scores is \eqn{\lambda_j}. Under [linear_kernel()] they are
#' the scores of [prcomp()], whose variances are \eqn{\lambda_j n / (n - 1)}.
#' See [kautocov-components] for their number and signs.
#'
#' A low-rank basis can only lower an eigenvalue. The loss is estimated from a
#' sample of the exact Gram matrix. Unless `tol` or `rank` is given, the basis
#' grows until each loss is under 0.6%, or until it has 1,024 functions (twice
#' `ncomp`, if that is more).
#'
#' From 100,000 observations on, under a bounded kernel and a large basis, 20,000 of
#' them first narrow the basis down to the span of its leading components, and all
#' rows are then summed within that span. This costs an eigenvalue about 0.1% at
#' most, and makes `approx.error` up to five times larger. Giving `tol` turns it off.
#'
#' @section Intervals:
#' To first order, \eqn{\lambda_j} errs as the mean of the squared scores does.
#' `confint()` takes the long-run variance of that series, and gives a t interval
#' for \eqn{\log \lambda_j}, with the estimated loss added to its upper end. It
#' is for the eigenvalue under the fit's kernel, bandwidth included. Eigenvalues
#' whose intervals overlap push each other apart, and so cover less well; the
#' bounds of [error_bound.kautocov_pca()] need no gap.
#'
#' @inheritParams kernel_autocov
#' @param ncomp A whole number: the components to keep. `NULL` means ten, or all
#'   under the linear kernel. For `predict()`, the first so many of the fit's.
#' @param rank A whole number: the most functions in the basis. `NULL` lets the
#'   eigenvalues decide.
#' @return A `kautocov_pca` object, with the methods in [kautocov-results]. Its
#'   plot takes `type`, any of `"scree"` (the eigenvalues, with 95% intervals),
#'   `"scores"` (one component against another) and `"series"` (scores against
#'   time), and `components`, by default `1:2`. It is a list with
#'   \describe{
#'   \item{`values`}{the eigenvalues, decreasing;}
#'   \item{`scores`}{the scores, in the class of `x`;}
#'   \item{`variance`}{the sum of all eigenvalues, kept or not;}
#'   \item{`loadings`}{under the linear kernel, the unit vectors along the
#'     components, a column each;}
#'   \item{`n`, `rank`}{the number of observations and the size of the basis;}
#'   \item{`shortfall`}{the estimated share of each eigenvalue that the basis
#'     loses;}
#'   \item{`approx.error`}{a bound that always holds on the distance of the
#'     operator, and so of each eigenvalue, from the exact one;}
#'   \item{`kernel`}{the kernel, with its bandwidths.}
#'   }
#'   `predict()` returns the scores of `newdata`. `confint()` returns a matrix
#'   with a row for each eigenvalue.
#' @seealso [preimage()], [reconstruction_error()], [kernel_spectrum()]
#' @examples
#' returns <- diff(log(EuStockMarkets))
#' fit <- kernel_pca(returns, ncomp = 4)
#' fit
#' confint(fit)
#' plot(fit)
#' predict(fit, c(0.01, 0.01, 0, -0.01))
#' @export
kernel_pca <- function(x, ncomp = NULL, kernel = NULL, delays = 1,
                       method = c("auto", "exact", "lowrank"), tol = NULL,
                       rank = NULL, ...) {
  check_no_dots(...)
  ncomp <- check_ncomp(ncomp)
  settings <- engine_settings(method, tol, rank)
  input <- prepare_input(x, kernel, delays)
  linear <- is_linear(input)
  count <- ncomp %||% if (linear) Inf else 10
  fit <- c(fit_principal_axes(input, count, settings), wanted = count)
  settle_ncomp(ncomp, length(fit$values))
  center <- fit$moments[[1]]$head$mean
  new_pca(input, fit, new_projection(input, fit$basis, center, fit$vectors, "PC"), settings)
}

# `fit` is as from fit_principal_axes().
new_pca <- function(input, fit, projection, settings) {
  at <- fit$moments[[1]]
  new_result(list(
    values = fit$values, scores = held_scores(projection, input),
    variance = at$head$variance,
    loadings = if (is_linear(input)) pca_loadings(projection, input),
    n = at$n, rank = basis_rank(fit$basis),
    shortfall = fit$shortfall, approx.error = certify(at, TRUE),
    kernel = input$kernel, next.value = c(fit$rest, 0)[1], wanted = fit$wanted,
    projection = projection, moments = fit$moments, input = input, settings = settings
  ), "kautocov_pca")
}

#' @export
continue_fit.kautocov_pca <- function(fit, newdata) {
  old <- fit$projection
  moments <- fit$moments
  # Rows that were summed within a subspace had a projection of their own.
  if (!is.null(moments[[1]]$sampling.loss)) moments[[1]]$padded <- TRUE
  more <- continue_moments(fit$input, old$basis, moments, fit$settings, newdata)
  side <- more$moments[[1]]$head
  axes <- principal_axes(side$cov, fit$wanted %||% length(fit$values))
  # Each component keeps the direction that it had.
  kept <- seq_len(min(length(axes$values), length(fit$values)))
  overlap <- colSums(axes$vectors[seq_len(fit$rank), kept, drop = FALSE] * old$matrix[, kept])
  signs <- replace(rep(1, length(axes$values)), which(overlap < 0), -1)
  matrix <- axes$vectors * rep(signs, each = nrow(axes$vectors))
  colnames(matrix) <- paste0("PC", seq_along(signs))
  projection <- list(basis = more$basis, center = side$mean, matrix = matrix, signs = signs)
  # Without the old rows, only the bound on the loss is known.
  more$shortfall <- pmin(side$residual / axes$values, 1)
  new_pca(more$input, c(more, axes, wanted = fit$wanted), projection, fit$settings)
}

pca_loadings <- function(projection, input) {
  loadings <- linear_weights(projection, input)
  loadings / sqrt(kernel_terms(input$kernel)[[1]]$weight)
}

check_pca <- function(fit, name = "fit") {
  check_class(if (!missing(fit)) fit, name, "kautocov_pca", "`kernel_pca()`")
}

# The projection onto the first `ncomp` components of a fit.
leading_projection <- function(fit, ncomp) {
  count <- length(fit$values)
  kept <- seq_len(check_count(ncomp %||% count, "ncomp", max = count))
  projection <- fit$projection
  projection$matrix <- projection$matrix[, kept, drop = FALSE]
  projection
}

#' @rdname kernel_pca
#' @param object A result of `kernel_pca()`.
#' @param newdata A series with the columns of `x`. `NULL` means `x` itself.
#' @export
predict.kautocov_pca <- function(object, newdata = NULL, ncomp = NULL, ...) {
  check_no_dots(...)
  component_scores(leading_projection(object, ncomp), object$input, newdata)
}

#' @rdname kernel_pca
#' @param parm Whole numbers or names: the components. The default is all.
#' @param level A number between 0 and 1: the confidence level.
#' @export
confint.kautocov_pca <- function(object, parm = NULL, level = 0.95, ...) {
  check_no_dots(...)
  level <- check_fraction(level, "level")
  names <- colnames(object$projection$matrix)
  parm <- check_components(parm, names, "parm")
  excerpt <- excerpt_input(object$input, 1e6, pieces = 32)
  scores <- projected_rows(object$projection, excerpt)
  error <- long_run_error((scores / rep(sqrt(object$values), each = nrow(scores)))^2)
  margin <- error_margin(error, level) * sqrt(excerpt$points / object$n)
  limits <- object$values * cbind(exp(-margin), exp(margin) + object$shortfall)
  percents <- format(50 * c(1 - level, 1 + level), trim = TRUE, digits = 3)
  dimnames(limits) <- list(names, paste(percents, "%"))
  limits[parm, , drop = FALSE]
}

#' @export
as.data.frame.kautocov_pca <- function(x, ...) {
  proportion <- x$values / x$variance
  list2DF(list(
    component = seq_along(x$values), value = x$values, proportion = proportion,
    cumulative = pmin(cumsum(proportion), 1)
  ))
}

#' @export
describe.kautocov_pca <- function(x) {
  loss <- max(x$shortfall)
  list(title = "Kernel principal components", lines = c(
    describe_input(x$input),
    describe_method(x$rank, list(operator = x$approx.error)),
    Eigenvalues = if (loss >= 5e-4) {
      paste0("up to about ", signif(100 * loss, 1), "% below the exact ones")
    }
  ))
}

#' @export
plot_panels.kautocov_pca <- function(x, type = c("scree", "scores"),
                                     components = NULL, ...) {
  check_no_dots(...)
  choices <- c("scree", "scores", "series")
  if (missing(type) && !has_rows(x$input)) type <- "scree"
  if (length(type) == 0) reject_argument("type", "one or more strings", type)
  type <- vapply(type, check_choice, "", "type", choices)
  names <- colnames(x$projection$matrix)
  shown <- check_components(
    components %||% seq_len(min(2, length(names))), names, "components"
  )
  do.call(c, lapply(unname(type), function(kind) {
    if (kind == "scree" && !has_rows(x$input)) {
      list(scree_panel(x$values, x$values, x$values, "Eigenvalues"))
    } else if (kind == "scree") {
      # A series of a few points has no useful upper limit.
      limits <- pmin(unname(stats::confint(x)), 3 * x$values[1])
      list(scree_panel(x$values, limits[, 1], limits[, 2], "Eigenvalues, 95% intervals"))
    } else if (kind == "scores" && length(shown) > 1) {
      list(score_panel(x, shown[1:2]))
    } else {
      series_panels(x$projection, x$input, shown)
    }
  }))
}

scree_panel <- function(values, lower, upper, title) {
  at <- seq_along(values)
  panel(
    list(
      zero_line(), layer("line", at, values),
      layer("segments", at, lower, upper, colour = plot_colours[["sixth"]], size = 3),
      layer("points", at, values)
    ),
    title, "Component", "Eigenvalue",
    xticks = unique(round(pretty(at)))
  )
}

score_panel <- function(fit, pair) {
  scores <- projected_rows(fit$projection, spread_input(fit$input, 5000))
  labels <- paste0(
    colnames(scores)[pair], " (",
    signif(100 * fit$values[pair] / fit$variance, 2), "%)"
  )
  dots <- layer(
    "points", scores[, pair[1]], scores[, pair[2]],
    colour = grDevices::adjustcolor(plot_colours[["main"]], 0.5), size = 0.6
  )
  panel(list(dots), "Scores", labels[1], labels[2])
}
