#' Filter a series of observations
#'
#' Estimates the state at each time from the observations up to that time.
#'
#' @details
#' The estimate of a number is \eqn{E[X_t \mid Y_1, \ldots, Y_t]}, that of an angle
#' its circular mean, and that of a category its likeliest level. Intervals run
#' between quantiles of the filtered law, so they need not be symmetric. The interval
#' of an angle surrounds its estimate, and may pass the end of a turn.
#'
#' @param object A result of [kernel_filter()].
#' @param newdata A series with the columns of `observations`, and their time step if
#'   both have times. `NULL` means the training observations.
#' @param type A string: `"state"` for the estimates, or `"prob"` for the
#'   probabilities of the levels of categorical states.
#' @param se.fit `TRUE` or `FALSE`: whether to add standard deviations.
#' @param level A number between 0 and 1: the coverage of intervals to add.
#' @param ... Must be empty.
#' @return The estimates, with a column for each column of the state, in the class,
#'   length and time base of `newdata`. Rows without an observation have estimates
#'   too. Categories are factors; where the class of `newdata` cannot hold them, they
#'   come as a plain factor or data frame.
#'
#'   With `se.fit` or `level`, a list of such series: `fit`, `se.fit`, and with `level`
#'   also `lower` and `upper`. These are `NA` for categories.
#'
#'   `fitted()` filters the training observations, and `residuals()` gives the
#'   numeric training states less those estimates.
#' @examples
#' set.seed(1)
#' regime <- factor(rep(c("calm", "wild"), 15)[rep(1:30, rpois(30, 20))])
#' returns <- rnorm(length(regime), sd = ifelse(regime == "calm", 1, 3))
#' fit <- kernel_filter(regime, returns)
#' predict(fit, c(0.3, -0.5, 0.2, 4.1, NA, -2.8), type = "prob")
#'
#' level <- arima.sim(list(ar = 0.9), 300)
#' fit <- kernel_filter(level, level + rnorm(300))
#' as.data.frame(predict(fit, c(1.2, 0.4, NA, NA, 2.5), level = 0.9))
#' @export
predict.kautocov_filter <- function(object, newdata = NULL, type = c("state", "prob"),
                                    se.fit = FALSE, level = NULL, ...) {
  check_no_dots(...)
  type <- check_choice(type, "type", c("state", "prob"))
  if (!is.null(level)) level <- check_fraction(level, "level")
  spread <- check_flag(se.fit, "se.fit") || !is.null(level)
  states <- object$states
  numeric <- states$series$columns$kinds == "numeric"
  if (type == "prob" && all(numeric)) {
    fail("argument", "`type = \"prob\"` needs a categorical state, but this one is numeric.")
  }
  if (spread && (type == "prob" || !any(numeric))) {
    fail(
      "argument", "`se.fit` and `level` apply to the estimates of numeric states.",
      hint = "The uncertainty of a category is given by `type = \"prob\"`."
    )
  }
  input <- if (is.null(newdata)) object$input else newdata_input(object$input, newdata)
  if (is_stored(input)) fail("input", "`newdata` is in chunks, but has to be in memory here.")
  check_time_step(input$series, object$input$series)
  series <- if (is.null(newdata)) training_series(object) else input$series
  estimates <- calibrate_estimates(
    filter_estimates(object$model, states, input, spread, level), object$calibration
  )
  if (type == "prob") {
    colnames(estimates$prob) <- level_names(states)
    return(restore_series(estimates$prob, series))
  }
  fit <- restore_states(estimates$fit, states, series)
  if (!spread) {
    return(fit)
  }
  parts <- c(se.fit = "sd", if (!is.null(level)) c(lower = "lower", upper = "upper"))
  c(list(fit = fit), lapply(parts, function(part) {
    restore_numbers(estimates[[part]], states, series)
  }))
}

#' @rdname predict.kautocov_filter
#' @export
fitted.kautocov_filter <- function(object, ...) {
  check_no_dots(...)
  predict.kautocov_filter(object)
}

#' @rdname predict.kautocov_filter
#' @export
residuals.kautocov_filter <- function(object, ...) {
  check_no_dots(...)
  states <- object$states
  fit <- filter_estimates(object$model, states, object$input)$fit
  errors <- unwrap_angles(states$series$values, fit, states) - fit
  errors[, states$series$columns$kinds != "numeric"] <- NA
  restore_numbers(errors, states, training_series(object))
}

# The training series whose class estimates take: the states, unless they are plain.
training_series <- function(fit) {
  if (fit$states$series$layouts[[1]]$class == "plain") fit$input$series else fit$states$series
}

level_names <- function(states) {
  levels <- states$series$columns$levels
  if (sum(lengths(levels) > 0) == 1) {
    return(unlist(levels))
  }
  paste0(rep(state_names(states), lengths(levels)), ".", unlist(levels))
}

# A matrix with the columns of `states`, in the class of `series`. One column is a
# vector, unless it has a name to keep in a data frame.
restore_numbers <- function(values, states, series) {
  colnames(values) <- state_names(states)
  framed <- series$layouts[[1]]$class %in% c("frame", "tsibble")
  restore_series(if (ncol(values) == 1 && !framed) as.vector(values) else values, series)
}

# The same, with codes turned back into categories.
restore_states <- function(values, states, series) {
  columns <- states$series$columns
  labelled <- which(columns$kinds != "numeric")
  restored <- restore_numbers(values, states, series)
  if (length(labelled) == 0) {
    return(restored)
  }
  decode <- function(part) {
    if (!is.data.frame(part) && ncol(values) == 1) {
      labels <- decode_column(as.vector(part), columns, 1)
      is_zoo <- identical(class(part)[length(class(part))], "zoo") && !inherits(part, "xts")
      return(if (is_zoo) zoo::zoo(labels, zoo::index(part)) else labels)
    }
    if (!is.data.frame(part)) part <- as.data.frame(part)
    for (j in labelled) {
      place <- ncol(part) - ncol(values) + j
      part[[place]] <- decode_column(part[[place]], columns, j)
    }
    part
  }
  if (series$listed) lapply(restored, decode) else decode(restored)
}
