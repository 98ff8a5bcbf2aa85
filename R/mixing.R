#' Mixing models
#'
#' A mixing model states how fast a stationary series forgets its past. With one,
#' [mixing_bound()] and [error_bound()] give radii that hold at every sample size.
#'
#' @details
#' The coefficients at lag \eqn{j} compare the past up to time 0 with the future
#' from time \eqn{j} on. For events \eqn{A} of the past and \eqn{B} of the future,
#' \deqn{\alpha(j) = \sup |P(A \cap B) - P(A) P(B)| \le 1/4.}
#' \eqn{\beta(j) \le 1} is the total variation distance of their joint law from
#' independence, and \eqn{\rho(j) \le 1} the largest correlation between a
#' function of the past and one of the future. A model bounds some of the three.
#' The others keep their largest values, except that always
#' \eqn{\alpha \le \beta / 2} and \eqn{\alpha \le \rho / 4}. A model of a series
#' also holds for any function of it, such as some of its columns.
#'
#' | Model | Statement |
#' |---|---|
#' | `mixing_iid()` | All coefficients are 0. |
#' | `mixing_mdep(m)` | They are 0 past lag `m`, as for any moving average of order `m`. |
#' | `mixing_geometric()` | One coefficient is at most `constant * rate^j`. |
#' | `mixing_polynomial()` | One coefficient is at most `constant * j^-power`. |
#' | `mixing_custom()` | The coefficients are at most those given. |
#'
#' [mixing_arma()], [mixing_var()] and [mixing_markov()] derive the coefficients
#' of a process, and [estimate_mixing()] estimates them.
#'
#' @param m A whole number from 0 up: the last lag with any dependence.
#' @param rate A number from 0 up to, but not including, 1.
#' @param power,constant Positive numbers.
#' @param type A string: the coefficient that is bounded. `"alpha"` is the weakest
#'   assumption, and gives the widest radii.
#' @param markov `TRUE` or `FALSE`: whether the series is a Markov chain, or a
#'   function of one, with the bound on `rho` holding for that chain. It sharpens
#'   the radii of short series.
#' @param alpha,beta,rho Each a function of the lag, a numeric vector for the lags
#'   1, 2, ... whose last value holds from there on, or `NULL` if unknown.
#' @param x A mixing model.
#' @param lag Whole numbers from 1 up. `NULL` spreads them over the decay.
#' @param ... Must be empty.
#' @return A `kautocov_mixing` object, with the methods in [kautocov-results].
#'   Its data frame has the bounds `alpha`, `beta` and `rho` by `lag`.
#' @examples
#' model <- mixing_geometric(0.8, type = "beta")
#' as.data.frame(model, lag = c(1, 10, 100))
#' plot(model)
#' mixing_bound(1e4, lag = 1, model)
#' mixing_bound(1e4, lag = 1, mixing_custom(rho = function(j) exp(-sqrt(j))))
#' @name mixing_models
NULL

mixing_caps <- c(alpha = 0.25, beta = 1, rho = 1)

# `kind` selects the formula in stated_coefficients(), which reads the fields in
# `...`. `estimated` says how the model came from data, if it did.
new_mixing <- function(kind, label, ..., markov = FALSE, estimated = NULL) {
  new_result(
    list(kind = kind, label = label, ..., markov = markov, estimated = estimated),
    "kautocov_mixing"
  )
}

#' @rdname mixing_models
#' @export
mixing_iid <- function(...) {
  check_no_dots(...)
  new_mixing("mdep", "independent observations", m = 0L, markov = TRUE)
}

#' @rdname mixing_models
#' @export
mixing_mdep <- function(m, ...) {
  check_no_dots(...)
  m <- check_count(if (!missing(m)) m, "m", min = 0)
  new_mixing("mdep", paste0(m, "-dependent"), m = m, markov = m == 0)
}

#' @rdname mixing_models
#' @export
mixing_geometric <- function(rate, constant = 1, type = c("alpha", "beta", "rho"),
                             markov = FALSE, ...) {
  check_no_dots(...)
  rate <- check_nonnegative(if (!missing(rate)) rate, "rate")
  if (rate >= 1) reject_slow("A `rate` of ", rate, " gives no decay")
  constant <- check_positive(constant, "constant")
  type <- check_choice(type, "type", names(mixing_caps))
  new_mixing(
    "geometric",
    paste0(type, "(j) <= ", signif(constant, 3), " * ", format_rate(rate), "^j"),
    rate = rate, constant = constant, type = type,
    markov = check_flag(markov, "markov")
  )
}

# A rate near 1 needs more digits.
format_rate <- function(rate) signif(rate, 3 - ceiling(log10(1 - rate)))

#' @rdname mixing_models
#' @export
mixing_polynomial <- function(power, constant = 1,
                              type = c("alpha", "beta", "rho"), ...) {
  check_no_dots(...)
  power <- check_numbers(
    if (!missing(power)) power, "power", "a positive number", is.finite
  )
  if (power <= 0) reject_slow("A `power` of ", power, " gives no decay")
  constant <- check_positive(constant, "constant")
  type <- check_choice(type, "type", names(mixing_caps))
  new_mixing(
    "polynomial",
    paste0(type, "(j) <= ", signif(constant, 3), " * j^-", signif(power, 3)),
    power = power, constant = constant, type = type
  )
}

#' @rdname mixing_models
#' @export
mixing_custom <- function(alpha = NULL, beta = NULL, rho = NULL, markov = FALSE,
                          ...) {
  check_no_dots(...)
  bounds <- Filter(Negate(is.null), list(alpha = alpha, beta = beta, rho = rho))
  if (length(bounds) == 0) {
    fail("argument", "Give at least one of `alpha`, `beta` and `rho`.")
  }
  for (name in names(bounds)) custom_coefficients(bounds[[name]], name, 1:8)
  new_mixing(
    "custom", paste("given", enumerate(names(bounds))),
    bounds = bounds, markov = check_flag(markov, "markov")
  )
}

custom_coefficients <- function(bound, name, lag) {
  if (is.function(bound)) {
    return(call_at(bound, name, lag))
  }
  values <- check_numbers(
    bound, name, "a function of the lag, or numbers from 0 up",
    function(x) x >= 0,
    single = FALSE
  )
  cummin(values)[pmin(lag, length(values))]
}

# A user's function at each of `at`, whether or not it is vectorised.
call_at <- function(fun, name, at) {
  at <- as.double(at)
  values <- tryCatch(fun(at), error = identity, warning = identity)
  if (!is.numeric(values) || length(values) != length(at)) {
    values <- withCallingHandlers(
      unlist(lapply(at, fun)),
      error = function(error) {
        fail("argument", "The function ", code(name), " failed.", parent = error)
      }
    )
  }
  if (!is.numeric(values) || length(values) != length(at) || anyNA(values) ||
        any(values < 0)) {
    fail(
      "argument", "The function ", code(name),
      " must return one number from 0 up for each value, and never NA."
    )
  }
  as.double(values)
}

reject_slow <- function(..., hint = NULL) {
  fail("argument", ..., ": the mixing is too slow for any bound.", hint = hint)
}

check_mixing <- function(mixing) {
  if (missing(mixing) || !inherits(mixing, "kautocov_mixing")) {
    reject_argument(
      "mixing", "a mixing model, such as `mixing_arma(0.5)`",
      if (!missing(mixing)) mixing
    )
  }
  mixing
}

# Those of alpha, beta and rho that the model bounds.
stated_coefficients <- function(mixing, lag) {
  one <- function(values) stats::setNames(list(mixing$constant * values), mixing$type)
  switch(mixing$kind,
    mdep = lapply(mixing_caps, `*`, lag <= mixing$m),
    geometric = one(mixing$rate^lag),
    polynomial = one(lag^-mixing$power),
    custom = Map(custom_coefficients, mixing$bounds, names(mixing$bounds), list(lag)),
    gaussian = gaussian_coefficients(mixing, lag),
    chain = chain_coefficients(mixing, lag)
  )
}

# The three bounds at increasing lags. No true coefficient increases, so a bound
# also holds at later lags.
mixing_coefficients <- function(mixing, lag) {
  stated <- stated_coefficients(mixing, lag)
  values <- Map(function(cap, name) {
    cummin(pmin(stated[[name]] %||% rep(cap, length(lag)), cap))
  }, mixing_caps, names(mixing_caps))
  values$alpha <- pmin(values$alpha, values$beta / 2, values$rho / 4)
  c(list(lag = lag), values)
}

# Every whole number up to `dense`, and then steps of `ratio` up to `last`.
spread_lags <- function(last, dense, ratio) {
  steps <- max(0, ceiling(log(last / dense) / log(ratio)))
  sparse <- unique(pmin(ceiling(dense * ratio^seq_len(steps)), last))
  c(seq_len(min(last, dense)), sparse)
}

# The coefficients up to lag `last` as a step function: see src/core/radii.h.
mixing_steps <- function(mixing, last) {
  steps <- mixing_coefficients(mixing, spread_lags(max(last, 1), 1e4, 1.005))
  # Subnormal numbers are slow, and rounding up is safe.
  steps[-1] <- lapply(steps[-1], function(x) pmax(x, 1e-100 * (x > 0)))
  changes <- diff(steps$alpha) < 0 | diff(steps$beta) < 0 | diff(steps$rho) < 0
  c(lapply(steps, `[`, c(TRUE, changes)), markov = mixing$markov)
}

# The lag by which alpha has fallen to a hundredth.
decay_lag <- function(mixing) {
  values <- mixing_coefficients(mixing, spread_lags(1e9, 10, 1.2))
  c(values$lag[values$alpha <= values$alpha[1] / 100], 1e9)[1]
}

#' @rdname mixing_models
#' @export
as.data.frame.kautocov_mixing <- function(x, ..., lag = NULL) {
  if (is.null(lag)) {
    last <- max(decay_lag(x), 5)
    lag <- if (last <= 12) seq_len(last) else unique(round(last^(0:11 / 11)))
  }
  lag <- check_size(lag, "lag")
  sorted <- sort(unique(lag))
  list2DF(lapply(mixing_coefficients(x, sorted), `[`, match(lag, sorted)))
}

#' @export
describe.kautocov_mixing <- function(x) {
  list(
    title = if (is.null(x$estimated)) "Mixing model" else "Estimated mixing model",
    lines = c(
      Model = x$label,
      Status = if (is.null(x$estimated)) {
        "stated, so radii are guaranteed if it is true"
      } else {
        paste0("an estimate ", x$estimated, ", so radii are not guaranteed")
      }
    )
  )
}

#' @export
plot_panels.kautocov_mixing <- function(x, ...) {
  check_no_dots(...)
  last <- max(decay_lag(x), 5)
  wide <- last > 1000
  place <- if (wide) log10 else identity
  values <- mixing_coefficients(x, spread_lags(last, 100, 1.05))
  known <- union("alpha", names(stated_coefficients(x, 1)))
  lines <- Map(function(name, colour) {
    layer(
      "line", place(values$lag), values[[name]],
      colour = colour, size = 2, label = name
    )
  }, known, line_colours(3)[match(known, names(mixing_caps))])
  seen <- x$observed[x$observed$lag <= last, ]
  guide <- plot_colours[["guide"]]
  observed <- if (!is.null(seen)) {
    list(
      layer("points", place(seen$lag), seen$rho, colour = "black", label = "observed"),
      layer(
        "line", place(seen$lag), pmin(seen$noise, 1),
        colour = guide, dashed = TRUE, label = "noise"
      )
    )
  }
  list(panel(
    c(list(zero_line()), unname(lines), observed), describe(x)$title,
    if (wide) "log10(lag)" else "Lag", "Bound on the coefficient",
    ylim = c(0, 0.25)
  ))
}
