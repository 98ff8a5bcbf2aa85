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
#' One bandwidth has blind spots, so both sums are taken at 0.5, 1 and 2 times each
#' automatic bandwidth. A bandwidth that you give is used alone. The statistic `Z`
#' is the largest of the standardised sums, and the p-value allows for that choice.
#' Unrelated categories would dilute dependence among the numbers, so mixed columns are
#' also scored on their numbers alone.
#'
#' The p-value comes from permutations, or for long series from the limit law, as
#' does the band of [kernel_acf()]. A series of over 5,000 points and up to 16 columns
#' is scored on a small basis, with room for the products of two columns. That keeps the
#' level, but may miss dependence among the faintest features. Give `tol` or `rank` for the
#' scores of the whole kernel.
#'
#' @section Residuals:
#' For a fit of [stats::arima()] or [stats::ar()], the null hypothesis is that the
#' model holds with iid innovations of any distribution. Fitting makes residuals
#' look more independent than the innovations were, so each permutation of them is
#' refitted, by one Gauss-Newton step in the free ARMA coefficients. Residuals that
#' only start the recursion or the differences are left out. Beyond 3,000 residuals
#' an excerpt is resampled.
#'
#' Errors in the coefficients must not pass for dependence. So up to 100,000 residuals take
#' that step too if they come from [stats::ar()], whose estimates are biased. If they are
#' heavy-tailed or mostly tied, they and their permutations are refitted by Huber's method.
#' An automatic bandwidth is at least \eqn{\min(0.95, 3.6 n^{-1/4})} standard deviations of
#' the residuals, and `Z` leaves out a width at which refitting raises the scores.
#'
#' Regressors are not refitted. With them, heavy-tailed or tied residuals get four times that
#' least bandwidth. Such residuals also lose the start of a moving average, up to a quarter of
#' them. A model needs over two residuals for each coefficient. A fit of [stats::ar()] with
#' several coefficients also needs residuals at over a third of its rows, which gaps may deny it.
#'
#' @section Linear Gaussian null:
#' `null = "linear_gaussian"` compares the series with surrogates that have its
#' spectrum and random phases. The lags are standardised one by one, and a departure
#' in either direction counts. Strong linear dependence can mask the rest, so the
#' residuals of an autoregression are compared with their own surrogates too.
#'
#' Several runs, or gaps that break up the series' memory, leave no spectrum to work from.
#' Surrogates are then simulated from an autoregression with the correlations of the complete
#' pairs, which makes the test conservative. Either way, memory is modelled up to `lag.max`,
#' but at most to lag 200 over the number of columns. There must be over four rows for each
#' column, and at most 200 columns.
#'
#' A rejection means that the series is nonlinear *or* not Gaussian. To test for
#' nonlinearity alone, test the residuals of a linear model:
#' `kernel_serial_test(ar(x))`.
#'
#' @inheritParams kernel_acf
#' @param x A series (see [kautocov-series]), or a fit of [stats::arima()] or
#'   [stats::ar()].
#' @return A `kautocov_serial_test` object, which is an `htest` and has the methods
#'   in [kautocov-results]. Its `table`, which `as.data.frame()` returns and `plot()`
#'   draws, has a row for each bandwidth and lag:
#'   \describe{
#'   \item{`width`}{the multiple of the automatic bandwidth;}
#'   \item{`categories`}{for mixed columns, `FALSE` where the numbers are scored alone;}
#'   \item{`lag`, `time`}{the lag in observations, and in the series' unit;}
#'   \item{`score`}{\eqn{Q_h};}
#'   \item{`z`}{its distance from the null mean, in standard deviations;}
#'   \item{`whitened.score`, `whitened.z`}{under the linear Gaussian null, the same for
#'     the residuals of an autoregression.}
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
  input <- if (is.null(model)) {
    prepare_input(x, kernel, delays)
  } else {
    residual_input(model, kernel, delays)
  }
  lags <- serial_lags(lag.max, input)
  kernels <- test_kernels(input)
  outcome <- if (null == "iid") {
    iid_portmanteau(input, kernels$kernel, lags, settings, model, replicates)
  } else {
    surrogate_portmanteau(input, kernels$kernel, lags, settings, replicates)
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
    table = list2DF(c(
      lapply(kernels[names(kernels) != "kernel"], rep, each = length(lags)),
      lapply(list(lag = lags, time = lags * input$series$clock$step), rep, length(kernels$kernel)),
      lapply(outcome$columns, unname)
    ))
  ))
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

#' @export
plot_panels.kautocov_serial_test <- function(x, ...) {
  check_no_dots(...)
  labels <- paste("Width", x$table$width)
  labels[x$table$categories %in% FALSE] <- "Numbers alone"
  titles <- c(z = test_title(x), whitened.z = "After whitening")
  lapply(intersect(names(titles), names(x$table)), function(column) {
    z <- matrix(x$table[[column]], ncol = length(unique(labels)))
    colnames(z) <- unique(labels)
    spike_panel(
      unique(x$table$lag), z, x$input$series$clock, titles[[column]], "Standardised score"
    )
  })
}
