# A resolved kernel as the C++ core takes it: a list of terms, each a weight and
# a list of factors on the columns of the delay vectors.

# The order matches KernelType in src/core/simd.h.
kernel_codes <- c(
  "gaussian", "laplace", "matern1.5", "matern2.5", "periodic", "polynomial",
  "distance", "delta", "custom"
)

# Moving the origin of such a term adds a constant to phi(x), which centring
# removes again.
is_movable <- function(term) {
  length(term$leaves) == 1 &&
    term$leaves[[1]]$type %in% c("linear", "distance")
}

# `origin`, a value per column, is where movable terms are measured from.
kernel_spec <- function(input, origin = NULL) {
  lapply(kernel_terms(input$kernel), function(term) {
    own <- if (is_movable(term)) origin
    list(
      weight = term$weight,
      factors = lapply(term$leaves, leaf_spec, input, own)
    )
  })
}

# One of `kernel_codes`.
leaf_formula <- function(leaf) {
  switch(leaf$type,
    matern = if (leaf$nu == 0.5) "laplace" else paste0("matern", leaf$nu),
    linear = "polynomial",
    leaf$type
  )
}

leaf_spec <- function(leaf, input, origin) {
  series <- input$series
  columns <- leaf_columns(leaf, input$kernel, series)
  type <- leaf_formula(leaf)
  code <- match(type, kernel_codes) - 1L
  if (type == "custom") {
    return(list(
      code = code, fun = custom_callback(leaf, columns, input),
      dimension = point_dimension(input)
    ))
  }
  scale <- 1 / per_column(leaf$bandwidth %||% 1, "bandwidth", columns, series)
  anchor <- if (type == "periodic") {
    1 / per_column(leaf$period, "period", columns, series)
  } else {
    # Logicals are coded 1 and 2.
    origin[columns] %||% as.double(series$columns$kinds[columns] == "logical")
  }
  list(
    code = code, columns = delayed_columns(columns, input),
    scale = rep(scale, input$delays), anchor = rep(anchor, input$delays),
    offset = leaf$offset %||% 0, degree = leaf$degree %||% 1L
  )
}

# Where columns of the series stand in a delay vector, newest first.
delayed_columns <- function(columns, input, delays = seq_len(input$delays)) {
  width <- ncol(input$series$values)
  as.integer(columns + rep((delays - 1L) * width, each = length(columns)))
}
