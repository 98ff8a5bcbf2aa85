test_that("constructors reject awkward settings", {
  calls <- alist(
    gaussian_kernel(0), gaussian_kernel(NA), laplace_kernel("a"),
    gaussian_kernel(Inf), matern_kernel(nu = 1), periodic_kernel(-1),
    polynomial_kernel(1.5), polynomial_kernel(2, -1), custom_kernel(1),
    custom_kernel(tcrossprod, 0), linear_kernel(0), delta_kernel(c(1, 1)),
    gaussian_kernel(sigma = 1)
  )
  for (call in calls) expect_error(eval(call), class = "kautocov_error_argument")
})

test_that("errors name the user's call", {
  error <- tryCatch(kernel_acf(lynx, -1), error = identity)
  expect_equal(conditionCall(error), quote(kernel_acf(lynx, -1)))
})
