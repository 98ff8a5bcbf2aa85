test_that("the spectra of a chain are near the exact ones", {
  set.seed(1)
  exact <- lapply(oracle_chain_covariances(chain_matrix, chain_law), function(x) eigen(x)$values)
  expect_close(exact$gamma[1:3], c(0.2462849660, 0.1778499729, 0.1232997446), 1e-9)
  spectrum <- error_spectrum(kernel_autocov(markov_chain(1.2e5), center = FALSE))
  expect_close(spectrum$gamma, exact$gamma[1:8], 0.005)
  expect_close(spectrum$long.run[1:3] / exact$long.run[1:3], rep(1, 3), 0.3)
  expect_close(spectrum$effective.n / 1.2e5 * sum(exact$long.run) / sum(exact$gamma), 1, 0.15)
  expect_output(print(spectrum), "independent pairs")
  expect_plots(spectrum)
})

test_that("Gamma has the eigenvalues of the centred Gram matrix of the pairs", {
  set.seed(2)
  runs <- awkward_runs()
  pairs <- oracle_pairs(runs, 1)
  inner <- double_centre(oracle_gaussian(pairs$head)) * double_centre(oracle_gaussian(pairs$tail))
  spectrum <- error_spectrum(fixed_fit(runs, center = TRUE, method = "exact"))
  expect_close(spectrum$gamma[1:20], eigen(double_centre(inner))$values[1:20] / nrow(inner), 1e-8)
})

test_that("the AR(1) has its known trace and norm of Gamma", {
  set.seed(3)
  x <- ar1(2e4, 0.5)
  found <- vapply(c(FALSE, TRUE), function(center) {
    spectrum <- error_spectrum(fixed_fit(x, center = center))
    c(spectrum$trace[["gamma"]], sqrt(sum(spectrum$gamma^2)))
  }, numeric(2))
  expect_close(found, c(0.646447, 0.254349, 0.18678, 0.07377), 0.01)
})
