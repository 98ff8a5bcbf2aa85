// exp(-|a - c|) is exp(-|a - b|) exp(-|b - c|) for any b between a and c. So
// its sums are carried along sorted points, in factors that cannot overflow.
#include <algorithm>
#include <array>

#include "line_kernels.h"

namespace kautocov {
namespace {

constexpr Index kDecayBlock = 256;

// A block of differences, and exp(-|difference|) of each.
class Decays {
 public:
  double& difference(Index i) { return differences_[i]; }
  double operator[](Index i) const { return values_[i]; }

  void evaluate(const Simd& simd, Index count) {
    static constexpr int kColumn = 0;
    static constexpr double kUnit = 1;
    static constexpr std::array<double, 1 + kPointPadding> kZero{};
    simd.gram({KernelType::kLaplace, 1, &kColumn, &kUnit, kZero.data(), 0, 1},
              {kZero.data(), 1, 1}, {differences_.data(), count, count},
              {values_.data(), count, 1, false});
  }

 private:
  std::array<double, kDecayBlock + kPointPadding> differences_{};
  std::array<double, kDecayBlock> values_{};
};

// Replaces each of `count` increasing values by its decay from the one before.
template <typename Value>
void to_decays(const Simd& simd, Index count, Value value) {
  Decays decays;
  double previous = value(0);
  for (Index first = 0; first < count; first += kDecayBlock) {
    const Index size = std::min(kDecayBlock, count - first);
    for (Index i = 0; i < size; ++i) {
      decays.difference(i) = value(first + i) - previous;
      previous = value(first + i);
    }
    decays.evaluate(simd, size);
    for (Index i = 0; i < size; ++i) value(first + i) = decays[i];
  }
}

double laplace_row_sums(const Simd& simd, std::vector<double>& values) {
  const auto count = static_cast<Index>(values.size());
  to_decays(simd, count, [&](Index i) -> double& { return values[i]; });
  std::vector<double> below(count);
  double sum = 0;
  double square = 0;
  double squares = 0;
  for (Index i = 0; i < count; ++i) {
    below[i] = sum = sum * values[i] + 1;
    square = square * values[i] * values[i] + 1;
    squares += 2 * square - 1;
  }
  double above = 0;
  for (Index i = count - 1; i >= 0; --i) {
    const double decay = values[i];
    values[i] = below[i] + above;
    above = (above + 1) * decay;
  }
  return squares;
}

// Halves the range of y again and again. In place of x, each pair holds its
// decay from the pair before it.
class Halving {
 public:
  Halving(const Simd& simd, const std::vector<double>& ys)
      : simd_(simd), ys_(ys) {}

  // The pairs have ranks from `least` to below least + 2 `half`.
  double sum(LinePair* pairs, LinePair* spare, Index count, Index least,
             Index half) {
    if (count <= kFew) return direct(pairs, count);
    const Index middle = least + half;
    if (middle >= static_cast<Index>(ys_.size())) {
      return sum(pairs, spare, count, least, half / 2);
    }
    // std::count_if() would branch on each pair.
    Index lower = 0;
    for (Index i = 0; i < count; ++i)
      lower += static_cast<Index>(pairs[i].rank < middle);
    const double across = split(pairs, spare, count, lower, middle);
    return across + sum(spare, pairs, lower, least, half / 2) +
           sum(spare + lower, pairs + lower, count - lower, middle, half / 2);
  }

 private:
  static constexpr Index kFew = 8;

  double direct(const LinePair* pairs, Index count) {
    Index used = 0;
    for (Index t = 1; t < count; ++t) {
      for (Index s = 0; s < t; ++s) {
        decays_.difference(used++) = pairs[t].y - pairs[s].y;
      }
    }
    decays_.evaluate(simd_, used);
    double total = 0;
    used = 0;
    for (Index t = 1; t < count; ++t) {
      double carried = 0;
      for (Index s = 0; s < t; ++s) {
        carried = (carried + decays_[used++]) * pairs[s + 1].x;
      }
      total += carried;
    }
    return total;
  }

  // Writes the `lower` pairs that rank below `middle` to `out`, and then the
  // others. Returns the sum over one of each.
  double split(const LinePair* pairs, LinePair* out, Index count, Index lower,
               Index middle) {
    // An entry for each half. Masks spare a branch that cannot be predicted.
    const std::array<Eigen::Array2d, 2> masks{{{1, 0}, {0, 1}}};
    Eigen::Array2d earlier = Eigen::Array2d::Zero();
    Eigen::Array2d since = Eigen::Array2d::Zero();
    Eigen::Array2d total = Eigen::Array2d::Zero();
    Index uppers = 0;
    for (Index first = 0; first < count; first += kDecayBlock) {
      const Index size = std::min(kDecayBlock, count - first);
      for (Index i = 0; i < size; ++i) {
        decays_.difference(i) = pairs[first + i].y - ys_[middle];
      }
      decays_.evaluate(simd_, size);
      for (Index i = 0; i < size; ++i) {
        const LinePair& pair = pairs[first + i];
        const auto side = static_cast<Index>(pair.rank >= middle);
        const Eigen::Array2d& own = masks[side];
        const Eigen::Array2d& other = masks[1 - side];
        earlier = earlier * pair.x + own * decays_[i];
        total += earlier * other * decays_[i];
        const double decay = (since * own).sum() * pair.x;
        since = since * (other * pair.x) + own;
        const Index lowers = first + i - uppers;
        out[lowers + side * (lower + uppers - lowers)] = {decay, pair.y,
                                                          pair.rank};
        uppers += side;
      }
    }
    return total.sum();
  }

  const Simd& simd_;
  const std::vector<double>& ys_;
  Decays decays_;
};

double laplace_products(const Simd& simd, std::vector<LinePair>& pairs,
                        LinePair* spare, const std::vector<double>& ys) {
  const auto count = static_cast<Index>(pairs.size());
  to_decays(simd, count, [&](Index i) -> double& { return pairs[i].x; });
  return Halving(simd, ys).sum(pairs.data(), spare, count, 0,
                               Index{1} << (rank_bits(ys) - 1));
}

}  // namespace

const LineKernel kLaplaceLine{1, laplace_row_sums, laplace_products};

}  // namespace kautocov
