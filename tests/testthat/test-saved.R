test_that("results saved in every released format open in a fresh process", {
  skip_if_not_installed("callr")
  files <- list.files(test_path("fixtures"), "^format-.*[.]rds$", full.names = TRUE)
  expect_length(files, format_version)
  environment(use_saved) <- globalenv()
  for (file in normalizePath(files)) {
    used <- callr::r(function(file, use) {
      library(kautocov)
      saved <- readRDS(file)
      lapply(saved$fits, use, saved$newdata)
    }, list(file, use_saved))
    expect_equal(used, readRDS(file)$used, tolerance = 1e-6)
  }
})

test_that("the current format has a saved result of every fitting function", {
  saved <- readRDS(test_path("fixtures", paste0("format-", format_version, ".rds")))
  expect_true(all(names(fitters()) %in% names(saved$fits)))
})
