# Draws the panels of plot.R with ggplot2.

#' @rdname kautocov-results
#' @exportS3Method ggplot2::autoplot
autoplot.kautocov_result <- function(object, ..., main = NULL, xlab = NULL,
                                     ylab = NULL, xlim = NULL, ylim = NULL) {
  panels <- figure_panels(object, main, xlab, ylab, xlim, ylim, ...)
  several <- length(panels) > 1
  shared <- function(field) {
    values <- unique(lapply(panels, `[[`, field))
    if (length(values) == 1) values[[1]]
  }
  # Facets share their axis titles, so those that differ go into the strips.
  titles <- vapply(panels, function(panel) {
    own <- c(
      if (is.null(shared("ylab"))) paste("y:", panel$ylab),
      if (is.null(shared("xlab"))) paste("x:", panel$xlab)
    )
    paste(c(panel$title, own), collapse = "\n")
  }, "")
  titles <- make.unique(titles, sep = " ")
  geoms <- Map(panel_geoms, panels, lapply(titles, factor, titles))
  layers <- do.call(c, lapply(panels, `[[`, "layers"))
  keys <- legend_layers(layers)
  colours <- vapply(keys, function(key) key$colour[1], "")
  labels <- vapply(keys, `[[`, "", "label")
  legend <- function(scale, fill) {
    own <- (vapply(keys, `[[`, "", "type") == "ribbon") == fill
    scale(
      name = NULL, breaks = colours[own], labels = labels[own],
      guide = if (any(own)) "legend" else "none"
    )
  }
  ggplot2::ggplot() + geoms + list(
    if (any(vapply(layers, maps_colour, NA))) legend(ggplot2::scale_colour_identity, FALSE),
    legend(ggplot2::scale_fill_identity, TRUE),
    if (several) ggplot2::facet_wrap("panel", scales = "free"),
    if (!is.null(shared("xticks"))) {
      ggplot2::scale_x_continuous(breaks = shared("xticks"))
    },
    if (!several && panels[[1]]$square) {
      ggplot2::coord_fixed(xlim = xlim, ylim = ylim)
    } else {
      ggplot2::coord_cartesian(xlim = xlim, ylim = ylim)
    },
    ggplot2::labs(
      title = if (!several) titles, x = shared("xlab"), y = shared("ylab")
    ),
    ggplot2::theme(legend.position = "bottom")
  )
}

# Other colours are fixed, which leaves the scale free for layers that users add.
maps_colour <- function(layer) {
  layer$type != "ribbon" && (!is.null(layer$label) || length(layer$colour) > 1)
}

panel_geoms <- function(panel, title) {
  # `aesthetics` is a named list of vectors.
  geom <- function(make, aesthetics, ...) {
    mapping <- lapply(stats::setNames(nm = names(aesthetics)), as.name)
    plain <- lapply(aesthetics, function(x) if (is_time(x)) x else as.vector(x))
    make(
      do.call(ggplot2::aes, mapping), data.frame(plain, panel = title), ...
    )
  }
  layers <- lapply(panel$layers, function(layer) {
    coloured <- function(make, aesthetics, ...) {
      shown <- if (is.null(layer$label)) FALSE else c(colour = TRUE, fill = FALSE)
      if (!maps_colour(layer)) {
        return(geom(make, aesthetics, ..., colour = layer$colour, na.rm = TRUE))
      }
      geom(make, c(aesthetics, list(colour = layer$colour)), ..., na.rm = TRUE, show.legend = shown)
    }
    stroke <- function(make, ...) {
      coloured(
        make, list(...),
        linetype = 1 + layer$dashed, linewidth = 0.4 * layer$size, key_glyph = "path"
      )
    }
    x <- layer$x
    y <- layer$y
    if (length(x) + length(y) == 0) {
      return(NULL)
    }
    switch(layer$type,
      line = stroke(ggplot2::geom_path, x = x, y = y, group = 1),
      segments = stroke(
        ggplot2::geom_segment,
        x = x, y = y, xend = layer$x2, yend = layer$y2
      ),
      hline = stroke(ggplot2::geom_hline, yintercept = y),
      vline = stroke(ggplot2::geom_vline, xintercept = x),
      points = coloured(ggplot2::geom_point, list(x = x, y = y), size = 1.5 * layer$size),
      ribbon = geom(
        ggplot2::geom_ribbon,
        list(x = x, ymin = y, ymax = layer$y2, fill = layer$colour),
        na.rm = TRUE
      )
    )
  })
  c(layers, geom(ggplot2::geom_blank, list(x = panel$xlim, y = panel$ylim)))
}
