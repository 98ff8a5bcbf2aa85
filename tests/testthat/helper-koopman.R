# Series with known slow modes, and kernel EDMD from Gram matrices.

linear_system <- function(n, A) {
  x <- matrix(stats::rnorm(n * nrow(A)), n)
  for (t in 2:n) x[t, ] <- x[t, ] + A %*% x[t - 1, ]
  x
}

rotation <- function(modulus, period) {
  turn <- 2 / period
  modulus * matrix(c(cospi(turn), sinpi(turn), -sinpi(turn), cospi(turn)), 2)
}

# States 1 to k, each left with chance `leave` for any other.
sticky_states <- function(n, k, leave) {
  cumsum((stats::runif(n) < leave) * sample(k - 1, n, replace = TRUE)) %% k + 1
}

# The eigenvalues of (G + n ridge I)^-1 G_yx, by falling modulus.
oracle_edmd <- function(gram, pairs, ridge, center = FALSE) {
  centre <- if (center) double_centre else identity
  n <- nrow(pairs$head)
  heads <- centre(gram(pairs$head, pairs$head))
  eigen(solve(heads + diag(n * ridge, n), centre(gram(pairs$tail, pairs$head))))$values
}

expect_spectrum <- function(actual, expected, tolerance) {
  sorted <- function(values) values[order(-round(Mod(values), 6), -Im(values))]
  testthat::expect_length(actual, length(expected))
  testthat::expect_lte(max(Mod(actual - sorted(expected))), tolerance)
}
