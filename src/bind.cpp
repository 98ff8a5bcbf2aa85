#include "bind.h"

#include <memory>
#include <numeric>
#include <utility>

#ifdef __linux__
#include <sys/mman.h>
#endif

namespace kautocov {
namespace {

Rcpp::NumericMatrix wrap_points(PointsView points, Index dimension) {
  return wrap_matrix(Eigen::Map<const Matrix, 0, Eigen::OuterStride<>>(
      points.data, points.size, dimension,
      Eigen::OuterStride<>(points.stride)));
}

Factor as_factor(const Rcpp::List& spec) {
  Factor factor;
  factor.type = static_cast<KernelType>(Rcpp::as<int>(spec["code"]));
  if (factor.type == KernelType::kCustom) {
    const Rcpp::Function fun = spec["fun"];
    const Index dimension = Rcpp::as<int>(spec["dimension"]);
    factor.custom = [fun, dimension](PointsView a, PointsView b) -> Matrix {
      const Rcpp::NumericMatrix x = wrap_points(a, dimension);
      const Rcpp::NumericMatrix y = wrap_points(b, dimension);
      const Rcpp::NumericMatrix gram = fun(x, y);
      return as_matrix(gram);
    };
    return factor;
  }
  factor.columns = Rcpp::as<std::vector<int>>(spec["columns"]);
  for (int& column : factor.columns) --column;
  factor.scale = Rcpp::as<std::vector<double>>(spec["scale"]);
  factor.anchor = Rcpp::as<std::vector<double>>(spec["anchor"]);
  factor.offset = Rcpp::as<double>(spec["offset"]);
  factor.degree = Rcpp::as<int>(spec["degree"]);
  return factor;
}

}  // namespace

Kernel as_kernel(const Rcpp::List& spec) {
  std::vector<Term> terms(spec.size());
  for (R_xlen_t i = 0; i < spec.size(); ++i) {
    const Rcpp::List term = spec[i];
    const Rcpp::List factors = term["factors"];
    terms[i].weight = Rcpp::as<double>(term["weight"]);
    for (R_xlen_t j = 0; j < factors.size(); ++j) {
      terms[i].factors.push_back(as_factor(factors[j]));
    }
  }
  return Kernel(std::move(terms));
}

Series as_series(const Rcpp::List& input) {
  const Rcpp::List series = input["series"];
  SEXP values = series["values"];
  std::vector<Index> runs = as_indices(series["runs"]);
  if (std::accumulate(runs.begin(), runs.end(), Index{0}) != Rf_nrows(values)) {
    throw RowsNotHeld();
  }
  return {REAL_RO(values), Rf_ncols(values), std::move(runs),
          as_indices(input["missing"], -1), Rcpp::as<int>(input["delays"])};
}

Basis as_basis(const Rcpp::List& basis) {
  return {Points(as_matrix(basis["pivots"])), as_matrix(basis["coefficients"]),
          Rcpp::as<bool>(basis["complete"])};
}

Side as_side(const Rcpp::List& side) {
  return {as_series(side["input"]),
          FeatureMap(as_kernel(side["spec"]), as_basis(side["basis"]))};
}

std::vector<Index> as_indices(const Rcpp::IntegerVector& values, Index shift) {
  std::vector<Index> result(values.begin(), values.end());
  for (Index& value : result) value += shift;
  return result;
}

Eigen::Map<const Matrix> as_matrix(const Rcpp::NumericMatrix& values) {
  return {values.begin(), values.nrow(), values.ncol()};
}

Eigen::Map<const Vector> as_vector(const Rcpp::NumericVector& values) {
  return {values.begin(), values.size()};
}

Rcpp::NumericMatrix wrap_matrix(const Matrix& values) {
  return {static_cast<int>(values.rows()), static_cast<int>(values.cols()),
          values.data()};
}

Rcpp::NumericMatrix unfilled_matrix(Index rows, Index columns) {
  Rcpp::NumericMatrix result(
      Rcpp::no_init(static_cast<int>(rows), static_cast<int>(columns)));
#ifdef MADV_HUGEPAGE
  // On small pages, first touching a long result costs more than computing it.
  constexpr std::size_t kPage = std::size_t{1} << 21;
  void* start = result.begin();
  std::size_t bytes = sizeof(double) * rows * columns;
  if (std::align(kPage, kPage, start, bytes) != nullptr) {
    madvise(start, bytes / kPage * kPage, MADV_HUGEPAGE);
  }
#endif
  return result;
}

Rcpp::NumericVector wrap_vector(const Vector& values) {
  return Rcpp::NumericVector(values.data(), values.data() + values.size());
}

Rcpp::List wrap_basis(const Basis& basis) {
  return Rcpp::List::create(
      Rcpp::Named("pivots") = wrap_matrix(basis.pivots.rows()),
      Rcpp::Named("coefficients") = wrap_matrix(basis.coefficients),
      Rcpp::Named("complete") = basis.complete);
}

}  // namespace kautocov
