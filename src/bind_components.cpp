// Bindings for decompositions.
#include "bind.h"
#include "core/symmetric_eigen.h"

using namespace kautocov;

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_symmetric_eigen(const Rcpp::NumericMatrix& matrix, int count,
                               const Rcpp::List& context) {
  if (matrix.nrow() != matrix.ncol() || count < 0 || count > matrix.nrow()) {
    Rcpp::stop("not a square matrix with that many vectors");
  }
  const Eigenpairs pairs =
      symmetric_eigen(as_context(context), as_matrix(matrix), count);
  return Rcpp::List::create(
      Rcpp::Named("values") = wrap_vector(pairs.values),
      Rcpp::Named("vectors") = wrap_matrix(pairs.vectors));
}

// k(x, x) for each row of `points`.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector cpp_kernel_diagonal(const Rcpp::List& spec,
                                        const Rcpp::NumericMatrix& points,
                                        const Rcpp::List& context) {
  const Points x(as_matrix(points));
  Vector diagonal(x.size());
  as_kernel(spec).paired(as_context(context).simd(), x.view(), x.view(),
                         diagonal.data());
  return wrap_vector(diagonal);
}
