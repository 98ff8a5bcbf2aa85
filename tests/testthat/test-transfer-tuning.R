test_that("held-out pairs share no row with training pairs, and lie apart from them", {
  for (rows in c(20, 57, 300, 40000)) {
    for (reach in c(1, 4, 60)) {
      plan <- fold_plan(rows, reach)
      if (is.null(plan)) {
        expect_lt(rows, 8 * (reach + 1))
        next
      }
      fold <- rep(plan$fold, diff(plan$breaks))
      expect_length(fold, rows)
      expect_setequal(fold, 0:4)
      heads <- which(fold > 0)
      expect_gt(min(diff(heads)[diff(fold[heads]) != 0]), reach + 1)
    }
  }
})

test_that("held-out products match a plain computation", {
  set.seed(1)
  model <- list(type = "vamp", center = TRUE)
  pencils <- replicate(2, simplify = FALSE, {
    x <- linear_system(200, matrix(runif(25, -0.2, 0.3), 5))
    transfer_pencil(kernel_autocov(x, 1, kernel = linear_kernel())$moments[[2]], model)
  })
  train <- pencils[[1]]
  test <- pencils[[2]]
  axes <- eigen(train$head)
  map <- axes$vectors %*% diag(1 / sqrt(axes$values + 0.5))
  shrunk <- svd(t(map) %*% train$cross %*% map, 3, 3)
  white <- function(f, cov) f %*% solve(chol(t(f) %*% cov %*% f))
  u <- white(map %*% shrunk$u, train$head)
  v <- white(map %*% shrunk$v, train$tail)
  again <- svd(t(u) %*% train$cross %*% v)
  u <- u %*% again$u
  v <- v %*% again$v
  expected <- c(
    diag(t(u) %*% test$cross %*% v), diag(t(u) %*% test$head %*% u), diag(t(v) %*% test$tail %*% v)
  )
  for_each_path(function() {
    products <- cpp_held_out_products(train, test, axes, c(0, 0.5), 2:3, engine_context())
    expect_equal(products[, 4], expected)
  })
})

test_that("many wells get a narrower kernel and more modes than one", {
  set.seed(2)
  smooth <- kernel_tica(ar1(10000, 0.9))
  states <- sticky_states(10000, 8, 0.02)
  wells <- kernel_tica(states + rnorm(10000, sd = 0.1))
  factor <- function(fit) fit$tuning$factor[fit$tuning$chosen]
  expect_lt(factor(wells), factor(smooth))
  counts <- table(states[-1], states[-10000])
  counts <- counts + t(counts)
  expected <- eigen(counts / rowSums(counts))$values[-1]
  expect_close(wells$values, expected, 0.005)
  expect_equal(kernel_tica(as.factor(states))$values, expected)
})

test_that("what the user gives is used as given", {
  set.seed(3)
  x <- ar1(500, 0.7)
  fit <- kernel_koopman(x, ridge = 0.02, kernel = gaussian_kernel(0.7))
  expect_equal(c(fit$ridge, fit$kernel$bandwidth), c(0.02, 0.7))
  tuned <- kernel_koopman(x)
  expect_equal(kernel_koopman(x, kernel = tuned$kernel)$kernel$bandwidth, tuned$kernel$bandwidth)
})
