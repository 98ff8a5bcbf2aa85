// Bindings for lagged moments and Hilbert-Schmidt norms.
#include <algorithm>
#include <optional>

#include "bind.h"
#include "core/diagonals.h"
#include "core/line_norms.h"
#include "core/moments.h"
#include "core/sweep.h"

using namespace kautocov;

namespace {

// R sees the transpose. The argument's memory is released.
Rcpp::NumericMatrix take_transposed(RowMatrix& values) {
  const Rcpp::NumericMatrix result(static_cast<int>(values.cols()),
                                   static_cast<int>(values.rows()),
                                   values.data());
  values.resize(0, 0);
  return result;
}

// With `norms`, a matrix is replaced by its squared norm.
SEXP wrap_operator(RowMatrix& values, bool norms) {
  if (norms) return Rcpp::wrap(values.squaredNorm());
  return take_transposed(values);
}

Rcpp::List wrap_marginal(Marginal& side, double peak, bool norms) {
  const double variance = side.covariance.trace() + side.residual;
  const Rcpp::RObject covariance = wrap_operator(side.covariance, norms);
  return Rcpp::List::create(Rcpp::Named("mean") = wrap_vector(side.mean),
                            Rcpp::Named("cov") = covariance,
                            Rcpp::Named("variance") = variance,
                            Rcpp::Named("residual") = side.residual,
                            Rcpp::Named("root.residual") = side.root_residual,
                            Rcpp::Named("peak") = peak);
}

Rcpp::List wrap_moments(Moments& moments, const Rcpp::IntegerVector& lags,
                        bool norms) {
  Rcpp::List result(lags.size());
  for (R_xlen_t h = 0; h < lags.size(); ++h) {
    LagMoments& lag = moments.lags[h];
    const Rcpp::RObject cross = wrap_operator(lag.cross, norms);
    result[h] = Rcpp::List::create(
        Rcpp::Named("lag") = lags[h], Rcpp::Named("n") = lag.head.count,
        Rcpp::Named("cross") = cross,
        Rcpp::Named("head") = wrap_marginal(lag.head, moments.head_peak, norms),
        Rcpp::Named("tail") =
            wrap_marginal(lag.tail, moments.tail_peak, norms));
  }
  return result;
}

Rcpp::List wrap_sums(const GramSums& sums) {
  return Rcpp::List::create(Rcpp::Named("cross") = wrap_vector(sums.cross),
                            Rcpp::Named("head") = wrap_vector(sums.head),
                            Rcpp::Named("tail") = wrap_vector(sums.tail));
}

// The tail side, unless it is NULL and so the same as the head.
template <typename Convert>
auto unless_null(SEXP side, Convert convert)
    -> std::optional<decltype(convert(side))> {
  if (Rf_isNull(side) != FALSE) return std::nullopt;
  return convert(side);
}

Rcpp::List wrap_exact(const SweepResult& sums) {
  return Rcpp::List::create(
      Rcpp::Named("n") = wrap_vector(sums.count),
      Rcpp::Named("all") = wrap_sums(sums.all),
      Rcpp::Named("diagonal") = wrap_sums(sums.diagonal),
      Rcpp::Named("head.trace") = wrap_vector(sums.head_trace),
      Rcpp::Named("tail.trace") = wrap_vector(sums.tail_trace));
}

LineSide as_line_side(const Rcpp::List& side, bool laplace) {
  const Rcpp::List term = Rcpp::as<Rcpp::List>(side["spec"])[0];
  const Rcpp::List factor = Rcpp::as<Rcpp::List>(term["factors"])[0];
  return {as_series(side["input"]), Rcpp::as<int>(factor["columns"]) - 1,
          laplace ? Rcpp::as<double>(factor["scale"]) : 0.5,
          Rcpp::as<double>(term["weight"])};
}

SweepSide as_sweep_side(const Rcpp::List& side) {
  return {as_series(side["input"]), as_kernel(side["spec"])};
}

}  // namespace

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_moments(const Rcpp::List& head, SEXP tail,
                       const Rcpp::IntegerVector& lags,
                       const Rcpp::IntegerVector& breaks, bool norms,
                       const Rcpp::List& context) {
  const Side x = as_side(head);
  const std::optional<Side> y = unless_null(tail, as_side);
  std::vector<Moments> parts = lagged_moments(
      as_context(context), x, y ? *y : x, as_indices(lags), as_indices(breaks));
  Rcpp::List result(parts.size());
  for (R_xlen_t i = 0; i < result.size(); ++i) {
    result[i] = wrap_moments(parts[i], lags, norms);
  }
  return result;
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_diagonal_sums(const Rcpp::List& head, SEXP tail, int first_lag,
                             const Rcpp::NumericMatrix& head_means,
                             const Rcpp::NumericMatrix& tail_means, bool far,
                             const Rcpp::List& context) {
  const Side x = as_side(head);
  const std::optional<Side> y = unless_null(tail, as_side);
  const DiagonalSums sums = diagonal_sums(
      as_context(context), x, y ? *y : x, {first_lag, head_means.ncol()},
      as_matrix(head_means), as_matrix(tail_means), far);
  return Rcpp::List::create(
      Rcpp::Named("pairs") = wrap_vector(sums.pairs),
      Rcpp::Named("main") = wrap_sums(sums.main),
      Rcpp::Named("near") = wrap_sums(sums.near),
      Rcpp::Named("far") = wrap_sums(sums.far),
      Rcpp::Named("far.variance") = wrap_sums(sums.far_variance));
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_sweep(const Rcpp::List& head, SEXP tail, int first_lag,
                     int lag_count, const Rcpp::List& context) {
  const SweepSide x = as_sweep_side(head);
  const std::optional<SweepSide> y = unless_null(tail, as_sweep_side);
  return wrap_exact(
      sweep(as_context(context), x, y ? *y : x, {first_lag, lag_count}));
}

// The same, if both sides have the distance kernel on one number, or both the
// Laplace kernel.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_line_norms(const Rcpp::List& head, SEXP tail, int first_lag,
                          int lag_count, bool laplace,
                          const Rcpp::List& context) {
  const auto convert = [laplace](SEXP side) {
    return as_line_side(side, laplace);
  };
  const LineSide x = convert(head);
  const std::optional<LineSide> y = unless_null(tail, convert);
  return wrap_exact(line_norms(as_context(context),
                               laplace ? kLaplaceLine : kDistanceLine, x,
                               y ? *y : x, {first_lag, lag_count}));
}
