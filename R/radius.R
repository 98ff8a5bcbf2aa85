# Radii that hold at every sample size. vignettes/accuracy.Rmd has the proofs.
#
# A question says what is asked, whatever the sample:
#   mixing, steps  the model, and its coefficients from mixing_steps()
#   p              the probability of a miss
#   target         "uncentred", "centred" or "mean"
#   range          from kernel_range()
#   method         "best", "moment", "blocking" or "bosq"
#   tails          for "bosq": a function of the lag, from gamma_tails()
#   delays
# A design says where the pairs lie: see Design in src/core/radii.h.

# Whole numbers are exact up to here.
max_pairs <- 1e15

radius_methods <- c("best", "moment", "blocking", "bosq")

check_size <- function(x, name, min = 1, single = FALSE) {
  wanted <- if (single) "a whole number" else "whole numbers"
  check_numbers(
    x, name, paste(wanted, "from", min, "to 1e15"),
    function(x) x >= min & x <= max_pairs & x == round(x), single
  )
}

# The `bound` on k(x, x), and whether the kernel is known to be `nonnegative`.
# `series` is NULL if there are no data.
kernel_range <- function(kernel, delays, series = NULL) {
  bound <- fold_kernel(kernel, function(leaf) {
    custom <- leaf$type == "custom"
    if (leaf$type %in% unbounded_types ||
          (custom && is.null(leaf$bound))) {
      fail(
        "kernel", "The ", leaf$type, " kernel is unbounded",
        if (custom) " unless it is given a `bound`",
        ", so no radius can be guaranteed.",
        hint = paste(
          "Use a bounded kernel, such as `gaussian_kernel(1)`, or `error_bound()`",
          "without `mixing` for an approximate radius."
        )
      )
    }
    if (!custom) {
      return(1)
    }
    # On anything but numbers, a custom kernel is multiplied over the delays.
    if (is.null(series)) {
      return(max(leaf$bound, leaf$bound^delays))
    }
    kinds <- series$columns$kinds[leaf_columns(leaf, kernel, series)]
    if (all(kinds == "numeric")) leaf$bound else leaf$bound^delays
  })
  types <- leaf_types(kernel)
  list(bound = bound, nonnegative = !"custom" %in% types)
}

# The assumptions of a guarantee that are known to fail.
broken_assumptions <- function(kernel, mixing, tail = NULL) {
  from_data <- vapply(kernel_leaves(kernel), function(leaf) {
    isTRUE(leaf$automatic) ||
      ("bandwidth" %in% names(leaf) && !is.numeric(leaf$bandwidth))
  }, NA)
  c(
    if (any(from_data)) "the bandwidth is chosen from the data, not fixed beforehand",
    if (!is.null(mixing$estimated)) "the mixing is estimated, not stated",
    if (inherits(tail, "kautocov_result")) "the eigenvalue tail is estimated"
  )
}

notice_broken <- function(broken) {
  if (length(broken) > 0) notice("Not guaranteed: ", paste(broken, collapse = "; "), ".")
}

# For a kernel that is bounded by 1: the fields of TermBounds in src/core/radii.h,
# and the error that no estimate can exceed.
term_bounds <- function(target, nonnegative) {
  values <- if (target != "centred") {
    if (nonnegative) c(1, sqrt(2), 1, sqrt(2), 1, 0.5, sqrt(2)) else c(1, 2, 2, 2, 1, 1, 2)
  } else if (nonnegative) {
    c(2, sqrt(6), 5, sqrt(40), 1, 1 / sqrt(3), 1)
  } else {
    c(4, sqrt(24), 20, sqrt(640), 4 / 3, 4 / 3, 2)
  }
  stats::setNames(values, c("R", "D", "O", "D2", "v", "h", "trivial"))
}

# `last` is the longest distance between two pairs that will be asked about.
new_question <- function(mixing, level, target, range, method, delays, last,
                         tails = NULL) {
  if (method == "blocking" && is.null(stated_coefficients(mixing, 1)$beta)) {
    fail(
      "argument", "`method = \"blocking\"` needs a model that bounds `beta`.",
      hint = "Use `method = \"moment\"`, which takes any coefficient."
    )
  }
  if (method == "bosq" && target == "mean") {
    fail("argument", "`method = \"bosq\"` bounds operators, not the mean.")
  }
  list(
    mixing = mixing, steps = mixing_steps(mixing, last), p = 1 - level,
    target = target, range = range, method = method, delays = delays,
    tails = tails
  )
}

run_design <- function(sizes, near = numeric()) {
  counts <- rle(sort.int(as.double(sizes[sizes > 0])))
  list(
    n = sum(counts$values * counts$lengths), sizes = counts$values,
    repeats = as.double(counts$lengths), near = near
  )
}

# The rows of the heads of the complete pairs, and their runs.
pair_heads <- function(input, lag) {
  rows <- point_rows(input)
  ends <- cumsum(input$series$runs)
  run <- findInterval(rows - 1L, ends) + 1L
  present <- logical(ends[length(ends)])
  present[rows] <- TRUE
  paired <- which(rows <= ends[run] - lag & present[rows + as.double(lag)])
  list(rows = rows[paired], run = run[paired])
}

# The design of the `n` pairs of an input. Taking them as consecutive is always
# valid, and serves where their places are unknown.
pair_design <- function(input, lag, n) {
  runs <- input$series$runs
  design <- run_design(runs - lag - (input$delays - 1))
  if (design$n != n && length(input$missing) > 0) {
    heads <- pair_heads(input, lag)
    reach <- min(max(runs), ceiling(2^26 / n))
    times <- heads$rows + as.double(reach) * heads$run
    design <- run_design(tabulate(heads$run), cpp_count_couples(times, reach))
  }
  if (design$n == n) design else run_design(n)
}

# Markov's and Cantelli's inequalities for the squared error, at each of `p`.
moment_radius <- function(steps, shift, terms, design, p) {
  bounds <- cpp_moment_bounds(steps, shift, terms, design)
  spread <- sqrt((1 / p - 1) * (2 * bounds[2]^2 + bounds[3] / design$n))
  sqrt(pmin(bounds[1] / p, bounds[1] + spread) / design$n)
}

# A row for each of `p`, and a named column for each radius of the method. Centred
# terms are centred at the true mean.
term_radii <- function(question, lag, terms, design, p) {
  steps <- question$steps
  method <- question$method
  shift <- as.double(lag) + question$delays - 1
  if (method == "bosq") {
    choices <- bosq_choices(steps, shift, design$n, question$tails(lag))
    return(cbind(bosq = vapply(p, cpp_bosq_radius, 0, choices = choices)))
  }
  blocks <- if (method == "blocking" || (method == "best" && min(steps$beta) < 1)) {
    radii <- cpp_blocking_radii(steps, shift, terms, design$n, p)
    pmin(radii[, 1], radii[, 2])
  }
  cbind(
    moment = if (method != "blocking") moment_radius(steps, shift, terms, design, p),
    blocking = blocks
  )
}

# The `radius`, the `method` that gave it, and whether it is `informative`. A
# lower bound `norm` on the norm of an uncentred estimate sharpens it.
answer_question <- function(question, lag, design, norm = 0) {
  range <- question$range
  p <- question$p
  bosq <- question$method == "bosq"
  terms <- term_bounds(question$target, range$nonnegative)
  if (question$target == "centred") {
    # The two estimated means share a part of the probability.
    part <- p * 2^-(if (bosq) 7 else seq(1, 10, by = 0.5))
    means <- moment_radius(
      question$steps, question$delays - 1, term_bounds("mean", range$nonnegative),
      design, part
    )
    radii <- term_radii(question, lag, terms, design, p - part) +
      if (bosq) 2 * means else means^2
  } else {
    radii <- term_radii(question, lag, terms, design, p)
    if (norm > 0 && !bosq && question$target == "uncentred") {
      terms[["v"]] <- max(0, 1 - max(0, norm / range$bound - min(radii))^2)
      radii <- pmin(radii, term_radii(question, lag, terms, design, p))
    }
  }
  informative <- min(radii) < terms[["trivial"]]
  # Theorem 22 is reported as it stands.
  kept <- informative || bosq
  unit <- if (question$target == "mean") sqrt(range$bound) else range$bound
  list(
    radius = unit * if (kept) min(radii) else terms[["trivial"]],
    method = if (kept) colnames(radii)[col(radii)[which.min(radii)]] else "trivial",
    informative = informative
  )
}

# Speaks up about `answers` that say no more than the kernel's bound does.
check_informative <- function(answers, question, lags) {
  empty <- which(!vapply(answers, `[[`, NA, "informative"))
  if (length(empty) == 0) {
    return(invisible())
  }
  bosq <- question$method == "bosq"
  if (!all(is.finite(vapply(answers, `[[`, 0, "radius")))) {
    fail(
      "argument", "Theorem 22 gives no radius here: the mixing is too slow, or ",
      "the series too short."
    )
  }
  if (!bosq) {
    question$steps <- mixing_steps(question$mixing, max_pairs)
    if (!answer_question(question, lags[empty[1]], run_design(max_pairs))$informative) {
      reject_slow(
        "No number of pairs up to 1e15 gives a useful radius",
        hint = if (question$method == "blocking") "Try `method = \"moment\"`."
      )
    }
  }
  notice(
    if (bosq) "Theorem 22 is vacuous here" else "The mixing is too slow for so few pairs",
    ": the radius is no better than the trivial bound, which no error can exceed."
  )
}
