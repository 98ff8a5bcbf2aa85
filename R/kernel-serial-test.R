#' Test for serial dependence of any form
#'
#' A portmanteau test, like [stats::Box.test()], that also sees dependence which
#' leaves no autocorrelation. Given a fitted model, it tests the residuals.
#'
#' @details
#' The score at lag \eqn{h}, with \eqn{n} pairs, is
#' \deqn{Q_h = \frac{(n - 1) \Vert C_n(h)\Vert^2}{tr(C_{head})\, tr(C_{tail})},}
#' in the notation of [kernel_acf()]. Its mean is about 1 for an iid series. Scores
#' are summed over the lags from `delays` to `lag.max`, once with equal weights and
#' once with weights \eqn{1/j^2} for the \eqn{j}-th lag, which favour short memory.
#' One bandwidth has blind spots, so both sums are taken at 0.4, 1 and 2.5 times each
#' automatic bandwidth. A bandwidth that you give is used alone. The statistic `Z`
#' is the largest of the standardised sums, and the p-value allows for that choice.
#'
#' The p-value comes from permutations, or for long series from the limit law, as
#' does the band of [kernel_acf()].
#'
#' @section Residuals:
#' For a fit of [stats::arima()] or [stats::ar()], the null hypothesis is that the
#' model holds with iid innovations of any distribution. Fitting makes residuals
#' look more independent than the innovations were, so each permutation of them is
#' refitted, by one Gauss-Newton step in the free ARMA coefficients. Residuals that
#' only start the recursion or the differences are left out. Beyond 3,000 residuals
#' an excerpt is resampled.
#'
#' @section Linear Gaussian null:
#' `null = "linear_gaussian"` compares the series with surrogates that have its
#' spectrum and random phases. The lags are standardised one by one, and a departure
#' in either direction counts. A rejection means that the series is nonlinear *or*
#' not Gaussian. To test for nonlinearity alone, test the residuals of a linear
#' model: `kernel_serial_test(ar(x))`.
#'
#' @inheritParams kernel_acf
#' @param x A series (see [kautocov-series]), or a fit of [stats::arima()] or
#'   [stats::ar()].
#' @return A `kautocov_serial_test` object, which is an `htest` and has the methods
#'   in [kautocov-results]. Its `table`, which `as.data.frame()` returns and `plot()`
#'   draws, has a row for each bandwidth and lag:
#'   \describe{
#'   \item{`width`}{the multiple of the automatic bandwidth;}
#'   \item{`lag`, `time`}{the lag in observations, and in the series' unit;}
#'   \item{`score`}{\eqn{Q_h};}
#'   \item{`z`}{its distance from the null mean, in standard deviations.}
#'   }
#' @examples
#' set.seed(1)
#' noise <- rnorm(201)
#' x <- noise[-1] * noise[-201]
#' Box.test(x, lag = 5)
#' kernel_serial_test(x, lag.max = 5)
#'
#' # Does an autoregression explain the lynx cycle?
#' kernel_serial_test(ar(log10(lynx), order.max = 2), lag.max = 5)
#' @export
kernel_serial_test <- function(x, lag.max = NULL, replicates = NULL,
                               null = c("iid", "linear_gaussian"), kernel = NULL,
                               delays = 1, method = c("auto", "exact", "lowrank"),
                               tol = NULL, rank = NULL, ...) {
  check_no_dots(...)
  name <- data_name(substitute(x))
  null <- check_null(null)
  replicates <- check_replicates(replicates, 499)
  settings <- engine_settings(method, tol, rank)
  model <- if (!missing(x) && inherits(x, c("Arima", "ar"))) linear_model(x)
  if (!is.null(model) && null != "iid") {
    fail("argument", "A fitted model is tested against `null = \"iid\"` only.")
  }
  input <- prepare_input(if (is.null(model)) x else model$residuals, kernel, delays)
  lags <- serial_lags(lag.max, input)
  kernels <- lapply(test_widths, widen_kernel, kernel = input$kernel)
  widths <- if (identical(kernels[[1]], kernels[[2]])) 1 else test_widths
  views <- lapply(widths, function(width) widen_input(input, width))
  outcome <- if (null == "iid") {
    iid_portmanteau(views, lags, settings, model$terms, replicates)
  } else {
    drawn <- resample_scores(lapply(views, list), lags, settings, gaussian_surrogates, replicates)
    resampled_portmanteau(drawn, "surrogate", by_lag = TRUE)
  }
  subject <- if (null != "iid") {
    "a linear Gaussian process"
  } else {
    paste(if (is.null(model)) "serial" else "residual", "independence")
  }
  new_test("kautocov_serial_test", input, list(
    statistic = c(Z = outcome$statistic), parameter = c(lag.max = max(lags)),
    p.value = outcome$p.value,
    method = paste0("Kernel test of ", subject, ", from ", outcome$method),
    data.name = paste0(if (!is.null(model)) "residuals of ", name),
    table = data.frame(
      width = rep(widths, each = length(lags)), lag = lags,
      time = lags * input$series$clock$step, score = unlist(outcome$scores),
      z = unlist(outcome$z)
    )
  ))
}

test_widths <- c(0.4, 1, 2.5)

widen_input <- function(input, width) {
  input$kernel <- widen_kernel(input$kernel, width)
  input
}

serial_lags <- function(lag.max, input) {
  default <- min(default_lag_max(input) + input$delays - 1, longest_lag(input))
  lag.max <- check_lag_max(lag.max %||% max(default, input$delays), input)
  if (lag.max < input$delays) {
    fail(
      "argument", "`lag.max` must be at least ", input$delays,
      if (input$delays > 1) ", as delay vectors overlap at shorter lags", "."
    )
  }
  input$delays:lag.max
}

# A column for each way of summing over `count` lags.
lag_weights <- function(count) cbind(1, 1 / seq_len(count)^2)

# `views` are the input at each bandwidth, and `terms` those of a fitted model. The
# outcome has the `statistic`, the `p.value` and its `method`, and for each view the
# `scores` and their `z`.
iid_portmanteau <- function(views, lags, settings, terms, replicates) {
  input <- views[[1]]
  fitted <- length(terms) > 0
  scheme <- if (fitted) refitted_residuals(terms) else permutations
  resample <- function(views) {
    resample_scores(lapply(views, list), lags, settings, scheme, replicates)
  }
  noun <- paste0(if (fitted) "refitted ", "permutation")
  plain <- !fitted && input$delays == 1
  # Gaps thin the pairs twice over.
  pairs <- input$points^2 / row_count(input)
  if (!is_long(pairs, lags) || (!plain && input$points <= 3000)) {
    return(resampled_portmanteau(resample(views), noun))
  }
  norms <- lapply(views, function(view) lagged_norms(list(view), lags, settings))
  laws <- Map(limit_law, views, norms)
  if (any(lengths(laws) == 0)) {
    return(resampled_portmanteau(resample(views), noun))
  }
  scores <- lapply(norms, norm_scores)
  if (plain) {
    return(limit_portmanteau(laws, scores, norms[[1]]$n > 1))
  }
  burst <- max(vapply(laws, `[[`, 0, "burst"))
  excerpt <- stand_in(input, burst, lags)
  drawn <- resample(lapply(views, function(view) {
    excerpt$kernel <- view$kernel
    excerpt
  }))
  for (j in seq_along(drawn)) drawn[[j]][1, ] <- scores[[j]]
  resampled_portmanteau(drawn, noun)
}

# The data take part in the standardising, so that they stay exchangeable with the
# replicates. Logarithms make sums of different skewness comparable.
resampled_portmanteau <- function(drawn, noun, by_lag = FALSE) {
  if (all(drawn[[1]] == 0)) {
    fail("input", "`x` has too few pairs of observations at these lags for a test.")
  }
  standardise <- function(x) t((t(x) - colMeans(x)) / column_spread(x))
  weights <- lag_weights(ncol(drawn[[1]]))
  sums <- lapply(drawn, function(scores) {
    if (by_lag) scores <- standardise(sqrt(scores))^2
    standardise(log(scores %*% weights + 1e-3))
  })
  maxima <- row_maxima(do.call(cbind, sums))
  list(
    statistic = maxima[1], p.value = resampled_p_value(maxima[1], maxima[-1]),
    method = counted(length(maxima) - 1, noun),
    scores = lapply(drawn, function(scores) scores[1, ]),
    z = lapply(drawn, function(scores) {
      copies <- scores[-1, , drop = FALSE]
      (scores[1, ] - colMeans(copies)) / column_spread(copies)
    })
  )
}

# Each sum has its own limit law. They are joined as normal deviates, with the
# correlations that the sums have in the limit.
limit_portmanteau <- function(laws, scores, paired) {
  weights <- lag_weights(length(paired))[paired, , drop = FALSE]
  deviates <- unlist(Map(function(law, scores) {
    excess <- temper_scores(scores[paired], law) - 1
    apply(weights, 2, function(w) tail_deviate(tail_table(law, w), sum(w * excess)))
  }, laws, scores))
  overlap <- Vectorize(function(i, j) {
    sum(fast_crossprod(laws[[i]]$features, laws[[j]]$features)^2)^2
  })
  between <- outer(seq_along(laws), seq_along(laws), overlap) + diag(1e-200, length(laws))
  correlation <- kronecker(stats::cov2cor(between), stats::cov2cor(crossprod(weights)))
  list(
    statistic = max(deviates), p.value = maximum_tail(max(deviates), correlation),
    method = "the limit law", scores = scores,
    z = Map(function(law, scores) (scores - 1) * paired / sqrt(law$variance), laws, scores)
  )
}

#' @export
plot_panels.kautocov_serial_test <- function(x, ...) {
  check_no_dots(...)
  widths <- unique(x$table$width)
  z <- matrix(x$table$z, ncol = length(widths))
  if (length(widths) > 1) colnames(z) <- paste("Bandwidth times", widths)
  list(spike_panel(
    unique(x$table$lag), z, x$input$series$clock, test_title(x), "Standardised score"
  ))
}
