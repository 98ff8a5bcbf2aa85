test_that("an excerpt has stretches from all over, and joins no two runs", {
  input <- prepare_input(list(1:450, 451:1000))
  excerpt <- excerpt_input(input, 600, 3)
  expect_equal(excerpt$series$values[, 1], c(1:200, 401:600, 801:1000))
  expect_equal(excerpt$series$runs, c(200, 50, 150, 200))
  expect_identical(excerpt$kernel, input$kernel)
  expect_identical(excerpt_input(input, 1000), input)
})

test_that("data that underflow a kernel are refused, and are fine with a bandwidth", {
  expect_error(acf_of(1e-160 * lynx, kernel = linear_kernel()), "underflows")
  expect_equal(acf_of(1e-160 * lynx), acf_of(lynx))
})

test_that("a column that is constant but for round-off is constant", {
  set.seed(1)
  x <- rnorm(500)
  steps <- diff(seq(0, 50, 0.1))
  expect_equal(kernel_acf(cbind(x, steps), 5, FALSE)$acf, kernel_acf(x, 5, FALSE)$acf)
  expect_error(kernel_acf(steps), "is constant", class = "kautocov_error")
  counts <- rpois(500, 1)
  expect_equal(kernel_acf(counts + 1e12, 5, FALSE)$acf, kernel_acf(counts, 5, FALSE)$acf)
})
