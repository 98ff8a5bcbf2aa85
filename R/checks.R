# Argument checks. Each returns the value, in its plain type.

reject_argument <- function(name, wanted, x) {
  fail(
    "argument",
    code(name), " must be ", wanted, ", not ", describe_value(x), "."
  )
}

check_flag <- function(x, name) {
  if (!isTRUE(x) && !isFALSE(x)) reject_argument(name, "TRUE or FALSE", x)
  isTRUE(x)
}

# `valid` tests each finite element; `wanted` says in words what it accepts.
check_numbers <- function(x, name, wanted, valid, single = TRUE) {
  if (!is.numeric(x) || length(x) == 0 || (single && length(x) > 1)) {
    reject_argument(name, wanted, x)
  }
  bad <- !is.finite(x) | !valid(x)
  if (any(bad)) reject_argument(name, wanted, as.vector(x)[which(bad)[1]])
  as.double(x)
}

check_count <- function(x, name, min = 1, max = .Machine$integer.max,
                        single = TRUE) {
  as.integer(check_numbers(
    x, name,
    paste(
      if (single) "a whole number" else "whole numbers",
      "from", min, "to", whole_number(max)
    ),
    function(x) x >= min & x <= max & x == round(x),
    single
  ))
}

check_positive <- function(x, name, single = TRUE) {
  wanted <- if (single) "a positive number" else "positive numbers"
  check_numbers(x, name, wanted, function(x) x > 0, single)
}

check_nonnegative <- function(x, name) {
  check_numbers(x, name, "a number from 0 up", function(x) x >= 0)
}

check_fraction <- function(x, name) {
  check_numbers(x, name, "a number between 0 and 1", function(x) x > 0 & x < 1)
}

# The untouched default, which lists all the choices, gives the first.
check_choice <- function(x, name, choices) {
  if (identical(x, choices)) {
    return(choices[1])
  }
  if (!is.character(x) || length(x) != 1 || !x %in% choices) {
    reject_argument(name, enumerate(quoted(choices), "or", most = 20), x)
  }
  x
}

# `makers` names the functions that return such an object.
check_class <- function(x, name, class, makers) {
  if (!inherits(x, class)) {
    reject_argument(name, paste("the result of", enumerate(makers, "or")), x)
  }
  x
}

# Every exported function has dots and passes them here, so that a misspelt
# argument is an error of ours.
check_no_dots <- function(...) {
  if (...length() > 0) {
    names <- ...names() %||% ""
    unknown <- ifelse(nzchar(names), code(names), "one without a name")
    fail("argument", "Unknown argument: ", enumerate(unique(unknown)), ".")
  }
}

memory_limit <- 4 * 2^30

check_memory <- function(bytes, what, hint) {
  if (bytes > memory_limit) {
    fail(
      "limit",
      what, " needs ", format(signif(bytes / 2^30, 3), big.mark = ","),
      " GiB of memory, above the limit of ", memory_limit / 2^30, " GiB.",
      hint = hint
    )
  }
}
