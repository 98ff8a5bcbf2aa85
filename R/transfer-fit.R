# From a series to the modes of its transfer operator: tune, make one pass, solve.

# The arguments are those of kernel_koopman(), checked here.
fit_transfer <- function(type, x, lag, ncomp, ridge, center, debias, kernel, delays,
                         settings) {
  model <- transfer_model(type, check_count(lag, "lag"), ridge, center, debias)
  ncomp <- check_mode_count(ncomp)
  force(settings)
  input <- prepare_input(x, kernel, delays)
  check_reach(input, model$lag)
  fit <- estimate_transfer(input, model, ncomp, settings)
  if (scores_have_room(input, length(fit$values))) fit$scores <- stats::predict(fit)
  fit
}

transfer_model <- function(type, lag, ridge = NULL, center = TRUE, debias = TRUE) {
  model <- list(
    type = type, lag = lag, center = check_flag(center, "center"),
    debias = check_flag(debias, "debias")
  )
  if (!is.null(ridge)) model$ridge <- check_nonnegative(ridge, "ridge")
  model
}

# Evidence for m modes takes memory in proportion to m^2, for each batch.
check_mode_count <- function(ncomp) if (!is.null(ncomp)) check_count(ncomp, "ncomp", max = 200)

# A fit without its scores.
estimate_transfer <- function(input, model, ncomp, settings) {
  goal <- transfer_goal(settings, input)
  origin <- if (model$center) choose_origin(input)
  if (goal$exact) check_exact_size(input, goal, origin, 2)
  sample <- sample_input(input, model)
  tuned <- tune_transfer(input, model, ncomp, settings, sample)
  input$kernel <- sample$kernel <- tuned$kernel
  basis <- initial_basis(input, goal, origin)
  lags <- unique(c(model$lag, separate_lag(model$lag, input$delays)))
  pass <- fit_moments(
    list(input), list(basis), list(goal), lags,
    breaks = error_breaks(input, basis)
  )
  fit <- new_transfer(input, pass, sample, tuned$model, ncomp, settings)
  fit$tuning <- tuned$candidates
  fit
}

sample_rows <- function(input, model) max(1e5, 640 * (model$lag + input$delays))

sample_input <- function(input, model) excerpt_input(input, sample_rows(input, model), 32)

# The rows that tests, figures and summaries of a fit look at. A fit keeps them only if
# its series is not in memory.
fit_sample <- function(fit) fit$sample %||% sample_input(fit$input, fit$model)

# Batches for standard errors: 32, or fewer if their moments would be huge.
error_breaks <- function(input, basis) {
  affordable <- 2^29 %/% moment_bytes(basis_rank(basis), 0.01)
  batch_breaks(row_count(input), min(32, max(4, affordable)))
}

# `pass` is from fit_moments(), and `sample` is an excerpt of the input.
new_transfer <- function(input, pass, sample, model, ncomp, settings) {
  moments <- pass$moments[[1]]
  basis <- pass$bases[[1]]
  if (moments$n < 2) {
    fail(
      "input", "Lag ", model$lag, " has ", counted(moments$n, "complete pair"),
      ", but at least 2 are needed."
    )
  }
  centers <- pair_centers(moments, model)
  pencil <- transfer_pencil(moments, model, centers)
  axes <- pencil_axes(pencil, centers, model)
  available <- min(length(axes$head$values), length(axes$tail$values))
  trivial <- !model$center
  model$ridge <- model$ridge %||% (model$share * moments$head$variance)
  solved <- model
  solved$span <- model$span + trivial
  solved$count <- settle_ncomp(ncomp, available, model$count + trivial)
  modes <- transfer_modes(pencil, axes, solved)

  center <- if (model$type == "vamp") centers$tail else centers$head
  projection <- list(basis = basis, center = center, left.center = centers$head)
  apart <- pass$moments[[length(pass$moments)]]
  modes <- c(modes, mode_significance(
    modes, transfer_pencil(apart, model), apart$n, axes, model, sample, projection
  ))
  modes$residuals <- mode_residuals(modes, pencil, axes, model)
  # A function can be predictable and yet be far from any eigenfunction.
  invariant <- modes$residuals^2 <= Mod(modes$values)^2 + 3 * available / moments$n
  modes$significant <- modes$statistic > modes$threshold & invariant
  modes <- select_modes(modes, returned_modes(modes, ncomp))
  projection <- mode_projection(modes, projection, sample, model$type)
  errors <- modulus_errors(modes, lapply(pass$parts, `[[`, 1), model, centers, moments$n)
  new_result(list(
    values = modes$values, scores = NULL, mode.residuals = modes$residuals,
    significant = modes$significant, statistic = modes$statistic,
    threshold = modes$threshold, se = errors$se, df = errors$df, lag = model$lag,
    n = moments$n, ridge = model$ridge, rank = basis_rank(basis),
    approx.error = certify(moments, model$center), kernel = input$kernel, model = model,
    ncomp = ncomp, projection = projection, moments = pass$moments, input = input,
    sample = if (is_stored(input)) sample, settings = settings
  ), unique(c(paste0("kautocov_", model$type), "kautocov_koopman")))
}

# The leading `ncomp` modes; by default the significant ones, or else the first.
returned_modes <- function(modes, ncomp) {
  if (is.null(ncomp) && any(modes$significant)) {
    return(which(modes$significant))
  }
  seq_len(whole_pairs(modes$values, ncomp %||% 1))
}

# The right functions as a projection, with the `left` ones turned to match them.
mode_projection <- function(modes, projection, sample, type) {
  prefix <- c(koopman = "mode", tica = "TIC", vamp = "CV")[[type]]
  signed <- new_projection(sample, projection$basis, projection$center, modes$right, prefix)
  left <- modes$left * rep(Conj(signed$signs), each = nrow(modes$left))
  colnames(left) <- colnames(signed$matrix)
  c(signed, list(left = left, left.center = projection$left.center))
}

# The batches of the old rows are gone, so standard errors come from those of the sample.
#' @export
continue_fit.kautocov_koopman <- function(fit, newdata) {
  more <- continue_moments(fit$input, fit$projection$basis, fit$moments, fit$settings, newdata)
  sample <- extend_sample(fit, newdata_input(fit$input, newdata))
  breaks <- error_breaks(sample, more$basis)
  pass <- list(
    bases = list(more$basis), moments = more$moments,
    parts = lagged_moments(list(sample), list(more$basis), fit$lag, breaks)
  )
  continued <- new_transfer(more$input, pass, sample, fit$model, fit$ncomp, fit$settings)
  continued$tuning <- fit$tuning
  continued
}

# The fit's sample with the same share of the `added` rows, halved when it has doubled.
extend_sample <- function(fit, added) {
  old <- fit_sample(fit)
  size <- sample_rows(fit$input, fit$model)
  rows <- min(ceiling(row_count(added) * row_count(old) / row_count(fit$input)), 100 * size)
  new <- excerpt_input(added, rows, ceiling(32 * min(1, rows / size)))$series
  series <- bare_series(rbind(old$series$values, new$values), c(old$series$runs, new$runs), new)
  sample <- new_input(series, fit$kernel, old$delays)
  if (row_count(sample) > 2 * size) sample_input(sample, fit$model) else sample
}
