# Held-out errors of the candidates of R/cme-search.R, on blocks of time.

# Blocks of consecutive pairs, a row each. Pairs first + 1 to `last` are held out,
# and from + 1 to `to` are kept from training, so that the two sets lie over a
# lag apart and, where the series can afford it, share no row.
time_folds <- function(rows, lag, reach, count = 8) {
  size <- length(rows)
  ends <- unique(round(seq(0, size, length.out = count + 1)))
  first <- ends[-length(ends)]
  last <- ends[-1]
  gap <- lag + min(reach - 1, size %/% 24)
  spare <- (size - 2) %/% 3
  from <- pmax(findInterval(rows[first + 1] - gap - 1, rows), first - spare)
  to <- pmin(findInterval(rows[last] + gap, rows), last + spare)
  folds <- cbind(from, first, last, to)
  storage.mode(folds) <- "integer"
  folds
}

# The longest state that keeps most pairs, with `share` of them for each delay.
longest_reach <- function(work, share) {
  streaks <- work$streak[pair_rows(work, 1)]
  if (length(streaks) == 0) {
    return(1)
  }
  max(1, min(length(streaks) %/% share, stats::quantile(streaks, 0.35, type = 1)))
}

# The pairs that candidates are compared on.
new_trial <- function(work, layout, reach, plan) {
  rows <- pair_rows(work, reach)
  if (length(rows) < 2) {
    fail(
      "input", "Lag ", work$lag, if (reach > 1) paste0(" with `delays = ", reach, "`"),
      " leaves ", counted(length(rows), "complete pair"), ", but at least 2 are needed."
    )
  }
  targets <- pair_targets(work, layout, rows)
  spread <- colMeans(without_means(targets)^2)
  list(
    work = work, rows = rows, targets = targets, blocks = layout$blocks,
    numbers = layout$numbers,
    folds = time_folds(rows, work$lag, reach), plan = plan,
    floor = 1e-14 * rowsum(spread, layout$blocks)[, 1] + 1e-300
  )
}

# What each penalty (columns) adds to the sum of squares of each feature (rows).
penalty_matrix <- function(candidate, pairs) {
  penalties <- candidate$penalties * if (candidate$given) pairs else 1
  count <- nrow(candidate$terms)
  if (is.null(candidate$kernel)) {
    return(outer(rep(1, count), penalties))
  }
  rbind(
    outer(rep(1, count), rep_len(candidate$linear.penalty %||% penalties, length(penalties))),
    outer(rep(1, basis_rank(candidate$basis)), penalties)
  )
}

kernel_features <- function(trial, candidate) {
  if (!is.null(candidate$kernel)) {
    input <- new_input(trial$work$series, candidate$kernel, candidate$delays)
    feature_rows(input, candidate$basis)[trial$rows, , drop = FALSE]
  }
}

# A matrix of errors for each penalty.
held_out_errors <- function(trial, candidate, stop_early = FALSE,
                            features = kernel_features(trial, candidate)) {
  linear <- cpp_lag_terms(trial$work$series$values, trial$rows, candidate$terms)
  features <- cbind(linear, features)
  penalties <- penalty_matrix(candidate, length(trial$rows))
  validate <- function(inputs, outputs) {
    cpp_held_out(
      features[, inputs, drop = FALSE], trial$targets[, outputs, drop = FALSE],
      penalties[inputs, , drop = FALSE], trial$folds, candidate$center, stop_early,
      engine_context()
    )
  }
  if (is.null(candidate$owners)) {
    return(validate(seq_len(ncol(features)), TRUE))
  }
  parts <- lapply(unique(trial$blocks), function(block) {
    validate(candidate$owners == block, trial$blocks == block)
  })
  do.call(Map, c(cbind, parts))
}

score_candidate <- function(trial, candidate, ...) {
  candidate$given <- !is.null(trial$plan$ridge)
  errors <- held_out_errors(trial, candidate, ...)
  losses <- do.call(cbind, lapply(errors, function(error) colMeans(error^2)))
  candidate$scores <- t(length(trial$rows) * log(rowsum(losses, trial$blocks) + trial$floor))
  candidate$penalties <- candidate$penalties[seq_along(errors)]
  candidate$reach <- max(1, candidate$terms[, "back"] + 1, candidate$delays)
  candidate
}
