# Simultaneous bands. A verdict on the scores (see null-resample.R) at some lags has
#   critical             the band as a score
#   p.value, p.adjusted  for each lag alone, and allowing for all the lags
#   method               in words

# The fields that a band adds to a result, given the `norms` at `lags`. `judge`
# takes the `tested` lags and their norms, and returns a verdict.
band_fields <- function(norms, lags, tested, level, unbiased, judge) {
  empty <- rep(NA_real_, length(lags))
  fields <- list(band = empty, p.value = empty, p.adjusted = empty, level = level)
  if (!any(tested & norms$n > 0)) {
    return(fields)
  }
  norms <- rapply(
    norms[c("n", "cross", "head", "tail", "plain", "traces")],
    function(values) values[tested],
    how = "list"
  )
  verdict <- judge(lags[tested], norms)
  n <- norms$n
  cross <- verdict$critical * trace_product(norms) / pmax(n - 1, 1)
  # The U-statistic rises with the plain one: see unbiased_norms().
  if (unbiased) cross <- norms$cross + (cross - norms$plain$cross) * n / (n - 3)
  varies <- norms$head * norms$tail > 0 & trace_product(norms) > 0
  verdict$band <- ifelse(varies, normalise(cross, norms$head, norms$tail), 1)
  for (name in c("band", "p.value", "p.adjusted")) {
    fields[[name]][tested] <- ifelse(n > 0, verdict[[name]], NA)
  }
  c(fields, list(calibration = verdict$method))
}

# Enough replicates for a few to lie beyond the band.
band_replicates <- function(replicates, level, default = 499) {
  needed <- function(beyond) ceiling(beyond / (1 - level) - 1 - 1e-6)
  if (needed(1) > 1e5) {
    fail("limit", "`level` is above 0.99999, the limit for a band.")
  }
  replicates <- check_replicates(replicates, min(max(default, needed(5)), 1e5))
  if (replicates < needed(1)) {
    fail(
      "argument", "`level = ", level, "` needs at least ", whole_number(needed(1)),
      " `replicates`, not ", replicates, "."
    )
  }
  replicates
}

# The verdict for kernel_acf().
serial_verdict <- function(input, lags, norms, settings, null, level, replicates) {
  scores <- norm_scores(norms)
  resample <- function(input, scheme) {
    resample_scores(list(list(input)), lags, settings, scheme, replicates)[[1]]
  }
  if (null == "linear_gaussian") {
    drawn <- resample(input, gaussian_surrogates(max(lags)))
    return(resampled_verdict(drawn, scores, level, "linear Gaussian surrogate", by_lag = TRUE))
  }
  long <- is_long(stats::median(norms$n[norms$n > 0]), lags)
  law <- if (long) limit_law(input, norms)
  if (is.null(law) || (input$delays > 1 && input$points <= 3000)) {
    return(resampled_verdict(resample(input, permutations), scores, level, "permutation"))
  }
  if (input$delays == 1) {
    return(limit_verdict(law, scores, sum(norms$n > 0), level))
  }
  # Overlapping delay vectors have no such simple law, but theirs too is nearly the
  # same at every large length.
  drawn <- resample(stand_in(input, law$burst, lags), permutations)
  drawn[1, ] <- scores
  resampled_verdict(drawn, scores, level, "permutation")
}

# An excerpt that is long enough for its scores to have the law of the whole.
stand_in <- function(input, burst, lags) {
  null_excerpts(list(input), max(2000, 100 * burst^2 * input$points), lags)[[1]]
}

# `drawn` comes from resample_scores(), whose measure of the data may differ a little
# from their `scores`. With `by_lag` each lag has a null law of its own.
resampled_verdict <- function(drawn, scores, level, noun, by_lag = FALSE) {
  size <- sqrt(drawn)
  center <- if (by_lag) colMeans(size) else 0
  spread <- if (by_lag) column_spread(size) else 1
  z <- t((t(size) - center) / spread)
  maxima <- row_maxima(z[-1, , drop = FALSE])
  beyond <- floor((1 - level) * nrow(z) + 1e-6)
  limit <- above_round_off(sort(maxima, decreasing = TRUE)[beyond])
  critical <- (center + spread * limit)^2
  # The band moves with that difference, so that it agrees with the p-values.
  slope <- pmax(scores, critical) / pmax(drawn[1, ], critical)
  list(
    critical = scores + slope * (critical - drawn[1, ]),
    p.value = apply(z, 2, function(at) resampled_p_value(at[1], at[-1])),
    p.adjusted = resampled_p_value(z[1, ], maxima),
    method = counted(length(maxima), noun)
  )
}

# Standard deviations, with a floor so that round-off is not blown up.
column_spread <- function(x) {
  pmax(sqrt(colMeans(without_means(x)^2)), 1e-4)
}

limit_verdict <- function(law, scores, count, level) {
  table <- tail_table(law)
  deviate <- function(scores) tail_deviate(table, temper_scores(scores, law) - 1)
  p <- upper_tail(deviate(scores))
  wanted <- stats::qnorm(level^(1 / count))
  root <- stats::uniroot(
    function(x) deviate(exp(x)) - wanted, c(-30, 60),
    tol = 1e-10
  )
  list(
    critical = exp(root$root), p.value = p, p.adjusted = -expm1(count * log1p(-p)),
    method = "the limit law"
  )
}

# What print() says about a band.
describe_band <- function(x) {
  if (is.null(x$calibration)) {
    return(NULL)
  }
  beyond <- x$lag[which(x$acf > x$band)]
  c(
    Band = paste0(format(100 * x$level), "% over all lags, from ", x$calibration),
    Above = if (length(beyond) == 0) {
      "no lag"
    } else {
      paste(if (length(beyond) > 1) "lags" else "lag", enumerate(beyond, most = 10))
    }
  )
}

band_layer <- function(x, clock) {
  if (is.null(x$calibration)) {
    return(NULL)
  }
  # A step over each lag, so that a single lag shows too.
  half <- c(-0.5, 0.5) * clock$step
  layer(
    "line", rep(x$time, each = 2) + half, rep(x$band, each = 2),
    colour = plot_colours[["second"]], dashed = TRUE,
    label = paste0(format(100 * x$level), "% simultaneous band")
  )
}
