# Pre-images under a nonlinear kernel. The projection of an observation is
# g = sum_i a_i phi(pivot_i), so up to a constant the loss |phi(z) - g|^2 is
# k(z, z) - 2 sum_i a_i k(z, pivot_i). All rows of a block descend at once.

# See linear_inverse() for what it returns.
descent_inverse <- function(projection, input) {
  basis <- projection$basis
  spec <- kernel_spec(input, basis$origin)
  # The a of scores s is c(1, s) %*% t(weights).
  weights <- fast_product(basis$coefficients, cbind(projection$center, projection$matrix))
  gram <- function(points) run_engine(cpp_gram, spec, points, basis$pivots)
  diagonal <- function(points) run_engine(cpp_kernel_diagonal, spec, points)
  loss <- function(points, targets) {
    diagonal(points) - 2 * rowSums(fast_product(gram(points), weights) * targets)
  }
  sample <- if (has_rows(input)) spread_input(input, 512)
  starts <- rbind(if (!is.null(sample)) input_points(sample, point_rows(sample)), basis$pivots)
  gains <- rbind(2 * t(fast_product(gram(starts), weights)), -diagonal(starts))
  free <- smooth_places(input)
  scale <- apply(starts[, free, drop = FALSE], 2, stats::sd)
  free <- free[scale > 0]
  scale <- scale[scale > 0]
  slope <- if (is_plain_gaussian(spec)) {
    gaussian_slope(spec[[1]]$factors[[1]], basis$pivots, gram, weights, free)
  } else {
    difference_slope(loss, free, scale)
  }
  function(scores, own) {
    targets <- cbind(1, scores)
    best <- max.col(fast_product(cbind(targets, 1), gains), "first")
    points <- starts[best, , drop = FALSE]
    if (!is.null(own)) {
      better <- which(loss(own, targets) <= loss(points, targets))
      points[better, ] <- own[better, ]
    }
    descend(points, targets, loss, slope, free, scale)
  }
}

# The coordinates of a delay vector that the kernel takes as continuous numbers.
smooth_places <- function(input) {
  series <- input$series
  leaves <- kernel_leaves(input$kernel)
  rough <- Filter(function(leaf) leaf$type %in% c("delta", "custom"), leaves)
  columns <- setdiff(
    used_columns(input$kernel, series),
    unlist(lapply(rough, leaf_columns, input$kernel, series))
  )
  delayed_columns(columns[series$columns$kinds[columns] == "numeric"], input)
}

is_plain_gaussian <- function(spec) {
  length(spec) == 1 && length(spec[[1]]$factors) == 1 &&
    kernel_codes[spec[[1]]$factors[[1]]$code + 1] == "gaussian"
}

# A slope is a function that gives the gradient of the loss in the `free`
# coordinates. Here it is 2 sum_i a_i k(z, pivot_i) (z - pivot_i) / bandwidth^2.
gaussian_slope <- function(factor, pivots, gram, weights, free) {
  inverse <- factor$scale[match(free, factor$columns)]
  # Measured from one pivot, data far from zero keep their digits.
  standard <- function(points) t((t(points[, free, drop = FALSE]) - pivots[1, free]) * inverse)
  places <- cbind(1, standard(pivots))
  function(points, targets) {
    sums <- fast_product(gram(points) * fast_product(targets, t(weights)), places)
    2 * (sums[, 1] * standard(points) - sums[, -1]) * rep(inverse, each = nrow(points))
  }
}

difference_slope <- function(loss, free, scale) {
  function(points, targets) {
    matrix(vapply(seq_along(free), function(j) {
      up <- down <- points
      up[, free[j]] <- points[, free[j]] + 1e-4 * scale[j]
      down[, free[j]] <- points[, free[j]] - 1e-4 * scale[j]
      (loss(up, targets) - loss(down, targets)) / (2e-4 * scale[j])
    }, numeric(nrow(points))), nrow(points))
  }
}

# Gradient descent in units of `scale`. Each row has its own step length, from
# the secant of its last move (Barzilai and Borwein). A move that does not lower
# the loss is taken back, and tried again shorter.
descend <- function(points, targets, loss, slope, free, scale) {
  if (length(free) == 0) {
    return(points)
  }
  scaled <- function(values) values * rep(scale, each = nrow(values))
  value <- loss(points, targets)
  gradient <- scaled(slope(points, targets))
  stride <- rep(0.1, nrow(points))
  for (iteration in 1:200) {
    steepness <- sqrt(rowSums(gradient^2))
    active <- which(stride > 1e-5 & steepness > 0)
    if (length(active) == 0) break
    downhill <- -gradient[active, , drop = FALSE] / steepness[active]
    trial <- points[active, , drop = FALSE]
    trial[, free] <- trial[, free] + scaled(stride[active] * downhill)
    tried <- loss(trial, targets[active, , drop = FALSE])
    lower <- !is.na(tried) & tried < value[active]
    stride[active[!lower]] <- stride[active[!lower]] / 4
    moved <- active[lower]
    if (length(moved) == 0) next
    points[moved, ] <- trial[lower, ]
    value[moved] <- tried[lower]
    new <- scaled(slope(points[moved, , drop = FALSE], targets[moved, , drop = FALSE]))
    change <- rowSums((new - gradient[moved, ]) * downhill[lower, , drop = FALSE])
    secant <- stride[moved] * sqrt(rowSums(new^2)) / change
    stride[moved] <- pmin(ifelse(change > 0, secant, 2 * stride[moved]), 1)
    gradient[moved, ] <- new
  }
  points
}
