# Fits the members of R/cme-average.R to every pair, and adds them up. The result
# is a Regression of src/core/regression.h, with its number of pairs `n`.

# `model` has the members, layout, transforms, lag and reach. With a function `f`
# the targets are its values at the later rows, and the result has their `names`.
fit_regression <- function(input, model, f = NULL) {
  total <- if (is_stored(input)) {
    # A window's differences start afresh, so they get time to settle.
    settling <- vapply(model$transforms, function(transform) {
      stages <- transform_stages(transform)
      sum(ceiling(stages[, 1] * (10 / stages[, 2] - 9)))
    }, 0)
    over_windows(
      input, member_moments,
      model = model, f = f, before = model$reach + max(settling),
      after = model$lag, combine = merge_members
    )
  } else {
    member_moments(input, 0, row_count(input), 0, model, f)
  }
  parts <- Map(solve_member, model$members, total$moments, list(model$layout$blocks))
  terms <- do.call(rbind, lapply(model$members, `[[`, "terms"))
  slopes <- do.call(rbind, lapply(parts, `[[`, "slopes")) * terms[, "scale"]
  terms[, "scale"] <- rep(1, nrow(terms))
  keys <- do.call(paste, as.data.frame(terms[, 1:4, drop = FALSE]))
  regression <- list(
    n = total$moments[[1]]$n, names = total$names,
    intercept = Reduce(`+`, lapply(parts, `[[`, "intercept")),
    terms = terms[!duplicated(keys), , drop = FALSE],
    slopes = unname(rowsum(slopes, keys, reorder = FALSE)),
    expansions = Filter(Negate(is.null), lapply(parts, `[[`, "expansion"))
  )
  if (model$exact) complete_span(regression, input, model, f) else regression
}

# An exact basis spans the data only to the square root of round-off, which shows
# at states outside them. This adds the part of the kernel that the basis leaves
# out, with the dual weights (K + n ridge I)^-1 f(Y) = residuals / (n ridge).
complete_span <- function(regression, input, model, f) {
  member <- model$members[[1]]
  series <- held_input(input)$series
  work <- working_frame(series, model$layout, model$transforms, model$lag)
  rows <- pair_rows(work, model$reach)
  residuals <- pair_outputs(series, work, model, rows, f) -
    evaluate_regression(regression, work$series, rows)
  dual <- unname(residuals) / penalty_matrix(member, length(rows))[1]
  own <- new_input(work$series, member$kernel, member$delays)
  spanned <- fast_crossprod(feature_rows(own, member$basis)[rows, , drop = FALSE], dual)
  expansion <- regression$expansions[[1]]
  expansion$pivots <- rbind(expansion$pivots, input_points(own, rows))
  expansion$weights <- rbind(
    expansion$weights - fast_product(member$basis$coefficients, spanned), dual
  )
  regression$expansions <- list(expansion)
  regression
}

pair_outputs <- function(series, work, model, rows, f) {
  if (is.null(f)) {
    return(pair_targets(work, model$layout, rows))
  }
  apply_function(f, series$values[rows + model$lag, , drop = FALSE], series)
}

merge_members <- function(a, b) {
  if (is.null(a) || is.null(b)) {
    return(a %||% b)
  }
  list(moments = merge_lags(a$moments, b$moments), names = a$names)
}

# For each member, the moments of its kernel features (the head) against its terms
# and the targets (the tail), over the pairs from rows from + 1 to `to`.
member_moments <- function(window, from, to, offset, model, f) {
  work <- working_frame(window$series, model$layout, model$transforms, model$lag)
  rows <- pair_rows(work, model$reach)
  rows <- rows[rows + offset > from & rows + offset <= to]
  size <- max(1000, 2^20 %/% (length(model$layout$blocks) + 30))
  total <- NULL
  for (first in size * (seq_len(ceiling(length(rows) / size)) - 1)) {
    block <- rows[(first + 1):min(first + size, length(rows))]
    outputs <- pair_outputs(window$series, work, model, block, f)
    moments <- lapply(model$members, block_moments, work, block, unname(outputs))
    total <- merge_members(total, list(moments = moments, names = colnames(outputs)))
  }
  total
}

block_moments <- function(member, work, rows, outputs) {
  values <- work$series$values
  span <- (rows[1] - (member$delays %||% 1) + 1):rows[length(rows)]
  linear <- cbind(cpp_lag_terms(values, rows, member$terms), outputs)
  like <- list(columns = describe_columns(list(linear)), form = "matrix")
  linear <- linear[match(span, rows), , drop = FALSE]
  inputs <- list(new_input(bare_series(linear, length(span), like), linear_kernel(), 1L))
  bases <- list(natural_basis(inputs[[1]], Inf))
  if (!is.null(member$kernel)) {
    series <- bare_series(values[span, , drop = FALSE], length(span), work$series)
    inputs <- c(list(new_input(series, member$kernel, member$delays)), inputs)
    bases <- c(list(member$basis), bases)
  }
  lagged_moments(inputs, bases, 0L)[[1]]
}

# A member's share of the intercept, the slopes and the expansions.
solve_member <- function(member, moments, blocks) {
  mean <- moments$tail$mean
  cov <- moments$tail$cov
  terms <- seq_len(nrow(member$terms))
  outputs <- setdiff(seq_along(mean), terms)
  features <- NULL
  if (!is.null(member$kernel)) {
    features <- length(mean) + seq_along(moments$head$mean)
    mean <- c(mean, moments$head$mean)
    cov <- rbind(cbind(cov, moments$cross), cbind(t(moments$cross), moments$head$cov))
  }
  if (!member$center) cov <- cov + tcrossprod(mean)
  if (!is.null(member$owners)) {
    owners <- c(member$owners, blocks)
    cov <- cov * outer(owners, owners, "==")
  }
  inputs <- c(terms, features)
  # A lone member serves any targets.
  weights <- if (all(member$weights == 1)) {
    matrix(1, 1, length(outputs))
  } else {
    member$weights[, blocks, drop = FALSE]
  }
  ridges <- penalty_matrix(member, moments$n) / moments$n
  slopes <- 0
  for (i in seq_len(nrow(weights))) {
    system <- cov[inputs, c(inputs, outputs), drop = FALSE]
    diag(system) <- diag(system) + ridges[, i]
    solved <- cpp_normal_equations(system, engine_context())
    slopes <- slopes + solved * rep(weights[i, ], each = length(inputs))
  }
  list(
    intercept = member$center * (colSums(weights) * mean[outputs] - colSums(mean[inputs] * slopes)),
    slopes = slopes[terms, , drop = FALSE],
    expansion = if (length(features) > 0) {
      own <- slopes[length(terms) + seq_along(features), , drop = FALSE]
      list(
        kernel = member$kernel, delays = member$delays, origin = member$basis$origin,
        pivots = member$basis$pivots, weights = fast_product(member$basis$coefficients, own)
      )
    }
  )
}

# A regression as C++ takes it, for a series with the columns of `series`.
engine_regression <- function(regression, series) {
  regression$expansions <- lapply(regression$expansions, function(expansion) {
    input <- list(series = series, kernel = expansion$kernel, delays = expansion$delays)
    c(expansion, list(spec = kernel_spec(input, expansion$origin)))
  })
  regression
}

evaluate_regression <- function(regression, series, rows) {
  run_engine(cpp_regression, engine_regression(regression, series), series$values, rows)
}

# Gives each kernel member the basis that the user's settings ask for, in place of
# the small one that served for tuning.
final_bases <- function(input, model, plan) {
  settings <- plan$settings
  exact <- settings$method == "exact"
  if (!(exact || plan$single || !is.null(settings$tol) || !is.null(settings$rank))) {
    return(model$members)
  }
  sample <- excerpt_input(input, if (exact) Inf else 2e5)
  work <- working_frame(sample$series, model$layout, model$transforms)
  lapply(model$members, function(member) {
    if (!is.null(member$kernel)) {
      own <- new_input(work$series, member$kernel, member$delays)
      member$basis <- fit_operators(own, 0L, settings, member$center)$basis
    }
    member
  })
}
