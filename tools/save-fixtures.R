# Saves one result of each class in the current format, for test-saved.R. The file
# of a released format must never be written again.
library(kautocov)
for (file in Sys.glob("tests/testthat/helper-*.R")) source(file)
file <- paste0("tests/testthat/fixtures/format-", kautocov:::format_version, ".rds")
stopifnot(!file.exists(file))

set.seed(1)
x <- coupled_series()
fits <- lapply(fitters(), function(fitter) {
  fitter$call$rank <- 12
  run_fitter(fitter, x)
})
fixed <- kernel_autocov(x, kernel = gaussian_kernel(1), rank = 20)
fits <- c(fits, list(
  kernel = gaussian_kernel(1) + 2 * linear_kernel(),
  updated = update(fixed, x),
  mixing = mixing_arma(0.5),
  estimated_mixing = estimate_mixing(x),
  bound = error_bound(fixed, mixing_arma(0.8)),
  pca_bound = error_bound(fits$pca),
  error_spectrum = error_spectrum(fixed),
  modes = modes(fits$koopman),
  states = metastable_states(fits$tica, 2),
  cme_bound = error_bound(kernel_cme(
    x[, 1], 1, 0.1,
    center = FALSE, transform = "none", kernel = gaussian_kernel(1), delays = 1
  )),
  chunked = kernel_autocov(series_chunks(2, eval(quote(function(i) {
    cbind(a = sin(i * 1:50), b = cos(1:50))
  }), baseenv())), rank = 20),
  ck_test = ck_test(fits$koopman),
  forecast = forecast(kernel_cme(x[, 1]), 3),
  forecasts = forecast(fits$cme, 3)
))
newdata <- x[1:30, ]
saved <- list(fits = fits, newdata = newdata, used = lapply(fits, use_saved, newdata))
saveRDS(saved, file, compress = "xz")
