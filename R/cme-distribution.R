# Summaries of the conditional distribution, from equally likely futures.

distribution_means <- function(model, states, f) {
  layout <- model$layout
  if (length(layout$reals) > 0) {
    return(over_futures(model, states, function(futures, size) {
      values <- apply_function(f, futures, states$series)
      means <- colMeans(array(values, c(size, nrow(values) / size, ncol(values))))
      structure(means, dimnames = list(NULL, colnames(values)))
    }))
  }
  classes <- matrix(1, nrow(layout$classes), ncol(states$series$values))
  classes[, layout$categories] <- layout$classes
  expected_targets(model, states) %*% apply_function(f, classes, states$series)
}

# Calls summarise(futures, size) on blocks of states, and stacks the results.
# `futures` has `size` equally likely coded rows for each state.
over_futures <- function(model, states, summarise) {
  check_predictable(model, "A distribution")
  work <- states$work
  layout <- model$layout
  transition <- engine_transition(model, work$series)
  local <- vapply(model$shocks$pools, `[[`, NA, "local")
  size <- if (identical(local, TRUE)) 256L else 2048L
  block <- max(1, 2^20 %/% (size * ncol(work$level)))
  blocks <- split(states$rows, (seq_along(states$rows) - 1) %/% block)
  do.call(rbind, lapply(unname(blocks), function(rows) {
    futures <- run_engine(cpp_next_rows, transition, work$series$values, rows, size)
    for (j in layout$numbers) {
      level <- futures[, j] + rep(work$base[rows, j], each = size)
      futures[, j] <- original_values(level, model$transforms[[j]], work$level[, j])
    }
    summarise(wrap_columns(futures, layout), size)
  }))
}

wrap_columns <- function(values, layout) {
  for (i in seq_along(layout$angles)) {
    j <- layout$angles[i]
    values[, j] <- wrap_angles(values[, j], layout$periods[i])
  }
  values
}

# Calls summarise(draws, period) for each value of `f`, or each real column, with
# a column of draws for each state. `labels` name the columns that it returns.
summarise_futures <- function(model, states, f, labels, summarise) {
  layout <- model$layout
  plain <- identical(f, identity)
  if (plain && length(layout$reals) == 0) {
    fail("argument", "Categories have no quantiles and no order, only class probabilities.")
  }
  over_futures(model, states, function(futures, size) {
    if (plain) {
      reals <- sort(layout$reals)
      values <- futures[, reals, drop = FALSE]
      colnames(values) <- column_titles(states$series$columns)[reals]
    } else {
      values <- apply_function(f, futures, states$series)
    }
    result <- do.call(cbind, lapply(seq_len(ncol(values)), function(i) {
      summarise(matrix(values[, i], size), if (plain) column_period(layout, reals[i]) else NA)
    }))
    names <- colnames(values) %||% seq_len(ncol(values))
    prefixes <- if (ncol(values) > 1) paste0(rep(names, each = length(labels)), ".")
    structure(result, dimnames = list(NULL, paste0(prefixes, labels)))
  })
}

column_period <- function(layout, j) layout$periods[match(j, layout$angles)]

conditional_quantiles <- function(model, states, f, probs) {
  probs <- check_numbers(probs, "probs", "numbers between 0 and 1", function(x) {
    x > 0 & x < 1
  }, single = FALSE)
  summarise_futures(model, states, f, paste0(100 * probs, "%"), function(draws, period) {
    draw_quantiles(around_mean(draws, period), probs)
  })
}

conditional_probabilities <- function(fit, states, f, q) {
  model <- fit$model
  if (!is.null(q)) {
    q <- check_numbers(q, "q", "numbers", is.finite, single = FALSE)
    return(summarise_futures(model, states, f, paste0("<=", q), function(draws, period) {
      matrix(vapply(q, function(value) colMeans(draws <= value), draws[1, ]), ncol(draws))
    }))
  }
  layout <- model$layout
  if (!identical(f, identity)) {
    return(distribution_means(model, states, f))
  }
  if (length(layout$categories) == 0) {
    fail("argument", "Probabilities of numbers need `q`, or an `f` that returns TRUE or FALSE.")
  }
  targets <- expected_targets(model, states)[, class_places(layout), drop = FALSE]
  layout[c("reals", "angles")] <- list(integer())
  mean_values(layout, states$series, as_probabilities(targets))
}

# The mean of each column of draws, which is circular if there is a `period`.
draw_means <- function(draws, period) {
  if (is.na(period)) {
    return(colMeans(draws))
  }
  turns <- 2 * pi * draws / period
  wrap_angles(atan2(colMeans(sin(turns)), colMeans(cos(turns))) * period / (2 * pi), period)
}

# Moves angles to within half a turn of their column's mean.
around_mean <- function(draws, period) {
  if (is.na(period)) {
    return(draws)
  }
  center <- rep(draw_means(draws, period), each = nrow(draws))
  center + signed_angles(draws - center, period)
}

# A row of quantiles for each column of draws.
draw_quantiles <- function(draws, probs) {
  size <- nrow(draws)
  sorted <- matrix(draws[order(col(draws), draws)], size)
  place <- pmin(pmax(probs * size + 0.5, 1), size)
  lower <- sorted[floor(place), , drop = FALSE]
  t(lower + (place - floor(place)) * (sorted[ceiling(place), , drop = FALSE] - lower))
}
