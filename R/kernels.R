#' Kernels
#'
#' A kernel says how similar two observations are, and so which kinds of
#' dependence are seen. Kernels combine with `+` and `*`, and with positive
#' weights, as in `gaussian_kernel() + 0.5 * linear_kernel()`.
#'
#' @details
#' With \eqn{d} the Euclidean distance between two observations after dividing
#' each column by its bandwidth \eqn{b}:
#'
#' | Kernel | \eqn{k(x, y)} |
#' |---|---|
#' | Gaussian | \eqn{\exp(-d^2/2)} |
#' | Laplace, and Matérn with `nu = 0.5` | \eqn{\exp(-d)} |
#' | Matérn, `nu = 1.5` | \eqn{(1 + \sqrt{3} d) \exp(-\sqrt{3} d)} |
#' | Matérn, `nu = 2.5` | \eqn{(1 + \sqrt{5} d + 5 d^2/3) \exp(-\sqrt{5} d)} |
#' | periodic | \eqn{\exp(-2 \sum_j \sin^2(\pi (x_j - y_j) / p_j) / b_j^2)} |
#' | linear | \eqn{x'y} |
#' | polynomial | \eqn{(x'y + c)^m} |
#' | distance | \eqn{(\Vert x\Vert + \Vert y\Vert - \Vert x - y\Vert)/2} |
#' | delta | 1 if \eqn{x = y}, and else 0 |
#'
#' The default of the fitting functions is the Gaussian kernel on the numeric
#' columns times the delta kernel on factors and logicals.
#'
#' Without `columns`, a kernel for numbers takes the numeric columns. The delta
#' kernel takes every column if it stands alone, and otherwise the categorical
#' ones. Categorical columns that no part takes get a delta kernel as a further
#' factor. Once a part names its `columns`, columns that no part takes are
#' ignored.
#'
#' @section Automatic bandwidths:
#' Each column is centred at its median and scaled by the median of its non-zero
#' absolute deviations. Its bandwidth is that scale times \eqn{\sqrt 2} times the
#' median length of the scaled observations. For Gaussian data this equals the
#' familiar median distance between two observations, but it takes linear time
#' and no random numbers. Results then depend on no column's unit or origin. A
#' constant column gets an infinite bandwidth, and so has no effect.
#'
#' The periodic kernel takes \eqn{b_j^2 = q (1 - R_j^2)}, with \eqn{R_j} the mean
#' resultant length of column \eqn{j} and \eqn{q} the number of coordinates.
#'
#' A fit's `$kernel` holds the bandwidths that it used, and can be passed on.
#'
#' @param bandwidth Positive numbers in the data's units (without unit for the
#'   periodic kernel): one, or one per column. A function receives the matrix of
#'   the kernel's columns and returns such numbers. `NULL` is automatic.
#' @param columns A character or integer vector: the columns that the kernel
#'   takes. Positions count only columns of values: not times, keys or empty
#'   columns. See Details for `NULL`.
#' @param nu A number, the smoothness: 0.5, 1.5 or 2.5.
#' @param period Positive numbers \eqn{p}: one, or one per column.
#' @param degree A whole number \eqn{m} from 1 to 20.
#' @param offset A number \eqn{c} from 0 up.
#' @param fun A function of two sets of observations that returns their Gram
#'   matrix, which must be positive semidefinite. A set comes in the form of the
#'   series: a vector, a matrix or data frame with a row per observation, or a
#'   list of objects. It is called on blocks, from R's own thread. Numeric delay
#'   vectors come as rows of a matrix; for other data the kernel is multiplied
#'   over the delays.
#' @param bound A positive number that \eqn{k(x, x)} never exceeds, or `NULL` if
#'   none is known.
#' @param ... Must be empty.
#' @return An object of class `kautocov_kernel`.
#' @seealso [gram_matrix()]
#' @examples
#' gaussian_kernel(2) + 0.5 * linear_kernel()
#'
#' # An angle, a speed and a category
#' periodic_kernel(360, columns = "direction") *
#'   gaussian_kernel(columns = "speed") * delta_kernel(columns = "sky")
#'
#' # Sets, compared by the number of shared elements
#' shared <- custom_kernel(function(x, y) {
#'   outer(x, y, Vectorize(function(a, b) length(intersect(a, b))))
#' })
#' baskets <- I(rep(list(c("tea", "milk"), "tea", c("jam", "milk")), 10))
#' kernel_acf(baskets, 3, band = FALSE, kernel = shared)
#' @name kernels
NULL

# A kernel is a tree. Its leaves are simple kernels; its other nodes have the
# type "sum" (with `weights`) or "product", and hold `parts`.
new_kernel <- function(type, ..., columns = NULL) {
  structure(
    list(type = type, ..., columns = check_columns(columns)),
    class = "kautocov_kernel"
  )
}

check_columns <- function(columns) {
  if (is.null(columns)) {
    return(NULL)
  }
  if (!is.character(columns) || length(columns) == 0 || anyNA(columns)) {
    columns <- check_numbers(
      columns, "columns", "names or positions of columns",
      function(x) x >= 1 & x == round(x),
      single = FALSE
    )
  }
  if (anyDuplicated(columns)) {
    fail("argument", "`columns` names a column twice.")
  }
  columns
}

check_scales <- function(x, name) {
  values <- check_numbers(
    x, name, "positive numbers", function(x) x >= 1e-300,
    single = FALSE
  )
  stats::setNames(values, names(x))
}

check_bandwidth <- function(bandwidth) {
  if (is.null(bandwidth) || is.function(bandwidth)) {
    return(bandwidth)
  }
  check_scales(bandwidth, "bandwidth")
}

#' @rdname kernels
#' @export
gaussian_kernel <- function(bandwidth = NULL, columns = NULL, ...) {
  check_no_dots(...)
  new_kernel(
    "gaussian",
    bandwidth = check_bandwidth(bandwidth), columns = columns
  )
}

#' @rdname kernels
#' @export
laplace_kernel <- function(bandwidth = NULL, columns = NULL, ...) {
  check_no_dots(...)
  new_kernel(
    "laplace",
    bandwidth = check_bandwidth(bandwidth), columns = columns
  )
}

#' @rdname kernels
#' @export
matern_kernel <- function(bandwidth = NULL, nu = 1.5, columns = NULL, ...) {
  check_no_dots(...)
  nu <- check_numbers(nu, "nu", "0.5, 1.5 or 2.5", function(x) {
    x %in% c(0.5, 1.5, 2.5)
  })
  new_kernel(
    "matern",
    bandwidth = check_bandwidth(bandwidth), nu = nu, columns = columns
  )
}

#' @rdname kernels
#' @export
periodic_kernel <- function(period = 2 * pi, bandwidth = NULL, columns = NULL,
                            ...) {
  check_no_dots(...)
  new_kernel(
    "periodic",
    period = check_scales(period, "period"),
    bandwidth = check_bandwidth(bandwidth), columns = columns
  )
}

#' @rdname kernels
#' @export
linear_kernel <- function(columns = NULL, ...) {
  check_no_dots(...)
  new_kernel("linear", columns = columns)
}

#' @rdname kernels
#' @export
polynomial_kernel <- function(degree = 2, offset = 1, columns = NULL, ...) {
  check_no_dots(...)
  new_kernel(
    "polynomial",
    degree = check_count(degree, "degree", max = 20),
    offset = check_nonnegative(offset, "offset"), columns = columns
  )
}

#' @rdname kernels
#' @export
distance_kernel <- function(columns = NULL, ...) {
  check_no_dots(...)
  new_kernel("distance", columns = columns)
}

#' @rdname kernels
#' @export
delta_kernel <- function(columns = NULL, ...) {
  check_no_dots(...)
  new_kernel("delta", columns = columns)
}

#' @rdname kernels
#' @export
custom_kernel <- function(fun, bound = NULL, columns = NULL, ...) {
  check_no_dots(...)
  if (missing(fun) || !is.function(fun)) {
    reject_argument("fun", "a function", if (!missing(fun)) fun)
  }
  if (!is.null(bound)) bound <- check_positive(bound, "bound")
  new_kernel("custom", fun = fun, bound = bound, columns = columns)
}

check_kernel <- function(kernel, name = "kernel") {
  if (!inherits(kernel, "kautocov_kernel")) {
    reject_argument(name, "a kernel, such as `gaussian_kernel()`", kernel)
  }
  kernel
}
