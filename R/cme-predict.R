#' Conditional means, quantiles and probabilities
#'
#' For each time \eqn{t} of `newdata`, `predict()` describes
#' \eqn{X_{t+\mathrm{lag}}} given the state at \eqn{t}. `fitted()` gives the same
#' means for the fit's own series, each at the time that it predicts.
#'
#' @details
#' The mean is \eqn{E[f(X_{t+\mathrm{lag}}) \mid X_t]}. If the fit has one given
#' kernel, one ridge and no transformation, this is the regression of
#' [kernel_cme()] with the targets \eqn{f(Y)}. Otherwise it is the mean of `f` over
#' the fit's conditional distribution, from which quantiles and probabilities
#' always come. That distribution depends on the state alone; [forecast()] also
#' follows the recent size of the errors.
#'
#' `newdata` is a series. A row has a prediction if it ends `object$delays` complete
#' rows, and differences use up the first rows too. For a grid of single values,
#' fit with `delays = 1` and `transform = "none"`.
#'
#' @param object A result of [kernel_cme()].
#' @param newdata A series with the columns of the fit. `NULL` means its own.
#' @param f A function. It gets many future rows at once, as a vector, matrix or
#'   data frame like the series, and returns a value or a row of values for each.
#'   Factors stand for the indicators of their levels.
#' @param type A string: `"mean"`, `"quantile"` or `"probability"`.
#' @param probs Numbers between 0 and 1: the levels of the quantiles.
#' @param q Numbers: for `type = "probability"`, the values not to be exceeded.
#'   `NULL` gives the probabilities of the classes.
#' @param ... Must be empty.
#' @return `predict()` returns a vector or a matrix with a row for each row of
#'   `newdata`, `NA` where there is no state, or a list of them for a list of runs.
#'   Categories give the probabilities of their levels, and angles circular means.
#'   `fitted()` and `residuals()` have the class and the times of the series. The
#'   residuals of categories are indicators less probabilities.
#' @examples
#' fit <- kernel_cme(log10(lynx), delays = 2)
#' recent <- tail(log10(lynx), 3)
#' predict(fit, recent)
#' predict(fit, recent, f = function(x) 10^x)
#' predict(fit, recent, type = "quantile")
#' predict(fit, recent, type = "probability", q = 3.5)
#' @export
predict.kautocov_cme <- function(object, newdata = NULL, f = identity,
                                 type = c("mean", "quantile", "probability"),
                                 probs = c(0.05, 0.5, 0.95), q = NULL, ...) {
  check_no_dots(...)
  type <- check_choice(type, "type", c("mean", "quantile", "probability"))
  states <- cme_states(object, newdata, "newdata")
  check_function(f)
  values <- switch(type,
    mean = expected_values(object, states, f),
    quantile = conditional_quantiles(object$model, states, f, probs),
    probability = conditional_probabilities(object, states, f, q)
  )
  restore_series(at_rows(values, states$rows, states$series), states$series, plain = TRUE)
}

#' The kernel sum rule
#'
#' Moves a distribution of states forward by the lag of a fit, and takes the mean
#' of a function under the result.
#'
#' @details
#' For the prior \eqn{\sum_i w_i \delta_{x_i}}, with the embedding \eqn{\mu}, the
#' result is
#' \deqn{\langle f, U \mu \rangle = \sum_i w_i E[f(X_{t+\mathrm{lag}}) \mid X_t = x_i].}
#' For a factor that is the law of the chain a lag later.
#'
#' @param fit A result of [kernel_cme()].
#' @param prior A series whose states are the points \eqn{x_i}. With one delay and
#'   no differences every row is a state. Otherwise give a list with a short
#'   history for each point.
#' @param weights Numbers, one for each state or for each row of `prior`. They are
#'   not rescaled, and may be negative. `NULL` gives equal weights that sum to 1.
#' @inheritParams predict.kautocov_cme
#' @return A numeric vector with an element for each value of `f`.
#' @examples
#' weather <- factor(ifelse(airquality$Temp > 80, "hot", "mild"))
#' fit <- kernel_cme(weather, delays = 1)
#' sum_rule(fit, factor(c("hot", "mild")), weights = c(0.9, 0.1))
#' @export
sum_rule <- function(fit, prior, weights = NULL, f = identity, ...) {
  check_no_dots(...)
  check_class(if (!missing(fit)) fit, "fit", "kautocov_cme", "`kernel_cme()`")
  if (missing(prior)) fail("argument", "`prior` is missing, with no default.")
  check_function(f)
  states <- cme_states(fit, prior, "prior")
  weights <- state_weights(weights, states)
  layout <- fit$model$layout
  if (identical(f, identity)) {
    targets <- expected_targets(fit$model, states)
    return(drop(mean_values(layout, states$series, crossprod(weights, targets))))
  }
  drop(crossprod(weights, expected_values(fit, states, f)))
}

state_weights <- function(weights, states) {
  count <- length(states$rows)
  if (is.null(weights)) {
    return(rep(1 / count, count))
  }
  weights <- check_numbers(weights, "weights", "numbers", is.finite, single = FALSE)
  # The place of each state among the rows as the user gave them.
  numbers <- at_rows(matrix(seq_len(count)), states$rows, states$series)
  given <- unlist(restore_series(numbers, states$series, plain = TRUE))
  if (length(weights) == count) given <- given[!is.na(given)]
  if (length(weights) != length(given) || any(weights[is.na(given)] != 0)) {
    fail(
      "argument", "`weights` has ", counted(length(weights), "value"), ", but `prior` has ",
      counted(count, "complete state"), ".",
      hint = "For a prior on single rows, fit with `delays = 1` and `transform = \"none\"`."
    )
  }
  weights[match(seq_len(count), given)]
}

check_function <- function(f) {
  if (!is.function(f)) reject_argument("f", "a function", f)
}

cme_input <- function(fit, newdata, name = "newdata") {
  if (is.null(newdata)) {
    return(fit$input)
  }
  input <- newdata_input(fit$input, newdata, name)
  for (j in fit$model$layout$categories) {
    unseen <- setdiff(input$series$columns$levels[[j]], fit$input$series$columns$levels[[j]])
    if (length(unseen) > 0) {
      notice("The fit has not seen ", enumerate(quoted(unseen)), " of ", code(name), ".")
    }
  }
  for (j in fit$model$layout$numbers) {
    notice_floored(input$series, j, fit$model$transforms[[j]], name)
  }
  input
}

# New data may leave the domain of the logarithm or the root that the fit chose.
notice_floored <- function(series, j, transform, name) {
  least <- series$ranges[1, j]
  if (transform$power < 1 && isTRUE(least < 0 || least == 0 && transform$power == 0)) {
    logarithm <- transform$power == 0
    notice(
      "The fit takes the ", if (logarithm) "logarithm" else "square root", " of ",
      column_label(series$columns, j), ", so values of ", code(name),
      if (logarithm) " from 0 down" else " below 0", " count as ",
      if (logarithm) format(transform$floor, digits = 3) else 0, "."
    )
  }
}

# The series in memory, or new data with its columns.
cme_series <- function(fit, newdata, name) {
  input <- cme_input(fit, newdata, name)
  if (is_stored(input)) reject_unheld("This")
  input$series
}

# The `series`, its working frame, and the `rows` at which it has a state.
cme_states <- function(fit, newdata, name, model = fit$model) {
  series <- cme_series(fit, newdata, name)
  # A state of one row does not depend on the rows around it.
  if (model$reach + startup_rows(model) > 1) check_time_step(series, fit$input$series, name)
  work <- working_frame(series, model$layout, model$transforms, model$lag)
  rows <- which(work$streak >= model$reach)
  if (length(rows) == 0) {
    fail(
      "input", code(name), " has no complete state, which takes ",
      counted(model$reach + startup_rows(model), "consecutive row"), ".",
      hint = "For single rows, fit with `delays = 1` and `transform = \"none\"`."
    )
  }
  list(series = series, work = work, rows = rows)
}

# The rows that differences use up.
startup_rows <- function(model) {
  max(vapply(model$transforms, function(transform) sum(transform_stages(transform)[, 1]), 0))
}

# A row for each row of the series. One unnamed column becomes a vector.
at_rows <- function(values, rows, series) {
  values <- values[match(seq_len(nrow(series$values)), rows), , drop = FALSE]
  if (ncol(values) == 1) as.vector(values) else values
}

check_predictable <- function(model, what) {
  if (!is.null(model$layout$embedding)) {
    fail(
      "input", what, " needs numbers or categories, but the series holds other objects.",
      hint = "Use `predict()` with a function `f` that turns the objects into numbers."
    )
  }
}

# The expected targets, with the numbers on their original scale and the classes as
# proper probabilities.
expected_targets <- function(model, states) {
  check_predictable(model, "A mean")
  layout <- model$layout
  targets <- evaluate_regression(model$regression, states$work$series, states$rows)
  for (i in seq_along(layout$numbers)) {
    j <- layout$numbers[i]
    targets[, i] <- from_power(
      targets[, i] + states$work$base[states$rows, j], model$transforms[[j]],
      model$shocks$variances[i]
    )
  }
  classes <- class_places(layout)
  if (length(classes) > 0 && !(model$is.operator && !model$members[[1]]$center)) {
    targets[, classes] <- as_probabilities(targets[, classes, drop = FALSE])
  }
  targets
}

# Expected targets as columns of the series, with one for each level of a category.
mean_values <- function(layout, series, targets) {
  titles <- column_titles(series$columns)
  reals <- real_means(layout, targets)
  do.call(cbind, lapply(sort(c(layout$reals, layout$categories)), function(j) {
    if (j %in% layout$reals) {
      name <- if (length(titles) > 1) titles[j]
      return(matrix(reals[, match(j, layout$reals)], dimnames = list(NULL, name)))
    }
    classes <- targets[, class_places(layout), drop = FALSE]
    levels <- level_probabilities(layout, series$columns, j, classes)
    if (length(titles) > 1) colnames(levels) <- paste(titles[j], colnames(levels), sep = ".")
    levels
  }))
}

# `f` at coded rows, as a numeric matrix.
apply_function <- function(f, values, series) {
  result <- f(decode_rows(values, series))
  if (is.data.frame(result)) result <- as.matrix(result)
  if (is.factor(result)) {
    result <- structure(
      indicators(as.integer(result), nlevels(result)),
      dimnames = list(NULL, levels(result))
    )
  }
  if (!(is.numeric(result) || is.logical(result)) || NROW(result) != nrow(values)) {
    fail(
      "argument", "`f` must return a number or a row of numbers for each of the ",
      whole_number(nrow(values)), " rows that it is given, not ", describe_value(result), "."
    )
  }
  if (!all(is.finite(result))) {
    fail("argument", "`f` returned NA, NaN or an infinite value for a possible future.")
  }
  matrix(as.double(result), nrow(values), dimnames = list(NULL, colnames(result)))
}

expected_values <- function(fit, states, f) {
  model <- fit$model
  if (identical(f, identity)) {
    return(mean_values(model$layout, states$series, expected_targets(model, states)))
  }
  if (!model$is.operator) {
    return(distribution_means(model, states, f))
  }
  regression <- fit_regression(fit$input, model, f)
  values <- evaluate_regression(regression, states$work$series, states$rows)
  structure(values, dimnames = list(NULL, regression$names))
}
