#' A state filter learned from data
#'
#' Learns from a stretch where both were recorded how a hidden state moves and how
#' it is observed. `predict()` then estimates the state from new observations
#' alone, each estimate using those up to its own time. No model is asked for.
#'
#' @section The recursion:
#' The law of the state \eqn{X_t} given \eqn{Y_1, \ldots, Y_t} is held as weights
#' \eqn{w_i} on points \eqn{x_i}. The sum rule moves its embedding one step on,
#' \deqn{\mu_{t+1} = \sum_i w_i \, E[\varphi(X_{t+1}) \mid X_t = x_i],}
#' and Bayes' rule reweights the points of that law by the new observation,
#' \deqn{w_i \leftarrow w_i \, p(y_{t+1} \mid x_i) / \sum_j w_j \, p(y_{t+1} \mid x_j).}
#' Time and memory are linear in the lengths of both series.
#'
#' @section What is learned:
#' The laws of the next state and of the observation \eqn{Z}, given the state, each
#' have two forms.
#'
#' * *Shifted noise*, for numbers: \eqn{Z = m(X) + s(X) \epsilon}. The mean \eqn{m}
#'   and \eqn{\log s} are kernel ridge regressions, under the state's kernel plus a
#'   linear one, which carries them beyond the training range. The law of
#'   \eqn{\epsilon} is a kernel density estimate from the residuals.
#' * *A density ratio*, for any kernel: \eqn{p(z \mid x) / p(z) =
#'   \langle \psi(z), (C_{ZZ} + a I)^{-1} C_{ZX} (C_{XX} + b I)^{-1} \varphi(x) \rangle},
#'   cut off just above zero. For categories it gives the observed frequencies.
#'
#' The points are of three kinds: the sigma points of a Gaussian law, which makes
#' linear regressions the Kalman filter; 256 to 4,096 particles, for skewed or
#' multimodal laws; or fixed training states, for categories and angles.
#'
#' Open bandwidths, ridges, the forms and the points are chosen by their errors on
#' four consecutive folds, each set apart in time from the rows that train it. The
#' same errors calibrate the standard deviations and the intervals. Particles follow a
#' fixed sequence, so the filter is deterministic and leaves the seed alone. A
#' change of units or of column order may move their estimates within their sampling
#' error, which is about a tenth of the filter's standard deviation.
#'
#' @section Gaps and outliers:
#' Where an observation is missing, the sum rule alone carries the state on. Either
#' training series may have gaps, and each run is filtered from its start. An
#' observation that no likely state explains gets little weight. After two such in a
#' row, the filter concludes that it has lost the state and follows the
#' observations again. Lone spikes among the training states (see [kernel_cme()]) count as
#' missing.
#'
#' @section Limits:
#' The filter knows the regimes that training has visited, and extends its
#' regressions linearly beyond them. Its laws do not change with time: give a known
#' forcing or season as further columns of both series.
#'
#' Training needs 30 rows with both a state and an observation, and 30 pairs of
#' consecutive states. A state has at most 100 coordinates (columns times `delays`)
#' and 500 levels in a factor. A basis has at most 1,024 functions, and by default 128.
#' The range of a numeric training column lies between `1e-100` and `1e100`.
#'
#' @param states,observations Series with the same times: see [kautocov-series].
#'   States may be numbers, categories, or angles under [periodic_kernel()].
#'   Observations may be anything that a kernel takes.
#' @param kernel A kernel for both series, or a list of two: see [kernels]. `NULL`
#'   gives Gaussian kernels with tuned bandwidths, and the delta kernel on categories.
#' @param delays A whole number: how many past states the next one depends on.
#' @param tol A number between 0 and 1: the share of a kernel's variance that its
#'   basis may miss. `NULL` keeps all that matters to a regression.
#' @param rank A whole number: the most functions in a basis.
#' @inheritParams kernel_autocov
#' @return A `kautocov_filter` object, with the methods in [kautocov-results]. Its
#'   table has a row for each column of the state, with the held-out `rmse` beside
#'   the state's own `sd`, or for a category the `accuracy` beside the `base.rate` of
#'   its commonest level. Its plot shows the states and their held-out estimates, with
#'   90% intervals. It is a list with
#'   \describe{
#'   \item{`candidates`}{the filters that were tried, with their held-out squared
#'     `error` as a share of the state's variance;}
#'   \item{`n`}{the number of rows with a state and an observation;}
#'   \item{`kernel`}{the two kernels, with their bandwidths before tuning.}
#'   }
#' @seealso [predict.kautocov_filter()]
#' @examples
#' set.seed(1)
#' state <- arima.sim(list(ar = 0.9), 700)
#' seen <- tanh(state / 2) + rnorm(700, sd = 0.3)
#' fit <- kernel_filter(window(state, end = 500), window(seen, end = 500))
#' fit
#' plot(fit)
#'
#' estimate <- predict(fit, window(seen, start = 501))
#' sd(estimate - state)
#' @export
kernel_filter <- function(states, observations, kernel = NULL, delays = 1,
                          method = c("auto", "exact", "lowrank"), tol = NULL,
                          rank = NULL, ...) {
  check_no_dots(...)
  settings <- engine_settings(method, tol, rank)
  if (!is.null(rank)) check_count(rank, "rank", max = max_filter_rank)
  delays <- check_count(delays, "delays", max = 100)
  pair <- prepare_pair(states, observations, kernel, c(delays, 1L), c("states", "observations"))
  check_filter_states(pair[[1]])
  states <- pair[[1]] <- without_spikes(pair[[1]])
  Map(check_filter_units, pair, c("states", "observations"))
  paired <- paired_rows(states, pair[[2]])
  states$paired <- length(paired)
  states$breaks <- fold_breaks(states, paired)
  laws <- learn_laws(states, pair[[2]], settings)
  new_result(c(
    select_filter(laws, states, pair[[2]], paired),
    list(
      n = length(paired), input = pair[[2]], states = pair[[1]],
      kernel = list(states = states$kernel, observations = pair[[2]]$kernel)
    )
  ), "kautocov_filter")
}

# One gross error among the states would decide the dynamics and the sensor.
without_spikes <- function(states) {
  series <- states$series
  for (j in euclidean_columns(states)) {
    values <- series$values[, j]
    height <- jump_height(values, series$runs, usable_season(series))
    rows <- lone_spikes(values, series$runs, height)
    if (length(rows) == 0) next
    notice(
      "`states` has ", counted(length(rows), "lone spike"), ", taken as missing. The first is at ",
      input_position(series, min(rows)), "."
    )
    series$values[rows, j] <- NA
  }
  series$ranges <- cpp_column_ranges(series$values)
  new_input(series, states$kernel, states$delays)
}

check_filter_states <- function(states) {
  columns <- states$series$columns
  unused <- setdiff(seq_along(columns$kinds), used_columns(states$kernel, states$series))
  if (length(unused) > 0) {
    fail(
      "kernel", "The kernel of `states` leaves out ", column_label(columns, unused[1]), ".",
      hint = "Drop the column, or let the kernel cover it."
    )
  }
  if (any(columns$kinds == "object")) {
    fail("input", "`states` holds objects, but only numbers and categories can be estimated.")
  }
  if (point_dimension(states) > 100) {
    fail(
      "limit", "A state has ", whole_number(point_dimension(states)),
      " coordinates (columns times `delays`), above the limit of 100."
    )
  }
  if (max(lengths(columns$levels)) > 500) {
    fail(
      "limit", "A factor in `states` has ", whole_number(max(lengths(columns$levels))),
      " levels, above the limit of 500."
    )
  }
}

# Variances and their products must be numbers.
check_filter_units <- function(input, name) {
  columns <- euclidean_columns(input)
  spans <- input$series$ranges[2, columns] - input$series$ranges[1, columns]
  extreme <- columns[spans > 1e100 | (spans > 0 & spans < 1e-100)]
  if (length(extreme) > 0) {
    fail(
      "limit", "The range of ", column_label(input$series$columns, extreme[1]), " of ",
      code(name), " is outside the limits of 1e-100 and 1e100.",
      hint = "Rescale it."
    )
  }
}

# The rows that have both a state and an observation.
paired_rows <- function(states, observations) {
  rows <- point_rows(states)
  paired <- rows[!rows %in% observations$missing]
  steps <- sum(diff(rows) == 1 & !rows[-length(rows)] %in% cumsum(states$series$runs))
  if (length(paired) < 30) {
    fail(
      "input", "`states` and `observations` are both known in ",
      counted(length(paired), "row"), ", but a filter needs at least 30."
    )
  }
  if (steps < 30) {
    fail(
      "input", "`states` has ", counted(steps, "pair"),
      " of consecutive values, but a filter needs at least 30."
    )
  }
  paired
}

state_names <- function(states) {
  columns <- states$series$columns
  count <- length(columns$kinds)
  names <- columns$names %||% character(count)
  ifelse(nzchar(names), names, paste0("state", if (count > 1) seq_len(count)))
}

#' @export
as.data.frame.kautocov_filter <- function(x, ...) {
  held <- x$held.out
  numeric <- x$states$series$columns$kinds == "numeric"
  shown <- function(values, kept) if (any(kept)) unname(ifelse(kept, values, NA))
  error <- held$state - held$fit
  commonest <- apply(held$state, 2, function(codes) max(0, prop.table(table(codes))))
  list2DF(Filter(Negate(is.null), list(
    state = state_names(x$states),
    rmse = shown(sqrt(colMeans(error^2, na.rm = TRUE)), numeric),
    sd = shown(apply(held$state, 2, stats::sd, na.rm = TRUE), numeric),
    accuracy = shown(colMeans(error == 0, na.rm = TRUE), !numeric),
    base.rate = shown(commonest, !numeric)
  )))
}

#' @export
describe.kautocov_filter <- function(x) {
  model <- x$model
  states <- describe_input(x$states)
  points <- c(
    gaussian = "sigma points of a Gaussian law", particles = "particles", chain = "fixed states"
  )
  list(
    title = "Kernel state filter",
    lines = c(
      States = states[["Series"]], Observations = describe_input(x$input)[["Series"]],
      states[names(states) == "Index"],
      Dynamics = model$dynamics$label, Sensor = model$sensor$label,
      Belief = points[[model$belief]],
      Errors = paste("on", counted(sum(rowSums(!is.na(x$held.out$state)) > 0), "held-out row"))
    )
  )
}

# The first held-out rows, for up to six columns of the state.
#' @export
plot_panels.kautocov_filter <- function(x, ...) {
  check_no_dots(...)
  held <- x$held.out
  series <- x$states$series
  run <- findInterval(held$rows - 1, cumsum(series$runs)) + 1
  shown <- which(held$rows < held$rows[1] + 150 & run == run[1])
  rows <- held$rows[shown] - sum(series$runs[seq_len(run[1] - 1)])
  times <- axis_times(run_times(series, run[1], rows))
  names <- state_names(x$states)
  owner <- rep(seq_along(names), lengths(series$columns$levels))
  lapply(utils::head(seq_along(names), 6), function(j) {
    state <- held$state[shown, j]
    estimate <- held$fit[shown, j]
    label <- names[j]
    band <- NULL
    if (j %in% owner) {
      level <- which.max(tabulate(held$state[, j]))
      state <- as.double(state == level)
      estimate <- held$prob[shown, which(owner == j)[level]]
      label <- paste0("P(", label, " = ", series$columns$levels[[j]][level], ")")
    } else {
      band <- layer(
        "ribbon", times, held$lower[shown, j], held$upper[shown, j],
        colour = "#CCE3F0", label = "90% interval"
      )
    }
    panel(
      list(
        band, layer("line", times, estimate, size = 1.5, label = "filtered"),
        layer(
          "points", times, state,
          colour = plot_colours[["second"]], size = 0.6, label = "state"
        )
      ),
      if (j == 1) "Held-out state estimates" else "", "Time", label,
      ylim = if (j %in% owner) c(0, 1)
    )
  })
}
