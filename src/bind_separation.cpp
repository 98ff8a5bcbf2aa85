// Bindings for source separation.
#include "bind.h"
#include "core/information.h"
#include "core/joint_diagonal.h"

using namespace kautocov;

// `matrices` has a row for each symmetric matrix, of `size` by `size` entries.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_joint_diagonalise(const Rcpp::NumericMatrix& matrices, int size,
                                 double tolerance, const Rcpp::List& context) {
  if (matrices.ncol() != static_cast<Index>(size) * size) {
    Rcpp::stop("not square matrices");
  }
  const JointDiagonal joint = joint_diagonalise(
      as_context(context), as_matrix(matrices), size, tolerance);
  return Rcpp::List::create(
      Rcpp::Named("vectors") = wrap_matrix(joint.vectors),
      Rcpp::Named("diagonals") = wrap_matrix(joint.diagonals),
      Rcpp::Named("converged") = joint.converged);
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_binned_information(const Rcpp::NumericMatrix& values,
                                  const Rcpp::IntegerVector& times,
                                  const Rcpp::IntegerVector& lags, int bins) {
  if (times.size() != values.nrow() || bins < 2) Rcpp::stop("bad arguments");
  const Information information = binned_information(
      as_matrix(values), as_indices(times), as_indices(lags), bins);
  return Rcpp::List::create(
      Rcpp::Named("serial") = wrap_vector(information.serial),
      Rcpp::Named("mutual") = wrap_matrix(information.mutual));
}
