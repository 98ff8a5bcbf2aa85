# Eigenpairs of C_n(0), under a basis that is large enough for their values.

# The largest share of an eigenvalue that a default basis may lose.
allowed_shortfall <- 0.006

# Returns the fields of fit_operators() and of principal_axes(), and the
# `shortfall` of each value. With `leading_only`, the moments may leave out later
# components: see subspace_fit().
fit_principal_axes <- function(input, count, settings, leading_only = TRUE) {
  free <- settings$method != "exact" && is.null(settings$tol)
  adaptive <- free && is.null(settings$rank)
  shortcut <- leading_only && free && suits_subspace(input)
  settings <- column_settings(settings, input)
  if (adaptive) settings$rank <- settings$rank %||% starting_rank(input, count)
  basis <- if (shortcut) initial_basis(input, basis_goal(settings, input))
  fit <- (if (isFALSE(basis$converged)) subspace_fit(input, basis, count)) %||%
    fit_operators(input, 0L, settings)
  most <- min(max(4 * default_rank, 2 * count), max_rank, input$points)
  repeat {
    side <- fit$moments[[1]]$head
    axes <- principal_axes(side$cov, count)
    shortfall <- eigenvalue_shortfall(input, fit$basis, side, axes) +
      (fit$moments[[1]]$sampling.loss %||% 0) / axes$values
    excess <- max(shortfall / allowed_shortfall, if (length(shortfall) < count) 2)
    # The loss falls about as the rank to the power of -1.7.
    wanted <- min(basis_rank(fit$basis) * min(1.25 * excess^0.6, 4), most)
    larger <- if (adaptive && excess > 1) basis_at_rank(input, fit$basis, side, wanted)
    if (is.null(larger)) {
      return(c(fit, axes, list(shortfall = shortfall)))
    }
    fit <- (if (shortcut) subspace_fit(input, larger, count)) %||%
      list(basis = larger, moments = lagged_moments(list(input), list(larger), 0L))
  }
}

# The first cap on the rank. NULL leaves it to the engine, which takes a natural
# basis or, on a short series, one of up to full rank.
starting_rank <- function(input, count) {
  if (input$points > 300 && is.null(natural_basis(input, default_rank))) {
    least <- if (input$points > 1000) default_rank / 2 else default_rank
    as.integer(min(max(least, 2 * count), max_rank))
  }
}

# The basis with more pivots, up to `rank` in all, or NULL if it gains none.
basis_at_rank <- function(input, basis, side, rank) {
  goal <- list(tol = 0, knee = Inf, loosest = 0, rank = ceiling(rank), exact = FALSE)
  larger <- refine_basis(input, basis, side, goal)
  if (basis_rank(larger) > basis_rank(basis)) larger
}

# The share of each eigenvalue that the basis loses. To first order the loss is
# z' R z / n^2, with z the standardised scores and R the Gram matrix less that of
# the features. The part off the diagonal is estimated on a sample of rows. The
# loss never exceeds the mean residual.
eigenvalue_shortfall <- function(input, basis, side, axes) {
  values <- axes$values
  bound <- if (is_spanned(side)) 0 * values else side$residual / values
  if (all(bound < 1e-4)) {
    return(bound)
  }
  sample <- spread_input(input, if (max(bound) < 2) 384 else 1024)
  points <- input_points(sample, point_rows(sample))
  size <- nrow(points)
  if (size < 2) {
    return(pmin(bound, 1))
  }
  features <- point_features(input, basis, points)
  z <- fast_product(features, axes$vectors)
  z <- without_means(z) / rep(sqrt(values), each = size)
  gram <- run_engine(cpp_gram, kernel_spec(input, basis$origin), points, points)
  all <- colSums(z * fast_product(gram, z)) - colSums(fast_crossprod(features, z)^2)
  diagonal <- colSums(z^2 * (diag(gram) - rowSums(features^2)))
  n <- input$points
  loss <- (all - diagonal) / (size * (size - 1)) * (1 - 1 / n) + diagonal / size / n
  loss <- pmin(pmax(loss / values, 0), bound)
  loss / (1 + loss)
}

# The features of `points`, delay vectors with a row each.
point_features <- function(input, basis, points) {
  spec <- kernel_spec(input, basis$origin)
  fast_product(run_engine(cpp_gram, spec, points, basis$pivots), basis$coefficients)
}
