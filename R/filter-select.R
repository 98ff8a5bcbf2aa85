# Chooses among filters by their errors on held-out folds, and calibrates the winner.

validation_rows <- 500
calibration_level <- 0.9

# The laws that suit the two series: `dynamics` and `sensors`, each by its kind.
learn_laws <- function(states, observations, settings) {
  small <- function(input) {
    length(used_columns(input$kernel, input$series)) * input$delays <= 2
  }
  moving <- is_euclidean(states)
  additive <- is_euclidean(observations) && length(euclidean_columns(observations)) <= 500
  chained <- !moving || small(states)
  embedded <- !additive || (small(states) && small(observations))
  spaces <- if (moving || additive) regression_spaces(states, settings)
  plain <- if (chained || embedded) ratio_spaces(states, settings)
  list(
    dynamics = list(
      shifted = if (moving) learn_dynamics(states, spaces),
      chain = if (chained) learn_chain(states, plain, state_quantities(states))
    ),
    sensors = list(
      shifted = if (additive) learn_sensor(states, observations, spaces),
      ratio = if (embedded) learn_embedding(states, observations, plain, settings)
    )
  )
}

# The filters to try, cheapest and safest first.
filter_candidates <- function(laws) {
  family <- function(belief, sensor, blur = 0, gate = 5) {
    dynamics <- if (belief == "chain") "chain" else "shifted"
    if (!is.null(laws$dynamics[[dynamics]]) && !is.null(laws$sensors[[sensor]])) {
      data.frame(belief, dynamics, sensor, blur, gate)
    }
  }
  shifted <- list(laws$dynamics$shifted, laws$sensors$shifted)
  # Particles never hit a column without noise, and cannot fill many dimensions.
  noiseless <- unlist(lapply(shifted, function(law) law$most.log.scale < log(1e-4 * law$spread)))
  blurs <- c(if (any(noiseless)) 0.003 else 0, 0.01, 0.04)
  crowded <- NCOL(shifted[[1]]$starts) > 10 || length(shifted[[2]]$columns) > 50
  gaussian <- rbind(
    family("gaussian", "shifted", gate = c(5, 3.5, 15)),
    family("gaussian", "shifted", blur = c(0.005, 0.03))
  )
  # Points that lose a wandering state may never find it, whatever short folds show.
  if (isTRUE(shifted[[1]]$increments) && is_linear_sensor(shifted[[2]])) {
    return(gaussian)
  }
  rbind(
    gaussian,
    if (!crowded) family("particles", "shifted", blur = blurs),
    family("particles", "ratio", blur = 0.01),
    family("chain", "shifted"), family("chain", "ratio")
  )
}

# Whether a sensor has a linear mean and a constant scale.
is_linear_sensor <- function(law) {
  whole <- law$versions[[filter_versions]]
  factors <- vapply(whole$mean$terms, function(term) term$space$factor, 0)
  identical(factors, Inf) && length(whole$log.scale$terms) == 0
}

filter_model <- function(laws, candidate, version) {
  pick <- function(law) c(law[names(law) != "versions"], law$versions[[version]])
  list(
    belief = candidate$belief, blur = candidate$blur, gate = candidate$gate,
    dynamics = pick(laws$dynamics[[candidate$dynamics]]),
    sensor = pick(laws$sensors[[candidate$sensor]])
  )
}

# For each fold, a stretch of `rows` from its first pair on, and the `observations`
# there as an input of their own.
validation_stretches <- function(states, observations, paired) {
  run <- function(rows) findInterval(rows - 1, cumsum(states$series$runs))
  lapply(seq_len(filter_folds), function(fold) {
    ends <- states$breaks[2 * fold - 1:0]
    inside <- utils::head(paired[paired > ends[1] & paired <= ends[2]], validation_rows)
    if (length(inside) == 0) inside <- ends[2]
    rows <- utils::head(seq(min(inside), max(inside)), 10 * validation_rows)
    series <- bare_series(
      observations$series$values[rows, , drop = FALSE], rle(run(rows))$lengths,
      observations$series
    )
    list(rows = rows, observations = new_input(series, observations$kernel, 1L))
  })
}

# The chosen `model`, the `candidates` with their errors, the `calibration`, and the
# calibrated estimates on the `held.out` rows.
select_filter <- function(laws, states, observations, paired) {
  stretches <- validation_stretches(states, observations, paired)
  rows <- unlist(lapply(stretches, `[[`, "rows"))
  truth <- states$series$values[rows, , drop = FALSE]
  across_folds <- function(candidate, run, ...) {
    lapply(seq_len(filter_folds), function(fold) {
      run(filter_model(laws, candidate, fold), states, stretches[[fold]]$observations, ...)
    })
  }
  stack <- function(parts, name) do.call(rbind, lapply(parts, `[[`, name))
  candidates <- filter_candidates(laws)
  errors <- lapply(seq_len(nrow(candidates)), function(i) {
    relative_errors(stack(across_folds(candidates[i, ], run_filter), "mean"), truth, states)
  })
  candidates$error <- vapply(errors, mean, 0)
  best <- 1
  for (i in seq_along(errors)[-1]) {
    if (is_clear_gain(errors[[best]], errors[[i]])) best <- i
  }
  candidates$chosen <- seq_len(nrow(candidates)) == best

  parts <- across_folds(candidates[best, ], filter_estimates, level = calibration_level)
  estimates <- sapply(names(parts[[1]]), stack, parts = parts, simplify = FALSE)
  truth <- unwrap_angles(truth, estimates$fit, states)
  calibration <- find_calibration(estimates, truth)
  list(
    model = filter_model(laws, candidates[best, ], filter_versions),
    candidates = candidates[names(candidates) != "dynamics"], calibration = calibration,
    held.out = c(list(rows = rows, state = truth), calibrate_estimates(estimates, calibration))
  )
}

# Whether the errors `new` are below `old` by more than chance would put them. A few
# large errors make any gain look uncertain, so one of 12% always counts.
is_clear_gain <- function(old, new) {
  gain <- old - new
  batches <- tapply(gain, ceiling(20 * seq_along(gain) / length(gain)), mean)
  chance <- 1.5 * stats::sd(batches) / sqrt(length(batches))
  isTRUE(mean(gain) > min(max(chance, 0.03 * mean(old)), 0.12 * mean(old)))
}

# At each row with a state, the mean over its columns of their squared errors, each
# as a share of the column's variance. For a category it is the Brier score.
relative_errors <- function(means, truth, states) {
  quantities <- state_quantities(states)
  known <- stats::complete.cases(truth)
  values <- quantity_values(truth[known, , drop = FALSE], quantities)
  units <- by_column(ifelse(quantities$type == "number", column_spreads(values), 1), values)
  by_state <- function(errors) rowsum(t((errors / units)^2), quantities$column)
  variances <- rowMeans(by_state(scale(values, scale = FALSE)))
  errors <- by_state(means[known, , drop = FALSE] - values) / ifelse(variances > 0, variances, 1)
  colMeans(pmin(errors, 1e100, na.rm = TRUE))
}

# By column, the factors that would have given the held-out errors their variance
# (`sd`) and the intervals their coverage (`width`).
find_calibration <- function(estimates, truth) {
  error <- truth - estimates$middle
  reach <- ifelse(error > 0, estimates$upper, estimates$lower) - estimates$middle
  needed <- abs(error) / pmax(abs(reach), 1e-300)
  standard <- ((truth - estimates$fit) / pmax(estimates$sd, 1e-300))^2
  settle <- function(factors) ifelse(is.finite(factors), pmin(pmax(factors, 0.2), 5), 1)
  list(
    sd = settle(sqrt(colMeans(pmin(standard, 25), na.rm = TRUE))),
    width = settle(apply(needed, 2, stats::quantile, calibration_level, na.rm = TRUE))
  )
}
