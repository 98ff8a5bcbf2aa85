# Series with known laws.

# A stationary Gaussian AR(1) with unit variance.
ar1 <- function(n, a) {
  noise <- stats::rnorm(n, sd = sqrt(1 - a^2))
  as.numeric(stats::filter(noise, a, "recursive", init = stats::rnorm(1)))
}

# A chain that is not reversible, so that its operators expose a transposition.
chain_matrix <- rbind(c(0.7, 0.2, 0.1), c(0.1, 0.6, 0.3), c(0.3, 0.1, 0.6))
chain_law <- c(13, 9, 10) / 32

markov_chain <- function(n, transition = chain_matrix, law = chain_law) {
  states <- seq_along(law)
  # Column i holds the next state at each time, were the chain in state i.
  moves <- vapply(states, function(i) {
    sample(states, n, replace = TRUE, prob = transition[i, ])
  }, integer(n))
  path <- integer(n)
  state <- sample(states, 1, prob = law)
  for (t in seq_len(n)) state <- path[t] <- moves[t, state]
  factor(path, states)
}

# Three runs of two rounded columns, with ties and gaps.
awkward_runs <- function() {
  lapply(c(70, 9, 45), function(n) {
    x <- round(cbind(ar1(n, 0.6), ar1(n, -0.3)), 1)
    x[sample(length(x), n %/% 9)] <- NA
    x
  })
}

# The values of a kernel ACF, without its band.
acf_of <- function(x, lag.max = 3, ...) {
  kernel_acf(x, lag.max, band = FALSE, ...)$acf
}

expect_close <- function(actual, expected, tolerance) {
  testthat::expect_length(actual, length(expected))
  testthat::expect_lte(max(abs(actual - expected)), tolerance)
}

# Runs `check` once on each instruction set of this processor.
for_each_path <- function(check) {
  for (path in kautocov_engine()$available) {
    withr::with_options(list(kautocov.path = path), check())
  }
}
