#' Which columns drive each mode
#'
#' Relates the components of a fit to the columns of its series.
#'
#' @details
#' `importance` is the share of a component's variance that one column explains alone,
#' by any function: \eqn{\mathrm{Var}(E[f \mid x_j]) / \mathrm{Var}(f)}. It is estimated
#' from a broken line with up to 20 pieces, or from the means by category, and adjusted
#' for their number. Columns that matter only jointly have none.
#'
#' `loading` is the coefficient of the component when the column is regressed on all the
#' components, in the column's unit: the Koopman mode of the column. For a conjugate pair
#' it is complex, and gives the amplitude and the phase of the column's oscillation. It is
#' `NA` for categories. Angles are first moved to within half a turn of their circular mean.
#'
#' With `delays`, each delayed copy of a column has its own entry. A series of over
#' 100,000 rows is judged by stretches spread over its length.
#'
#' @param fit A result of [kernel_koopman()], [kernel_tica()] or [kernel_vamp()].
#' @param ... Must be empty.
#' @return A `kautocov_modes` object, with the methods in [kautocov-results]. It is a list
#'   with the matrices `importance` and `loadings`, which have a row for each column and a
#'   column for each component.
#' @examples
#' set.seed(1)
#' x <- cbind(slow = arima.sim(list(ar = 0.95), 2000), noise = rnorm(2000))
#' modes(kernel_tica(x, ncomp = 2))
#' @export
modes <- function(fit, ...) {
  check_no_dots(...)
  input <- fit_sample(check_koopman(fit))
  columns <- used_columns(input$kernel, input$series)
  kinds <- rep(input$series$columns$kinds[columns], input$delays)
  if (any(kinds == "object")) fail("input", "A series of objects has no columns to compare.")
  rows <- spread_points(input, min(input$points, max(1000, 2e5 %/% length(kinds))))
  points <- input_points(input, rows)[, delayed_columns(columns, input), drop = FALSE]
  periods <- rep(column_periods(input)[columns], input$delays)
  for (j in which(!is.na(periods))) points[, j] <- around_mean(cbind(points[, j]), periods[j])
  scores <- real_scores(fit, input)[rows, , drop = FALSE]
  weights <- conjugate_weights(fit$values)
  importance <- vapply(seq_along(kinds), function(j) {
    explained_share(scores, points[, j], kinds[j] == "numeric", Mod(weights))
  }, numeric(ncol(scores)))
  centred <- function(values) sweep(values, 2, colMeans(values))
  # The constant function of an uncentred fit has no loading.
  slopes <- pseudo_inverse(crossprod(centred(scores))) %*%
    crossprod(centred(scores), centred(points))
  loadings <- t(solve(weights, slopes))
  loadings[kinds != "numeric", ] <- NA
  importance <- t(matrix(importance, ncol(scores)))
  dimnames(importance) <- dimnames(loadings) <- list(
    coordinate_names(input, columns), mode_names(fit)
  )
  new_result(
    list(importance = importance, loadings = loadings, kernel = fit$kernel, input = fit$input),
    "kautocov_modes"
  )
}

# The adjusted R-squared of each of `scores` on functions of `x`. `pooling` adds up the two
# parts of a complex score.
explained_share <- function(scores, x, numeric, pooling) {
  scores <- sweep(scores, 2, colMeans(scores))
  if (numeric) {
    pieces <- min(20, ceiling(length(x)^(1 / 3)))
    knots <- unique(stats::quantile(x, (seq_len(pieces) - 1) / pieces, names = FALSE))
    design <- qr(cbind(1, pmax(outer(x, knots, "-"), 0)))
    size <- design$rank
    explained <- colSums(qr.qty(design, scores)[seq_len(size), , drop = FALSE]^2)
  } else {
    counts <- drop(rowsum(rep(1, length(x)), x))
    size <- length(counts)
    explained <- colSums(rowsum(scores, x)^2 / counts)
  }
  total <- pmax(colSums(scores^2) %*% pooling, 1e-16 * length(x))
  missed <- 1 - explained %*% pooling / total
  pmin(pmax(1 - drop(missed) * (length(x) - 1) / max(length(x) - size, 1), 0), 1)
}

#' @export
as.data.frame.kautocov_modes <- function(x, ...) {
  mode <- c(col(x$importance))
  table <- list2DF(list(
    mode = mode, column = rownames(x$importance)[row(x$importance)],
    importance = c(x$importance), loading = c(x$loadings)
  ))
  table <- table[order(mode, -table$importance), ]
  rownames(table) <- NULL
  table
}

#' @export
describe.kautocov_modes <- function(x) {
  list(title = "Columns that drive each mode", lines = describe_input(x$input))
}

#' @export
plot_panels.kautocov_modes <- function(x, ...) {
  check_no_dots(...)
  # The six columns that matter most to some mode.
  shown <- sort(utils::head(order(-apply(x$importance, 1, max)), 6))
  places <- seq_len(ncol(x$importance))
  nudges <- 0.7 * (seq_along(shown) - (length(shown) + 1) / 2) / length(shown)
  bars <- Map(function(j, nudge, colour) {
    layer(
      "segments", places + nudge, 0, x$importance[j, ],
      colour = colour, size = 4, label = rownames(x$importance)[j]
    )
  }, shown, nudges, line_colours(length(shown)))
  list(panel(
    c(list(zero_line()), bars), "Columns that drive each mode", "Mode", "Share of variance",
    xlim = range(places) + c(-0.5, 0.5), ylim = 0:1, xticks = places
  ))
}
