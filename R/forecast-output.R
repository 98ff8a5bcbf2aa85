# The table and the figures of a forecast.

# The forecasts of single columns.
forecast_columns <- function(x) x[["forecast"]] %||% list(x)

is_class_forecast <- function(x) !is.null(x[["probabilities"]])

column_table <- function(x) {
  plain <- function(values) as.data.frame(unclass(values), optional = TRUE)
  table <- list(h = seq_along(x$time), time = x$time)
  if (is_class_forecast(x)) {
    return(list2DF(c(table, list(class = x$class), plain(x$probabilities))))
  }
  ends <- c(plain(x$lower), plain(x$upper))
  names(ends) <- paste0(rep(c("lower.", "upper."), each = length(x$level)), x$level)
  list2DF(c(table, list(mean = as.vector(x$mean)), ends[order(rep(x$level, 2))]))
}

#' @export
as.data.frame.kautocov_forecast <- function(x, ...) {
  tables <- lapply(forecast_columns(x), column_table)
  if (length(tables) == 1) {
    return(tables[[1]])
  }
  fields <- unique(unlist(lapply(tables, names)))
  do.call(rbind, unname(Map(function(table, name) {
    if (!is.null(table[["class"]])) table$class <- as.character(table$class)
    table[setdiff(fields, names(table))] <- NA
    cbind(series = name, table[fields])
  }, tables, names(tables))))
}

#' @export
describe.kautocov_forecast <- function(x) {
  names <- vapply(forecast_columns(x), `[[`, "", "series")
  steps <- counted(length(x$time), "step")
  list(
    title = paste0("Forecast of ", enumerate(names), ", ", steps, " ahead"),
    lines = c(
      Method = x$method[[1]], describe_transforms(x$model),
      describe_shocks(step_model(x$model)$shocks)
    )
  )
}

# Fractions of a year need more digits than the forecasts do.
#' @export
print.kautocov_forecast <- function(x, digits = 4, rows = 24, ...) {
  shown <- summary(x)
  shown$table$time <- time_labels(shown$table$time, stats::frequency(x$mean))
  print(shown, digits = digits, rows = rows)
  invisible(x)
}

time_labels <- function(time, frequency) {
  if (is.object(time) || !frequency %in% c(4, 12)) {
    return(format(time))
  }
  steps <- round(time * frequency)
  names <- if (frequency == 12) month.abb else paste0("Q", 1:4)
  paste(names[steps %% frequency + 1], steps %/% frequency)
}

#' @export
plot_panels.kautocov_forecast <- function(x, type = c("fan", "density"), include = NULL,
                                          h = NULL, ...) {
  check_no_dots(...)
  type <- check_choice(type, "type", c("fan", "density"))
  steps <- length(x$time)
  include <- check_count(include %||% max(100, 4 * steps), "include", min = 0)
  h <- check_count(h %||% unique(ceiling(c(1, steps / 2, steps))), "h", max = steps, single = FALSE)
  lapply(unname(utils::head(forecast_columns(x), 9)), function(column) {
    if (is_class_forecast(column)) {
      probability_panel(column)
    } else if (type == "fan") {
      fan_panel(column, include)
    } else {
      density_panel(column, h)
    }
  })
}

fan_panel <- function(x, include) {
  shown <- utils::tail(seq_along(x$x), include)
  time <- axis_times(x$time)
  count <- length(x$level)
  mark <- if (length(time) > 1) "line" else "points"
  shades <- grDevices::colorRampPalette(c("#7FB8D8", "#D9EAF4"))(count)
  bands <- lapply(rev(seq_len(count)), function(i) {
    label <- if (count <= 4 || i %in% c(1, count)) paste0(x$level[i], "%")
    lower <- as.vector(x$lower[, i])
    upper <- as.vector(x$upper[, i])
    if (length(time) > 1) {
      layer("ribbon", time, lower, upper, colour = shades[i], label = label)
    } else {
      layer("segments", time, lower, upper, colour = shades[i], size = 8, label = label)
    }
  })
  panel(
    c(bands, list(
      layer("line", axis_times(x$past.time[shown]), as.vector(x$x)[shown], colour = "grey15"),
      layer(mark, time, as.vector(x$mean), size = 1.6)
    )),
    paste("Forecast from", x$method), "Time", x$series
  )
}

density_panel <- function(x, h) {
  layers <- Map(function(step, colour) {
    draws <- x$paths[step, ]
    width <- max(0.7 * stats::bw.nrd0(draws), 1e-8 * max(abs(draws)))
    density <- stats::density(draws, width)
    layer("line", density$x, density$y, colour = colour, size = 1.5, label = paste("h =", step))
  }, h, line_colours(length(h)))
  panel(c(list(zero_line()), layers), "Forecast densities", x$series, "Density")
}

probability_panel <- function(x) {
  shown <- sort(utils::head(order(-colMeans(x$probabilities)), 6))
  layers <- Map(function(k, colour) {
    lapply(c("line", "points"), layer,
      x = axis_times(x$time), y = as.vector(x$probabilities[, k]), colour = colour,
      label = colnames(x$probabilities)[k]
    )
  }, shown, line_colours(length(shown)))
  panel(do.call(c, layers), paste("Forecast of", x$series), "Time", "Probability", ylim = c(0, 1))
}
