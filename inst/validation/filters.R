# kernel_filter() at its defaults, beside filters that know the model: the Kalman
# filter on linear Gaussian models, and a particle filter on the others.
# Run with: Rscript filters.R [pattern of models] [lengths, as 500,2000] [replicates] [seed]
library(kautocov)

arguments <- commandArgs(trailingOnly = TRUE)
pattern <- c(arguments, ".")[1]
lengths <- as.numeric(strsplit(c(arguments[-1], "500,2000")[1], ",")[[1]])
replicates <- as.integer(c(arguments[-(1:2)], 3)[1])
seed <- as.integer(c(arguments[-(1:3)], 1)[1])
test_length <- 1500

# A model has functions of a matrix of states, a row each: `move` draws the next
# states, `observe` draws observations, and `density` is that of one observation.
normal <- function(x, sd) matrix(rnorm(length(x), x, rep(sd, each = NROW(x))), NROW(x))

additive <- function(size, drift, state_sd, signal, sd) {
  list(
    size = size, move = function(x) normal(drift(x), state_sd),
    observe = function(x) normal(signal(x), sd),
    density = function(y, x) exp(-0.5 * colSums(((t(signal(x)) - y) / sd)^2))
  )
}

linear <- function(a, state_sd, h, sd) {
  a <- as.matrix(a)
  h <- matrix(h, ncol = ncol(a))
  c(
    additive(ncol(a), function(x) x %*% t(a), state_sd, function(x) x %*% t(h), sd),
    list(a = a, q = diag(state_sd^2, ncol(a)), h = h, r = diag(sd^2, nrow(h)))
  )
}

autoregression <- function(a, sd, observe, density) {
  list(size = 1, move = function(x) normal(a * x, sd), observe = observe, density = density)
}

lorenz_step <- function(x) {
  for (i in 1:5) {
    x <- x + 0.01 * cbind(
      10 * (x[, 2] - x[, 1]), x[, 1] * (28 - x[, 3]) - x[, 2], x[, 1] * x[, 2] - 8 / 3 * x[, 3]
    )
  }
  x
}

growth <- function(x) x / 2 + 25 * x / (1 + x^2)
first <- function(x) x[, 1, drop = FALSE]
rotation <- 0.95 * rbind(c(cos(0.5), -sin(0.5)), c(sin(0.5), cos(0.5)))

models <- list(
  ar = linear(0.9, 1, 1, 1),
  ar_noisy = linear(0.95, 0.3, 1, 2),
  ar_precise = linear(0.8, 1, 1, 0.05),
  walk = linear(1, 1, 1, 2),
  rotation = linear(rotation, c(1, 1), c(1, 0), 1),
  tracking = linear(
    diag(2) %x% rbind(c(1, 1), c(0, 0.95)), c(0.1, 0.3, 0.1, 0.3), diag(4)[c(1, 3), ], c(2, 2)
  ),
  sensors = linear(diag(c(0.9, 0.7, -0.5)), c(1, 1, 1), sin((1:30)^2), rep(2, 10)),
  growth = additive(1, growth, sqrt(10), function(x) x^2 / 20 + x / 4, 1),
  growth_forced = additive(1, function(x) growth(x) + 4, sqrt(10), function(x) x^2 / 20, 1),
  sine = additive(1, function(x) 2 * sin(1.5 * x), 0.4, identity, 0.8),
  wells = additive(1, function(x) x + 0.2 * (x - x^3) / (1 + 0.1 * x^2), 0.3, identity, 1),
  cubic = additive(1, function(x) 0.9 * x, 0.5, function(x) x^3, 1),
  logistic = additive(
    1, function(x) pmax(3.8 * x * (1 - x), 0.05), 0.01, identity, 0.1
  ),
  volatility = autoregression(
    0.95, 0.35, function(x) exp(x / 2) * rnorm(length(x)), function(y, x) dnorm(y, 0, exp(x / 2))
  ),
  counts = autoregression(
    0.9, 0.3, function(x) rpois(length(x), exp(1 + x)), function(y, x) dpois(y, exp(1 + x))
  ),
  heavy_tails = autoregression(
    0.9, 0.5, function(x) x + 0.5 * rt(length(x), 1.5), function(y, x) dt((y - x) / 0.5, 1.5)
  ),
  pendulum = additive(2, function(x) {
    speed <- 0.95 * x[, 2] - 0.3 * sin(x[, 1]) - 0.03 * x[, 1]
    cbind(x[, 1] + 0.5 * speed, speed)
  }, c(0.05, 0.2), function(x) sin(first(x)), 0.2),
  lorenz = additive(3, lorenz_step, rep(0.5, 3), first, 2)
)

draw <- function(model, n, burn = 100) {
  x <- matrix(runif(model$size), n + burn, model$size, byrow = TRUE)
  for (t in 2:(n + burn)) x[t, ] <- model$move(x[t - 1, , drop = FALSE])
  x <- x[-seq_len(burn), , drop = FALSE]
  list(states = x, observations = as.matrix(model$observe(x)))
}

# Both references start from the model's law after the same burn-in.
kalman_filter <- function(model, y) {
  mean <- numeric(model$size)
  covariance <- diag(model$size)
  advance <- function(p) model$a %*% p %*% t(model$a) + model$q
  for (t in 1:100) covariance <- advance(covariance)
  estimates <- matrix(0, nrow(y), model$size)
  for (t in seq_len(nrow(y))) {
    seen <- model$h %*% covariance
    gain <- t(solve(seen %*% t(model$h) + model$r, seen))
    estimates[t, ] <- mean <- mean + gain %*% (y[t, ] - model$h %*% mean)
    mean <- model$a %*% mean
    covariance <- advance(covariance - gain %*% seen)
  }
  estimates
}

particle_filter <- function(model, y, count = 2000) {
  x <- matrix(runif(count * model$size), count)
  for (t in 1:100) x <- model$move(x)
  estimates <- matrix(0, nrow(y), model$size)
  for (t in seq_len(nrow(y))) {
    weights <- as.vector(model$density(y[t, ], x)) + 1e-300
    weights <- weights / sum(weights)
    estimates[t, ] <- colSums(weights * x)
    kept <- findInterval((seq_len(count) - runif(1)) / count, cumsum(weights)) + 1
    x <- model$move(x[pmin(kept, count), , drop = FALSE])
  }
  estimates
}

rms <- function(x) sqrt(mean(x^2))

for (name in grep(pattern, names(models), value = TRUE)) {
  set.seed(seed)
  model <- models[[name]]
  exact <- !is.null(model[["a"]])
  test <- draw(model, test_length)
  reference <- (if (exact) kalman_filter else particle_filter)(model, test$observations)
  for (n in lengths) {
    runs <- replicate(replicates, simplify = FALSE, {
      training <- draw(model, n)
      fit <- kernel_filter(training$states, training$observations)
      made <- predict(fit, test$observations, level = 0.9)
      data.frame(
        ratio = rms(made$fit - test$states) / rms(reference - test$states),
        cover = mean(test$states >= made$lower & test$states <= made$upper),
        z = rms((made$fit - test$states) / made$se.fit), belief = fit$model$belief
      )
    })
    runs <- do.call(rbind, runs)
    target <- if (exact) 1.1 else 1.25
    cat(sprintf(
      "%-13s n %5d  RMSE ratio %.3f (worst %.3f, target %.2f) %-6s  90%% cover %.3f  z %.2f  %s\n",
      name, n, mean(runs$ratio), max(runs$ratio), target,
      if (max(runs$ratio) <= target) "met" else "MISSED", mean(runs$cover), mean(runs$z),
      paste(unique(runs$belief), collapse = ", ")
    ))
  }
}
