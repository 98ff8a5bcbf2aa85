# Huber's regression, whose loss is quadratic up to a `clip` and linear beyond.

# Where Huber's estimate clips `noise`, or Inf if it would not halve the variance of least squares.
huber_clip <- function(noise) {
  clip <- mean(abs(noise - stats::median(noise))) / 2
  if (clip > 0) noise <- huber_residuals(matrix(1, length(noise)), noise, clip)
  if (isTRUE(stats::var(huber_influence(noise, clip)) < stats::var(noise) / 2)) clip else Inf
}

# To first order, Huber's estimate is least squares on these in place of the `noise`.
huber_influence <- function(noise, clip) {
  pmin(pmax(noise, -clip), clip) / mean(abs(noise) <= clip)
}

# The residuals of `noise` on the columns of `slopes`, by reweighted least squares.
huber_residuals <- function(slopes, noise, clip) {
  left <- noise - stats::median(noise)
  for (round in 1:20) {
    before <- left
    roots <- sqrt(pmin(clip / abs(left), 1))
    left <- stats::.lm.fit(roots * slopes, roots * noise)$residuals / roots
    if (mean(abs(left - before)) <= 1e-3 * clip) break
  }
  left
}
