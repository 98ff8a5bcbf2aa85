# The moments at one lag, of the pairs (head at t, tail at t + lag):
#   lag, n   the lag and the number of pairs
#   cross    the centred mean of f(tail) f(head)', tail by head
#   head, tail, each with
#     mean, cov      the mean and the centred covariance of the features
#     residual       the mean of k(x, x) - |f(x)|^2
#     root.residual  the mean of its square root
#     variance       the trace of `cov`, plus `residual`
#     peak           the largest k(x, x)
# Means divide by n.

# One pass over the series; the result has the moments of each of `lags`, which
# increase and may be negative. `inputs` and `bases` are lists: of one for an
# autocovariance, or of the head's and the tail's, whose runs must agree.
#
# With `breaks`, the result has such a list for each stretch of rows between two
# breaks (0 is the start), by the row of the head. With `norms`, each matrix is
# replaced by its squared norm.
lagged_moments <- function(inputs, bases, lags, breaks = NULL, norms = FALSE) {
  ranks <- vapply(bases, basis_rank, 0L)
  parts <- max(1, length(breaks) - 1)
  check_memory(
    moment_bytes(max(ranks), length(lags) * parts),
    paste0("Rank ", max(ranks), " at ", counted(length(lags), "lag")),
    "Ask for fewer lags or a lower `rank`."
  )
  cuts <- breaks %||% c(0, row_count(inputs[[1]]))
  if (is_stored(inputs[[1]])) {
    moments <- chunked_moments(inputs, bases, lags, cuts)
    if (norms) moments <- lapply(moments, lapply, moment_norms)
  } else {
    sides <- Map(engine_side, inputs, bases)
    moments <- run_engine(
      cpp_moments, sides[[1]], if (length(sides) > 1) sides[[2]], lags, cuts, norms
    )
  }
  for (part in moments) {
    check_overflow(vapply(part, function(at) {
      at$head$variance^2 + at$tail$variance^2
    }, 0))
  }
  if (is.null(breaks)) moments[[1]] else moments
}

moment_norms <- function(moments) {
  moments$cross <- sum(moments$cross^2)
  for (side in c("head", "tail")) moments[[side]]$cov <- sum(moments[[side]]$cov^2)
  moments
}

moment_bytes <- function(rank, lags) 8 * (rank + 8)^2 * (4 * lags + 4)

check_overflow <- function(values) {
  if (!all(is.finite(values))) {
    fail(
      "input", "The kernel overflows on these data.",
      hint = "Rescale the series, or use a bounded kernel."
    )
  }
}

# Moments under bases that meet their goals on every row. A basis is frozen while
# moments are summed, so one that falls short is extended and the pass repeated.
# Returns the `bases`, the `moments` and, with `breaks`, their `parts` by stretch.
fit_moments <- function(inputs, bases, goals, lags, norms = FALSE, breaks = NULL) {
  for (round in 1:5) {
    moments <- parts <- lagged_moments(inputs, bases, lags, breaks, norms)
    if (!is.null(breaks)) {
      moments <- lapply(seq_along(lags), function(h) merge_moments(lapply(parts, `[[`, h)))
    }
    widest <- moments[[which.max(vapply(moments, `[[`, 0, "n"))]]
    if (round == 5) break
    coverage <- list(widest$head, widest$tail)[seq_along(inputs)]
    refined <- Map(refine_basis, inputs, bases, coverage, goals)
    if (identical(lapply(refined, basis_rank), lapply(bases, basis_rank))) break
    bases <- refined
  }
  list(bases = bases, moments = moments, parts = if (!is.null(breaks)) parts)
}

# fit_moments() for one series, from the user's settings. Returns the `basis`,
# the `moments` and the `parts`.
fit_operators <- function(input, lags, settings, center = TRUE, breaks = NULL) {
  goal <- basis_goal(settings, input)
  if (settings$method == "auto" && input$points <= 1000) {
    # Even full rank is cheap here.
    goal$rank <- min(settings$rank %||% input$points, input$points)
    goal$knee <- Inf
  }
  goal$most <- settings$rank %||% max(goal$rank, default_rank)
  origin <- if (center) choose_origin(input)
  if (goal$exact) {
    goal$most <- max_rank
    check_exact_size(input, goal, origin, length(lags))
  }
  basis <- initial_basis(input, goal, origin)
  fit <- fit_moments(list(input), list(basis), list(goal), lags, breaks = breaks)
  list(basis = fit$bases[[1]], moments = fit$moments, parts = fit$parts)
}

# The rank is unknown in advance, so the Cholesky factor is taken at full rank.
# The moments at full rank are allowed for only if a trial finds no low rank.
check_exact_size <- function(input, goal, origin, lags) {
  if (!is.null(natural_basis(input, goal$most))) {
    return()
  }
  points <- input$points
  what <- paste0("`method = \"exact\"` on ", counted(points, "point"))
  check_memory(8 * as.double(points)^2, what, lowrank_hint)
  bytes <- moment_bytes(points, lags)
  if (bytes > memory_limit) {
    goal$rank <- 768L
    sample <- initial_sample(input, 1024L)
    trial <- grow_basis(input, empty_basis(input, origin), sample, goal)
    if (!trial$converged) check_memory(bytes, what, lowrank_hint)
  }
}

# C_n(lag) in the basis.
operator_matrix <- function(moments, center) {
  if (center) {
    return(moments$cross)
  }
  moments$cross + tcrossprod(moments$tail$mean, moments$head$mean)
}

# A bound on the Hilbert-Schmidt distance between the exact operator C and its
# projection onto the bases. With Q the projection onto what a basis leaves out,
# the squared distance is |Q C|^2 + |(I - Q) C Q|^2. By Cauchy-Schwarz |Q C|^2 is
# at most the tail's mean residual times the head's largest eigenvalue. By the
# triangle inequality |Q C| is also at most the tail's mean root residual times
# the head's longest feature vector, which is better when few points are missed.
#
# `head` and `tail` are sides of the moments, with `top` bounding the largest
# eigenvalue within the basis. All may hold one value per lag.
approximation_error <- function(head, tail, center) {
  reach <- if (center) 4 else 1
  outside <- function(side, other, top) {
    pmin(side$residual * top, reach * other$peak * side$root.residual^2)
  }
  sqrt(
    outside(tail, head, head$top + head$residual) + outside(head, tail, tail$top)
  )
}

# approximation_error() of the moments at one lag. If update() `padded` them, their
# rows were projected onto different bases, and the three parts of the error are no
# longer orthogonal.
certify <- function(moments, center) {
  with_top <- function(side) {
    side$top <- sqrt(sum(side$cov^2)) + if (center) 0 else sum(side$mean^2)
    side
  }
  head <- with_top(moments$head)
  tail <- with_top(moments$tail)
  if (!isTRUE(moments$padded)) {
    return(approximation_error(head, tail, center))
  }
  sqrt(tail$residual * head$top) + sqrt(head$residual * tail$top) +
    sqrt(head$residual * tail$residual)
}
