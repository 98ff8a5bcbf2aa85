# A basis spans part of the feature space:
#   pivots        r points, a row each
#   coefficients  W, so that the features of x are k(x, pivots) %*% W
#   complete      whether it is known to span every point
#   origin        see kernel_spec()

max_rank <- 5000L
default_rank <- 256L
default_tol <- 2e-4

lowrank_hint <- "Use `method = \"lowrank\"`, whose error is certified and set by `tol`."

# The arguments that every fitting function shares.
engine_settings <- function(method, tol, rank) {
  list(
    method = check_choice(method, "method", c("auto", "exact", "lowrank")),
    tol = if (!is.null(tol)) check_fraction(tol, "tol"),
    rank = if (!is.null(rank)) check_count(rank, "rank")
  )
}

sets_accuracy <- function(settings) {
  settings$method == "exact" || !is.null(settings$rank %||% settings$tol)
}

# When to stop adding pivots: see BasisGoal in src/core/basis.h. What the user
# gives is used as given. The default tolerance is relaxed as the rank grows, the
# sooner the longer the series, since error from sampling soon dwarfs it.
basis_goal <- function(settings, input) {
  points <- input$points
  if (settings$method == "exact") {
    return(list(tol = 0, knee = Inf, loosest = 0, rank = points, exact = TRUE))
  }
  given <- !is.null(settings$tol) || !is.null(settings$rank)
  cap <- if (is.null(settings$tol)) default_rank else 4L * default_rank
  rank <- min(settings$rank %||% cap, points)
  if (rank > max_rank) {
    fail(
      "limit", "`rank` is ", whole_number(settings$rank),
      ", above the limit of ", whole_number(max_rank), "."
    )
  }
  list(
    tol = settings$tol %||% default_tol,
    knee = if (given) Inf else 20 * max(1, 1e6 / points)^0.25,
    loosest = 0.05, rank = rank, exact = FALSE
  )
}

empty_basis <- function(input, origin = NULL) {
  list(
    pivots = matrix(0, 0, point_dimension(input)),
    coefficients = matrix(0, 0, 0), complete = FALSE, origin = origin
  )
}

basis_rank <- function(basis) nrow(basis$pivots)

# The linear kernel has the columns as its features, and the delta kernel on one
# factor has the indicators of its levels. NULL for other kernels, and where the
# rank would exceed `most`.
natural_basis <- function(input, most) {
  terms <- kernel_terms(input$kernel)
  if (length(terms) > 1 || length(terms[[1]]$leaves) > 1) {
    return(NULL)
  }
  series <- input$series
  leaf <- terms[[1]]$leaves[[1]]
  columns <- leaf_columns(leaf, input$kernel, series)
  places <- delayed_columns(columns, input)
  numeric <- all(series$columns$kinds[columns] == "numeric")
  entries <- if (leaf$type == "linear" && numeric) {
    cbind(seq_along(places), places, 1)
  } else if (leaf$type == "delta" && length(places) == 1 && !numeric) {
    levels <- series$columns$levels[[columns]]
    present <- which(is_stored(input) | tabulate(series$values[, columns], length(levels)) > 0)
    cbind(seq_along(present), places, present)
  }
  rank <- NROW(entries)
  if (rank == 0 || rank > most) {
    return(NULL)
  }
  pivots <- matrix(0, rank, point_dimension(input))
  pivots[entries[, 1:2, drop = FALSE]] <- entries[, 3]
  list(
    pivots = pivots, coefficients = diag(1 / sqrt(terms[[1]]$weight), rank),
    complete = TRUE, origin = NULL
  )
}

# Linear and distance terms lose their digits on data far from zero. Centred
# results do not depend on their origin, which is then moved to the data.
choose_origin <- function(input, always = FALSE) {
  if (!any(vapply(kernel_terms(input$kernel), is_movable, NA))) {
    return(NULL)
  }
  input <- input$stored$sample %||% input
  values <- input$series$values[cpp_spread_rows(input, 33L), , drop = FALSE]
  sorted <- matrix(values[order(col(values), values)], nrow(values))
  center <- sorted[(nrow(values) + 1) %/% 2, ]
  spread <- colMeans(abs(values - rep(center, each = nrow(values))))
  if (always || any(abs(center) > 100 * spread, na.rm = TRUE)) center
}

# Adds pivots from a weighted sample. `$converged` says whether it met the goal.
grow_basis <- function(input, basis, sample, goal, variance = 0) {
  grown <- run_engine(
    cpp_grow_basis, kernel_spec(input, basis$origin), basis, sample, goal,
    variance
  )
  c(grown$basis, list(origin = basis$origin, converged = grown$converged))
}

sample_points <- function(input, goal) {
  if (goal$exact) {
    return(input$points)
  }
  # Few points for each pivot flatter a basis, and a larger sample is far cheaper
  # than a pass that has to be repeated.
  as.integer(min(max(4096, 16 * goal$rank, input$points / 40), 20000))
}

# A list of `points` and their `weights`: see src/core/sampling.h.
initial_sample <- function(input, size) {
  if (!is_stored(input)) {
    return(cpp_initial_sample(input, size, engine_context()))
  }
  own <- input$stored$sample
  if (size >= input$points && own$points < input$points) {
    return(initial_sample(held_input(input), size))
  }
  sample <- initial_sample(own, size)
  sample$weights <- pmax(1, sample$weights * input$points / own$points)
  extremes <- input$stored$extremes
  join_samples(sample, list(points = extremes, weights = rep(1, nrow(extremes))))
}

join_samples <- function(a, b) {
  list(points = rbind(a$points, b$points), weights = c(a$weights, b$weights))
}

residual_sample <- function(input, ..., basis, rate) {
  if (is_stored(input)) {
    return(over_windows(input, residual_sample, basis = basis, rate = rate, combine = join_samples))
  }
  run_engine(cpp_residual_sample, engine_side(input, basis), rate)
}

# A first basis, from a sample. fit_moments() checks it on every row.
initial_basis <- function(input, goal, origin = NULL) {
  natural <- natural_basis(input, min(goal$most %||% goal$rank, max_rank))
  if (!is.null(natural)) {
    return(c(natural, converged = TRUE))
  }
  grow <- function(basis, size, rank) {
    goal$rank <- rank
    grow_basis(input, basis, initial_sample(input, size), goal)
  }
  # A small sample will do for a small basis.
  basis <- empty_basis(input, origin)
  if (!goal$exact && input$points > 4096) {
    basis <- grow(basis, 4096L, min(goal$rank, 32L))
    if (basis$converged || basis_rank(basis) == goal$rank) {
      return(basis)
    }
  }
  grow(basis, sample_points(input, goal), goal$rank)
}

# Whether the basis misses only round-off of one `side` of the moments.
is_spanned <- function(side) {
  side$residual <= 1e-13 * (side$variance + sum(side$mean^2))
}

# `coverage` is one side of the moments at some lag. The basis comes back
# unchanged if it is within twice its tolerance, or cannot be improved.
refine_basis <- function(input, basis, coverage, goal) {
  rank <- basis_rank(basis)
  if (rank >= goal$rank || is_spanned(coverage) ||
        cpp_shortfall(coverage, goal, rank) <= 2) {
    return(basis)
  }
  rate <- sample_points(input, goal) / (coverage$root.residual * input$points)
  sample <- residual_sample(input, basis = basis, rate = rate)
  if (length(sample$weights) == 0) {
    return(basis)
  }
  # The sample leaves out the points that are covered already.
  covered <- list(
    points = rbind(basis$pivots, sample$points)[1, ],
    weights = max(0, input$points - sum(sample$weights))
  )
  sample <- join_samples(sample, covered)
  grow_basis(input, basis, sample, goal, coverage$variance)
}

# (features - center) %*% projection at rows `first` to `last` of the input's
# series, with NA where there is no point. Only the result is held in memory, so
# a second pass over a long series asks for one block of rows after another.
feature_rows <- function(input, basis, center = NULL, projection = NULL,
                         first = 1L, last = row_count(input)) {
  rank <- basis_rank(basis)
  check_memory(
    8 * (last - first + 1) * as.double(ncol(projection) %||% rank),
    "The result", "Ask for fewer rows at a time."
  )
  if (is_stored(input)) {
    return(do.call(rbind, over_windows(
      input, window_features, basis, center, projection,
      from = first - 1, to = last
    )))
  }
  run_engine(
    cpp_features, engine_side(input, basis), first, last,
    center %||% numeric(rank), projection %||% matrix(0, 0, 0)
  )
}

window_features <- function(window, from, to, offset, ...) {
  list(feature_rows(window, ..., first = from - offset + 1, last = to - offset))
}
