#' Chapman-Kolmogorov test
#'
#' Checks that a model fitted at one lag predicts the series at multiples of that lag, as it
#' must if the series is Markov and the modes are right.
#'
#' @details
#' The Chapman-Kolmogorov equation says that the operator at lag \eqn{k h} is the \eqn{k}th
#' power of the one at lag \eqn{h}. So an eigenfunction whose value is \eqn{\lambda} has the
#' autocorrelation \eqn{\lambda^k} at lag \eqn{k h}. For each mode and each \eqn{k} from 2 to
#' `steps`, the observed autocorrelation is compared with the one that the operator predicts
#' in the span of the modes, without the ridge. A conjugate pair gives its real and its
#' imaginary part. For VAMP the span has the functions of both sides.
#'
#' Each difference is divided by its jackknife standard error over stretches of time, which
#' is widened by the effect of one short stay in another state, since none may have occurred. The
#' p-value is the least of theirs, with Bonferroni's correction. In a long series even a slight
#' misfit is significant, so look at its size in the plot.
#'
#' @param fit A result of [kernel_koopman()], [kernel_tica()] or [kernel_vamp()].
#' @param steps A whole number from 2 to 100: the largest multiple of the lag. `NULL` means 5,
#'   or as many as the series allows.
#' @param ncomp A whole number: how many of the leading modes to check.
#' @param ... Must be empty.
#' @return An `htest` of class `kautocov_ck`, with the methods in [kautocov-results]. Its
#'   `statistic` is the largest absolute t value. `as.data.frame()` has, by `mode` and `lag`,
#'   the `predicted` and the `observed` autocorrelation, and `lower` and `upper` limits within
#'   which all observed ones lie in 95% of series that follow the model.
#' @seealso [implied_timescales()]
#' @examples
#' set.seed(1)
#' x <- arima.sim(list(ar = 0.9), 5000)
#' ck_test(kernel_koopman(x))
#'
#' # With measurement noise the series is not Markov
#' plot(ck_test(kernel_koopman(x + rnorm(5000))))
#' @export
ck_test <- function(fit, steps = NULL, ncomp = 2, ...) {
  check_no_dots(...)
  input <- check_koopman(fit)$input
  steps <- steps %||% max(2, min(5, (longest_lag(input) - 1) %/% fit$lag))
  steps <- check_count(steps, "steps", min = 2, max = 100)
  # The constant function of an uncentred fit passes by construction.
  first <- 1 + (!fit$model$center && length(fit$values) > 1)
  checked <- first:whole_pairs(fit$values, first - 1 + check_count(ncomp, "ncomp"))
  check_reach(input, as.double(steps) * fit$lag)
  lags <- seq_len(steps) * fit$lag
  batches <- ck_batches(fit, lags)
  curves <- function(weights) ck_curves(batches, weights, checked)
  n <- batches[[1]]$n
  whole <- curves(rep(1, length(n)))
  used <- which(n > 0)
  misfits <- vapply(used, function(batch) {
    others <- curves(seq_along(n) != batch)
    c(others$observed - others$predicted)
  }, c(whole$observed))
  error <- jackknife_error(t(misfits), n[used])
  tested <- c(col(whole$observed) > 1)
  # Round-off is no misfit, nor is a rare event that failed to happen.
  events <- outer(jump_sizes(fit)[checked], seq_len(steps) - 1) / sum(n)
  error$se <- pmax(sqrt(error$se^2 + c(events)^2), 1e-8)
  t <- abs(c(whole$observed - whole$predicted) / error$se)[tested]
  margin <- tested * pmin(error_margin(error, 1 - 0.05 / sum(tested)), 2)
  lag <- lags[col(whole$observed)]
  table <- list2DF(list(
    mode = checked[row(whole$observed)], lag = lag, time = lag * input$series$clock$step,
    predicted = c(whole$predicted), observed = c(whole$observed),
    lower = c(whole$predicted) - margin, upper = c(whole$predicted) + margin
  ))
  result <- new_result(list(
    statistic = c("max |t|" = max(t)), parameter = c(comparisons = sum(tested)),
    p.value = min(1, 2 * sum(tested) * stats::pt(-t, error$df[tested])),
    method = "Chapman-Kolmogorov test", data.name = deparse(substitute(fit), nlines = 1),
    table = table, lag = fit$lag, kernel = fit$kernel, input = input
  ), "kautocov_ck")
  structure(result, class = c(class(result), "htest"))
}

# For each score, the square of the jumps that make up its changes over one lag, relative to
# its variance. One quick return from such a jump moves the misfit by that much for each step.
jump_sizes <- function(fit) {
  sample <- fit_sample(fit)
  scores <- real_scores(fit, sample)
  rows <- pair_heads(sample, fit$lag)$rows
  squares <- (scores[rows + fit$lag, , drop = FALSE] - scores[rows, , drop = FALSE])^2
  sizes <- colSums(squares^2) / colSums(squares) / apply(scores, 2, stats::var, na.rm = TRUE)
  replace(sizes, !is.finite(sizes), 0)
}

# For each lag, the part_pencils() of the fit's functions, with the scores first.
ck_batches <- function(fit, lags) {
  projection <- fit$projection
  functions <- cbind(
    real_columns(projection$matrix, fit$values), if (fit$model$type == "vamp") projection$left
  )
  centers <- list(head = projection$center, tail = projection$center)
  breaks <- error_breaks(fit$input, projection$basis)
  lapply(lags, function(lag) {
    parts <- lagged_moments(list(fit$input), list(projection$basis), lag, breaks)
    batches <- part_pencils(lapply(parts, `[[`, 1), functions, fit$model, centers)
    if (sum(batches$n) == 0) fail("input", "Lag ", lag, " has no complete pair.")
    batches
  })
}

# The `observed` and `predicted` autocorrelations of the `checked` scores, by lag, from the
# batches that are `included`.
ck_curves <- function(batches, included, checked) {
  size <- sqrt(ncol(batches[[1]]$head))
  pooled <- function(batch, name) {
    weights <- batch$n * included
    matrix(weights %*% batch[[name]], size) / max(sum(weights), 1)
  }
  map <- whitening(pooled(batches[[1]], "head"), 1e-8)
  operator <- map %*% crossprod(map, pooled(batches[[1]], "cross"))
  power <- diag(size)
  observed <- predicted <- matrix(0, length(checked), length(batches))
  for (k in seq_along(batches)) {
    power <- power %*% operator
    head <- pooled(batches[[k]], "head")
    variance <- pmax(diag(head)[checked], .Machine$double.xmin)
    observed[, k] <- diag(pooled(batches[[k]], "cross"))[checked] / variance
    predicted[, k] <- diag(head %*% power)[checked] / variance
  }
  list(observed = observed, predicted = predicted)
}

#' @export
as.data.frame.kautocov_ck <- function(x, ...) x$table

#' @export
describe.kautocov_ck <- function(x) {
  list(title = x$method, lines = c(
    describe_input(x$input),
    Test = paste0(
      "max |t| = ", format(x$statistic, digits = 3), " in ", counted(x$parameter, "comparison"),
      ", p-value ", format.pval(x$p.value, digits = 3)
    )
  ))
}

#' @export
plot_panels.kautocov_ck <- function(x, ...) {
  check_no_dots(...)
  clock <- x$input$series$clock
  unname(lapply(split(x$table, x$table$mode), function(rows) {
    panel(
      list(
        layer("ribbon", rows$time, rows$lower, rows$upper, colour = "#CCE3F0"),
        layer("line", rows$time, rows$predicted, size = 2, label = "predicted"),
        layer(
          "points", rows$time, rows$observed,
          colour = plot_colours[["second"]], label = "observed"
        )
      ),
      paste("Mode", rows$mode[1]), with_unit("Lag", clock), "Autocorrelation",
      xticks = lag_ticks(rows$lag, clock)
    )
  }))
}
