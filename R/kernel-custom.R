# Calls to users' kernel functions, and checks of what they return.

# A function of two matrices of points that returns a checked Gram matrix.
custom_callback <- function(leaf, columns, input) {
  schema <- input$series$columns
  form <- input$series$form
  all_delays <- seq_len(input$delays)
  numeric <- all(schema$kinds[columns] == "numeric")
  groups <- if (numeric) list(all_delays) else as.list(all_delays)
  observations <- function(points, delays) {
    values <- points[, delayed_columns(columns, input, delays), drop = FALSE]
    if (length(delays) > 1) {
      return(values)
    }
    if (numeric && form == "matrix") {
      colnames(values) <- schema$names[columns]
      return(values)
    }
    decoded <- lapply(seq_along(columns), function(j) {
      decode_column(values[, j], schema, columns[j])
    })
    names(decoded) <- schema$names[columns]
    if (form == "vector" || identical(schema$kinds[columns], "object")) {
      decoded[[1]]
    } else if (form == "matrix") {
      do.call(cbind, decoded)
    } else {
      list2DF(decoded)
    }
  }
  function(x, y) {
    grams <- lapply(groups, function(delays) {
      gram <- withCallingHandlers(
        leaf$fun(observations(x, delays), observations(y, delays)),
        error = function(error) {
          fail("kernel", "The custom kernel failed.", parent = error)
        }
      )
      check_gram(gram, nrow(x), nrow(y), leaf$bound)
    })
    Reduce(`*`, grams)
  }
}

check_gram <- function(gram, rows, cols, bound) {
  if (isS4(gram) || is.data.frame(gram)) gram <- as.matrix(gram)
  # sapply() drops a dimension of length one.
  dropped <- is.null(dim(gram)) && min(rows, cols) == 1
  shape <- dim(gram) %||% length(gram)
  wanted <- if (dropped) rows * cols else c(rows, cols)
  if (!(is.numeric(gram) || is.logical(gram)) ||
        !identical(as.double(shape), as.double(wanted))) {
    fail(
      "kernel", "The custom kernel returned the wrong shape or type: <",
      typeof(gram), "> of size ", paste(shape, collapse = " x "),
      ", in place of a numeric ", rows, " x ", cols, " matrix."
    )
  }
  if (!all(is.finite(gram))) {
    fail("kernel", "The custom kernel returned NA, NaN or an infinite value.")
  }
  if (!is.null(bound) && max(abs(gram)) > bound * (1 + 1e-8)) {
    fail(
      "kernel", "The custom kernel returned ", format(max(abs(gram))),
      ", above its `bound` of ", format(bound), "."
    )
  }
  matrix(as.double(gram), rows, cols)
}

reject_indefinite <- function() {
  fail("kernel", "The custom kernel is not positive semidefinite on these data.")
}

# Tests each custom leaf on a sample. The engine watches the other points.
check_custom_kernels <- function(input) {
  for (leaf in kernel_leaves(input$kernel)) {
    if (leaf$type != "custom") next
    points <- input_points(input, cpp_spread_rows(input, 128L))
    columns <- leaf_columns(leaf, input$kernel, input$series)
    gram <- custom_callback(leaf, columns, input)(points, points)
    noise <- 1e-7 * max(abs(gram))
    if (max(abs(gram - t(gram))) > noise) {
      fail(
        "kernel",
        "The custom kernel is not symmetric, so not positive semidefinite."
      )
    }
    values <- eigen(gram, symmetric = TRUE, only.values = TRUE)$values
    if (min(values) < -noise * sqrt(nrow(gram))) reject_indefinite()
  }
}
