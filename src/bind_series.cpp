// Bindings that scan and cut series.
#include <algorithm>
#include <cmath>

#include "bind.h"

using namespace kautocov;

namespace {

// Unlike Rcpp's types, this does not make R copy a vector that it has wrapped.
Eigen::Map<const Matrix> read_only(SEXP values) {
  return {REAL_RO(values), Rf_nrows(values), Rf_ncols(values)};
}

}  // namespace

// For each column: its least and its largest value, its count of NA, and the
// rows of the first two.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_column_ranges(SEXP values) {
  const Eigen::Map<const Matrix> x = read_only(values);
  Matrix ranges(5, x.cols());
  for (Index j = 0; j < x.cols(); ++j) {
    double least = R_PosInf;
    double most = R_NegInf;
    Index missing = 0;
    Index lowest = 0;
    Index highest = 0;
    for (Index i = 0; i < x.rows(); ++i) {
      const double value = x(i, j);
      if (value >= least && value <= most) continue;
      if (value < least) {
        least = value;
        lowest = i;
      }
      if (value > most) {
        most = value;
        highest = i;
      }
      missing += static_cast<Index>(std::isnan(value));
    }
    ranges.col(j) << least, most, static_cast<double>(missing),
        static_cast<double>(lowest + 1), static_cast<double>(highest + 1);
  }
  return wrap_matrix(ranges);
}

// The rows of `count` points spread over time, or of all if there are fewer.
// [[Rcpp::export(rng = false)]]
std::vector<int> cpp_spread_rows(const Rcpp::List& input, int count) {
  std::vector<int> rows;
  for (const Index row : as_series(input).spread_rows(count)) {
    rows.push_back(static_cast<int>(row) + 1);
  }
  return rows;
}

// [[Rcpp::export(rng = false)]]
int cpp_point_count(const Rcpp::List& input) {
  return static_cast<int>(as_series(input).point_count());
}

// A matrix of NA with `pieces` laid over it, in order, each after `offsets`
// rows. Rows that fall outside are left out.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_overlay_rows(const Rcpp::List& pieces,
                                     const Rcpp::NumericVector& offsets,
                                     int rows, int columns) {
  Rcpp::NumericMatrix result(Rcpp::no_init(rows, columns));
  Eigen::Map<Matrix> out(result.begin(), rows, columns);
  Index filled = 0;
  for (R_xlen_t i = 0; i < pieces.size(); ++i) {
    const Eigen::Map<const Matrix> piece = read_only(pieces[i]);
    const auto offset = static_cast<Index>(offsets[i]);
    const Index first = std::max<Index>(offset, 0);
    const Index count = std::min<Index>(offset + piece.rows(), rows) - first;
    if (count <= 0) continue;
    out.middleRows(filled, first - filled).setConstant(NA_REAL);
    out.middleRows(first, count) = piece.middleRows(first - offset, count);
    filled = first + count;
  }
  out.bottomRows(rows - filled).setConstant(NA_REAL);
  return result;
}
