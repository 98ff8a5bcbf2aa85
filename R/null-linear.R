# Schemes (see null-schemes.R) for nulls that allow linear dependence. The
# coefficients of an autoregression are stacked by lag, so that with rows as time
# x[t, ] = c(x[t - 1, ], x[t - 2, ], ...) %*% coefficients + noise[t, ].

# Surrogates of a linear Gaussian process: the data's Fourier amplitudes with
# random phases, the same for all columns. A transform joins the two ends of the
# series, and the jump there would leak into every frequency. So the phases are
# those of the residuals of an autoregression, which then restores the spectrum.
# Residuals that gaps and the starts of runs leave unknown are drawn afresh.
gaussian_surrogates <- function(input) {
  model <- whiten(standard_columns(input), input$series$runs)
  rows <- row_count(input)
  # Padding to a length with small factors keeps the transform fast.
  size <- if (rows > 2000) stats::nextn(rows) else rows
  noise <- rbind(model$residuals, matrix(NA, size - rows, ncol(model$residuals)))
  known <- !is.na(noise[, 1])
  shape <- svd(noise[known, , drop = FALSE], nu = 0)
  root <- shape$d * t(shape$v) / sqrt(sum(known))
  fresh <- function(count) matrix(stats::rnorm(count * nrow(root)), count, nrow(root)) %*% root
  burn_in <- min(ceiling(5 / max(1 - decay_rate(model$coefficients), 1e-9)), size)
  function(count) {
    shuffled <- lapply(seq_len(count), function(copy) {
      noise[!known, ] <- fresh(sum(!known))
      rbind(fresh(burn_in), random_phases(noise)[seq_len(rows), , drop = FALSE])
    })
    paths <- cpp_autoregress(do.call(rbind, shuffled), model$coefficients, burn_in + rows)
    kept <- rep_len(seq_len(burn_in + rows) > burn_in, nrow(paths))
    stacked_copies(input, in_units_of(input, paths[kept, , drop = FALSE]))
  }
}

# The columns that vary, with mean 0 and variance 1, and NA in the missing rows.
standard_columns <- function(input) {
  columns <- varying_columns(input)
  if (any(input$series$columns$kinds[columns] != "numeric")) {
    fail(
      "input", "`null = \"linear_gaussian\"` needs numbers, but `x` has a column ",
      "that is not numeric."
    )
  }
  x <- input$series$values[, columns, drop = FALSE]
  x[input$missing, ] <- NA
  standardise(x)
}

# Centres and scales each column, whatever the size of its values.
standardise <- function(x) {
  x <- x - rep(colMeans(x, na.rm = TRUE), each = nrow(x))
  x <- x / rep(pmax(colMeans(abs(x), na.rm = TRUE), 1e-300), each = nrow(x))
  x / rep(pmax(sqrt(colMeans(x^2, na.rm = TRUE)), 1e-300), each = nrow(x))
}

# Values for stacked copies of a series, from stand-ins `x` for its standard_columns().
# Each copy gets the mean and the variance of the data.
in_units_of <- function(input, x) {
  observed <- observed_rows(input)
  values <- input$series$values[rep(observed[1], nrow(x)), , drop = FALSE]
  columns <- varying_columns(input)
  for (j in seq_along(columns)) {
    data <- input$series$values[observed, columns[j], drop = FALSE]
    center <- mean(data)
    copies <- matrix(x[, j], row_count(input))
    copies[input$missing, ] <- NA
    values[, columns[j]] <- center + mean((data - center) * standardise(data)) * standardise(copies)
  }
  values
}

# The residuals of an autoregression, in the units of the data and under their kernel.
whitened_input <- function(input) {
  series <- input$series
  residuals <- whiten(standard_columns(input), series$runs)$residuals
  series <- bare_series(in_units_of(input, residuals), series$runs, series)
  new_input(series, input$kernel, input$delays)
}

random_phases <- function(x) {
  size <- nrow(x)
  turns <- exp(2i * pi * stats::runif((size - 1) %/% 2))
  highest <- if (size %% 2 == 0) sample(c(-1, 1), 1)
  spectrum <- stats::mvfft(x) * c(0, turns, highest, Conj(rev(turns)))
  Re(stats::mvfft(spectrum, inverse = TRUE)) / size
}

# The columns of `x` at each of `lags`, side by side, with `fill` before the start
# of a run. `place` counts the rows within their runs.
lagged_columns <- function(x, lags, place, fill = NA) {
  do.call(cbind, lapply(lags, function(lag) {
    shifted <- x[pmax(seq_along(place) - lag, 1), , drop = FALSE]
    shifted[place <= lag, ] <- fill
    shifted
  }))
}

# The `coefficients` of a least-squares autoregression for the centred `x`, with its
# order chosen by AIC, and its `residuals`, which are NA where the past is unknown.
whiten <- function(x, runs) {
  width <- ncol(x)
  observed <- !is.na(x[, 1])
  rows <- seq_along(observed)
  # The number of observed rows that lead up to each row without a break.
  place <- pmin(sequence(runs), rows - cummax(rows * !observed))
  orders <- seq_len(min(24, 200 %/% width))
  usable <- vapply(orders, function(order) sum(place > order), 0)
  most <- sum(usable >= pmax(10 * orders * width, sum(observed) / 3))
  none <- list(coefficients = matrix(0, 0, width), residuals = x)
  if (most == 0) {
    return(none)
  }
  used <- which(place > most)
  used <- used[unique(round(seq(1, length(used), length.out = min(length(used), 2e4))))]
  past <- do.call(cbind, lapply(seq_len(most), function(lag) x[used - lag, , drop = FALSE]))
  # A trace of a ridge keeps collinear columns and exact recursions solvable.
  ridge <- 1e-10 * length(used)
  factor <- chol(fast_crossprod(past) + diag(ridge, ncol(past)))
  now <- x[used, , drop = FALSE]
  effects <- backsolve(factor, fast_crossprod(past, now), transpose = TRUE)
  total <- crossprod(now) + diag(ridge, width)
  aic <- vapply(0:most, function(order) {
    left <- total - crossprod(effects[seq_len(order * width), , drop = FALSE])
    length(used) * determinant(left)$modulus[1] + 2 * order * width^2
  }, 0)
  order <- which.min(aic) - 1
  if (order == 0) {
    return(none)
  }
  coefficients <- stabilise(backsolve(factor, effects, order * width), nrow(x))
  residuals <- x
  for (lag in seq_len(order)) {
    step <- coefficients[(lag - 1) * width + seq_len(width), , drop = FALSE]
    residuals <- residuals - lagged_columns(x, lag, place) %*% step
  }
  list(coefficients = coefficients, residuals = residuals)
}

# The factor by which an autoregression forgets its start at each step.
decay_rate <- function(coefficients) {
  depth <- nrow(coefficients)
  if (depth == 0) {
    return(0)
  }
  companion <- cbind(coefficients, diag(1, depth, depth - ncol(coefficients)))
  max(Mod(eigen(companion, symmetric = FALSE, only.values = TRUE)$values))
}

# Damps an autoregression that would not die down within `rows` steps.
stabilise <- function(coefficients, rows) {
  depth <- nrow(coefficients)
  width <- ncol(coefficients)
  damping <- min(1, (1 - 1 / rows) / decay_rate(coefficients))
  coefficients * damping^rep(seq_len(depth / width), each = width)
}

# What the serial test needs from a fit of arima() or ar(): its `residuals`, without
# those that only start the recursion, and its `terms`. The derivatives of the
# residuals by the free coefficients of a term are, up to sign, the residuals
# passed through the autoregression `filter` and taken at `lags`.
linear_model <- function(fit) {
  if (inherits(fit, "ar")) {
    residuals <- fit$resid
    width <- NCOL(residuals)
    stacked <- aperm(array(fit$ar, c(fit$order, width, width)), c(3, 1, 2))
    filter <- matrix(stacked, fit$order * width, width)
    terms <- list(list(filter = filter, lags = seq_len(fit$order)))
  } else {
    residuals <- fit$residuals
    orders <- fit$arma
    steps <- c(1, 1, orders[5], orders[5])
    terms <- lapply(1:4, function(i) {
      own <- sum(orders[seq_len(i - 1)]) + seq_len(orders[i])
      lags <- steps[i] * seq_len(orders[i])
      filter <- matrix(0, max(1, lags))
      filter[lags] <- c(1, -1, 1, -1)[i] * fit$coef[own]
      list(filter = filter, lags = lags[fit$mask[own]])
    })
    # Each time of the season starts its own differences.
    rows <- which(!is.na(residuals))
    seasonal <- stats::ave(rows, rows %% max(orders[5], 1), FUN = seq_along) <= orders[7]
    start <- c(rows[seasonal], utils::head(rows[!seasonal], orders[6]))
    residuals[c(start, utils::head(rows, fit$n.cond))] <- NA
  }
  if (length(residuals) == 0) fail("input", "`x` is a model without residuals.")
  terms <- Filter(function(term) length(term$lags) > 0, terms)
  list(residuals = residuals, terms = terms)
}

# Permuted residuals stand for the innovations of the model. Each copy is then
# "refitted" by one Gauss-Newton step, which takes out of it what estimation took
# out of the data.
refitted_residuals <- function(terms) {
  function(input) {
    permute <- permutations(input)
    rows <- row_count(input)
    place <- sequence(input$series$runs)
    center <- colMeans(input$series$values, na.rm = TRUE)
    centred <- input$series$values - rep(center, each = rows)
    centred[input$missing, ] <- 0
    observed <- observed_rows(input)
    filters <- lapply(terms, function(term) stabilise(term$filter, rows))
    function(count) {
      noise <- centred[permute(count)$rows, , drop = FALSE]
      paths <- lapply(filters, cpp_autoregress, noise = noise, length = rows)
      for (before in (seq_len(count) - 1) * rows) {
        slopes <- do.call(cbind, Map(function(path, term) {
          own <- path[before + seq_len(rows), , drop = FALSE]
          lagged_columns(own, term$lags, place, 0)[observed, , drop = FALSE]
        }, paths, terms))
        own <- before + observed
        noise[own, ] <- stats::.lm.fit(cbind(1, slopes), noise[own, ])$residuals
      }
      stacked_copies(input, noise + rep(center, each = nrow(noise)))
    }
  }
}
