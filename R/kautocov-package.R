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
#' | Is it noise? Did my model leave anything out? | [kernel_serial_test()] |
#' | Does one series lead another? | [kernel_ccf()] |
#' | Is it stationary, and if not, when did it change? | [kernel_stationarity_test()] |
#' | What does the dependence look like? | [kernel_autocov()], [operator_svd()] |
#' | Do two series have the same dynamics? | [hs_distance()] |
#' | How far is my estimate from the truth? | [error_bound()], [convergence_path()] |
#' | How long a series do I need? | [sample_size()], [mixing_bound()], [mixing_arma()] |
#' | What varies most? Can I remove the noise? | [kernel_pca()], [preimage()] |
#' | What changes slowest, and on which timescale? | [kernel_koopman()], [timescales()] |
#' | In which states does the system linger? | [metastable_states()] |
#' | Which lag makes it Markovian? | [implied_timescales()], [ck_test()] |
#' | Which sources were mixed? | [kernel_bss()] |
#' | Is there a cycle of any form? | [kernel_spectrum()] |
#' | What comes next, and how surely? | [kernel_cme()], [forecast.kautocov_cme()] |
#' | Which hidden state lies behind the observations? | [kernel_filter()] |
#' | What if the series does not fit in memory? | [series_chunks()], [update.kautocov_result()] |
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
#' @importFrom rlang abort
#' @importFrom RcppParallel defaultNumThreads
#' @keywords internal
"_PACKAGE"

`%||%` <- function(x, otherwise) if (is.null(x)) otherwise else x
