# Chooses the bandwidth, the ridge and the components of a nonlinear separation.
#
# Were the sources independent Markov chains that determine the observation, the
# log-likelihood would be, up to a constant, the sum of their serial informations
# less the information between them. The merit of a set of components is that,
# with a double weight on the second part, less a penalty if they fold distant
# observations onto each other.

# Returns a solution for `input`, with its `chosen` components.
search_sources <- function(input, lag, count, settings, with_linear) {
  excerpt <- excerpt_input(input, max(1e4, 32 * (max(lag) + input$delays)))
  if (excerpt$points < min(input$points, 1000)) excerpt <- held_input(input)
  judge <- source_judge(excerpt, lag)
  # A width of Inf stands for the linear kernel.
  solve <- function(width, input) {
    solutions <- if (is.infinite(width)) {
      list(linear_sources(input, lag, count, settings))
    } else {
      input$kernel <- widen_kernel(input$kernel, width)
      ridge_solutions(input, lag, count, settings)
    }
    lapply(solutions, c, width = width)
  }
  automatic <- !identical(widen_kernel(input$kernel, 2), input$kernel)
  widths <- c(if (with_linear) Inf, if (automatic) c(4, 1, 0.3) else 1)
  best <- NULL
  whole <- excerpt$points == input$points
  if (length(widths) > 1 || whole) {
    best <- best_solution(do.call(c, lapply(widths, solve, excerpt)), judge, count)
  }
  if (whole) {
    best$input <- replace(input, "kernel", list(best$input$kernel))
    return(best)
  }
  best_solution(solve(best$width %||% 1, input), judge, count)
}

# A solution for each of five ridges. A ridge only picks the subspace: the
# rotation within it is free of bias.
ridge_solutions <- function(input, lag, count, settings) {
  settings$tol <- settings$tol %||% 1e-5
  settings$rank <- settings$rank %||% as.integer(max(default_rank, 2 * count))
  fit <- separation_operators(input, lag, settings)
  axes <- symmetric_eigen(fit$moments[[1]]$head$cov)
  settle_ncomp(NULL, sum(axes$values > 0))
  whole <- new_solution(fit, axes$vectors)
  lapply(axes$values[1] * 10^-c(2, 4, 6, 8, 10), function(ridge) {
    kept <- which(axes$values > ridge / 30)
    shrink <- 1 / sqrt(axes$values[kept] + ridge)
    weights <- tcrossprod(shrink)
    part <- whole
    part$ridge <- ridge
    part$matrix <- axes$vectors[, kept, drop = FALSE] * rep(shrink, each = length(axes$values))
    part$operators <- lapply(whole$operators, function(a) a[kept, kept] * weights)
    span <- strongest_directions(part$operators, max(24, 2 * count))
    span <- span %*% whitening(crossprod(span, axes$values[kept] * shrink^2 * span))
    diagonalise(restrict_solution(part, span), 1e-7)
  })
}

# What judging needs: the excerpt's `rows` with their `times`, a `pool` of them
# with `queries` among it, and the squared `distances` in the feature space from
# each query to the pool, scaled to a mean of 1.
source_judge <- function(excerpt, lag) {
  rows <- point_rows(excerpt)
  times <- padded_times(excerpt$series$runs, max(lag))[rows]
  pool <- scattered(800, length(rows))
  queries <- seq(1, length(pool), by = 1 + length(pool) %/% 300)
  points <- input_points(excerpt, rows[pool])
  spec <- kernel_spec(excerpt, choose_origin(excerpt))
  own <- run_engine(cpp_kernel_diagonal, spec, points)
  gram <- run_engine(cpp_gram, spec, points[queries, , drop = FALSE], points)
  distances <- pmax(outer(own[queries], own, "+") - 2 * gram, 0)
  # Neighbours in time are close whatever the components.
  gaps <- abs(outer(times[pool[queries]], times[pool], "-"))
  judge <- list(
    excerpt = excerpt, rows = rows, times = times, pool = pool, queries = queries,
    lag = unique(lag[ceiling(length(lag) * c(0.01, 0.15, 0.3, 0.6, 1))]),
    distances = distances / max(mean(distances), 1e-300),
    barred = 1e100 * (gaps <= min(12, length(rows) / 20))
  )
  judge$least <- neighbour_cost(judge, -distances)
  judge
}

# How far each query is from the member of the pool of most `closeness`. The
# logarithm also sees folds in a thin direction.
neighbour_cost <- function(judge, closeness) {
  nearest <- max.col(closeness - judge$barred, "first")
  distances <- judge$distances[cbind(seq_along(nearest), nearest)]
  4 * mean(distances) + mean(log(distances + 1e-6)) / 8
}

# `values` has the components at the pool.
folding_penalty <- function(judge, values) {
  closeness <- fast_product(
    cbind(values[judge$queries, , drop = FALSE], 1),
    rbind(2 * t(values), -rowSums(values^2))
  )
  neighbour_cost(judge, closeness) - judge$least
}

# The best sets of `count` components by their information, from a beam search:
# a matrix `sets` with a row each, and their `merits`.
promising_sets <- function(information, count, beam = 24) {
  sets <- matrix(0L, 1, 0)
  merits <- 0
  size <- length(information$serial)
  for (step in seq_len(count)) {
    members <- matrix(0, size, nrow(sets))
    members[cbind(as.vector(sets), as.vector(row(sets)))] <- 1
    gains <- information$serial - 2 * information$mutual %*% members
    totals <- ifelse(members > 0, -Inf, gains + rep(merits, each = size))
    best <- utils::head(order(-totals), min(step * beam, sum(members == 0)))
    grown <- cbind(sets[col(totals)[best], , drop = FALSE], row(totals)[best])
    grown <- matrix(grown[order(row(grown), grown)], ncol = step, byrow = TRUE)
    kept <- utils::head(which(!duplicated(grown)), beam)
    sets <- grown[kept, , drop = FALSE]
    merits <- totals[best[kept]]
  }
  list(sets = sets, merits = merits)
}

# The solution with the set of most merit, as its `chosen`. The penalty is costly
# and not negative, so sets are tried by falling information until none can win,
# or 200 have been.
best_solution <- function(solutions, judge, count) {
  sizes <- vapply(solutions, function(solution) ncol(solution$matrix), 0L)
  count <- min(count, max(sizes))
  entries <- do.call(c, lapply(solutions[sizes >= count], rate_solution, judge, count))
  merits <- lapply(entries, `[[`, "merits")
  owner <- rep(seq_along(entries), lengths(merits))
  place <- sequence(lengths(merits))
  merits <- unlist(merits)
  best <- list(merit = -Inf)
  for (i in utils::head(order(-merits), 200)) {
    if (merits[i] <= best$merit) break
    entry <- entries[[owner[i]]]
    set <- entry$sets[place[i], ]
    merit <- merits[i] - max(folding_penalty(judge, entry$pool[, set, drop = FALSE]), 0)
    if (merit > best$merit) best <- list(merit = merit, owner = owner[i], set = set)
  }
  c(entries[[best$owner]]$solution, list(chosen = best$set))
}

# A list of entries: the `solution`, or a purer one, with its promising_sets() and
# its components at the `pool`.
rate_solution <- function(solution, judge, count) {
  excerpt <- judge$excerpt
  excerpt$kernel <- solution$input$kernel
  values <- feature_rows(
    excerpt, solution$basis, solution$moments[[1]]$head$mean, solution$matrix
  )[judge$rows, , drop = FALSE]
  bins <- max(2, min(12, floor(sqrt(nrow(values) / 8))))
  rate <- function(solution, values) {
    information <- cpp_binned_information(values, judge$times, judge$lag, bins)
    entry <- promising_sets(information, count)
    c(entry, list(solution = solution, pool = values[judge$pool, , drop = FALSE]))
  }
  entries <- list(rate(solution, values))
  if (is_linear(excerpt)) {
    # A nonlinear solution has to beat the linear one by more than noise.
    entries[[1]]$merits <- entries[[1]]$merits + 0.05
    return(entries)
  }
  for (stage in seq_len(min(count - 1, 3))) {
    span <- pure_directions(values, entries[[stage]]$sets[1, stage])
    if (ncol(span) < count || ncol(span) == ncol(values)) break
    solution <- diagonalise(restrict_solution(solution, span), 1e-7)
    values <- fast_product(values, span %*% solution$turn)
    entries[[stage + 1]] <- rate(solution, values)
  }
  entries
}

# A power of one source may have the autocorrelations of another source, and then
# no rotation parts the two. These are the directions among the white `values` that
# are not mostly functions of the column `source`, with that column itself.
pure_directions <- function(values, source) {
  own <- values[, source]
  knots <- stats::quantile(own, stats::pnorm(seq(-2.5, 2.5, 0.5)), names = FALSE)
  spline <- cbind(own, abs(outer(own, knots, "-")))
  spline <- without_means(spline)
  explained <- crossprod(whitening(crossprod(spline)), fast_product(t(spline), values))
  explained[, source] <- 0
  axes <- symmetric_eigen(crossprod(explained) / length(own))
  axes$vectors[, axes$values < 0.5, drop = FALSE]
}
