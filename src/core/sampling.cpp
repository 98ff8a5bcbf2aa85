#include "sampling.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace kautocov {
namespace {

RowSample join(const std::vector<RowSample>& parts) {
  RowSample all;
  for (const RowSample& part : parts) {
    all.rows.insert(all.rows.end(), part.rows.begin(), part.rows.end());
    all.weights.insert(all.weights.end(), part.weights.begin(),
                       part.weights.end());
  }
  return all;
}

RowSample extremes(const Series& series, Index column, Index first,
                   Index last) {
  const double* x = series.column(column);
  double least = std::numeric_limits<double>::infinity();
  double most = -least;
  Index lowest = kNoRow;
  Index highest = kNoRow;
  for (Index row = first; row < last; ++row) {
    if (x[row] < least && series.has_point(row)) {
      least = x[row];
      lowest = row;
    }
    if (x[row] > most && series.has_point(row)) {
      most = x[row];
      highest = row;
    }
  }
  if (lowest == kNoRow || highest == kNoRow) return {};
  return {{lowest, highest}, {1, 1}};
}

}  // namespace

RowSample initial_sample(const Context& context, const Series& series,
                         Index size) {
  const Index stretches = series.point_count() > size ? size / 16 : 0;
  std::vector<RowSample> parts(stretches + 1);
  RowSample& even = parts.back();
  even.rows = series.spread_rows(size);
  even.weights.assign(even.rows.size(),
                      static_cast<double>(series.point_count()) /
                          static_cast<double>(even.rows.size()));
  context.threaded_if(series.rows() > 100000).for_each(stretches, [&](Index i) {
    parts[i] =
        extremes(series, i % series.columns(), i * series.rows() / stretches,
                 (i + 1) * series.rows() / stretches);
  });
  return join(parts);
}

RowSample residual_sample(const Context& context, const Side& side,
                          double rate) {
  const Index rows = side.series.rows();
  std::vector<RowSample> parts(block_count(rows, FeatureMap::kBlock));
  visit_features(
      context, side, 0, rows, [&](Index block, const FeatureScratch& mapped) {
        for (Index i = 0; i < static_cast<Index>(mapped.rows.size()); ++i) {
          const double chance =
              std::min(1.0, rate * std::sqrt(mapped.residual[i]));
          if (scramble(mapped.rows[i]) >= chance) continue;
          parts[block].rows.push_back(mapped.rows[i]);
          parts[block].weights.push_back(1 / chance);
        }
      });
  return join(parts);
}

}  // namespace kautocov
