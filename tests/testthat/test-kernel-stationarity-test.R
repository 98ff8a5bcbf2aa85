change_test <- function(x, ...) kernel_stationarity_test(x, replicates = 199, ...)

test_that("the Nile changes in 1898", {
  set.seed(1)
  test <- change_test(Nile)
  expect_s3_class(test, "htest")
  expect_equal(test$estimate, c("change time" = 1898))
  expect_equal(test$p.value, 0.01)
  expect_output(print(summary(test)), "Change: 1898")
  expect_equal(max(as.data.frame(test)$distribution), test$statistic[["CUSUM"]])
})

test_that("under the linear kernel the change is the least-squares one, and the path the CUSUM", {
  set.seed(2)
  for (n in c(300, 30000)) {
    x <- rnorm(n) + (seq_len(n) > 0.3 * n)
    test <- change_test(x, 0, kernel = linear_kernel())
    k <- seq_len(n - 1)
    sums <- cumsum(x - mean(x))
    expect_equal(test$row, which.max(sums[k]^2 / k / (n - k)))
    expect_equal(cor(test$table$distribution, abs(sums[test$table$row])), 1)
  }
})

test_that("a change of dependence alone is found by the products", {
  set.seed(3)
  test <- change_test(c(ar1(300, 0.6), ar1(300, -0.6)))
  expect_equal(test$p.values[["dependence"]], 0.005)
  expect_lt(abs(test$estimate - 300), 20)
})

test_that("huge steps, steps without noise and long random walks are rejected", {
  set.seed(4)
  step <- rep(0:1, c(130, 70))
  for (x in list(1000 * step + rnorm(200), step, factor(step))) {
    test <- change_test(x)
    expect_equal(c(test$p.value, test$row), c(0.01, 130))
  }
  expect_lte(change_test(cumsum(rnorm(2e4)))$p.value, 0.05)
})

test_that("trends are rejected, and their sums cross the critical height", {
  set.seed(7)
  lines <- list(1:30, 1:100 + rnorm(100), 1:100 / 10 + rnorm(100), (-50:50)^2)
  for (x in c(lines, list(AirPassengers, JohnsonJohnson, airmiles))) {
    test <- kernel_stationarity_test(x)
    expect_lte(test$p.value, 0.05)
    expect_gt(max(test$table$distribution), test$critical[["distribution"]])
  }
})

test_that("most random walks of 500 steps are rejected", {
  set.seed(8)
  expect_gte(sum(replicate(20, change_test(cumsum(rnorm(500)))$p.value) <= 0.05), 12)
})

test_that("cycles and short memory do not pass for a trend", {
  set.seed(9)
  for (x in list(nottem, sunspot.year, lh, LakeHuron)) expect_gt(change_test(x)$p.value, 0.05)
  expect_lte(sum(replicate(40, change_test(ar1(100, 0.5))$p.value) <= 0.05), 6)
})

test_that("the four statistics are those of their definitions", {
  set.seed(10)
  sums <- without_means(matrix(rnorm(60), 20) + 4 * (1:20 %in% 6:12))
  totals <- apply(sums, 2, cumsum)
  lengths <- sqrt(rowSums(totals^2))
  deviation <- function(inside) {
    left <- stats::lm(sums ~ inside)$residuals
    memory <- min(max(sum(left[-1, ] * left[-20, ]) / sum(left^2), -0.5), 0.7)
    sqrt(sum(left^2) * (1 + memory) / (1 - memory))
  }
  change <- 1 + which.max(lengths[2:18]^2 / (2:18 * 18:2))
  expect_equal(cpp_cusum(sums, 0.7)$statistics, c(
    max(lengths) / deviation(1:20 <= change), max(dist(totals)) / deviation(1:20 %in% 6:12),
    c(max(lengths), max(dist(totals))) / sqrt(sum(diff(sums)^2))
  ))
})

test_that("a change that is undone is found, and dated at one of its ends", {
  set.seed(11)
  for (case in list(c(150, 51, 100), c(500, 226, 275), c(5000, 4901, 5000))) {
    test <- change_test(rnorm(case[1]) + 5 * (seq_len(case[1]) %in% case[2]:case[3]))
    expect_lte(test$p.value, 0.05)
    expect_lt(min(abs(test$row - c(case[2] - 1, case[3]))), 10)
  }
})

test_that("one or two rare events are no change, wherever they fall", {
  set.seed(13)
  for (rows in list(1, 100, c(2, 8), c(48, 53))) {
    expect_gt(change_test(replace(numeric(100), rows, 1))$p.value, 0.05)
  }
  expect_lte(change_test(rpois(500, rep(c(0.01, 0.3), each = 250)))$p.value, 0.05)
})

test_that("unrelated categories do not hide a change in the numbers", {
  set.seed(12)
  frame <- data.frame(
    x = rnorm(200) + 1.2 * (1:200 > 100), flag = runif(200) < 0.3, class = gl(3, 1, 200)
  )
  frame$class <- sample(frame$class)
  expect_lte(change_test(frame)$p.value, 0.05)
})

test_that("persistent stationary series are rarely rejected", {
  set.seed(5)
  p <- replicate(60, kernel_stationarity_test(ar1(500, 0.9), replicates = 39)$p.value)
  expect_lte(sum(p <= 0.05), 8)
})

test_that("the change is dated in the series' index, across gaps and runs", {
  set.seed(6)
  frame <- data.frame(day = as.Date("2020-01-01") + 0:199, y = rnorm(200) + 9 * (0:199 >= 60))
  test <- change_test(frame[-(20:25), ], method = "exact")
  expect_equal(unname(test$estimate), as.Date("2020-02-29"))
  runs <- change_test(list(rnorm(50), frame$y))
  expect_equal(c(runs$run, runs$row), c(2, 60))
  mark <- function(test) utils::tail(plot_panels(test)[[1]]$layers, 1)[[1]]$x
  expect_equal(mark(test), as.Date("2020-02-29"))
  expect_equal(mark(runs), 110)
})

test_that("short series and long lags are refused", {
  expect_error(kernel_stationarity_test(sin(1:20)), "at least 24", class = "kautocov_error")
  expect_error(kernel_stationarity_test(Nile, 101), "0 to 100", class = "kautocov_error")
})
