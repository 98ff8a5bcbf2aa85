#' The tail probability of Theorem 22
#'
#' The paper's bound on the probability that the uncentred estimate errs by more
#' than `radius` in Hilbert-Schmidt norm. It is there for reference: the default
#' radius of [mixing_bound()] is far smaller.
#'
#' @details
#' With \eqn{\epsilon} the radius, \eqn{c} the bound on the kernel and \eqn{h} the
#' lag, the probability is at most
#' \deqn{4 \nu \exp\left(-\frac{(1 - \delta) \epsilon^2 q}{32 \nu c^2}\right)
#'   + 22 \nu q \left(1 + \frac{8 c \sqrt{\nu}}{\epsilon \sqrt{1 - \delta}}\right)^{1/2}
#'   \alpha(\lfloor n / (2q) \rfloor - h)
#'   + \frac{1}{\delta \epsilon^2} \sum_{j > \nu} \lambda_j,}
#' where the \eqn{\lambda_j} are the eigenvalues of the covariance \eqn{\Gamma} of
#' \eqn{\varphi(X_{t+h}) \otimes \varphi(X_t)}. Parameters that are not given are
#' chosen to make it least.
#'
#' A model fixes the eigenvalue tail in two cases. A Gaussian process under one
#' Gaussian kernel has it in closed form; an ARMA model without `sd` is taken to
#' have variance 1. A chain on \eqn{S} states has no tail from \eqn{\nu = S^2 - 1}
#' on, and a known one under the delta kernel. In other cases all that is known is
#' the bound \eqn{c^2}, which is useless, so give `tail`. Give it also if the series
#' is not the modelled process itself, but a function of it.
#'
#' The theorem does not cover estimated means. For a centred operator,
#' `mixing_bound(method = "bosq")` adds \eqn{2 \sqrt{c}} times the moment radius of
#' the mean, which is given 1/128 of the probability.
#'
#' @inheritParams mixing_bound
#' @param radius Positive numbers.
#' @param n A whole number from 2 up: the number of pairs.
#' @param lag A whole number from 0 up.
#' @param tail The sum of the eigenvalues after the first \eqn{\nu}. A function of
#'   \eqn{\nu}; a numeric vector for \eqn{\nu = 1, 2, \dots} whose last value holds
#'   from there on; a result of [kernel_autocov()] or, if uncentred, of
#'   [error_spectrum()], to estimate it; or `NULL` to take it from the model. An
#'   estimate is too small on average, and voids the guarantee.
#' @param nu,q,delta `NULL`, or a whole number from 1 up, a whole number from 1 to
#'   `n / 2`, and a number between 0 and 1.
#' @return A data frame with a row for each `radius`: the `probability`, capped at
#'   1; the parameters `nu`, `q` and `delta`; and the three terms, `exponential`,
#'   `mixing` and `truncation`.
#' @references Mollenhauer, Klus, Schuette and Koltai. Kernel autocovariance
#'   operators of stationary processes: estimation and convergence.
#'   \doi{10.48550/arXiv.2004.00891}
#' @examples
#' bosq_probability(c(0.6, 0.8, 1), n = 1e6, lag = 1, mixing_arma(0.5))
#' @export
bosq_probability <- function(radius, n, lag = 1, mixing, kernel = gaussian_kernel(1),
                             tail = NULL, nu = NULL, q = NULL, delta = NULL,
                             delays = 1, ...) {
  check_no_dots(...)
  radius <- check_positive(if (!missing(radius)) radius, "radius", single = FALSE)
  n <- check_size(if (!missing(n)) n, "n", min = 2, single = TRUE)
  lag <- check_count(lag, "lag", min = 0)
  if (!is.null(nu)) nu <- check_count(nu, "nu")
  if (!is.null(q) && check_size(q, "q", single = TRUE) > n / 2) {
    reject_argument("q", "at most `n / 2`", q)
  }
  delta <- if (is.null(delta)) 0 else check_fraction(delta, "delta")
  question <- ask_question(
    mixing, 0.5, FALSE, kernel, "bosq", "operator", delays, tail, n
  )
  choices <- bosq_choices(
    question$steps, as.double(lag) + question$delays - 1, n, question$tails(lag), nu, q
  )
  scaled <- pmin(pmax(radius / question$range$bound, 1e-100), 1e100)
  found <- t(vapply(scaled, cpp_bosq_probability, numeric(6), choices = choices, delta))
  colnames(found) <- c("nu", "q", "delta", "exponential", "mixing", "truncation")
  total <- rowSums(found[, 4:6, drop = FALSE])
  data.frame(radius = radius, probability = pmin(total, 1), found)
}

# See BosqChoices in src/core/bosq.h. `tail` is a function of nu.
bosq_choices <- function(steps, shift, n, tail, nu = NULL, q = NULL) {
  # Of choices with the same tail or the same alpha, the first is the best.
  falling <- function(x) c(TRUE, diff(cummin(x)) < 0)[seq_along(x)]
  nu <- nu %||% spread_lags(1e7, 100, 1.03)
  tails <- tail(nu)
  if (is.null(q)) {
    rows <- findInterval(spread_lags(n / 2, 200, 1.005), steps$lag)
    q <- unique(c(n %/% (2 * (steps$lag[rows] + shift)), 1))
    q <- q[q >= 1]
  }
  alpha <- c(0.25, steps$alpha)[findInterval(n %/% (2 * q) - shift, steps$lag) + 1]
  list(
    nu = nu[falling(tails)], tail = tails[falling(tails)],
    q = q[falling(alpha)], alpha = alpha[falling(alpha)]
  )
}

check_tail_use <- function(tail, method) {
  if (!is.null(tail) && method != "bosq") {
    fail("argument", "`tail` is used only by `method = \"bosq\"`.")
  }
}

# A function of the lag that gives the eigenvalue tail as a function of nu, for the
# kernel divided by its `bound`. It remembers the last lag.
gamma_tails <- function(tail, mixing, kernel, delays, bound) {
  known <- NULL
  function(lag) {
    if (!identical(known$lag, lag)) {
      known <<- list(lag = lag, tail = if (is.null(tail)) {
        model_tail(mixing, kernel, lag, delays)
      } else {
        given_tail(tail, lag)
      })
    }
    own <- known$tail
    unit <- if (is.null(tail)) 1 else bound^2
    function(nu) pmin(custom_coefficients(own, "tail", nu) / unit, 1)
  }
}

given_tail <- function(tail, lag) {
  if (inherits(tail, "kautocov_autocov")) {
    return(spectrum_tail(gamma_spectrum(tail, moments_at(tail, lag)$lag, FALSE)))
  }
  if (!inherits(tail, "kautocov_error_spectrum")) {
    return(tail)
  }
  if (tail$center || tail$lag != lag) {
    fail(
      "argument", "`tail` must be the spectrum of an uncentred fit at lag ", lag, ".",
      hint = "Give the fit itself as `tail`."
    )
  }
  spectrum_tail(list(values = tail$gamma, trace = tail$trace[["gamma"]]))
}

# Lower bounds on the leading `values` give an upper bound on the tail.
spectrum_tail <- function(spectrum) {
  pmax(spectrum$trace - cumsum(spectrum$values), 0) + 1e-15 * spectrum$trace
}

# The leaf of a kernel that has only one, on all columns; otherwise NULL.
plain_leaf <- function(kernel) {
  leaves <- kernel_leaves(kernel)
  if (length(leaves) == 1 && is.null(leaves[[1]]$columns)) leaves[[1]]
}

is_gaussian_pair <- function(mixing, kernel, delays) {
  leaf <- plain_leaf(kernel)
  mixing$kind == "gaussian" && identical(leaf$type, "gaussian") &&
    is.numeric(leaf$bandwidth) && nrow(mixing$loadings) * delays <= 50 &&
    # A model has no names to match.
    length(leaf$bandwidth) %in% c(1, if (is.null(names(leaf$bandwidth))) nrow(mixing$loadings))
}

# Whether the model fixes the tail for a fit, in the units of its data.
fixes_tail <- function(mixing, kernel, input) {
  mixing$kind == "chain" ||
    (is_gaussian_pair(mixing, kernel, input$delays) && mixing$scaled &&
       nrow(mixing$loadings) == length(input$series$columns$kinds))
}

model_tail <- function(mixing, kernel, lag, delays) {
  if (is_gaussian_pair(mixing, kernel, delays)) {
    variances <- pair_variances(mixing, plain_leaf(kernel)$bandwidth, lag, delays)
    return(spectrum_tail(gaussian_gamma(variances)))
  }
  if (mixing$kind != "chain") {
    notice(
      "This model and kernel do not fix the eigenvalue tail of Theorem 22, so its ",
      "crudest bound is used. See `tail` in `?bosq_probability`."
    )
    return(1)
  }
  states <- length(mixing$law)
  if (delays == 1 && states <= 16 && identical(plain_leaf(kernel)$type, "delta")) {
    joint <- as.vector(mixing$law * matrix_power(mixing$transition, lag))
    return(spectrum_tail(downdated_spectrum(joint, joint, 1 - sum(joint^2))))
  }
  values <- states^(delays + min(lag, delays))
  function(nu) as.double(nu < values - 1)
}

matrix_power <- function(step, power) {
  result <- diag(nrow(step))
  while (power > 0) {
    if (power %% 2 == 1) result <- fast_product(result, step)
    step <- fast_product(step, step)
    power <- power %/% 2
  }
  result
}

# The principal variances of a pair of delay vectors, in bandwidths.
pair_variances <- function(mixing, bandwidth, lag, delays) {
  loadings <- mixing$loadings / bandwidth
  times <- c(seq_len(delays), as.double(lag) + seq_len(delays))
  gaps <- unique(as.vector(abs(outer(times, times, "-"))))
  covariances <- lapply(gaps, function(gap) {
    loadings %*% matrix_power(mixing$step, gap) %*% t(loadings)
  })
  # eigen() reads the lower triangle alone.
  times <- sort(times)
  rows <- lapply(times, function(time) {
    do.call(cbind, covariances[match(abs(time - times), gaps)])
  })
  pmax(eigen(do.call(rbind, rows), symmetric = TRUE, only.values = TRUE)$values, 0)
}

# The leading eigenvalues of Gamma for independent Gaussian coordinates under the
# Gaussian kernel. By Mehler's formula, the second moment of one coordinate's
# features has the eigenvalues (1 - q) q^j, and their mean lies along even j.
gaussian_gamma <- function(variances, most = 512) {
  values <- squares <- 1
  for (w in variances) {
    q <- 2 * w / (1 + 2 * w + sqrt(1 + 4 * w))
    j <- seq_len(most) - 1
    j <- j[q^j > 1e-18]
    own <- (1 - q) * q^j
    mean <- own * sqrt(1 - q^2) * q^j * (j %% 2 == 0) * stats::dbinom(j %/% 2, j, 0.5)
    values <- outer(values, own)
    kept <- utils::head(order(values, decreasing = TRUE), most)
    values <- values[kept]
    squares <- outer(squares, mean)[kept]
  }
  downdated_spectrum(values, sqrt(squares), 1 - prod(1 + 2 * variances)^-0.5)
}

# The eigenvalues of diag(values) - mean mean'.
downdated_spectrum <- function(values, mean, trace) {
  moved <- mean^2 > 1e-20
  block <- diag(values[moved], sum(moved)) - tcrossprod(mean[moved])
  if (any(moved)) values[moved] <- symmetric_eigen(block, 0)$values
  list(values = sort(pmax(values, 0), decreasing = TRUE), trace = trace)
}
