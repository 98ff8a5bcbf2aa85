# Squared Hilbert-Schmidt norms of the centred operators at consecutive `lags`,
# by the cheaper of two routes. `inputs` is a list of one input, or of the
# head's and the tail's. The result has, with one value per lag,
#   n                  the number of pairs
#   cross, head, tail  the norms of C(lag) and of each side's covariance
#   lower, upper       lists of the same three, which enclose the exact ones
#   error              the certified error of the operator
#   traces             for the head and the tail, n times the variance
#   plain              the three norms, even if `unbiased`
# and the `bases`, which are NULL after the exact sweep. With `unbiased` the
# three norms are U-statistics, and the enclosure is that of the plain ones. If the
# `route` is `projected`, the norms are those of the features in place of the kernel's.
lagged_norms <- function(inputs, lags, settings, unbiased = FALSE,
                         route = choose_route(inputs, settings)) {
  rank <- max(0L, vapply(route$bases, basis_rank, 0L))
  size <- max(8, min(128, 2^28 %/% (rank + 8)^2 %/% 8))
  batches <- in_blocks(lags, size)
  progress <- engine_context()$progress
  parts <- vector("list", length(batches))
  for (i in seq_along(batches)) {
    if (is.null(route$bases)) {
      parts[[i]] <- swept_sums(inputs, batches[[i]], route$line)
    } else {
      # The first batch settles the bases.
      fit <- fit_moments(inputs, route$bases, route$goals, batches[[i]], TRUE)
      route$bases <- fit$bases
      route$goals <- Map(function(goal, basis) {
        goal$rank <- basis_rank(basis)
        goal
      }, route$goals, fit$bases)
      if (isTRUE(route$projected)) fit$moments <- lapply(fit$moments, without_residuals)
      parts[[i]] <- low_rank_sums(inputs, fit, unbiased)
    }
    if (i < length(batches)) progress(i / length(batches))
  }
  sums <- join_lags(parts)
  norms <- if (unbiased) unbiased_norms(sums) else sums$norms
  c(
    norms, sums[c("n", "lower", "upper", "error", "traces")],
    list(plain = sums$norms, bases = route$bases)
  )
}

# Concatenates the vectors in nested lists of one shape.
join_lags <- function(parts) {
  if (length(parts) == 1) {
    return(parts[[1]])
  }
  if (!is.list(parts[[1]])) {
    return(unlist(parts))
  }
  fields <- stats::setNames(nm = names(parts[[1]]))
  lapply(fields, function(field) join_lags(lapply(parts, `[[`, field)))
}

max_sweep <- 5e5

# The `bases` and their `goals`, or for exact norms only the `line` from line_type().
choose_route <- function(inputs, settings) {
  points <- max(vapply(inputs, `[[`, 0, "points"))
  # With few columns the aim for an ACF is 1e-4, which heavy tails make costly:
  # the basis may grow larger, and the sweep stays the cheaper route for longer.
  few <- all(vapply(inputs, point_dimension, 0L) <= 3)
  line <- if (settings$method != "lowrank") line_type(inputs) else ""
  # Up to about this rank, moments cost less than the exact norms.
  even <- min(floor(max(sqrt(points), points / 150)), if (nzchar(line)) 96)
  exact <- settings$method == "exact"
  may_sweep <- exact || nzchar(line) ||
    (settings$method == "auto" && points <= if (few) 6e4 else 2e4)
  if ((may_sweep && even < 20) || line == "distance") {
    return(list(line = line))
  }
  goals <- lapply(inputs, function(input) {
    goal <- basis_goal(settings, input)
    if (few && is.finite(goal$knee)) {
      goal$knee <- goal$knee * 0.4 * (1 + point_dimension(input))
      goal$rank <- min(2L * default_rank, input$points)
    }
    if (may_sweep) goal$rank <- min(goal$rank, even)
    goal
  })
  bases <- Map(function(input, goal) {
    if (exact) {
      natural_basis(input, goal$rank)
    } else {
      initial_basis(input, goal, choose_origin(input, always = TRUE))
    }
  }, inputs, goals)
  short <- function(basis) is.null(basis) || isFALSE(basis$converged)
  if (may_sweep && any(vapply(bases, short, NA))) {
    return(list(line = line))
  }
  list(bases = bases, goals = goals)
}

# The distance and the Laplace kernel on one number have exact norms in time n log n.
# Returns the type that all inputs have, or "". A lag cannot be interrupted, which limits n.
line_type <- function(inputs) {
  types <- vapply(inputs, function(input) {
    leaves <- kernel_leaves(input$kernel)
    type <- leaf_formula(leaves[[1]])
    single <- type %in% c("distance", "laplace") && length(leaves) == 1 && input$delays == 1 &&
      length(used_columns(input$kernel, input$series)) == 1
    if (single && row_count(input) <= 5e6) type else ""
  }, "")
  if (all(types == "distance")) {
    return("distance")
  }
  if (all(types == "laplace") && all(vapply(inputs, sorts_well, NA))) "laplace" else ""
}

# Sorting pays on a long series. Its sums are centred last, so they would lose their digits
# if most kernel values were near the largest.
sorts_well <- function(input) {
  if (input$points <= 1000 || is_stored(input)) {
    return(FALSE)
  }
  points <- input_points(input, spread_points(input, 64))
  gram <- run_engine(cpp_gram, kernel_spec(input), points, points)
  mean(gram) < 0.9 * gram[1]
}

swept_sums <- function(inputs, lags, type) {
  points <- max(vapply(inputs, `[[`, 0, "points"))
  line <- nzchar(type)
  if (points > max_sweep && !line) {
    fail(
      "limit", "`method = \"exact\"` takes quadratic time, and ",
      counted(points, "point"), " are above its limit of ",
      whole_number(max_sweep), ".",
      hint = lowrank_hint
    )
  }
  width <- sum(vapply(inputs, point_dimension, 0L))
  # Runs are laid out a whole lag apart.
  times <- points + length(inputs[[1]]$series$runs) * as.double(max(abs(lags)))
  check_memory(8 * times * (width + 2 * length(lags) * !line), "The exact sweep", lowrank_hint)
  sides <- lapply(inputs, function(input) {
    engine_side(held_input(input), list(origin = choose_origin(input, always = TRUE)))
  })
  tail <- if (length(sides) > 1) sides[[2]]
  sums <- if (line) {
    run_engine(cpp_line_norms, sides[[1]], tail, lags[1], length(lags), type == "laplace")
  } else {
    run_engine(cpp_sweep, sides[[1]], tail, lags[1], length(lags))
  }
  check_overflow(unlist(sums, use.names = FALSE))
  norms <- lapply(sums$all, function(total) pmax.int(total, 0) / sums$n^2)
  list(
    n = sums$n, norms = norms, lower = norms, upper = norms,
    error = numeric(length(lags)), diagonal = sums$diagonal,
    traces = list(head = sums$head.trace, tail = sums$tail.trace)
  )
}

# The U-statistic leaves out the diagonals of the Gram matrices. In terms of the
# doubly centred K and L, with D the sum of K * L over the diagonal, it is
#   (sum(K * L) - n D / (n - 2) + tr(K) tr(L) / ((n - 1) (n - 2))) / (n (n - 3)).
unbiased_norms <- function(sums) {
  n <- ifelse(sums$n > 3, sums$n, NA)
  head <- sums$traces$head
  tail <- sums$traces$tail
  Map(function(norm, diagonal, traces) {
    (n^2 * norm - n * diagonal / (n - 2) + traces / ((n - 1) * (n - 2))) /
      (n * (n - 3))
  }, sums$norms, sums$diagonal, list(head * tail, head^2, tail^2))
}

# The normalised norm, which is 0 if a side is constant. An unbiased norm may be
# negative, and keeps its sign.
normalise <- function(cross, head, tail) {
  scale <- sqrt(pmax.int(head, 0)) * sqrt(pmax.int(tail, 0))
  replace(sign(cross) * sqrt(pmin.int(abs(cross) / scale, 1)), scale == 0, 0)
}
