# Exact truths, and the formulas of the radii written out plainly.

source(system.file("validation", "truths.R", package = "kautocov"), local = TRUE)

# V1, V2 and W as the package sums them, for an uncentred operator.
moment_constants <- function(mixing, lag, design, terms = term_bounds("uncentred", TRUE)) {
  cpp_moment_bounds(mixing_steps(mixing, 1e5), lag, terms, design)
}

# The moment radius for a nonnegative kernel, uncentred, summed term by term.
oracle_moment_radius <- function(n, lag, alpha, p = 0.05) {
  m <- seq_len(n - 1)
  a <- ifelse(m <= lag, 0.25, pmin(alpha(pmax(m - lag, 1)), 0.25))
  w <- 1 - m / n
  g1 <- pmin(1, 4 * 1.7823 * a)
  g2 <- pmin(0.5, 2 * sqrt(2 * 1.7823) * a)
  v1 <- min(1 + 2 * sum(w * g1), pi / 2 * (1 + 8 * sum(w * a)))
  big <- 3 + sum((72 * m^2 + 6) * (pmin(2, 16 * 1.7823 * a) + g1))
  spread <- sqrt((1 / p - 1) * (2 * (0.5 + 2 * sum(w * g2))^2 + big / n))
  sqrt(min(v1 / p, v1 + spread) / n)
}

# The blocking radii at given lengths, for the AR(1) with coefficient 0.5 at lag 1.
oracle_beta <- function(j) {
  r <- 0.5^pmax(j, 0)
  l <- -log1p(-r^2)
  pmin(atanh(r) / pi + l / (2 * exp(1)), sqrt(l) / 2, sqrt(-expm1(-l / 2)))
}

oracle_hoeffding <- function(m, n = 1e4, p = 0.05) {
  left <- pmax(p - (n - m) * oracle_beta(m - 1), 0)
  sqrt(m / n) * (1 + sqrt(-log(left)))
}

oracle_bernstein <- function(b, g, n = 1e4, p = 0.05) {
  q <- ceiling(n / (b + g))
  level <- log(2 / max(p - (q - 1) * (oracle_beta(g) + oracle_beta(b)), 0))
  part <- function(l) {
    t <- seq_len(l - 1)
    linear <- l * sqrt(2) * level / 3
    linear + sqrt(linear^2 + 2 * q * (l + 2 * sum((l - t) * oracle_beta(t - 1))) * level)
  }
  (part(b) + part(g)) / n
}

# The long-run covariance of the table of pairs at lag 1 of a chain, and Gamma.
oracle_chain_covariances <- function(transition, law) {
  size <- length(law)
  joint <- as.vector(law * transition)
  from <- rep(seq_len(size), size)
  to <- rep(seq_len(size), each = size)
  step <- outer(to, from, "==") * rep(as.vector(transition), each = size^2)
  gamma <- diag(joint) - tcrossprod(joint)
  later <- gamma %*% solve(diag(size^2) - t(t(step) - joint)) - gamma
  list(gamma = gamma, long.run = gamma + later + t(later))
}

# A fit to one stationary path, which the kernel does not depend on.
fixed_fit <- function(x, lag = 1, center = FALSE, ...) {
  kernel_autocov(x, lag, center, gaussian_kernel(1), ...)
}

expect_refusal <- function(call, text) {
  testthat::expect_error(call, text, class = "kautocov_error")
}

expect_plots <- function(result) {
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  testthat::expect_identical(plot(result), result)
}
