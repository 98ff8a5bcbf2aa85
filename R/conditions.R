# Messages are pasted together and never interpolated, so that users' column
# names and values stay text.

# The outermost call into the package, which is the one that the user typed.
user_call <- function() {
  home <- topenv(environment(user_call))
  for (frame in seq_len(sys.nframe())) {
    if (identical(environment(sys.function(frame)), home)) {
      # do.call() and workers put the whole function, and the data, in the call.
      return(if (!is.function(sys.call(frame)[[1]])) sys.call(frame))
    }
  }
  NULL
}

# `kind` gives the subclass: "argument", "input", "kernel", "limit" or "worker".
fail <- function(kind, ..., hint = NULL, parent = NULL) {
  abort(
    c(paste0(...), i = hint),
    class = c(paste0("kautocov_error_", kind), "kautocov_error"),
    call = user_call(),
    parent = parent
  )
}

notice <- function(...) {
  rlang::inform(paste0(...), class = "kautocov_notice")
}

code <- function(name) paste0("`", name, "`")

quoted <- function(text) encodeString(strtrim(text, 40), quote = "\"")

# "a, b and c", cut short if there are many.
enumerate <- function(items, last = "and", most = 6) {
  if (length(items) > most) {
    items <- c(items[seq_len(most - 1)], paste(length(items) - most + 1, "more"))
  }
  count <- length(items)
  if (count == 1) {
    return(as.character(items))
  }
  paste(paste(items[-count], collapse = ", "), last, items[count])
}

whole_number <- function(x) formatC(x, format = "f", digits = 0, big.mark = ",")

counted <- function(count, noun) {
  paste0(whole_number(count), " ", noun, if (count != 1) "s")
}

describe_value <- function(x) {
  if (is.null(x)) {
    "NULL"
  } else if (is.atomic(x) && length(x) == 1 && !is.object(x)) {
    if (is.character(x)) quoted(x) else format(x)
  } else {
    paste0("a <", class(x)[1], "> of length ", length(x))
  }
}
