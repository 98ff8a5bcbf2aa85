test_that("print shows the counts and returns its argument invisibly", {
  fit <- kernel_autocov(list(c(1, 2, NA, 4, 5, 6), sin(1:20)), 0:14 %% 3)
  expect_output(shown <- withVisible(print(fit)), "25 observations, 2 runs, 1 missing")
  expect_identical(shown, list(value = fit, visible = FALSE))
  expect_output(print(kernel_acf(lynx, 20, FALSE)), "9 more rows")
  expect_identical(summary(fit)$table, as.data.frame(fit))
})

test_that("a printed bound is rounded up", {
  expect_match(describe_method(3, list(operator = 0.01201)), "0.013 (", fixed = TRUE)
})

test_that("a result without intervals says so", {
  fit <- kernel_acf(lynx, 2, FALSE)
  expect_error(confint(fit), "no confidence intervals", class = "kautocov_error")
})
