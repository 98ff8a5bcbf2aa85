# Rolling-origin forecasts of twelve series, beside auto.arima() and nnetar().
# Each method is fitted once, at its defaults, on the first 70% of a series.
# Run with: Rscript forecasts.R [pattern of series] [seed] [cache directory]
# The seed draws the simulated series. The cache keeps the peers' scores.
library(kautocov)
invisible(suppressMessages(loadNamespace("forecast")))

arguments <- commandArgs(trailingOnly = TRUE)
pattern <- c(arguments, ".")[1]
seed <- as.integer(c(arguments[-1], 1)[1])
cache <- arguments[3]

horizons <- c(1, 5)
most_origins <- 80
# The ends of these central intervals are the quantiles at 1%, 3%, ..., 99%.
levels <- seq(2, 98, by = 4)
probabilities <- c(rev(100 - levels), 100 + levels) / 200

# The series ----------------------------------------------------------------

# The last `n` of the values x[t] = step(x, t), which start from `start`.
iterate <- function(n, start, step, burn = 200) {
  x <- c(start, numeric(n + burn))
  for (t in length(start) + seq_len(n + burn)) x[t] <- step(x, t)
  utils::tail(x, n)
}

with_noise <- function(x, share) ts(x + rnorm(length(x), sd = share * sd(x)))

# Delay 17, by Euler steps of 0.1, sampled every 6 units of time.
mackey_glass <- function(n) {
  x <- iterate(60 * n, rep(runif(1, 0.8, 1.3), 171), function(x, t) {
    past <- x[t - 171]
    x[t - 1] + 0.1 * (0.2 * past / (1 + past^10) - 0.1 * x[t - 1])
  }, burn = 5000)
  x[60 * seq_len(n)]
}

# The first coordinate, by midpoint steps of 0.005, sampled every 0.1.
lorenz <- function(n) {
  flow <- function(s) {
    c(10 * (s[2] - s[1]), s[1] * (28 - s[3]) - s[2], s[1] * s[2] - 8 / 3 * s[3])
  }
  state <- rnorm(3, c(1, 1, 20))
  x <- numeric(n + 100)
  for (t in seq_along(x)) {
    for (i in 1:20) state <- state + 0.005 * flow(state + 0.0025 * flow(state))
    x[t] <- state[1]
  }
  utils::tail(x, n)
}

# GARCH(1, 1), with the true conditional standard deviations as an attribute.
garch <- function(n) {
  shocks <- rnorm(n + 201)
  variance <- iterate(n, 1, function(v, t) {
    0.05 + (0.15 * shocks[t - 1]^2 + 0.8) * v[t - 1]
  })
  structure(ts(sqrt(variance) * utils::tail(shocks, n)), volatility = sqrt(variance))
}

studied <- list(
  lynx = function() log10(lynx),
  sunspot = function() sqrt(sunspot.year),
  air = function() AirPassengers,
  ldeaths = function() ldeaths,
  nile = function() Nile,
  co2 = function() co2,
  logistic = function() {
    with_noise(iterate(500, runif(1), function(x, t) 3.9 * x[t - 1] * (1 - x[t - 1])), 0.05)
  },
  mackey_glass = function() with_noise(mackey_glass(500), 0.02),
  lorenz = function() with_noise(lorenz(500), 0.05),
  threshold = function() {
    ts(iterate(500, 0, function(x, t) {
      rnorm(1, if (x[t - 1] <= 0) 1 + 0.6 * x[t - 1] else -1 + 0.4 * x[t - 1], 0.5)
    }))
  },
  garch = function() garch(1000),
  ar2 = function() arima.sim(list(ar = c(1.2, -0.5)), 500)
)

# The methods ---------------------------------------------------------------
# Each takes the training series and returns a function of a history and a
# horizon, which gives the `mean` and the `quantiles`, a row per step.

as_quantiles <- function(forecast) {
  lower <- matrix(forecast$lower, ncol = length(levels))
  upper <- matrix(forecast$upper, ncol = length(levels))
  list(
    mean = as.numeric(forecast$mean),
    quantiles = cbind(lower[, rev(seq_along(levels)), drop = FALSE], upper)
  )
}

# What forecast(PI = TRUE) does for nnetar(), with all paths advanced together:
# the mean iterates the networks, and paths add Gaussian errors to each step.
network_forecast <- function(fit, history, h, paths = 500) {
  center <- fit$scalex$center
  scale <- fit$scalex$scale
  spread <- sd(residuals(fit), na.rm = TRUE) / scale
  errors <- qnorm(ppoints(paths), sd = spread)
  recent <- (rev(utils::tail(as.numeric(history), max(fit$lags))) - center) / scale
  past <- matrix(recent, paths + 1, length(recent), byrow = TRUE)
  future <- matrix(0, paths + 1, h)
  for (step in seq_len(h)) {
    inputs <- past[if (step == 1) 1 else TRUE, fit$lags, drop = FALSE]
    outputs <- Reduce(`+`, lapply(fit$model, predict, newdata = inputs))
    future[, step] <- drop(outputs) / length(fit$model) + c(0, sample(errors))
    past <- cbind(future[, step], past)
  }
  future <- center + scale * future
  list(
    mean = future[1, ],
    quantiles = t(apply(future[-1, ], 2, quantile, probabilities, type = 8))
  )
}

methods <- list(
  kernel = function(training) {
    fit <- kernel_cme(training)
    function(history, h) {
      as_quantiles(forecast(fit, h = h, level = levels, newdata = history))
    }
  },
  arima = function(training) {
    fit <- forecast::auto.arima(training)
    function(history, h) {
      applied <- forecast::Arima(history, model = fit)
      as_quantiles(forecast::forecast(applied, h = h, level = levels))
    }
  },
  nnetar = function(training) {
    fit <- forecast::nnetar(training)
    function(history, h) network_forecast(fit, history, h)
  }
)

# The scores ----------------------------------------------------------------

first_points <- function(y, n) ts(y[seq_len(n)], start = start(y), frequency = frequency(y))

# A row for each origin and step. The CRPS is twice the mean pinball loss.
score_method <- function(method, y, h) {
  set.seed(seed)
  first <- floor(0.7 * length(y))
  origins <- unique(round(seq(first, length(y) - 1, length.out = most_origins)))
  forecaster <- method(first_points(y, first))
  scores <- do.call(rbind, lapply(origins, function(origin) {
    made <- forecaster(first_points(y, origin), h)
    truth <- as.numeric(y)[origin + seq_len(h)]
    excess <- truth - made$quantiles
    ends <- made$quantiles[, match(c(0.05, 0.95), probabilities)]
    data.frame(
      origin = origin, h = seq_len(h), error = truth - made$mean,
      crps = 2 * rowMeans(excess * (rep(probabilities, each = h) - (excess < 0))),
      covered = truth >= ends[, 1] & truth <= ends[, 2], width = ends[, 2] - ends[, 1]
    )
  }))
  scores[scores$origin + scores$h <= length(y), ]
}

# A cached score counts only for the very series that it was computed on.
cached_scores <- function(method, name, y) {
  file <- file.path(cache, paste0(name, "-", method, "-", seed, ".rds"))
  saved <- if (!is.na(cache) && file.exists(file)) readRDS(file)
  if (identical(saved$y, y)) {
    return(saved$scores)
  }
  scores <- score_method(methods[[method]], y, max(horizons))
  if (!is.na(cache)) {
    dir.create(cache, showWarnings = FALSE, recursive = TRUE)
    saveRDS(list(y = y, scores = scores), file)
  }
  scores
}

study_series <- function(name) {
  set.seed(seed)
  y <- studied[[name]]()
  peers <- sapply(c("arima", "nnetar"), cached_scores, name, y, simplify = FALSE)
  ours <- score_method(methods$kernel, y, max(horizons, frequency(y)))
  list(y = y, scores = c(list(kernel = ours), peers))
}

rms <- function(x) sqrt(mean(x^2))

# `statistic` of one column of the scores at step `h`, as series by methods.
tabulate_scores <- function(results, column, h, statistic = mean) {
  t(vapply(results, function(result) {
    vapply(result$scores, function(scores) statistic(scores[scores$h == h, column]), 0)
  }, numeric(length(methods))))
}

# The report ----------------------------------------------------------------

verdict <- function(what, value, low = -Inf, high = Inf) {
  target <- c(if (low > -Inf) paste(">=", low), if (high < Inf) paste("<=", high))
  cat(sprintf(
    "%-54s %6.3f  target %-17s %s\n", what, value, paste(target, collapse = ", "),
    if (isTRUE(value >= low && value <= high)) "met" else "MISSED"
  ))
}

report_horizon <- function(results, h) {
  crps <- tabulate_scores(results, "crps", h)
  rmse <- tabulate_scores(results, "error", h, rms)
  hits <- tabulate_scores(results, "covered", h, sum)
  cases <- tabulate_scores(results, "covered", h, length)
  table <- data.frame(
    crps = crps[, "kernel"],
    to.arima = crps[, "kernel"] / crps[, "arima"],
    to.nnetar = crps[, "kernel"] / crps[, "nnetar"],
    rmse.to.best = rmse[, "kernel"] / pmin(rmse[, "arima"], rmse[, "nnetar"]),
    cover = hits / cases, row.names = names(results)
  )
  cat("\nHorizon", h, "\n")
  print(signif(table, 3), width = 100)
  verdict("CRPS over nnetar's, geometric mean", exp(mean(log(table$to.nnetar))), high = 0.9)
  verdict("CRPS over auto.arima's, geometric mean", exp(mean(log(table$to.arima))), high = 0.8)
  if (h == 1) verdict("RMSE over the better peer's, worst", max(table$rmse.to.best), high = 1.15)
  pooled <- colSums(hits) / colSums(cases)
  verdict(
    sprintf("90%% coverage (auto.arima %.2f, nnetar %.2f)", pooled["arima"], pooled["nnetar"]),
    pooled["kernel"], 0.86, 0.94
  )
}

report_volatility <- function(result) {
  scores <- result$scores$kernel[result$scores$kernel$h == 1, ]
  volatility <- attr(result$y, "volatility")[scores$origin + 1]
  third <- cut(rank(volatility), 3, labels = FALSE)
  growth <- function(x) mean(x[third == 3]) / mean(x[third == 1])
  verdict(
    sprintf("garch: width, wild third over calm third (true %.2f)", growth(volatility)),
    growth(scores$width), low = 1.1
  )
  verdict("garch: correlation of width and volatility", cor(scores$width, volatility), low = 0.5)
}

# All steps of the coming year, against the same months of the year before.
report_season <- function(result, name) {
  period <- frequency(result$y)
  scores <- result$scores$kernel
  at <- scores$origin + scores$h
  naive <- result$y[at] - result$y[at - period]
  for (steps in list(seq_len(period), period)) {
    kept <- scores$h %in% steps
    verdict(
      paste0(name, ": RMSE over seasonal naive's, h = ", deparse(steps)),
      rms(scores$error[kept]) / rms(naive[kept]), high = 0.999
    )
  }
}

results <- sapply(grep(pattern, names(studied), value = TRUE), study_series, simplify = FALSE)
for (h in horizons) report_horizon(results, h)
cat("\n")
if ("garch" %in% names(results)) report_volatility(results$garch)
for (name in intersect(c("air", "co2"), names(results))) report_season(results[[name]], name)
