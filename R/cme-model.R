# Puts together the model of kernel_cme() at one lag.

automatic_transforms <- function(input, layout, plan) {
  fixed <- function(leaf) leaf$type %in% c("custom", "delta", "periodic")
  leaves <- Filter(fixed, kernel_leaves(input$kernel))
  free <- setdiff(layout$numbers, unlist(lapply(leaves, leaf_columns, input$kernel, input$series)))
  sample <- tuning_sample(input, max(1000, 10000 / max(1, length(free))))
  choose_transforms(sample$series, free, input$series$ranges, is.null(plan$kernels[[1]]))
}

# The members at lag 1. Transformations are chosen with linear models of one column,
# so they may only mimic what a kernel or the other columns do better.
tune_step <- function(series, layout, transforms, plan) {
  changed <- which(vapply(transforms, is_transformed, NA))
  none <- lapply(transforms, function(transform) no_transform(transform$spike, transform$jump))
  if (!is.null(plan$kernels) && length(changed) > 0) {
    ranges <- working_frame(series, layout, transforms)$series$ranges[, changed, drop = FALSE]
    if (any(ranges[1, ] >= ranges[2, ])) changed <- NULL
  }
  work <- if (length(changed) > 0) working_frame(series, layout, transforms)
  if (is.null(work) || length(pair_rows(work, max(plan$delays, 1))) < 4) {
    return(tune_members(series, layout, none, 1L, plan))
  }
  tuned <- tune_members(series, layout, transforms, 1L, plan)
  linear <- is.null(tuned$members[[1]]$kernel) && length(layout$blocks) == 1
  if (linear || any(vapply(transforms[changed], `[[`, 0, "wanders") > 0.6)) {
    return(tuned)
  }
  plain <- tune_members(series, layout, none, 1L, plan)
  rows <- intersect(tuned$trial$rows, plain$trial$rows)
  score <- function(fit) {
    sum(vapply(seq_along(layout$numbers), function(i) {
      j <- layout$numbers[i]
      errors <- fit$errors[match(rows, fit$trial$rows), i]
      original_score(errors, fit$transforms[[j]], series, j, rows)
    }, 0))
  }
  if (score(plain) < score(tuned)) plain else tuned
}

# All that is needed to predict at one lag.
new_model <- function(input, layout, tuned, plan) {
  model <- list(
    lag = tuned$trial$work$lag, layout = layout, transforms = tuned$transforms,
    members = tuned$members, reach = max(vapply(tuned$members, `[[`, 0, "reach"))
  )
  for (j in layout$numbers) {
    if (model$transforms[[j]]$power != 1) next
    level <- tuned$trial$work$level[, j]
    # A sum that only starts at zero may cross it.
    walled <- input$series$ranges[1, j] == 0 && sum(level == 0, na.rm = TRUE) > 1
    model$transforms[[j]][c("floor", "walled")] <- list(value_floor(level), walled)
  }
  model$members <- final_bases(input, model, plan)
  first <- model$members[[1]]
  model$is.operator <- length(model$members) == 1 && length(first$penalties) == 1 &&
    !is.null(plan$kernels) && !any(vapply(model$transforms, is_transformed, NA))
  model$exact <- model$is.operator && plan$settings$method == "exact" &&
    !first$basis$complete && first$penalties > 1e-10
  model$regression <- fit_regression(input, model)
  model$table <- member_table(model$members, model$regression$n)
  if (is.null(layout$embedding)) model$shocks <- fit_shocks(tuned, layout, model$reach)
  model
}

member_table <- function(members, pairs) {
  table <- do.call(rbind, lapply(members, function(member) {
    count <- nrow(member$terms)
    linear <- if (is.null(member$owners)) "linear" else "linear by column"
    parts <- c(if (count > 0) linear, if (!is.null(member$kernel)) "kernel")
    data.frame(
      model = if (length(parts) == 0) "constant" else paste(parts, collapse = " + "),
      lags = length(unique(member$terms[, "back"])), delays = member$delays %||% 0L,
      width = member$width %||% NA_real_, rank = NROW(member$basis$pivots),
      ridge = member$penalties / if (member$given) 1 else pairs,
      weight = rowMeans(member$weights)
    )
  }))
  table <- table[order(-table$weight), ]
  rownames(table) <- NULL
  table
}
