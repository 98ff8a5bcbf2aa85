# A figure is described once, as a list of panels, and drawn by plot() here or by
# autoplot() in autoplot.R.

# Returns a list of panel(). Methods take the options of their class.
plot_panels <- function(x, ...) UseMethod("plot_panels")

# `layers` come from layer(). Limits are ranges that the axis must include. `x`
# may be numbers or dates; `square` gives both axes one scale.
panel <- function(layers, title, xlab, ylab, xlim = NULL, ylim = NULL,
                  xticks = NULL, square = FALSE) {
  list(
    layers = Filter(Negate(is.null), layers), title = title, xlab = xlab,
    ylab = ylab, xlim = xlim, ylim = ylim, xticks = xticks, square = square
  )
}

# `type` is "line" (in the order given; NA breaks it), "points", "segments" (from
# y to `y2`, and to `x2` if given), "ribbon" (between y and `y2`), "hline" (at y)
# or "vline" (at x). A layer with a `label` enters the legend. Points may have a
# colour each.
layer <- function(type, x = NULL, y = NULL, y2 = NULL, x2 = x,
                  colour = plot_colours[["main"]], dashed = FALSE, size = 1,
                  label = NULL) {
  list(
    type = type, x = x, y = y, y2 = y2, x2 = x2, colour = colour,
    dashed = dashed, size = size, label = label
  )
}

plot_colours <- c(
  main = "#0072B2", second = "#D55E00", third = "#009E73", fourth = "#CC79A7",
  fifth = "#E69F00", sixth = "#56B4E9", guide = "grey45"
)

# Distinct colours for `count` lines.
line_colours <- function(count) rep_len(unname(plot_colours[1:6]), count)

zero_line <- function() layer("hline", y = 0, colour = plot_colours[["guide"]])

# Ticks at whole seasons or simple parts of one, in the series' unit of time.
lag_ticks <- function(lags, clock) {
  season <- clock$season
  span <- diff(range(lags))
  steps <- if (season > 1 && season == round(season)) {
    parts <- c(4, 2)
    c(season / parts[season %% parts == 0], season * c(1, 2, 5, 10))
  }
  step <- steps[span / steps <= 8 & span / steps >= 2][1]
  if (!isTRUE(step > 0)) {
    ticks <- pretty(lags)
    return(if (clock$step == 1) ticks[ticks == round(ticks)])
  }
  seq(floor(min(lags) / step), ceiling(max(lags) / step)) * step * clock$step
}

# The panels of a result, with the user's titles and ranges in place of theirs.
figure_panels <- function(x, main, xlab, ylab, xlim, ylim, ...) {
  for (limits in list(xlim, ylim)) {
    if (!is.null(limits) && (length(limits) != 2 || anyNA(limits))) {
      reject_argument("xlim` or `ylim", "two values", limits)
    }
  }
  panels <- plot_panels(x, ...)
  panels[[1]]$title <- main %||% panels[[1]]$title
  lapply(panels, function(panel) {
    panel$xlab <- xlab %||% panel$xlab
    panel$ylab <- ylab %||% panel$ylab
    panel$xlim <- xlim %||% axis_range(panel, c("x", "x2"), panel$xlim)
    panel$ylim <- ylim %||% axis_range(panel, c("y", "y2"), panel$ylim)
    panel
  })
}

axis_range <- function(panel, fields, include) {
  values <- do.call(c, lapply(panel$layers, function(layer) layer[fields]))
  values <- do.call(c, unname(Filter(Negate(is.null), c(values, list(include)))))
  values <- values[is.finite(values)]
  if (length(values) == 0) c(0, 1) else range(values)
}

# The layers that enter the legend, one for each label.
legend_layers <- function(layers) {
  labels <- lapply(layers, `[[`, "label")
  layers[lengths(labels) > 0 & !duplicated(labels)]
}

#' @rdname kautocov-results
#' @export
plot.kautocov_result <- function(x, ..., main = NULL, xlab = NULL, ylab = NULL,
                                 xlim = NULL, ylim = NULL) {
  panels <- figure_panels(x, main, xlab, ylab, xlim, ylim, ...)
  if (length(panels) > 1) {
    old <- graphics::par(c("mfrow", "cex", "mex", "mar"))
    on.exit(graphics::par(old))
    graphics::par(
      mfrow = rev(grDevices::n2mfrow(length(panels))), mar = c(4, 4, 2.5, 1)
    )
  }
  # Legends have rows of their own above the data, in every panel alike.
  rows <- max(vapply(panels, function(panel) legend_shape(panel)[1], 0))
  for (panel in panels) draw_panel(panel, rows)
  invisible(x)
}

# The rows and the columns of a panel's legend on this device.
legend_shape <- function(panel) {
  labels <- vapply(legend_layers(panel$layers), `[[`, "", "label")
  width <- max(0, graphics::strwidth(labels, "inches", cex = 0.85)) + 4 * graphics::par("csi")
  columns <- max(1, min(length(labels), graphics::par("pin")[1] %/% (0.85 * width)))
  c(ceiling(length(labels) / columns), columns)
}

draw_panel <- function(panel, legend_rows) {
  keys <- legend_layers(panel$layers)
  ylim <- panel$ylim
  if (legend_rows > 0) {
    share <- min(0.4, (0.85 * legend_rows + 0.5) * graphics::par("csi") / graphics::par("pin")[2])
    ylim[2] <- ylim[2] + diff(ylim) * share / (1 - share)
  }
  graphics::plot(
    panel$xlim, ylim,
    type = "n", main = panel$title, xlab = panel$xlab, ylab = panel$ylab,
    xaxt = if (is.null(panel$xticks)) "s" else "n",
    asp = if (panel$square) 1 else NA
  )
  if (!is.null(panel$xticks)) {
    graphics::axis(1, panel$xticks, signif(panel$xticks, 3))
  }
  for (layer in panel$layers) draw_layer(layer, panel$ylim[2])
  if (length(keys) > 0) {
    types <- vapply(keys, `[[`, "", "type")
    symbol <- unname(c(points = 16, ribbon = 15)[types])
    graphics::legend(
      "topright",
      legend = paste0(vapply(keys, `[[`, "", "label"), "   "),
      col = vapply(keys, function(key) key$colour[1], ""),
      lty = ifelse(is.na(symbol), 1 + vapply(keys, `[[`, NA, "dashed"), NA),
      pch = symbol, lwd = 1.5, pt.cex = ifelse(types == "ribbon", 2, 1),
      bty = "n", cex = 0.85, ncol = legend_shape(panel)[2]
    )
  }
}

# Vertical lines end at `top`, below the legend.
draw_layer <- function(layer, top) {
  stroke <- function(draw, ...) {
    draw(..., col = layer$colour, lty = 1 + layer$dashed, lwd = layer$size)
  }
  x <- layer$x
  switch(layer$type,
    line = stroke(graphics::lines, x, layer$y),
    segments = stroke(graphics::segments, x, layer$y, layer$x2, layer$y2),
    hline = stroke(graphics::abline, h = layer$y),
    vline = stroke(graphics::segments, x, graphics::par("usr")[3], x, top),
    points = graphics::points(
      x, layer$y,
      col = layer$colour, pch = 16, cex = layer$size
    ),
    ribbon = graphics::polygon(
      c(x, rev(x)), c(layer$y, rev(layer$y2)),
      col = layer$colour, border = NA
    )
  )
}
