#' Guaranteed error radii and sample sizes
#'
#' `mixing_bound()` gives a radius \eqn{r} with
#' \eqn{P(\|C_n - C\|_{HS} > r) \le 1 - } `level`, for every stationary series with
#' the stated mixing. `sample_size()` gives the number of pairs at which it falls
#' to `radius`. Neither needs data.
#'
#' @details
#' Let \eqn{p} be `1 - level`. The mixing coefficients give constants \eqn{V_1},
#' \eqn{V_2} and \eqn{W} that bound the mean and the variance of the squared error.
#'
#' * `"moment"` takes any of the coefficients:
#'   \deqn{n r^2 = \min(V_1 / p, \; V_1 + \sqrt{(1/p - 1)(2 V_2^2 + W / n)}).}
#' * `"blocking"` needs \eqn{\beta}. It cuts the series into nearly independent
#'   blocks and applies Hoeffding's or Bernstein's inequality. It grows only as
#'   \eqn{\log(1/p)}, and so wins at levels very near 1.
#' * `"best"` is the smaller of these two.
#' * `"bosq"` is Theorem 22 of the paper, for reference: see [bosq_probability()].
#'
#' Centring adds a term for the estimated means. `vignette("accuracy")` has the
#' constants and the proofs.
#'
#' Only the bound \eqn{c} on \eqn{k(x, x)} and the sign of the kernel enter the
#' first three. No error exceeds \eqn{\sqrt{2} c}, or \eqn{c} if centred (\eqn{2c}
#' for a custom kernel). They return this trivial bound, with a message, where
#' they can do no better. Mixing that is too slow at every sample size is an
#' error, as is an unbounded kernel.
#'
#' @param n Whole numbers from 1 to 1e15: the numbers of pairs. A series of
#'   \eqn{N} points has \eqn{N + 1} less `lag` and `delays`.
#' @param radius Positive numbers: the radii to reach.
#' @param lag Whole numbers from 0 up. One value serves every `n` or `radius`, and
#'   the other way round.
#' @param mixing A mixing model: see [mixing_models].
#' @param level A number between 0 and 1: the confidence level.
#' @param center `TRUE` or `FALSE`: whether the operator is centred.
#' @param kernel A bounded kernel that is fixed before the data are seen.
#' @param method A string: see Details.
#' @param target A string: `"operator"`, or `"mean"` for the mean embedding of `n`
#'   points, which ignores `lag` and `center`.
#' @param delays A whole number: the rows in each delay vector.
#' @param tail For `method = "bosq"`: see [bosq_probability()].
#' @param ... Must be empty.
#' @return A numeric vector: the radii, or the numbers of pairs.
#' @seealso [error_bound()] for a fit, with its gaps and runs.
#' @examples
#' model <- mixing_arma(ar = 0.5)
#' mixing_bound(10^(3:6), lag = 1, model)
#' mixing_bound(1e6, lag = 1, model, center = FALSE, method = "bosq")
#' sample_size(0.01, lag = 1, model)
#' @export
mixing_bound <- function(n, lag = 1, mixing, level = 0.95, center = TRUE,
                         kernel = gaussian_kernel(1),
                         method = c("best", "moment", "blocking", "bosq"),
                         target = c("operator", "mean"), delays = 1, tail = NULL,
                         ...) {
  check_no_dots(...)
  n <- check_size(if (!missing(n)) n, "n")
  question <- ask_question(
    mixing, level, center, kernel, method, target, delays, tail, max(n)
  )
  lag <- recycled_lags(lag, n, "n", question)
  answers <- Map(answer_question, list(question), lag, lapply(n, run_design))
  check_informative(answers, question, lag)
  vapply(answers, `[[`, 0, "radius")
}

#' @rdname mixing_bound
#' @export
sample_size <- function(radius, lag = 1, mixing, level = 0.95, center = TRUE,
                        kernel = gaussian_kernel(1),
                        method = c("best", "moment", "blocking", "bosq"),
                        target = c("operator", "mean"), delays = 1, tail = NULL,
                        ...) {
  check_no_dots(...)
  radius <- check_positive(if (!missing(radius)) radius, "radius", single = FALSE)
  question <- ask_question(
    mixing, level, center, kernel, method, target, delays, tail, max_pairs
  )
  lag <- recycled_lags(lag, radius, "radius", question)
  unlist(Map(least_size, list(question), lag, radius))
}

# new_question() from the user's arguments.
ask_question <- function(mixing, level, center, kernel, method, target, delays,
                         tail, last) {
  check_mixing(mixing)
  level <- check_fraction(level, "level")
  center <- check_flag(center, "center")
  method <- check_choice(method, "method", radius_methods)
  target <- check_choice(target, "target", c("operator", "mean"))
  if (target != "mean") target <- if (center) "centred" else "uncentred"
  delays <- check_count(delays, "delays", max = 1000)
  range <- kernel_range(check_kernel(kernel), delays)
  check_tail_use(tail, method)
  tails <- if (method == "bosq") gamma_tails(tail, mixing, kernel, delays, range$bound)
  question <- new_question(mixing, level, target, range, method, delays, last, tails)
  notice_broken(broken_assumptions(kernel, mixing, tail))
  question
}

recycled_lags <- function(lag, other, name, question) {
  lag <- check_count(lag, "lag", min = 0, single = FALSE)
  if (length(lag) > 1 && length(other) > 1 && length(lag) != length(other)) {
    fail("argument", code(name), " and `lag` must have one length, or length 1.")
  }
  rep_len(lag * (question$target != "mean"), max(length(lag), length(other)))
}

# A number of pairs that reaches `radius`, while one pair fewer does not.
least_size <- function(question, lag, radius) {
  radius_at <- function(n) answer_question(question, lag, run_design(n))$radius
  least <- radius_at(max_pairs)
  if (least > radius) {
    fail(
      "argument", "No number of pairs up to 1e15 reaches a radius of ",
      format(radius), ": the mixing is too slow for it",
      if (question$method == "bosq") ", or the eigenvalue tail too heavy", "."
    )
  }
  low <- 0
  high <- max_pairs
  while (high - low > 1) {
    middle <- min(max(round(sqrt(max(low, 1) * high)), low + 1), high - 1)
    if (radius_at(middle) <= radius) high <- middle else low <- middle
  }
  high
}
