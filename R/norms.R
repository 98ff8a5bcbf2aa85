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
# three norms are U-statistics, and the enclosure is that of the plain ones.
lagged_norms <- function(inputs, lags, settings, unbiased = FALSE) {
  route <- choose_route(inputs, settings)
  rank <- max(0L, vapply(route$bases, basis_rank, 0L))
  size <- max(8, min(128, 2^28 %/% (rank + 8)^2 %/% 8))
  batches <- lapply(seq.int(1, length(lags), size), function(first) {
    lags[first:min(first + size - 1, length(lags))]
  })
  progress <- engine_context()$progress
  parts <- vector("list", length(batches))
  for (i in seq_along(batches)) {
    if (is.null(route$bases)) {
      parts[[i]] <- swept_sums(inputs, batches[[i]])
    } else {
      # The first batch settles the bases.
      fit <- fit_moments(inputs, route$bases, route$goals, batches[[i]], TRUE)
      route$bases <- fit$bases
      route$goals <- Map(function(goal, basis) {
        goal$rank <- basis_rank(basis)
        goal
      }, route$goals, fit$bases)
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

# The `bases` and their `goals`, or no bases if the sweep is to be used.
choose_route <- function(inputs, settings) {
  points <- max(vapply(inputs, `[[`, 0, "points"))
  # With few columns the aim for an ACF is 1e-4, which heavy tails make costly:
  # the basis may grow larger, and the sweep stays the cheaper route for longer.
  few <- all(vapply(inputs, point_dimension, 0L) <= 3)
  # Up to about this rank, moments cost less than the sweep.
  even <- floor(max(sqrt(points), points / 150))
  exact <- settings$method == "exact"
  may_sweep <- exact ||
    (settings$method == "auto" && points <= if (few) 6e4 else 2e4)
  if ((may_sweep && even < 20) || (settings$method != "lowrank" && on_a_line(inputs))) {
    return(list(bases = NULL))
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
    return(list(bases = NULL))
  }
  list(bases = bases, goals = goals)
}

# The distance kernel on one number has exact norms in time n log n. A lag cannot be
# interrupted, which limits n.
on_a_line <- function(inputs) {
  all(vapply(inputs, function(input) {
    leaves <- kernel_leaves(input$kernel)
    length(leaves) == 1 && leaves[[1]]$type == "distance" && input$delays == 1 &&
      length(used_columns(input$kernel, input$series)) == 1 && row_count(input) <= 5e6
  }, NA))
}

swept_sums <- function(inputs, lags) {
  points <- max(vapply(inputs, `[[`, 0, "points"))
  line <- on_a_line(inputs)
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
  sums <- run_engine(
    if (line) cpp_line_distances else cpp_sweep,
    sides[[1]], if (length(sides) > 1) sides[[2]], lags[1], length(lags)
  )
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
