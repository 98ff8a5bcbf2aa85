test_that("the path is the estimate from each start of the series", {
  set.seed(1)
  x <- ar1(300, 0.5)
  path <- convergence_path(x, 2, kernel = gaussian_kernel(1), method = "exact", steps = 6)
  whole <- oracle_pairs(x, 2)
  for (i in 1:5) {
    start <- oracle_pairs(x[seq_len(path$n[i] + 2)], 2)
    inner <- function(a, b) oracle_inner(oracle_gaussian, a, b)
    expect_close(path$norm[i]^2, inner(start, start), 1e-9)
    expect_close(
      path$distance[i]^2, inner(start, start) - 2 * inner(start, whole) + inner(whole, whole), 1e-9
    )
  }
  expect_equal(unlist(as.data.frame(path)[6, c(1, 3, 5)]), c(n = 298, distance = 0, radius = 0))
  expect_output(print(path), "estimated")
  expect_plots(path)
})

test_that("the envelope has the corrected constant", {
  set.seed(2)
  x <- markov_chain(3e4)
  top <- eigen(oracle_chain_covariances(chain_matrix, chain_law)$long.run)$values[1]
  estimated <- convergence_path(x, center = FALSE)
  expect_close(estimated$sigma / sqrt(top), 1, 0.15)
  expect_equal(
    estimated$envelope, estimated$sigma * sqrt(2 * log(log(estimated$n)) / estimated$n)
  )
  sigma <- function(model) convergence_path(x[1:200], center = FALSE, mixing = model)$sigma
  expect_gt(sigma(mixing_markov(chain_matrix)), sqrt(top))
  expect_equal(sigma(mixing_iid()), sqrt(1.5))
  expect_close(sigma(mixing_polynomial(2, 0.25)), sqrt(1.5 + pi^2 / 6), 1e-5)
  expect_refusal(sigma(mixing_polynomial(1)), "no finite sum")
})

test_that("a series that shifts has not settled", {
  set.seed(3)
  x <- ar1(3000, 0.5)
  expect_false(convergence_path(x)$persistent)
  late <- seq_along(x) > 2000
  expect_output(print(convergence_path(x + 3 * late)), "not settled")
  # A smaller shift leaves the radius narrow enough to be crossed.
  small <- convergence_path(x + late)
  expect_gt(mean(small$distance > small$radius), 0.1)
})
