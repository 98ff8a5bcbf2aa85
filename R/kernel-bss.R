#' Blind source separation
#'
#' Recovers independent sources from a linear or nonlinear mixture of them. It
#' tells the sources apart by their autocorrelations, which must differ.
#'
#' @details
#' The features are whitened, and then rotated so that their symmetrised
#' autocovariances at all the lags are as diagonal as they can be. That is, it
#' finds uncorrelated functions \eqn{f_j} of unit variance that maximise
#' \deqn{\sum_j \sum_h \mathrm{cor}(f_j(X_t), f_j(X_{t+h}))^2.}
#' Under [linear_kernel()] this is second-order blind identification (SOBI).
#'
#' Sources have mean 0 and variance 1, and come in falling order of that sum. See
#' [kautocov-components] for their signs.
#'
#' @section Nonlinear mixtures:
#' Squares and products of sources also solve that problem, and a flexible kernel
#' finds rare excursions too. So several solutions are computed: for five ridges,
#' and for 4, 1 and 0.3 times an automatic bandwidth. Each is solved again without
#' the functions of its strongest sources. Of all their components, the
#' result is the set that best combines three marks of sources:
#'
#' * each has much mutual information with its own past;
#' * they have little mutual information with each other;
#' * together they determine the observation, so that rows with close sources are
#'   close under the kernel.
#'
#' These are measured on up to 10,000 rows. With `kernel = NULL` the linear
#' solution competes too, and for more than 16 sources it is the only one.
#'
#' A nonlinear mixture fixes each source only up to a one-to-one transformation.
#' What comes back is its most autocorrelated version, which for a source that
#' jumps, such as a sawtooth, need not be monotone. A source without serial
#' dependence can be found in a linear mixture only. Where a source barely moves the
#' observation, as across a thin spiral, a function of another source may come back
#' in its place: `pairs(fit$scores)` then shows a curve and not a cloud.
#'
#' @inheritParams kernel_autocov
#' @param lag Whole numbers from 1 up: all the lags to use, in observations.
#'   `NULL` means the first 12 at which delay vectors do not overlap, or fewer in a
#'   short series.
#' @param ncomp A whole number, at most 500: the sources to find. `NULL` means one
#'   for each column, and under the linear kernel for each delay too.
#' @param kernel A kernel: see [kernels]. `NULL` chooses between the default and
#'   the linear one.
#' @param tol,rank A number and a whole number that limit the basis, as in
#'   [kernel_autocov()]. `NULL` means 1e-5 and 256.
#' @return A `kautocov_bss` object, with the methods in [kautocov-results]. Its
#'   plot takes `type`, `"series"` or `"acf"`, and `components`, by default the
#'   first six. It is a list with
#'   \describe{
#'   \item{`scores`}{the sources, in the class of `x`;}
#'   \item{`lag`, `acf`}{the lags, and the sources' autocorrelations with a row for
#'     each lag;}
#'   \item{`values`}{for each source, its mean squared autocorrelation;}
#'   \item{`unmixing`, `mixing`}{under the linear kernel, the matrices for which the
#'     sources are `x %*% t(unmixing)` and `x` is `scores %*% t(mixing)`, up to the
#'     means and the sources left out;}
#'   \item{`kernel`, `ridge`, `rank`}{the kernel and the ridge that were chosen, and
#'     the size of the basis.}
#'   }
#'   `predict()` returns the sources of `newdata`.
#' @seealso [kernel_pca()]
#' @examples
#' time <- 1:600
#' sources <- cbind(sin(time / 7), sin(time / 19))
#' x <- cbind(sources[, 1] + 3 * sources[, 2]^2, sources[, 2])
#' fit <- kernel_bss(x)
#' round(cor(fit$scores, sources), 2)
#' plot(fit)
#'
#' # No linear map undoes this mixture
#' round(cor(kernel_bss(x, kernel = linear_kernel())$scores, sources), 2)
#' @export
kernel_bss <- function(x, lag = NULL, ncomp = NULL, kernel = NULL, delays = 1,
                       method = c("auto", "exact", "lowrank"), tol = NULL,
                       rank = NULL, ...) {
  check_no_dots(...)
  ncomp <- check_ncomp(ncomp)
  settings <- engine_settings(method, tol, rank)
  input <- prepare_input(x, kernel, delays)
  lag <- separation_lags(lag, input)
  count <- ncomp %||% (length(varying_columns(input)) * input$delays^is_linear(input))
  if (min(count, input$points) > max_sources) {
    fail(
      "limit", counted(count, "source"), " are above the limit of ", max_sources, ".",
      hint = "Give a lower `ncomp`."
    )
  }
  rival <- is.null(kernel) && suits_linear(input)
  best <- if (is_linear(input) || (rival && count > 16)) {
    linear_sources(input, lag, count, settings)
  } else {
    search_sources(input, lag, count, settings, rival)
  }
  kept <- best$chosen %||% seq_len(min(count, ncol(best$acf)))
  settle_ncomp(ncomp, length(kept))
  if (!best$converged) {
    notice("The rotation has not settled: some sources have nearly equal autocorrelations.")
  }
  new_bss(best, kept, lag)
}

max_sources <- 500L

# Whether the columns are numbers, on scales at which linear moments stay finite.
suits_linear <- function(input) {
  spans <- diff(input$series$ranges[1:2, varying_columns(input), drop = FALSE])
  all(input$series$columns$kinds == "numeric") && all(abs(log10(spans)) < 70)
}

separation_lags <- function(lag, input) {
  if (is.null(lag)) {
    most <- min(12, input$points %/% 4, longest_lag(input) - input$delays + 1)
    lag <- input$delays - 1L + seq_len(max(most, 1))
  }
  lag <- sort(unique(check_count(lag, "lag", single = FALSE)))
  check_reach(input, max(lag))
  lag
}

# `solution` comes from diagonalise(); `kept` are its components to return.
new_bss <- function(solution, kept, lag) {
  input <- solution$input
  side <- solution$moments[[1]]$head
  projection <- new_projection(
    input, solution$basis, side$mean, solution$matrix[, kept, drop = FALSE], "S"
  )
  acf <- solution$acf[, kept, drop = FALSE]
  dimnames(acf) <- list(lag, colnames(projection$matrix))
  unmixing <- mixing <- NULL
  if (is_linear(input)) {
    unmixing <- t(linear_weights(projection, input))
    map <- linear_map(solution$basis, input)
    mixing <- map$matrix %*% side$cov %*% projection$matrix / map$weight
    dimnames(mixing) <- rev(dimnames(unmixing))
  }
  new_result(list(
    scores = held_scores(projection, input), lag = lag, acf = acf,
    values = unname(colMeans(acf^2)), unmixing = unmixing, mixing = mixing,
    kernel = input$kernel, ridge = solution$ridge, rank = basis_rank(solution$basis),
    approx.error = max(vapply(solution$moments, certify, 0, TRUE)),
    projection = projection, input = input
  ), "kautocov_bss")
}

# Operators at lag 0 and at `lag`, with their `input`.
separation_operators <- function(input, lag, settings) {
  fit <- fit_operators(input, c(0L, lag), settings)
  if (all(vapply(fit$moments[-1], `[[`, 0, "n") == 0)) {
    fail("input", "No lag has a pair of which both members are observed.")
  }
  c(fit, list(input = input))
}

linear_sources <- function(input, lag, count, settings) {
  if (!is_linear(input)) input$kernel <- linear_kernel()
  fit <- separation_operators(input, lag, column_settings(settings, input))
  white <- whitening(fit$moments[[1]]$head$cov)
  settle_ncomp(NULL, ncol(white))
  # This start does not depend on the units or the order of the columns.
  solution <- new_solution(fit, white)
  start <- strongest_directions(solution$operators, max(100, 2 * count))
  diagonalise(restrict_solution(solution, start), 1e-14)
}

#' @rdname kernel_bss
#' @param object A result of `kernel_bss()`.
#' @param newdata A series with the columns of `x`. `NULL` means `x` itself.
#' @export
predict.kautocov_bss <- function(object, newdata = NULL, ...) {
  check_no_dots(...)
  component_scores(object$projection, object$input, newdata)
}

#' @export
as.data.frame.kautocov_bss <- function(x, ...) {
  peak <- max.col(t(abs(x$acf)), "first")
  sources <- seq_along(peak)
  list2DF(list(
    component = sources, value = x$values, peak.lag = x$lag[peak],
    peak.acf = x$acf[cbind(peak, sources)]
  ))
}

#' @export
describe.kautocov_bss <- function(x) {
  lags <- if (length(x$lag) > 2 && all(diff(x$lag) == 1)) {
    paste(range(x$lag), collapse = " to ")
  } else {
    enumerate(x$lag)
  }
  list(title = "Blind source separation", lines = c(
    describe_input(x$input), describe_method(x$rank, list(operator = x$approx.error)),
    Lags = lags, Ridge = if (x$ridge > 0) format(x$ridge, digits = 2)
  ))
}

#' @export
plot_panels.kautocov_bss <- function(x, type = c("series", "acf"), components = NULL,
                                     ...) {
  check_no_dots(...)
  type <- check_choice(type, "type", c("series", "acf"))
  names <- colnames(x$acf)
  shown <- check_components(components %||% utils::head(names, 6), names, "components")
  if (type == "series") {
    return(series_panels(x$projection, x$input, shown))
  }
  clock <- x$input$series$clock
  layers <- Map(function(j, colour) {
    lapply(c("line", "points"), layer,
      x = x$lag * clock$step, y = x$acf[, j], colour = colour, label = names[j]
    )
  }, shown, line_colours(length(shown)))
  list(panel(
    c(list(zero_line()), do.call(c, layers)), "Autocorrelations of the sources",
    with_unit("Lag", clock), "Autocorrelation",
    xticks = lag_ticks(x$lag, clock)
  ))
}
