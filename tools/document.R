# Regenerates the Rcpp glue, NAMESPACE and man/.
Rcpp::compileAttributes()
roxygen2::roxygenise(load_code = "source")
