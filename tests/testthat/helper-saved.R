# Uses a saved result as its owner would. It runs in a fresh process, so it stands
# on its own.
use_saved <- function(fit, newdata) {
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  utils::capture.output(print(fit))
  has_method <- function(generic) {
    any(paste0(generic, ".", class(fit)) %in% utils::methods(generic))
  }
  if (has_method("plot")) plot(fit)
  list(
    table = if (has_method("as.data.frame")) as.data.frame(fit),
    predicted = if (has_method("predict")) stats::predict(fit, newdata),
    gram = if (inherits(fit, "kautocov_kernel")) kautocov::gram_matrix(fit, newdata)
  )
}
