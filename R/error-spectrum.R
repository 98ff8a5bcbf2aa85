#' Spectra of the covariances of the estimation error
#'
#' Estimates the eigenvalues of the two operators that govern the error of
#' \eqn{C_n(h)}: the covariance \eqn{\Gamma} of one of its terms, and the long-run
#' covariance \eqn{T} of their average.
#'
#' @details
#' With \eqn{\xi_t = \varphi(X_{t+h}) \otimes \varphi(X_t) - C(h)}, in centred
#' features if the fit is centred,
#' \deqn{\Gamma = E[\xi_0 \otimes \xi_0], \qquad
#'   T = \sum_{t = -\infty}^{\infty} E[\xi_0 \otimes \xi_t].}
#' These are (11) and (7) of the paper. The mean squared error is about
#' \eqn{\mathrm{tr}(T) / n}, so the series is worth
#' \eqn{n \, \mathrm{tr}(\Gamma) / \mathrm{tr}(T)} independent pairs.
#'
#' \eqn{\Gamma} comes from all pairs up to 1,000, and beyond that from a spread of
#' them: 1,000, or up to 100,000 if the rank is at most 24. \eqn{T} comes from up to
#' 256 cosine sums, as in [error_bound()]. With \eqn{K} of them, an eigenvalue has a
#' relative error of about \eqn{\sqrt{2 / K}}. In both, leading eigenvalues are too
#' large on average, and late ones too small.
#'
#' @param fit A result of [kernel_autocov()].
#' @param lag A whole number: one of the fit's lags. By default the first above 0.
#' @param ... Must be empty.
#' @return A `kautocov_error_spectrum` object, with the methods in
#'   [kautocov-results]. It is a list with
#'   \describe{
#'   \item{`gamma`, `long.run`}{the eigenvalues of \eqn{\Gamma} and of \eqn{T};}
#'   \item{`trace`}{their two traces;}
#'   \item{`cosines`}{the number \eqn{K};}
#'   \item{`effective.n`}{the equivalent number of independent pairs.}
#'   }
#' @examples
#' spectrum <- error_spectrum(kernel_autocov(treering))
#' spectrum
#' plot(spectrum)
#' @export
error_spectrum <- function(fit, lag = NULL, ...) {
  check_no_dots(...)
  at <- moments_at(check_autocov(fit), lag)
  long <- long_run_spectrum(fit$input, fit$basis, at, fit$center)
  gamma <- gamma_spectrum(fit, at$lag, fit$center)
  trace <- c(gamma = gamma$trace, long.run = sum(long$values))
  new_result(list(
    lag = at$lag, n = at$n, center = fit$center, gamma = gamma$values,
    long.run = long$values, trace = trace, cosines = nrow(long$gram),
    effective.n = at$n * trace[[1]] / trace[[2]], kernel = fit$kernel,
    input = fit$input
  ), "kautocov_error_spectrum")
}

# The eigenvalues above round-off, or one zero.
leading_eigenvalues <- function(gram) {
  if (isTRUE(all(gram == 0))) {
    return(0)
  }
  values <- pmax(symmetric_eigen(gram, 0)$values, 0)
  values[seq_len(max(1, sum(values > 1e-13 * values[1])))]
}

# long_run_draws() with the eigenvalues of T, which need more draws than a radius.
long_run_spectrum <- function(input, basis, moments, center) {
  batches <- min(512, max(64, moments$n %/% 32))
  draws <- long_run_draws(
    batch_grams(input, basis, list(moments), center, "operator", batches)[[1]]
  )
  c(draws, list(values = leading_eigenvalues(draws$gram) / nrow(draws$gram)))
}

# The `values` and the `trace` of Gamma, from the covariance of the terms or from
# their Gram matrix, whichever is smaller.
gamma_spectrum <- function(fit, lag, center) {
  rank <- fit$rank
  most <- if (rank <= 24) min(1e5, 2^23 %/% rank^2) else 1000
  rows <- max(2^22 %/% rank, 2000)
  input <- excerpt_input(fit$input, rows + 64 * as.double(lag), 32)
  heads <- pair_heads(input, lag)$rows
  if (length(heads) < 2) {
    fail("input", "Lag ", lag, " has too few pairs for a spectrum.")
  }
  if (length(heads) > most) {
    # Golden steps spread evenly, and no period aliases with them.
    place <- (seq_len(most) * (sqrt(5) - 1) / 2) %% 1
    heads <- heads[unique(1 + floor(place * length(heads)))]
  }
  count <- length(heads)
  features <- feature_rows(input, fit$basis)
  terms <- error_terms(moments_at(fit, lag), center)
  head <- features[heads, , drop = FALSE] - rep(terms$head, each = count)
  tail <- features[heads + lag, , drop = FALSE] - rep(terms$tail, each = count)
  gram <- if (rank^2 < count) {
    products <- head[, rep(seq_len(rank), each = rank), drop = FALSE] * as.vector(tail)
    fast_crossprod(without_means(products))
  } else {
    inner <- fast_crossprod(t(head)) * fast_crossprod(t(tail))
    means <- rowMeans(inner)
    inner - outer(means, means, "+") + mean(means)
  }
  list(values = leading_eigenvalues(gram) / count, trace = sum(diag(gram)) / count)
}

#' @export
as.data.frame.kautocov_error_spectrum <- function(x, ...) {
  index <- seq_len(max(length(x$gamma), length(x$long.run)))
  pad <- function(values) c(values, numeric(length(index) - length(values)))
  list2DF(list(component = index, gamma = pad(x$gamma), long.run = pad(x$long.run)))
}

#' @export
describe.kautocov_error_spectrum <- function(x) {
  list(
    title = paste0(
      "Estimated error spectra at lag ", x$lag, if (x$center) ", centred" else ", uncentred"
    ),
    lines = c(
      describe_input(x$input),
      Traces = paste0(
        signif(x$trace[[1]], 3), " (Gamma) and ", signif(x$trace[[2]], 3),
        " (long run, from ", x$cosines, " cosine sums)"
      ),
      Worth = if (is.finite(x$effective.n)) {
        paste("about", counted(signif(x$effective.n, 2), "independent pair"))
      }
    )
  )
}

#' @export
plot_panels.kautocov_error_spectrum <- function(x, ...) {
  check_no_dots(...)
  layers <- Map(function(values, colour, label) {
    values <- utils::head(values, 20)
    lapply(c("line", "points"), layer,
      x = seq_along(values), y = log10(ifelse(values > 0, values, NA)),
      colour = colour, label = label
    )
  }, list(x$gamma, x$long.run), line_colours(2), c("Gamma", "long run"))
  list(panel(
    do.call(c, layers), paste("Error spectra at lag", x$lag), "Component",
    "log10(eigenvalue)"
  ))
}
