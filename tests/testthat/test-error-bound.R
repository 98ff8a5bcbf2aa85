test_that("the exact truths have their reference values", {
  error <- function(a, lag, center) {
    gaussian_truth(a)$error(fixed_fit(sin(1:20), lag, center, method = "exact"), lag)
  }
  expect_close(
    c(error(0.5, 1, FALSE), error(0.5, 1, TRUE), error(0.9, 5, FALSE), error(0.9, 0, TRUE)),
    c(0.146685337, 0.079175450, 0.165336407, 0.128468341), 1e-6
  )
})

test_that("a stated model gives mixing_bound() plus the certificate", {
  set.seed(1)
  model <- mixing_arma(0.5)
  fit <- fixed_fit(ar1(3000, 0.5), c(2, 0), TRUE, delays = 2, rank = 9)
  bound <- error_bound(fit, model, 0.9)
  expect_s3_class(bound, "data.frame")
  expect_equal(bound$lag, c(2, 0))
  expect_equal(
    bound$radius, mixing_bound(fit$n, c(2, 0), model, 0.9, delays = 2) + fit$approx.error
  )
  expect_true(all(bound$guaranteed))
  expect_output(print(bound), "guaranteed, given the stated mixing.*low-rank error")
  expect_identical(class(bound[1, ]), "data.frame")
  expect_equal(bound[, "radius"], bound$radius)
  expect_plots(bound)
})

test_that("guaranteed radii cover the exact truth", {
  set.seed(2)
  truths <- list(
    gaussian_truth(0.9), gaussian_truth(rbind(c(0.6, 0.5), c(-0.3, 0.7))),
    chain_truth(rbind(c(0.98, 0.02), c(0.02, 0.98)))
  )
  for (truth in truths) {
    for (center in c(FALSE, TRUE)) {
      fit <- kernel_autocov(truth$draw(3000), 0:1, center, truth$kernel, rank = 40)
      plain <- error_bound(fit, truth$mixing)$radius
      refined <- error_bound(fit, truth$mixing, refine = TRUE)$radius
      expect_true(all(c(truth$error(fit, 0), truth$error(fit, 1)) < refined))
      expect_equal(refined < plain, rep(!center, 2))
    }
  }
})

test_that("the print names the assumption that fails", {
  fit <- kernel_autocov(treering)
  bound <- error_bound(fit, mixing_arma(stats::ar(treering)))
  expect_false(any(bound$guaranteed))
  expect_output(print(bound), "bandwidth is chosen from the data.*mixing is estimated")
  expect_output(print(error_bound(fit)), "no mixing is stated")
  set.seed(3)
  expect_output(print(error_bound(kernel_autocov(1:500 + rnorm(500)))), "not stationary")
  linear <- kernel_autocov(lh, kernel = linear_kernel())
  expect_refusal(error_bound(linear, mixing_iid()), "unbounded")
  expect_refusal(error_bound(fit, 0.9), "mixing model")
  expect_refusal(error_bound(fit, level = 95), "level")
  expect_refusal(error_bound(fit, method = "moment"), "need a")
  expect_refusal(error_bound(lh), "kernel_autocov")
  expect_refusal(error_bound(), "kernel_autocov")
  expect_refusal(error_bound(kernel_autocov(1:8)), "at least 10")
})

test_that("a custom kernel on categories is multiplied over the delays", {
  set.seed(4)
  x <- markov_chain(2000)
  radius <- function(bound) {
    kernel <- custom_kernel(function(x, y) bound * outer(x, y, "=="), bound)
    error_bound(kernel_autocov(x, 1, kernel = kernel, delays = 2), mixing_mdep(3))$radius
  }
  expect_close(radius(2) / radius(1), 4, 1e-5)
})

test_that("the radius from data covers at about its level", {
  set.seed(5)
  truth <- gaussian_truth(0.8)
  found <- replicate(200, {
    fit <- fixed_fit(truth$draw(1100), center = TRUE)
    c(truth$error(fit, 1), error_bound(fit, level = 0.8)$radius)
  })
  expect_close(mean(found[1, ] <= found[2, ]), 0.8, 0.085)
})

test_that("under the linear kernel the radius is that of a normal interval", {
  set.seed(6)
  found <- replicate(12, {
    fit <- kernel_autocov(1e6 + ar1(3e4, 0.5), 0, kernel = linear_kernel())
    c(error_bound(fit)$radius, error_bound(fit, target = "mean")$radius)
  })
  # The long-run variances of x^2 and of x.
  expect_close(rowMeans(found) / (1.96 * sqrt(c(10 / 3, 3) / 3e4)), c(1, 1), 0.1)
})

test_that("both routes give the Gram matrix of the batch sums", {
  set.seed(7)
  runs <- awkward_runs()
  for (center in c(TRUE, FALSE)) {
    fit <- fixed_fit(runs, 2, center, method = "exact")
    pairs <- oracle_pairs(runs, 2)
    gram <- function(x) (if (center) double_centre else identity)(oracle_gaussian(x))
    for (target in c("operator", "head")) {
      other <- if (target == "head") pairs$head else pairs$tail
      inner <- double_centre(gram(pairs$head) * gram(other))
      for (route in list(grams_from_features, grams_from_moments)) {
        found <- route(fit$input, fit$basis, fit$moments[2], center, target, 9)[[1]]
        batch <- rep(seq_along(found$counts), found$counts)
        expect_close(found$gram, rowsum(t(rowsum(inner, batch)), batch), 1e-6)
      }
    }
  }
})

test_that("cosine sums of white noise are orthonormal under uneven batches", {
  counts <- c(1, 50, 3, 7, 200, 12, 12, 1, 90)
  draws <- long_run_draws(list(gram = diag(counts), counts = counts))
  expect_equal(draws$gram, diag(8))
})

test_that("the radius from data is not random, and takes chunks", {
  set.seed(8)
  x <- replace(ar1(25000, 0.6), 5000:5100, NA)
  fit <- fixed_fit(x, 0:1)
  seed <- .Random.seed
  bound <- error_bound(fit)
  expect_identical(.Random.seed, seed)
  wide <- kernel_autocov(matrix(x[1:900], 300))
  expect_identical(
    withr::with_options(list(kautocov.threads = 1), error_bound(wide)),
    withr::with_options(list(kautocov.threads = 2), error_bound(wide))
  )
  chunked <- fixed_fit(in_chunks(x, c(9000, 16000)), 0:1)
  expect_close(error_bound(chunked)$radius / bound$radius, c(1, 1), 0.15)
  model <- mixing_arma(0.6)
  expect_equal(
    error_bound(chunked, model)$radius - chunked$approx.error,
    mixing_bound(fit$n, 0:1, model, center = FALSE)
  )
  updated <- update(fixed_fit(x[1:500]), x[501:900])
  expect_refusal(error_bound(updated), "not in memory|no old rows")
  expect_true(error_bound(updated, model)$guaranteed)
})

test_that("confint() is the norm plus or minus the radius, clipped at 0", {
  fit <- kernel_autocov(treering, c(0, 1, 200))
  radius <- error_bound(fit, level = 0.9)$radius
  interval <- confint(fit, level = 0.9)
  expect_equal(interval[, "95 %"], hs_norm(fit) + radius)
  expect_equal(interval[, "5 %"], c((hs_norm(fit) - radius)[1:2], "200" = 0))
  expect_equal(confint(fit, 1, 0.9), interval[2, , drop = FALSE])
  expect_message(confint(fit, mixing = mixing_iid()), "Not guaranteed")
  expect_refusal(confint(fit, 7), "no lag 7")
})

test_that("radii and intervals cover zero when rare events have not met", {
  x <- factor(replace(numeric(2000), round(100 * (1:20) - 50 * sin(1:20)^2), 1))
  bound <- error_bound(kernel_autocov(x, lag = 1))
  expect_gt(bound$radius, bound$norm)
  expect_identical(unname(confint(kernel_koopman(x))[1, 1]), 0)
})
