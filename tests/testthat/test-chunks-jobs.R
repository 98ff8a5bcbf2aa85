test_that("a socket cluster does the reading, and its failures name the chunk", {
  skip_on_cran()
  skip_on_covr()
  skip_if_not_installed("future")
  cluster <- parallel::makePSOCKcluster(2)
  old <- future::plan(future::cluster, workers = cluster)
  withr::defer({
    future::plan(old)
    try(parallel::stopCluster(cluster), silent = TRUE)
  })
  set.seed(1)
  x <- ar1(40000, 0.6)
  # A reader in a script finds its objects in the global environment.
  assign(".pieces", split(x, rep(1:8, each = 5000)), globalenv())
  withr::defer(rm(".pieces", envir = globalenv()))
  reader <- function(trouble = NULL) {
    series_chunks(8, eval(bquote(function(i) {
      stopifnot(Sys.getpid() != .(Sys.getpid()))
      if (i == 6) .(trouble)
      .pieces[[i]]
    }), globalenv()))
  }
  fit <- kernel_autocov(reader(), 0:3)
  expect_same_operators(fit, kernel_autocov(x, 0:3, kernel = fit$kernel))
  expect_equal(predict(fit), predict(fit, x))

  # A local variable of one reader is not the global one of another.
  local_reader <- eval(quote(function(.pieces) function(i) .pieces[[i]]), globalenv())
  short <- list(x[1:50], x[51:100])
  first <- local_reader(short)
  first(1)
  expect_equal(kernel_autocov(list(series_chunks(2, first), reader()), 0)$n, 40100)

  expect_error(
    kernel_autocov(reader(quote(stop("no file")))), "Chunk 6",
    class = "kautocov_error"
  )
  expect_error(
    kernel_autocov(reader(quote(tools::pskill(Sys.getpid(), tools::SIGKILL)))),
    "chunk 6 died",
    class = "kautocov_error_worker"
  )
  expect_length(predict(fit, 0, type = "mean"), 1)
})
