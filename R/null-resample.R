# Bands and tests compare scores with their law under a null hypothesis. The score
# at a lag is the squared norm of the operator over its mean under random pairing,
#   (n - 1) |C_n(h)|^2 / (tr C_head tr C_tail),
# and 0 if a side is constant. Where features hold only a `share` of the true
# traces, the rest counts at its mean.
dependence_score <- function(n, cross, traces, share = 1) {
  score <- 1 + share * ((n - 1) * cross / traces - 1)
  score[!(traces > 0 & n > 1)] <- 0
  score[score < 0] <- 0
  score
}

# The scores of the result of lagged_norms().
norm_scores <- function(norms) {
  dependence_score(norms$n, norms$plain$cross, trace_product(norms))
}

trace_product <- function(norms) {
  norms$traces$head * norms$traces$tail / pmax(norms$n, 1)^2
}

# Equal scores must count as ties, whatever the order in which they were summed.
above_round_off <- function(x) x + 1e-9 * (1 + abs(x))

# The data count as one more replicate, so that no p-value is 0.
resampled_p_value <- function(observed, replicates) {
  below <- findInterval(observed, sort(above_round_off(replicates)))
  (length(replicates) + 1 - below) / (length(replicates) + 1)
}

check_replicates <- function(replicates, default) {
  check_count(replicates %||% default, "replicates", min = 19, max = 1e5)
}

# Scores at consecutive `lags` of the data and of copies that a `scheme` (see
# null-schemes.R) draws from its last input. Each of `views` is a list of inputs,
# as for lagged_norms(), on the same data. The result has a matrix for each view:
# a column per lag, and a row for the data followed by one per copy.
resample_scores <- function(views, lags, settings, scheme, replicates) {
  views <- lapply(views, lapply, whole_input)
  input <- views[[1]][[length(views[[1]])]]
  check_memory(
    32 * (replicates + 1) * length(lags) * length(views),
    paste(counted(replicates, "replicate"), "at", counted(length(lags), "lag")),
    "Ask for fewer lags or `replicates`."
  )
  draw <- scheme(input)
  size <- max(1, 2^21 %/% (row_count(input) * max(8, ncol(input$series$values))))
  counts <- lengths(in_blocks(seq_len(replicates), size))
  copies <- draw(counts[1])
  sides <- lapply(views, replicate_sides, settings, copies)
  unmoved <- list(rows = matrix(seq_len(row_count(input))))
  parts <- list(lapply(sides, copy_scores, unmoved, lags))
  progress <- engine_context()$progress
  for (i in seq_along(counts)) {
    if (i > 1) copies <- draw(counts[i])
    parts[[i + 1]] <- lapply(sides, copy_scores, copies, lags)
    if (i < length(counts)) progress(i / length(counts))
  }
  lapply(seq_along(views), function(j) do.call(rbind, lapply(parts, `[[`, j)))
}

# An input with all its rows in memory. Chunks are read if there are not too many.
whole_input <- function(input) {
  if (is_stored(input) && row_count(input) > 2e6) {
    reject_unheld("Beyond 2 million rows, this test")
  }
  held_input(input)
}

copy_scores <- function(sides, copies, lags) {
  tail <- sides[[length(sides)]]
  values <- copies$values %||% tail$input$series$values
  rows <- copies$rows
  if (!is.null(tail$axes) && moves_points(tail$input, copies)) {
    values <- side_features(tail, copies_input(tail$input, copies))
    rows[] <- seq_along(rows)
  } else if (!is.null(tail$axes)) {
    values <- tail$features
  }
  share <- prod(vapply(rep_len(sides, 2), function(side) side$share %||% 1, 0))
  do.call(cbind, lapply(in_blocks(lags, 128), function(batch) {
    norms <- run_engine(cpp_replicate_norms, sides, values, rows, batch[1], length(batch))
    check_overflow(norms$cross + norms$traces)
    dependence_score(norms$n, norms$cross, norms$traces, share)
  }))
}

# Whether the copies hold points that the data lack.
moves_points <- function(input, copies) !is.null(copies$values) || input$delays > 1

# The copies end to end, as one input. With `count`, the data and that many copies.
copies_input <- function(input, copies, count = NULL) {
  series <- input$series
  rows <- copies$rows[, seq_len(min(count, ncol(copies$rows)))]
  values <- (copies$values %||% series$values)[rows, , drop = FALSE]
  if (!is.null(count)) values <- rbind(series$values, values)
  runs <- rep(series$runs, nrow(values) / row_count(input))
  new_input(bare_series(values, runs, series), input$kernel, input$delays)
}

# How the copies are scored: by a few leading features of each side, or by the exact
# sweep where that is cheaper. The data are scored in the same way, so leaving out
# features can cost power but not the level.
replicate_sides <- function(inputs, settings, copies) {
  points <- max(vapply(inputs, `[[`, 0, "points"))
  exact <- settings$method == "exact"
  # A user's function is too slow to call again for each copy.
  custom <- any(vapply(inputs, function(input) {
    "custom" %in% leaf_types(input$kernel)
  }, NA))
  wide <- any(vapply(inputs, point_dimension, 0L) > points)
  may_sweep <- exact || (settings$method == "auto" && points <= 3000 && !custom && !wide)
  most <- if (may_sweep) {
    floor(1.2 * sqrt(points) + 8)
  } else {
    settings$rank %||% if (points <= 500) 128L else 48L
  }
  pools <- inputs
  last <- length(inputs)
  if (moves_points(inputs[[last]], copies)) {
    pools[[last]] <- copies_input(inputs[[last]], copies, 3)
  }
  natural <- function(input) !is.null(natural_basis(input, most))
  if (!exact || all(vapply(pools, natural, NA))) {
    sides <- Map(leading_features, inputs, pools, most, if (exact) 0 else settings$tol %||% 1)
    if (!may_sweep || all(vapply(sides, `[[`, NA, "enough"))) {
      return(sides)
    }
  }
  lapply(inputs, function(input) {
    engine_side(input, list(origin = choose_origin(input, always = TRUE)))
  })
}

# Up to `most` principal `features` of an input, fitted to `pool`. They hold a `share`
# of the trace, and are `enough` if the rest hardly moves a score. Their `spread` is
# the sum of their squared shares of their own trace.
leading_features <- function(input, pool, most, tol) {
  fit <- coarse_fit(pool, ceiling(1.5 * most), min(tol, 0.04))
  shape <- eigen(fit$moments$cov, symmetric = TRUE)
  values <- pmax(shape$values, 0) / max(fit$moments$variance, 1e-300)
  left <- pmax(1 - cumsum(values) - 1e-12, 0)
  enough <- left <= min(tol, 0.1) & c(values[-1], 0) * left <= 5e-4 * sum(values^2)
  kept <- seq_len(min(which(enough), length(values), most))
  side <- list(
    input = input, basis = fit$basis, axes = shape$vectors[, kept, drop = FALSE],
    share = sum(values[kept]), enough = enough[length(kept)],
    spread = sum(values[kept]^2) / sum(values[kept])^2
  )
  # Measured from a typical point, no outlier can cancel the digits of the others.
  features <- side_features(side, input)
  typical <- features[cpp_spread_rows(input, 9L), , drop = FALSE]
  middle <- typical[order(typical[, 1])[(nrow(typical) + 1) %/% 2], ]
  side$center <- drop(side$axes %*% middle)
  side$features <- features - rep(middle, each = nrow(features))
  side
}

side_features <- function(side, input) {
  feature_rows(input, side$basis, side$center, side$axes)
}

coarse_route <- function(input, most, tol = 0.05) {
  goal <- list(tol = tol, knee = Inf, loosest = tol, rank = min(most, input$points), exact = FALSE)
  basis <- initial_basis(input, goal, choose_origin(input, always = TRUE))
  list(bases = list(basis), goals = list(goal))
}

# A `basis` of rank up to `most`, and the `moments` of one side at lag 0.
coarse_fit <- function(input, most, tol = 0.05) {
  route <- coarse_route(input, most, tol)
  fit <- fit_moments(list(input), route$bases, route$goals, 0L)
  list(basis = fit$bases[[1]], moments = fit$moments[[1]]$head)
}

# Excerpts of `inputs`, which have equal runs, with about `rows` points each and
# room for `lags`. They grow if they fall into gaps or constant stretches.
null_excerpts <- function(inputs, rows, lags) {
  reach <- max(abs(lags)) + max(vapply(inputs, `[[`, 0L, "delays"))
  wanted <- rows <- max(rows, 8 * reach)
  repeat {
    pieces <- if (rows >= 64 * reach) 4 else 1
    excerpts <- lapply(inputs, excerpt_input, rows, pieces)
    enough <- vapply(excerpts, function(excerpt) {
      excerpt$points >= wanted / 2 && length(varying_columns(excerpt)) > 0
    }, NA)
    if (all(enough) || rows >= row_count(inputs[[1]])) {
      return(excerpts)
    }
    rows <- 2 * rows
  }
}
