// A function of the recent past: linear terms plus kernel expansions.
#ifndef KAUTOCOV_CORE_REGRESSION_H
#define KAUTOCOV_CORE_REGRESSION_H

#include <vector>

#include "kernel.h"

namespace kautocov {

// Rows are time. Callers name only rows whose past is there and observed.
using Table = Eigen::Map<const Matrix>;

// scale (g(x) - center), where x stands in `column`, `back` rows up.
struct LagTerm {
  // The order matches `term_kinds` in R/cme-columns.R.
  enum class Kind { kValue, kLevel, kCosine, kSine };
  Kind kind;
  Index column;
  Index back;
  double parameter;  // the level that is indicated, or the period
  double center;
  double scale;

  double at(const Table& table, Index row) const;
};

// k(delay vector, pivots) weights
struct Expansion {
  Kernel kernel;
  Points pivots;
  RowMatrix weights;
};

struct Regression {
  Vector intercept;
  std::vector<LagTerm> terms;
  RowMatrix slopes;  // a row per term
  std::vector<Expansion> expansions;

  // A row of outputs for each of `rows`.
  RowMatrix evaluate(const Context& context, const Table& table,
                     const std::vector<Index>& rows) const;
};

}  // namespace kautocov

#endif
