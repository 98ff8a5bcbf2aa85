# Slow and plain versions of what the engine computes, from Gram matrices.

oracle_distances <- function(x, y = x, bandwidth = 1) {
  x <- as.matrix(x)
  y <- as.matrix(y)
  bandwidth <- rep_len(bandwidth, ncol(x))
  squares <- lapply(seq_len(ncol(x)), function(j) {
    (outer(x[, j], y[, j], "-") / bandwidth[j])^2
  })
  unname(sqrt(Reduce(`+`, squares)))
}

oracle_gaussian <- function(x, y = x, bandwidth = 1) {
  exp(-oracle_distances(x, y, bandwidth)^2 / 2)
}

# Each kernel of the package beside its formula, for matrices x and y.
oracle_kernels <- function() {
  d <- function(x, y) oracle_distances(x, y, 1.3)
  distance <- function(x, y) {
    lengths <- outer(sqrt(rowSums(x^2)), sqrt(rowSums(y^2)), "+")
    (lengths - oracle_distances(x, y)) / 2
  }
  periodic <- function(x, y) {
    sines <- lapply(seq_len(ncol(x)), function(j) {
      sin(pi * outer(x[, j], y[, j], "-") / 2.5)^2
    })
    exp(-2 * Reduce(`+`, sines) / 0.9^2)
  }
  cauchy <- function(x, y) 1 / (1 + oracle_distances(x, y)^2)
  case <- function(kernel, gram) list(kernel = kernel, gram = gram)
  list(
    gaussian = case(gaussian_kernel(1.3), function(x, y) exp(-d(x, y)^2 / 2)),
    laplace = case(laplace_kernel(1.3), function(x, y) exp(-d(x, y))),
    matern1 = case(matern_kernel(1.3, 0.5), function(x, y) exp(-d(x, y))),
    matern3 = case(matern_kernel(1.3, 1.5), function(x, y) {
      (1 + sqrt(3) * d(x, y)) * exp(-sqrt(3) * d(x, y))
    }),
    matern5 = case(matern_kernel(1.3, 2.5), function(x, y) {
      (1 + sqrt(5) * d(x, y) + 5 * d(x, y)^2 / 3) * exp(-sqrt(5) * d(x, y))
    }),
    periodic = case(periodic_kernel(2.5, 0.9), periodic),
    linear = case(linear_kernel(), tcrossprod),
    polynomial = case(polynomial_kernel(3, 0.5), function(x, y) {
      (tcrossprod(x, y) + 0.5)^3
    }),
    distance = case(distance_kernel(), distance),
    delta = case(delta_kernel(), function(x, y) 1 * (d(x, y) == 0)),
    custom = case(custom_kernel(cauchy, 1), cauchy),
    mixture = case(
      (gaussian_kernel(1.3) + 0.5 * linear_kernel()) * periodic_kernel(2.5, 0.9) +
        2 * distance_kernel(),
      function(x, y) {
        (exp(-d(x, y)^2 / 2) + 0.5 * tcrossprod(x, y)) * periodic(x, y) +
          2 * distance(x, y)
      }
    )
  )
}

# The complete pairs of a list of runs, as matrices `head` and `tail`. The tails
# come from `other`.
oracle_pairs <- function(runs, lag, delays = 1, other = runs) {
  as_runs <- function(x) if (is.list(x)) x else list(x)
  pairs <- Map(function(x, y) {
    if (NROW(x) - delays < abs(lag)) {
      return(NULL)
    }
    x <- stats::embed(as.matrix(x), delays)
    y <- stats::embed(as.matrix(y), delays)
    t <- intersect(seq_len(nrow(x)), seq_len(nrow(x)) - lag)
    head <- x[t, , drop = FALSE]
    tail <- y[t + lag, , drop = FALSE]
    keep <- stats::complete.cases(head, tail)
    list(head = head[keep, , drop = FALSE], tail = tail[keep, , drop = FALSE])
  }, as_runs(runs), as_runs(other))
  list(
    head = do.call(rbind, lapply(pairs, `[[`, "head")),
    tail = do.call(rbind, lapply(pairs, `[[`, "tail"))
  )
}

double_centre <- function(gram) {
  gram - outer(rowMeans(gram), colMeans(gram), "+") + mean(gram)
}

# The inner product of the operators of two sets of pairs.
oracle_inner <- function(gram, a, b = a, center = TRUE) {
  centre <- if (center) double_centre else identity
  mean(centre(gram(a$head, b$head)) * centre(gram(a$tail, b$tail)))
}

oracle_acf <- function(gram, pairs) {
  k <- double_centre(gram(pairs$head, pairs$head))
  l <- double_centre(gram(pairs$tail, pairs$tail))
  sqrt(sum(k * l) / sqrt(sum(k^2) * sum(l^2)))
}

# The unbiased estimator of Song and others (2012), from its definition.
oracle_unbiased <- function(k, l) {
  n <- nrow(k)
  diag(k) <- 0
  diag(l) <- 0
  (sum(k * l) + sum(k) * sum(l) / ((n - 1) * (n - 2)) -
     2 * sum(rowSums(k) * rowSums(l)) / (n - 2)) / (n * (n - 3))
}
