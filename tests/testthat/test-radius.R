uncentred <- function(n, mixing, ...) mixing_bound(n, 1, mixing, center = FALSE, ...)

test_that("the moment radius has its reference values", {
  models <- list(
    mixing_custom(alpha = function(j) asin(0.5^j) / (2 * pi)),
    mixing_custom(beta = oracle_beta), mixing_geometric(0.5, type = "rho"),
    mixing_geometric(0.5, type = "rho", markov = TRUE)
  )
  known <- list(
    c(5.32888568, 2.73351620, 4705.54888, 0.0473736687),
    c(3.80878980, 2.64398435, 2835.55522, 0.0450242721),
    c(4.9992, 2.4996, 2631, 0.0453532093), c(4.9992, 2.4996, 1125, 0.0452514912)
  )
  for (i in seq_along(models)) {
    found <- c(
      moment_constants(models[[i]], 1, run_design(1e4)),
      uncentred(1e4, models[[i]], method = "moment")
    )
    expect_close(found / known[[i]], rep(1, 4), 1e-8)
  }
  expect_equal(moment_constants(mixing_iid(), 0, run_design(1000)), c(1, 0.5, 3))
  expect_equal(mixing_bound(1000, 0, mixing_iid(), center = FALSE), 0.06396436347)
})

test_that("the moments of a two-state chain are met exactly", {
  paths <- as.matrix(expand.grid(rep(list(0:1), 10)))
  switches <- rowSums(paths[, -1] != paths[, -10])
  chance <- 0.5 * 0.25^switches * 0.75^(9 - switches)
  squares <- 2 * (rowSums(paths) - 5)^2
  terms <- replace(term_bounds("uncentred", TRUE), c("v", "h"), 0.5)
  model <- mixing_geometric(0.5, type = "rho", markov = TRUE)
  bounds <- moment_constants(model, 0, run_design(10), terms)
  expect_equal(sum(chance * squares) / 10, 1.3001953125)
  expect_equal(bounds[1:2], rep(1.3001953125, 2))
  expect_lte(sum(chance * squares^2) - 13.001953125^2, 200 * bounds[2]^2 + 10 * bounds[3])
})

test_that("long sums are bounded from above, and closely", {
  for (power in c(0.6, 1.5, 3)) {
    ratio <- uncentred(2e5, mixing_polynomial(power)) /
      oracle_moment_radius(2e5, 1, function(j) j^-power)
    expect_gte(ratio, 1 - 1e-12)
    expect_lte(ratio, 1.005)
  }
  far <- uncentred(c(1e10, 1e12), mixing_polynomial(3))
  expect_close(far[1] / far[2], 10, 1e-3)
})

test_that("the blocking radii are the least over their block lengths", {
  expect_equal(oracle_hoeffding(20), 0.1237771717)
  expect_equal(oracle_bernstein(60, 16), 0.08492505494)
  found <- cpp_blocking_radii(
    mixing_steps(mixing_arma(0.5), 1e4), 1, term_bounds("uncentred", TRUE), 1e4, 0.05
  )
  grid <- expand.grid(b = 14:70, g = 10:20)
  grid <- grid[grid$g <= grid$b, ]
  expect_equal(found[1], min(oracle_hoeffding(1:100)))
  expect_equal(found[2], min(mapply(oracle_bernstein, grid$b, grid$g)))
  expect_equal(uncentred(1e4, mixing_arma(0.5), method = "blocking"), found[2])
  sure <- function(method) uncentred(1e5, mixing_arma(0.5), level = 0.9999, method = method)
  expect_equal(sure("best"), sure("blocking"))
  expect_lt(sure("best"), sure("moment"))
})

test_that("centring adds the squared radius of the mean", {
  model <- mixing_geometric(0.5, type = "rho")
  terms <- moment_radius(
    mixing_steps(model, 1e4), 1, term_bounds("centred", TRUE), run_design(1e4), 0.045
  )
  mean <- mixing_bound(1e4, mixing = model, level = 0.995, target = "mean")
  expect_equal(terms + mean^2, 0.05247461337)
})

test_that("the radii of the AR(1) match their tables", {
  known <- list(
    c(0.141, 0.0438, 0.0138, 0.00437), c(0.294, 0.0877, 0.0276, 0.00871),
    c(0.186, 0.0521, 0.0157, 0.00486), c(0.500, 0.118, 0.0336, 0.0102)
  )
  found <- Map(function(a, center) {
    signif(mixing_bound(10^(3:6), 1, mixing_arma(a), center = center), 3)
  }, c(0.5, 0.9), rep(c(FALSE, TRUE), each = 2))
  expect_equal(found, known)
  for (case in list(c(0.5, 0.0174), c(0.9, 0.0404))) {
    radius <- uncentred(1e4, mixing_arma(case[1]))
    expect_lte(radius, 2.6 * case[2])
    expect_gte(uncentred(1e4, mixing_arma(case[1]), method = "bosq"), 30 * radius)
  }
})

test_that("runs and gaps have their reference values", {
  set.seed(1)
  model <- mixing_geometric(0.5, type = "rho")
  runs <- lapply(rep(c(3, 4, 6), 1000), rnorm)
  gappy <- function(n, every) replace(rnorm(n), seq(every, n, every), NA)
  cases <- list(
    list(runs, model, c(1e4, 2.925, 1.4625, 1602.75, 0.03479625217)),
    list(runs, mixing_custom(rho = 1), c(1e4, 3.8, 1.9, 6555, 0.04004062704)),
    list(gappy(3000, 3), model, c(1000, 1.57077551, 0.785387755, 2631, 0.1006967212)),
    list(gappy(2000, 5), model, c(1200, 3.19218869, 1.59609435, 2631, 0.1116513374))
  )
  for (case in cases) {
    fit <- fixed_fit(case[[1]])
    found <- c(
      fit$n, moment_constants(case[[2]], 1, pair_design(fit$input, 1, fit$n)),
      error_bound(fit, case[[2]], method = "moment")$radius - fit$approx.error
    )
    expect_close(found / case[[3]], rep(1, 5), 1e-8)
  }
  expect_equal(
    uncentred(c(1e4, 1000, 1200), model), c(0.04535320933, 0.1480712399, 0.1344197074)
  )
})

test_that("couples that are not counted are taken to be near", {
  times <- c(1, 2, 5, 6, 7, 12, 30)
  model <- mixing_geometric(0.8, type = "rho")
  v1 <- vapply(c(29, 8, 3, 1), function(reach) {
    moment_constants(model, 0, run_design(7, cpp_count_couples(times, reach)))[1]
  }, 0)
  expect_equal(v1[1], sum(0.8^abs(outer(times, times, "-"))) / 7)
  expect_false(is.unsorted(c(v1, moment_constants(model, 0, run_design(7))[1])))
})

test_that("the norm of the estimate refines the radius", {
  question <- ask_question(
    mixing_geometric(0.5, type = "rho"), 0.95, FALSE, gaussian_kernel(1), "best",
    "operator", 1, NULL, 1e4
  )
  expect_equal(answer_question(question, 1, run_design(1e4), 0.6)$radius, 0.04355492597)
})

test_that("radii follow the kernel's bound and sign, and the delays", {
  model <- mixing_arma(0.5)
  plain <- uncentred(1e4, model)
  kernel <- 2 * gaussian_kernel(1) + laplace_kernel(1) * delta_kernel()
  expect_equal(uncentred(1e4, model, kernel = kernel), 3 * plain)
  expect_equal(
    uncentred(1e4, model, kernel = kernel, target = "mean"),
    sqrt(3) * mixing_bound(1e4, 0, model, center = FALSE)
  )
  expect_equal(uncentred(1e4, model, delays = 3), mixing_bound(1e4, 3, model, center = FALSE))
  signed <- custom_kernel(function(x, y) cos(outer(x, y, "-")), 1)
  expect_equal(
    mixing_bound(1000, 0, mixing_iid(), center = FALSE, kernel = signed),
    sqrt((1 + sqrt(19 * (2 + 5 / 1000))) / 1000)
  )
  expect_gt(mixing_bound(1e4, 1, model, kernel = signed), mixing_bound(1e4, 1, model))
  expect_message(uncentred(1e4, model, kernel = gaussian_kernel()), "bandwidth")
})

test_that("sample_size() inverts every method", {
  model <- mixing_arma(0.7)
  for (method in radius_methods) {
    n <- sample_size(0.3, 2, model, method = method)
    radii <- mixing_bound(n - 0:1, 2, model, method = method)
    expect_true(radii[1] <= 0.3 && radii[2] > 0.3)
  }
  alpha <- function(a) mixing_custom(function(j) asin(a^j) / (2 * pi))
  expect_equal(sample_size(1.4142, 1, alpha(0.5), center = FALSE), 31)
  expect_equal(sample_size(1.4142, 1, alpha(0.9), center = FALSE), 165)
  expect_equal(sample_size(2, 0:1, model), c(1, 1))
})

test_that("no number passes for a bound where there is none", {
  model <- mixing_arma(0.9)
  expect_message(expect_equal(mixing_bound(20, 1, model), 1), "trivial")
  expect_refusal(mixing_bound(1e6, 1, mixing_custom(0.25)), "too slow")
  expect_refusal(mixing_bound(1e6, 1, mixing_polynomial(0.01)), "too slow")
  expect_refusal(sample_size(1e-4, 1, mixing_polynomial(0.2)), "too slow")
  slow <- mixing_polynomial(0.5, type = "beta")
  expect_message(mixing_bound(1e6, 1, slow, method = "blocking"), "too slow")
  expect_refusal(uncentred(1e4, mixing_geometric(0.5), method = "blocking"), "beta")
  for (kernel in list(linear_kernel(), delta_kernel() + distance_kernel(), custom_kernel(outer))) {
    expect_refusal(mixing_bound(1e4, 1, model, kernel = kernel), "unbounded")
  }
  expect_refusal(mixing_bound(1e4, 1), "mixing model")
  expect_refusal(mixing_bound(1e16, 1, model), "1e15")
  expect_refusal(mixing_bound(1:2, 1:3, model), "one length")
  expect_refusal(mixing_bound(10, 1, model, tail = 0), "only by")
})
