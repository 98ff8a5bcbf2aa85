test_that("states, their number and their transitions are recovered", {
  set.seed(1)
  truth <- sticky_states(6000, 3, 0.02)
  wells <- rbind(c(-1, 0), c(1, 0), c(0, 1.5))
  x <- ts(wells[truth, ] + rnorm(12000, sd = 0.2), start = 1900)
  x[10, 1] <- NA
  fit <- kernel_koopman(x)
  seed <- .Random.seed
  found <- metastable_states(fit)
  expect_identical(.Random.seed, seed)
  expect_equal(found$k, 3)
  labels <- predict(found, wells)
  expect_gt(mean(labels[truth] == found$states, na.rm = TRUE), 0.995)
  expect_close(as.matrix(found$centers)[labels, ], wells, 0.03)
  expect_close(as.data.frame(found)$persistence, rep(0.98, 3), 0.012)
  expect_equal(tsp(found$states), tsp(x))
  expect_equal(which(is.na(found$states)), 10)
  expect_equal(max.col(found$membership), as.vector(found$states))
  expect_equal(predict(found, type = "membership"), found$membership)
  expect_false(is.unsorted(-found$share))
  expect_output(print(found), "Metastable")
})

test_that("a rare state is found, and centres suit angles and categories", {
  set.seed(2)
  rare <- 1:8000 %% 1000 < 25
  angles <- (pi * (1 - rare) + rnorm(8000, sd = 0.3) + pi) %% (2 * pi) - pi
  found <- metastable_states(kernel_tica(angles, kernel = periodic_kernel(), center = FALSE), 2)
  expect_equal(found$states, 1 + rare)
  expect_close(abs(found$centers$x), c(pi, 0), 0.1)

  fit <- kernel_tica(list(factor(rep("a", 30)), factor(rep("b", 20))))
  apart <- metastable_states(fit, 2)
  expect_equal(apart$centers$x, c("a", "b"))
  expect_equal(unname(apart$transition), diag(2))
  expect_error(metastable_states(fit, 3), "only 2 states")
  expect_error(metastable_states(fit, 1), class = "kautocov_error_argument")
})
