# The keys of a tsibble, which label its runs.

# A label for each run, which is NA if it has no key, or NULL if none has. Key columns
# with the `names` of another series come in their order. An updated fit stores its labels.
run_keys <- function(series, names = NULL) {
  layouts <- series$layouts
  if (all(lengths(lapply(layouts, `[[`, "keys")) == 0)) {
    return(series[["keys"]])
  }
  sizes <- vapply(layouts, `[[`, 0, "rows")
  before <- cumsum(series$runs) - series$runs
  part <- findInterval(before, cumsum(sizes)) + 1
  firsts <- split(before + 1 - (cumsum(sizes) - sizes)[part], part)
  unlist(Map(function(layout, first) {
    keys <- if (setequal(names, layout$keys)) names else layout$keys
    values <- lapply(layout$own[keys], function(key) as.character(key[match(first, layout$places)]))
    if (length(keys) == 0) NA else do.call(paste, c(unname(values), sep = "/"))
  }, layouts[unique(part)], firsts))
}

# The names of a list of runs, or else their keys.
run_labels <- function(series, names = NULL) {
  if (series$listed) series$run.names else run_keys(series, names)
}

# The series `y` with its runs in the order of those of `x`, or NULL if their labels
# contradict a pairing. Only keys are reordered, as a list has the order that it was given.
matched_runs <- function(x, y) {
  wanted <- run_labels(x)
  given <- run_labels(y, x$layouts[[1]]$keys)
  if (length(x$runs) == 1 || identical(wanted, given)) {
    return(y)
  }
  if (!setequal(wanted, given)) {
    return(if (x$listed || y$listed) y)
  }
  if (y$listed) {
    return(NULL)
  }
  order <- match(wanted, given)
  rows <- sequence(y$runs[order], (cumsum(y$runs) - y$runs)[order] + 1)
  y$values <- y$values[rows, , drop = FALSE]
  y$ranges <- cpp_column_ranges(y$values)
  y$layouts[[1]]$places <- match(y$layouts[[1]]$places, rows)
  replace(y, c("runs", "grids"), list(y$runs[order], y$grids[order]))
}
