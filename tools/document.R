# Regenerates the Rcpp glue, NAMESPACE and man/.
Rcpp::compileAttributes()
suppressPackageStartupMessages(roxygen2::roxygenise(load_code = "source"))
