test_that("weights scale a kernel from either side", {
  gram <- function(kernel) gram_matrix(kernel, c(0, 1, 3))
  plain <- gram(gaussian_kernel(1))
  expect_equal(gram(2 * gaussian_kernel(1)), 2 * plain)
  expect_equal(gram((gaussian_kernel(1) * 3 + gaussian_kernel(1)) / 2), 2 * plain)
})

test_that("operations that need not give a kernel are refused", {
  k <- gaussian_kernel()
  for (call in alist(k - k, -k, k + 1, -2 * k, 0 * k, k / k, k == k)) {
    expect_error(eval(call), class = "kautocov_error")
  }
  expect_error(Reduce(`*`, rep(list(k + k), 9)), class = "kautocov_error_limit")
})

test_that("kernels print as they were built", {
  kernel <- (gaussian_kernel(2) + 0.5 * linear_kernel()) * delta_kernel("a")
  expect_output(
    print(kernel), "(gaussian(bandwidth 2) + 0.5 * linear()) * delta(columns a)",
    fixed = TRUE
  )
})
