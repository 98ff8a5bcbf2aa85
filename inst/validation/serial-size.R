# How often the default band and kernel_serial_test() reject iid series at the 5% level.
# Run in this folder: Rscript serial-size.R
source("models-bands.R")

laws <- list(
  normal = rnorm,
  t3 = function(n) rt(n, 3),
  cauchy = rcauchy,
  columns = function(n) cbind(rnorm(n), rt(n, 3), rexp(n)),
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
    cell(sprintf("%s n=%d.", name, n), function() both(laws[[name]](n)))
  }
}
cell("delays n=200.", function() both(rnorm(200), delays = 3))
cell("delays n=5000.", function() both(rnorm(5000), delays = 2))
cell("linear kernel, t3 n=5000.", function() both(rt(5000, 3), kernel = linear_kernel()))
cell("very sparse n=30000.", function() both(rpois(3e4, 0.02)))
