# Conditional means and density ratios for a filter, with their kernels and ridges
# chosen on held-out folds.
#
# A state function is an `intercept` and a list of `terms`, each a `space` and the
# `coefficients` of its features, with a column per output.

# A numeric matrix as an input whose features are its columns.
target_input <- function(values, like) {
  series <- as_series(unname(values))
  series[c("runs", "grids")] <- like$series[c("runs", "grids")]
  new_input(series, linear_kernel(), 1L)
}

ridge_grid <- function(side, lowest = -13) {
  sum(diag(side$cov), side$mean^2) * 10^seq(0, lowest, by = -0.5)
}

# Ridge coefficients in the eigenbasis `axes`, for column `outputs` of the tail
# under each of `ridges`.
ridge_path <- function(moments, axes, ridges, outputs) {
  rotated <- fast_crossprod(axes$vectors, t(moments$cross))
  rotated[, outputs, drop = FALSE] / outer(pmax(axes$values, 0), ridges, "+")
}

# The held-out mean squared error, as outputs by `ridges`.
ridge_errors <- function(train, test, ridges, axes = symmetric_eigen(train$head$cov)) {
  count <- length(train$tail$mean)
  outputs <- rep(seq_len(count), length(ridges))
  slopes <- fast_product(axes$vectors, ridge_path(train, axes, rep(ridges, each = count), outputs))
  bias <- (test$tail$mean - train$tail$mean) - colSums(slopes * (test$head$mean - train$head$mean))
  excess <- fast_product(test$head$cov, slopes) - 2 * t(test$cross)[, outputs, drop = FALSE]
  matrix(pmax(diag(test$tail$cov) + colSums(slopes * excess) + bias^2, 1e-11), count)
}

# For each column of the tail, the best `ridge` (times the number of pairs), its
# degrees of `freedom`, its `held.out` deviance and its `aic`; and the same for a
# `constant`.
score_space <- function(moments, linear) {
  whole <- moments$train[[filter_versions]]
  ridges <- c(Inf, ridge_grid(whole$head))
  errors <- fold_loss(moments, function(train, test) ridge_errors(train, test, ridges))
  held <- whole$n * log(errors)
  # Shrunken slopes extrapolate badly, so they need evidence too.
  if (linear) held <- held + by_column(4 * (ridges > min(ridges) & ridges < Inf), held)
  axes <- symmetric_eigen(whole$head$cov)
  values <- pmax(axes$values, 0)
  freedom <- colSums(values / outer(values, ridges, "+"))
  aic <- whole$n * log(ridge_errors(whole, whole, ridges, axes)) + by_column(2 * freedom, held)
  at <- function(ridge) {
    cell <- cbind(seq_len(nrow(held)), ridge)
    cbind(
      ridge = whole$n * ridges[ridge], freedom = freedom[ridge], held.out = held[cell],
      aic = aic[cell]
    )
  }
  list(best = at(apply(held, 1, which.min)), constant = at(1))
}

# For each column of `target`, the position of its best `space` (0 for a constant)
# and its `ridge`. Folds that lie apart can favour a space by the luck of an
# extrapolation, so it must also fit all rows better than a line or a constant.
choose_regression <- function(input, target, spaces, basis) {
  target <- tuning_excerpt(input, target)
  input <- tuning_excerpt(input)
  breaks <- fold_breaks(input, setdiff(point_rows(input), target$missing))
  chosen <- integer(ncol(target$series$values))
  best <- simple <- NULL
  for (i in seq_along(spaces)) {
    space <- spaces[[i]]
    linear <- space$factor == Inf
    inputs <- list(with_kernel(input, space$kernel), target)
    scores <- score_space(fold_moments(inputs, list(space$basis, basis), 0L, breaks), linear)
    best <- best %||% scores$constant
    simple <- simple %||% scores$constant
    own <- scores$best
    own[, c("held.out", "aic")] <- own[, c("held.out", "aic")] + space$penalty
    wins <- own[, "held.out"] < best[, "held.out"] & own[, "aic"] < simple[, "aic"]
    best[wins, ] <- own[wins, ]
    chosen[wins] <- i
    if (linear) simple <- best
  }
  list(space = chosen, ridge = best[, "ridge"], freedom = best[, "freedom"])
}

# E[values | state]: the `versions` of a state function, its `fitted` values, the
# `optimism` by which its residuals understate new errors, and a `label`.
# `values` has a row for each row of `input`.
learn_mean <- function(input, values, spaces) {
  center <- colMeans(values, na.rm = TRUE)
  spread <- column_spreads(values)
  target <- target_input(scale(values, center, spread), input)
  basis <- natural_basis(target, ncol(values))
  best <- choose_regression(input, target, spaces, basis)
  versions <- rep(list(list(intercept = center, terms = list())), filter_versions)
  chosen <- setdiff(sort(best$space), 0)
  for (i in chosen) {
    space <- spaces[[i]]
    inputs <- list(with_kernel(input, space$kernel), target)
    moments <- fold_moments(inputs, list(space$basis, basis), 0L, input$breaks)
    own <- best$space == i
    versions <- Map(function(version, train) {
      axes <- symmetric_eigen(train$head$cov)
      path <- ridge_path(train, axes, ifelse(own, best$ridge / train$n, Inf), seq_along(own))
      slopes <- fast_product(axes$vectors, path)
      shift <- own * train$tail$mean - colSums(slopes * train$head$mean)
      term <- list(space = space, coefficients = slopes * rep(spread, each = nrow(slopes)))
      list(intercept = version$intercept + spread * shift, terms = c(version$terms, list(term)))
    }, versions, moments$train)
  }
  labels <- c("constant", vapply(spaces, `[[`, "", "label"))
  list(
    versions = versions, fitted = function_values(input, versions[[filter_versions]]),
    optimism = sqrt((target$points + best$freedom) / pmax(target$points - best$freedom, 1)),
    label = enumerate(labels[sort(unique(best$space)) + 1], most = 3)
  )
}

# A state function at each row.
function_values <- function(input, fun) {
  values <- matrix(fun$intercept, row_count(input), length(fun$intercept), byrow = TRUE)
  for (term in fun$terms) {
    values <- values + feature_rows(
      with_kernel(input, term$space$kernel), term$space$basis, projection = term$coefficients
    )
  }
  values
}

# The moments of one side about zero, and their eigenpairs.
raw_moment <- function(side) side$cov + tcrossprod(side$mean)

ratio_axes <- function(moments) {
  head <- symmetric_eigen(raw_moment(moments$head))
  tail <- symmetric_eigen(raw_moment(moments$tail))
  rotate <- function(matrix, left, right) {
    fast_crossprod(left$vectors, fast_product(matrix, right$vectors))
  }
  list(
    head = head, tail = tail, rotate = rotate,
    cross = rotate(operator_matrix(moments, FALSE), tail, head)
  )
}

# A = (C_tail + a)^-1 C_cross (C_head + b)^-1 in the eigenbases, for `ridge` (b, a).
ratio_matrix <- function(axes, ridge) {
  axes$cross / outer(pmax(axes$tail$values, 0) + ridge[2], pmax(axes$head$values, 0) + ridge[1])
}

# Up to a constant, the held-out mean squared error of the ratio g' A f under the
# product of the margins, for each row of `ridges`.
ratio_errors <- function(train, test, ridges) {
  axes <- ratio_axes(train)
  head <- axes$rotate(raw_moment(test$head), axes$head, axes$head)
  tail <- axes$rotate(raw_moment(test$tail), axes$tail, axes$tail)
  cross <- axes$rotate(operator_matrix(test, FALSE), axes$tail, axes$head)
  apply(ridges, 1, function(ridge) {
    ratio <- ratio_matrix(axes, ridge)
    sum(fast_product(tail, ratio) * fast_product(ratio, head)) - 2 * sum(ratio * cross)
  })
}

# p(tail | head) / p(tail) as g(tail)' A f(head), where the tail is `lag` rows
# later. `heads` and `tails` are spaces, tried in pairs from wide to narrow. Returns
# the `space` of g, the `versions` of the state function A f, and a `label`.
learn_ratio <- function(head, tail, heads, tails, lag) {
  moments_of <- function(spaces, head, tail, breaks) {
    inputs <- Map(with_kernel, list(head, tail), lapply(spaces, `[[`, "kernel"))
    fold_moments(inputs, lapply(spaces, `[[`, "basis"), lag, breaks)
  }
  pieces <- list(tuning_excerpt(head), tuning_excerpt(head, tail))
  breaks <- fold_breaks(pieces[[1]], setdiff(point_rows(pieces[[1]]), pieces[[2]]$missing))
  best <- list(error = Inf)
  for (i in seq_len(max(length(heads), length(tails)))) {
    spaces <- list(heads[[min(i, length(heads))]], tails[[min(i, length(tails))]])
    moments <- moments_of(spaces, pieces[[1]], pieces[[2]], breaks)
    whole <- moments$train[[filter_versions]]
    ridges <- cbind(ratio_ridges(whole$head, spaces[[1]]), ratio_ridges(whole$tail, spaces[[2]]))
    errors <- fold_loss(moments, function(train, test) ratio_errors(train, test, ridges))
    if (min(errors) < best$error) {
      best <- list(error = min(errors), spaces = spaces, ridge = ridges[which.min(errors), ])
    }
  }
  versions <- lapply(moments_of(best$spaces, head, tail, head$breaks)$train, function(train) {
    axes <- ratio_axes(train)
    rotated <- fast_product(axes$tail$vectors, ratio_matrix(axes, best$ridge))
    term <- list(
      space = best$spaces[[1]], coefficients = fast_product(axes$head$vectors, t(rotated))
    )
    list(intercept = numeric(nrow(rotated)), terms = list(term))
  })
  list(space = best$spaces[[2]], versions = versions, label = best$spaces[[2]]$label)
}

# Categories share no information, so a ridge would only bias their frequencies.
ratio_ridges <- function(side, space) {
  size <- sum(diag(raw_moment(side)))
  size * if (space$kernel$type == "delta") rep(1e-12, 8) else 10^seq(-1.5, -5, by = -0.5)
}
