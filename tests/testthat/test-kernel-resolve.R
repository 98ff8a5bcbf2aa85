bandwidth_of <- function(x, ...) unname(prepare_input(x, ...)$kernel$bandwidth)

test_that("the median rule equals its definition, in any order of the rows", {
  set.seed(1)
  definition <- function(x) {
    x <- abs(sweep(x, 2, apply(x, 2, median)))
    scale <- apply(x, 2, function(column) median(column[column > 0]))
    lengths <- sqrt(colSums((t(x) / scale)^2))
    sqrt(2) * scale * median(lengths[lengths > 0])
  }
  for (n in c(11, 500, 40001)) {
    for (columns in c(1, 9)) {
      x <- cbind(rpois(n, 0.7), matrix(rexp(n * 8), n))[, 1:columns, drop = FALSE]
      expect_equal(bandwidth_of(x), definition(x))
      expect_identical(bandwidth_of(x[sample(n), ]), bandwidth_of(x))
    }
  }
})

test_that("for Gaussian data the rule is the median distance", {
  set.seed(2)
  x <- rnorm(3000)
  expect_equal(bandwidth_of(x), median(dist(x)), tolerance = 0.05)
  expect_equal(
    bandwidth_of(x, delays = 4), median(dist(embed(x, 4))),
    tolerance = 0.05
  )
})

test_that("ties that differ by round-off do not set the bandwidth", {
  x <- c(rep(0.3, 30), rep(0.1 + 0.2, 25), 1:15)
  expect_equal(bandwidth_of(x), bandwidth_of(round(x, 6)))
})

test_that("given bandwidths are used as given, by name or from a function", {
  x <- cbind(a = c(0, 1, 3), b = c(5, 1, 2))
  expected <- oracle_gaussian(x, x, c(1, 4))
  expect_equal(gram_matrix(gaussian_kernel(c(b = 4, a = 1)), x), expected)
  expect_equal(gram_matrix(gaussian_kernel(function(x) c(1, 4)), x), expected)
  expect_error(gram_matrix(gaussian_kernel(1:3), x), "3 values.*2 columns")
})

test_that("mixed columns get a product, unless columns are named", {
  frame <- data.frame(x = c(0, 1, 3), f = factor(c(1, 2, 1)), l = c(1, 1, 0) > 0)
  same <- function(x) outer(x, x, "==")
  gaussian <- oracle_gaussian(frame$x)
  expect_equal(
    gram_matrix(gaussian_kernel(1), frame), gaussian * same(frame$f) * same(frame$l)
  )
  expect_equal(
    gram_matrix(gaussian_kernel(1, "x") + delta_kernel(2), frame),
    gaussian + same(frame$f)
  )
  expect_equal(gram_matrix(linear_kernel("l"), frame), tcrossprod(frame$l + 0))
  expect_error(gram_matrix(linear_kernel("y"), frame), "`y`.*lacks")
  expect_error(gram_matrix(linear_kernel("f"), frame), "`f`.*categorical")
  expect_error(gram_matrix(linear_kernel(), frame$f), "delta_kernel")
})

test_that("gaps in an ignored column cost no pairs", {
  frame <- data.frame(x = sin(1:20), note = c(NA, letters[1:19]))
  expect_equal(kernel_autocov(frame, 1, kernel = gaussian_kernel(1, "x"))$n, 19)
})

test_that("text is an error that names the column and shows a value", {
  read <- function(...) read.csv(text = paste(c("x,y", ...), collapse = "\n"))
  expect_error(
    kernel_acf(read("1,2", "2,n/a", "3,4")), "`y`.*\"n/a\"",
    class = "kautocov_error_input"
  )
  expect_error(kernel_acf(read("2020-01-01,2", "2020-01-02,3")), "`x`.*2020-01-01")
  expect_error(kernel_acf(read("1,\"2,5\"", "2,\"3,5\"")), "\"2,5\"")
  expect_error(kernel_acf(c("{stop()}", "%s")), "{stop()}", fixed = TRUE)
  words <- rep(c("a", "b", "b"), 9)
  expect_equal(acf_of(words, kernel = delta_kernel()), acf_of(factor(words)))
})

test_that("dates read as a factor do not pass for categories", {
  frame <- data.frame(day = factor(as.Date("2020-01-01") + 1:30), x = sin(1:30))
  expect_error(kernel_acf(frame), "`day`.*2020-01-02", class = "kautocov_error")
})

test_that("a misnamed bandwidth, or a function that fails, is an error", {
  x <- cbind(a = sin(1:30), b = cos(1:30)^3)
  misnamed <- gaussian_kernel(c(b = 1, A = 2))
  expect_error(kernel_acf(x, kernel = misnamed), "`b` and `A`", class = "kautocov_error")
  broken <- gaussian_kernel(function(x) stop("no rule"))
  expect_error(kernel_acf(x, kernel = broken), "no rule", class = "kautocov_error")
})
