// Bindings for the tuning of transfer operators.
#include "bind.h"
#include "core/held_out.h"

using namespace kautocov;

namespace {

Pencil as_pencil(const Rcpp::List& pencil) {
  return {as_matrix(pencil["head"]), as_matrix(pencil["tail"]),
          as_matrix(pencil["cross"])};
}

}  // namespace

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_held_out_products(const Rcpp::List& train,
                                          const Rcpp::List& test,
                                          const Rcpp::List& axes,
                                          const Rcpp::NumericVector& ridges,
                                          const Rcpp::IntegerVector& spans,
                                          const Rcpp::List& context) {
  const Eigenpairs pairs{as_vector(axes["values"]), as_matrix(axes["vectors"])};
  return wrap_matrix(held_out_products(as_context(context), as_pencil(train),
                                       as_pencil(test), pairs,
                                       as_vector(ridges), as_indices(spans)));
}
