# How far each mode of a transfer operator can be trusted: see transfer-solve.R.

# The norm of K f - value * g, with K the projection of the operator onto the whole
# basis. f is the right function; g is f too, but for VAMP the left one.
mode_residuals <- function(modes, pencil, axes, model) {
  target <- if (model$type == "vamp") modes$left else modes$right
  misfit <- combine(pencil$cross, modes$right) -
    combine(pencil$head, target) * rep(modes$values, each = nrow(target))
  sqrt(colSums(Mod(combine(t(axes$head$vectors), misfit))^2 / axes$head$values))
}

# The standard errors `se` and degrees of freedom `df` of the moduli. A value is a
# ratio of moments of its functions, in which errors of the functions cancel to first
# order. Leaving out one of `parts` at a time gives its influence on that ratio. The parts
# may be a sample of all the `pairs`.
modulus_errors <- function(modes, parts, model, centers, pairs) {
  sides <- lapply(modes[c("left", "right")], real_columns, modes$values)
  parts <- Filter(function(part) part$n > 0, parts)
  count <- length(modes$values)
  # So few pairs are fitted exactly, with or without one of them.
  if (length(parts) < 2 || pairs <= nrow(modes$right) + 1 && pairs < 10) {
    return(list(se = rep(Inf, count), df = rep(1, count)))
  }
  pencils <- part_pencils(parts, do.call(cbind, sides), model, centers)
  weights <- conjugate_weights(modes$values)
  zero <- 0 * weights
  left <- rbind(weights, zero)
  right <- rbind(zero, weights)
  n <- pencils$n
  forms <- function(a, name, b) {
    leave_out(vapply(seq_len(count), function(j) {
      rows <- which(a[, j] != 0)
      columns <- which(b[, j] != 0)
      entries <- pencils[[name]][, outer(rows, 2 * count * (columns - 1), "+"), drop = FALSE]
      drop(entries %*% c(outer(a[rows, j], b[columns, j])))
    }, a[1] * n), n)
  }
  ridge <- if (model$debias) 0 else model$ridge
  metric <- function(a, name, b, functions) {
    forms(a, name, b) + rep(ridge * colSums(functions), each = length(n))
  }
  scale <- if (model$type == "vamp") {
    sqrt(abs(metric(left, "head", left, modes$left^2))) *
      sqrt(abs(metric(right, "tail", right, modes$right^2)))
  } else {
    metric(left, "head", right, modes$left * modes$right)
  }
  estimates <- Mod(forms(left, "cross", right) / scale)
  error <- jackknife_error(estimates, n)
  # A mode of rare events moves by this much when two of them meet, which they may not have.
  unseen <- pmin(pmax(modes$kurtosis - 3, 0, na.rm = TRUE) / pairs, pairs^-0.5)
  list(
    se = error$se * sqrt(sum(n) / pairs) + unseen,
    df = pmin(error$df, influential_batches(estimates), na.rm = TRUE)
  )
}

# A variance that rests on a few batches has few degrees of freedom. This is Satterthwaite's
# count for each column, which for normal `estimates` is about the number of rows.
influential_batches <- function(estimates) {
  squares <- without_means(estimates)^2
  3 * colSums(squares)^2 / colSums(squares^2)
}

# The matrix that turns real_columns() back into complex ones.
conjugate_weights <- function(values) complex_columns(diag(length(values)), values)

# From the means of batches of `n` pairs, a row each, the means of all the others.
leave_out <- function(means, n) {
  (rep(colSums(means * n), each = length(n)) - means * n) / (sum(n) - n)
}

# batch_error() of estimates that each leave out one batch.
jackknife_error <- function(estimates, n) {
  estimates <- estimates - rep(colSums(estimates * n) / sum(n), each = length(n))
  broken <- !is.finite(colSums(estimates))
  estimates[, broken] <- 0
  error <- batch_error(-estimates * (sum(n) - n) / n, n)
  error$se[broken] <- Inf
  error
}

# For each mode, its `statistic` against independence, the `threshold` for it, and the
# `kurtosis` of its scores.
#
# The statistic is the sum of the lagged products of the mode's functions over the
# root of the sum of their squares, so a mode that lives on m pairs cannot pass
# sqrt(m). Its sum comes from `pencil`, of `n` pairs at a lag where delay vectors do
# not overlap, and its fourth moments from the rows of `sample`.
#
# The mode was chosen to make that sum large. So the threshold is what noise reaches
# among all functions as smooth as this one, which in d dimensions is the edge of the
# spectrum of a random matrix: sqrt(2 d) for one function and 2 sqrt(d) for two.
# The margin above the edge is simulated; few pairs give the statistic lighter tails.
mode_significance <- function(modes, pencil, n, axes, model, sample, projection) {
  paired <- model$type == "vamp"
  before <- if (paired) modes$left else modes$right
  products <- Mod(paired_forms(Conj(before), pencil$cross, modes$right))
  squares <- function(functions, center) {
    parts <- feature_rows(sample, projection$basis, center, real_columns(functions, modes$values))^2
    for (j in which(Im(modes$values) > 0)) parts[, j + 0:1] <- parts[, j] + parts[, j + 1]
    parts
  }
  tail <- squares(modes$right, projection$center)
  head <- if (paired) squares(before, projection$left.center) else tail
  delays <- sample$delays
  lag <- separate_lag(model$lag, delays)
  rows <- pair_heads(sample, lag)$rows
  head <- head[rows, , drop = FALSE]
  tail <- tail[rows + lag, , drop = FALSE]
  # A mode of which the sample shows little rests on few rows.
  seen <- colMeans(head) * colMeans(tail)
  fourth <- pmax(colMeans(head * tail) / seen, 1) / pmin(seen, 1)
  overlap <- (2 * delays^2 + 1) / (3 * delays)
  statistic <- products * sqrt(n / (fourth * overlap))
  left <- sqrt(effective_dimension(before, axes$head))
  edge <- if (paired) left + sqrt(effective_dimension(modes$right, axes$tail)) else sqrt(2) * left
  list(
    kurtosis = colMeans(tail^2) / colMeans(tail)^2,
    statistic = replace(statistic, !is.finite(statistic), 0),
    threshold = edge + (if (paired) 0.85 else 1.35) - 4 / sqrt(max(n, 25))
  )
}

# For each function of unit variance, the number of directions in which there are
# functions of that variance and no greater norm in the feature space.
effective_dimension <- function(functions, axes) {
  pmax(colSums(pmin(outer(axes$values, colSums(Mod(functions)^2)), 1)), 1)
}
