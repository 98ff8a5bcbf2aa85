#' Continue a fit with new data
#'
#' Adds later observations to a fit, at the cost of the new ones alone. The result
#' is that of one fit to all the data under the same kernel, to within its
#' certified error.
#'
#' @details
#' `newdata` continues the last run, so pairs that straddle the join count. If both
#' carry times, a hole between them is missing values and an overlap is an error. A
#' list of runs adds independent runs, and so do new keys of a tsibble. A key of the fit may
#' come again only if it is the last, and comes alone.
#'
#' The kernel, and whatever else was tuned, stays as it is, so a column that was constant
#' may stay ignored. Where the new data leave the old range the basis is extended, and the
#' old moments are padded with zeros. With \eqn{e} the mean squared length of what the basis
#' misses on one side of the pairs, and \eqn{l} that side's largest eigenvalue, the
#' certified error is then \eqn{\sqrt{e_y l_x} + \sqrt{e_x l_y} + \sqrt{e_x e_y}}.
#'
#' The updated fit keeps only the last few rows, so its size does not grow; a
#' Koopman, TICA or VAMP fit also keeps a bounded sample for its intervals. What
#' needs the others, such as scores without `newdata`, is an error that says so.
#'
#' @param object A result of [kernel_autocov()], [kernel_pca()], [kernel_koopman()],
#'   [kernel_tica()] or [kernel_vamp()].
#' @param newdata A series with the fit's columns: see [kautocov-series].
#' @param ... Must be empty.
#' @return A fit of the class of `object`.
#' @examples
#' fit <- kernel_autocov(window(Nile, end = 1920))
#' update(fit, window(Nile, 1921))
#' @importFrom stats update
#' @export
update.kautocov_result <- function(object, newdata, ...) {
  check_no_dots(...)
  if (missing(newdata)) fail("argument", "`newdata` is missing, with no default.")
  continue_fit(object, newdata)
}

# A class that can be continued passes its moments to continue_moments(), and
# rebuilds itself from the result.
continue_fit <- function(fit, newdata) UseMethod("continue_fit")

#' @export
continue_fit.default <- function(fit, newdata) {
  fail(
    "argument", "A <", class(fit)[1], "> cannot be continued.",
    hint = "See `help(\"update.kautocov_result\")` for the fits that can."
  )
}

#' @export
continue_fit.kautocov_autocov <- function(fit, newdata) {
  more <- continue_moments(fit$input, fit$basis, fit$moments, fit$settings, newdata)
  new_autocov(more$input, more$basis, more$moments, fit$lag, fit$center, fit$settings)
}

# The `input`, the `basis` and the `moments` after `newdata`. The lags of the
# moments increase from 0 or above.
continue_moments <- function(input, basis, moments, settings, newdata) {
  lags <- vapply(moments, `[[`, 0L, "lag")
  added <- newdata_input(input, newdata)
  # The rows of the pairs that can straddle a join.
  reach <- max(lags) + input$delays - 1
  seam <- seam_rows(input, added, reach)
  series <- bare_series(rbind(seam$before, seam$after), seam$rows, added$series)
  join <- new_input(series, input$kernel, input$delays)

  joined <- joined_input(input, added, seam, reach)
  notice_ignored(input, joined)
  grown <- extend_basis(basis, list(added, join), joined, settings)
  fit <- fit_moments(list(added), list(grown$basis), list(grown$goal), lags)
  extended <- fit$bases[[1]]
  straddling <- lapply(lags, function(lag) {
    # These pairs end among the new rows, and reach back to the old ones.
    breaks <- nrow(seam$before) + c(-lag, input$delays - 1)
    lagged_moments(list(join), list(extended), lag, pmin(pmax(breaks, 0), seam$rows))[[1]][[1]]
  })
  old <- lapply(moments, pad_moments, basis_rank(extended))
  list(
    input = joined, basis = extended,
    moments = merge_lags(merge_lags(old, straddling), fit$moments)
  )
}

# A column that was constant has an infinite automatic bandwidth.
notice_ignored <- function(input, joined) {
  ignored <- unlist(lapply(kernel_leaves(input$kernel), function(leaf) {
    infinite <- if (isTRUE(leaf$automatic)) leaf$bandwidth == Inf
    leaf_columns(leaf, input$kernel, input$series)[infinite]
  }))
  # See without_round_off().
  varying <- function(ranges) which(ranges[2, ] - ranges[1, ] > 1e-9 * abs(ranges[1, ]))
  started <- setdiff(varying(joined$series$ranges), varying(input$series$ranges))
  for (j in intersect(ignored, started)) {
    notice(
      "The kernel ignores ", column_label(input$series$columns, j), ", which was constant ",
      "until `newdata`. Fit again to include it."
    )
  }
}

# Rows `from` + 1 to `to`, whether in memory or in chunks.
input_rows <- function(input, from, to) {
  if (is_stored(input) && to > from) {
    return(read_stretches(input, from, to))
  }
  input$series$values[from + seq_len(to - from), , drop = FALSE]
}

# Up to `count` rows from the end of the last run.
last_rows <- function(input, count) {
  count <- min(count, input$series$runs[length(input$series$runs)])
  kept <- input$stored$last
  if (!is.null(kept) && count <= nrow(kept)) {
    return(kept[nrow(kept) - count + seq_len(count), , drop = FALSE])
  }
  input_rows(input, row_count(input) - count, row_count(input))
}

# Up to `reach` rows `before` the join, the `hole` included, and `after` it. There
# are none if the new data are runs of their own.
seam_rows <- function(input, added, reach) {
  continues <- continues_run(input$series, added$series)
  hole <- 0
  if (continues) {
    clocks <- lapply(list(input, added), function(x) if (is_timed(x$series)) x$series$clock)
    piece_clock(clocks, c("", "`newdata`"))
    grid <- input$series$grids[[length(input$series$runs)]]
    hole <- rows_between(grid, last_time(input), first_time(added), "`newdata`")
  }
  count <- continues * reach
  before <- last_rows(input, max(0, count - hole))
  before <- rbind(before, matrix(NA_real_, min(hole, count), ncol(before)))
  after <- input_rows(added, 0, min(count, row_count(added)))
  list(
    before = before, after = after, rows = nrow(before) + nrow(after), hole = hole,
    continues = continues
  )
}

# Whether the series `added` continues the last run of `old`, or has runs of its own.
continues_run <- function(old, added) {
  single <- !added$listed && length(added$runs) == 1
  before <- run_keys(old)
  last <- before[length(before)]
  keys <- if (!added$listed) run_keys(added, old$layouts[[1]]$keys)
  if (is.null(keys) || is.null(before) || (single && identical(keys, last))) {
    return(single)
  }
  known <- intersect(keys, before)
  if (length(known) > 0) {
    fail(
      "input", "`newdata` has the key ", quoted(known[1]), " of the fit, but only the ",
      "last run can be continued, and by itself.",
      hint = "Fit all the rows at once, or give `list(newdata)` to add independent runs."
    )
  }
  single && is.na(last)
}

first_time <- function(input) {
  if (is_stored(input)) input$stored$start else end_times(input$series)[1]
}

last_time <- function(input) {
  if (is_stored(input)) input$stored$end else end_times(input$series)[2]
}

# The input of all the data, of which it keeps the last `reach` rows.
joined_input <- function(input, added, seam, reach) {
  old <- input$series
  runs <- c(as.double(old$runs), added$series$runs)
  grids <- c(old$grids, added$series$grids)
  last <- last_rows(added, reach)
  if (seam$continues) {
    count <- length(old$runs)
    runs <- c(runs[seq_len(count - 1)], runs[count] + seam$hole + runs[count + 1])
    grids <- old$grids
    last <- utils::tail(rbind(seam$before, last), reach, keepnums = FALSE)
  }
  ranges <- pmax(old$ranges, added$series$ranges)
  ranges[1, ] <- pmin(old$ranges[1, ], added$series$ranges[1, ])
  old$columns <- added$series$columns
  series <- unheld_series(old, runs, ranges, grids)
  keys <- lapply(list(old, added$series), run_keys, old$layouts[[1]]$keys)
  if (any(lengths(keys) > 0)) {
    later <- keys[[2]] %||% rep(NA, length(added$series$runs))
    series$keys <- c(keys[[1]] %||% rep(NA, length(old$runs)), later)[seq_along(runs)]
  }
  list(
    series = series, kernel = input$kernel,
    delays = input$delays, missing = integer(),
    points = as.double(input$points) + added$points + seam$continues * (input$delays - 1),
    stored = list(
      missing = missing_count(input) + missing_count(added) + seam$hole,
      end = if (!seam$continues || !anyNA(first_time(added))) last_time(added), last = last
    )
  )
}

# Adds pivots from `inputs` until each is covered as well as a fit to `joined`
# would cover it. Returns the `basis` and the `goal`.
extend_basis <- function(basis, inputs, joined, settings) {
  goal <- basis_goal(settings, joined)
  # Only the columns stay a complete basis whatever comes; levels may be new.
  if (basis$complete && kernel_leaves(joined$kernel)[[1]]$type == "linear") {
    return(list(basis = basis, goal = goal))
  }
  basis$complete <- FALSE
  if (goal$exact) {
    goal$rank <- basis_rank(basis) + sum(vapply(inputs, `[[`, 0, "points"))
    check_memory(8 * goal$rank^2, "`method = \"exact\"`", NULL)
  }
  for (input in Filter(function(input) input$points > 0, inputs)) {
    sample <- initial_sample(input, if (goal$exact) input$points else 4096L)
    basis <- grow_basis(input, basis, sample, goal)
  }
  list(basis = basis, goal = goal)
}

# Moments under a basis that has since grown to `rank`.
pad_moments <- function(moments, rank) {
  old <- seq_len(nrow(moments$cross))
  if (length(old) == rank) {
    return(moments)
  }
  pad <- function(square) {
    padded <- matrix(0, rank, rank)
    padded[old, old] <- square
    padded
  }
  moments$cross <- pad(moments$cross)
  for (side in c("head", "tail")) {
    moments[[side]]$cov <- pad(moments[[side]]$cov)
    moments[[side]]$mean <- c(moments[[side]]$mean, numeric(rank - length(old)))
  }
  moments$padded <- TRUE
  moments
}
