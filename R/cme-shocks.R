# The spread around the conditional mean, learned from held-out errors: a
# variance that changes in time, and the ShockPool of src/core/transition.h.

# The errors of the numbers and of the angles.
real_errors <- function(layout, targets, errors) {
  result <- errors[, seq_along(layout$reals), drop = FALSE]
  if (length(layout$angles) > 0) {
    angles <- length(layout$numbers) + seq_along(layout$angles)
    turns <- real_means(layout, targets) - real_means(layout, targets - errors)
    result[, angles] <- signed_angles(turns[, angles], rep(layout$periods, each = nrow(turns)))
  }
  result
}

# The long-run `deviation` of `errors`, and the `reaction` and the `memory` of their
# variance. A Laplace likelihood keeps outliers from deciding.
fit_volatility <- function(errors) {
  deviation <- max(sqrt(mean(errors^2)), 1e-150)
  errors <- errors / deviation
  grid <- expand.grid(
    reaction = c(0.03, 0.06, 0.1, 0.16, 0.25, 0.4, 0.6),
    total = c(0, 0.7, 0.85, 0.93, 0.97, 0.995)
  )
  reaction <- c(0, grid$reaction)
  memory <- c(0, pmax(0, grid$total - grid$reaction))
  scores <- unlist(Map(function(reaction, memory) {
    variances <- cpp_variances(errors, reaction, memory)[seq_along(errors)]
    2 * length(errors) * log(mean(abs(errors) / sqrt(variances)) + 1e-300) +
      sum(log(variances)) + 4 * (reaction > 0)
  }, reaction, memory))
  best <- which.min(scores)
  c(deviation = deviation, reaction = reaction[best], memory = memory[best])
}

# The variance before each error and after the last, relative to the long run.
relative_variances <- function(errors, volatility) {
  cpp_variances(
    errors / volatility[["deviation"]], volatility[["reaction"]], volatility[["memory"]]
  )
}

# The ways to say that two states are near: by their conditional `means`, or by
# their newest rows. Each has the `points` of the trial's pairs.
state_spaces <- function(trial, layout, means, reach) {
  terms <- standard_terms(layout$terms, trial$work$series$values, trial$rows)
  spread <- apply(means, 2, stats::sd)
  scales <- ifelse(spread > 0, 1 / spread, 0)
  by_mean <- list(
    terms = terms[0, , drop = FALSE], scales = scales,
    points = means * rep(scales, each = nrow(means))
  )
  orders <- if (nrow(terms) > 0) which(seq_len(min(3, reach)) * nrow(terms) <= 12)
  c(list(by_mean), lapply(orders, function(order) {
    lagged <- lagged_terms(terms, seq_len(order))
    points <- cpp_lag_terms(trial$work$series$values, trial$rows, lagged)
    list(terms = lagged, scales = numeric(), points = points)
  }))
}

# A pool for each class that can come next, or one if there are no classes.
shock_pools <- function(errors, trial, layout, spaces) {
  if (ncol(errors) == 0) {
    return(list())
  }
  classes <- trial$targets[, class_places(layout), drop = FALSE]
  groups <- lapply(seq_len(max(1, ncol(classes))), function(k) {
    own <- if (ncol(classes) > 0) which(classes[, k] == 1)
    if (length(own) == 0) own <- seq_len(nrow(errors))
    own[order(errors[own, 1])]
  })
  # A neighbourhood has to hold enough of the values that are not zero.
  zeros <- trial$targets[, seq_len(ncol(errors)), drop = FALSE] == 0
  active <- min(1, colMeans(!zeros[, seq_along(layout$numbers), drop = FALSE]))
  fewest <- if (active < 0.05) Inf else max(20, 15 / active)
  lapply(groups, function(own) {
    own_spaces <- lapply(spaces, function(space) {
      space$points <- space$points[own, , drop = FALSE]
      space
    })
    own_errors <- errors[own, , drop = FALSE]
    near <- choose_neighbourhood(own_errors, own_spaces, trial$rows[own], trial$work$lag, fewest)
    new_pool(own_errors, zeros[own, , drop = FALSE], near$space, near$size, 2^17 / length(groups))
  })
}

# At most `most` of the numbers 1 to `count`, evenly spread.
evenly <- function(count, most) {
  as.integer(ceiling((seq_len(min(count, most)) - 0.5) * max(1, count / most)))
}

# The `space` and the `size` of the neighbourhoods that best predict where an error
# falls among the others, if they clearly beat all the errors together.
choose_neighbourhood <- function(errors, spaces, times, lag, fewest) {
  count <- nrow(errors)
  global <- list(space = spaces[[1]], size = count)
  if (count < 3 * fewest || ncol(errors) > 8 || ncol(spaces[[1]]$points) > 24) {
    return(global)
  }
  levels <- c(0.03, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.97)
  below <- do.call(cbind, lapply(seq_len(ncol(errors)), function(j) {
    outer(errors[, j], stats::quantile(errors[, j], levels), "<=") *
      rep(1 / sqrt(levels * (1 - levels)), each = count)
  }))
  sizes <- as.integer(count / 2^(0:7))
  sizes <- sizes[sizes >= fewest]
  anchors <- order(times)[evenly(count, 800)]
  gains <- do.call(cbind, lapply(spaces, function(space) {
    losses <- cpp_neighbour_losses(
      space$points, below, times, lag, anchors, sizes, engine_context()
    )
    losses[, 1] - losses[, -1, drop = FALSE]
  }))
  gain <- colMeans(gains)
  clear <- gain > 2 * apply(gains, 2, stats::sd) / sqrt(length(anchors))
  if (!any(clear)) {
    return(global)
  }
  best <- arrayInd(which.max(gain * clear), c(length(sizes) - 1, length(spaces)))
  list(space = spaces[[best[2]]], size = sizes[best[1] + 1])
}

# `errors` are sorted by their first column. Each anchor gets an even sample of its
# neighbours' errors, blurred by about what so few of them leave unknown. `zeros` marks the
# errors whose target was zero.
new_pool <- function(errors, zeros, space, size, budget) {
  count <- nrow(errors)
  local <- size < count
  draws <- if (local) 256 else 2048
  anchors <- 1L
  members <- matrix(seq_len(count))
  if (local) {
    most <- max(32, budget %/% (draws * ncol(errors)))
    anchors <- order(space$points[, 1])[evenly(count, most)]
    members <- matrix(cpp_neighbour_lists(space$points, anchors, size, engine_context()), size)
  }
  members <- members[ceiling((seq_len(draws) - 0.5) / draws * size), , drop = FALSE]
  blur <- stats::qnorm(cpp_stratified(draws, ncol(errors), 0L))
  blur[, 1] <- stats::qnorm(((seq_len(draws) - 0.5) * (sqrt(5) - 1) / 2) %% 1)
  shocks <- vapply(seq_len(ncol(errors)), function(j) {
    own <- matrix(errors[members, j], draws)
    spread <- 1.25 * colMeans(abs(without_means(own)))
    without_means(own + outer(blur[, j], spread * sqrt(3 / size)))
  }, numeric(length(members)))
  sorted <- order(col(members), shocks[, 1])
  list(
    terms = space$terms, scales = space$scales, size = size, local = local,
    anchors = space$points[anchors, , drop = FALSE],
    shocks = shocks[sorted, , drop = FALSE],
    zeros = if (any(zeros)) zeros[members[sorted], , drop = FALSE]
  )
}

# How far each real column (columns) moves when a class (rows) comes that was not
# foreseen. `surprises` are the errors of the classes' probabilities.
class_effects <- function(surprises, errors) {
  if (ncol(surprises) == 0 || ncol(errors) == 0) {
    return(matrix(0, ncol(surprises), ncol(errors)))
  }
  system <- fast_crossprod(surprises, cbind(surprises, errors))
  diag(system) <- diag(system) + 0.1
  cpp_normal_equations(system, engine_context())
}

# What a tuned model needs in order to give distributions:
#   variances   the mean squared held-out error of each real column
#   effects     see class_effects(); the rest is about what they leave
#   pools       given the state alone
#   ranges      of the real columns on the working scale
# and at lag 1, for paths,
#   volatility  a row for each real column: see fit_volatility()
#   path.pools  of the errors divided by their changing spread, if it changes
fit_shocks <- function(tuned, layout, reach) {
  trial <- tuned$trial
  errors <- real_errors(layout, trial$targets, tuned$errors)
  # The same errors chose the model, which flatters them.
  errors <- errors * (1 + 2 / nrow(errors))
  # Once its logarithm is undone, one shift of level would outweigh all other futures.
  for (i in which(vapply(tuned$transforms[layout$numbers], `[[`, 0, "power") == 0)) {
    most <- 5 * stats::quantile(abs(errors[, i]), 0.98, names = FALSE)
    errors[, i] <- pmin(pmax(errors[, i], -most), most)
  }
  spaces <- state_spaces(trial, layout, trial$targets - tuned$errors, reach)
  surprises <- tuned$errors[, class_places(layout), drop = FALSE]
  shocks <- list(variances = colMeans(errors^2), effects = class_effects(surprises, errors))
  errors <- errors - surprises %*% shocks$effects
  shocks$pools <- shock_pools(errors, trial, layout, spaces)
  shocks$ranges <- trial$work$series$ranges[1:2, layout$reals, drop = FALSE]
  if (trial$work$lag > 1) {
    return(shocks)
  }
  shocks$volatility <- t(vapply(
    seq_len(ncol(errors)), function(j) fit_volatility(errors[, j]),
    c(deviation = 0, reaction = 0, memory = 0)
  ))
  changing <- which(shocks$volatility[, "reaction"] > 0)
  for (j in changing) {
    variances <- relative_variances(errors[, j], shocks$volatility[j, ])
    errors[, j] <- errors[, j] / sqrt(variances[seq_len(nrow(errors))])
  }
  if (length(changing) > 0) shocks$path.pools <- shock_pools(errors, trial, layout, spaces)
  shocks
}

# A Transition of src/core/transition.h.
engine_transition <- function(model, series, pools = model$shocks$pools) {
  c(
    model$layout[c("reals", "periods", "categories", "classes")],
    list(mean = engine_regression(model$regression, series), pools = pools),
    model$shocks["effects"], list(walls = zero_walls(model, series))
  )
}

# For each real column that is never negative, the value below which a future counts as zero.
# NA for the others, and for those that are modelled on another scale.
zero_walls <- function(model, series) {
  vapply(seq_along(model$layout$reals), function(i) {
    j <- model$layout$reals[i]
    transform <- model$transforms[[j]]
    least <- min(model$shocks$ranges[1, i], series$ranges[1, j])
    plain <- j %in% model$layout$numbers && transform$power == 1 && !is_differenced(transform)
    if (!plain || is.null(model$shocks$ranges) || least < 0) {
      return(NA_real_)
    }
    if (least == 0) transform$floor else 0
  }, 0)
}
