#' Kernel autocovariance operators
#'
#' Estimates the lagged covariances of a series in the feature space of a kernel.
#' They hold the covariance of \eqn{g(X_{t+h})} and \eqn{f(X_t)} for all functions
#' \eqn{f} and \eqn{g} of that space.
#'
#' @details
#' With \eqn{\varphi} the feature map and \eqn{n} the number of complete pairs at
#' lag \eqn{h}, the estimate is
#' \deqn{C_n(h) = \frac{1}{n} \sum_t \varphi(X_{t+h}) \otimes \varphi(X_t).}
#' Centring takes from each side its own mean over those pairs.
#'
#' The operators are projected onto an orthonormal basis of `$rank` functions.
#' `as.matrix()` gives an operator in that basis, with rows for the later time,
#' and `predict()` evaluates the basis. So for the features `f` and `g` of two
#' points, `sum(f * g)` is about their kernel value. Under the linear kernel the
#' features are the columns, and under the delta kernel on one factor they are
#' the indicators of its levels.
#'
#' The distance kernel, and the linear kernel within a sum, lose their digits on
#' data far from zero. A centred fit then measures them from a central point of
#' the data, which changes the features and the mean but not the operators.
#'
#' @param x A series: see [kautocov-series].
#' @param lag Whole numbers from 0 up: the lags, in observations. For
#'   `as.matrix()`, one of the fit's lags; by default the first above 0.
#' @param center `TRUE` or `FALSE`: whether to subtract the mean embeddings.
#' @param kernel A kernel: see [kernels]. `NULL` gives the Gaussian kernel with
#'   automatic bandwidths, and the delta kernel on categories.
#' @param delays A whole number: the rows in each delay vector.
#' @param method A string. `"lowrank"` uses a basis that meets `tol`, in time
#'   linear in the length of the series. `"exact"` approximates nothing. `"auto"`
#'   takes the cheaper route that meets `tol`. See [kautocov_engine()].
#' @param tol A number between 0 and 1: the certified error to aim for, as a
#'   share of the variance of the features. `NULL` aims for 2e-4 and, unless
#'   `rank` is given, settles for up to 0.05 as the basis grows costly.
#' @param rank A whole number: the most functions in the basis. `NULL` means 256
#'   (512 for an ACF of up to three columns), or 1,024 if `tol` is given. With
#'   `method = "auto"`, a series of up to 1,000 points may get one for each point.
#'   Under the linear kernel, [kernel_autocov()] and [kernel_pca()] get one for each column.
#' @param ... Must be empty.
#' @return A `kautocov_autocov` object, with the methods in [kautocov-results].
#'   Its plot shows the leading singular values by lag. It is a list with
#'   \describe{
#'   \item{`lag`, `n`}{the lags and their numbers of pairs;}
#'   \item{`rank`}{the size of the basis;}
#'   \item{`approx.error`}{for each lag, a bound that always holds on the
#'     Hilbert-Schmidt distance from the exact estimate;}
#'   \item{`mean`}{the kernel mean embedding of all observations, in the basis;}
#'   \item{`kernel`}{the kernel, with its bandwidths.}
#'   }
#'   `predict()` returns a matrix of features with a row for each row of
#'   `newdata`, or for `type = "mean"` the vector of the means of
#'   \eqn{k(x, X_t)}. Rows without a complete delay vector are `NA`, and a list
#'   of runs gives a list.
#' @seealso [hs_norm()], [operator_svd()], [kernel_acf()]
#' @examples
#' fit <- kernel_autocov(log10(lynx), lag = 0:5)
#' fit
#' dim(as.matrix(fit, lag = 1))
#'
#' # The mean embedding is an unnormalised density estimate
#' grid <- seq(1.5, 4, by = 0.05)
#' plot(grid, predict(fit, grid, type = "mean"), type = "l")
#' @export
kernel_autocov <- function(x, lag = 0:1, center = TRUE, kernel = NULL,
                           delays = 1, method = c("auto", "exact", "lowrank"),
                           tol = NULL, rank = NULL, ...) {
  check_no_dots(...)
  lag <- unique(check_count(lag, "lag", min = 0, single = FALSE))
  center <- check_flag(center, "center")
  settings <- engine_settings(method, tol, rank)
  input <- prepare_input(x, kernel, delays)
  check_reach(input, max(lag))
  settings <- column_settings(settings, input)
  # The mean embedding comes from lag 0, which costs nothing extra.
  summed <- sort(union(0L, lag))
  fit <- fit_operators(input, summed, settings, center)
  new_autocov(input, fit$basis, fit$moments, lag, center, settings)
}

# `moments` covers lag 0 and each of `lag`, in increasing order.
new_autocov <- function(input, basis, moments, lag, center, settings) {
  asked <- moments[match(lag, vapply(moments, `[[`, 0L, "lag"))]
  n <- vapply(asked, `[[`, 0, "n")
  if (any(n == 0)) {
    fail(
      "input", "Lag ", lag[n == 0][1], " has no pair of which both members are ",
      "observed."
    )
  }
  new_result(list(
    lag = lag, n = n, rank = basis_rank(basis),
    approx.error = vapply(asked, certify, 0, center),
    mean = moments[[1]]$head$mean, center = center, kernel = input$kernel,
    moments = moments, basis = basis, input = input, settings = settings
  ), "kautocov_autocov")
}

check_autocov <- function(fit, name = "fit") {
  check_class(
    if (!missing(fit)) fit, name, "kautocov_autocov", "`kernel_autocov()`"
  )
}

# The moments at one of the fit's lags.
moments_at <- function(fit, lag = NULL) {
  lag <- check_count(lag %||% c(fit$lag[fit$lag > 0], 0)[1], "lag", min = 0)
  if (!lag %in% fit$lag) {
    fail(
      "argument", "The fit has no lag ", lag, ", only ", enumerate(fit$lag), "."
    )
  }
  fit$moments[[match(lag, vapply(fit$moments, `[[`, 0L, "lag"))]]
}

#' @rdname kernel_autocov
#' @export
as.matrix.kautocov_autocov <- function(x, lag = NULL, ...) {
  check_no_dots(...)
  operator_matrix(moments_at(x, lag), x$center)
}

#' @rdname kernel_autocov
#' @param object A result of `kernel_autocov()`.
#' @param newdata A series with the columns of `x`. `NULL` means `x` itself.
#' @param type A string: `"features"` or `"mean"`.
#' @export
predict.kautocov_autocov <- function(object, newdata = NULL,
                                     type = c("features", "mean"), ...) {
  check_no_dots(...)
  type <- check_choice(type, "type", c("features", "mean"))
  input <- object$input
  if (!is.null(newdata)) input <- newdata_input(input, newdata)
  values <- if (type == "mean") {
    feature_rows(input, object$basis, projection = matrix(object$mean))[, 1]
  } else {
    feature_rows(input, object$basis)
  }
  restore_series(values, input$series, plain = TRUE)
}

#' @export
as.data.frame.kautocov_autocov <- function(x, ...) {
  list2DF(list(
    lag = x$lag, time = x$lag * x$input$series$clock$step, n = x$n,
    norm = unname(hs_norm(x)), approx.error = x$approx.error
  ))
}

#' @export
describe.kautocov_autocov <- function(x) {
  list(
    title = paste(
      "Kernel autocovariance operators,", if (x$center) "centred" else "uncentred"
    ),
    lines = c(
      describe_input(x$input),
      describe_method(x$rank, list(operator = x$approx.error))
    )
  )
}

#' @export
plot_panels.kautocov_autocov <- function(x, ...) {
  check_no_dots(...)
  clock <- x$input$series$clock
  lags <- sort(x$lag)
  count <- min(3, x$rank)
  values <- matrix(vapply(lags, function(lag) {
    svd(as.matrix(x, lag), 0, 0)$d[seq_len(count)]
  }, numeric(count)), count)
  layers <- Map(function(i, colour) {
    lapply(c("line", "points"), layer,
      x = lags * clock$step, y = values[i, ], colour = colour,
      label = c("first", "second", "third")[i]
    )
  }, seq_len(count), line_colours(count))
  list(panel(
    c(list(zero_line()), do.call(c, layers)), "Kernel autocovariance operators",
    with_unit("Lag", clock), "Singular value",
    xticks = lag_ticks(lags, clock)
  ))
}
