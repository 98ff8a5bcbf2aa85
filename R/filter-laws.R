# The laws that a filter learns: of the next state, and of an observation, given
# the state. Each has a `kind`, a `label`, `versions` and fields that they share.

noise_draws <- 4096L
noise_reach <- 12

# A spread that a tenth of wild values cannot move, and that ties leave positive.
bulk_spreads <- function(values) {
  apply(abs(values), 2, function(size) {
    bulk <- stats::quantile(size, 0.85, na.rm = TRUE, names = FALSE) / stats::qnorm(0.925)
    if (bulk > 0) bulk else max(mean(size, na.rm = TRUE), 1e-300)
  })
}

by_column <- function(values, like) rep(values, each = nrow(like))

# learn_mean(), repeated with outliers pulled in until the residuals stop shrinking.
learn_robust_mean <- function(input, values, spaces) {
  mean <- learn_mean(input, values, spaces)
  before <- Inf
  for (round in 1:8) {
    residuals <- values - mean$fitted
    bulk <- bulk_spreads(residuals)
    limit <- by_column(3 * bulk, values)
    if (all(bulk > 0.8 * before) || !any(abs(residuals) > 2 * limit, na.rm = TRUE)) break
    before <- bulk
    mean <- learn_mean(input, mean$fitted + pmax(pmin(residuals, limit), -limit), spaces)
  }
  mean
}

# values = mean(state) + scale(state) noise, where `noise` has unit variance: if
# `robust`, without its outliers.
learn_shifted_law <- function(input, values, spaces, robust) {
  mean <- (if (robust) learn_robust_mean else learn_mean)(input, values, spaces)
  residuals <- (values - mean$fitted) * by_column(mean$optimism, values)
  bulk <- pmax(bulk_spreads(residuals), 1e-6 * bulk_deviations(values))
  sizes <- log((residuals / by_column(bulk, values))^2 + 0.01) / 2
  smooth <- Filter(function(space) space$factor >= 1, spaces)
  smooth[[1]]$penalty <- max(smooth[[1]]$penalty, 6)
  # Rounding keeps the round-off of a noiseless column from passing for a pattern.
  scale <- learn_mean(input, round(pmin(sizes, 5), 3), smooth)
  limits <- apply(scale$fitted, 2, stats::quantile, c(0.002, 0.998), na.rm = TRUE)
  inside <- pmax(scale$fitted, by_column(limits[1, ], sizes))
  inside <- pmin(inside, by_column(limits[2, ], sizes))
  noise <- residuals / (exp(inside) * by_column(bulk, values))
  noise <- noise[stats::complete.cases(noise), , drop = FALSE]
  core <- noise
  if (robust) core[abs(noise) > by_column(5 * bulk_spreads(noise), noise)] <- NA
  unit <- pmax(sqrt(colMeans(core^2, na.rm = TRUE)), 0.5)
  offset <- log(bulk * unit)
  list(
    kind = "shifted",
    label = paste0("mean ", mean$label, "; scale ", scale$label),
    versions = Map(function(mean, log.scale) {
      log.scale$intercept <- log.scale$intercept + offset
      list(mean = mean, log.scale = log.scale)
    }, mean$versions, scale$versions),
    least.log.scale = limits[1, ] + offset, most.log.scale = limits[2, ] + offset,
    spread = bulk_deviations(values), noise = noise / by_column(unit, noise),
    covariance = noise_covariance(core / by_column(unit, noise))
  )
}

# The bulk spread about the median; 1 for a constant column.
bulk_deviations <- function(values) {
  centers <- apply(values, 2, stats::median, na.rm = TRUE)
  spreads <- bulk_spreads(values - by_column(centers, values))
  ifelse(spreads > 1e-300, spreads, 1)
}

# Correlations of noise with unit variance, shrunk as the columns grow many.
noise_covariance <- function(noise) {
  noise[is.na(noise)] <- 0
  shrinkage <- ncol(noise) / (ncol(noise) + nrow(noise))
  covariance <- (1 - shrinkage) * fast_crossprod(noise) / nrow(noise)
  diag(covariance) <- 1
  covariance
}

# `count` rows of `values` in an order of which any stretch is a fair sample.
stratified_rows <- function(values, count) {
  places <- (seq_len(count) * (sqrt(5) - 1) / 2) %% 1
  values[order(values[, 1])[floor(places * nrow(values)) + 1], , drop = FALSE]
}

# Fixed stand-ins for independent standard normal values.
normal_table <- function(rows, columns) {
  places <- outer(seq_len(rows)^2, log(seq_len(columns) + 1.37)) %% 1
  scale(stats::qnorm(pmin(pmax(places, 1e-6), 1 - 1e-6)))
}

learn_dynamics <- function(input, spaces) {
  values <- input$series$values
  following <- values[c(seq_len(nrow(values))[-1], NA), , drop = FALSE]
  following[cumsum(input$series$runs), ] <- NA
  # A state that wanders is expected to stay put, unless the data say otherwise.
  increments <- wanders(input, spaces[[1]])
  if (increments) {
    # Regressions on a wandering state find patterns where there are none.
    spaces <- lapply(spaces, function(space) replace(space, "penalty", 2 * space$penalty))
  }
  law <- learn_shifted_law(input, following - increments * values, spaces, robust = FALSE)
  width <- ncol(values)
  normal <- normal_table(noise_draws, 2 * width)
  draws <- stratified_rows(scale(law$noise, scale = FALSE), noise_draws)
  # Smoothing fills the gaps between residuals, and keeps their variance.
  smoothing <- nrow(law$noise)^(-1 / 4)
  root <- chol(law$covariance)
  smooth <- sqrt(1 - smoothing^2) * draws +
    smoothing * fast_product(normal[, seq_len(width), drop = FALSE], root)
  law$noise <- cbind(smooth, normal[, -seq_len(width)])
  points <- input_points(input, spread_points(input, noise_draws))
  reach <- 1e9 * column_spreads(points)
  c(law, list(
    starts = stratified_rows(points, noise_draws), least = points[1, ] - reach,
    most = points[1, ] + reach, increments = increments
  ))
}

# Whether the best linear dynamics have a root too near 1 to be told from it. A new
# series may then start anywhere.
wanders <- function(input, linear) {
  input <- with_kernel(input, linear$kernel)
  moments <- lagged_moments(list(input), list(linear$basis), 1L)[[1]]
  white <- whitening(moments$head$cov)
  if (ncol(white) == 0) {
    return(FALSE)
  }
  roots <- eigen(crossprod(white, moments$cross %*% white), only.values = TRUE)$values
  moments$n * min(Mod(roots - 1)) < min(20, moments$n / 10)
}

learn_sensor <- function(states, observations, spaces) {
  columns <- euclidean_columns(observations)
  values <- observations$series$values[, columns, drop = FALSE]
  values[observations$missing, ] <- NA
  law <- learn_shifted_law(states, values, spaces, robust = TRUE)
  axes <- symmetric_eigen(law$covariance)
  # The symmetric root keeps each coordinate closest to its own column.
  whitening <- fast_product(axes$vectors, t(axes$vectors) / sqrt(axes$values))
  table <- noise_table(fast_product(law$noise, whitening))
  law[c("noise", "covariance")] <- NULL
  c(law, list(
    columns = columns, whitening = whitening, table = table, reach = noise_reach,
    increments = FALSE
  ))
}

# The log density of each column of `noise` on a grid. It is a Gaussian kernel
# estimate that keeps the variance, so that its widest form is the normal law, mixed
# with a Cauchy law for outliers. Each half of the rows scores the other's estimates.
noise_table <- function(noise) {
  grid <- seq(-noise_reach, noise_reach, by = 0.1)
  halves <- split(seq_len(nrow(noise)), seq_len(nrow(noise)) > nrow(noise) / 2)
  counts <- lapply(halves, function(rows) {
    apply(noise[rows, , drop = FALSE], 2, function(z) {
      as.double(tabulate(round((z[abs(z) < 5] + noise_reach) / 0.1) + 1, length(grid)))
    })
  })
  stray <- by_column(pmax(1.5 * colMeans(abs(noise) >= 5), 0.002), counts[[1]])
  estimates <- lapply(c(1, 0.8, 0.55, 0.35, 0.2, 0.1), function(width) {
    smoother <- stats::dnorm(outer(grid, sqrt(1 - width^2) * grid, "-"), sd = width)
    log_density <- function(count) {
      bulk <- fast_product(smoother, count) / by_column(pmax(colSums(count), 1), count)
      log(bulk + stray * stats::dcauchy(grid, scale = 3))
    }
    fit <- counts[[1]] * log_density(counts[[2]]) + counts[[2]] * log_density(counts[[1]])
    list(score = colSums(fit) + 2 * (width == 1), table = log_density(counts[[1]] + counts[[2]]))
  })
  vapply(seq_len(ncol(noise)), function(j) {
    estimates[[which.max(vapply(estimates, function(own) own$score[j], 0))]]$table[, j]
  }, grid)
}

# Fixed states that stand for all: their `rows`, and the `mass` of each.
chain_support <- function(input) {
  labelled <- all(input$series$columns$kinds != "numeric")
  rows <- if (labelled) point_rows(input) else spread_points(input, 384L)
  mass <- rep(1, length(rows))
  if (!labelled) {
    # Rare categories may have escaped the sample.
    every <- point_rows(input)
    for (j in which(input$series$columns$kinds != "numeric")) {
      codes <- input$series$values[, j]
      absent <- every[!codes[every] %in% codes[rows]]
      firsts <- absent[!duplicated(codes[absent])]
      rows <- c(rows, firsts)
      mass <- c(mass, tabulate(codes[absent])[codes[firsts]] * 384 / length(every))
    }
  }
  points <- input_points(input, rows)
  kind <- rep(1, length(rows))
  for (j in seq_len(ncol(points))) {
    pairs <- kind + length(rows) * as.double(match(points[, j], points[, j]))
    kind <- match(pairs, pairs)
  }
  mass <- rowsum(mass, kind)[, 1]
  kept <- utils::head(order(-mass), max_filter_rank)
  list(rows = rows[sort(unique(kind))][kept], mass = unname(mass[kept] / sum(mass[kept])))
}

# A Markov chain on fixed states, whose transitions are the kernel sum rule.
learn_chain <- function(input, spaces, quantities) {
  ratio <- learn_ratio(input, input, spaces, spaces, 1L)
  support <- chain_support(input)
  count <- length(support$rows)
  delays <- input$delays
  rows <- rep(support$rows, each = delays) - (delays - 1):0
  series <- bare_series(input$series$values[rows, , drop = FALSE], rep(delays, count), input$series)
  points <- new_input(series, ratio$space$kernel, delays)
  at_points <- function(values) values[delays * seq_len(count), , drop = FALSE]
  features <- t(at_points(feature_rows(points, ratio$space$basis)))
  states <- input_points(input, support$rows)
  folds <- (findInterval(support$rows - 1, input$breaks) + 1) %/% 2
  list(
    kind = "chain", label = paste0(counted(count, "state"), ", ", ratio$label),
    versions = Map(function(version, fold) {
      # The very states of a fold would flatter the filter that is tested on it.
      mass <- support$mass * (!is_euclidean(input) | folds != fold) + 1e-12
      ratios <- fast_product(at_points(function_values(points, version)), features)
      weights <- (pmax(ratios, 0) + 1 / input$points) * by_column(mass, ratios)
      list(transition = weights / rowSums(weights), start = mass)
    }, ratio$versions, seq_len(filter_versions)),
    states = states, quantities = quantity_values(states, quantities)
  )
}

learn_embedding <- function(states, observations, spaces, settings) {
  tails <- ratio_spaces(observations, settings)
  ratio <- learn_ratio(states, observations, spaces, tails, 0L)
  list(
    kind = "ratio", label = paste("density ratio,", ratio$label), space = ratio$space,
    versions = lapply(ratio$versions, function(version) list(weights = version)),
    floor = if (ratio$space$kernel$type == "delta") 1 / states$paired else 0.01
  )
}

ratio_spaces <- function(input, settings) {
  settings$tol <- settings$tol %||% 1e-5
  if (settings$method != "exact") settings$rank <- settings$rank %||% 128L
  narrowing_spaces(input, input$kernel, 2^(0:-3), settings)
}
