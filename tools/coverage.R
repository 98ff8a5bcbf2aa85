# Prints the line coverage of the tests, in R and in C++, and the files with the most
# lines left out. An argument names a file for the lines that no test reaches.
Sys.setenv(NOT_CRAN = "true")
# Eigen is too slow under covr's default, which is no optimisation at all.
flags <- "-O1 -fno-inline-functions-called-once --coverage"
options(covr.flags = c(CXX17FLAGS = flags, LDFLAGS = "--coverage"))
lines <- covr::tally_coverage(covr::package_coverage(quiet = FALSE), by = "line")
lines <- lines[grepl("^(R|src)/", lines$filename) & !grepl("RcppExports", lines$filename), ]
language <- ifelse(startsWith(lines$filename, "R/"), "R", "C++")
print(round(100 * tapply(lines$value > 0, language, mean), 1))
missed <- lines[lines$value == 0, c("filename", "line")]
print(utils::head(sort(table(missed$filename), decreasing = TRUE), 20))
for (file in commandArgs(trailingOnly = TRUE)) utils::write.csv(missed, file, row.names = FALSE)
