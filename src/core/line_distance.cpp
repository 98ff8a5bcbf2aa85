// Row sums of |x_s - x_t| are running sums, and the sum of |x_s - x_t| |y_s -
// y_t| needs only the moments of the earlier points that lie below each point.
#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

#include "line_kernels.h"

namespace kautocov {
namespace {

// The sum of (x_t - x_s) (y_t - y_s) over s < t with rank_s < rank_t, counting
// only ranks that differ from bit `shift` up. A Fenwick tree over one digit of
// the ranks stays in the cache; pairs that share the digit go to the next
// round.
double concordant(LinePair* pairs, LinePair* spare, Index count, Index shift) {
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
  const auto digit = [&](const LinePair& pair) {
    return (pair.rank >> low) & (kDigits - 1);
  };
  std::array<Eigen::Array4d, kDigits + 1> tree;
  tree.fill(Eigen::Array4d::Zero());
  std::array<Index, kDigits + 1> starts{};
  for (Index t = 0; t < count; ++t) {
    const LinePair pair = pairs[t];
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

double distance_row_sums(const Simd& /*simd*/, std::vector<double>& values) {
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

double distance_products(const Simd& /*simd*/, std::vector<LinePair>& pairs,
                         LinePair* spare, const std::vector<double>& ys) {
  Eigen::Array3d totals = Eigen::Array3d::Zero();
  for (const LinePair& pair : pairs) {
    totals += Eigen::Array3d(pair.x, pair.y, pair.x * pair.y);
  }
  // |y_t - y_s| is twice its positive part less itself.
  const auto count = static_cast<Index>(pairs.size());
  const double all =
      static_cast<double>(count) * totals[2] - totals[0] * totals[1];
  return 2 * concordant(pairs.data(), spare, count, rank_bits(ys)) - all;
}

}  // namespace

const LineKernel kDistanceLine{0, distance_row_sums, distance_products};

}  // namespace kautocov
