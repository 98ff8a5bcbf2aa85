// RcppParallel 5 derives from std::iterator, which C++17 deprecates. As a
// system header it does not warn about that.
#ifndef KAUTOCOV_RCPP_PARALLEL_H
#define KAUTOCOV_RCPP_PARALLEL_H

#pragma GCC system_header
#include <RcppParallel.h>

#endif
