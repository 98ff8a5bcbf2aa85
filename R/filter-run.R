# Runs a filter, and turns its laws into estimates.
#
# A model is a `belief` ("gaussian", "particles" or "chain"), one version each of the
# `dynamics` and the `sensor`, the `blur` that widens their noise as a share of the
# columns' spreads, and the `gate` in standard deviations past which an innovation
# is an outlier.

# The functions of the state whose laws are summarised, a row each: plain numbers
# first, then the cosines and sines of angles, then the indicators of categories.
state_quantities <- function(input) {
  columns <- input$series$columns
  periods <- rep(NA_real_, length(columns$kinds))
  for (leaf in kernel_leaves(input$kernel)) {
    if (leaf$type != "periodic") next
    own <- leaf_columns(leaf, input$kernel, input$series)
    periods[own] <- per_column(leaf$period, "period", own, input$series)
  }
  part <- function(type, column, value) {
    list2DF(list(type = rep(type, length(column)), column = column, value = value))
  }
  plain <- which(columns$kinds == "numeric" & is.na(periods))
  angles <- which(!is.na(periods))
  counts <- lengths(columns$levels)
  rbind(
    part("number", plain, 0 * plain), part("cosine", angles, periods[angles]),
    part("sine", angles, periods[angles]),
    part("level", rep(seq_along(counts), counts), sequence(counts))
  )
}

quantity_values <- function(values, quantities) {
  matrix(vapply(seq_len(nrow(quantities)), function(i) {
    x <- values[, quantities$column[i]]
    value <- quantities$value[i]
    switch(quantities$type[i],
      number = x,
      cosine = cospi(2 * x / value),
      sine = sinpi(2 * x / value),
      level = as.double(x == value)
    )
  }, numeric(nrow(values))), nrow(values))
}

engine_function <- function(fun, states) {
  list(intercept = fun$intercept, expansions = lapply(fun$terms, function(term) {
    basis <- term$space$basis
    list(
      spec = kernel_spec(with_kernel(states, term$space$kernel), basis$origin),
      pivots = basis$pivots, weights = fast_product(basis$coefficients, term$coefficients)
    )
  }))
}

engine_law <- function(law, states, blur) {
  functions <- intersect(c("mean", "log.scale", "weights"), names(law))
  law[functions] <- lapply(law[functions], engine_function, states)
  law$blur <- blur * law$spread
  law
}

# The `mean` of each quantity at each row of `observations`; with `spread` the `sd`,
# and with `probabilities` the `quantiles` of the plain numbers, a matrix each.
run_filter <- function(model, states, observations, spread = FALSE, probabilities = numeric()) {
  quantities <- state_quantities(states)
  numbers <- sum(quantities$type == "number")
  check_memory(
    8 * row_count(observations) * (2 * nrow(quantities) + numbers * length(probabilities)),
    "The filtered states", "Filter fewer runs at a time."
  )
  sensor <- engine_law(model$sensor, states, model$blur)
  if (sensor$kind == "ratio") {
    sensor$side <- engine_side(with_kernel(observations, sensor$space$kernel), sensor$space$basis)
  } else {
    sensor$values <- observations$series$values[, sensor$columns, drop = FALSE]
    tail <- stats::pchisq(model$gate^2, 1, lower.tail = FALSE)
    sensor$gate <- stats::qchisq(tail, length(sensor$columns), lower.tail = FALSE)
  }
  gaussian <- model$belief == "gaussian"
  law <- run_engine(
    cpp_filter, model$belief, engine_law(model$dynamics, states, model$blur), sensor,
    observations, nrow(quantities), spread || length(probabilities) > 0,
    if (gaussian) 0L else numbers, probabilities
  )
  law$quantiles <- lapply(seq_along(probabilities), function(i) {
    if (gaussian) {
      return(law$mean + stats::qnorm(probabilities[i]) * law$sd)
    }
    law$quantiles[, (seq_len(numbers) - 1) * length(probabilities) + i, drop = FALSE]
  })
  law
}

# The filtered law by column of the state, as matrices: the `fit`, which for a
# category is the code of the likeliest level; and for a `level`, the `sd` and the
# quantiles `lower`, `middle` and `upper`. `prob` has the probabilities of all levels.
filter_estimates <- function(model, states, observations, spread = FALSE, level = NULL) {
  probabilities <- if (!is.null(level)) (1 + c(-1, 0, 1) * level) / 2
  law <- run_filter(model, states, observations, spread, as.double(probabilities))
  quantities <- state_quantities(states)
  type <- quantities$type
  column <- quantities$column
  angles <- column[type == "cosine"]
  radian <- by_column(quantities$value[type == "cosine"] / (2 * pi), law$mean)
  x <- law$mean[, type == "cosine", drop = FALSE]
  y <- law$mean[, type == "sine", drop = FALSE]
  # Angles come back in the turn that starts where the training values do.
  start <- by_column(states$series$ranges[1, angles], x)
  direction <- start + (radian * atan2(y, x) - start) %% (2 * pi * radian)
  scatter <- radian * sqrt(-log(pmin(pmax(x^2 + y^2, 1e-16), 1)))
  arrange <- function(numbers, circular) {
    values <- matrix(NA_real_, nrow(law$mean), ncol(states$series$values))
    values[, column[type == "number"]] <- numbers[, seq_len(sum(type == "number"))]
    values[, angles] <- circular
    values
  }
  estimates <- list(
    fit = arrange(law$mean, direction), prob = law$mean[, type == "level", drop = FALSE]
  )
  for (j in unique(column[type == "level"])) {
    estimates$fit[, j] <- max.col(law$mean[, column == j, drop = FALSE], "first")
  }
  if (nrow(law$sd) > 0) estimates$sd <- arrange(law$sd, scatter)
  quantiles <- Map(function(numbers, probability) {
    arrange(numbers, direction + stats::qnorm(probability) * scatter)
  }, law$quantiles, probabilities)
  c(estimates, stats::setNames(quantiles, c("lower", "middle", "upper")[seq_along(quantiles)]))
}

# Applies the factors that calibrate the spreads, and drops the median.
calibrate_estimates <- function(estimates, calibration) {
  if (!is.null(estimates$sd)) {
    estimates$sd <- estimates$sd * by_column(calibration$sd, estimates$sd)
  }
  middle <- estimates$middle
  for (end in intersect(c("lower", "upper"), names(estimates))) {
    estimates[[end]] <- middle + (estimates[[end]] - middle) * by_column(calibration$width, middle)
  }
  estimates$middle <- NULL
  estimates
}

# The nearest values to `near` that are the same angles as `values`.
unwrap_angles <- function(values, near, states) {
  quantities <- state_quantities(states)
  angles <- quantities[quantities$type == "cosine", ]
  period <- by_column(angles$value, values)
  turns <- round((near[, angles$column] - values[, angles$column]) / period)
  values[, angles$column] <- values[, angles$column] + period * turns
  values
}
