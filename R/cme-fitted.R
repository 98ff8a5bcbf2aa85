# Fitted values and residuals of kernel_cme(), and the plot of a fit.

# The `observed` values of a series, their `fitted` means and the `residuals`, as
# matrices with the columns of mean_values().
fitted_rows <- function(model, series) {
  layout <- model$layout
  work <- working_frame(series, layout, model$transforms, model$lag)
  rows <- which(work$streak >= model$reach & work$left >= model$lag)
  targets <- expected_targets(model, list(work = work, rows = rows))
  all <- seq_len(nrow(series$values))
  fitted <- mean_values(layout, series, targets)[match(all, rows + model$lag), , drop = FALSE]
  columns <- sort(c(layout$reals, layout$categories))
  counts <- pmax(1, lengths(series$columns$levels[columns]))
  owner <- rep(columns, counts)
  observed <- series$values[, owner, drop = FALSE]
  levels <- owner %in% layout$categories
  observed[, levels] <- observed[, levels] == rep(sequence(counts)[levels], each = length(all))
  residuals <- observed - fitted
  for (j in layout$angles) {
    residuals[, owner == j] <- signed_angles(residuals[, owner == j], column_period(layout, j))
  }
  list(observed = observed, fitted = fitted, residuals = residuals, owner = owner)
}

restored_rows <- function(fit, field) {
  series <- cme_series(fit, NULL)
  values <- fitted_rows(fit$model, series)[[field]]
  restore_series(if (ncol(values) == 1) as.vector(values) else values, series)
}

#' @rdname predict.kautocov_cme
#' @importFrom stats fitted
#' @export
fitted.kautocov_cme <- function(object, ...) {
  check_no_dots(...)
  restored_rows(object, "fitted")
}

#' @rdname predict.kautocov_cme
#' @importFrom stats residuals
#' @export
residuals.kautocov_cme <- function(object, ...) {
  check_no_dots(...)
  restored_rows(object, "residuals")
}

# forecast::checkresiduals() asks how many degrees of freedom its test should drop.
#' @exportS3Method forecast::modeldf
modeldf.kautocov_cme <- function(object, ...) 0

#' @export
plot_panels.kautocov_cme <- function(x, ...) {
  check_no_dots(...)
  if (!is.null(x$model$layout$embedding)) {
    return(list(embedding_panel(x)))
  }
  history <- cme_history(x, NULL, NULL, 500 + x$delays + startup_rows(x$model))
  rows <- fitted_rows(x$model, history$series)
  titles <- colnames(rows$fitted) %||% x$series
  time <- axis_times(history$time)
  lapply(seq_len(min(6, ncol(rows$fitted))), function(j) {
    panel(
      list(
        layer("line", time, rows$observed[, j], colour = "grey30", label = "observed"),
        layer("line", time, rows$fitted[, j], label = "fitted")
      ),
      paste("Conditional mean at lag", x$lag), "Time", titles[j]
    )
  })
}

# Objects cannot be drawn, so the leading feature of each stands for it.
embedding_panel <- function(fit) {
  states <- cme_states(fit, NULL, "x")
  rows <- utils::tail(pair_rows(states$work, fit$delays), 2000)
  observed <- pair_targets(states$work, fit$model$layout, rows)
  fitted <- evaluate_regression(fit$model$regression, states$work$series, rows)
  j <- which.max(apply(observed, 2, stats::sd))
  panel(
    list(layer("points", fitted[, j], observed[, j], size = 0.6)),
    paste("Conditional mean at lag", fit$lag), "Fitted feature", "Observed feature"
  )
}
