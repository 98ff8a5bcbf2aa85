# What all results share. A class provides three methods: describe(), which
# gives its title and named lines; as.data.frame(); and plot_panels().

format_version <- 1L

new_result <- function(fields, class) {
  result <- c(fields, list(format = format_version))
  class(result) <- c(class, "kautocov_result")
  result
}

describe <- function(x) UseMethod("describe")

# What print() says about the basis. `errors` are named bounds.
describe_method <- function(rank, errors) {
  if (is.na(rank)) {
    return(c(Method = "exact"))
  }
  bounds <- vapply(errors, function(error) max(0, error, na.rm = TRUE), 0)
  if (all(bounds == 0)) {
    return(c(Method = paste0("exact, rank ", rank)))
  }
  # Rounding must not make a bound smaller.
  unit <- 10^(floor(log10(pmax(bounds, 1e-300))) - 1)
  shown <- vapply(ceiling(bounds / unit) * unit, format, "", digits = 2)
  c(Method = paste0(
    "rank ", rank, ", certified error at most ",
    enumerate(paste0(shown, " (", names(errors), ")"))
  ))
}

#' Print, summarise and plot a result
#'
#' Every result of the package has these methods, and [as.data.frame()].
#' `print()` shows how it was computed and the start of its table, and
#' `summary()` the whole table. `ggplot2::autoplot()` draws the same figure as
#' `plot()`.
#'
#' @param x,object A result.
#' @param digits A whole number: the significant digits to show.
#' @param rows A whole number: the most rows to show.
#' @param main,xlab,ylab Strings that replace the figure's title and axis labels.
#' @param xlim,ylim Numeric vectors of length two that replace the axis ranges.
#' @param ... For plots, the options on the result's own help page.
#' @return `print()` and `plot()` return `x` invisibly. `summary()` returns a
#'   list with the `title`, the descriptive `lines` and the `table`. `autoplot()`
#'   returns a `ggplot`.
#' @examples
#' fit <- kernel_autocov(log10(lynx), lag = 0:3)
#' summary(fit)
#' plot(fit, main = "Lynx")
#' @name kautocov-results
NULL

#' @rdname kautocov-results
#' @export
summary.kautocov_result <- function(object, ...) {
  structure(
    c(describe(object), list(table = as.data.frame(object))),
    class = "kautocov_summary"
  )
}

#' @rdname kautocov-results
#' @export
print.kautocov_result <- function(x, digits = 3, rows = 12, ...) {
  print(summary(x), digits = digits, rows = rows)
  invisible(x)
}

#' @export
print.kautocov_summary <- function(x, digits = 3, rows = nrow(x$table), ...) {
  digits <- check_count(digits, "digits", max = 22)
  rows <- check_count(rows, "rows", min = 0)
  labels <- format(paste0(names(x$lines), ":"))
  cat(x$title, paste0("  ", labels, " ", x$lines), "", sep = "\n")
  shown <- utils::head(x$table, rows)
  # Counts keep all their digits.
  if (is.double(shown[["n"]])) shown$n <- format(shown$n, scientific = FALSE)
  print(shown, digits = digits, row.names = FALSE)
  hidden <- nrow(x$table) - rows
  if (hidden > 0) {
    cat("... and ", counted(hidden, "more row"), ": see summary()\n", sep = "")
  }
  invisible(x)
}

#' @importFrom stats confint
#' @export
confint.kautocov_result <- function(object, ...) {
  fail(
    "argument", "A <", class(object)[1], "> has no confidence intervals.",
    hint = "Operators, PCA, Koopman, TICA and VAMP fits do; forecasts have `level`."
  )
}
