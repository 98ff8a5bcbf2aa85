# Lists the regressions that kernel_cme() may average. A candidate has
#   terms            its linear part, with the ridge `linear.penalty`
#   owners           if each column is predicted from its own past alone, the
#                    block of targets that each term serves
#   kernel, delays, basis   its kernel part, if any, with bandwidths times `width`
#   penalties        falling, for the kernel part, or the terms if there is none;
#                    the user's ridges if `given`, else ridges times the pairs
#   center           whether it has a free constant
#   reach            the rows in its state
#   scores           for each penalty (rows) and block of targets: the number of
#                    pairs times the logarithm of the held-out squared error
# A `plan` holds the user's choices: see cme_plan().

delay_grid <- c(1, 2, 3, 4, 6, 9, 13, 18, 26)
width_grid <- 2^(-3:4)
most_terms <- 400

best_score <- function(candidate) min(rowSums(candidate$scores))

best_candidate <- function(candidates) candidates[[which.min(vapply(candidates, best_score, 0))]]

# Older rows are shrunk harder, but for those a season ago.
linear_terms <- function(terms, lags, seasonal = NULL) {
  lagged <- lagged_terms(terms, union(lags, seasonal))
  age <- lagged[, "back"] + 1
  lagged[, "scale"] <- lagged[, "scale"] / sqrt(ifelse(age %in% seasonal, 2, age))
  lagged
}

linear_candidates <- function(trial, terms, orders, seasonal, drift) {
  settings <- expand.grid(
    order = orders, seasonal = c(FALSE, if (length(seasonal) > 0) TRUE),
    center = c(TRUE, if (drift) FALSE), separate = c(FALSE, if (max(trial$blocks) > 1) TRUE)
  )
  penalties <- trial$plan$ridge %||% c(1e7, 300, 50, 10, 2, 0.3, 0.01, 1e-4, 1e-8)
  Map(function(order, with_season, center, separate) {
    own <- if (with_season) seasonal
    lagged <- linear_terms(terms, seq_len(order), own)
    score_candidate(trial, list(
      terms = lagged, penalties = penalties, center = center, order = order, seasonal = own,
      owners = if (separate) match(lagged[, "column"], trial$numbers, max(trial$blocks))
    ))
  }, settings$order, settings$seasonal, settings$center, settings$separate)
}

# `input` has the kernel and the delays.
kernel_candidate <- function(trial, input, width, linear) {
  input$kernel <- widen_kernel(input$kernel, width)
  plan <- trial$plan
  rank <- min(plan$settings$rank %||% Inf, input$points, 100 + input$points %/% 25, 256)
  goal <- list(
    tol = plan$settings$tol %||% 1e-5, knee = Inf, loosest = 0.05, rank = rank, exact = FALSE,
    most = plan$settings$rank %||% max_targets
  )
  candidate <- c(linear, list(
    kernel = input$kernel, delays = input$delays, width = width, center = plan$center,
    basis = initial_basis(input, goal, if (plan$center) choose_origin(input))
  ))
  features <- kernel_features(trial, candidate)
  size <- sum(features^2) / nrow(features)
  candidate$penalties <- plan$ridge %||% (size * 100 * 0.2^(0:13))
  score_candidate(trial, candidate, is.null(plan$ridge), features)
}

# Tries each number of delays, and climbs over the widths from the best of them.
# `linear` gives the linear part for a number of delays.
kernel_candidates <- function(trial, kernel, delays, linear) {
  inputs <- lapply(as.integer(delays), series_input, series = trial$work$series, kernel = kernel)
  tunable <- any(unlist(lapply(kernel_leaves(inputs[[1]]$kernel), `[[`, "tunable")))
  found <- list()
  visit <- function(i, width) {
    key <- paste(i, width)
    if (is.null(found[[key]])) {
      found[[key]] <<- kernel_candidate(trial, inputs[[i]], width, linear(delays[i]))
    }
    best_score(found[[key]])
  }
  climb <- function(i, width) {
    for (factor in c(0.5, 2)) {
      while ((factor * width) %in% width_grid && visit(i, factor * width) < visit(i, width) - 0.1) {
        width <- factor * width
      }
    }
    width
  }
  scores <- numeric()
  for (i in seq_along(delays)) {
    scores[i] <- visit(i, 1)
    if (i >= which.min(scores) + 3 && scores[i] > min(scores) + 30) break
  }
  if (tunable) {
    first <- which.min(scores)
    width <- climb(first, 1)
    near <- setdiff(intersect(c(first + c(-1, 1), order(scores)[2], 1), seq_along(delays)), first)
    scores <- vapply(near, visit, 0, width)
    if (any(scores < visit(first, width))) climb(near[which.min(scores)], width)
  }
  unname(found)
}

# Linear models, and the default kernel added to them.
default_candidates <- function(trial, terms, orders, seasonal, drift) {
  fixed <- !is.null(trial$plan$delays)
  affordable <- orders[orders * nrow(terms) <= most_terms]
  linear <- linear_candidates(
    trial, terms, if (length(affordable) > 0) affordable else min(orders), seasonal, drift
  )
  if (nrow(terms) == 0 || length(trial$rows) < 12) {
    return(linear)
  }
  best <- best_candidate(linear)
  penalty <- if (is.null(trial$plan$ridge)) {
    min(10, best$penalties[which.min(rowSums(best$scores))])
  }
  part <- function(order) {
    lags <- seq_len(min(order, max(affordable, min(orders))))
    list(terms = linear_terms(terms, lags, best$seasonal), linear.penalty = penalty)
  }
  delays <- orders[fixed | (orders <= 18 & orders * nrow(terms) <= max(60, nrow(terms)))]
  kernels <- kernel_candidates(trial, NULL, delays, part)
  leader <- best_candidate(kernels)
  if (!fixed && best$order > leader$delays) {
    leader$terms <- part(best$order)$terms
    kernels <- c(kernels, list(score_candidate(trial, leader)))
  }
  # The best of many kernels looks better than it is.
  c(linear, lapply(kernels, function(candidate) {
    candidate$scores <- candidate$scores + 3
    candidate
  }))
}

all_candidates <- function(work, layout, transforms, plan) {
  longest <- longest_reach(work, 5)
  orders <- plan$delays %||% delay_grid[delay_grid <= longest]
  if (!is.null(plan$kernels)) {
    orders <- plan$delays %||% orders[orders * nrow(layout$terms) <= 60 | orders == 1]
    trial <- new_trial(work, layout, max(orders), plan)
    none <- function(delays) list(terms = layout$terms[0, , drop = FALSE])
    return(do.call(c, lapply(plan$kernels, kernel_candidates, trial = trial, orders, none)))
  }
  season <- usable_season(work$series)
  seasonal <- if (is.null(plan$delays) && season %in% 2:400 && season < longest_reach(work, 3)) {
    (-work$lag) %% season + 1:2
  }
  trial <- new_trial(work, layout, max(orders, seasonal), plan)
  differenced <- which(vapply(transforms, is_differenced, NA))
  terms <- standard_terms(layout$terms, work$series$values, which(work$streak > 0), differenced)
  default_candidates(trial, terms, orders, seasonal, length(differenced) > 0)
}
