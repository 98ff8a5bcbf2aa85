#' kautocov: kernel autocovariance operators for time series
#'
#' [stats::acf()] measures linear dependence. Mapping each observation into the
#' feature space of a kernel first, and taking lagged covariances there, measures
#' dependence of any form.
#'
#' @section Which function:
#' | Question | Function |
#' |---|---|
#' | At which lags does the series depend on its past? | [kernel_acf()] |
#' | What does that dependence look like? | [kernel_autocov()], [operator_svd()] |
#' | Do two series have the same dynamics? | [hs_distance()] |
#' | Which similarity suits my data? | [kernels], [gram_matrix()] |
#' | What can I pass as a series? | [kautocov-series] |
#' | How is it computed, and on how many threads? | [kautocov_engine()] |
#'
#' @section Conditions:
#' Errors inherit from `kautocov_error`, and notices are messages that inherit
#' from `kautocov_notice`.
#'
#' @section Saved fits:
#' A fit is a plain list that holds its input and a `format` number. It can be
#' saved with [saveRDS()] and used in any later release.
#'
#' @references
#' Mollenhauer, M., Klus, S., Schütte, C. and Koltai, P. Kernel autocovariance
#' operators of stationary processes: estimation and convergence.
#' \doi{10.48550/arXiv.2004.00891}
#' @useDynLib kautocov, .registration = TRUE
#' @importFrom Rcpp evalCpp
#' @importFrom RcppParallel defaultNumThreads
#' @keywords internal
"_PACKAGE"

`%||%` <- function(x, otherwise) if (is.null(x)) otherwise else x
