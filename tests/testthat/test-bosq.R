test_that("the three terms have their reference values", {
  terms <- function(n, radius, nu, q, delta, c, alpha, tail) {
    found <- bosq_probability(
      radius, n, 0, mixing_custom(alpha), c * gaussian_kernel(1), tail, nu, q, delta
    )
    unlist(found[c("exponential", "mixing", "truncation", "probability")], use.names = FALSE)
  }
  expect_equal(
    terms(1e6, 1, 5, 2000, 0.5, 1, 1e-8, 0.01),
    c(0.03860908272, 0.01128199411, 0.02, 0.06989107683)
  )
  expect_equal(
    terms(2e5, 1.5, 14, 3000, 0.35, 1, asin(0.5^32) / (2 * pi), 0.03),
    c(0.003125455973, 0.000173754352, 0.0380952381, 0.04139444842)
  )
  expect_equal(1e9 * terms(1e4, 2, 2, 100, 0.1, 0.5, 0, 0), c(1, 0, 0, 1) * 1.353518338)
  expect_equal(terms(100, 0.5, 1, 50, 0.5, 2, 0.25, 0.3), c(3.8093792, 1870.299928, 2.4, 1))
})

test_that("the optimised radius matches its table, and inverts the probability", {
  known <- list(c(4.30, 2.99, 1.68, 0.798), c(6.48, 3.63, 2.36, 1.21))
  for (i in 1:2) {
    model <- mixing_arma(c(0.5, 0.9)[i])
    expect_message(
      radii <- mixing_bound(10^(3:6), 1, model, center = FALSE, method = "bosq"), "vacuous"
    )
    expect_close(radii / known[[i]], rep(1, 4), 0.01)
    expect_close(bosq_probability(radii[4], 1e6, 1, model)$probability, 0.05, 1e-5)
  }
  sizes <- sample_size(c(2, sqrt(2), 0.1), 1, mixing_arma(0.5), center = FALSE, method = "bosq")
  expect_equal(signif(sizes, 2), c(5.4e4, 1.8e5, 2.4e8))
})

test_that("models give the exact eigenvalue tail", {
  tail <- function(model, kernel = gaussian_kernel(1), nu = c(1, 5, 10, 20), ...) {
    vapply(nu, function(nu) {
      found <- bosq_probability(1, 100, 1, model, kernel, nu = nu, q = 1, delta = 0.5, ...)
      found$truncation / 2
    }, 0)
  }
  half <- c(0.465162, 0.153913, 0.0532814, 0.0111887)
  expect_close(tail(mixing_arma(0.5)), half, 1e-6)
  expect_close(tail(mixing_arma(0.9)), c(0.354381, 0.073280, 0.0187883, 0.00228059), 1e-6)
  expect_close(tail(mixing_arma(0.5, sd = 3), gaussian_kernel(3)), half, 1e-6)
  expect_close(tail(mixing_var(0.5, 0.75), 2 * gaussian_kernel(1)), 4 * half, 4e-6)
  chain <- mixing_markov(chain_matrix)
  expect_close(-diff(tail(chain, delta_kernel(), 1:3)), c(0.1778499729, 0.1232997446), 1e-9)
  expect_equal(tail(chain, nu = 7:8), c(1, 0))
  expect_equal(tail(chain, nu = 25:26, delays = 2), c(1, 0))
  expect_message(expect_equal(tail(mixing_iid(), nu = 9), 1), "do not fix")

  set.seed(1)
  fit <- fixed_fit(ar1(1e4, 0.5))
  for (estimate in list(fit, error_spectrum(fit))) {
    expect_message(found <- tail(mixing_iid(), nu = 5, tail = estimate), "tail is estimated")
    expect_close(found, half[2], 0.01)
  }
  expect_refusal(tail(chain, tail = error_spectrum(fixed_fit(lh, center = TRUE))), "uncentred")
})

test_that("a fit takes its tail from the data unless the model fixes it", {
  set.seed(2)
  fit <- fixed_fit(ar1(2000, 0.5))
  bound <- function(model) suppressMessages(error_bound(fit, model, method = "bosq"))
  stated <- bound(mixing_arma(0.5, sd = 1))
  estimated <- bound(mixing_arma(0.5))
  expect_equal(c(stated$guaranteed, estimated$guaranteed), c(TRUE, FALSE))
  expect_close(estimated$radius / stated$radius, 1, 0.05)
})

test_that("Theorem 22 is refused where it says nothing", {
  bosq <- function(...) mixing_bound(1e6, 1, ..., method = "bosq")
  expect_refusal(bosq(mixing_custom(0.1), tail = 0), "too slow")
  expect_refusal(bosq(mixing_iid(), target = "mean"), "not the mean")
  expect_refusal(bosq_probability(1, 10, 1, mixing_iid(), q = 6), "at most")
  expect_refusal(error_bound(fixed_fit(presidents), mixing_iid(), method = "bosq"), "gaps")
})
