# Size and power of the bands and tests at the 5% level. Run with:
#   Rscript bands.R [runs] [pattern of cell names] [replicates] [seed]
library(kautocov)

arguments <- commandArgs(trailingOnly = TRUE)
argument <- function(i, default) if (length(arguments) >= i) arguments[i] else default
runs <- as.numeric(argument(1, 1000))
replicates <- if (argument(3, "default") != "default") as.numeric(arguments[3])

# Prints and returns the share of runs in which each p-value from `trial()` is at most
# 0.05. A cell's seed depends on its name alone, so that it can be run by itself.
cell <- function(name, trial) {
  if (!grepl(argument(2, ""), name)) {
    return(invisible())
  }
  codes <- utf8ToInt(name)
  set.seed(sum(codes * seq_along(codes)) + 1e6 * as.numeric(argument(4, 1)))
  seconds <- system.time(p <- do.call(rbind, replicate(runs, trial(), FALSE)))[[1]]
  shares <- colMeans(p <= 0.05 + 1e-12)
  cat(format(name, width = 36), sprintf("%s %.3f ", names(shares), shares))
  cat(sprintf(" (%.0f s)\n", seconds))
  invisible(shares)
}

band_p <- function(fit) min(fit$p.adjusted, na.rm = TRUE)

autoregression <- function(n, ar, noise = rnorm) {
  as.numeric(stats::filter(noise(n + 200), ar, "recursive"))[-(1:200)]
}

# `step` takes the last value, the new noise and the last noise.
recursion <- function(n, step) {
  e <- rnorm(n + 100)
  x <- e
  for (t in 2:length(e)) x[t] <- step(x[t - 1], e[t], e[t - 1])
  x[-(1:100)]
}

with_gaps <- function(x) replace(x, sample(length(x), length(x) / 10), NA)

# The default band and kernel_serial_test() on iid series ----

laws <- list(
  normal = rnorm,
  t3 = function(n) rt(n, 3),
  cauchy = rcauchy,
  columns = function(n) cbind(rnorm(n), rt(n, 3), rexp(n)),
  pair = function(n) cbind(rnorm(n), rexp(n)),
  gaps = function(n) with_gaps(rnorm(n)),
  counts = function(n) sample(c(1, rpois(n - 1, 0.03))),
  factor = function(n) factor(sample(20, n, replace = TRUE, prob = 0.5^(1:20)))
)

both <- function(x, ...) {
  c(
    band = band_p(kernel_acf(x, replicates = replicates, ...)),
    test = kernel_serial_test(x, replicates = replicates, ...)$p.value
  )
}

# Permutations serve the first two lengths, and the limit law the others.
for (n in c(50, 500, 1500, 1e4, 1e5)) {
  for (name in names(laws)) {
    # Three columns take seconds for each run at the last length.
    if (name == if (n == 1e5) "columns" else "pair") next
    cell(sprintf("%s n=%d.", name, n), function() both(laws[[name]](n)))
  }
}
cell("ten columns n=6000.", function() c(test = both(matrix(rexp(6e4), 6000))[["test"]]))
cell("ten columns, band alone n=6000.", function() {
  c(band = band_p(kernel_acf(matrix(rexp(6e4), 6000))))
})
cell("delays n=200.", function() both(rnorm(200), delays = 3))
cell("delays n=5000.", function() both(rnorm(5000), delays = 2))
cell("linear kernel, t3 n=5000.", function() both(rt(5000, 3), kernel = linear_kernel()))
cell("very sparse n=30000.", function() both(rpois(3e4, 0.02)))

# Power at n = 100 and 5 lags, beside Ljung-Box and dCovTS ----

steps <- list(
  ar = function(x, e, before) 0.3 * x + e,
  arch = function(x, e, before) sqrt(1 + 0.6 * x^2) * e,
  product = function(x, e, before) e * before,
  bilinear = function(x, e, before) 0.6 * x * before + e,
  absolute = function(x, e, before) -0.5 * abs(x) + e,
  sine = function(x, e, before) sin(3 * x) + 0.7 * e
)

# With its default lag window, and with Bartlett's.
peer <- function(x) {
  if (requireNamespace("dCovTS", quietly = TRUE)) {
    vapply(c(UnivTest = "truncated", UnivTest.bartlett = "bartlett"), function(type) {
      dCovTS::UnivTest(x, type, p = 5, b = if (is.null(replicates)) 499 else replicates)$p.value
    }, 0)
  }
}

power <- lapply(names(steps), function(name) {
  cell(paste("serial power,", name), function() {
    x <- recursion(100, steps[[name]])
    c(
      kautocov = kernel_serial_test(x, 5, replicates)$p.value,
      ljung.box = Box.test(x, 5, "Ljung-Box")$p.value, peer(x)
    )
  })
})
if (any(lengths(power) > 0)) print(colMeans(do.call(rbind, power)))

# Nulls with memory, at n = 500 ----

n <- 500
t3 <- function(n) rt(n, 3)
skewed <- function(n) rexp(n) - 1
arch <- function(n) recursion(n, function(x, e, before) sqrt(1 + 0.5 * x^2) * e)
threshold <- function() recursion(n, function(x, e, before) ifelse(x > 0, -0.5, 0.7) * x + e)

cross <- function(x, y) c(band = band_p(kernel_ccf(x, y, replicates = replicates)))
residual <- function(fit) c(test = kernel_serial_test(fit, replicates = replicates)$p.value)
surrogate <- function(x) {
  arguments <- list(x, replicates = replicates, null = "linear_gaussian")
  c(
    band = band_p(do.call(kernel_acf, arguments)),
    test = do.call(kernel_serial_test, arguments)$p.value
  )
}
change <- function(x) c(test = kernel_stationarity_test(x, replicates = replicates)$p.value)

for (a in c(0, 0.5, 0.9, -0.9)) {
  named <- function(what) sprintf("%s size, AR(%g)", what, a)
  cell(named("ccf"), function() cross(autoregression(n, a), autoregression(n, a)))
  cell(named("residual"), function() residual(arima(autoregression(n, a), c(1, 0, 0))))
  cell(named("surrogate"), function() surrogate(autoregression(n, a)))
  cell(named("stationarity"), function() change(autoregression(n, a)))
}
cell("ccf size, t3 AR(0.9)", function() {
  cross(autoregression(n, 0.9, t3), with_gaps(autoregression(n, 0.9, t3)))
})
cell("residual size, skewed ar()", function() residual(ar(autoregression(n, 0.9, skewed))))
cell("residual size, t3 ARMA", function() {
  residual(arima(arima.sim(list(ar = 0.7, ma = 0.4), n, t3), c(1, 0, 1)))
})
cell("surrogate size, AR(2) with gaps", function() {
  surrogate(with_gaps(autoregression(n, c(1.5, -0.75))))
})
cell("stationarity size, t3 AR(0.9)", function() change(autoregression(n, 0.9, t3)))
cell("stationarity size, sparse counts", function() change(sample(c(1, rpois(n - 1, 0.03)))))
cell("stationarity size, GARCH(0.1, 0.8)", function() {
  e <- rnorm(n + 200)
  variance <- Reduce(function(v, e) 0.1 + (0.1 * e^2 + 0.8) * v, e, 1, accumulate = TRUE)
  change((e * sqrt(variance[seq_along(e)]))[-(1:200)])
})

cell("ccf power, squares", function() {
  x <- autoregression(n + 2, 0.5)
  cross(x[-(1:2)], 0.5 * x[1:n]^2 + autoregression(n, 0.5))
})
cell("ccf power, AR(0.9) plus AR(0.9)", function() {
  x <- autoregression(n, 0.9)
  cross(x, x + autoregression(n, 0.9))
})
cell("residual power, threshold", function() residual(ar(threshold())))
cell("residual power, ARCH", function() {
  residual(arima(autoregression(n, 0.5, arch), c(1, 0, 0)))
})
cell("surrogate power, threshold", function() surrogate(threshold()))
cell("surrogate power, bilinear", function() {
  surrogate(recursion(n, function(x, e, before) 0.4 * x + 0.4 * x * before + e))
})
cell("surrogate power, product", function() {
  surrogate(recursion(n, function(x, e, before) e * before))
})
late <- seq_len(n) > n / 2
cell("stationarity power, mean", function() change(autoregression(n, 0.5) + late))
cell("stationarity power, scale", function() change(autoregression(n, 0.5) * (1 + late)))
cell("stationarity power, memory", function() {
  change(ifelse(late, 0.8 * autoregression(n, 0.6), rnorm(n)))
})
cell("stationarity power, trend", function() change(autoregression(n, 0.5) + 2 * (1:n) / n))
cell("stationarity power, random walk", function() change(cumsum(rnorm(n))))

# The stationarity test at other lengths, up to the most memory that each allows ----

for (case in list(c(30, 0.5), c(100, 0), c(100, 0.5), c(100, 0.8), c(5000, 0.97))) {
  cell(sprintf("stationarity size, AR(%g) n=%d.", case[2], case[1]), function() {
    change(autoregression(case[1], case[2]))
  })
}
cell("stationarity size, linear kernel", function() {
  x <- autoregression(n, 0.9)
  c(test = kernel_stationarity_test(x, 1, replicates, linear_kernel())$p.value)
})
cell("stationarity power, line n=100.", function() change(1:100 + rnorm(100)))
cell("stationarity power, trend n=100.", function() change(1:100 / 20 + rnorm(100)))
cell("stationarity power, walk n=100.", function() change(cumsum(rnorm(100))))

# Awkward data ----

weekdays_of <- function(x) replace(x, seq_along(x) %% 7 > 4, NA)
seasonal <- function(n, period) autoregression(n, c(numeric(period - 1), 0.7))
panel <- function(runs, size) replicate(runs, rnorm(1) + rnorm(size), FALSE)
mostly_zero <- function(share) function(n) rexp(n) * (runif(n) > share)
beside_categories <- function(x) {
  data.frame(x, flag = runif(length(x)) < 0.3, class = factor(sample(3, length(x), TRUE)))
}
episode <- function(n, share, height) rnorm(n) + height * (abs(seq_len(n) / n - 0.5) < share / 2)
first_order <- function(x) residual(arima(x, c(1, 0, 0), method = "ML"))

cell("awkward ccf size, a tenth shared", function() {
  cross(c(autoregression(4400, 0.5), rep(NA, 3600)), c(rep(NA, 3600), autoregression(4400, 0.5)))
})
cell("awkward ccf size, seasons with gaps", function() {
  cross(with_gaps(seasonal(n, 12)), seasonal(n, 12))
})
cell("awkward ccf size, weekdays", function() {
  cross(weekdays_of(autoregression(n, -0.9)), weekdays_of(autoregression(n, -0.9)))
})
cell("awkward ccf size, five columns", function() {
  cross(replicate(5, autoregression(1200, 0.7)), replicate(5, autoregression(1200, 0.7)))
})
cell("awkward surrogate size, weekdays", function() surrogate(weekdays_of(seasonal(350, 7))))
cell("awkward surrogate size, season with gaps", function() surrogate(with_gaps(seasonal(240, 12))))
cell("awkward surrogate size, ten seasons", function() surrogate(seasonal(120, 12)))
cell("awkward surrogate size, noisy weekdays", function() {
  surrogate(weekdays_of(autoregression(350, 0.95) + rnorm(350, sd = 2)))
})
cell("awkward surrogate size, runs of 10", function() surrogate(panel(30, 10)))
cell("awkward surrogate size, runs of 60", function() surrogate(panel(8, 60)))
cell("awkward surrogate power, threshold with gaps", function() surrogate(with_gaps(threshold())))
cell("awkward residual size, 80% zeros", function() {
  first_order(autoregression(200, 0.5, mostly_zero(0.8)))
})
cell("awkward residual size, 50% zeros", function() {
  first_order(autoregression(200, 0.5, mostly_zero(0.5)))
})
cell("awkward residual size, counts", function() first_order(rpois(200, 0.3)))
cell("awkward residual size, ar() of counts", function() residual(ar(rpois(n, 0.6))))
cell("awkward residual size, ar() of Cauchy", function() {
  residual(ar(autoregression(n, 0.9, rcauchy)))
})
cell("awkward residual size, trend", function() residual(arima(rbinom(n, 1, 0.1), xreg = 1:n)))
cell("awkward residual size, cyclic ar()", function() {
  residual(ar(autoregression(100, c(1.6, -0.9))))
})
cell("awkward iid size, mixed columns", function() both(beside_categories(rnorm(200))))
cell("awkward iid power, mixed columns", function() {
  both(beside_categories(autoregression(200, 0.5)))
})
cell("awkward stationarity size, mixed columns", function() {
  change(beside_categories(autoregression(200, 0.5)))
})
cell("awkward stationarity power, mixed columns", function() {
  change(beside_categories(rnorm(200) + (1:200 > 100)))
})
cell("awkward stationarity power, a third", function() change(episode(150, 1 / 3, 3)))
cell("awkward stationarity power, a tenth", function() change(episode(500, 0.1, 3)))
cell("awkward stationarity power, last 2%", function() change(rnorm(5000) + 3 * (1:5000 > 4900)))
cell("awkward stationarity size, coin", function() change(rbinom(100, 1, 0.5)))
cell("awkward stationarity size, exceedances", function() {
  x <- autoregression(n, 0.9)
  change(x > stats::quantile(x, 0.87))
})
