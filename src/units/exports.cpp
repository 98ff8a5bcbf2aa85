// Rcpp's glue includes Eigen, which gives no warnings if it is here first.
#include "../core/eigen.h"

#include "../RcppExports.cpp"
