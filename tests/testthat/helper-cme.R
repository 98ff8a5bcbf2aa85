# The paper's operator, with everything given.
paper_cme <- function(x, ridge = 0.01, kernel = gaussian_kernel(0.8), delays = 1, ...) {
  kernel_cme(
    x,
    ridge = ridge, center = FALSE, transform = "none", kernel = kernel, delays = delays, ...
  )
}

# k(new, X) (K + n ridge I)^-1 `targets`, for the heads X.
oracle_cme <- function(head, targets, new, ridge, gram) {
  count <- NROW(head)
  drop(gram(new, head) %*% solve(gram(head, head) + count * ridge * diag(count), targets))
}

# x[t] = step(x[t - 1]).
iterated <- function(n, step, start = 0.3) {
  unlist(Reduce(function(x, t) step(x), seq_len(n - 1), start, accumulate = TRUE))
}

forecast_table <- function(x, h = 3, ...) {
  as.data.frame(forecast(kernel_cme(x, ...), h, npaths = 500))
}
