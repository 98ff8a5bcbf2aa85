# Stacks the columns of all parts into one double matrix. A column's kind is
# "numeric", or else its values are codes into its `levels`: the labels of a
# "factor", "logical" or "text" column, or the objects of an "object" column.
# With `like`, columns and codes are matched to those of another series.
# `label` names the series in messages, and `labels` its parts. `transient`
# values may share their memory with the user's, which data.table would change in place.
encode_columns <- function(parts, label, like, labels, transient = FALSE) {
  tables <- lapply(parts, `[[`, "data")
  columns <- like %||% describe_columns(tables)
  if (length(columns$kinds) == 0 || sum(vapply(tables, table_rows, 0L)) == 0) {
    fail("input", label, " has no observations.")
  }
  tables <- Map(match_columns, tables, labels, list(columns), !is.null(like))
  if (length(tables) == 1 && !is.list(tables[[1]]) &&
        all(columns$kinds == "numeric")) {
    values <- tables[[1]]
    shape <- c(NROW(values), length(columns$kinds))
    # A bare matrix is used without a copy.
    if (transient && is.double(values)) {
      values <- `attributes<-`(values, list(dim = shape))
    } else if (!is.double(values) || !identical(attributes(values), list(dim = shape))) {
      values <- as.double(values)
      dim(values) <- shape
    }
  } else {
    coded <- lapply(seq_along(columns$kinds), function(j) {
      encode_column(lapply(tables, take_column, j), columns, j, labels)
    })
    columns$levels <- lapply(coded, `[[`, "levels")
    values <- do.call(cbind, lapply(coded, `[[`, "values"))
  }
  list(values = values, columns = columns, ranges = cpp_column_ranges(values))
}

table_rows <- function(table) {
  if (column_count(table) == 0) {
    return(0L)
  }
  NROW(if (is.list(table)) table[[1]] else table)
}

column_count <- function(table) {
  if (is.list(table)) length(table) else NCOL(table)
}

column_names <- function(table) {
  if (is.list(table)) names(table) else if (is.matrix(table)) colnames(table)
}

take_column <- function(table, j) {
  if (is.list(table)) table[[j]] else if (is.matrix(table)) table[, j] else table
}

take_columns <- function(table, j) {
  if (is.list(table)) table[j] else table[, j, drop = FALSE]
}

is_blank <- function(column) {
  if (is.character(column) || is.factor(column)) {
    is.na(column) | column == ""
  } else {
    is.na(column)
  }
}

# Spreadsheets leave empty columns behind.
drop_empty <- function(part, like) {
  count <- column_count(part$data)
  if (count > max(1, length(like$kinds))) {
    empty <- empty_columns(part$data)
    empty[column_names(part$data) %in% setdiff(like$names, "")] <- FALSE
    if (any(empty) && !all(empty)) part$data <- take_columns(part$data, which(!empty))
  }
  part
}

empty_columns <- function(table) {
  if (!is.list(table) && !anyNA(utils::head(table, 1))) {
    return(logical(column_count(table)))
  }
  vapply(seq_len(column_count(table)), function(j) {
    column <- take_column(table, j)
    all(is_blank(column[1])) && all(is_blank(column))
  }, NA)
}

column_kind <- function(column) {
  if (is.factor(column)) {
    "factor"
  } else if (is.logical(column)) {
    "logical"
  } else if (is.character(column)) {
    "text"
  } else if (is_plain_data(column)) {
    "numeric"
  } else {
    "object"
  }
}

# An empty column does not show its kind, so they come from a part without one.
describe_columns <- function(tables) {
  full <- function(table) !is.list(table) || !any(empty_columns(table))
  flags <- function(table) if (is.list(table)) sum(vapply(table, is.logical, NA)) else 0
  # Nor need a logical one: see truth_labels().
  ranked <- if (flags(tables[[1]]) > 0) order(vapply(tables, flags, 0)) else seq_along(tables)
  table <- Find(full, tables[ranked]) %||% tables[[1]]
  kinds <- if (is.list(table)) {
    vapply(table, column_kind, "", USE.NAMES = FALSE)
  } else {
    rep("numeric", NCOL(table))
  }
  list(
    names = column_names(table), kinds = kinds,
    levels = vector("list", length(kinds))
  )
}

column_label <- function(columns, j) {
  name <- columns$names[j]
  paste("column", if (isTRUE(nzchar(name))) code(name) else j)
}

# Columns are matched by name where both sides have distinct names, and else by
# position. New data may have further columns.
match_columns <- function(table, label, columns, is_new) {
  count <- length(columns$kinds)
  given <- column_names(table)
  distinct <- function(names) {
    !is.null(names) && all(nzchar(names)) && !anyDuplicated(names)
  }
  single <- count == 1 && column_count(table) == 1
  by_name <- !single && distinct(given) && distinct(columns$names)
  if (by_name && !all(columns$names %in% given)) {
    fail(
      "input", label, " lacks the column ",
      enumerate(code(setdiff(columns$names, given))), "."
    )
  }
  if (column_count(table) != count && !(by_name && is_new)) {
    fail(
      "input", label, " has ", counted(column_count(table), "column"),
      ", where ", count, if (count == 1) " is" else " are", " expected."
    )
  }
  if (by_name && !identical(given, columns$names)) {
    table <- take_columns(table, match(columns$names, given))
  }
  table
}

encode_column <- function(pieces, columns, j, labels) {
  kind <- columns$kinds[j]
  levels <- columns$levels[[j]]
  for (i in seq_along(pieces)) {
    check_kind(pieces[[i]], kind, !is.null(levels), labels[i], columns, j)
  }
  if (kind == "numeric") {
    return(list(values = unlist(lapply(pieces, as.double)), levels = NULL))
  }
  if (kind == "object") {
    objects <- do.call(c, lapply(pieces, function(piece) unname(unclass(piece))))
    absent <- vapply(objects, is.null, NA) | is.na(objects)
    values <- replace(length(levels) + as.double(seq_along(objects)), absent, NA)
    return(list(values = values, levels = c(levels, objects)))
  }
  truths <- if (any(vapply(pieces, is.logical, NA))) truth_labels(pieces, levels)
  factors <- lapply(pieces, function(piece) {
    if (is.logical(piece)) {
      structure(piece + 1L, levels = truths)
    } else if (is.factor(piece)) {
      piece
    } else {
      factor(as.vector(piece), unique(as.vector(piece)))
    }
  })
  # The pieces of one factor share their levels, which are then matched only once.
  own <- lapply(factors, base::levels)
  fresh <- c(TRUE, !vapply(seq_along(own)[-1], function(i) identical(own[[i]], own[[i - 1]]), NA))
  seen <- unlist(own[fresh])
  levels <- setdiff(c(levels, seen), c("", NA))
  before <- cumsum(c(0L, lengths(own[fresh])))[cumsum(fresh)]
  places <- unlist(lapply(factors, as.integer)) + rep(before, lengths(factors))
  list(values = as.double(match(seen, levels))[places], levels = levels)
}

# read.csv() takes a piece in which every label is "F" for logical. These are the labels
# that FALSE and TRUE have in the other `pieces` and the known `levels`.
truth_labels <- function(pieces, levels) {
  labels <- lapply(Filter(Negate(is.logical), pieces), function(piece) unique(as.character(piece)))
  labels <- c(levels, unlist(labels), "FALSE", "TRUE")
  labels[match(c(FALSE, TRUE), as.logical(labels))]
}

# Labels of known categories may be given as numbers.
check_kind <- function(piece, kind, known, label, columns, j) {
  found <- column_kind(piece)
  if (found == "object" && !is.list(piece)) {
    fail(
      "input", label, " has values of class <", class(piece)[1], "> in ",
      column_label(columns, j), ", which no kernel takes."
    )
  }
  labelled <- c("factor", "logical", "text")
  foreign <- kind == "logical" && found %in% c("factor", "text") &&
    !all(is_blank(piece) | as.character(piece) %in% c("FALSE", "TRUE"))
  fits <- found == kind || all(is.na(piece)) ||
    (kind %in% labelled && found %in% c(labelled, if (known) "numeric") && !foreign)
  if (!fits) {
    fail(
      "input", label, " has ", found, " values in ", column_label(columns, j),
      ", where ", kind, " ones are expected",
      if (found == "text") paste0(": one is ", telling_text(piece)), "."
    )
  }
}

# The value that best shows why a text column was not read as numbers.
telling_text <- function(text) {
  text <- text[!is_blank(text)]
  quoted(c(text[is.na(suppressWarnings(as.numeric(text)))], text)[1])
}

# Codes back to what the user gave.
decode_column <- function(values, columns, j) {
  levels <- columns$levels[[j]]
  switch(columns$kinds[j],
    numeric = values,
    factor = factor(levels[values], levels),
    logical = as.logical(levels[values]),
    levels[values]
  )
}
