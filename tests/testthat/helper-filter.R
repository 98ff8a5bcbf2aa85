# An AR(1) state with unit variance, seen through Gaussian noise.
noisy_ar1 <- function(n, a = 0.9, sd = 0.7) {
  state <- ar1(n, a)
  list(state = state, seen = state + stats::rnorm(n, sd = sd))
}

# The Kalman filter of that model.
kalman_ar1 <- function(seen, a = 0.9, sd = 0.7) {
  means <- variances <- numeric(length(seen))
  mean <- 0
  variance <- 1
  for (t in seq_along(seen)) {
    gain <- if (is.na(seen[t])) 0 else variance / (variance + sd^2)
    means[t] <- mean + if (gain > 0) gain * (seen[t] - mean) else 0
    variances[t] <- (1 - gain) * variance
    mean <- a * means[t]
    variance <- a^2 * variances[t] + 1 - a^2
  }
  list(mean = means, sd = sqrt(variances))
}

# The filtered laws of a finite chain, a row each. `likelihoods` has a row per time.
forward_laws <- function(likelihoods, transition, law) {
  for (t in seq_len(nrow(likelihoods))) {
    law <- law * likelihoods[t, ]
    likelihoods[t, ] <- law / sum(law)
    law <- drop(likelihoods[t, ] %*% transition)
  }
  likelihoods
}

# The filtered means of x' = drift(x) + N(0, sd^2), by quadrature on `grid`.
grid_filter <- function(seen, grid, drift, sd, density) {
  transition <- outer(drift(grid), grid, function(from, to) stats::dnorm(to, from, sd))
  laws <- forward_laws(outer(seen, grid, density), transition, rep(1, length(grid)))
  drop(laws %*% grid)
}

recursion <- function(n, drift, sd) {
  Reduce(function(x, noise) drift(x) + noise, stats::rnorm(n, sd = sd), accumulate = TRUE)
}

root_mean_square <- function(x) sqrt(mean(x^2))
