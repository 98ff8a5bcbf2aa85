# Weighs the candidates of R/cme-search.R. Those that count are the members.

are_linear <- function(candidates) {
  vapply(candidates, function(candidate) is.null(candidate$kernel), NA)
}

# Keeps the shortest states, and the linear models alone, unless the others are
# clearly better. The longer the series, the more evidence that takes.
simplest_candidates <- function(candidates, pairs) {
  margin <- max(0.1, 1.5 * (log(pairs) - 4))
  scores <- vapply(candidates, best_score, 0)
  reach <- vapply(candidates, `[[`, 0, "reach")
  good <- scores <= min(scores) + margin
  kept <- reach <= min(reach[good])
  linear <- are_linear(candidates)
  candidates[kept & (linear | !any(good & kept & linear))]
}

# The candidates that count, each with `weights` shaped like its scores. At most
# `most` have a kernel, and with `single` only one penalty of one candidate counts.
weigh_candidates <- function(candidates, pairs, most, single) {
  sizes <- vapply(candidates, function(candidate) nrow(candidate$scores), 0)
  owner <- rep(seq_along(candidates), sizes)
  scores <- do.call(rbind, lapply(candidates, `[[`, "scores"))
  weights <- if (single) {
    (row(scores) == which.min(rowSums(scores))) * 1
  } else {
    # Far flatter than a likelihood: the models are all wrong, and errors offset.
    temperature <- max(8, pairs / 250)
    exp((rep(apply(scores, 2, min), each = nrow(scores)) - scores) / temperature)
  }
  totals <- rowsum(rowSums(weights), owner)[, 1]
  linear <- are_linear(candidates)
  dropped <- !linear & rank(-totals * !linear, ties.method = "first") > most
  weights[dropped[owner], ] <- 0
  weights[which(!dropped[owner])[1], colSums(weights) == 0] <- 1
  weights[weights < 0.05 * rep(apply(weights, 2, max), each = nrow(weights))] <- 0
  weights <- weights / rep(colSums(weights), each = nrow(weights))
  counts <- rowSums(weights) > 0
  members <- lapply(unique(owner[counts]), function(i) {
    member <- candidates[[i]]
    own <- counts[owner == i]
    member$penalties <- member$penalties[own]
    member$scores <- member$scores[own, , drop = FALSE]
    member$weights <- weights[owner == i & counts, , drop = FALSE]
    member
  })
  members[order(-vapply(members, function(member) sum(member$weights), 0))]
}

# The `members` of the average on the `transforms` of a series in memory, with its
# held-out `errors` on the pairs of a `trial`.
tune_members <- function(series, layout, transforms, lag, plan) {
  work <- working_frame(series, layout, transforms, lag)
  candidates <- all_candidates(work, layout, transforms, plan)
  compared <- length(pair_rows(work, max(vapply(candidates, `[[`, 0, "reach"))))
  members <- weigh_candidates(
    simplest_candidates(candidates, compared), compared, plan$most, plan$single
  )
  trial <- new_trial(work, layout, max(vapply(members, `[[`, 0, "reach")), plan)
  errors <- 0
  for (member in members) {
    parts <- held_out_errors(trial, member)
    for (i in seq_along(parts)) {
      errors <- errors + parts[[i]] * rep(member$weights[i, layout$blocks], each = nrow(parts[[i]]))
    }
  }
  list(members = members, errors = errors, trial = trial, transforms = transforms)
}
