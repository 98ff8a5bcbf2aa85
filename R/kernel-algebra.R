# Sums, products and weights of kernels, and walks over the resulting tree.

max_kernel_terms <- 256

#' @export
Ops.kautocov_kernel <- function(e1, e2) {
  operator <- .Generic # nolint: object_usage_linter.
  operands <- if (!missing(e2)) list(e1, e2)
  is_kernel <- vapply(operands, inherits, NA, "kautocov_kernel")
  kernel <- if (operator == "+" && sum(is_kernel) == 2) {
    kernel_sum(operands, c(1, 1))
  } else if (operator == "*" && all(is_kernel)) {
    new_kernel("product", parts = operands)
  } else if (operator == "*") {
    weight <- check_positive(operands[!is_kernel][[1]], "weight")
    kernel_sum(operands[is_kernel], weight)
  } else if (operator == "/" && !is_kernel[2]) {
    kernel_sum(list(e1), 1 / check_positive(e2, "weight"))
  } else {
    fail(
      "kernel", "Kernels can be added, multiplied and given positive weights, ",
      "but this use of ", code(operator), " is none of those."
    )
  }
  if (fold_kernel(kernel, function(leaf) 1, FALSE) > max_kernel_terms) {
    fail(
      "limit", "Multiplied out, the kernel has more than ", max_kernel_terms,
      " terms."
    )
  }
  kernel
}

kernel_sum <- function(kernels, weights) {
  sums <- lapply(kernels, function(kernel) {
    if (kernel$type == "sum") kernel else list(parts = list(kernel), weights = 1)
  })
  new_kernel(
    "sum",
    parts = do.call(c, lapply(sums, `[[`, "parts")),
    weights = unlist(Map(`*`, lapply(sums, `[[`, "weights"), weights))
  )
}

# Called so often that the search for a method of `[[` shows on a short series.
is_leaf <- function(kernel) is.null(.subset2(kernel, "parts"))

kernel_leaves <- function(kernel) {
  if (is_leaf(kernel)) {
    return(list(kernel))
  }
  do.call(c, lapply(kernel$parts, kernel_leaves))
}

leaf_types <- function(kernel) vapply(kernel_leaves(kernel), `[[`, "", "type")

unbounded_types <- c("linear", "polynomial", "distance")

map_leaves <- function(kernel, change) {
  if (is_leaf(kernel)) {
    return(change(kernel))
  }
  kernel$parts <- lapply(kernel$parts, map_leaves, change)
  kernel
}

# Combines a number per leaf as the tree combines the leaves.
fold_kernel <- function(kernel, value, weighted = TRUE) {
  if (is_leaf(kernel)) {
    return(value(kernel))
  }
  values <- vapply(kernel$parts, fold_kernel, 0, value, weighted)
  if (kernel$type == "product") {
    prod(values)
  } else {
    sum(values * if (weighted) kernel$weights else 1)
  }
}

# The tree multiplied out: a list of terms, each a `weight` and its `leaves`.
kernel_terms <- function(kernel) {
  if (is_leaf(kernel)) {
    return(list(list(weight = 1, leaves = list(kernel))))
  }
  times <- function(terms, others) {
    do.call(c, lapply(terms, function(a) {
      lapply(others, function(b) {
        list(weight = a$weight * b$weight, leaves = c(a$leaves, b$leaves))
      })
    }))
  }
  parts <- lapply(kernel$parts, kernel_terms)
  if (kernel$type == "product") {
    return(Reduce(times, parts))
  }
  weights <- lapply(kernel$weights, function(weight) list(list(weight = weight)))
  do.call(c, Map(times, parts, weights))
}

#' @export
format.kautocov_kernel <- function(x, ...) {
  if (is_leaf(x)) {
    return(format_leaf(x))
  }
  parts <- vapply(x$parts, format, "")
  if (x$type == "sum") {
    weights <- ifelse(x$weights == 1, "", paste(signif(x$weights, 3), "* "))
    return(paste0(weights, parts, collapse = " + "))
  }
  is_sum <- vapply(x$parts, `[[`, "", "type") == "sum"
  paste(ifelse(is_sum, paste0("(", parts, ")"), parts), collapse = " * ")
}

format_leaf <- function(leaf) {
  shown <- c("period", "bandwidth", "nu", "degree", "offset", "bound", "columns")
  values <- Filter(Negate(is.null), unclass(leaf)[intersect(shown, names(leaf))])
  settings <- vapply(values, function(value) {
    if (is.function(value)) {
      return("by a function")
    }
    if (is.numeric(value)) value <- signif(value, 3)
    paste(c(utils::head(value, 4), if (length(value) > 4) "..."), collapse = " ")
  }, "")
  paste0(leaf$type, "(", paste(names(values), settings, collapse = ", "), ")")
}

#' @export
print.kautocov_kernel <- function(x, ...) {
  cat("Kernel: ", format(x), "\n", sep = "")
  invisible(x)
}

# Multiplies the bandwidths that the user left open by `factor`.
widen_kernel <- function(kernel, factor) {
  map_leaves(kernel, function(leaf) {
    if (isTRUE(leaf$tunable)) leaf$bandwidth <- factor * leaf$bandwidth
    leaf
  })
}
