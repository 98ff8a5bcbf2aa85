# The null hypothesis that a fitted linear model holds: see autoregression.R.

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
  model <- list(residuals = residuals, terms = terms)
  if (!inherits(fit, "ar")) model <- allow_for_ties(model, fit)
  refit_model(model, inherits(fit, "ar"))
}

# Two errors of arima() that no refit undoes show in innovations that are mostly tied. The
# start of a moving average is left out, and that of a regression needs `wider` bandwidths.
allow_for_ties <- function(model, fit) {
  known <- which(is.finite(model$residuals))
  if (length(known) < 2 || huber_clip(as.vector(model$residuals)[known]) == Inf) {
    return(model)
  }
  echo <- pulse_response(matrix(-c(fit$model$theta, 0)), length(known))
  start <- min(sum(rev(cummax(rev(abs(echo)))) > 0.05) - 1, length(known) / 4)
  model$residuals[known[seq_len(start)]] <- NA
  model$wider <- length(fit$coef) > sum(fit$arma[1:4], "intercept" %in% names(fit$coef))
  model
}

# Errors in the coefficients leave dependence in the residuals. Yule-Walker estimates are
# `biased`, and least squares is far from efficient if the innovations are heavy-tailed or
# mostly tied. Those take Huber's estimate, whose `clips` the model then has, by column.
refit_model <- function(model, biased) {
  residuals <- matrix(model$residuals, NROW(model$residuals))
  known <- which(is.finite(rowSums(residuals)))
  count <- ncol(residuals) * length(unlist(lapply(model$terms, `[[`, "lags")))
  if (count == 0 || length(known) > 1e5) {
    return(model)
  }
  if (length(known) <= max(2 * count, if (biased && count > 1) nrow(residuals) / 3)) {
    fail(
      "input", "`x` has ", counted(length(known), "residual"), " from ",
      counted(nrow(residuals), "row"), ", too few for ", counted(count, "coefficient"), ".",
      hint = "Fit a lower order. With gaps, `arima()` keeps the residuals that `ar()` loses."
    )
  }
  noise <- residuals[known, , drop = FALSE]
  clips <- apply(noise, 2, huber_clip)
  if (biased || any(clips < Inf)) {
    slopes <- residual_slopes(model$terms, nrow(residuals), known)(noise)
    for (j in seq_along(clips)) residuals[known, j] <- huber_residuals(slopes, noise[, j], clips[j])
    model$residuals[] <- residuals
    model$clips <- clips
  }
  model
}

# The input for the residuals of a `model`. An error in the coefficients smears tied
# innovations into a narrow cluster, which must not set the bandwidth.
residual_input <- function(model, kernel, delays) {
  input <- prepare_input(model$residuals, kernel, delays)
  least <- min(0.95, 3.6 / input$points^0.25) * if (isTRUE(model$wider)) 4 else 1
  input$kernel <- map_leaves(input$kernel, function(leaf) {
    if (isTRUE(leaf$tunable) && leaf$type != "periodic") {
      values <- input$series$values[, leaf_columns(leaf, input$kernel, input$series), drop = FALSE]
      spread <- apply(values, 2, clipped_deviation) * least
      leaf$bandwidth <- pmax(leaf$bandwidth, sqrt(length(spread) * input$delays) * spread)
    }
    leaf
  })
  input
}

# The standard deviation, with the outer hundredths moved in.
clipped_deviation <- function(x) {
  limits <- stats::quantile(x, c(0.01, 0.99), na.rm = TRUE, names = FALSE)
  stats::sd(pmin(pmax(x, limits[1]), limits[2]), na.rm = TRUE)
}

# A function of the `observed` rows of residuals that form `runs`. It gives their derivatives
# by the mean and by each coefficient.
residual_slopes <- function(terms, runs, observed) {
  place <- sequence(runs)
  filters <- lapply(terms, function(term) stabilise(term$filter, length(place)))
  # After a gap, arima() scales a residual down by the error of a forecast across it.
  steps <- diff(c(observed[1] - 1, observed))
  gains <- lapply(filters, function(filter) {
    if (ncol(filter) > 1) 1 else sqrt(cumsum(pulse_response(filter, max(steps))^2))[steps]
  })
  function(noise) {
    cbind(1, do.call(cbind, Map(function(filter, term, gain) {
      driver <- matrix(0, length(place), ncol(noise))
      driver[observed, ] <- gain * without_means(noise)
      path <- cpp_autoregress(driver, filter, runs)
      lagged_columns(path, term$lags, place, 0)[observed, , drop = FALSE]
    }, filters, terms, gains)))
  }
}

# A scheme (see null-schemes.R) in which permuted residuals stand for the innovations. Each
# copy takes a Gauss-Newton step, which does to it what estimation did to the data.
refitted_residuals <- function(model) {
  function(input) {
    permute <- permutations(input)
    observed <- observed_rows(input)
    slopes <- residual_slopes(model$terms, input$series$runs, observed)
    values <- targets <- input$series$values
    for (j in which(model$clips < Inf)) {
      targets[observed, j] <- huber_influence(values[observed, j], model$clips[j])
    }
    function(count) {
      rows <- permute(count)$rows[observed, , drop = FALSE]
      stacked_copies(input, do.call(rbind, lapply(seq_len(count), function(copy) {
        noise <- values[rows[, copy], , drop = FALSE]
        target <- without_means(targets[rows[, copy], , drop = FALSE])
        values[observed, ] <- noise - target + stats::.lm.fit(slopes(noise), target)$residuals
        values
      })))
    }
  }
}

# Refitting lowers the scores of the copies, unless a kernel is narrow enough to see the errors
# in the coefficients, as it may be on a lattice. This keeps the `drawn` scores of the others.
blind_to_fit <- function(drawn, model, lags) {
  at <- which(lags %in% unlist(lapply(model$terms, `[[`, "lags")))
  means <- vapply(drawn, function(scores) sum(colMeans(scores[-1, at, drop = FALSE])), 0)
  drawn[means <= max(1.15 * length(at), min(means))]
}
