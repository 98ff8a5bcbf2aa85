# What the regressions of a filter share: folds in time, and candidate bases.
#
# Whatever a filter learns comes in versions: one that leaves out each fold, and
# last the one from all rows. While it learns, the input of the states also holds the
# folds' `breaks` and the count of rows that are `paired` with an observation.

filter_folds <- 4L
filter_versions <- filter_folds + 1L
filter_tuning_rows <- 4000
max_filter_rank <- 1024L

# Breaks that give the folds equal shares of `rows`. A short stretch lies between
# two folds, and is part of neither their training nor their test.
fold_breaks <- function(input, rows) {
  ends <- rows[ceiling(length(rows) * seq_len(filter_folds - 1) / filter_folds)]
  total <- row_count(input)
  gap <- input$delays + min(ceiling(total / 200), 50)
  gaps <- pmin(gap, diff(c(ends, total)) %/% 2)
  as.integer(c(0, rbind(ends, ends + gaps), total))
}

# The `test` moments of each fold, and the `train` moments of each version.
fold_moments <- function(inputs, bases, lag, breaks) {
  parts <- lapply(lagged_moments(inputs, bases, lag, breaks), `[[`, 1)
  whole <- merge_moments(parts)
  folds <- 2 * seq_len(filter_folds) - 1
  train <- lapply(folds, function(fold) {
    rest <- merge_moments(parts[abs(seq_along(parts) - fold) > 1])
    if (rest$n > 1) rest else whole
  })
  list(test = parts[folds], train = c(train, list(whole)))
}

# The mean over the folds' pairs of loss(train, test).
fold_loss <- function(moments, loss) {
  counts <- vapply(moments$test, `[[`, 0, "n")
  Reduce(`+`, lapply(which(counts > 0), function(fold) {
    counts[fold] / sum(counts) * loss(moments$train[[fold]], moments$test[[fold]])
  }))
}

# The part of `input` on which settings are chosen. `other` is an input with the
# same rows, which is cut as `input` is. An excerpt could miss pairs that are sparse.
tuning_excerpt <- function(input, other = input) {
  if (input$paired < row_count(input) / 2) other else excerpt_input(other, filter_tuning_rows)
}

# The columns that are plain numbers: neither angles, labels nor objects.
euclidean_columns <- function(input) {
  leaves <- Filter(function(leaf) {
    leaf$type %in% c("periodic", "delta", "custom")
  }, kernel_leaves(input$kernel))
  special <- unlist(lapply(leaves, leaf_columns, input$kernel, input$series))
  used <- sort(used_columns(input$kernel, input$series))
  setdiff(used[input$series$columns$kinds[used] == "numeric"], special)
}

is_euclidean <- function(input) {
  setequal(euclidean_columns(input), used_columns(input$kernel, input$series))
}

# Standard deviations, but 1 for a constant column.
column_spreads <- function(values) {
  spreads <- apply(values, 2, stats::sd, na.rm = TRUE)
  ifelse(!is.na(spreads) & spreads > 0, spreads, 1)
}

# A linear kernel on standardised columns, so heavy that a ridge barely shrinks it.
trend_kernel <- function(input) {
  columns <- euclidean_columns(input)
  if (length(columns) == 0) {
    return(NULL)
  }
  trend <- linear_kernel(columns = columns)
  trend$bandwidth <- column_spreads(input$series$values[, columns, drop = FALSE]) / 5
  trend
}

# A `kernel` with its `basis`. Regressions lean on weak directions, so the default
# tolerance is tight, and the default rank low enough to solve many of them.
feature_space <- function(input, kernel, settings, origin = NULL) {
  goal <- basis_goal(settings, input)
  # The natural basis of the linear kernel has no scales and no origin.
  goal$most <- if (kernel$type == "delta") max_filter_rank else 0
  if (goal$exact) {
    check_exact_size(with_kernel(input, kernel), goal, origin, 2 * filter_folds)
  } else {
    goal$tol <- settings$tol %||% 1e-9
    goal$knee <- Inf
    if (is.null(settings$tol)) goal$rank <- min(settings$rank %||% 128L, input$points)
  }
  wide <- is_leaf(kernel) && kernel$type %in% c("linear", "delta")
  goal$rank <- min(if (wide) input$points else goal$rank, max_filter_rank)
  if (wide) goal$tol <- 1e-13
  basis <- initial_basis(with_kernel(input, kernel), goal, origin)
  if (goal$exact && !basis$converged && goal$rank < input$points) {
    fail(
      "limit", "An exact filter needs more than the limit of ", whole_number(max_filter_rank),
      " basis functions here.",
      hint = "Use `method = \"lowrank\"`."
    )
  }
  list(kernel = kernel, basis = basis, full = basis_rank(basis) >= goal$rank)
}

# The spaces of `kernel` as its open bandwidths shrink by `factors`, until one
# fills the rank. `trend` is added to each.
narrowing_spaces <- function(input, kernel, factors, settings, trend = NULL) {
  tunable <- vapply(kernel_leaves(kernel), function(leaf) isTRUE(leaf$tunable), NA)
  spaces <- list()
  for (factor in if (any(tunable)) factors else 1) {
    own <- widen_kernel(kernel, factor)
    sum <- if (is.null(trend)) own else own + trend
    origin <- if (!is.null(trend)) choose_origin(with_kernel(input, sum), always = TRUE)
    space <- feature_space(input, sum, settings, origin)
    spaces <- c(spaces, list(c(space, label = format(own), factor = factor)))
    if (space$full && factor <= 0.5) break
  }
  spaces
}

# The candidates for a regression on the state, simplest first. A `penalty` is the
# gain in held-out deviance that a space must show over a constant.
regression_spaces <- function(input, settings) {
  trend <- trend_kernel(input)
  kernel <- input$kernel
  spaces <- narrowing_spaces(input, kernel, 2^(2:-4), settings, trend)
  columns <- euclidean_columns(input)
  if (is_leaf(kernel) && isTRUE(kernel$tunable) && length(columns) %in% 2:4) {
    # Dynamics are often rough in one column and linear in the others.
    for (j in seq_along(columns)) {
      single <- kernel
      single$columns <- columns[j]
      single$bandwidth <- unname(column_spreads(input$series$values[, columns[j], drop = FALSE]))
      spaces <- c(spaces, narrowing_spaces(input, single, c(1, 0.4, 0.15), settings, trend))
    }
  }
  spaces <- lapply(spaces, c, penalty = if (is.null(trend)) 0 else 10)
  if (is.null(trend)) {
    return(spaces)
  }
  origin <- choose_origin(with_kernel(input, trend), always = TRUE)
  linear <- feature_space(input, trend, settings, origin)
  c(list(c(linear, label = "linear", factor = Inf, penalty = 2)), spaces)
}
