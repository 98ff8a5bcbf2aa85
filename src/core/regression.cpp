#include "regression.h"

#include <algorithm>
#include <cmath>

namespace kautocov {

double LagTerm::at(const Table& table, Index row) const {
  constexpr double kTurn = 6.283185307179586;
  double value = table(row - back, column);
  if (kind == Kind::kLevel) value = value == parameter ? 1 : 0;
  if (kind == Kind::kCosine) value = std::cos(kTurn * value / parameter);
  if (kind == Kind::kSine) value = std::sin(kTurn * value / parameter);
  return scale * (value - center);
}

RowMatrix Regression::evaluate(const Context& context, const Table& table,
                               const std::vector<Index>& rows) const {
  constexpr Index kBlock = 128;
  const auto count = static_cast<Index>(rows.size());
  const Simd& simd = context.simd();
  const bool parallel =
      count > kBlock && !expansions.empty() &&
      std::all_of(expansions.begin(), expansions.end(),
                  [](const Expansion& e) { return e.kernel.thread_safe(); });
  RowMatrix result(count, intercept.size());
  const auto evaluate_block = [&](Index block) {
    const Index first = block * kBlock;
    const Index size = std::min(kBlock, count - first);
    auto out = result.middleRows(first, size);
    RowMatrix values(size, slopes.rows());
    for (Index i = 0; i < size; ++i) {
      out.row(i) = intercept;
      for (Index j = 0; j < values.cols(); ++j) {
        values(i, j) = terms[j].at(table, rows[first + i]);
      }
    }
    if (!terms.empty()) simd.product(update_of(values, slopes, out));
    Points points;
    for (const Expansion& expansion : expansions) {
      points.resize(size, expansion.pivots.dimension());
      for (Index j = 0; j < points.dimension(); ++j) {
        const Index back = j / table.cols();
        const Index column = j % table.cols();
        for (Index i = 0; i < size; ++i) {
          points.column(j)[i] = table(rows[first + i] - back, column);
        }
      }
      values.resize(size, expansion.pivots.size());
      expansion.kernel.gram(simd, points.view(), expansion.pivots.view(),
                            values.data(), values.cols());
      simd.product(update_of(values, expansion.weights, out));
    }
  };
  context.threaded_if(parallel).for_each(block_count(count, kBlock),
                                         evaluate_block);
  return result;
}

}  // namespace kautocov
