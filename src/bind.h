// Turns the lists that R/engine.R builds into the core's types, and back.
#ifndef KAUTOCOV_BIND_H
#define KAUTOCOV_BIND_H

#include <Rcpp/Lightest>
#include <stdexcept>
#include <vector>

#include "core/feature_map.h"

namespace kautocov {

// The series was read in chunks or continued, so its rows are not in memory.
class RowsNotHeld : public std::runtime_error {
 public:
  RowsNotHeld()
      : std::runtime_error("The rows of this series are not in memory.") {}
};

// From engine_context().
Context as_context(const Rcpp::List& context);
// From kernel_spec(). A custom factor calls back into R.
Kernel as_kernel(const Rcpp::List& spec);
// From prepare_input(). The result points into the list, which must outlive it.
Series as_series(const Rcpp::List& input);
Basis as_basis(const Rcpp::List& basis);
// From engine_side().
Side as_side(const Rcpp::List& side);

// Adds `shift` to each value; -1 turns R's positions into the core's.
std::vector<Index> as_indices(const Rcpp::IntegerVector& values,
                              Index shift = 0);
Eigen::Map<const Matrix> as_matrix(const Rcpp::NumericMatrix& values);
Eigen::Map<const Vector> as_vector(const Rcpp::NumericVector& values);

Rcpp::NumericMatrix wrap_matrix(const Matrix& values);
Rcpp::NumericMatrix unfilled_matrix(Index rows, Index columns);
Rcpp::NumericVector wrap_vector(const Vector& values);
Rcpp::List wrap_basis(const Basis& basis);

}  // namespace kautocov

#endif
