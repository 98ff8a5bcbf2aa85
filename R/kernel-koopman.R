#' Slow modes: kernel Koopman operators, TICA and VAMP
#'
#' Finds the functions of the state that a series forgets most slowly, with their
#' timescales and periods. `kernel_koopman()` suits any dynamics and finds
#' oscillations. `kernel_tica()` assumes that they look the same in reverse, as
#' molecules in equilibrium do. `kernel_vamp()` finds the pairs of functions of the
#' present and of the future that correlate most.
#'
#' @section Operators:
#' The Koopman operator at lag \eqn{h} maps a function \eqn{f} to
#' \eqn{E[f(X_{t+h}) \mid X_t = x]}. With the operators of [kernel_autocov()] and
#' the ridge \eqn{\gamma}, its estimate (kernel EDMD) is
#' \deqn{K = (C_n(0) + \gamma I)^{-1} C_n(h)^*.}
#' A mode is an eigenvalue \eqn{\lambda} with its eigenfunction, whose expected value
#' is multiplied by \eqn{\lambda} at each lag. TICA counts each pair in both orders, so
#' its values are real. VAMP (kernel CCA) takes the singular values of
#' \eqn{(C_{head} + \gamma I)^{-1/2} C_n(h)^* (C_{tail} + \gamma I)^{-1/2}}. Neither has
#' a modulus above 1.
#'
#' The ridge keeps out functions that live on a few points, but it also shrinks the
#' values. `debias = TRUE` solves the problem again without it, in the span of the
#' leading regularised functions.
#'
#' @section Tuning:
#' Bandwidths that the kernel leaves open, the ridge, the size of that span and the
#' number of modes are chosen by four-fold cross-validation, on blocks of time with
#' gaps between them. A series of over 40,000 rows is tuned on stretches spread over
#' its length. The score adds \eqn{-\log(1 - r_j^2) / (2 j)} over the first three modes
#' (or `ncomp`, up to 20), where \eqn{r_j} is the held-out correlation of the \eqn{j}th
#' pair of singular functions. The widest kernel and smallest span that do about as well
#' as the best are taken. Under the linear kernel, and the delta kernel on one factor,
#' the ridge is 0 unless there are under 100 pairs for each feature and that does worse.
#'
#' If there are over 20 features, under ten pairs for each, and no mode holds up on
#' held-out blocks, the ridge is left in: without it noise would look slow. A series
#' too short to be split keeps the median bandwidth, with a ridge of 1% of the variance.
#'
#' @section Significance:
#' A mode's statistic is the sum of the products \eqn{\bar f(X_t) f(X_{t+h})} over the
#' root of the sum of their squares. It is significant if that exceeds what
#' independent data reach among all functions as smooth as \eqn{f}: about
#' \eqn{\sqrt{2 d}} (for VAMP \eqn{2 \sqrt d}) in \eqn{d} effective dimensions, plus a
#' margin that keeps the chance of any false mode at about 5% or less. Its residual
#' must also not exceed its modulus by more than noise explains. With `delays`
#' above `lag`, the test and the tuning use the first multiple of `lag` at which delay
#' vectors do not overlap.
#'
#' @section Long series:
#' The series may come from [series_chunks()], and [update()][update.kautocov_result] adds
#' later observations under the same tuning. Such fits keep a sample of up to 200,000 rows, for
#' their plots and, after an update, their standard errors.
#'
#' @inheritParams kernel_autocov
#' @param lag A whole number from 1 up: the lag \eqn{h}, in observations.
#' @param ncomp A whole number up to 200: the number of modes, significant or not. A
#'   conjugate pair is never split, so there may be one more. `NULL` gives the
#'   significant ones among the first ten, or the first if none is.
#' @param ridge A number from 0 up: \eqn{\gamma}. `NULL` tunes it.
#' @param center `TRUE` or `FALSE`: whether to subtract the mean embeddings, which
#'   removes the constant function and its eigenvalue 1.
#' @param debias `TRUE` or `FALSE`: whether to undo the shrinkage by the ridge. With
#'   `center = FALSE, debias = FALSE` the values are those of the operator of
#'   Mollenhauer and others (section 8).
#' @return A `kautocov_koopman` object, with the methods in [koopman-methods] and
#'   [kautocov-results]. TICA and VAMP add the classes `kautocov_tica` and
#'   `kautocov_vamp`. It is a list with
#'   \describe{
#'   \item{`values`}{the eigenvalues or singular values, by falling modulus; complex
#'     if any of them is;}
#'   \item{`scores`}{the eigenfunctions at the observations, with mean square 1 (see
#'     [kautocov-components]); for VAMP the functions of the future. `NULL` for a series
#'     in chunks;}
#'   \item{`mode.residuals`}{the root mean square of \eqn{K f - \lambda f}, with
#'     \eqn{K} unregularised on the whole basis. It is 0 for an exact eigenfunction, and
#'     about \eqn{\sqrt{rank / n}} from noise alone;}
#'   \item{`significant`, `statistic`, `threshold`}{the test of each mode;}
#'   \item{`se`, `df`}{the standard errors of the moduli and their degrees of freedom;}
#'   \item{`kernel`, `ridge`}{as used;}
#'   \item{`tuning`}{the candidates: the `factor` on the median bandwidth, the ridge as a
#'     `share` of the variance, the `span`, the `score` and which was `chosen`;}
#'   \item{`lag`, `n`, `rank`, `approx.error`}{as in [kernel_autocov()].}
#'   }
#' @references Mollenhauer, M., Klus, S., Schütte, C. and Koltai, P. Kernel
#'   autocovariance operators of stationary processes: estimation and convergence.
#'   \doi{10.48550/arXiv.2004.00891}
#' @seealso [timescales()], [modes()], [metastable_states()], [implied_timescales()],
#'   [ck_test()]
#' @examples
#' # The eigenvalues of an AR(1) are the powers of its coefficient
#' set.seed(1)
#' x <- arima.sim(list(ar = 0.9), 20000)
#' fit <- kernel_koopman(x, ncomp = 3)
#' fit
#' plot(fit)
#'
#' # The ten-year cycle of the lynx
#' kernel_koopman(log10(lynx), delays = 2)
#'
#' kernel_tica(x, ncomp = 2)$values
#' kernel_vamp(x, ncomp = 2)$values
#' @export
kernel_koopman <- function(x, lag = 1, ncomp = NULL, ridge = NULL, center = TRUE,
                           debias = TRUE, kernel = NULL, delays = 1,
                           method = c("auto", "exact", "lowrank"), tol = NULL,
                           rank = NULL, ...) {
  check_no_dots(...)
  settings <- engine_settings(method, tol, rank)
  fit_transfer("koopman", x, lag, ncomp, ridge, center, debias, kernel, delays, settings)
}

#' @rdname kernel_koopman
#' @export
kernel_tica <- function(x, lag = 1, ncomp = NULL, ridge = NULL, center = TRUE,
                        debias = TRUE, kernel = NULL, delays = 1,
                        method = c("auto", "exact", "lowrank"), tol = NULL,
                        rank = NULL, ...) {
  check_no_dots(...)
  settings <- engine_settings(method, tol, rank)
  fit_transfer("tica", x, lag, ncomp, ridge, center, debias, kernel, delays, settings)
}

#' @rdname kernel_koopman
#' @export
kernel_vamp <- function(x, lag = 1, ncomp = NULL, ridge = NULL, center = TRUE,
                        debias = TRUE, kernel = NULL, delays = 1,
                        method = c("auto", "exact", "lowrank"), tol = NULL,
                        rank = NULL, ...) {
  check_no_dots(...)
  settings <- engine_settings(method, tol, rank)
  fit_transfer("vamp", x, lag, ncomp, ridge, center, debias, kernel, delays, settings)
}
