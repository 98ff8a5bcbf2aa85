# The mixing coefficients of a finite Markov chain.

#' @rdname mixing_arma
#' @export
mixing_markov <- function(P, ...) {
  check_no_dots(...)
  transition <- check_stochastic(check_square(if (!missing(P)) P, "P"))
  # The stationary chain never visits the other states.
  kept <- recurrent_states(transition)
  transition <- transition[kept, kept, drop = FALSE]
  law <- stationary_law(transition)
  size <- length(law)
  weights <- tcrossprod(sqrt(law))
  # A set of states and its complement give the same alpha.
  sets <- if (size > 1 && size <= 10) {
    outer(seq_len(2^(size - 1) - 1), 2^(seq_len(size) - 1), `%/%`) %% 2
  }
  step <- law * transition / weights - weights
  table <- tabulate_powers(step, function(power, values) {
    excess <- power * weights
    alpha <- if (is.null(sets)) 1 else max(abs(sets %*% excess) %*% rep(0.5, size))
    c(alpha, sum(abs(excess)) / 2)
  })
  new_mixing(
    "chain", paste("Markov chain on", counted(size, "state")),
    transition = transition, law = law, markov = TRUE,
    table = list(
      lag = table$lag, alpha = table$measures[, 1], beta = table$measures[, 2],
      rho = table$rho
    )
  )
}

check_stochastic <- function(transition) {
  sums <- rowSums(transition)
  off <- which(abs(sums - 1) > 1e-6)
  if (any(transition < 0)) {
    fail("argument", "`P` is not a stochastic matrix: it has a negative entry.")
  }
  if (length(off) > 0) {
    fail(
      "argument", "`P` is not a stochastic matrix: row ", off[1], " sums to ",
      format(sums[off[1]]), ", not 1.",
      hint = if (all(abs(colSums(transition) - 1) <= 1e-6)) {
        "Its columns sum to 1: use `t(P)`."
      } else {
        "For counts or rounded values, use `P / rowSums(P)`."
      }
    )
  }
  transition / sums
}

# The states that can be reached from all others in one same number of steps.
recurrent_states <- function(transition) {
  size <- nrow(transition)
  common <- function(links) {
    for (round in seq_len(ceiling(2 * log2(size)) + 1)) {
      links <- sign(fast_product(links, links))
    }
    which(colSums(links) == size)
  }
  states <- common(sign(transition))
  if (length(states) > 0) {
    return(states)
  }
  if (length(common(sign(transition + diag(size)))) > 0) {
    reject_slow("The chain is periodic, and never forgets its phase")
  }
  reject_slow("The chain is reducible, and never forgets the class that it starts in")
}

# States are eliminated one by one. Nothing is subtracted, so rare transitions
# keep their digits.
stationary_law <- function(transition) {
  later <- seq_len(nrow(transition))[-1]
  for (k in rev(later)) {
    rest <- seq_len(k - 1)
    transition[rest, k] <- transition[rest, k] / sum(transition[k, rest])
    transition[rest, rest] <- transition[rest, rest] +
      tcrossprod(transition[rest, k], transition[k, rest])
  }
  law <- 1
  for (k in later) law[k] <- sum(law * transition[seq_len(k - 1), k])
  law <- law / sum(law)
  if (!isTRUE(all(law > 1e-300))) {
    fail("argument", "`P` has a state whose stationary probability underflows.")
  }
  law
}

chain_coefficients <- function(mixing, lag) {
  look_up_powers(mixing$table, names(mixing_caps), lag, length(mixing$law))
}
