#' Error bounds for principal components
#'
#' Turns the radius \eqn{e} of [error_bound()] at lag 0 into bounds on all the
#' eigenvalues and components of a fit at once.
#'
#' @details
#' If \eqn{\|C_n(0) - C(0)\| \le e}, each eigenvalue is within \eqn{e} of the true
#' one of the same index (Weyl). With \eqn{g} the distance from an estimated
#' eigenvalue to its nearest neighbour, 0 included, the projectors onto the
#' estimated and the true component satisfy
#' \deqn{\|P_n - P\| \le \min(1, e / (g - e)),}
#' which is 1 if \eqn{g \le e} (Davis and Kahan). The left side is the sine of the
#' angle between the two. The same holds for the span of the first components, with
#' \eqn{g} the gap below the last of them.
#'
#' These are Theorem 24 and Corollary 27 of the paper, with eigenvalues matched by
#' index. Matched as distinct values, as there, the projector bound fails when a
#' true eigenvalue is repeated.
#'
#' @inheritParams error_bound
#' @param fit A result of [kernel_pca()].
#' @param ... Must be empty.
#' @return A data frame with the methods in [kautocov-results] and a row for each
#'   component. Its columns are
#'   \describe{
#'   \item{`component`, `value`}{the component and its eigenvalue;}
#'   \item{`lag`, `radius`, `method`, `guaranteed`}{as for an operator;}
#'   \item{`gap`}{the distance to the nearest other eigenvalue;}
#'   \item{`projector`}{the bound for this component, from 0 to 1;}
#'   \item{`subspace`}{the bound for the span of the components up to this one.}
#'   }
#' @examples
#' set.seed(1)
#' x <- arima.sim(list(ar = 0.5), 20000)
#' fit <- kernel_pca(x, ncomp = 3, kernel = gaussian_kernel(1))
#' error_bound(fit, mixing_arma(0.5))
#' @export
error_bound.kautocov_pca <- function(fit, mixing = NULL, level = 0.95, ...) {
  check_no_dots(...)
  bound <- radius_table(
    fit$input, fit$projection$basis, fit$moments, 0L, TRUE, mixing, level
  )
  below <- -diff(c(fit$values, fit$next.value))
  gap <- pmin(below, c(Inf, below[-length(below)]))
  angle <- function(gap) {
    ifelse(gap > 2 * bound$radius, bound$radius / (gap - bound$radius), 1)
  }
  structure(
    data.frame(
      component = seq_along(gap), value = fit$values,
      as.list(bound[c("lag", "radius", "method", "guaranteed")]),
      gap = gap, projector = angle(gap), subspace = angle(below)
    ),
    class = c("kautocov_pca_bound", class(bound)),
    title = paste0(format(100 * level, digits = 10), "% error bounds for principal components"),
    lines = attr(bound, "lines"), format = format_version
  )
}

#' @export
plot_panels.kautocov_pca_bound <- function(x, ...) {
  check_no_dots(...)
  list(scree_panel(
    x$value, pmax(x$value - x$radius, 0), x$value + x$radius, attr(x, "title")
  ))
}
