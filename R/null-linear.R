# The null hypothesis of a linear Gaussian process: see autoregression.R.

# A scheme (see null-schemes.R) whose copies have the data's correlations up to `lag`.
gaussian_surrogates <- function(lag) {
  function(input) {
    x <- standard_columns(input)
    runs <- input$series$runs
    most <- longest_order(x, runs, lag)
    if (most == 0) {
      fail(
        "limit", "`null = \"linear_gaussian\"` cannot model the memory of ",
        counted(ncol(x), "column"), " from ", counted(sum(!is.na(x[, 1])), "row"), ".",
        hint = "It needs over four rows for each column, and at most 200 columns."
      )
    }
    # Residuals would carry the level of one run into the next.
    reach <- if (length(runs) == 1) unbroken_order(x, runs, most) else 0
    matched <- if (reach < most) matched_autoregression(x, runs, most)
    draw <- if (isTRUE(matched$order > reach)) {
      simulations(matched, runs)
    } else {
      phase_surrogates(whiten(x, runs, reach))
    }
    function(count) stacked_copies(input, in_units_of(input, draw(count)))
  }
}

# A function of a count, which stacks copies with the data's Fourier amplitudes and random
# phases, the same for all columns. A transform joins the two ends of the series, and the jump
# there would leak into every frequency. So the phases are those of the residuals of a `model`
# from whiten(), which then restores the spectrum. Unknown residuals are drawn afresh.
phase_surrogates <- function(model) {
  rows <- nrow(model$residuals)
  # Padding to a length with small factors keeps the transform fast.
  size <- if (rows > 2000) stats::nextn(rows) else rows
  noise <- rbind(model$residuals, matrix(NA, size - rows, ncol(model$residuals)))
  known <- !is.na(noise[, 1])
  shape <- svd(noise[known, , drop = FALSE], nu = 0)
  root <- shape$d * t(shape$v) / sqrt(sum(known))
  fresh <- function(count) normal_matrix(count, nrow(root)) %*% root
  burn_in <- min(ceiling(5 / max(1 - decay_rate(model$coefficients), 1e-9)), size)
  function(count) {
    shuffled <- lapply(seq_len(count), function(copy) {
      noise[!known, ] <- fresh(sum(!known))
      rbind(fresh(burn_in), random_phases(noise)[seq_len(rows), , drop = FALSE])
    })
    paths <- cpp_autoregress(do.call(rbind, shuffled), model$coefficients, burn_in + rows)
    paths[rep_len(seq_len(burn_in + rows) > burn_in, nrow(paths)), , drop = FALSE]
  }
}

# The same where gaps or runs leave too few residuals. Each run is then simulated from a
# `model` from matched_autoregression().
simulations <- function(model, runs) {
  width <- ncol(model$root)
  order <- model$order
  place <- sequence(runs)
  function(count) {
    noise <- normal_matrix(count * length(place), width) %*% model$root
    starts <- normal_matrix(count * length(runs), order * width) %*% model$start
    early <- which(rep_len(place <= order, nrow(noise)))
    run <- rep.int(seq_len(nrow(starts)), rep(pmin(runs, order), count))
    before <- (rep_len(place, nrow(noise))[early] - 1) * width
    for (j in seq_len(width)) noise[early, j] <- starts[cbind(run, before + j)]
    cpp_autoregress(noise, model$coefficients, runs)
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
  x <- without_means(x)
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
whitened_input <- function(input, lag) {
  series <- input$series
  x <- standard_columns(input)
  order <- unbroken_order(x, series$runs, longest_order(x, series$runs, lag))
  residuals <- whiten(x, series$runs, order)$residuals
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
