test_that("a custom kernel gets observations in the form of the series", {
  set.seed(1)
  x <- ar1(500, 0.6)
  gaussian <- function(a, b) exp(-outer(a, b, "-")^2 / 2)
  expected <- acf_of(x, kernel = gaussian_kernel(1))
  cases <- list(
    list(x, gaussian),
    list(cbind(u = x), function(a, b) gaussian(a[, "u"], b[, "u"])),
    list(data.frame(u = x), function(a, b) gaussian(a$u, b$u)),
    list(as.character(x), function(a, b) gaussian(as.double(a), as.double(b))),
    list(I(lapply(x, list)), function(a, b) gaussian(unlist(a), unlist(b)))
  )
  for (case in cases) {
    expect_close(acf_of(case[[1]], kernel = custom_kernel(case[[2]])), expected, 1e-7)
  }
})

test_that("objects work with delays, gaps and new data", {
  x <- sin(1:60)
  x[9] <- NA
  kernel <- custom_kernel(function(a, b) oracle_gaussian(unlist(a), unlist(b)))
  fit <- kernel_autocov(I(as.list(x)), 2, kernel = kernel, delays = 2)
  plain <- kernel_autocov(x, 2, kernel = gaussian_kernel(1), delays = 2)
  expect_close(hs_norm(fit), hs_norm(plain), 1e-7)
  expect_close(
    predict(fit, I(list(0.1, 0.7)), type = "mean")[2],
    predict(plain, c(0.1, 0.7), type = "mean")[2], 1e-4
  )
  expect_error(kernel_acf(I(as.list(x))), "custom_kernel", class = "kautocov_error")
})

test_that("a faulty custom kernel is an error that says how", {
  faults <- list(
    "not positive semidefinite" = function(x, y) abs(outer(x, y, "-")),
    "not symmetric" = function(x, y) outer(x, y, ">="),
    "NA" = function(x, y) outer(x, y) * NA,
    "wrong shape" = function(x, y) x * y,
    "`bound`" = function(x, y) 9 * outer(x, y),
    "no such luck" = function(x, y) stop("no such luck")
  )
  for (message in names(faults)) {
    expect_error(
      kernel_acf(sin(1:50), kernel = custom_kernel(faults[[message]], 2)), message,
      class = "kautocov_error_kernel"
    )
  }
})

test_that("a kernel that is indefinite at one point of many is caught", {
  x <- sin(1:5000)
  x[2] <- 7
  kernel <- custom_kernel(function(a, b) {
    oracle_gaussian(a, b) - 2 * outer(a == 7, b == 7)
  })
  expect_error(
    kernel_autocov(x, kernel = kernel), "not positive semidefinite",
    class = "kautocov_error_kernel"
  )
})
