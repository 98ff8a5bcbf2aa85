# Continues a history along many paths.

# The end of one run of a fit's series or of `newdata`, at most `most` rows, as
#   series  in memory, with one run
#   whole   the series that it came from, and `run` the place in it
#   rows    its rows within that run, and `time` their times
cme_history <- function(fit, newdata, run, most = Inf) {
  input <- cme_input(fit, newdata)
  whole <- input$series
  check_time_step(whole, fit$input$series)
  count <- length(whole$runs)
  if (is.character(run) && length(run) == 1 && run %in% run_labels(whole)) {
    run <- match(run, run_labels(whole))
  }
  run <- check_count(run %||% count, "run", max = count)
  if (is_stored(input)) most <- min(most, max(1e4, 50 * round(whole$clock$season)))
  size <- min(whole$runs[run], most)
  if (size == 0) fail("input", "Run ", run, " is empty, so it cannot be continued.")
  end <- sum(as.double(whole$runs[seq_len(run)]))
  rows <- whole$runs[run] - size + seq_len(size)
  list(
    series = bare_series(input_rows(input, end - size, end), size, whole),
    whole = whole, run = run, rows = rows, time = run_times(whole, run, rows)
  )
}

# The last rows of `values`, with their gaps filled by the model's own means, and
# the `errors` that it made on the observed ones.
recent_rows <- function(model, work) {
  layout <- model$layout
  reach <- model$reach
  values <- utils::tail(work$series$values, reach + 300, keepnums = FALSE)
  if (nrow(values) < reach) {
    notice(
      "The history is shorter than the fit's ", counted(reach, "delay"),
      ", so its first row stands in for those before."
    )
    values <- rbind(matrix(NA_real_, reach - nrow(values), ncol(values)), values)
  }
  absent <- is.na(values)
  for (j in which(colSums(absent) > 0)) {
    known <- which(!absent[, j])
    nearest <- known[pmax(1, findInterval(seq_len(nrow(values)), known))]
    typical <- if (j %in% layout$reals) 0 else 1
    values[, j] <- if (length(known) > 0) values[nearest, j] else typical
  }
  series <- bare_series(values, nrow(values), work$series)
  gaps <- which(rowSums(absent) > 0)
  for (row in gaps[gaps > max(reach, nrow(values) - 3 * reach - 10)]) {
    targets <- evaluate_regression(model$regression, series, row - 1L)
    guess <- values[row, ]
    guess[layout$reals] <- real_means(layout, targets)
    guess[layout$categories] <- layout$classes[which.max(targets[, class_places(layout)]), ]
    series$values[row, absent[row, ]] <- guess[absent[row, ]]
  }
  list(series = series, absent = absent)
}

# A row for each real column, with the fields of a PathColumn. Paths may leave the
# range of the data by half its width.
path_columns <- function(model, recent) {
  layout <- model$layout
  volatility <- model$shocks$volatility
  values <- recent$series$values
  variances <- rep(1, length(layout$reals))
  if (any(volatility[, "reaction"] > 0) && nrow(values) > model$reach) {
    rows <- model$reach:(nrow(values) - 1)
    targets <- cpp_lag_terms(values, rows + 1L, real_terms(layout))
    means <- evaluate_regression(model$regression, recent$series, rows)
    errors <- real_errors(layout, targets, targets - means[, seq_len(ncol(targets))])
    if (length(layout$categories) > 0) {
      classes <- class_numbers(layout, values[rows + 1, , drop = FALSE])
      surprises <- indicators(classes, nrow(layout$classes)) - means[, class_places(layout)]
      errors <- errors - surprises %*% model$shocks$effects
    }
    errors[recent$absent[rows + 1, layout$reals]] <- NA
    variances <- vapply(seq_along(variances), function(j) {
      relative_variances(errors[, j], volatility[j, ])[length(rows) + 1]
    }, 0)
  }
  lower <- pmin(model$shocks$ranges[1, ], recent$series$ranges[1, layout$reals])
  upper <- pmax(model$shocks$ranges[2, ], recent$series$ranges[2, layout$reals])
  margin <- ifelse(layout$reals %in% layout$angles, Inf, (upper - lower) / 2)
  # Zero is a wall for counts and amounts, and for their roots.
  powers <- vapply(model$transforms, `[[`, 0, "power")[layout$reals]
  differenced <- vapply(model$transforms, is_differenced, NA)[layout$reals]
  walled <- lower >= 0 & powers > 0 & is.finite(margin) & !differenced
  cbind(
    pmax(lower - margin, ifelse(walled, 0, -Inf)), upper + margin,
    volatility[, "deviation"], variances, volatility[, c("reaction", "memory"), drop = FALSE]
  )
}

# A jump in the last row may be an error or a new level, and only the user can know.
without_last_spike <- function(series, model) {
  for (j in model$layout$numbers) {
    values <- series$values[, j]
    last <- max(0, which(!is.na(values)))
    height <- min(model$transforms[[j]]$spike, model$transforms[[j]]$jump)
    if (last %in% lone_spikes(values, series$runs, height)) {
      notice(
        "The last value, ", format(values[last]), ", counts as a spike and is left out. ",
        "If it is a new level, fit with `transform = \"none\"`."
      )
      series$values[last, j] <- NA
    }
  }
  series
}

# `count` paths of `h` rows after a series of one run, stacked as coded `values`,
# and the `probabilities` of the classes at each step. Paths that are not `random`
# are a fixed, evenly spread sample.
future_paths <- function(model, series, h, count, random) {
  check_predictable(model, "A forecast")
  layout <- model$layout
  series <- without_last_spike(series, model)
  # Missing rows at the end are part of the future.
  modelled <- series$values[, c(layout$reals, layout$categories), drop = FALSE]
  last <- max(0, which(rowSums(!is.na(modelled)) > 0))
  needed <- max(1, startup_rows(model))
  if (last < needed || any(colSums(!is.na(modelled)) < needed)) {
    fail(
      "input", "The history needs at least ", counted(needed, "observed row"),
      if (needed > 1) ", which the differences use up", "."
    )
  }
  steps <- h + nrow(modelled) - last
  check_memory(
    8 * count * (as.double(steps) + model$reach) * (4 * ncol(series$values) + 2),
    paste(counted(count, "path"), "of", counted(steps, "step")), "Ask for fewer."
  )
  series <- bare_series(series$values[seq_len(last), , drop = FALSE], last, series)
  work <- working_frame(series, layout, model$transforms)
  recent <- recent_rows(model, work)
  uniforms <- function(stream) {
    if (random) matrix(stats::runif(count * steps), count) else cpp_stratified(count, steps, stream)
  }
  shocks <- uniforms(0L)
  paths <- run_engine(
    cpp_paths_ahead,
    engine_transition(model, work$series, model$shocks$path.pools %||% model$shocks$pools),
    utils::tail(recent$series$values, model$reach, keepnums = FALSE),
    path_columns(model, recent), shocks,
    if (length(layout$categories) > 0) uniforms(1L) else shocks, !random && count > 1
  )
  for (j in which(vapply(model$transforms, is_transformed, NA))) {
    transform <- model$transforms[[j]]
    level <- cpp_undifference(
      work$level[, j], transform_stages(transform), paths$values[, j], steps
    )
    paths$values[, j] <- original_values(level, transform, work$level[, j])
  }
  kept <- seq_len(steps) > steps - h
  paths$values[, layout$ignored] <- NA
  list(
    values = wrap_columns(paths$values[rep(kept, count), , drop = FALSE], layout),
    probabilities = paths$probabilities[kept, , drop = FALSE]
  )
}
