# What decompositions share: eigenpairs, one rule for rank cuts, one for signs,
# and the way from a projection to scores.

#' Components, their number and their signs
#'
#' Rules that hold for principal components, Koopman modes and separated sources
#' alike.
#'
#' @section Number:
#' A direction of the feature space counts if the series varies along it by more
#' than round-off. Each feature is first scaled to unit variance, so a column in
#' small units is not lost beside one in large units. Eigenvalues of that
#' correlation matrix below `1e-12` of the largest are then taken as zero. If
#' `ncomp` asks for more components than remain, the result has fewer, with a
#' notice.
#'
#' @section Signs:
#' Each component is positive at the observation where its absolute value is
#' largest, the earliest one in a tie. A complex component is real and positive
#' there. In a series of over 1,024 rows, eight stretches spread evenly over time
#' stand for the whole. So signs do not depend on the basis that the engine chose.
#'
#' @section Scores:
#' `$scores` and `predict()` have a column for each component, and the class,
#' length and time base of their input. Rows without a complete delay vector are
#' `NA`. A list of runs gives a list. A fit to [series_chunks()] has no `$scores`;
#' `predict()` computes them.
#'
#' @name kautocov-components
NULL

# As eigen(), from the lower triangle: all `values`, decreasing, and the first
# `count` `vectors`. Few vectors cost much less than all.
symmetric_eigen <- function(matrix, count = nrow(matrix)) {
  check_overflow(matrix)
  cpp_symmetric_eigen(matrix, min(count, nrow(matrix)), engine_context())
}

# The rule for rank cuts. Returns the `scale` of each feature, which is 0 for a
# constant one, and the eigenpairs of the correlation matrix that remain.
correlation_axes <- function(cov, cut = 1e-12) {
  scale <- sqrt(pmax(diag(cov), 0))
  inverse <- ifelse(scale > 0, 1 / scale, 0)
  axes <- symmetric_eigen(inverse * cov * rep(inverse, each = nrow(cov)))
  kept <- axes$values > cut * axes$values[1]
  list(
    scale = scale, inverse = inverse, values = axes$values[kept],
    vectors = axes$vectors[, kept, drop = FALSE]
  )
}

# A matrix W with W' cov W = I, and a column for each direction that survives
# the rank cut. There is none if nothing varies.
whitening <- function(cov, cut = 1e-12) {
  axes <- correlation_axes(cov, cut)
  axes$inverse * axes$vectors * rep(1 / sqrt(axes$values), each = nrow(cov))
}

# The first `count` eigenpairs of a covariance matrix, or as many as survive the
# rank cut. `rest` has the other values.
principal_axes <- function(cov, count = nrow(cov)) {
  count <- min(count, nrow(cov))
  axes <- symmetric_eigen(cov, count)
  if (count > 0 && axes$values[count] <= 1e-8 * axes$values[1]) {
    # Values this small keep their digits only as singular values of a root.
    axes <- graded_axes(correlation_axes(cov))
    count <- min(count, length(axes$values))
  }
  kept <- seq_along(axes$values) <= count
  list(
    values = axes$values[kept], rest = pmax(axes$values[!kept], 0),
    vectors = axes$vectors[, seq_len(count), drop = FALSE]
  )
}

# Eigenpairs of the covariance, from those of the correlation. Householder steps
# keep small rows accurate if the large ones come first.
graded_axes <- function(axes) {
  if (length(axes$values) == 0) {
    return(axes)
  }
  root <- axes$scale * axes$vectors *
    rep(sqrt(axes$values), each = length(axes$scale))
  rows <- order(-axes$scale)
  factored <- qr(root[rows, , drop = FALSE], LAPACK = TRUE)
  parts <- svd(t(qr.R(factored)), nu = 0)
  vectors <- fast_product(qr.Q(factored), parts$v)
  list(values = parts$d^2, vectors = vectors[order(rows), , drop = FALSE])
}

# NULL leaves the number of components to the method.
check_ncomp <- function(ncomp) {
  if (!is.null(ncomp)) check_count(ncomp, "ncomp")
}

# The number of components to return, when the data have `available`.
settle_ncomp <- function(ncomp, available, default = available) {
  if (available == 0) {
    fail("input", "`x` does not vary under this kernel, so it has no components.")
  }
  if (isTRUE(ncomp > available)) {
    notice(
      "`ncomp` is ", whole_number(ncomp), ", but the features of `x` have only ",
      counted(available, "component"), "."
    )
  }
  as.integer(min(ncomp %||% default, available))
}

# A projection holds components as functions: (features - center) %*% matrix,
# with the features of `basis`. The matrix may be complex. Its columns are named
# by `prefix` and turned to follow the rule for signs; `signs` has the factors.
new_projection <- function(input, basis, center, matrix, prefix) {
  projection <- list(basis = basis, center = center, matrix = matrix)
  signs <- peak_signs(projected_rows(projection, sign_excerpt(input)))
  projection$matrix <- matrix * rep(signs, each = nrow(matrix))
  colnames(projection$matrix) <- paste0(prefix, seq_along(signs))
  c(projection, list(signs = signs))
}

sign_excerpt <- function(input) excerpt_input(input, max(1024, 16 * input$delays))

# For each column, the factor of modulus 1 that makes its peak positive.
peak_signs <- function(values) {
  unlist(lapply(seq_len(ncol(values)), function(j) {
    size <- Mod(values[, j])
    top <- max(0, size, na.rm = TRUE)
    # Round-off must not decide a tie.
    peak <- values[which(size >= (1 - 1e-4) * top)[1], j]
    if (top > 0) Conj(peak) / Mod(peak) else 1
  }))
}

# The components at the rows of `input`, as a plain matrix.
projected_rows <- function(projection, input) {
  along <- function(matrix) {
    feature_rows(input, projection$basis, projection$center, matrix)
  }
  matrix <- projection$matrix
  if (!is.complex(matrix)) {
    return(along(matrix))
  }
  values <- along(cbind(Re(matrix), Im(matrix)))
  real <- seq_len(ncol(matrix))
  values[, real, drop = FALSE] + 1i * values[, -real, drop = FALSE]
}

# `$scores`, which a series that is not in memory has only on request.
held_scores <- function(projection, input) {
  if (scores_have_room(input, ncol(projection$matrix))) component_scores(projection, input)
}

# Scores that exceed the memory limit are left to predict(), as those of chunks are.
scores_have_room <- function(input, count) {
  !is_stored(input) && 8 * row_count(input) * count <= memory_limit
}

# The value of predict().
component_scores <- function(projection, input, newdata = NULL) {
  if (!is.null(newdata)) input <- newdata_input(input, newdata)
  restore_series(projected_rows(projection, input), input$series)
}

# Positions among the components `names`, given as such or by name. NULL is all.
check_components <- function(which, names, name) {
  if (is.character(which) && length(which) > 0 && all(which %in% names)) {
    return(match(which, names))
  }
  check_count(which %||% seq_along(names), name, max = length(names), single = FALSE)
}

# About `count` points spread over time, as an input.
spread_input <- function(input, count) {
  input <- excerpt_input(input, max(2^16, 4 * count * input$delays), pieces = 64)
  if (input$points <= count) {
    return(input)
  }
  separate_points(input, point_rows(input)[scattered(count, input$points)])
}

# About `count` of the numbers from 1 to `size`, in order. Steps of the golden ratio
# spread evenly, and fall in with no period of a series.
scattered <- function(count, size) {
  sort(unique(1 + floor((seq_len(count) * 0.618033988749895) %% 1 * size)))
}

# The points at `rows`, as an input in which each is a run.
separate_points <- function(input, rows) {
  taken <- as.vector(outer((1 - input$delays):0, rows, "+"))
  series <- bare_series(
    input$series$values[taken, , drop = FALSE], rep(input$delays, length(rows)),
    input$series
  )
  new_input(series, input$kernel, input$delays)
}

# The time of each row, were the runs laid end to end with `gap` times between.
padded_times <- function(runs, gap) {
  check_memory(8 * (sum(runs) + as.double(gap) * length(runs)), "This lag", "Use a shorter one.")
  seq_len(sum(runs)) + rep.int((seq_along(runs) - 1L) * as.integer(gap), runs)
}
