# A test is an htest, and prints as one. It is also a result, whose `table` gives
# summary() and as.data.frame().
new_test <- function(class, input, fields) {
  new_result(
    c(fields, list(kernel = input$kernel, input = input)),
    c(class, "kautocov_test", "htest")
  )
}

# The user's expression, cut short if do.call() put the data in its place.
data_name <- function(expression) {
  lines <- deparse(expression, width.cutoff = 70L, nlines = 2L)
  paste0(lines[1], if (length(lines) > 1) "...")
}

check_null <- function(null) check_choice(null, "null", c("iid", "linear_gaussian"))

test_title <- function(x) {
  paste0(
    names(x$statistic), " = ", format(x$statistic, digits = 3), ", p ",
    if (x$p.value < 1e-15) "< 1e-15" else paste("=", format(x$p.value, digits = 2))
  )
}

#' @export
as.data.frame.kautocov_test <- function(x, ...) x$table

#' @export
describe.kautocov_test <- function(x) {
  list(
    title = x$method,
    lines = c(
      describe_input(x$input),
      Result = test_title(x), Change = if (!is.null(x$estimate)) format(unname(x$estimate))
    )
  )
}
