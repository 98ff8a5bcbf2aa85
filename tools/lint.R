# Lints the files given as arguments, or else all R code. The package must be
# installed. Tests see testthat and their helpers.
library(testthat)
helpers <- attach(NULL, name = "helpers")
for (file in Sys.glob("tests/testthat/helper-*.R")) sys.source(file, helpers)

files <- commandArgs(trailingOnly = TRUE)
lints <- if (length(files) > 0) {
  do.call(c, lapply(files, lintr::lint))
} else {
  c(lintr::lint_package(), lintr::lint_dir("tools"))
}
for (lint in lints) print(lint)
quit(status = length(lints) > 0)
