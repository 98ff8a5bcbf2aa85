#' Metastable states
#'
#' Splits the state space into regions in which the series stays for long.
#'
#' @details
#' If there are \eqn{k} such regions, the \eqn{k - 1} eigenfunctions whose values have the
#' largest real parts are nearly constant on each. The observations are clustered by
#' k-means in those coordinates, from starts that involve no random numbers. The membership
#' of an observation in a state is in proportion to the inverse of its squared distance
#' from that state's mean. States are numbered by falling share of the time.
#'
#' @param fit A result of [kernel_koopman()], [kernel_tica()] or [kernel_vamp()].
#' @param k A whole number from 2 to 100: the number of states. `NULL` puts it at the
#'   largest ratio of successive timescales.
#' @param ... Must be empty.
#' @return A `kautocov_states` object, with the methods in [kautocov-results]. It is a list
#'   with
#'   \describe{
#'   \item{`states`, `membership`}{the state of each observation, and a column of
#'     memberships for each state, in the class of the series; `NULL` for chunks;}
#'   \item{`share`}{the share of the observations in each state;}
#'   \item{`transition`}{the observed chances of going from a row's state to a column's in
#'     one lag;}
#'   \item{`centers`}{a data frame of the states' means: circular under a periodic kernel,
#'     and the commonest level of a category.}
#'   }
#'   `predict()` returns the states, or the memberships, of new observations.
#' @examples
#' # Noise around a level that seldom switches
#' set.seed(1)
#' level <- cumsum(runif(3000) < 0.01) %% 2
#' wells <- metastable_states(kernel_tica(4 * level + rnorm(3000, sd = 0.6)), 2)
#' wells
#' plot(wells)
#' predict(wells, c(0, 4))
#' @export
metastable_states <- function(fit, k = NULL, ...) {
  check_no_dots(...)
  check_koopman(fit)
  # The first value of an uncentred fit belongs to the constant function.
  slow <- order(-Re(fit$values))
  if (!fit$model$center && length(slow) > 1) slow <- slow[-1]
  k <- check_count(k %||% state_count(Re(fit$values[slow])), "k", min = 2, max = 100)
  projection <- fit$projection
  projection$matrix <- real_columns(projection$matrix, fit$values)[
    , slow[seq_len(whole_pairs(fit$values[slow], k - 1))],
    drop = FALSE
  ]
  input <- fit$sample %||% fit$input
  scores <- projected_rows(projection, input)
  rows <- spread_points(input, min(input$points, 20000))
  means <- cluster_means(scores[rows, , drop = FALSE], k)
  distances <- squared_distances(scores, means)
  counts <- tabulate(nearest(distances), k)
  ranked <- order(-counts)
  distances <- distances[, ranked, drop = FALSE]
  states <- nearest(distances)
  held <- function(values) if (!is_stored(fit$input)) restore_series(values, input$series)
  new_result(list(
    states = held(states), membership = held(memberships(distances)),
    share = counts[ranked] / sum(counts), transition = state_transitions(states, k, input, fit$lag),
    centers = state_centers(input, rows, states[rows], k), k = k, lag = fit$lag,
    means = means[ranked, , drop = FALSE], projection = projection, kernel = fit$kernel,
    model = fit$model, input = fit$input, sample = fit$sample
  ), "kautocov_states")
}

# One more than the number of modes before the largest gap. After the last mode comes one
# that lasts a single lag.
state_count <- function(values) {
  rates <- -log(pmin(pmax(c(values, 0), exp(-1)), 1 - 1e-12))
  1L + which.max(rates[-1] / rates[-length(rates)])
}

# Points by means.
squared_distances <- function(points, means) {
  matrix(vapply(seq_len(nrow(means)), function(j) {
    rowSums((points - rep(means[j, ], each = nrow(points)))^2)
  }, numeric(nrow(points))), nrow(points))
}

nearest <- function(distances) max.col(-distances, ties.method = "first")

memberships <- function(distances) {
  weights <- 1 / pmax(distances, 1e-100)
  colnames(weights) <- paste0("state", seq_len(ncol(weights)))
  weights / rowSums(weights)
}

# k-means from several starts. Each start takes one mean after another at some quantile of
# the distance from those that it has: the farthest point finds a rare state, and the others
# are not misled by an outlier.
cluster_means <- function(points, k) {
  fits <- lapply(c(1, 0.9, 0.5, 0.2), function(level) {
    distance <- squared_distances(points, t(colMeans(points)))[, 1]
    chosen <- integer()
    for (j in seq_len(k)) {
      if (max(distance) <= 1e-16) {
        fail("argument", "`k` is ", k, ", but the modes tell only ", j - 1, " states apart.")
      }
      sorted <- order(distance)
      mass <- cumsum(distance[sorted])
      chosen[j] <- sorted[which(mass >= level * mass[length(mass)])[1]]
      own <- squared_distances(points, points[chosen[j], , drop = FALSE])[, 1]
      distance <- if (j == 1) own else pmin(distance, own)
    }
    lloyd(points, points[chosen, , drop = FALSE])
  })
  fits[[which.min(vapply(fits, `[[`, 0, "loss"))]]$means
}

lloyd <- function(points, means) {
  loss <- Inf
  for (round in 1:50) {
    # The points' own squared lengths do not decide which mean is nearest.
    distances <- rep(rowSums(means^2), each = nrow(points)) - 2 * tcrossprod(points, means)
    states <- nearest(distances)
    counts <- tabulate(states, nrow(means))
    means[counts > 0, ] <- rowsum(points, states) / counts[counts > 0]
    before <- loss
    loss <- sum((points - means[states, , drop = FALSE])^2)
    if (loss >= (1 - 1e-5) * before) break
  }
  list(means = means, loss = loss)
}

state_transitions <- function(states, k, input, lag) {
  rows <- pair_heads(input, lag)$rows
  counts <- matrix(tabulate(states[rows] + k * (states[rows + lag] - 1), k^2), k)
  dimnames(counts) <- list(from = seq_len(k), to = seq_len(k))
  counts / ifelse(rowSums(counts) > 0, rowSums(counts), NA)
}

# `states` belong to `rows`.
state_centers <- function(input, rows, states, k) {
  series <- input$series
  periods <- column_periods(input)
  columns <- used_columns(input$kernel, series)
  columns <- columns[series$columns$kinds[columns] != "object"]
  groups <- factor(states, seq_len(k))
  centers <- lapply(columns, function(j) {
    center <- if (series$columns$kinds[j] != "numeric") {
      function(x) series$columns$levels[[j]][which.max(tabulate(x))]
    } else if (is.na(periods[j])) {
      mean
    } else {
      wrap <- if (series$ranges[1, j] < 0) signed_angles else `%%`
      function(x) wrap(draw_means(cbind(x), periods[j]), periods[j])
    }
    as.vector(tapply(series$values[rows, j], groups, center))
  })
  list2DF(stats::setNames(centers, coordinate_names(input, columns)[seq_along(columns)]), k)
}

#' @rdname metastable_states
#' @param object A result of `metastable_states()`.
#' @param newdata A series with the fit's columns. `NULL` means the fit's own.
#' @param type A string: `"state"` or `"membership"`.
#' @export
predict.kautocov_states <- function(object, newdata = NULL, type = c("state", "membership"),
                                    ...) {
  check_no_dots(...)
  type <- check_choice(type, "type", c("state", "membership"))
  input <- if (is.null(newdata)) object$input else newdata_input(object$input, newdata)
  distances <- squared_distances(projected_rows(object$projection, input), object$means)
  restore_series(if (type == "state") nearest(distances) else memberships(distances), input$series)
}

#' @export
as.data.frame.kautocov_states <- function(x, ...) {
  table <- c(
    list(state = seq_len(x$k), share = x$share, persistence = unname(diag(x$transition))),
    utils::head(as.list(x$centers), 20)
  )
  list2DF(stats::setNames(table, make.unique(names(table))))
}

#' @export
describe.kautocov_states <- function(x) {
  list(
    title = "Metastable states",
    lines = c(
      describe_input(x$input),
      Persistence = paste("the chance of the same state at lag", x$lag)
    )
  )
}

#' @export
plot_panels.kautocov_states <- function(x, ...) {
  check_no_dots(...)
  input <- fit_sample(x)
  view <- state_view(input)
  scores <- projected_rows(x$projection, input)[view$rows, , drop = FALSE]
  states <- nearest(squared_distances(scores, x$means))
  y <- view$y %||% scores[, 1]
  layers <- Map(function(state, colour) {
    own <- which(states == state)
    layer(
      "points", view$x[own], y[own],
      colour = colour, size = dot_size(view), label = paste("state", state)
    )
  }, seq_len(x$k), line_colours(x$k))
  ylab <- if (is.null(view$y)) "Slowest mode" else view$ylab
  list(panel(layers, "Metastable states", view$xlab, ylab))
}
