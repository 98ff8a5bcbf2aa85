#' Conditional mean embeddings
#'
#' Learns how the future of a series depends on its recent past, as a whole
#' distribution. [forecast()] and [simulate()] continue the series, [predict()]
#' gives conditional means, quantiles and probabilities, and [sum_rule()] moves a
#' distribution forward.
#'
#' @details
#' The conditional mean operator is
#' \deqn{U = C_n(\mathrm{lag}) (C_n(0) + \gamma I)^{-1},}
#' so that \eqn{\langle f, U \varphi(x) \rangle} estimates
#' \eqn{E[f(X_{t+\mathrm{lag}}) \mid X_t = x]}. With \eqn{K} the Gram matrix of
#' the first members of the \eqn{n} pairs, that is the ridge regression
#' \deqn{k(x, X) (K + n \gamma I)^{-1} f(Y).}
#' With `center = FALSE` and `transform = "none"` the fit is this operator, for
#' one kernel and one ridge. Centring adds a constant that is not penalised.
#'
#' @section Tuning:
#' What is given is used as given. The rest is judged by its squared error on eight
#' blocks of time, each predicted by a fit that leaves out the block and a margin
#' on both sides. A long series is tuned on stretches of about 4,000 rows in all,
#' and then fitted to every pair.
#'
#' The default candidates are autoregressions of up to 26 delays, with or without
#' the values of a season ago, and the same with a Gaussian kernel of up to 18
#' delays added. The fit averages the good ones, and prefers short states and
#' linear models unless others are clearly better. With a `kernel`, the candidates
#' are that kernel alone, at several delays and automatic bandwidths.
#'
#' @section Trends and seasons:
#' Under `transform = "auto"` each numeric column may be
#' * replaced by its logarithm or square root;
#' * differenced, once or twice, or measured from an exponentially weighted mean
#'   of its past (a moving level or slope);
#' * measured from such a mean of the same time in earlier seasons, perhaps smoothed
#'   over the times nearby, if the series has a frequency or a calendar index and
#'   covers over two seasons.
#'
#' Held-out errors decide, with a leaning towards differences if the series
#' wanders. `print()` tells the outcome, and all results are on the original scale.
#' The kernel sees the transformed values.
#' A `kernel` that is given rules out the logarithm and the root, which would
#' change its units. Angles and the columns of a custom kernel stay as they are.
#'
#' Rare spikes of one or two rows count as missing under `"auto"`, if they stand out from
#' their neighbours by 20 times the 95th percentile of the steps and do not come back with
#' the season. A forecast tells if that leaves out the last value.
#'
#' @section Distributions:
#' The weights of a conditional mean embedding can be negative, so they are not a
#' distribution. The fit adds held-out errors to the conditional mean instead.
#' Where that predicts better, it takes only the errors made from states near the
#' current one, which allows skew, several modes and a spread that depends on the
#' state. Forecasts also follow a GARCH(1, 1) variance, if the errors show one.
#'
#' A column without negative values has no negative futures, unless it is differenced and
#' is zero at most once. Where it is modelled as it stands, low futures become zero about as
#' often as the data are, and the others are scaled to keep the mean. They are not rounded.
#'
#' Columns under [periodic_kernel()] are angles, with circular means. Categories
#' get probabilities. There may be 500 columns and combinations of levels in all.
#'
#' @inheritParams kernel_autocov
#' @param lag A whole number up to 10,000: how many rows ahead [predict()] and
#'   [sum_rule()] look. Forecasts always advance one row at a time.
#' @param ridge Numbers from 0 up: \eqn{\gamma}, or candidates for it. `NULL` tunes
#'   it. A function is called with the number of points. `"schedule"` is
#'   \eqn{n^{-1/5}}, which falls slowly enough for the sum rule to be consistent
#'   (Example 31 of the paper) but smooths far more than forecasts should.
#' @param center `TRUE` or `FALSE`: whether to centre the operators. Without
#'   centring there is no averaging and no linear part.
#' @param transform A string: `"auto"` or `"none"`.
#' @param kernel A kernel (see [kernels]), a list of candidates, or `NULL`.
#' @param delays Whole numbers: the rows in the state, or candidates for that.
#'   `NULL` tunes it, or means 1 under a custom kernel.
#' @param rank A whole number: the most functions in a basis. `NULL` means 100 to
#'   256, by the length of the series.
#' @param tol A number between 0 and 1: the error of a basis to aim for, as in
#'   [kernel_autocov()].
#' @return A `kautocov_cme` object, with the methods in [kautocov-results]. Its
#'   table lists the averaged models, of which `print()` merges those that differ only
#'   in their ridge. Its plot shows the series with its fitted values. It is a list with
#'   \describe{
#'   \item{`lag`, `n`}{the lag and the number of pairs;}
#'   \item{`delays`}{the rows in the longest state;}
#'   \item{`kernel`, `ridge`}{those of the model with the most weight;}
#'   \item{`transform`}{for each column, in words;}
#'   \item{`method`}{a short description.}
#'   }
#' @references Mollenhauer, Klus, Schütte and Koltai, Kernel autocovariance
#'   operators of stationary processes: estimation and convergence, section 7.
#'   \doi{10.48550/arXiv.2004.00891}
#' @seealso [forecast.kautocov_cme()], [predict.kautocov_cme()], [sum_rule()]
#' @examples
#' fit <- kernel_cme(AirPassengers)
#' fit
#' plot(forecast(fit, h = 24))
#' @export
kernel_cme <- function(x, lag = 1, ridge = NULL, center = TRUE,
                       transform = c("auto", "none"), kernel = NULL, delays = NULL,
                       method = c("auto", "exact", "lowrank"), tol = NULL, rank = NULL, ...) {
  check_no_dots(...)
  name <- if (!missing(x)) strtrim(deparse(substitute(x), nlines = 1), 60)
  lag <- check_count(lag, "lag", max = 1e4)
  transform <- check_choice(transform, "transform", c("auto", "none"))
  plan <- cme_plan(kernel, delays, center, engine_settings(method, tol, rank))
  input <- prepare_input(x, plan$kernels[[1]], min(plan$delays %||% 1))
  check_reach(input, lag)
  plan$ridge <- check_ridges(ridge, input$points)
  plan$most <- if (input$points > 1e5) 1 else 4

  sample <- tuning_sample(input, 4000 + 4 * (lag + max(plan$delays, 0)))
  layout <- cme_layout(sample)
  # Only an operator can be applied to any function of the future.
  plan$single <- !plan$center || !is.null(layout$embedding)
  transforms <- rep(list(no_transform()), ncol(input$series$values))
  if (transform == "auto") transforms <- automatic_transforms(input, layout, plan)
  tuned <- tune_step(sample$series, layout, transforms, plan)
  step <- new_model(input, layout, tuned, plan)
  model <- if (lag == 1) {
    step
  } else {
    new_model(input, layout, tune_members(sample$series, layout, step$transforms, lag, plan), plan)
  }
  plan$tuned <- transform == "auto" ||
    length(plan$ridge) != 1 || length(plan$delays) != 1 || length(plan$kernels) != 1
  if (model$is.operator) input <- operator_input(x, input, model$members[[1]])
  new_cme(input, model, if (lag > 1) step, plan, name)
}

# The user's choices. kernel_cme() adds the `ridge`, the `most` kernels in an
# average, whether to keep a `single` model, and whether anything was `tuned`.
cme_plan <- function(kernel, delays, center, settings) {
  center <- check_flag(center, "center")
  listed <- is.list(kernel) && !is.object(kernel) && length(kernel) > 0
  kernels <- if (listed) {
    lapply(kernel, check_kernel)
  } else if (!is.null(kernel) || !center) {
    list(kernel)
  }
  if (is.null(delays) && any(vapply(kernels, has_custom_leaf, NA))) delays <- 1
  if (!is.null(delays)) {
    delays <- sort(unique(check_count(delays, "delays", max = 1000, single = FALSE)))
  }
  list(kernels = kernels, delays = delays, center = center, settings = settings)
}

# Such a function may not take delay vectors.
has_custom_leaf <- function(kernel) {
  !is.null(kernel) && "custom" %in% leaf_types(check_kernel(kernel))
}

check_ridges <- function(ridge, points) {
  if (is.null(ridge)) {
    return(NULL)
  }
  if (identical(ridge, "schedule")) ridge <- points^(-1 / 5)
  if (is.function(ridge)) ridge <- ridge(points)
  wanted <- "numbers from 0 up, a function or \"schedule\""
  ridge <- check_numbers(ridge, "ridge", wanted, function(x) x >= 0, single = FALSE)
  sort(unique(ridge), decreasing = TRUE)
}

# About `rows` rows, in stretches that are long enough to show a season. Gaps and
# short runs do not count.
tuning_sample <- function(input, rows) {
  rows <- rows * min(25, row_count(input) / input$points)
  season <- round(input$series$clock$season)
  if (season > row_count(input) / 2) season <- 1
  pieces <- min(4, max(1, rows %/% (12 * season)))
  sample <- excerpt_input(input, max(rows, 4 * season), pieces)
  new_input(sample$series, sample$kernel, 1L)
}

# The input as the one member of an operator sees it.
operator_input <- function(x, input, member) {
  if (member$delays != input$delays) {
    return(prepare_input(x, member$kernel, member$delays))
  }
  input$kernel <- member$kernel
  input
}

# `step` is the model at lag 1, if `model` is not.
new_cme <- function(input, model, step, plan, name) {
  leader <- model$members[[which.max(vapply(model$members, function(member) {
    max(rowMeans(member$weights))
  }, 0))]]
  transform <- vapply(model$transforms, format_transform, "")
  names(transform) <- input$series$columns$names
  new_result(list(
    lag = model$lag, n = model$regression$n, delays = as.integer(model$reach),
    kernel = leader$kernel %||% linear_kernel(), ridge = model$table$ridge[1],
    center = plan$center, transform = transform, tuned = plan$tuned,
    method = paste0("Kernel CME (", counted(model$reach, "delay"), ")"),
    series = c(input$series$columns$names, name)[1],
    model = model, step = step, input = input, settings = plan$settings
  ), "kautocov_cme")
}

step_model <- function(fit) fit[["step"]] %||% fit$model

#' @export
as.data.frame.kautocov_cme <- function(x, ...) x$model$table

describe_transforms <- function(fit) {
  changed <- which(fit$transform != "none")
  if (length(fit$transform) == 1 || length(changed) == 0) {
    return(c(Transform = fit$transform[[1]]))
  }
  titles <- column_titles(fit$input$series$columns)
  shown <- utils::head(changed, 6)
  lines <- c(
    paste0(titles[shown], ": ", fit$transform[shown]),
    if (length(changed) > 6) paste(length(changed) - 6, "more: see $transform")
  )
  stats::setNames(lines, rep("Transform", length(lines)))
}

describe_shocks <- function(shocks) {
  pools <- shocks$path.pools %||% shocks$pools
  if (length(pools) == 0) {
    return(NULL)
  }
  c(Spread = paste0(
    "held-out errors",
    if (any(vapply(pools, `[[`, NA, "local"))) " from nearby states",
    if (!is.null(shocks$path.pools)) ", with a changing variance"
  ))
}

#' @export
describe.kautocov_cme <- function(x) {
  data <- describe_input(x$input)
  added <- if (x$model$table$model[1] == "linear + kernel") "linear() + "
  data[["Kernel"]] <- paste0(added, format(x$kernel))
  list(
    title = paste0("Conditional mean embedding at lag ", x$lag, if (!x$center) ", uncentred"),
    lines = c(
      data, describe_transforms(x),
      State = paste0(counted(x$delays, "delay"), ", ", counted(x$n, "pair")),
      describe_shocks(step_model(x)$shocks)
    )
  )
}

#' @export
print.kautocov_cme <- function(x, digits = 3, rows = 12, ...) {
  brief <- summary(x)
  brief$table <- merge_ridges(brief$table, check_count(digits, "digits", max = 22))
  print(brief, digits = digits, rows = rows)
  invisible(x)
}

# One row for the models that differ only in their ridge, with the range of their
# ridges and their total weight.
merge_ridges <- function(table, digits) {
  key <- do.call(paste, table[setdiff(names(table), c("ridge", "weight"))])
  group <- match(key, key)
  merged <- table[unique(group), ]
  merged$ridge <- vapply(split(table$ridge, group), function(ridges) {
    paste(unique(vapply(range(ridges), format, "", digits = digits)), collapse = " to ")
  }, "")
  merged$weight <- vapply(split(table$weight, group), sum, 0)
  merged[order(-merged$weight), ]
}
