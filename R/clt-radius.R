# The long-run covariance T of the terms of an estimate, and the radius that the
# central limit theorem gives.
#
# The terms are summed over batches, and the sums weighted by cosines of ever
# higher frequency. While the spectrum is flat, each weighted sum is nearly an
# independent draw from N(0, T), as is the error itself. Only their inner
# products are needed, so T, with rank^4 entries, is never formed.

least_pairs <- 10

persistence_caution <- "the series is short for its persistence, or not stationary"

# The moments at one lag, with the heads on both sides if `target` is "head".
target_moments <- function(moments, target) {
  if (target == "head") {
    moments$tail <- moments$head
    moments$cross <- moments$head$cov
  }
  moments
}

# The terms are (f(tail) - `tail`) (f(head) - `head`)' - `mean`.
error_terms <- function(moments, center) {
  list(
    head = center * moments$head$mean, tail = center * moments$tail$mean,
    mean = operator_matrix(moments, center)
  )
}

# For each of `moments`, which are those of the whole input at distinct lags: the
# `counts` of at most `batches` batches, and the `gram` matrix of their sums of
# terms. `target` is "operator", "head" or "mean".
batch_grams <- function(input, basis, moments, center, target, batches) {
  for (at in moments) {
    if (at$n < least_pairs) {
      fail(
        "input", "Lag ", at$lag, " has ", counted(at$n, "pair"),
        ", but an error estimate from data needs at least ", least_pairs, "."
      )
    }
  }
  rank <- basis_rank(basis)
  short <- row_count(input) <= max(2e4, 128 * rank) && target != "mean" && !is_stored(input)
  route <- if (short) grams_from_features else grams_from_moments
  grams <- route(input, basis, moments, center, target, batches)
  for (own in grams) check_overflow(own$gram)
  grams
}

# The features of a short series take less room than the moments of its batches.
grams_from_features <- function(input, basis, moments, center, target, batches) {
  features <- feature_rows(input, basis)
  context <- engine_context()
  lapply(moments, function(at) {
    heads <- pair_heads(input, at$lag)$rows
    breaks <- unique(as.integer(0:batches * (length(heads) / batches) + 0.5))
    gram <- cpp_batch_gram(
      features, heads, if (target == "head") heads else heads + at$lag,
      error_terms(target_moments(at, target), center), breaks, context
    )
    list(counts = diff(breaks), gram = gram)
  })
}

grams_from_moments <- function(input, basis, moments, center, target, batches) {
  rank <- basis_rank(basis)
  batches <- min(batches, max(32, 2^21 %/% rank^2))
  breaks <- observed_breaks(input, 0:batches / batches)
  lags <- vapply(moments, `[[`, 0L, "lag")
  together <- max(1, moments_at_once(basis) %/% batches)
  grams <- vector("list", length(lags))
  for (group in split(order(lags), (seq_along(lags) - 1) %/% together)) {
    parts <- lagged_moments(list(input), list(basis), lags[group], breaks)
    grams[group] <- lapply(seq_along(group), function(i) {
      own <- Filter(function(part) part$n > 0, lapply(parts, `[[`, i))
      sums <- batch_sums(own, moments[[group[i]]], center, target)
      list(counts = vapply(own, `[[`, 0, "n"), gram = fast_crossprod(sums))
    })
  }
  grams
}

# How many lags or stretches have moments that fit in 256 MiB.
moments_at_once <- function(basis) max(1, 2^29 %/% moment_bytes(basis_rank(basis), 1))

# A column for each of `parts`: its sum of the terms of the `whole`.
batch_sums <- function(parts, whole, center, target) {
  terms <- error_terms(target_moments(whole, target), center)
  sums <- lapply(lapply(parts, target_moments, target), function(part) {
    part$n * if (target == "mean") {
      part$head$mean - whole$head$mean
    } else {
      part$cross - terms$mean +
        tcrossprod(part$tail$mean - terms$tail, part$head$mean - terms$head)
    }
  })
  matrix(unlist(sums), ncol = length(parts))
}

# The breaks before which lie the given `shares` of the observed rows.
observed_breaks <- function(input, shares) {
  rows <- observed_rows_before(input, shares) * (shares > 0)
  unique(ifelse(shares < 1, rows, row_count(input)))
}

# From one of batch_grams(): the `gram` matrix of nearly independent draws from
# N(0, T), the peak's `width`, and whether the series is too `persistent` to give
# enough of them.
long_run_draws <- function(batches, context = engine_context()) {
  if (length(batches$counts) < 5) {
    fail("input", "The pairs are too few, or too bunched, for an error estimate.")
  }
  draws <- cpp_cosine_sums(batches$gram, batches$counts, context)
  c(draws, persistent = draws$width < 8)
}

# The quantile of the norm of one more draw. Its square is a weighted sum of
# chi-squares, which is matched in three moments. These need the traces of the
# powers of T, and products of distinct draws estimate them without bias. The
# F distribution allows for the error in the first trace.
draw_quantile <- function(draws, level) {
  gram <- draws$gram
  count <- nrow(gram)
  diagonal <- seq.int(1, count^2, count + 1)
  trace <- sum(gram[diagonal]) / count
  if (trace <= 0) {
    return(0)
  }
  gram <- gram / trace
  squared <- (count^2 - sum(gram[diagonal]^2)) / (count * (count - 1))
  gram[diagonal] <- 0
  second <- sum(gram^2) / (count * (count - 1) * max(squared, 1e-8))
  second <- min(max(second, 1e-6), 1)
  third <- sum(gram * crossprod(gram)) / (count * (count - 1) * (count - 2))
  third <- min(max(third, second^2), second^1.5)
  # The shifted fit is made for the upper tail.
  if (level < 0.5) third <- second^2
  skew <- second^3 / third^2
  known <- 1 + (stats::qchisq(level, skew) - skew) * third / second
  df <- 1 / second
  allowance <- df * stats::qf(level, df, count * df) / stats::qchisq(level, df)
  # Skewness and estimated means add a relative error of the order of the
  # correlation time over the length, which is 1 / width. The factor is empirical.
  sqrt(trace * max(known, 0) * allowance) * (1 + 2 * max(0, 1 / draws$width - 0.01))
}

# For each of `moments`: the `radius`, and whether the series is `persistent`.
clt_radii <- function(input, basis, moments, center, target, level) {
  batches <- if (input$points > 2e4) 128 else 64
  grams <- batch_grams(input, basis, moments, center, target, batches)
  context <- engine_context()
  Map(function(batches, at) {
    draws <- long_run_draws(batches, context)
    radius <- draw_quantile(draws, level) / sqrt(sum(batches$counts))
    if (target == "operator" && at$lag > 0) radius <- allow_for_unseen(radius, at, level)
    list(radius = radius, persistent = draws$persistent)
  }, grams, moments)
}

# If no two rare events have met, the sample lacks the terms that hold the variance, and the
# `radius` is far below that of independent points. It then allows for as many meetings as
# could have been missed.
allow_for_unseen <- function(radius, moments, level) {
  n <- moments$n
  variance <- moments$head$variance * moments$tail$variance
  independent <- stats::qnorm((1 + level) / 2) * sqrt(variance / n)
  unseen <- -log1p(-level) * 2 * sqrt(moments$head$peak * moments$tail$peak) / n
  if (radius < independent / 2) max(radius, min(independent, unseen)) else radius
}
