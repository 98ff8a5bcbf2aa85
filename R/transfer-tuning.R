# Chooses the bandwidth, the ridge, the span and the number of modes of a transfer
# operator by blocked cross-validation: see transfer-solve.R for a model.
#
# A candidate is judged by its leading pairs of singular functions. If a pair has
# correlation r on held-out blocks, its gain is -log(1 - r^2) / 2. Near r = 1 a
# difference in gain is half the relative difference in timescale, so slow modes are
# judged as strictly as fast ones.

tuning_folds <- 4L
tuning_factors <- 4 / sqrt(8)^(0:4)
tuning_ridges <- 10^-c(1:4, 6, 8)
# The gain of a mode that lasts about 40 lags.
slow_gain <- 1.5

# Delay vectors that overlap are dependent in any series.
separate_lag <- function(lag, delays) as.integer(lag * ceiling(delays / lag))

# Blocks of rows take turns in the folds. Between blocks lies a gap, so that no
# observation of a held-out pair is in or next to a training pair. Returns the
# `breaks` and the `fold` of each stretch (0 for a gap), or NULL if rows are too few.
fold_plan <- function(rows, reach) {
  blocks <- tuning_folds * min(3, rows %/% (tuning_folds * (4 * reach + 1)))
  if (blocks == 0) {
    blocks <- tuning_folds
    if (rows < blocks * (2 * reach + 2)) return(NULL)
  }
  ends <- batch_breaks(rows, blocks)
  gap <- reach + ceiling(0.02 * rows / blocks)
  list(
    breaks = as.integer(sort(c(ends, ends[-c(1, blocks + 1)] - gap))),
    fold = c(rbind(rep_len(seq_len(tuning_folds), blocks), 0))[-2 * blocks]
  )
}

# Small eigenvalues of C(0) matter here, so a small basis is held to a tighter
# tolerance than usual. A large one stops where it usually does.
transfer_goal <- function(settings, input) {
  goal <- basis_goal(settings, input)
  goal$most <- if (goal$exact) max_rank else settings$rank %||% max_rank
  if (!goal$exact && is.null(settings$tol)) {
    goal$tol <- goal$tol / 27
    goal$knee <- goal$knee / 3
  }
  goal
}

# Returns the `kernel`, the `model` with its open fields filled in, and the table of
# the `candidates` that were tried. Chunks are tuned on their `sample`, to spare a reading.
tune_transfer <- function(input, model, ncomp, settings, sample = sample_input(input, model)) {
  lag <- separate_lag(model$lag, input$delays)
  reach <- as.double(lag) + input$delays - 1
  excerpt <- excerpt_input(if (is_stored(input)) sample else input, max(40000, 240 * reach), 24)
  plan <- fold_plan(row_count(excerpt), reach)
  goal <- transfer_goal(replace(settings, "method", "lowrank"), excerpt)
  largest <- min(goal$rank, default_rank)
  natural <- !is.null(natural_basis(input, goal$most))
  judged <- min(max(3L, ncomp), 20L)
  spans <- unique(pmax(judged, c(3L, 4L, 6L, 10L)))
  tunable <- any(unlist(lapply(kernel_leaves(input$kernel), `[[`, "tunable")))
  trials <- list()
  for (factor in if (is.null(plan)) NULL else if (tunable) tuning_factors else 1) {
    excerpt$kernel <- widen_kernel(input$kernel, factor)
    # A smooth kernel can be judged by its leading features.
    goal$rank <- min(largest, if (factor >= 1) 128L)
    trial <- try_kernel(excerpt, model, lag, plan, goal, spans, natural)
    if (is.null(trial)) next
    trial$table$factor <- factor
    trials <- c(trials, list(trial))
    if (has_levelled(trials, judged)) break
  }
  if (length(trials) == 0) {
    return(list(kernel = input$kernel, model = untuned_model(model, natural, input)))
  }
  choose_candidate(trials, judged, natural, input, model)
}

# Too few pairs to hold any out. `share` is the ridge over the variance.
untuned_model <- function(model, natural, input) {
  few <- natural && 2 * point_dimension(input) <= input$points
  c(model, list(share = if (few) 0 else 0.01, span = 3L, count = 3L))
}

# The candidates under one kernel: their `table`, and by fold the held-out `sums` of
# cpp_held_out_products() above a row of counts. NULL if under two folds have pairs.
try_kernel <- function(excerpt, model, lag, plan, goal, spans, natural) {
  basis <- initial_basis(excerpt, goal, choose_origin(excerpt))
  parts <- lapply(lagged_moments(list(excerpt), list(basis), lag, plan$breaks), `[[`, 1)
  folds <- lapply(seq_len(tuning_folds), function(k) merge_moments(parts[plan$fold == k]))
  folds <- Filter(function(fold) fold$n > 1, folds)
  if (length(folds) < 2 || basis_rank(basis) == 0) {
    return(NULL)
  }
  shares <- if (is.null(model$ridge)) c(tuning_ridges, if (natural) 0) else NA
  model$center <- TRUE
  sums <- lapply(seq_along(folds), function(k) {
    moments <- merge_moments(folds[-k])
    centers <- pair_centers(moments, model)
    train <- transfer_pencil(moments, model, centers)
    ridges <- model$ridge %||% (shares * moments$head$variance)
    products <- cpp_held_out_products(
      train, transfer_pencil(folds[[k]], model, centers),
      ridge_axes((train$head + train$tail) / 2, min(ridges)), ridges, spans, engine_context()
    )
    folds[[k]]$n * rbind(products, 1)
  })
  list(
    table = list(share = rep(shares, each = length(spans)), span = rep(spans, length(shares))),
    sums = sums, n = sum(vapply(folds, `[[`, 0, "n")), rank = basis_rank(basis),
    points = excerpt$points
  )
}

# principal_axes() without those that `ridge` drowns, which then need no care.
ridge_axes <- function(cov, ridge) {
  if (ridge <= 1e-9 * sum(diag(cov))) {
    return(principal_axes(cov))
  }
  axes <- symmetric_eigen(cov)
  kept <- axes$values > min(1e-3 * ridge, 1e-9 * axes$values[1])
  list(values = axes$values[kept], vectors = axes$vectors[, kept, drop = FALSE])
}

# Modes by candidates, from the sum of some folds. A function that fits noise is nearly
# constant on other rows, and so would correlate with anything as constant. It is
# therefore taken to keep a quarter of its variance.
held_out_correlations <- function(sums) {
  rows <- matrix(seq_len(nrow(sums) - 1), ncol = 3)
  part <- function(j) sums[rows[, j], , drop = FALSE] / sums[nrow(sums), 1]
  part(1) / sqrt(pmax(part(2) * part(3), 1 / 16))
}

held_out_gains <- function(sums, judged) {
  r <- held_out_correlations(sums)[seq_len(judged), , drop = FALSE]
  -sign(r) * log1p(-pmin(r^2, 1 - 1e-6)) / 2
}

total_gain <- function(gains) colSums(gains / seq_len(nrow(gains)))

# The loss of gain that does not matter: 1% of a slow timescale, or noise.
gain_slack <- function(gain, n) pmin(0.005, 0.03 * abs(gain)) + 6 / n

# Whether the last and narrowest kernel did no better than the wider ones. If it is
# still coarse, or none has seen anything yet, the structure may be finer.
has_levelled <- function(trials, judged) {
  best <- vapply(trials, function(trial) {
    max(total_gain(held_out_gains(Reduce(`+`, trial$sums), judged)))
  }, 0)
  last <- length(trials)
  trial <- trials[[last]]
  blind <- max(best) < 10 / trial$n && trial$table$factor > 0.25 && trial$rank <= 64
  coarse <- trial$table$factor > 1 && trial$rank <= 32
  last > 1 && !blind && !coarse &&
    best[last] <= max(best[-last]) + 2 * gain_slack(best[last], trial$n)
}

# The simplest candidate that does as well as the best on every judged mode, to within
# the slack and one standard error. The jth mode is allowed j times as much.
choose_candidate <- function(trials, judged, natural, input, model) {
  column <- function(name) {
    unlist(lapply(trials, function(trial) rep_len(trial$table[[name]], ncol(trial$sums[[1]]))))
  }
  table <- list2DF(sapply(c("factor", "share", "span"), column, simplify = FALSE))
  folds <- do.call(Map, c(cbind, lapply(trials, `[[`, "sums")))
  total <- Reduce(`+`, folds)
  gains <- held_out_gains(total, judged)
  table$score <- total_gain(gains)
  best <- which.max(table$score)
  losses <- lapply(folds, function(fold) {
    others <- held_out_gains(total - fold, judged)
    others[, best] - others
  })
  size <- length(losses)
  average <- Reduce(`+`, losses) / size
  se <- sqrt(Reduce(`+`, lapply(losses, function(loss) (loss - average)^2)) * (size - 1) / size)
  n <- trials[[1]]$n
  se <- seq_len(judged) * se
  # However few its transitions, a very slow mode may not lose much of its timescale.
  slow <- gains[, best] > slow_gain & !natural
  se[slow, ] <- pmin(se[slow, ], 0.01)
  slack <- seq_len(judged) * gain_slack(gains[, best], n) + se
  good <- colSums(gains[, best] - gains > slack) == 0
  confirmed <- held_out_correlations(total) * sqrt(n) > 3
  roomy <- 10 * trials[[1]]$rank <= n
  simplicity <- if (natural && roomy) {
    # The plain estimate under a small exact basis is what users know.
    order(table$share, -table$span)
  } else {
    # Held-out scores hardly see the far tails. So of the ridges that do equally well, take one
    # that tames them, if its shrinkage will be undone; on noise, take the largest.
    usual <- if (any(confirmed[, best])) max(0.1 / input$points, 1e-4 * model$debias) else 1
    order(-table$factor, table$span, abs(log(table$share / usual)))
  }
  # With this many pairs a ridge can win only by luck.
  plain <- natural && 100 * trials[[1]]$rank <= n
  chosen <- simplicity[plain | good[simplicity]][1]
  widest <- max(which(table$factor == table$factor[chosen] & table$share %in% table$share[chosen]))
  model$share <- table$share[chosen]
  # A series far longer than its excerpt supports a larger span, with less bias.
  spans <- unique(table$span)
  steps <- max(0, floor(log(input$points / trials[[1]]$points, 4.9)))
  model$span <- spans[min(match(table$span[chosen], spans) + steps, length(spans))]
  # Very slow modes mix, and are no noise, so they are solved together.
  model$span <- max(model$span, which(held_out_gains(total, max(spans))[, widest] > slow_gain))
  model$count <- max(model$span, which(confirmed[, widest]))
  # Without the ridge, so many features would fit noise all but perfectly.
  if (!roomy && !any(confirmed[, chosen]) && is.null(model$ridge) && trials[[1]]$rank > 20) {
    model$share <- tuning_ridges[1]
    model$debias <- FALSE
  }
  table$chosen <- seq_len(nrow(table)) == chosen
  list(kernel = widen_kernel(input$kernel, table$factor[chosen]), model = model, candidates = table)
}
