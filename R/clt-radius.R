# The long-run covariance T of the terms of an estimate, and the radius that the
# central limit theorem gives.
#
# The terms are summed over batches, and the sums weighted by cosines of ever
# higher frequency. While the spectrum is flat, each weighted sum is nearly an
# independent draw from N(0, T), as is the error itself. Only their inner
# products are needed, so T, with rank^4 entries, is never formed.

least_pairs <- 10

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
  lapply(moments, function(at) {
    heads <- pair_heads(input, at$lag)$rows
    breaks <- unique(as.integer(0:batches * (length(heads) / batches) + 0.5))
    gram <- cpp_batch_gram(
      features, heads, if (target == "head") heads else heads + at$lag,
      error_terms(target_moments(at, target), center), breaks, engine_context()
    )
    list(counts = diff(breaks), gram = gram)
  })
}

grams_from_moments <- function(input, basis, moments, center, target, batches) {
  rank <- basis_rank(basis)
  batches <- min(batches, max(32, 2^21 %/% rank^2))
  breaks <- observed_breaks(input, 0:batches / batches)
  lags <- vapply(moments, `[[`, 0L, "lag")
  together <- max(1, 2^28 %/% moment_bytes(rank, batches))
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
  total <- row_count(input)
  missing <- input$missing
  before <- round(shares * (total - length(missing)))
  rows <- before + findInterval(before - 1, missing - seq_along(missing))
  unique(ifelse(shares < 1, rows, total))
}

# Orthonormal weights for batch sums, a column per frequency. Time runs by the
# count of pairs, which closes the gaps.
cosine_weights <- function(counts, frequencies) {
  middles <- (cumsum(counts) - counts / 2) / sum(counts)
  waves <- sqrt(counts) * cos(pi * tcrossprod(middles, 0:frequencies))
  qr.Q(qr(waves, tol = 0))[, -1, drop = FALSE] / sqrt(counts)
}

# The frequency at which the spectrum has fallen to half, by Whittle's likelihood
# for the shape 1 / (1 + (j / width)^2). The fit narrows to the peak, so that a
# slow component is not lost among fast ones.
peak_width <- function(powers) {
  widths <- c(Inf, length(powers) * 2^seq(2, -log2(length(powers)), by = -0.25))
  used <- length(powers)
  repeat {
    lifts <- 1 + tcrossprod(1 / widths^2, seq_len(used)^2)
    loss <- used * log(lifts %*% powers[seq_len(used)]) - rowSums(log(lifts))
    width <- widths[which.min(loss)]
    narrower <- max(12, ceiling(2 * width))
    if (narrower >= used) {
      return(width)
    }
    used <- narrower
  }
}

# From one of batch_grams(): the `gram` matrix of nearly independent draws from
# N(0, T), and whether the series is too `persistent` to give enough of them.
long_run_draws <- function(batches) {
  count <- length(batches$counts)
  if (count < 5) {
    fail("input", "The pairs are too few, or too bunched, for an error estimate.")
  }
  weights <- cosine_weights(batches$counts, min(count - 1, max(24, count %/% 2)))
  gram <- fast_crossprod(weights, fast_product(batches$gram, weights))
  powers <- pmax(diag(gram), 0)
  width <- if (any(powers > 0)) peak_width(powers / max(powers)) else Inf
  kept <- seq_len(min(nrow(gram), max(4, round(width / 2))))
  lift <- sqrt(1 + (kept / width)^2)
  list(gram = gram[kept, kept] * tcrossprod(lift), persistent = width < 3)
}

# The quantile of the norm of one more draw. Its square is a weighted sum of
# chi-squares, which is matched in three moments. These need the traces of the
# powers of T, and products of distinct draws estimate them without bias. The
# F distribution allows for the error in the first trace.
draw_quantile <- function(gram, level) {
  count <- nrow(gram)
  trace <- mean(diag(gram))
  if (trace <= 0) {
    return(0)
  }
  gram <- gram / trace
  squared <- (count^2 - sum(diag(gram)^2)) / (count * (count - 1))
  diag(gram) <- 0
  second <- sum(gram^2) / (count * (count - 1) * max(squared, 1e-8))
  second <- min(max(second, 1e-6), 1)
  third <- sum(gram * (gram %*% gram)) / (count * (count - 1) * (count - 2))
  third <- min(max(third, second^2), second^1.5)
  # The shifted fit is made for the upper tail.
  if (level < 0.5) third <- second^2
  skew <- second^3 / third^2
  known <- 1 + (stats::qchisq(level, skew) - skew) * third / second
  df <- 1 / second
  allowance <- df * stats::qf(level, df, count * df) / stats::qchisq(level, df)
  sqrt(trace * max(known, 0) * allowance)
}

# For each of `moments`: the `radius`, and whether the series is `persistent`.
clt_radii <- function(input, basis, moments, center, target, level) {
  batches <- if (input$points > 2e4) 128 else 64
  grams <- batch_grams(input, basis, moments, center, target, batches)
  lapply(grams, function(batches) {
    draws <- long_run_draws(batches)
    list(
      radius = draw_quantile(draws$gram, level) / sqrt(sum(batches$counts)),
      persistent = draws$persistent
    )
  })
}
