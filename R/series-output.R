# Puts `values`, a vector or a matrix with a row for each row of the series, back
# into the class, order and time base of the input. With `plain`, only the order
# and the runs are restored.
restore_series <- function(values, series, plain = FALSE) {
  sizes <- vapply(series$layouts, `[[`, 0, "rows")
  pieces <- split_rows(values, sizes)
  pieces <- Map(restore_part, pieces, series$layouts, plain)
  if (!series$listed) {
    return(pieces[[1]])
  }
  split <- series$layouts[[1]]$split
  if (!is.null(split)) pieces <- split_rows(pieces[[1]], split)
  stats::setNames(pieces, series$run.names)
}

split_rows <- function(values, sizes) {
  if (length(sizes) == 1) {
    return(list(values))
  }
  Map(function(before, size) {
    take_rows(values, before + seq_len(size))
  }, cumsum(sizes) - sizes, sizes)
}

restore_part <- function(values, layout, plain) {
  if (!is.null(layout$places)) values <- take_rows(values, layout$places)
  switch(if (plain) "plain" else layout$class,
    plain = values,
    ts = stats::ts(values, start = layout$tsp[1], frequency = layout$tsp[3]),
    zoo = zoo::zoo(values, layout$index, layout$frequency),
    xts = xts::xts(values, layout$index),
    restore_frame(values, layout)
  )
}

restore_frame <- function(values, layout) {
  added <- if (is.matrix(values)) as.data.frame(values) else list(value = values)
  frame <- list2DF(c(layout$own, added))
  names(frame) <- make.unique(names(frame))
  if (layout$class == "tsibble") {
    index <- names(layout$own)[length(layout$own)]
    return(do.call(
      tsibble::as_tsibble,
      list(frame, key = layout$keys, index = index)
    ))
  }
  if (layout$tibble) class(frame) <- c("tbl_df", "tbl", "data.frame")
  frame
}

# Where a row of the series stood in the input, in words.
input_position <- function(series, row) {
  layouts <- series$layouts
  sizes <- layouts[[1]]$split %||% vapply(layouts, `[[`, 0, "rows")
  part <- findInterval(row - 1, cumsum(sizes)) + 1
  row <- row - sum(sizes[seq_len(part - 1)])
  places <- layouts[[min(part, length(layouts))]]$places
  if (!is.null(places)) row <- match(row, places)
  paste0(
    "position ", format(row, scientific = FALSE),
    if (series$listed) paste(" of run", part)
  )
}
