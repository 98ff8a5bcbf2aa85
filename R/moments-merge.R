# The moments of disjoint sets of pairs, at one lag and under the same bases, as
# those of their union. Centred moments are merged, so no digits cancel.
merge_moments <- function(parts) {
  counts <- vapply(parts, `[[`, 0, "n")
  if (sum(counts > 0) <= 1) {
    return(parts[[which.max(counts)]])
  }
  parts <- parts[counts > 0]
  weights <- counts[counts > 0] / sum(counts)
  average <- function(items, name) {
    Reduce(`+`, Map(function(item, weight) weight * item[[name]], items, weights))
  }
  sides <- lapply(c(head = "head", tail = "tail"), function(name) {
    side <- lapply(parts, `[[`, name)
    mean <- average(side, "mean")
    offsets <- matrix(unlist(lapply(side, `[[`, "mean")), ncol = length(side)) - mean
    offsets <- offsets * rep(sqrt(weights), each = length(mean))
    list(offsets = offsets, merged = list(
      mean = mean, cov = average(side, "cov") + tcrossprod(offsets),
      variance = average(side, "variance") + sum(offsets^2),
      residual = average(side, "residual"),
      root.residual = average(side, "root.residual"),
      peak = max(vapply(side, `[[`, 0, "peak"))
    ))
  })
  merged <- list(
    lag = parts[[1]]$lag, n = sum(counts),
    cross = average(parts, "cross") + tcrossprod(sides$tail$offsets, sides$head$offsets),
    head = sides$head$merged, tail = sides$tail$merged
  )
  if (any(unlist(lapply(parts, `[[`, "padded")))) merged$padded <- TRUE
  merged
}

# Merges two lists of moments, lag by lag.
merge_lags <- function(a, b) Map(function(a, b) merge_moments(list(a, b)), a, b)
