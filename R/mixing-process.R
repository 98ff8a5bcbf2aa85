#' Mixing of Gaussian linear processes and finite Markov chains
#'
#' Derives the mixing coefficients of a stationary process from its parameters.
#'
#' @details
#' **ARMA and VAR processes must have Gaussian innovations**; with others they may
#' not mix at all. Let \eqn{r_1 \ge r_2 \ge \dots} be the canonical correlations
#' of two state vectors \eqn{j} steps apart, which for an AR(1) are just
#' \eqn{|a|^j}. Then
#' \deqn{\rho(j) \le r_1, \quad \alpha(j) \le \arcsin(r_1) / (2 \pi), \quad
#'   \beta(j) \le \min(\sum_i B(r_i), \sqrt{l} / 2, \sqrt{1 - e^{-l/2}}),}
#' where \eqn{l = -\sum_i \log(1 - r_i^2)}, and \eqn{B(r)} is the least of the last
#' two terms for \eqn{r} alone and
#' \eqn{\mathrm{atanh}(r) / \pi - \log(1 - r^2) / (2e)}.
#'
#' For a chain with stationary law \eqn{\pi}, put
#' \eqn{d_{xy} = \pi_x (P^j_{xy} - \pi_y)}. Then \eqn{\beta(j)} is half the sum of
#' \eqn{|d_{xy}|}, and \eqn{\rho(j)} the largest singular value of
#' \eqn{d_{xy} / \sqrt{\pi_x \pi_y}}. \eqn{\alpha(j)} is exact up to ten states.
#' The chain must start in its stationary law.
#'
#' Long lags take the bound of a slightly shorter one. A chain may have 500
#' states, and a state vector 500 coordinates.
#'
#' @param ar,ma Numeric vectors of coefficients, signed as in [stats::arima()].
#'   `ar` may instead be the result of [stats::arima()] or [stats::ar()]. The
#'   model is then labelled an estimate.
#' @param sd A positive number or `NULL`: the standard deviation of the series,
#'   not of its innovations. Only [bosq_probability()] and `method = "bosq"` use it.
#' @param A A square numeric matrix, for \eqn{X_t = A X_{t-1} + e_t}, or a list of
#'   one for each lag.
#' @param Sigma A numeric matrix: the covariance of \eqn{e_t}. `NULL` means the
#'   identity.
#' @param P A square numeric matrix of transition probabilities, whose rows sum
#'   to 1.
#' @param ... Must be empty.
#' @return A mixing model: see [mixing_models].
#' @examples
#' mixing_arma(ar = 0.9)
#' mixing_arma(arima(lh, c(1, 0, 1)))
#'
#' # The eigenvalues are 0.5, yet the process forgets more slowly than 0.5^j
#' plot(mixing_var(rbind(c(0.5, 2), c(0, 0.5))))
#'
#' mixing_markov(rbind(c(0.9, 0.1), c(0.2, 0.8)))
#' @export
mixing_arma <- function(ar = numeric(), ma = numeric(), sd = NULL, ...) {
  check_no_dots(...)
  if (!is.null(sd)) sd <- check_positive(sd, "sd")
  if (inherits(ar, c("Arima", "ar"))) {
    if (length(ma) > 0) {
      fail("argument", "`ma` cannot be given beside a fitted model.")
    }
    mixing <- fitted_mixing(ar, sd)
    mixing$estimated <- "from a fitted model"
    return(mixing)
  }
  coefficients <- function(x, name) {
    if (length(x) == 0) {
      return(numeric())
    }
    x <- check_numbers(x, name, "finite numbers", is.finite, single = FALSE)
    x[seq_len(max(0, which(x != 0)))]
  }
  ar <- coefficients(ar, "ar")
  ma <- coefficients(ma, "ma")
  size <- check_states(max(length(ar), length(ma) + 1))
  pad <- function(x) c(x, numeric(size - length(x)))
  # The series is the first coordinate of the state.
  mixing <- gaussian_mixing(
    cbind(pad(ar), diag(1, size, size - 1)), matrix(pad(c(1, ma))), 1,
    paste0("Gaussian ARMA(", length(ar), ", ", length(ma), ")")
  )
  mixing$loadings <- (sd %||% 1) * mixing$loadings / sqrt(sum(mixing$loadings^2))
  mixing$scaled <- !is.null(sd)
  mixing
}

fitted_mixing <- function(fit, sd) {
  if (inherits(fit, "Arima")) {
    if (any(fit$arma[6:7] > 0)) reject_nonstationary("it takes differences")
    extra <- names(fit$coef)[seq_along(fit$coef) > sum(fit$arma[1:4])]
    if (!all(extra %in% c("intercept", "mean"))) {
      reject_nonstationary("its mean follows a drift or regressors")
    }
    return(mixing_arma(fit$model$phi, fit$model$theta, sd))
  }
  width <- NROW(fit$var.pred)
  if (width == 1) {
    return(mixing_arma(as.vector(fit$ar), sd = sd))
  }
  lags <- lapply(seq_len(fit$order), function(lag) fit$ar[lag, , ])
  noise <- (fit$var.pred + t(fit$var.pred)) / 2
  mixing_var(if (fit$order > 0) lags else 0 * noise, noise)
}

#' @rdname mixing_arma
#' @export
mixing_var <- function(A, Sigma = NULL, ...) {
  check_no_dots(...)
  given <- if (!missing(A)) A
  if (!is.list(given) || is.data.frame(given) || length(given) == 0) given <- list(given)
  lags <- lapply(given, check_square, "A")
  width <- nrow(lags[[1]])
  noise <- check_square(Sigma %||% diag(width), "Sigma")
  if (any(vapply(c(lags, list(noise)), nrow, 0L) != width)) {
    fail("argument", "The matrices in `A` and `Sigma` must have one size.")
  }
  size <- check_states(width * length(lags))
  gaussian_mixing(
    rbind(do.call(cbind, lags), diag(1, size - width, size)),
    rbind(covariance_root(noise), matrix(0, size - width, width)), width,
    paste0("Gaussian VAR(", length(lags), ") in ", counted(width, "dimension"))
  )
}

check_square <- function(x, name) {
  if (is.data.frame(x) || (is.numeric(x) && length(x) == 1)) x <- as.matrix(x)
  if (!is.matrix(x) || !is.numeric(x) || nrow(x) != ncol(x)) {
    reject_argument(name, "a square numeric matrix", x)
  }
  check_states(nrow(x))
  matrix(check_numbers(x, name, "finite numbers", is.finite, single = FALSE), nrow(x))
}

check_states <- function(size) {
  if (size > 500) {
    fail(
      "limit", "The model has ", whole_number(size),
      " states or state coordinates, above the limit of 500.",
      hint = "State its rate with `mixing_geometric()`."
    )
  }
  size
}

covariance_root <- function(covariance) {
  scale <- sqrt(abs(diag(covariance)))
  scale[scale == 0] <- 1
  correlation <- covariance / outer(scale, scale)
  parts <- eigen(correlation, symmetric = TRUE)
  if (max(abs(correlation - t(correlation))) > 1e-8 || min(parts$values) < -1e-8 ||
        parts$values[1] <= 0) {
    fail(
      "argument", "`Sigma` must be a covariance matrix: symmetric, positive ",
      "semidefinite and not zero."
    )
  }
  values <- parts$values * (parts$values > 1e-14)
  scale * parts$vectors * rep(sqrt(values), each = length(scale))
}

reject_nonstationary <- function(...) {
  fail("argument", "The model is not stationary, so no bound holds: ", ..., ".")
}

# The model of S[t] = transition %*% S[t - 1] + noise %*% (white noise), whose first
# `width` coordinates are observed. It keeps the `step` of the whitened state, and
# the `loadings` of the series on that state.
gaussian_mixing <- function(transition, noise, width, label) {
  modulus <- max(Mod(eigen(transition, FALSE, only.values = TRUE)$values))
  if (modulus > 1 - 1e-12) {
    reject_nonstationary(
      "its autoregression has an eigenvalue of modulus ", signif(modulus, 4),
      ", a unit or explosive root"
    )
  }
  state <- stationary_root(transition, noise)
  step <- state$inverse %*% transition %*% state$root
  table <- if (nrow(step) > 1) {
    tabulate_powers(step, function(power, values) values)
  }
  if (!is.null(table)) table$beta <- gaussian_beta(table$measures)
  new_mixing(
    "gaussian", label,
    step = step, loadings = state$root[seq_len(width), , drop = FALSE],
    scaled = TRUE, table = table[c("lag", "rho", "beta")], markov = TRUE
  )
}

# A factor of the stationary covariance, and its left inverse. Each round doubles
# the number of past innovations. Factors keep twice the digits of covariances.
stationary_root <- function(transition, noise) {
  root <- noise
  power <- transition
  for (round in 1:64) {
    added <- fast_product(power, root)
    root <- cbind(root, added)
    scale <- sqrt(rowSums(root^2))
    if (!all(is.finite(scale))) break
    scale[scale == 0] <- 1
    parts <- La.svd(root / scale, nv = 0)
    kept <- parts$d > 1e-11 * parts$d[1]
    vectors <- parts$u[, kept, drop = FALSE]
    root <- scale * vectors * rep(parts$d[kept], each = length(scale))
    if (max(abs(added / scale)) < 1e-17) {
      return(list(root = root, inverse = t(vectors / scale) / parts$d[kept]))
    }
    power <- fast_product(power, power)
  }
  reject_nonstationary("its variance does not converge")
}

# The powers of a contraction, until their norm `rho` is negligible, at lags that
# thin out; the sooner, the larger the matrix. `measures` has a row per lag: what
# `measure` makes of the power and its singular values.
tabulate_powers <- function(step, measure) {
  size <- nrow(step)
  product <- if (size > 32) fast_product else `%*%`
  density <- if (size <= 30) 32 else if (size <= 150) 8 else 2
  dense <- if (size <= 30) 256 else 2 * density
  power <- step
  lag <- stride <- 1
  rows <- list()
  repeat {
    values <- La.svd(power, 0, 0)$d
    rows[[length(rows) + 1]] <- c(lag, values[1], measure(power, values))
    if (values[1] < 1e-16) break
    if (lag > max_pairs || values[1] > 2) {
      reject_slow("The process never forgets its start")
    }
    if (lag >= dense && 2 * stride * density <= lag) {
      step <- product(step, step)
      stride <- 2 * stride
    }
    power <- product(power, step)
    lag <- lag + stride
  }
  rows <- do.call(rbind, rows)
  list(lag = rows[, 1], rho = pmin(rows[, 2], 1), measures = rows[, -(1:2), drop = FALSE])
}

# The tabulated bounds `names` at any lags. Past the table, rho is
# submultiplicative, and beta at most the root of `size` times rho.
look_up_powers <- function(table, names, lag, size) {
  row <- findInterval(lag, table$lag)
  last <- length(table$lag)
  values <- lapply(table[names], `[`, row)
  past <- row == last
  rho <- table$rho[last]^(lag[past] %/% table$lag[last])
  values$rho[past] <- rho
  values$beta[past] <- pmin(values$beta[past], sqrt(size) * rho)
  values
}

# From canonical correlations, with a row per lag.
gaussian_beta <- function(correlations) {
  r <- pmin(correlations, 1)
  l <- -log1p(-r^2)
  # The square of a tiny correlation underflows.
  by_entropy <- function(l) ifelse(l > 1e-200, pmin(sqrt(l) / 2, sqrt(-expm1(-l / 2))), 1)
  single <- pmin(atanh(r) / pi + l / (2 * exp(1)), by_entropy(l))
  pmin(rowSums(single), by_entropy(rowSums(l)))
}

gaussian_coefficients <- function(mixing, lag) {
  values <- if (is.null(mixing$table)) {
    rho <- abs(mixing$step[1])^lag
    list(beta = gaussian_beta(matrix(rho)), rho = rho)
  } else {
    look_up_powers(mixing$table, c("beta", "rho"), lag, nrow(mixing$step))
  }
  c(list(alpha = asin(values$rho) / (2 * pi)), values)
}
