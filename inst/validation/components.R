# Accuracy and coverage of PCA, separation and spectra.
#   Rscript inst/validation/components.R [study] [seed]
# `study` is a regular expression for eigenvalues, coverage, mixtures or spectra.
library(kautocov)
arguments <- commandArgs(TRUE)
studies <- c(arguments, ".")[1]
seed <- as.integer(c(arguments[-1], 1)[1])

ar1 <- function(n, a) {
  noise <- rnorm(n, sd = sqrt(1 - a^2))
  as.numeric(filter(noise, a, "recursive", init = rnorm(1)))
}

# The leading eigenvalues of the centred Gram matrix, which is taken in blocks. The
# scores of a larger fit start a subspace iteration.
exact_values <- function(x, kernel) {
  blocks <- split(seq_len(nrow(x)), seq_len(nrow(x)) %/% 500)
  vectors <- kernel_pca(x, 24, kernel, rank = 256)$scores
  for (step in 1:3) {
    vectors <- qr.Q(qr(scale(vectors, scale = FALSE)))
    images <- do.call(rbind, lapply(blocks, function(rows) {
      kautocov:::fast_product(gram_matrix(kernel, x[rows, , drop = FALSE], x), vectors)
    }))
    values <- eigen(crossprod(vectors, images), symmetric = TRUE)$values
    vectors <- images
  }
  values[1:10] / nrow(x)
}

eigenvalues <- function() {
  case <- function(n, columns, kernel = NULL) {
    x <- matrix(rnorm(n * columns), n)
    fit <- kernel_pca(x, kernel = kernel)
    data.frame(
      n, columns,
      kernel = if (is.null(kernel)) "default" else format(kernel), rank = fit$rank,
      worst.percent = 100 * max(1 - fit$values / exact_values(x, fit$kernel)),
      estimated = 100 * max(fit$shortfall)
    )
  }
  rbind(
    case(2000, 3), case(2000, 10), case(2e4, 3), case(2e4, 10), case(2000, 30),
    case(2000, 10, gaussian_kernel(sqrt(5))), case(2000, 3, laplace_kernel())
  )
}

# Centred eigenvalues of the Gaussian kernel under the standard normal law.
normal_values <- function(bandwidth) {
  grid <- seq(-6, 6, by = 0.25)
  root <- sqrt(dnorm(grid) / sum(dnorm(grid)))
  centring <- diag(length(grid)) - tcrossprod(root)
  gram <- tcrossprod(root) * exp(-outer(grid, grid, "-")^2 / (2 * bandwidth^2))
  eigen(centring %*% gram %*% centring, TRUE, only.values = TRUE)$values[1:3]
}

coverage <- function(runs = 1000, n = 5000) {
  covers <- function(fit, truth) {
    limits <- confint(fit)
    limits[, 1] < truth & truth < limits[, 2]
  }
  fixed <- normal_values(1)
  hits <- replicate(runs, {
    x <- replicate(3, ar1(n, 0.9))
    automatic <- kernel_pca(x[, 2], 3)
    rbind(
      `Gaussian, bandwidth 1` = covers(kernel_pca(x[, 1], 3, gaussian_kernel(1)), fixed),
      `Gaussian, automatic` = covers(automatic, normal_values(automatic$kernel$bandwidth)),
      `linear, variances 9, 4, 1` =
        covers(kernel_pca(x %*% diag(3:1), 3, linear_kernel()), c(9, 4, 1))
    )
  })
  apply(hits, 1:2, mean)
}

# Each function returns the sources, then their mixture.
mixings <- function(n) {
  waves <- function(a, b) sin(outer(seq_len(n), c(a, b)) + rep(runif(2, 0, 6), each = n))
  noise <- function(...) vapply(c(...), ar1, numeric(n), n = n)
  mix <- function(s, f) list(s, do.call(f, unname(as.data.frame(s))))
  bend <- function(a, b) cbind(a + 2 * b^2, b)
  polar <- function(a, b) (2 + a) * cbind(cos(2.5 * b), sin(2.5 * b))
  spiral <- function(a, b) (6 + 3 * a + b) * cbind(cospi(1.5 * a), sinpi(1.5 * a))
  list(
    `bend, waves` = mix(waves(0.137, 0.052), bend),
    `bend, AR` = mix(noise(0.9, 0.5), bend),
    `polar, waves` = mix(waves(0.137, 0.052), polar),
    `polar, AR` = mix(2 * pnorm(noise(0.95, 0.7)) - 1, polar),
    `two bends, three AR` = mix(noise(0.9, 0.4, -0.6), function(a, b, c) {
      cbind(a, b + a^2, c + a * b)
    }),
    `spiral, AR` = mix(2 * pnorm(noise(0.95, 0.7)) - 1, spiral),
    `cube and exponential, AR` = mix(noise(0.95, 0.7), function(a, b) {
      cbind((a + 0.6 * b)^3, exp(b - 0.5 * a))
    })
  )
}

# The worst correlation of a source with its best estimate.
mixtures <- function(runs = 5, n = 5000) {
  worst <- function(scores, sources) min(apply(abs(cor(scores, sources)), 2, max))
  found <- replicate(runs, vapply(mixings(n), function(case) {
    c(worst(kernel_bss(case[[2]])$scores, case[[1]]), worst(JADE::SOBI(case[[2]])$S, case[[1]]))
  }, numeric(2)))
  cbind(
    median = apply(found[1, , ], 1, median), least = apply(found[1, , ], 1, min),
    sobi = apply(found[2, , ], 1, median)
  )
}

# How often the highest peak is within 2% of the period of a seasonal variance.
spectra <- function(runs = 40) {
  case <- function(n, period) {
    found <- replicate(runs, {
      x <- rnorm(n) * (1 + 0.5 * sinpi(2 * seq_len(n) / period))
      plain <- spec.pgram(x, plot = FALSE)
      c(kernel_spectrum(x)$peak[["period"]], 1 / plain$freq[which.max(plain$spec)])
    })
    hits <- rowMeans(abs(found / period - 1) < 0.02)
    data.frame(n, period, kernel_spectrum = hits[1], spec.pgram = hits[2])
  }
  rbind(case(600, 12), case(2000, 37))
}

for (study in grep(studies, c("eigenvalues", "coverage", "mixtures", "spectra"), value = TRUE)) {
  set.seed(seed)
  cat("\n", study, "\n", sep = "")
  print(get(study)(), digits = 3)
}
