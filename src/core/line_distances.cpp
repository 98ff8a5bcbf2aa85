#include "line_distances.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

namespace kautocov {
namespace {

// One side in increasing order, less its median and times half its weight.
struct Sorted {
  Sorted(const LineSide& side, const Timeline& timeline, Index reach)
      : ranks(timeline.length() + 2 * reach, -1) {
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
      values.push_back((value - median) * side.weight / 2);
      times.push_back(time);
    }
  }

  std::vector<double> values;
  std::vector<Index> times;  // counted from `reach` before the start
  std::vector<int> ranks;    // by time; -1 where there is no point
};

struct Pair {
  double x;
  double y;
  Index rank;  // of y
};

// The sum of (x_t - x_s) (y_t - y_s) over s < t with rank_s < rank_t, counting
// only ranks that differ from bit `shift` up. A Fenwick tree over one digit of
// the ranks stays in the cache; pairs that share the digit go to the next
// round.
double concordant(Pair* pairs, Pair* spare, Index count, Index shift) {
  constexpr Index kBits = 8;
  constexpr Index kDigits = Index{1} << kBits;
  double sum = 0;
  if (count <= 16) {
    for (Index t = 1; t < count; ++t) {
      for (Index s = 0; s < t; ++s) {
        sum +=
            (pairs[t].x - pairs[s].x) * std::max(pairs[t].y - pairs[s].y, 0.0);
      }
    }
    return sum;
  }
  const Index low = std::max<Index>(shift - kBits, 0);
  const auto digit = [&](const Pair& pair) {
    return (pair.rank >> low) & (kDigits - 1);
  };
  std::array<Eigen::Array4d, kDigits + 1> tree;
  tree.fill(Eigen::Array4d::Zero());
  std::array<Index, kDigits + 1> starts{};
  for (Index t = 0; t < count; ++t) {
    const Pair pair = pairs[t];
    const Index own = digit(pair);
    // Fixed trip counts spare the mispredicted branches of the usual loops.
    Eigen::Array4d below = Eigen::Array4d::Zero();
    for (Index step = 0, i = own; step < kBits; ++step, i &= i - 1)
      below += tree[i];
    sum +=
        pair.x * (pair.y * below[0] - below[2]) - pair.y * below[1] + below[3];
    const Eigen::Array4d moments(1, pair.x, pair.y, pair.x * pair.y);
    for (Index bit = 0; bit < kBits; ++bit) {
      const Index node = ((own >> bit) | 1) << bit;
      tree[node] += moments * static_cast<double>(((own >> bit) & 1) ^ 1);
    }
    ++starts[own + 1];
  }
  if (low == 0) return sum;
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::array<Index, kDigits + 1> next = starts;
  for (Index t = 0; t < count; ++t) spare[next[digit(pairs[t])]++] = pairs[t];
  for (Index d = 0; d < kDigits; ++d) {
    sum += concordant(spare + starts[d], pairs + starts[d],
                      starts[d + 1] - starts[d], low);
  }
  return sum;
}

// Replaces increasing values by their row sums of -|x_s - x_t|, and returns the
// sum of all (x_s - x_t)^2.
double to_row_sums(std::vector<double>& values) {
  const auto n = static_cast<double>(values.size());
  const Eigen::Map<const Eigen::ArrayXd> x(values.data(),
                                           static_cast<Index>(values.size()));
  const double squares = 2 * n * (x - x.mean()).square().sum();
  double sum = (x - x[0]).sum();
  double previous = x[0];
  double passed = 0;
  for (double& value : values) {
    sum += (2 * passed++ - n) * (value - previous);
    previous = std::exchange(value, -sum);
  }
  return squares;
}

struct Scratch {
  std::vector<Pair> pairs;
  std::vector<Pair> spare;
  std::vector<double> heads;
  std::vector<double> tails;
  std::vector<int> places;
};

// Fills entry `h` of the sums, and returns the sum of K * L above the diagonal.
double sum_lag(const Sorted& x, const Sorted& y, Index lag, Index h,
               Centring& sums, Scratch& scratch) {
  auto& [pairs, spare, heads, tails, places] = scratch;
  pairs.clear();
  heads.clear();
  tails.clear();
  places.assign(y.values.size(), -1);
  for (std::size_t i = 0; i < x.values.size(); ++i) {
    const int rank = y.ranks[x.times[i] + lag];
    if (rank < 0) continue;
    pairs.push_back({x.values[i], y.values[rank], rank});
    heads.push_back(x.values[i]);
    places[rank] = 0;
  }
  for (std::size_t rank = 0; rank < places.size(); ++rank) {
    if (places[rank] < 0) continue;
    places[rank] = static_cast<int>(tails.size());
    tails.push_back(y.values[rank]);
  }
  if (pairs.empty()) return 0;
  sums.head_squares[h] = to_row_sums(heads);
  sums.tail_squares[h] = to_row_sums(tails);

  Eigen::Matrix3d moments = Eigen::Matrix3d::Zero();
  Eigen::Array3d totals = Eigen::Array3d::Zero();
  for (std::size_t i = 0; i < pairs.size(); ++i) {
    const Eigen::Vector3d v(1, heads[i], tails[places[pairs[i].rank]]);
    moments.noalias() += v * v.transpose();
    totals += Eigen::Array3d(pairs[i].x, pairs[i].y, pairs[i].x * pairs[i].y);
  }
  sums.pairs[h].topLeftCorner<3, 3>() = moments;

  // |y_t - y_s| is twice its positive part less itself.
  const auto count = static_cast<Index>(pairs.size());
  const double all =
      static_cast<double>(count) * totals[2] - totals[0] * totals[1];
  spare.resize(count);
  const Index bits = std::ilogb(static_cast<double>(y.values.size())) + 1;
  return 2 * concordant(pairs.data(), spare.data(), count, bits) - all;
}

}  // namespace

SweepResult line_distances(const Context& context, const LineSide& head,
                           const LineSide& tail, LagRange lags) {
  const Timeline timeline(head.series.runs(), lags.reach());
  const Sorted x(head, timeline, lags.reach());
  std::optional<Sorted> other;
  if (&head != &tail) other.emplace(tail, timeline, lags.reach());
  Centring sums(lags.count);
  Vector products(lags.count);
  std::vector<Scratch> scratch(context.threads());
  context.threaded_if(head.series.point_count() > 300)
      .for_each_in_slots(
          lags.count, lags.count, [&](Index h, Index, int worker) {
            products[h] = sum_lag(x, other ? *other : x, lags.first + h, h,
                                  sums, scratch[worker]);
          });
  return centre(products, sums);
}

}  // namespace kautocov
