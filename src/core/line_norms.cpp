#include "line_norms.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

namespace kautocov {
namespace {

// One side in increasing order, less its median and scaled.
struct Sorted {
  Sorted(const LineSide& side, const Timeline& timeline, Index reach)
      : weight(side.weight), ranks(timeline.length() + 2 * reach, -1) {
    const double* x = side.series.column(side.column);
    std::vector<std::pair<double, Index>> points;
    points.reserve(side.series.point_count());
    for (Index row = 0; row < side.series.rows(); ++row) {
      if (side.series.has_point(row)) {
        points.emplace_back(x[row], timeline.time_of(row) + reach);
      }
    }
    std::sort(points.begin(), points.end());
    const double median = points[points.size() / 2].first;
    for (const auto& [value, time] : points) {
      ranks[time] = static_cast<int>(values.size());
      values.push_back((value - median) * side.scale);
      times.push_back(time);
    }
  }

  double weight;
  std::vector<double> values;
  std::vector<Index> times;  // counted from `reach` before the start
  std::vector<int> ranks;    // by time; -1 where there is no point
};

struct LineScratch {
  std::vector<LinePair> pairs;
  std::vector<LinePair> spare;
  std::vector<double> heads;
  std::vector<double> tails;
  std::vector<int> places;
};

// Fills entry `h` of the sums, and returns the sum of K * L above the diagonal.
double sum_lag(const Simd& simd, const LineKernel& kernel, const Sorted& x,
               const Sorted& y, Index lag, Index h, Centring& sums,
               LineScratch& scratch) {
  auto& [pairs, spare, heads, tails, places] = scratch;
  pairs.clear();
  heads.clear();
  tails.clear();
  // Each loop makes one kind of scattered access, so that many can be under
  // way.
  places.resize(x.values.size());
  for (std::size_t i = 0; i < places.size(); ++i)
    places[i] = y.ranks[x.times[i] + lag];
  for (std::size_t i = 0; i < places.size(); ++i) {
    if (places[i] < 0) continue;
    pairs.push_back({x.values[i], 0, places[i]});
    heads.push_back(x.values[i]);
  }
  for (LinePair& pair : pairs) pair.y = y.values[pair.rank];
  places.assign(y.values.size(), -1);
  for (const LinePair& pair : pairs) places[pair.rank] = 0;
  for (std::size_t rank = 0; rank < places.size(); ++rank) {
    if (places[rank] < 0) continue;
    places[rank] = static_cast<int>(tails.size());
    tails.push_back(y.values[rank]);
  }
  if (pairs.empty()) return 0;
  sums.head_squares[h] = x.weight * x.weight * kernel.row_sums(simd, heads);
  sums.tail_squares[h] = y.weight * y.weight * kernel.row_sums(simd, tails);

  spare.resize(pairs.size());
  for (std::size_t i = 0; i < pairs.size(); ++i)
    spare[i].y = tails[places[pairs[i].rank]];
  Eigen::Matrix3d moments = Eigen::Matrix3d::Zero();
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    const Eigen::Vector3d v(1, x.weight * heads[i], y.weight * spare[i].y);
    moments.noalias() += v * v.transpose();
  }
  // The diagonals are multiples of the entry that is 1.
  PairVector scales;
  scales << 1, 1, 1, x.weight * kernel.diagonal, y.weight * kernel.diagonal;
  const auto source = [](Index entry) {
    return entry < kHeadOwn ? entry : Index{kOne};
  };
  for (Index i = 0; i < kPairEntries; ++i) {
    for (Index j = 0; j < kPairEntries; ++j) {
      sums.pairs[h](i, j) =
          scales[i] * scales[j] * moments(source(i), source(j));
    }
  }
  return x.weight * y.weight *
         kernel.products(simd, pairs, spare.data(), y.values);
}

}  // namespace

SweepResult line_norms(const Context& context, const LineKernel& kernel,
                       const LineSide& head, const LineSide& tail,
                       LagRange lags) {
  const Timeline timeline(head.series.runs(), lags.reach());
  const Sorted x(head, timeline, lags.reach());
  std::optional<Sorted> other;
  if (&head != &tail) other.emplace(tail, timeline, lags.reach());
  Centring sums(lags.count);
  Vector products(lags.count);
  // Each lag at work holds some 80 bytes a point, so many threads may not all
  // fit.
  const Index points = head.series.point_count();
  const Index slots = std::min<Index>(
      {lags.count, context.threads(), 2 + (Index{1} << 24) / points});
  std::vector<LineScratch> scratch(slots);
  context.threaded_if(points > 300)
      .for_each_in_slots(lags.count, slots, [&](Index h, Index slot, int) {
        products[h] = sum_lag(context.simd(), kernel, x, other ? *other : x,
                              lags.first + h, h, sums, scratch[slot]);
      });
  return centre(products, sums);
}

}  // namespace kautocov
