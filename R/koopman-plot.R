# The figures of slow modes.

#' @export
plot_panels.kautocov_koopman <- function(x, type = NULL, which = NULL, ...) {
  check_no_dots(...)
  types <- c("spectrum", "eigenfunctions")
  type <- type %||% types
  if (length(type) == 0) reject_argument("type", "the name of a figure", type)
  type <- vapply(type, check_choice, "", "type", types)
  which <- chosen_modes(x, which %||% seq_len(min(3, length(x$values))), "which")
  c(
    if ("spectrum" %in% type) list(spectrum_panel(x)),
    if ("eigenfunctions" %in% type) eigenfunction_panels(x, which)
  )
}

spectrum_panel <- function(fit) {
  turn <- seq(0, 2, length.out = 181)
  limits <- stats::confint(fit)
  direction <- exp(1i * Arg(fit$values))
  marks <- function(shown, colour, label) {
    if (!any(shown)) {
      return(NULL)
    }
    ends <- limits[shown, , drop = FALSE] * direction[shown]
    list(
      layer(
        "segments", Re(ends[, 1]), Im(ends[, 1]), Im(ends[, 2]), Re(ends[, 2]),
        colour = colour, size = 1.5
      ),
      layer(
        "points", Re(fit$values[shown]), Im(fit$values[shown]),
        colour = colour, size = 0.8, label = if (!all(fit$significant)) label
      )
    )
  }
  panel(
    c(
      list(layer("line", cospi(turn), sinpi(turn), colour = plot_colours[["guide"]])),
      marks(fit$significant, plot_colours[["main"]], "significant"),
      marks(!fit$significant, plot_colours[["second"]], "not significant")
    ),
    transfer_title(fit$model$type), "Real part", "Imaginary part",
    square = TRUE
  )
}

# How to draw values that belong to the rows of `input`: at `rows`, with coordinates `x`
# and, if the state has two numeric ones, `y`. Any other state is drawn against `time`.
state_view <- function(input) {
  series <- input$series
  columns <- used_columns(input$kernel, series)
  labels <- coordinate_names(input, columns)
  if (length(labels) > 2 || any(series$columns$kinds[columns] != "numeric")) {
    run <- which.max(series$runs)
    rows <- seq_len(min(series$runs[run], 5000))
    return(list(
      time = TRUE, rows = sum(series$runs[seq_len(run - 1)]) + rows,
      x = axis_times(run_times(series, run, rows)), xlab = "Time"
    ))
  }
  rows <- spread_points(input, min(input$points, 3000))
  points <- input_points(input, rows)[, delayed_columns(columns, input), drop = FALSE]
  sorted <- if (ncol(points) == 1) order(points) else seq_along(rows)
  list(
    time = FALSE, rows = rows[sorted], x = points[sorted, 1], xlab = labels[1],
    y = if (ncol(points) == 2) points[, 2], ylab = labels[2]
  )
}

# The names of `columns` in a delay vector, newest first.
coordinate_names <- function(input, columns) {
  names <- input$series$columns$names[columns] %||% rep("", length(columns))
  unnamed <- if (ncol(input$series$values) == 1) "x" else paste0("x", columns)
  names <- ifelse(nzchar(names), names, unnamed)
  delays <- rep(seq_len(input$delays) - 1, each = length(columns))
  paste0(names, ifelse(delays > 0, paste0("[t-", delays, "]"), ""))
}

eigenfunction_panels <- function(fit, which) {
  input <- fit_sample(fit)
  view <- state_view(input)
  scores <- real_scores(fit, input)[view$rows, , drop = FALSE]
  part <- sign(Im(fit$values))
  labels <- paste0(
    c("Im ", "", "Re ")[part + 2], mode_names(fit)[seq_along(part) - (part < 0)]
  )
  if (!is.null(view$y)) {
    return(lapply(which, function(j) {
      colours <- signed_colours(scores[, j])
      points <- layer("points", view$x, view$y, colour = colours, size = dot_size(view))
      panel(list(points), paste(labels[j], "(red +, blue -)"), view$xlab, view$ylab)
    }))
  }
  lines <- Map(function(j, colour) {
    layer("line", view$x, scores[, j], colour = colour, size = 2 - view$time, label = labels[j])
  }, which, line_colours(length(which)))
  list(panel(c(list(zero_line()), lines), "Eigenfunctions", view$xlab, "Value"))
}

dot_size <- function(view) if (length(view$rows) > 500) 0.5 else 1

# From blue through grey at 0 to red.
signed_colours <- function(values) {
  top <- max(stats::quantile(abs(values), 0.98), .Machine$double.xmin)
  ramp <- grDevices::colorRampPalette(c(plot_colours[["main"]], "grey85", "#B2182B"))(41)
  ramp[21 + round(20 * pmin(pmax(values / top, -1), 1))]
}
