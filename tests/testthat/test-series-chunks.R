test_that("chunks of any sizes give the fit in memory", {
  withr::local_options(kautocov.window = 300)
  set.seed(1)
  x <- cbind(ar1(1500, 0.7), rnorm(1500))
  x[sample(3000, 40)] <- NA
  whole <- kernel_autocov(x, c(0, 1, 9), delays = 2, tol = 1e-3)
  for (sizes in list(1500, c(700, 0, 1, 2, 797), rep(5, 300))) {
    fit <- kernel_autocov(in_chunks(x, sizes), c(0, 1, 9), delays = 2, tol = 1e-3)
    expect_equal(fit$kernel, whole$kernel)
    expect_same_operators(fit, whole)
  }
  expect_equal(predict(fit), predict(fit, x))
  expect_equal(predict(whole, in_chunks(x, c(10, 1490))), predict(whole))
  expect_output(print(fit), "300 chunks")
})

test_that("moments in chunks are exact for signed lags and breaks", {
  withr::local_options(kautocov.window = 100)
  set.seed(2)
  runs <- list(matrix(rnorm(900), 450), matrix(rnorm(100), 50))
  moments <- function(x) {
    input <- prepare_input(x, linear_kernel())
    lagged_moments(list(input), list(natural_basis(input, 2)), c(-3L, 4L), c(0, 99, 460, 500))
  }
  chunked <- moments(list(in_chunks(runs[[1]], c(448, 2)), in_chunks(runs[[2]], c(1, 49))))
  without_peak <- function(x) x[!grepl("peak", names(x))]
  expect_equal(without_peak(unlist(chunked)), without_peak(unlist(moments(runs))))
})

test_that("the bandwidth and the basis reflect every chunk", {
  withr::local_options(kautocov.window = 2e4)
  set.seed(3)
  x <- c(rnorm(1e4, sd = 0.1), ar1(6e4, 0.8), rnorm(60, 25))
  chunks <- in_chunks(x, c(rep(1e4, 7), 60))
  fit <- kernel_autocov(chunks)
  expect_equal(fit$kernel$bandwidth, kernel_autocov(x)$kernel$bandwidth, tolerance = 0.05)
  expect_lt(max(fit$approx.error), 1e-3)
  expect_same_operators(fit, kernel_autocov(x, kernel = fit$kernel))
  for (unbiased in c(FALSE, TRUE)) {
    acf <- function(x) acf_of(x, 5, kernel = fit$kernel, unbiased = unbiased)
    expect_close(acf(chunks), acf(x), 1e-5)
  }
})

test_that("exact methods and many columns work in chunks", {
  withr::local_options(kautocov.window = 6e4)
  set.seed(4)
  x <- replicate(10, ar1(12000, 0.5))
  kernel <- gaussian_kernel(4)
  chunks <- in_chunks(x, rep(3000, 4))
  exact <- acf_of(chunks, kernel = kernel, method = "exact")
  expect_close(acf_of(chunks, kernel = kernel, method = "lowrank", rank = 100), exact, 2e-3)
  short <- x[1:200, ]
  expect_equal(acf_of(in_chunks(short, c(1, 199)), method = "exact"), acf_of(short))
})

test_that("levels, column order and times may differ between chunks", {
  set.seed(5)
  frame <- data.frame(
    day = as.Date("2020-01-01") + 1:300, x = ar1(300, 0.5),
    state = factor(c(sample(c("a", "b"), 250, TRUE), rep("c", 50)))
  )[-(101:104), ]
  pieces <- list(droplevels(frame[1:100, ]), frame[101:200, 3:1], frame[201:296, ])
  fit <- kernel_autocov(series_chunks(3, function(i) pieces[[i]]), 0:6)
  expect_same_operators(fit, kernel_autocov(frame, 0:6))
  expect_error(
    kernel_autocov(series_chunks(3, function(i) pieces[[4 - i]])), "Chunk 2 starts at",
    class = "kautocov_error"
  )
})

test_that("a reader that simulates is repeatable, and leaves the seed alone", {
  set.seed(6)
  chunks <- series_chunks(3, function(i) rnorm(400))
  before <- .Random.seed
  fit <- kernel_autocov(chunks, c(1, 400))
  expect_identical(.Random.seed, before)
  expect_lt(max(hs_norm(fit)), 0.05)
  expect_identical(kernel_autocov(chunks, c(1, 400))$moments, fit$moments)
})

test_that("a bad chunk is an error that names it", {
  fit_with <- function(third) {
    kernel_autocov(series_chunks(4, function(i) if (i == 3) third() else sin(1:50 * i)))
  }
  reads <- 0
  faults <- list(
    "could not be read" = function() stop("disk {on} fire"),
    "2 columns" = function() cbind(1:9, 1:9),
    "text" = function() letters,
    "infinite" = function() c(1, Inf),
    "not a series" = function() NULL,
    "single run" = function() list(1:5, 1:5),
    "has changed" = function() seq_len(reads <<- reads + 5)
  )
  for (message in names(faults)) {
    expect_error(
      fit_with(faults[[message]]), paste0("Chunk 3.*", message),
      class = "kautocov_error"
    )
  }
  expect_error(series_chunks(0, identity), "`n`", class = "kautocov_error")
  expect_error(series_chunks(2, "file"), "`read`", class = "kautocov_error")
  expect_error(gram_matrix(linear_kernel(), series_chunks(2, identity)), "in memory")
})

test_that("a chunk may hold nothing but missing values", {
  pieces <- list(sin(1:50), c(NA, NA), cos(1:50))
  fit <- kernel_autocov(series_chunks(3, function(i) pieces[[i]]), 0:3)
  expect_same_operators(fit, kernel_autocov(unlist(pieces), 0:3))
})
