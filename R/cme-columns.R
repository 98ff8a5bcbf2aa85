# What kernel_cme() predicts of each column. A layout has
#   numbers, angles  positions of columns; `reals` is both, in that order
#   periods          of the angles
#   categories       positions of the categorical columns that the kernel uses
#   classes          the combinations of their levels, a row each
#   ignored          the other columns that are not numeric
#   embedding        for a series of objects, a basis whose features stand for them
#   terms            the columns as numbers: see column_terms()
#   blocks           for each target, the column or group that it belongs to
# The targets are the numbers, the cosines and then the sines of the angles, the
# indicators of the classes, and the features of the embedding.

max_targets <- 500

# The order matches LagTerm::Kind in src/core/regression.h.
term_kinds <- c(value = 0, level = 1, cosine = 2, sine = 3)

# `sample` is an input in memory.
cme_layout <- function(sample) {
  series <- sample$series
  kinds <- series$columns$kinds
  used <- seq_along(kinds) %in% used_columns(sample$kernel, series)
  periods <- column_periods(sample)
  layout <- list(
    numbers = which(kinds == "numeric" & is.na(periods)),
    angles = which(!is.na(periods)), periods = periods[!is.na(periods)],
    categories = which(used & !kinds %in% c("numeric", "object")),
    ignored = which(!used & kinds != "numeric")
  )
  layout$reals <- c(layout$numbers, layout$angles)
  layout$classes <- class_table(series, layout$categories)
  if (any(used & kinds == "object")) {
    goal <- basis_goal(engine_settings("lowrank", NULL, 12), sample)
    layout$embedding <- list(kernel = sample$kernel, basis = initial_basis(sample, goal))
  }
  count <- length(layout$reals)
  layout$blocks <- c(
    seq_len(count), length(layout$numbers) + seq_along(layout$angles),
    rep(count + 1, nrow(layout$classes)),
    rep(count + 2, NROW(layout$embedding$basis$pivots))
  )
  layout$blocks <- match(layout$blocks, unique(layout$blocks))
  if (length(layout$blocks) > max_targets) {
    fail(
      "limit", "`x` has ", whole_number(length(layout$blocks)), " columns and ",
      "classes to predict, above the limit of ", max_targets, "."
    )
  }
  layout$terms <- column_terms(layout, series)
  layout
}

# The period of each numeric column under a periodic kernel, or NA.
column_periods <- function(input) {
  series <- input$series
  periods <- rep(NA_real_, ncol(series$values))
  plain <- which(series$columns$kinds != "numeric")
  for (leaf in kernel_leaves(input$kernel)) {
    columns <- leaf_columns(leaf, input$kernel, series)
    if (leaf$type == "periodic") {
      periods[columns] <- per_column(leaf$period, "period", columns, series)
    } else {
      plain <- c(plain, columns)
    }
  }
  replace(periods, plain, NA)
}

class_table <- function(series, categories) {
  if (length(categories) == 1) {
    return(matrix(as.double(seq_along(series$columns$levels[[categories]]))))
  }
  if (length(categories) == 0) {
    return(matrix(0, 0, 0))
  }
  codes <- series$values[, categories, drop = FALSE]
  codes <- unique(codes[stats::complete.cases(codes), , drop = FALSE])
  codes[do.call(order, as.data.frame(codes)), , drop = FALSE]
}

# The row of the class table that each row of `values` has, or NA.
class_numbers <- function(layout, values) {
  known <- rep(0, nrow(layout$classes))
  found <- rep(0, nrow(values))
  for (j in seq_along(layout$categories)) {
    keys <- layout$classes[, j] * (max_targets + 1) + known
    found <- match(values[, layout$categories[j]] * (max_targets + 1) + found, keys)
    known <- match(keys, keys)
  }
  found
}

indicators <- function(codes, count) 1 * outer(codes, seq_len(count), "==")

# A table with a row for each LagTerm of src/core/regression.h.
new_terms <- function(kind, column, parameter = 0) {
  count <- length(column)
  cbind(
    kind = rep(term_kinds[[kind]], count), column = column, back = rep(0, count),
    parameter = rep_len(parameter, count), center = rep(0, count), scale = rep(1, count)
  )
}

real_terms <- function(layout) {
  rbind(
    new_terms("value", layout$numbers),
    new_terms("cosine", layout$angles, layout$periods),
    new_terms("sine", layout$angles, layout$periods)
  )
}

column_terms <- function(layout, series) {
  counts <- lengths(series$columns$levels[layout$categories])
  rbind(
    real_terms(layout),
    new_terms("level", rep(layout$categories, counts), sequence(counts))
  )
}

# The terms with unit spread at `rows` of `values`, without the constant ones.
# Differenced columns keep their zero, so that a model can leave out the drift.
standard_terms <- function(terms, values, rows, differenced = integer()) {
  features <- cpp_lag_terms(values, rows, terms)
  center <- colMeans(features)
  spread <- sqrt(colMeans((features - rep(center, each = length(rows)))^2))
  numbers <- terms[, "kind"] == term_kinds[["value"]]
  terms[, "center"] <- ifelse(terms[, "column"] %in% differenced, 0, center)
  terms[, "scale"] <- ifelse(numbers, 1 / spread, 1)
  terms[spread > 1e-13 * abs(center), , drop = FALSE]
}

# The terms at each of `lags`, of which 1 is the newest row.
lagged_terms <- function(terms, lags) {
  lagged <- terms[rep(seq_len(nrow(terms)), length(lags)), , drop = FALSE]
  lagged[, "back"] <- rep(lags - 1, each = nrow(terms))
  lagged
}

# Into (-pi, pi] for radians, and from zero up for any other period.
wrap_angles <- function(angles, period) {
  if (isTRUE(all.equal(period, 2 * pi))) signed_angles(angles, period) else angles %% period
}

signed_angles <- function(angles, period) angles - period * ceiling(angles / period - 0.5)

# Numbers and circular means, from expected targets.
real_means <- function(layout, targets) {
  means <- targets[, seq_along(layout$reals), drop = FALSE]
  for (j in seq_along(layout$angles)) {
    at <- length(layout$numbers) + j
    turn <- atan2(targets[, at + length(layout$angles)], targets[, at]) / (2 * pi)
    means[, at] <- wrap_angles(turn * layout$periods[j], layout$periods[j])
  }
  means
}

class_places <- function(layout) {
  length(layout$reals) + length(layout$angles) + seq_len(nrow(layout$classes))
}

# Expected indicators may be negative, and need not sum to 1.
as_probabilities <- function(expected) {
  expected[expected < 1e-300] <- 1e-300
  expected / rowSums(expected)
}

# The probabilities of the levels of column `j`, from those of the classes.
level_probabilities <- function(layout, columns, j, probabilities) {
  levels <- columns$levels[[j]]
  codes <- layout$classes[, match(j, layout$categories)]
  result <- probabilities %*% indicators(codes, length(levels))
  colnames(result) <- levels
  result
}

column_titles <- function(columns) {
  names <- columns$names %||% character(length(columns$kinds))
  ifelse(nzchar(names), names, paste("Series", seq_along(names)))
}

# Coded rows as the user gave them: a vector, a matrix or a data frame.
decode_rows <- function(values, series) {
  columns <- series$columns
  if (series$form == "matrix" && all(columns$kinds == "numeric")) {
    return(structure(values, dimnames = list(NULL, columns$names)))
  }
  decoded <- lapply(seq_len(ncol(values)), function(j) {
    decode_column(values[, j], columns, j)
  })
  if (series$form == "vector") {
    return(decoded[[1]])
  }
  list2DF(stats::setNames(decoded, column_titles(columns)))
}
