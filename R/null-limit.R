# The law of the scores (see null-resample.R) of a long iid series. With l the
# eigenvalues of the covariance operator over its trace, each score tends to the
# sum of l[i] l[j] Z[i, j]^2 for independent standard normal Z, and the lags are
# independent. A law has
#   weights, dof  the leading terms, as multiples of chi-squared variables
#   variance      of the whole score, whose remainder is taken to be normal
#   jump          what one coincidence of two pairs adds, if there are few of them
#   burst         the standard deviations by which one pair of rare or extreme
#                 values can move the operator
#   features      centred, on an excerpt

# The law for `input`, given its `norms`, or NULL where resampling is
# affordable and clearly more accurate. With a `basis`, the norms are those of its features.
limit_law <- function(input, norms, basis = NULL) {
  n <- stats::median(norms$n[norms$n > 0])
  at <- which.max(norms$n)
  variance <- norms$traces$head[at] / norms$n[at]
  if (!isTRUE(variance > 0)) {
    return(NULL)
  }
  # The sum of l^2, less the diagonal of the Gram matrix.
  spread <- max(norms$plain$head[at] / variance^2 - 1 / n, 1 / n)
  kurtosis <- feature_kurtosis(input, variance, n, basis)
  roughness <- (kurtosis - 1) / (sqrt(n) * spread)
  resample <- c(n * spread < 10, roughness > 0.1, roughness > 0.7)
  if (any(resample & input$points <= c(3000, 2e4, 2e5))) {
    return(NULL)
  }
  excerpt <- null_excerpts(list(input), 2048, 0)[[1]]
  fit <- law_fit(excerpt, basis, min(30L + 2L * point_dimension(input), default_rank))
  features <- feature_rows(excerpt, fit$basis, fit$moments$mean)
  features <- features[!is.na(features[, 1]), , drop = FALSE]
  # A bounded kernel has features of nearly one length, but their projections do not.
  lengths <- rowSums(features^2)
  uneven <- if (!is.null(basis) && any(lengths > 0)) mean(lengths^2) / mean(lengths)^2
  c(
    leading_terms(excerpt, fit, spread),
    list(
      variance = 2 * spread^2 + (max(kurtosis, uneven) - 1)^2 / n,
      jump = if (n * spread < 20) 2 / n else 0,
      burst = max(kurtosis - 3, 0) / sqrt(n),
      features = features
    )
  )
}

# As coarse_fit(), unless there is a `basis` whose features stand for the kernel.
law_fit <- function(input, basis, most) {
  if (is.null(basis)) {
    return(coarse_fit(input, most))
  }
  moments <- lagged_moments(list(input), list(basis), 0L)[[1]]
  list(basis = basis, moments = without_residuals(moments)$head)
}

# The shape of the spectrum comes from a `fit` to an excerpt, and its scale from the
# `spread` of the whole series.
leading_terms <- function(excerpt, fit, spread) {
  axes <- principal_axes(fit$moments$cov)
  values <- if (length(axes$values) > 0) axes$values / fit$moments$variance else 1
  if (sum(values) <= 0.9) {
    # A small basis shrinks the values, which would leave the law too light a tail.
    values <- values / (1 - pmin(eigenvalue_shortfall(excerpt, fit$basis, fit$moments, axes), 0.5))
  }
  whole <- sum(values) > 0.9 || sum(values^2) > spread
  if (whole) values <- values * sqrt(spread / sum(values^2))
  products <- outer(values, values)
  upper <- which(upper.tri(products, diag = TRUE))
  ranked <- upper[order(-products[upper])]
  terms <- list(weights = products[ranked], dof = 2 - diag(length(values))[ranked])
  later <- seq_along(ranked) > 100
  moment <- function(power) sum(terms$dof[later] * terms$weights[later]^power)
  # One term has the variance and the skewness of all the later ones.
  lump <- if (moment(3) > 0) list(moment(3) / moment(2), moment(2)^3 / moment(3)^2)
  Map(function(own, rest) c(own[!later], rest), terms, lump %||% list(NULL))
}

# E |phi(X) - mean|^4 / variance^2. It counts as 1 where the kernel's bound shows
# that it cannot matter for `n` pairs.
feature_kurtosis <- function(input, variance, n, basis = NULL) {
  bound <- fold_kernel(input$kernel, function(leaf) {
    if (leaf$type %in% c(unbounded_types, "custom")) leaf$bound %||% Inf else 1
  })
  if (bound / variance <= max(4, 0.01 * sqrt(n))) {
    return(1)
  }
  fit <- law_fit(input, basis, max(32L, min(point_dimension(input), default_rank)))
  covered <- sum(diag(fit$moments$cov))
  if (covered > 0) fourth_moment(input, fit) / covered^2 else 1
}

fourth_moment <- function(input, fit) {
  rows <- row_count(input)
  sums <- vapply(seq(1, rows, 2^15), function(first) {
    features <- feature_rows(
      input, fit$basis, fit$moments$mean,
      first = first, last = min(first + 2^15 - 1, rows)
    )
    sum(rowSums(features^2)^2, na.rm = TRUE)
  }, 0)
  sum(sums) / input$points
}

# Rare values meet a Poisson number of times, which has a longer tail than the
# normal law. This gives the score that is as unlikely under the limit law.
temper_scores <- function(scores, law) {
  if (law$burst == 0) {
    return(scores)
  }
  rate <- 1 / law$burst^2
  chance <- stats::pgamma(rate, rate + sqrt(scores) / law$burst, log.p = TRUE)
  pmin(pmax(stats::qnorm(chance, lower.tail = FALSE, log.p = TRUE), 0)^2, scores)
}

# For the sum of (score - 1) over lags with falling `lag_weights`: a table of
# `values` and of the normal `deviates` that have the same tail, by the saddlepoint
# formula of Barndorff-Nielsen.
tail_table <- function(law, lag_weights = 1) {
  lags <- rle(lag_weights)
  first <- seq_len(min(length(lags$values), 12))
  weights <- as.vector(outer(law$weights, lags$values[first]))
  dof <- as.vector(outer(law$dof, lags$lengths[first]))
  variance <- law$variance * sum(lag_weights^2)
  rest <- max(variance - 2 * sum(dof * weights^2), 0)
  pole <- 1 / (2 * max(weights))
  grid <- c(seq(-6.05, 6, 0.1), 7:40) / (sqrt(variance) * pole)
  t <- -pole * expm1(-grid[abs(grid) < 25])
  u <- 2 * outer(weights, t)
  # The cumulant generating function and its first two derivatives.
  k0 <- -colSums(dof * (log1p(-u) + u)) / 2 + rest * t^2 / 2
  k1 <- colSums(dof * weights * u / (1 - u)) + rest * t
  k2 <- 2 * colSums(dof * (weights / (1 - u))^2) + rest
  if (law$jump > 0) {
    jump <- law$jump * lag_weights[1]
    s <- jump * pmax(t, 0)
    k0 <- k0 + variance * (expm1(s) - s - s^2 / 2) / jump^2
    k1 <- k1 + variance * (expm1(s) - s) / jump
    k2 <- k2 + variance * expm1(s)
  }
  root <- sign(t) * sqrt(2 * pmax(t * k1 - k0, 0))
  deviates <- root + log(t * sqrt(k2) / root) / root
  kept <- is.finite(deviates)
  # A count of coincidences moves in steps, of which half is allowed for.
  list(values = k1[kept] + law$jump / 2, deviates = cummax(deviates[kept]))
}

tail_deviate <- function(table, values) {
  stats::approx(table$values, table$deviates, values, rule = 2, ties = "ordered")$y
}

upper_tail <- function(deviates) {
  pmax(stats::pnorm(deviates, lower.tail = FALSE), .Machine$double.xmin)
}

# The chance that the largest of some standard normal variables with a given
# `correlation` exceeds `z`, from a lattice of points, and by Bonferroni's
# inequality in the far tail.
maximum_tail <- function(z, correlation) {
  count <- nrow(correlation)
  single <- upper_tail(z)
  if (single < 5e-4) {
    return(count * single)
  }
  shape <- eigen(correlation, symmetric = TRUE)
  lattice <- outer(1:20000, sqrt(c(2, 3, 5, 7, 11, 13, 17, 19)[seq_len(count)])) %% 1
  draws <- stats::qnorm(lattice) %*% (sqrt(pmax(shape$values, 0)) * t(shape$vectors))
  min(max(mean(row_maxima(draws) > z), single), count * single)
}

# Whether a series with `pairs` at each of its `lags` is long enough to do without
# resampling all of it.
is_long <- function(pairs, lags) pairs > min(max(1000, 25 * length(lags)), 2e4)
