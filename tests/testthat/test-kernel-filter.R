test_that("a linear Gaussian model gives the Kalman filter, also through gaps", {
  set.seed(1)
  training <- noisy_ar1(1500)
  training$state[sample(1500, 50)] <- NA
  training$seen[sample(1500, 150)] <- NA
  fit <- kernel_filter(training$state, training$seen)
  test <- noisy_ar1(2000)
  test$seen[c(1, 50:70, sample(2000, 100))] <- NA
  truth <- kalman_ar1(test$seen)
  made <- predict(fit, test$seen, level = 0.8)
  best <- root_mean_square(truth$mean - test$state)
  expect_lt(root_mean_square(made$fit - test$state), 1.03 * best)
  expect_close(made$se.fit / truth$sd, rep(1, 2000), 0.15)
  expect_close(mean(test$state > made$lower & test$state < made$upper), 0.8, 0.05)
})

test_that("a long series is tuned on an excerpt, unless its pairs are few", {
  set.seed(13)
  data <- noisy_ar1(20000)
  exact <- kalman_ar1(data$seen)$mean
  expect_close(fitted(kernel_filter(data$state, data$seen)), exact, 0.1)
  fit <- kernel_filter(replace(data$state, -(1001:2000), NA), data$seen)
  expect_lt(root_mean_square(fitted(fit) - exact), 0.1)
})

test_that("a sharp sensor of a wandering state is followed far from the training range", {
  set.seed(2)
  state <- cumsum(rnorm(500))
  fit <- kernel_filter(state, state + rnorm(500, sd = 0.05))
  expect_setequal(fit$candidates$belief, "gaussian")
  far <- 200 + cumsum(rnorm(100))
  expect_close(predict(fit, far + rnorm(100, sd = 0.05)), far, 0.4)
})

test_that("nonlinear and non-Gaussian models come near the exact filter", {
  set.seed(3)
  models <- list(
    list(
      drift = function(x) 2 * sin(1.5 * x), sd = 0.4,
      observe = function(x) rnorm(length(x), x, 0.8), density = function(y, x) dnorm(y, x, 0.8)
    ),
    list(
      drift = function(x) 0.95 * x, sd = 0.35,
      observe = function(x) rnorm(length(x), 0, exp(x / 2)),
      density = function(y, x) dnorm(y, 0, exp(x / 2))
    ),
    list(
      drift = function(x) 0.9 * x, sd = 0.5, observe = function(x) factor(rnorm(length(x), x) > 0),
      density = function(y, x) pnorm(ifelse(y == "TRUE", x, -x))
    )
  )
  for (model in models) {
    state <- recursion(1600, model$drift, model$sd)
    seen <- model$observe(state)
    new <- 801:1600
    fit <- kernel_filter(state[-new], seen[-new])
    made <- predict(fit, seen[new], level = 0.9)
    grid <- seq(-5, 5, 0.1)
    exact <- grid_filter(as.vector(seen[new]), grid, model$drift, model$sd, model$density)
    expect_lt(root_mean_square(made$fit - state[new]), 1.15 * root_mean_square(exact - state[new]))
    expect_close(mean(state[new] >= made$lower & state[new] <= made$upper), 0.9, 0.07)
  }
})

test_that("a hidden column is inferred, and `delays` supplies a hidden past", {
  set.seed(4)
  x <- as.numeric(arima.sim(list(ar = c(1.6, -0.9)), 1401))
  states <- cbind(now = x[-1], before = x[-1401])
  seen <- x[-1] + rnorm(1400, sd = 3)
  new <- 601:1400
  model <- makeARIMA(c(1.6, -0.9), numeric(), numeric())
  model$h <- 9
  exact <- root_mean_square(KalmanRun(seen[new], model)$states[, 1] - states[new, 1])
  both <- predict(kernel_filter(states[-new, ], seen[-new]), seen[new])
  expect_identical(colnames(both), c("now", "before"))
  expect_lt(root_mean_square(both[, 1] - states[new, 1]), 1.05 * exact)
  fit <- kernel_filter(states[-new, 1], seen[-new], delays = 2)
  expect_lt(root_mean_square(predict(fit, seen[new]) - states[new, 1]), 1.05 * exact)
})

test_that("categorical states and observations give the forward recursion of their counts", {
  set.seed(5)
  state <- markov_chain(3000)
  seen <- factor(letters[ifelse(runif(3000) < 0.7, state, sample(3, 3000, TRUE))])
  fit <- kernel_filter(state, seen)
  emission <- prop.table(table(seen, state), 2)
  transition <- prop.table(table(state[-3000], state[-1]), 1)
  exact <- forward_laws(unclass(emission[seen[1:200], ]), transition, tabulate(state))
  probabilities <- predict(fit, seen[1:200], type = "prob")
  expect_identical(colnames(probabilities), levels(state))
  expect_close(probabilities, exact, 0.005)
  expect_identical(predict(fit, seen[1:200]), factor(max.col(probabilities), 1:3))
  # A level that training never saw says nothing.
  expect_close(
    predict(fit, factor(c("a", "z")), type = "prob"),
    predict(fit, factor(c("a", NA)), type = "prob"), 1e-12
  )
  expect_gt(as.data.frame(fit)$accuracy, 0.75)
})

test_that("regimes are told apart by the mean and by the spread of a number", {
  set.seed(6)
  state <- markov_chain(2000)
  means <- c(0, 0, 3)
  sds <- c(0.5, 2, 1)
  seen <- rnorm(2000, means[state], sds[state])
  likelihoods <- outer(seen[1:500], 1:3, function(y, j) dnorm(y, means[j], sds[j]))
  exact <- forward_laws(likelihoods, chain_matrix, chain_law)
  fit <- kernel_filter(state[-(1:500)], seen[-(1:500)])
  expect_lt(mean(abs(predict(fit, seen[1:500], type = "prob") - exact)), 0.03)
})

test_that("angles are estimated on the circle", {
  set.seed(7)
  angle <- cumsum(rnorm(1200, 0.2, 0.3)) %% (2 * pi)
  seen <- cbind(cos(angle), sin(angle)) + rnorm(2400, sd = 0.5)
  fit <- kernel_filter(angle[1:800], seen[1:800, ], list(periodic_kernel(), NULL))
  made <- predict(fit, seen[-(1:800), ], level = 0.9)
  error <- (angle[-(1:800)] - made$fit + pi) %% (2 * pi) - pi
  # One observation alone errs by about 0.6.
  expect_lt(root_mean_square(error), 0.42)
  expect_close(mean(abs(error) < made$upper - made$fit), 0.9, 0.07)
  expect_lte(max(abs(residuals(fit))), pi)
})

test_that("a state may mix numbers and categories, and observations may be objects", {
  set.seed(8)
  regime <- factor(rep(c("low", "high"), each = 25, times = 10))
  size <- ar1(500, 0.8) + 4 * (regime == "high")
  fit <- kernel_filter(data.frame(size, regime), size + rnorm(500))
  made <- predict(fit, data.frame(day = as.Date("2020-01-01") + 0:499, y = size + rnorm(500)))
  expect_named(made, c("day", "size", "regime"))
  expect_gt(mean(made$regime == regime), 0.9)
  expect_lt(root_mean_square(made$size - size), 0.85)
  expect_identical(predict(fit, ts(c(0, 0, 5, 5)))$regime, regime[c(1, 1, 26, 26)])

  words <- I(lapply(rpois(500, ifelse(regime == "low", 2, 9)), strrep, x = "a"))
  by_length <- custom_kernel(function(x, y) {
    exp(-outer(nchar(unlist(x)), nchar(unlist(y)), "-")^2 / 8)
  })
  fit <- kernel_filter(regime, words, list(NULL, by_length))
  expect_gt(mean(fitted(fit) == regime), 0.93)
})

test_that("outliers in training and in new observations do little harm", {
  set.seed(9)
  spoil <- function(seen) {
    hit <- seq(20, length(seen), by = 25)
    replace(seen, hit, sample(c(-1e6, -30, 15, 1e3), length(hit), TRUE))
  }
  training <- noisy_ar1(600)
  test <- noisy_ar1(1000)
  exact <- root_mean_square(kalman_ar1(test$seen)$mean - test$state)
  for (seen in list(training$seen, spoil(training$seen))) {
    fit <- kernel_filter(training$state, seen)
    expect_lt(root_mean_square(predict(fit, spoil(test$seen)) - test$state), 1.1 * exact)
  }
  # A lasting jump is no outlier, and the filter comes back from any.
  expect_gt(predict(fit, rep(c(0, 8), each = 10))[20], 4)
  expect_lt(abs(predict(fit, rep(c(0, 1e300, 0), each = 20))[60]), 0.5)
})

test_that("units, origins, threads and the seed do not matter", {
  set.seed(10)
  data <- noisy_ar1(300)
  seed <- .Random.seed
  plain <- fitted(kernel_filter(data$state, data$seen))
  expect_identical(.Random.seed, seed)
  moved <- fitted(kernel_filter(1e-6 * data$state + 1, 1e5 * data$seen - 1e9))
  expect_close(1e6 * (moved - 1), plain, 1e-4)
  withr::local_options(kautocov.threads = 1)
  expect_identical(fitted(kernel_filter(data$state, data$seen)), plain)
})

test_that("given kernels, ranks and methods are used", {
  set.seed(11)
  state <- recursion(200, function(x) 2 * sin(1.5 * x), 0.4)
  seen <- state + rnorm(200, sd = 0.8)
  exact <- kernel_filter(state, seen, gaussian_kernel(1), method = "exact")
  expect_match(describe(exact)$lines[["Dynamics"]], "bandwidth 1)", fixed = TRUE)
  bend <- function(fit) {
    points <- newdata_input(fit$states, c(0, 1, 2))
    sum(c(1, -2, 1) * function_values(points, fit$model$dynamics$mean))
  }
  expect_close(bend(exact), 2 * sin(3) - 4 * sin(1.5), 0.5)
  expect_close(bend(kernel_filter(state, seen, linear_kernel())), 0, 1e-8)
  small <- kernel_filter(state, seen, rank = 6)
  expect_lte(basis_rank(small$model$dynamics$mean$terms[[1]]$space$basis), 6)
})

test_that("input that cannot train a filter is refused with its cause", {
  set.seed(12)
  x <- rnorm(100)
  refused <- function(call, message) expect_error(call, message, class = "kautocov_error")
  refused(kernel_filter(x), "`observations` is missing")
  refused(kernel_filter(x, x[-1]), "cannot be aligned")
  refused(kernel_filter(x[1:20], x[1:20]), "20 rows")
  refused(kernel_filter(replace(x, c(TRUE, FALSE), NA), x), "0 pairs")
  refused(kernel_filter(rep(1, 100), x), "constant")
  refused(kernel_filter(cbind(x, x), x, list(gaussian_kernel(columns = 1), NULL)), "leaves out")
  refused(kernel_filter(matrix(rnorm(10100), 100), x), "limit of 100")
  refused(kernel_filter(factor(rep(1:501, 2)), rnorm(1002)), "limit of 500")
  refused(kernel_filter(x, 1e200 * x), "Rescale")
  refused(kernel_filter(x, x, rank = 2000), "rank")
  refused(kernel_filter(x, x, dellays = 2), "Unknown argument")
  constant <- custom_kernel(function(x, y) matrix(1, length(x), length(y)))
  refused(kernel_filter(I(as.list(x)), x, list(constant, NULL)), "objects")
})

test_that("a spike among the training states is named and left out", {
  set.seed(1)
  states <- ar1(400, 0.9)
  seen <- states + rnorm(400, sd = 0.3)
  expect_message(fit <- kernel_filter(replace(states, 100, 999), seen), "position 100")
  expect_lt(sqrt(mean((predict(fit, seen) - states)^2)), 0.3)
})
