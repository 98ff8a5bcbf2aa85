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
    # Yule-Walker estimates are biased, and leave correlation in a short or cyclic series.
    known <- which(stats::complete.cases(as.matrix(residuals)))
    if (fit$order > 0 && length(known) > 2 * nrow(filter) && length(known) <= 1e5) {
      residuals[] <- refitter(terms, NROW(residuals), known)(matrix(residuals, ncol = width))
    }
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

# The input for the `residuals` of a model. An error in the coefficients smears tied
# innovations into a narrow cluster, which must not set the bandwidth.
residual_input <- function(residuals, kernel, delays) {
  input <- prepare_input(residuals, kernel, delays)
  input$kernel <- map_leaves(input$kernel, function(leaf) {
    if (isTRUE(leaf$tunable) && leaf$type != "periodic") {
      values <- input$series$values[, leaf_columns(leaf, input$kernel, input$series), drop = FALSE]
      spread <- apply(values, 2, clipped_deviation) * min(0.95, 3.6 / input$points^0.25)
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

# A function that takes a matrix of residuals one Gauss-Newton step towards least squares.
# Their rows form `runs`, and are known where `observed`.
refitter <- function(terms, runs, observed) {
  place <- sequence(runs)
  filters <- lapply(terms, function(term) stabilise(term$filter, length(place)))
  function(residuals) {
    noise <- without_means(residuals[observed, , drop = FALSE])
    driver <- matrix(0, length(place), ncol(noise))
    driver[observed, ] <- noise
    slopes <- do.call(cbind, Map(function(filter, term) {
      path <- cpp_autoregress(driver, filter, runs)
      lagged_columns(path, term$lags, place, 0)[observed, , drop = FALSE]
    }, filters, terms))
    step <- noise - stats::.lm.fit(cbind(1, slopes), noise)$residuals
    residuals[observed, ] <- residuals[observed, ] - step
    residuals
  }
}

# A scheme (see null-schemes.R) in which permuted residuals stand for the innovations. Each
# copy is then refitted, which takes out of it what estimation took out of the data.
refitted_residuals <- function(terms) {
  function(input) {
    permute <- permutations(input)
    refit <- refitter(terms, input$series$runs, observed_rows(input))
    function(count) {
      rows <- permute(count)$rows
      stacked_copies(input, do.call(rbind, lapply(seq_len(count), function(copy) {
        refit(input$series$values[rows[, copy], , drop = FALSE])
      })))
    }
  }
}
