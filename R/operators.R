#' Norms of operators, and distances between them
#'
#' The Hilbert-Schmidt norm of an operator is the root of the sum of its squared
#' singular values. For a centred operator its square is the Hilbert-Schmidt
#' independence criterion of the pairs. The distance between two fits is the norm
#' of their difference, and compares the joint laws of the pairs.
#'
#' @param fit,fit1,fit2 Results of [kernel_autocov()]. Two fits must have the same
#'   kernel, columns, delays and centring, and a lag in common. Automatic
#'   bandwidths differ between series, so fit the second with
#'   `kernel = fit1$kernel`.
#' @param ... Must be empty.
#' @return A numeric vector, named by lag. A norm is within the fit's
#'   `$approx.error` of the exact one, and a distance within the sum of both.
#'   Round-off adds to that when the two bases differ: most for uncentred fits
#'   under an unbounded kernel, on data far from zero.
#' @examples
#' early <- kernel_autocov(window(Nile, end = 1898), lag = 0:2)
#' late <- kernel_autocov(window(Nile, 1899), lag = 0:2, kernel = early$kernel)
#' hs_norm(early)
#' hs_distance(early, late)
#' @export
hs_norm <- function(fit, ...) {
  check_no_dots(...)
  check_autocov(fit)
  vapply(stats::setNames(nm = fit$lag), function(lag) {
    norm(as.matrix(fit, lag), "F")
  }, 0)
}

#' @rdname hs_norm
#' @export
hs_distance <- function(fit1, fit2, ...) {
  check_no_dots(...)
  check_autocov(fit1, "fit1")
  check_autocov(fit2, "fit2")
  lags <- intersect(fit1$lag, fit2$lag)
  if (length(lags) == 0) fail("argument", "The fits have no lag in common.")
  if (fit1$center != fit2$center) {
    fail("argument", "One fit is centred and the other is not.")
  }
  second <- recode_pivots(fit2, fit1)
  overlap <- basis_overlap(fit1$basis, second$basis, second$input)
  vapply(stats::setNames(nm = lags), function(lag) {
    a <- as.matrix(fit1, lag)
    b <- as.matrix(fit2, lag)
    if (is.null(overlap)) {
      return(norm(a - b, "F"))
    }
    # b splits into its projection onto the first basis and the rest.
    projected <- fast_product(fast_product(overlap, b), t(overlap))
    sqrt(sum((a - projected)^2) + max(0, sum(b^2) - sum(projected^2)))
  }, 0)
}

# The input and the basis of `fit`, in the column order and the codes of `like`.
# Stops unless the two kernels are then one.
recode_pivots <- function(fit, like) {
  own <- fit$input$series$columns
  input <- like$input
  columns <- input$series$columns
  width <- length(columns$kinds)
  order <- if (width > 1 && !anyDuplicated(own$names) &&
                 length(own$names) > 0 && setequal(own$names, columns$names)) {
    match(columns$names, own$names)
  } else {
    seq_along(own$kinds)
  }
  role <- function(kinds) replace(kinds, kinds == "text", "factor")
  if (!identical(role(own$kinds[order]), role(columns$kinds)) ||
        fit$input$delays != input$delays) {
    fail("argument", "The fits differ in their columns or their `delays`.")
  }
  if (!isTRUE(all.equal(
    kernel_signature(input, seq_len(width)), kernel_signature(fit$input, order),
    tolerance = 1e-12, check.environment = FALSE
  ))) {
    fail(
      "kernel", "The fits have different kernels: ", format(like$kernel), " and ",
      format(fit$kernel), ".",
      hint = "Fit the second series with `kernel = fit1$kernel`."
    )
  }
  basis <- fit$basis
  basis$pivots <- basis$pivots[, delayed_columns(order, input), drop = FALSE]
  basis$origin <- basis$origin[order]
  for (j in which(columns$kinds != "numeric")) {
    known <- columns$levels[[j]]
    added <- own$levels[[order[j]]]
    levels <- if (is.list(known)) c(known, added) else union(known, added)
    codes <- if (is.list(known)) {
      length(known) + seq_along(added)
    } else {
      match(added, levels)
    }
    places <- delayed_columns(j, input)
    # A basis leaves zeros in the columns that its kernel ignores.
    basis$pivots[, places] <- c(0, codes)[basis$pivots[, places] + 1]
    input$series$columns$levels[[j]] <- levels
  }
  list(input = input, basis = basis)
}

# What determines the kernel's values, with columns numbered as in `order`.
kernel_signature <- function(input, order) {
  lapply(kernel_terms(input$kernel), function(term) {
    c(term$weight, lapply(term$leaves, function(leaf) {
      columns <- match(leaf_columns(leaf, input$kernel, input$series), order)
      if (leaf$type == "custom") {
        return(list(leaf$fun, columns))
      }
      spec <- leaf_spec(leaf, input, NULL)
      sorted <- base::order(columns)
      c(
        spec[c("code", "offset", "degree")], columns[sorted],
        # Each value is compared on its own scale.
        as.list(log(spec$scale[sorted])), as.list(spec$anchor[sorted])
      )
    }))
  })
}

# The inner products of the functions of two bases, or NULL if they are one.
basis_overlap <- function(a, b, input) {
  if (identical(a[c("pivots", "origin")], b[c("pivots", "origin")])) {
    return(NULL)
  }
  origins <- lapply(list(a, b), function(basis) {
    basis$origin %||% numeric(ncol(input$series$values))
  })
  gram <- 0
  specs <- kernel_spec(input, a$origin)
  terms <- kernel_terms(input$kernel)
  for (i in seq_along(terms)) {
    term_gram <- function(x, y) run_engine(cpp_gram, specs[i], x, y)
    gram <- gram + term_gram(a$pivots, b$pivots)
    if (is_movable(terms[[i]]) && !identical(origins[[1]], origins[[2]])) {
      # The functions of b are measured from its own origin.
      other <- t(rep(origins[[2]], input$delays))
      gram <- gram - term_gram(a$pivots, other)[, 1]
    }
  }
  fast_crossprod(a$coefficients, fast_product(gram, b$coefficients))
}

#' Singular value decomposition of an operator
#'
#' Splits a kernel autocovariance operator as
#' \eqn{C_n(h) = \sum_i d_i \, u_i \otimes v_i}. Among functions of unit norm,
#' \eqn{v_1(X_t)} and \eqn{u_1(X_{t+h})} have the largest covariance, \eqn{d_1};
#' later pairs do the same among the functions orthogonal to the earlier ones.
#'
#' @param fit A result of [kernel_autocov()].
#' @param lag A whole number: one of the fit's lags, by default the first above 0.
#' @param ... Must be empty.
#' @return A list as from [svd()]: the decreasing values `d`, and the matrices `u`
#'   and `v` with a function in each column. `predict(fit, newdata) %*% v`
#'   evaluates them. Signs make the largest entry in each column of `v` positive.
#' @examples
#' returns <- diff(log(EuStockMarkets[, "DAX"]))
#' fit <- kernel_autocov(returns, lag = 1)
#' parts <- operator_svd(fit)
#'
#' # What carries over to the next day is the size of a return, not its sign
#' grid <- seq(-0.03, 0.03, by = 0.001)
#' plot(grid, predict(fit, grid) %*% parts$v[, 1], type = "l")
#' @export
operator_svd <- function(fit, lag = NULL, ...) {
  check_no_dots(...)
  parts <- svd(as.matrix(check_autocov(fit), lag))
  signs <- rep(leading_signs(parts$v), each = nrow(parts$v))
  list(d = parts$d, u = parts$u * signs, v = parts$v * signs)
}

# For each column, the sign of its largest entry.
leading_signs <- function(vectors) {
  largest <- max.col(t(abs(vectors)), ties.method = "first")
  ifelse(vectors[cbind(largest, seq_along(largest))] < 0, -1, 1)
}
