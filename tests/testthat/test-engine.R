test_that("results are bit-identical at any thread count", {
  set.seed(1)
  x <- ar1(60000, 0.5)
  x[sample(60000, 100)] <- NA
  wide <- matrix(rt(6000 * 4, 4), 6000)
  results <- lapply(1:2, function(threads) {
    withr::local_options(kautocov.threads = threads)
    list(
      kernel_acf(x, 40, FALSE), kernel_autocov(x, 0:2),
      kernel_acf(wide, 20, FALSE, method = "lowrank", rank = 150),
      kernel_acf(wide[1:1500, ], 20, FALSE, method = "exact"),
      predict(kernel_autocov(wide, rank = 100))
    )
  })
  expect_identical(results[[1]], results[[2]])
})

test_that("products match R's at awkward sizes on every path", {
  set.seed(2)
  sizes <- list(c(1, 1, 1), c(7, 3, 13), c(65, 170, 67), c(801, 30, 130), c(3, 0, 2))
  for (size in sizes) {
    a <- matrix(rnorm(size[1] * size[2]), size[1], size[2])
    b <- matrix(rnorm(size[2] * size[3]), size[2], size[3])
    for_each_path(function() {
      expect_close(fast_product(a, b), a %*% b, 1e-12)
      expect_close(fast_crossprod(t(a), b), a %*% b, 1e-12)
    })
  }
})

test_that("options choose the path and the threads", {
  withr::local_options(kautocov.path = "baseline", kautocov.threads = 1)
  expect_equal(kautocov_engine()[c(1, 3)], list(path = "baseline", threads = 1))
  withr::local_options(kautocov.path = "quantum")
  expect_error(kernel_acf(lynx), "kautocov.path", class = "kautocov_error")
  withr::local_options(kautocov.path = NULL, kautocov.threads = -1)
  expect_error(kernel_acf(lynx), "kautocov.threads", class = "kautocov_error")
})

test_that("a forked child works after the parent has used threads", {
  skip_on_os("windows")
  x <- sin((1:50000)^1.1)
  parent <- acf_of(x)
  children <- parallel::mclapply(1:2, function(i) acf_of(x), mc.cores = 2)
  expect_identical(children, list(parent, parent))
})

test_that("long work shows progress, and an interrupt leaves R usable", {
  skip_on_cran()
  skip_on_os("windows")
  child <- callr::r_bg(function() {
    stopped <- tryCatch(
      kautocov::kernel_acf(sin(1:4e5), 40, FALSE, method = "exact"),
      interrupt = function(condition) "interrupted"
    )
    list(stopped, kautocov::kernel_acf(1:50, 1, FALSE)$acf)
  })
  withr::defer(child$kill())
  shown <- ""
  while (child$is_alive() && !grepl("%", shown)) {
    child$poll_io(1000)
    shown <- paste(shown, child$read_error())
  }
  child$interrupt()
  child$wait()
  expect_match(shown, "kautocov")
  expect_equal(child$get_result(), list("interrupted", acf_of(1:50, 1)))
})
