library(testthat)
library(kautocov)

test_check("kautocov")
