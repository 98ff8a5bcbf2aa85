# Processes whose operators are known exactly. Each has
#   draw(n)          a stationary sample
#   kernel, mixing   the kernel of the truth, and the mixing model
#   error(fit, lag)  the Hilbert-Schmidt distance of a fit from the truth

# `embedded` holds the true operator's values at the pairs of some points, and
# `weights` turns kernel values at those points into the fit's features.
distance_from_truth <- function(fit, lag, weights, embedded, squared_norm) {
  estimate <- as.matrix(fit, lag)
  inner <- sum(estimate * crossprod(weights, embedded %*% weights))
  sqrt(max(sum(estimate^2) - 2 * inner + squared_norm, 0))
}

# A Gaussian VAR(1) with unit variances, under the Gaussian kernel of bandwidth 1.
# For z ~ N(0, S), the mean of k(z, u) is exp(-u' (I + S)^-1 u / 2) / det(I + S)^0.5.
gaussian_truth <- function(A) {
  A <- as.matrix(A)
  d <- nrow(A)
  own <- seq_len(d)
  noise <- diag(d) - tcrossprod(A)
  pair <- function(cross) rbind(cbind(diag(d), cross), cbind(t(cross), diag(d)))
  inner <- function(a, b) det(diag(2 * d) + a + b)^-0.5
  embed <- function(covariance, points) {
    inverse <- solve(diag(2 * d) + covariance)
    form <- function(i, j) points %*% inverse[i, j, drop = FALSE] %*% t(points)
    squares <- outer(diag(form(own, own)), diag(form(d + own, d + own)), "+")
    exp(-squares / 2 - form(own, d + own)) * sqrt(det(inverse))
  }
  list(
    kernel = gaussian_kernel(1), mixing = mixing_var(A, noise),
    draw = function(n) {
      x <- matrix(stats::rnorm(n * d), n)
      x[-1, ] <- x[-1, , drop = FALSE] %*% chol(noise)
      if (d == 1) {
        return(as.numeric(stats::filter(x[, 1], A[1], "recursive")))
      }
      for (t in 2:n) x[t, ] <- x[t, ] + A %*% x[t - 1, ]
      x
    },
    error = function(fit, lag) {
      joint <- pair(Reduce(`%*%`, rep(list(A), lag), diag(d)))
      apart <- diag(2 * d)
      pivots <- fit$basis$pivots
      distance_from_truth(
        fit, lag, fit$basis$coefficients,
        embed(joint, pivots) - fit$center * embed(apart, pivots),
        inner(joint, joint) - fit$center * (2 * inner(joint, apart) - inner(apart, apart))
      )
    }
  )
}

# A finite chain under the delta kernel, whose operator is its table of pairs.
chain_truth <- function(P) {
  states <- seq_len(nrow(P))
  law <- qr.solve(rbind(t(P) - diag(nrow(P)), 1), c(0 * states, 1))
  list(
    kernel = delta_kernel(), mixing = mixing_markov(P),
    draw = function(n) {
      moves <- apply(P, 1, function(row) sample(states, n, TRUE, row))
      path <- integer(n)
      state <- sample(states, 1, prob = law)
      for (t in seq_len(n)) state <- path[t] <- moves[t, state]
      factor(path, states)
    },
    error = function(fit, lag) {
      truth <- t(Reduce(`%*%`, rep(list(P), lag), diag(law))) - fit$center * tcrossprod(law)
      distance_from_truth(fit, lag, predict(fit, factor(states)), truth, sum(truth^2))
    }
  )
}
