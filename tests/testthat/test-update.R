test_that("updates of any sizes give the fit to all the data", {
  set.seed(1)
  x <- ar1(900, 0.7)
  x[c(299, 302, 500)] <- NA
  for (delays in c(1, 3)) {
    fit <- kernel_autocov(x[1:300], c(0, 1, 7), delays = delays)
    for (rows in list(301, 302:304, 305:600)) fit <- update(fit, x[rows])
    fit <- update(fit, in_chunks(x[601:900], c(2, 298)))
    expect_same_operators(
      fit, kernel_autocov(x, c(0, 1, 7), kernel = fit$kernel, delays = delays)
    )
  }
})

test_that("the certificate holds when new data leave the old range", {
  set.seed(2)
  x <- matrix(c(ar1(150, 0.5), ar1(150, 0.9) + 2.5))
  for (center in c(TRUE, FALSE)) {
    for (tol in c(0.3, 1e-4)) {
      old <- kernel_autocov(x[1:150], 1, center, gaussian_kernel(1), tol = tol)
      fit <- update(old, x[151:300])
      exact <- kernel_autocov(x, 1, center, gaussian_kernel(1), method = "exact")
      expect_gt(fit$rank, old$rank)
      expect_lte(hs_distance(fit, exact), fit$approx.error)
      expect_lt(fit$approx.error, 2 * tol)
    }
  }
})

test_that("new levels and the linear kernel stay exact", {
  states <- factor(c("a", "b", "a", "a", "b", "c", "a", "c"))
  fit <- update(kernel_autocov(droplevels(states[1:5])), states[6:8])
  expect_equal(as.matrix(fit), as.matrix(kernel_autocov(states)))
  x <- cbind(mdeaths, fdeaths) + 1e9
  linear <- function(x) kernel_autocov(x, 2, kernel = linear_kernel())
  fit <- update(linear(window(x, end = c(1976, 12))), window(x, 1977))
  expect_equal(as.matrix(fit), as.matrix(linear(x)))
})

test_that("times and lists decide which pairs straddle the join", {
  fit <- kernel_autocov(window(Nile, end = 1920), c(1, 5))
  gappy <- Nile
  window(gappy, 1921, 1923) <- NA
  expect_equal(update(fit, window(Nile, 1924))$n, kernel_autocov(gappy, c(1, 5))$n)
  expect_equal(update(fit, list(1:10, 1:20))$n, fit$n + c(28, 20))
  expect_error(update(fit, window(Nile, 1900)), "starts at 1900", class = "kautocov_error")
  expect_error(update(fit, ldeaths), "time step", class = "kautocov_error")
})

test_that("an updated fit holds no old rows, and says so", {
  set.seed(3)
  fit <- update(kernel_autocov(rnorm(2e4)), rnorm(2e4))
  expect_lt(object.size(fit), 1e5)
  expect_error(predict(fit), "update()", fixed = TRUE, class = "kautocov_error")
  expect_equal(dim(predict(fit, 1:3)), c(3, fit$rank))
  expect_error(update(fit), "newdata", class = "kautocov_error")
})

test_that("a fit of chunks goes on without them, and a list of chunks is a new run", {
  set.seed(11)
  x <- ar1(300, 0.5)
  pieces <- split(x[1:200], rep(1:2, each = 100))
  kernel <- gaussian_kernel(1)
  fit <- kernel_autocov(series_chunks(2, function(i) pieces[[i]]), kernel = kernel)
  pieces <- NULL
  expect_same_operators(update(fit, x[201:300]), kernel_autocov(x, kernel = kernel))
  expect_equal(update(fit, list(in_chunks(x[201:300], c(50, 50))))$n, c(300, 298))
})

test_that("an updated PCA gains the components that were asked for, and can be used", {
  set.seed(12)
  x <- factor(c(sample(2, 200, TRUE), sample(5, 200, TRUE)))
  fit <- update(suppressMessages(kernel_pca(x[1:200], 3)), x[201:400])
  expect_equal(fit$values, kernel_pca(x, 3)$values)
  expect_length(plot_panels(fit), 1)
  y <- ar1(400, 0.5)
  fit <- update(kernel_pca(y[1:200], 8, gaussian_kernel(1)), y[201:400])
  expect_close(preimage(fit, c(-1, 0.3, 1)), c(-1, 0.3, 1), 0.02)
})

test_that("only the last key can be continued, and new keys are new runs", {
  skip_if_not_installed("tsibble")
  set.seed(1)
  panel <- function(keys, times) {
    frame <- expand.grid(t = times, key = keys, stringsAsFactors = FALSE)
    tsibble::as_tsibble(cbind(frame, x = rnorm(nrow(frame))), key = "key", index = "t")
  }
  fit <- kernel_autocov(panel(c("a", "b"), 1:20), 1)
  expect_equal(unname(update(fit, panel("b", 21:25))$n), 43)
  more <- update(fit, panel("c", 21:25))
  expect_equal(unname(more$n), 42)
  listed <- update(fit, list(panel("a", 1:20)))
  expect_equal(update(listed, panel("c", 21:25))$input$series$runs, c(20, 20, 20, 5))
  for (keys in list("a", "b", c("c", "d"))) {
    expect_error(update(more, panel(keys, 26:30)), "has the key", class = "kautocov_error")
  }
})

test_that("a ts that starts at 1 has times if the next piece does not start there", {
  set.seed(1)
  x <- ts(rnorm(60))
  fit <- kernel_autocov(window(x, end = 30), 1)
  expect_error(update(fit, window(x, 21)), "starts at 21", class = "kautocov_error")
  expect_equal(unname(update(fit, window(x, 41))$n), 29 + 19)
  again <- update(fit, ts(x[31:40]))
  expect_equal(unname(update(again, window(x, 41))$n), 59)
})

test_that("a column that starts to vary is named", {
  set.seed(1)
  x <- cbind(a = rnorm(60), b = c(numeric(30), rnorm(30)))
  expect_message(update(kernel_autocov(x[1:30, ]), x[31:60, ]), "ignores column `b`")
})
