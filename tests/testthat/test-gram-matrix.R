test_that("every kernel equals its formula on every path", {
  set.seed(1)
  for (columns in c(1, 7)) {
    x <- matrix(round(rnorm(37 * columns, sd = 2), 1), 37)
    y <- rbind(x[1:3, , drop = FALSE], matrix(rnorm(18 * columns), 18))
    for (case in oracle_kernels()) {
      expected <- case$gram(x, y)
      for_each_path(function() {
        expect_close(
          gram_matrix(case$kernel, x, y), expected, 1e-13 * max(abs(expected))
        )
      })
    }
  }
})

test_that("the exponential keeps its relative accuracy, and ends in zero", {
  d <- seq(0, 140, length.out = 997)
  for_each_path(function() {
    expect_close(gram_matrix(laplace_kernel(1), 0, d) / exp(-d), d^0, 1e-15)
    far <- gram_matrix(matern_kernel(1, 2.5), 0, c(1e3, 1e300))
    expect_identical(drop(far), c(0, 0))
  })
})

test_that("rows keep their given order, and missing ones give NA", {
  frame <- data.frame(day = as.Date("2020-01-01") + c(3, 0, 1), x = c(1, NA, 3))
  expect_equal(gram_matrix(linear_kernel(), frame), tcrossprod(frame$x))
  expect_equal(gram_matrix(gaussian_kernel(), c(3, 3)), matrix(1, 2, 2))
})

test_that("a Gram matrix past the memory limit is refused", {
  expect_error(gram_matrix(linear_kernel(), 1:1e5), class = "kautocov_error_limit")
})
