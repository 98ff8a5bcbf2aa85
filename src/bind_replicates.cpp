// Bindings for resampling.
#include "bind.h"
#include "core/replicates.h"

using namespace kautocov;

namespace {

ReplicateNorms norms_of(const Context& context, const Rcpp::List& sides,
                        const Copies& copies, LagRange lags) {
  const Rcpp::List head = sides[0];
  const Rcpp::List tail = sides[sides.size() - 1];
  const bool two = sides.size() > 1;
  if (head.containsElementNamed("spec")) {
    const SweepSide fixed{as_series(head["input"]), as_kernel(head["spec"])};
    return swept_replicates(context, two ? &fixed : nullptr,
                            {as_series(tail["input"]), as_kernel(tail["spec"])},
                            copies, lags);
  }
  const Rcpp::NumericMatrix features = head["features"];
  const Tabulated fixed{as_series(head["input"]), as_matrix(features)};
  return tabulated_replicates(context, two ? &fixed : nullptr,
                              as_series(tail["input"]), copies, lags);
}

}  // namespace

// `sides` come from replicate_sides(), and the copies replace the last of them.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_replicate_norms(const Rcpp::List& sides,
                               const Rcpp::NumericMatrix& values,
                               const Rcpp::IntegerMatrix& rows, int first_lag,
                               int lag_count, const Rcpp::List& context) {
  const ReplicateNorms norms =
      norms_of(as_context(context), sides,
               {as_matrix(values), {rows.begin(), rows.nrow(), rows.ncol()}},
               {first_lag, lag_count});
  return Rcpp::List::create(Rcpp::Named("n") = wrap_matrix(norms.count),
                            Rcpp::Named("cross") = wrap_matrix(norms.cross),
                            Rcpp::Named("traces") = wrap_matrix(norms.traces));
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_autoregress(const Rcpp::NumericMatrix& noise,
                                    const Rcpp::NumericMatrix& coefficients,
                                    const Rcpp::IntegerVector& lengths) {
  return wrap_matrix(autoregress(as_matrix(noise), as_matrix(coefficients),
                                 as_indices(lengths)));
}

// Random orders of 1 to `size`, a column each, from R's generator. One uniform
// number for each swap is ten times as fast as sample.int(). Its 32 bits leave
// the choices unequal by size / 2^32, which no test can feel.
// [[Rcpp::export]]
Rcpp::IntegerMatrix cpp_permutations(int size, int count) {
  Rcpp::IntegerMatrix result(size, count);
  for (Index copy = 0; copy < count; ++copy) {
    int* order = result.begin() + copy * size;
    for (int i = 0; i < size; ++i) {
      const auto place = static_cast<int>(unif_rand() * (i + 1));
      order[i] = order[place];
      order[place] = i + 1;
    }
  }
  return result;
}
