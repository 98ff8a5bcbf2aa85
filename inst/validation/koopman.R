# Accuracy, coverage and false alarms of slow modes at default settings.
# Run with: Rscript koopman.R [regex of studies] [share of the runs] [seed]
library(kautocov)

arguments <- commandArgs(trailingOnly = TRUE)
setting <- function(i, default) if (length(arguments) >= i) arguments[i] else default
runs <- function(count) ceiling(count * as.numeric(setting(2, 1)))
fitters <- list(koopman = kernel_koopman, tica = kernel_tica, vamp = kernel_vamp)
report <- function(label, ...) cat(format(label, width = 34), format(c(...), digits = 3), "\n")

ar1 <- function(n, a) {
  as.numeric(stats::filter(rnorm(n, sd = sqrt(1 - a^2)), a, "recursive", init = rnorm(1)))
}

# Potentials take a matrix with a row for each point. `ticks` are the fine grid.
wells <- list(
  double = list(
    potential = function(x) 3 * (x[, 1]^2 - 1)^2, ticks = list(seq(-2.2, 2.2, length.out = 400)),
    minima = cbind(c(-1, 1)), step = 0.002, every = 25
  ),
  triple = list(
    potential = function(x) {
      bump <- function(a, b) exp(-(x[, 1] - a)^2 - (x[, 2] - b)^2)
      depth <- 3 * bump(0, 1 / 3) - 3 * bump(0, 5 / 3) - 5 * bump(1, 0) - 5 * bump(-1, 0)
      1.67 * (depth + 0.2 * x[, 1]^4 + 0.2 * (x[, 2] - 1 / 3)^4)
    },
    ticks = list(seq(-2.2, 2.2, length.out = 46), seq(-1.5, 2.6, length.out = 42)),
    minima = rbind(c(-1.05, -0.04), c(1.05, -0.04), c(0, 1.54)), step = 0.005, every = 40
  )
)

# Paths of dX = -grad V dt + sqrt(2) dW, as a list.
diffuse <- function(well, n, paths) {
  x <- well$minima[rep_len(1:2, paths), , drop = FALSE]
  kept <- array(0, c(n, dim(x)))
  shifts <- lapply(seq_len(ncol(x)), function(j) 1e-6 * (col(x) == j))
  noise <- rnorm(length(x))
  for (t in seq_len(n * well$every)) {
    level <- well$potential(x)
    slope <- vapply(shifts, function(shift) well$potential(x + shift) - level, level) / 1e-6
    # Averaging successive noises removes the step's first-order bias from the law.
    fresh <- rnorm(length(x))
    x <- x - slope * well$step + sqrt(well$step / 2) * (noise + fresh)
    noise <- fresh
    if (t %% well$every == 0) kept[t / well$every, , ] <- x
  }
  lapply(seq_len(paths), function(i) matrix(kept[, i, ], n))
}

# The slowest timescale of the generator on the grid, in rows.
grid_timescale <- function(well) {
  grid <- as.matrix(expand.grid(well$ticks))
  level <- well$potential(grid)
  coupling <- matrix(0, nrow(grid), nrow(grid))
  index <- as.matrix(expand.grid(lapply(well$ticks, seq_along)))
  strides <- cumprod(c(1, lengths(well$ticks)))
  for (j in seq_along(well$ticks)) {
    from <- which(index[, j] > 1)
    coupling[cbind(from, from - strides[j])] <- 1 / diff(well$ticks[[j]])[1]^2
  }
  coupling <- coupling + t(coupling)
  root <- exp(-level / 2)
  generator <- diag(drop(coupling %*% root) / root) - coupling
  factor <- chol(generator + diag(1e-6, nrow(grid)))
  mode <- grid[, 1] * root
  for (i in 1:30) {
    mode <- mode - root * sum(root * mode) / sum(root^2)
    mode <- backsolve(factor, backsolve(factor, mode / sqrt(sum(mode^2)), transpose = TRUE))
  }
  1 / (1 / sqrt(sum(mode^2)) - 1e-6) / (well$step * well$every)
}

well_study <- function(well) {
  truth <- grid_timescale(well)
  count <- runs(10)
  # Each series is 50 runs of 4,000 rows, which simulate side by side.
  series <- split(diffuse(well, 4000, 50 * count), rep(seq_len(count), each = 50))
  report("reference timescale", truth)
  for (name in names(fitters)) {
    results <- vapply(series, function(x) {
      fit <- fitters[[name]](x)
      centers <- as.matrix(metastable_states(fit, nrow(well$minima))$centers)
      off <- apply(well$minima, 1, function(m) min(sqrt(colSums((t(centers) - m)^2))))
      c(timescales(fit)[1] / truth - 1, max(off))
    }, c(0, 0))
    report(paste(name, "error: mean, worst"), mean(results[1, ]), max(abs(results[1, ])))
    report(paste(name, "worst distance to a well"), max(results[2, ]))
  }
}

noises <- list(
  "normal, n = 100" = function() rnorm(100),
  "normal, n = 2000" = function() rnorm(2000),
  "t3, n = 1000" = function() rt(1000, 3),
  "2 columns, n = 300" = function() matrix(rnorm(600), 300),
  "100 columns, n = 30" = function() matrix(rnorm(3000), 30),
  "2 levels, n = 200" = function() factor(sample(2, 200, TRUE)),
  "8 levels, n = 500" = function() factor(sample(8, 500, TRUE))
)

studies <- list(
  ar = function() {
    errors <- replicate(runs(200), {
      max(Mod(kernel_koopman(ar1(1e5, 0.9))$values[1:3] - 0.9^(1:3)))
    })
    report("median, share within 0.02", median(errors), mean(errors <= 0.02))
  },
  double = function() well_study(wells$double),
  triple = function() well_study(wells$triple),
  noise = function() {
    for (name in names(noises)) {
      report(name, vapply(fitters, function(fitter) {
        mean(replicate(runs(200), any(fitter(noises[[name]]())$significant)))
      }, 0))
    }
  },
  coverage = function() {
    cover <- function(label, fitter, draw, truth) {
      report(label, rowMeans(replicate(runs(400), {
        limits <- confint(fitter(draw(), ncomp = 3), 1:3)
        limits[, 1] <= truth & truth <= limits[, 2]
      })))
    }
    for (name in names(fitters)) cover(name, fitters[[name]], function() ar1(5000, 0.9), 0.9^(1:3))
    for (case in list(c(0.7, 5000), c(0.8, 2e4), c(0.95, 5000), c(0.9, 1000))) {
      cover(
        sprintf("koopman, AR(%g), n = %d", case[1], case[2]), kernel_koopman,
        function() ar1(case[2], case[1]), case[1]^(1:3)
      )
    }
  },
  markov = function() {
    rejects <- function(draw) mean(replicate(runs(200), ck_test(draw())$p.value < 0.05))
    report("AR(1)", rejects(function() kernel_koopman(ar1(5000, 0.9))))
    report("AR(1) plus noise", rejects(function() {
      kernel_koopman(ar1(5000, 0.9) + rnorm(5000, sd = 0.3))
    }))
  }
)

for (name in grep(setting(1, "."), names(studies), value = TRUE)) {
  set.seed(as.numeric(setting(3, 1)))
  cat(name, "\n")
  studies[[name]]()
}
