# One p-value from the scores (see null-resample.R) at many lags and under several `kernels`.
# An outcome has the `statistic`, the `p.value` and its `method`, and `columns` with a row for
# each kernel and lag.

# A column for each way of summing over `count` lags.
lag_weights <- function(count) cbind(1, 1 / seq_len(count)^2)

# Each `kernel` of the test, with its `width` as a multiple of the automatic bandwidths.
# For mixed columns, `categories` says whether it takes them.
test_kernels <- function(input) {
  automatic <- !identical(widen_kernel(input$kernel, 2), input$kernel)
  widths <- if (automatic) c(0.5, 1, 2) else 1
  kernels <- lapply(widths, widen_kernel, kernel = input$kernel)
  numbers <- if (automatic) numeric_kernel(input)
  if (is.null(numbers)) {
    return(list(kernel = kernels, width = widths))
  }
  list(kernel = c(kernels, list(numbers)), width = c(widths, 1), categories = 1:4 < 4)
}

kernel_views <- function(input, kernels) {
  lapply(kernels, function(kernel) list(with_kernel(input, kernel)))
}

# `model` is NULL, or from linear_model().
iid_portmanteau <- function(input, kernels, lags, settings, model, replicates) {
  fitted <- length(model$terms) > 0
  resample <- function(input, scores = list()) {
    scheme <- if (fitted) refitted_residuals(model) else permutations
    drawn <- resample_scores(kernel_views(input, kernels), lags, settings, scheme, replicates)
    for (j in seq_along(scores)) drawn[[j]][1, ] <- scores[[j]]
    noun <- paste0(if (fitted) "refitted ", "permutation")
    judged <- if (fitted) blind_to_fit(drawn, model, lags) else drawn
    resampled_outcome(lapply(judged, lag_sums), noun, score_columns(drawn))
  }
  plain <- !fitted && input$delays == 1
  # Gaps thin the pairs twice over.
  pairs <- input$points^2 / row_count(input)
  if (!is_long(pairs, lags) || (!plain && input$points <= 3000)) {
    return(resample(input))
  }
  views <- kernel_views(input, kernels)
  projected <- plain && suits_features(input, settings)
  norms <- lapply(views, if (projected) feature_norms else lagged_norms, lags, settings)
  laws <- Map(function(view, norms) {
    limit_law(view[[1]], norms, if (projected) norms$bases[[1]])
  }, views, norms)
  if (any(lengths(laws) == 0) || !is_long(stats::median(norms[[1]]$n), lags)) {
    return(resample(input))
  }
  scores <- lapply(norms, norm_scores)
  if (plain) {
    return(limit_portmanteau(laws, scores, norms[[1]]$n > 1))
  }
  resample(stand_in(input, max(vapply(laws, `[[`, 0, "burst")), lags), scores)
}

# A test keeps its level under any features, and the faint ones add little power. So a long
# series is tested on a small basis, unless its many columns would need a large one.
suits_features <- function(input, settings) {
  input$points > 5000 && point_dimension(input) <= 16 && !sets_accuracy(settings)
}

# The basis has room for each level of a factor, or for all products of two columns.
feature_norms <- function(view, lags, settings) {
  input <- view[[1]]
  levels <- basis_rank(natural_basis(input, default_rank) %||% empty_basis(input))
  products <- choose(point_dimension(input) + 2, 2)
  most <- min(max(32 + ceiling(2.5 * products), levels), default_rank)
  route <- coarse_route(input, most, 0.02)
  lagged_norms(view, lags, settings, route = c(route, projected = TRUE))
}

# The data and their residuals get independent surrogates. Their own sums tend to rise
# together, so that errs on the side of caution.
surrogate_portmanteau <- function(input, kernels, lags, settings, replicates) {
  resample <- function(input) {
    scheme <- gaussian_surrogates(max(lags))
    resample_scores(kernel_views(input, kernels), lags, settings, scheme, replicates)
  }
  input <- whole_input(input)
  drawn <- resample(input)
  sums <- lapply(drawn, function(scores) lag_sums(z_scores(sqrt(scores))^2))
  columns <- score_columns(drawn)
  whitened <- whitened_input(input, max(lags))
  width <- length(varying_columns(whitened))
  if (width > 0 && whitened$points > max(10, 4 * width)) {
    drawn <- resample(whitened)
    sums <- c(sums, lapply(drawn, lag_sums))
    columns <- c(columns, whitened = score_columns(drawn))
  }
  resampled_outcome(sums, "surrogate", columns)
}

# The data take part in the standardising, so that they stay exchangeable with the
# replicates. Logarithms make sums of different skewness comparable.
lag_sums <- function(scores) z_scores(log(scores %*% lag_weights(ncol(scores)) + 1e-3))

z_scores <- function(x) t((t(x) - colMeans(x)) / column_spread(x))

resampled_outcome <- function(sums, noun, columns) {
  maxima <- row_maxima(do.call(cbind, sums))
  list(
    statistic = maxima[1], p.value = resampled_p_value(maxima[1], maxima[-1]),
    method = counted(length(maxima) - 1, noun), columns = columns
  )
}

score_columns <- function(drawn) {
  drawn <- do.call(cbind, drawn)
  if (all(drawn == 0)) {
    fail("input", "`x` has too few pairs of observations at these lags for a test.")
  }
  copies <- drawn[-1, , drop = FALSE]
  list(score = drawn[1, ], z = (drawn[1, ] - colMeans(copies)) / column_spread(copies))
}

# Each sum has its own limit law. They are joined as normal deviates, with the
# correlations that the sums have in the limit.
limit_portmanteau <- function(laws, scores, paired) {
  weights <- lag_weights(length(paired))[paired, , drop = FALSE]
  deviates <- unlist(Map(function(law, scores) {
    surplus <- temper_scores(scores[paired], law) - 1
    apply(weights, 2, function(w) tail_deviate(tail_table(law, w), sum(w * surplus)))
  }, laws, scores))
  overlap <- Vectorize(function(i, j) {
    sum(fast_crossprod(laws[[i]]$features, laws[[j]]$features)^2)^2
  })
  between <- outer(seq_along(laws), seq_along(laws), overlap) + diag(1e-200, length(laws))
  correlation <- kronecker(stats::cov2cor(between), stats::cov2cor(crossprod(weights)))
  z <- Map(function(law, scores) (scores - 1) * paired / sqrt(law$variance), laws, scores)
  list(
    statistic = max(deviates), p.value = maximum_tail(max(deviates), correlation),
    method = "the limit law", columns = list(score = unlist(scores), z = unlist(z))
  )
}
