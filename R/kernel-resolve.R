# Fits a kernel to a series: which columns each leaf takes, and its bandwidths.

# The default kernel, or the user's with a delta factor for the categorical
# columns that it leaves over.
complete_kernel <- function(kernel, series, name) {
  kinds <- series$columns$kinds
  categories <- which(kinds %in% c("factor", "logical"))
  if (is.null(kernel)) {
    only_categories <- length(categories) == length(kinds)
    if (only_categories) check_categories(series, categories, name)
    kernel <- if (only_categories) delta_kernel() else gaussian_kernel()
  }
  if (!names_columns(check_kernel(kernel))) {
    left <- which(!seq_along(kinds) %in% used_columns(kernel, series))
    for (j in left[!left %in% categories]) reject_column(series, j, name)
    if (length(left) > 0) {
      check_categories(series, left, name)
      kernel <- kernel * delta_kernel()
    }
  }
  for (leaf in kernel_leaves(kernel)) check_leaf(leaf, kernel, series, name)
  kernel
}

names_columns <- function(kernel) {
  any(lengths(lapply(kernel_leaves(kernel), `[[`, "columns")) > 0)
}

# The positions of the columns that a leaf of `kernel` takes.
leaf_columns <- function(leaf, kernel, series) {
  kinds <- series$columns$kinds
  leaf <- unclass(leaf)
  if (!is.null(leaf$columns)) {
    named <- is.character(leaf$columns)
    return(if (named) match(leaf$columns, series$columns$names) else leaf$columns)
  }
  if (leaf$type == "delta") {
    types <- leaf_types(kernel)
    labelled <- which(kinds != "numeric" & kinds != "object")
    if (any(types != "delta") && length(labelled) > 0) {
      return(labelled)
    }
  }
  seq_along(kinds)[kinds == "numeric" | leaf$type == "delta" | leaf$type == "custom"]
}

used_columns <- function(kernel, series) {
  if (is_leaf(kernel)) {
    return(leaf_columns(kernel, kernel, series))
  }
  unique(unlist(lapply(kernel_leaves(kernel), leaf_columns, kernel, series)))
}

check_leaf <- function(leaf, kernel, series, name) {
  kinds <- series$columns$kinds
  columns <- leaf_columns(leaf, kernel, series)
  absent <- is.na(columns) | columns > length(kinds)
  if (any(absent)) {
    fail(
      "kernel", "The ", leaf$type, " kernel asks for column ",
      enumerate(code(leaf$columns[absent])), ", which ", code(name), " lacks."
    )
  }
  if (length(columns) == 0) {
    fail(
      "kernel", "The ", leaf$type, " kernel needs numbers, but ", code(name),
      " has no numeric column.",
      hint = "Use `delta_kernel()` for categories."
    )
  }
  takes <- switch(leaf$type,
    custom = kinds,
    delta = setdiff(kinds, "object"),
    c("numeric", "logical")
  )
  for (j in columns[!kinds[columns] %in% takes]) reject_column(series, j, name)
}

reject_column <- function(series, j, name) {
  columns <- series$columns
  where <- if (length(columns$kinds) > 1 || !is.null(columns$names)) {
    paste0(sub("^c", "C", column_label(columns, j)), " of ")
  }
  problem <- switch(columns$kinds[j],
    text = c(
      paste("text, such as", telling_text(columns$levels[[j]])),
      paste(
        "Convert it with `as.numeric()` or `as.Date()`, or see `dec` and",
        "`na.strings` in `read.csv()`. For categories use `factor()` or",
        "`delta_kernel()`."
      )
    ),
    object = c("a list of objects", "Compare objects with `custom_kernel()`."),
    c("categorical", "Use `delta_kernel()` for categories.")
  )
  fail("input", where, code(name), " is ", problem[1], ".", hint = problem[2])
}

# Dates or numbers that were read as a factor would make every lag look
# perfectly dependent.
check_categories <- function(series, columns, name) {
  for (j in columns) {
    levels <- series$columns$levels[[j]]
    observed <- nrow(series$values) - series$ranges[3, j]
    if (observed > 10 && length(levels) > 0.9 * observed &&
          sum(tabulate(series$values[, j]) > 0) > 0.9 * observed) {
      fail(
        "input", "The factor in ", column_label(series$columns, j), " of ",
        code(name), " has another level in nearly every row, such as ",
        telling_text(levels), ".",
        hint = paste(
          "Convert dates and numbers from factors, and drop labels of rows.",
          "If these are categories, say so with `delta_kernel()`."
        )
      )
    }
  }
}

# Fills in the bandwidths that were left open. A leaf is `automatic` if its bandwidth
# ever came from data, and `tunable` if it came from our rule in this call.
resolve_bandwidths <- function(input) {
  series <- input$series
  map_leaves(input$kernel, function(leaf) {
    leaf$tunable <- if ("bandwidth" %in% names(leaf)) is.null(leaf$bandwidth)
    if (!"bandwidth" %in% names(leaf) || is.numeric(leaf$bandwidth)) {
      return(leaf)
    }
    columns <- leaf_columns(leaf, input$kernel, series)
    names <- series$columns$names[columns]
    observed <- function() {
      rows <- if (length(input$missing) > 0) -input$missing else TRUE
      series$values[rows, columns, drop = FALSE]
    }
    leaf$bandwidth <- if (is.function(leaf$bandwidth)) {
      values <- observed()
      colnames(values) <- names
      chosen <- withCallingHandlers(leaf$bandwidth(values), error = function(error) {
        fail("kernel", "The function `bandwidth` failed.", parent = error)
      })
      check_scales(chosen, "bandwidth()")
    } else if (leaf$type == "periodic") {
      period <- per_column(leaf$period, "period", columns, series)
      stats::setNames(circular_rule(observed(), period, input$delays), names)
    } else {
      rule <- cpp_median_rule(input, columns, engine_context())
      stats::setNames(pmax(rule$bandwidth, 1e-300), names)
    }
    leaf$automatic <- TRUE
    leaf
  })
}

circular_rule <- function(values, period, delays) {
  spread <- vapply(seq_along(period), function(j) {
    # Measured from the first row, a tight cluster keeps its digits.
    turn <- 2 * (values[, j] - values[1, j]) / period[j]
    x <- sinpi(turn)
    y <- cospi(turn)
    mean((x - mean(x))^2 + (y - mean(y))^2)
  }, 0)
  varies <- spread > 1e-24
  ifelse(varies, sqrt(sum(varies) * delays * spread), Inf)
}

# One value for each of `columns`, by name if the values have their names.
per_column <- function(values, name, columns, series) {
  names <- series$columns$names[columns]
  if (length(values) > 1 && length(values) != length(columns)) {
    fail(
      "kernel", code(name), " has ", length(values), " values, but the kernel ",
      "takes ", counted(length(columns), "column"), "."
    )
  }
  if (length(values) > 1 && !is.null(names) && !anyDuplicated(names) && all(nzchar(names))) {
    places <- match(names(values), names)
    if (setequal(names(values), names)) {
      values <- values[names]
    } else if (any(places != seq_along(places), na.rm = TRUE)) {
      fail(
        "kernel", code(name), " names ", enumerate(code(names(values))),
        ", but the kernel takes the columns ", enumerate(code(names)), "."
      )
    }
  }
  rep_len(unname(values), length(columns))
}
