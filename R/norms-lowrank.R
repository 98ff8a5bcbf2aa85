# Norms from moments, with an estimate of what their bases miss.

low_rank_sums <- function(inputs, fit, unbiased) {
  field <- function(items, name) vapply(items, `[[`, 0, name)
  sides <- lapply(c(head = "head", tail = "tail"), function(name) {
    side <- lapply(fit$moments, `[[`, name)
    scalars <- c("cov", "variance", "residual", "root.residual", "peak")
    values <- lapply(stats::setNames(nm = scalars), field, items = side)
    means <- matrix(unlist(lapply(side, `[[`, "mean")), ncol = length(side))
    c(values, list(top = sqrt(values$cov), means = means))
  })
  head <- sides$head
  tail <- sides$tail
  n <- field(fit$moments, "n")
  lower <- list(
    cross = field(fit$moments, "cross"), head = head$cov, tail = tail$cov
  )
  errors <- list(
    cross = approximation_error(head, tail, TRUE),
    head = approximation_error(head, head, TRUE),
    tail = approximation_error(tail, tail, TRUE)
  )
  sums <- list(
    n = n, norms = lower, lower = lower,
    upper = Map(function(norm, error) norm + error^2, lower, errors),
    error = errors$cross,
    traces = list(head = n * head$variance, tail = n * tail$variance)
  )
  # The main diagonal alone moves an ACF by about residual / (sqrt(n) |C(0)|).
  either <- function(holds) any(holds(head) | holds(tail))
  if (unbiased || either(function(x) x$residual > 4e-6 * sqrt(n) * x$top)) {
    diagonals <- diagonal_sums(
      inputs, n, fit$bases, fit$moments[[1]]$lag, head$means, tail$means,
      either(function(x) x$residual > 0.005 * x$variance)
    )
    sums$norms <- Map(function(norm, missed, most) {
      ifelse(norm > 0, pmin(norm + pmax(missed, 0) / n^2, most), 0)
    }, lower, missed_sums(diagonals, lapply(lower, `*`, n^2)), sums$upper)
    sums$diagonal <- if (unbiased) diagonals$main
  }
  sums
}

# `n` are the numbers of pairs, and the dots go to cpp_diagonal_sums(). For a series
# in chunks, sums within its windows are scaled up to the whole.
diagonal_sums <- function(inputs, n, bases, ...) {
  if (!is_stored(inputs[[1]])) {
    sides <- Map(engine_side, inputs, bases)
    return(run_engine(cpp_diagonal_sums, sides[[1]], if (length(sides) > 1) sides[[2]], ...))
  }
  parts <- over_windows(inputs[[1]], window_diagonals, bases, ...)
  pairs <- lapply(parts, `[[`, "pairs")
  linear <- n / pmax(Reduce(`+`, pairs), 1)
  square <- n^2 / pmax(Reduce(`+`, lapply(pairs, `^`, 2)), 1)
  scales <- list(main = linear, near = linear, far = square, far.variance = square^2)
  Map(function(name, scale) {
    sums <- Reduce(function(a, b) Map(`+`, a, b), lapply(parts, `[[`, name))
    lapply(sums, `*`, scale)
  }, stats::setNames(nm = names(scales)), scales)
}

window_diagonals <- function(window, from, to, offset, ...) {
  if (window$points > 0) list(diagonal_sums(list(window), NULL, ...))
}

# What the `low`-rank sums miss: see src/core/diagonals.h. The far part is a
# sample, whose noise would swamp a weak dependence. So it is taken to be the
# same share of the cross sum as of the two sides', unless the sample clearly
# says otherwise.
missed_sums <- function(diagonals, low) {
  far <- function(name, guess) {
    surprise <- diagonals$far[[name]] - guess
    variance <- diagonals$far.variance[[name]]
    clear <- variance > 0 & surprise^2 > 25 * variance
    guess + ifelse(clear, surprise - 25 * variance / surprise, 0)
  }
  head <- pmax(far("head", 0), 0)
  tail <- pmax(far("tail", 0), 0)
  near <- diagonals$near
  share <- sqrt(head / low$head) * sqrt(tail / low$tail)
  dependent <- pmax(low$cross + near$cross - diagonals$main$cross, 0)
  cross <- far("cross", ifelse(is.finite(share), share, 0) * dependent)
  Map(`+`, near, list(cross, head, tail))
}

# The moments at one lag, as if the features were the whole kernel.
without_residuals <- function(moments) {
  for (name in c("head", "tail")) {
    side <- moments[[name]]
    side$variance <- max(side$variance - side$residual, 0)
    side$residual <- side$root.residual <- 0
    moments[[name]] <- side
  }
  moments
}
