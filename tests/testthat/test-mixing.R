test_that("stated models give their formulas, under the caps", {
  at <- function(model, lag) as.list(as.data.frame(model, lag = lag)[-1])
  expect_equal(at(mixing_iid(), 1), list(alpha = 0, beta = 0, rho = 0))
  expect_equal(at(mixing_mdep(2), 3:2), list(alpha = c(0, 0.25), beta = 0:1, rho = 0:1))
  expect_equal(
    at(mixing_geometric(0.5, 3), c(1, 5)),
    list(alpha = c(0.25, 3 / 32), beta = c(1, 1), rho = c(1, 1))
  )
  expect_equal(
    at(mixing_polynomial(2, type = "beta"), 10), list(alpha = 0.005, beta = 0.01, rho = 1)
  )
  expect_equal(
    at(mixing_custom(rho = c(0.4, 0.6, 0.2)), c(2, 9)),
    list(alpha = c(0.1, 0.05), beta = c(1, 1), rho = c(0.4, 0.2))
  )
})

test_that("a custom function need not be vectorised", {
  geometric <- mixing_bound(500, 1, mixing_geometric(0.5))
  expect_equal(mixing_bound(500, 1, mixing_custom(function(j) min(0.25, 0.5^j))), geometric)
  branching <- mixing_custom(function(j) if (j < 2) 0.25 else 0.5^j)
  expect_equal(mixing_bound(500, 1, branching), geometric)
})

test_that("the Gaussian AR(1) has its known coefficients", {
  first <- do.call(rbind, lapply(c(0.1, -0.5, 0.9), function(a) {
    as.data.frame(mixing_arma(a), lag = 1)
  }))
  expect_close(first$beta, c(0.03378639, 0.22776574, 0.64434680), 1e-8)
  expect_true(all(first$beta > c(0.03206911, 0.18460846, 0.51488191)))
  expect_equal(first$alpha, asin(c(0.1, 0.5, 0.9)) / (2 * pi))
})

test_that("VAR and ARMA models use canonical correlations, in any units", {
  A <- rbind(c(0.5, 2), c(0, 0.5))
  known <- c(0.962096167, 0.782154382, 0.223815401)
  rho <- function(model, lag = c(1, 2, 5)) as.data.frame(model, lag = lag)$rho
  expect_close(rho(mixing_var(A)), known, 1e-9)
  units <- c(1e6, 1e-6)
  expect_close(rho(mixing_var(A * outer(units, 1 / units), diag(units^2))), known, 1e-8)
  # The second coordinate gets no noise.
  expect_equal(rho(mixing_var(diag(c(0.3, 0.9)), diag(1:0))), 0.3^c(1, 2, 5))

  correlations <- stats::ARMAacf(c(0.6, -0.3), lag.max = 6)
  across <- matrix(correlations[1 + c(4, 3, 5, 4)], 2)
  root <- solve(chol(stats::toeplitz(correlations[1:2])))
  top <- svd(t(root) %*% across %*% root)$d[1]
  expect_equal(rho(mixing_arma(c(0.6, -0.3)), 4), top)
  expect_equal(rho(mixing_var(list(0.6, -0.3)), 4), top)
  expect_close(rho(mixing_arma(ma = c(0.5, 0.2)), 3), 0, 1e-14)
  # The two roots cancel.
  expect_close(rho(mixing_arma(0.5, -0.5), 1), 0, 1e-14)
})

test_that("a finite chain has its exact coefficients", {
  values <- as.data.frame(mixing_markov(chain_matrix), lag = c(1, 2, 5))
  expect_close(values$alpha, c(0.119335937, 0.054335937, 0.006263438), 1e-9)
  expect_close(values$beta, c(0.298828125, 0.140312500, 0.015289375), 1e-9)
  expect_close(values$rho, c(0.518991962, 0.266915061, 0.032174236), 1e-9)
  transient <- rbind(cbind(chain_matrix, 0), 0.25)
  expect_equal(mixing_markov(transient)$law, chain_law)
})

test_that("tabulated coefficients stay just above the true ones at long lags", {
  lag <- c(1, 300, 1234, 5001, 3e4, 1e5)
  for (states in c(2, 40)) {
    model <- mixing_markov(0.999 * diag(states) + 0.001 / states)
    values <- as.data.frame(model, lag = lag)
    expect_true(all(values$rho >= 0.999^lag * (1 - 1e-8)))
    expect_true(all(values$beta >= (1 - 1 / states) * 0.999^lag * (1 - 1e-8)))
    expect_true(all(values$rho[-6] <= 0.999^(0.88 * lag[-6])))
  }
})

test_that("fitted models are read, and labelled estimates", {
  fit <- stats::arima(lh, c(1, 0, 1))
  model <- mixing_arma(fit)
  expect_equal(model$table, mixing_arma(fit$coef[1], fit$coef[2])$table)
  expect_output(print(model), "an estimate from a fitted model")
  expect_message(mixing_bound(1e4, 1, model), "mixing is estimated")
  expect_equal(mixing_arma(stats::ar(lh))$table, mixing_arma(stats::ar(lh)$ar)$table)
  several <- stats::ar(cbind(mdeaths, fdeaths), FALSE, 1)
  expect_equal(
    mixing_arma(several)$table, mixing_var(several$ar[1, , ], several$var.pred)$table
  )
  expect_refusal(mixing_arma(stats::arima(lh, c(1, 1, 0))), "not stationary")
  expect_refusal(mixing_arma(stats::arima(lh, c(1, 0, 0), xreg = 1:48)), "regressors")
  expect_refusal(mixing_arma(fit, ma = 0.3), "beside")
})

test_that("models that admit no bound are refused", {
  expect_refusal(mixing_arma(1), "not stationary")
  expect_refusal(mixing_arma(c(0.5, 0.5)), "not stationary")
  expect_refusal(mixing_arma(c(2, -1)), "not stationary")
  expect_refusal(mixing_var(rbind(c(0, 1), c(-1, 0))), "not stationary")
  expect_refusal(mixing_var(diag(2) / 2, rbind(1:2, 2:1)), "covariance")
  expect_refusal(mixing_var(diag(2) / 2, diag(3)), "one size")
  expect_refusal(mixing_var(1:3), "square")
  expect_refusal(mixing_markov(t(chain_matrix)), "not a stochastic matrix")
  expect_refusal(mixing_markov(matrix(1, 2, 2)), "row 1 sums to 2")
  expect_refusal(mixing_markov(rbind(c(1.5, -0.5), 0.5)), "negative")
  expect_refusal(mixing_markov(diag(2)), "reducible")
  expect_refusal(mixing_markov(1 - diag(2)), "periodic")
  expect_refusal(mixing_markov(diag(501)), "limit")
  expect_refusal(mixing_geometric(1), "too slow")
  expect_refusal(mixing_polynomial(0), "too slow")
  expect_refusal(mixing_custom(), "at least one")
  expect_refusal(mixing_custom(function(j) -j), "from 0 up")
  expect_refusal(mixing_custom(function(j) stop("no")), "failed")
})

test_that("models print and plot", {
  expect_output(print(mixing_geometric(0.99995)), "0.99995\\^j")
  expect_plots(mixing_polynomial(0.5))
  expect_plots(mixing_markov(chain_matrix))
})
