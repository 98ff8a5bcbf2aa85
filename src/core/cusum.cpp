#include "cusum.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>

namespace kautocov {
namespace {

constexpr double kLeastSquares = 1e-300;

// One outlying batch would pass for a change and leave no residual, so a mean
// takes at least this many.
constexpr Index kShortestStretch = 2;

}  // namespace

Cusum::Cusum(const Matrix& batches, double most_memory)
    : batches_(batches), most_memory_(most_memory), totals_(batches) {
  for (Index k = 1; k < totals_.cols(); ++k) {
    totals_.col(k) += totals_.col(k - 1);
  }
  lengths_ = totals_.colwise().norm();
}

TwoMeans Cusum::split(Index first, Index count) const {
  const Index all = batches_.cols();
  const Vector sum = batches_.middleCols(first, count).rowwise().sum();
  const Vector outside = sum / static_cast<double>(count - all);
  const Vector step = sum / static_cast<double>(count) - outside;
  Matrix residuals = batches_.colwise() - outside;
  residuals.middleCols(first, count).colwise() -= step;
  // A step without noise leaves no residual.
  const double squares = std::max(
      {residuals.squaredNorm(), 1e-12 * batches_.squaredNorm(), kLeastSquares});
  const double products = residuals.leftCols(all - 1)
                              .cwiseProduct(residuals.rightCols(all - 1))
                              .sum();
  const double memory = std::clamp(products / squares, -0.5, most_memory_);
  return {residuals, memory, std::sqrt(squares * (1 + memory) / (1 - memory))};
}

TwoMeans Cusum::change() const {
  const Index all = batches_.cols();
  const auto gain = [&](Index count) {
    return lengths_[count - 1] /
           std::sqrt(static_cast<double>(count * (all - count)));
  };
  Index best = kShortestStretch;
  for (Index count = best; count <= all - kShortestStretch; ++count) {
    if (gain(count) > gain(best)) best = count;
  }
  return split(0, best);
}

double Cusum::roughness() const {
  const Index steps = batches_.cols() - 1;
  const double squares =
      (batches_.rightCols(steps) - batches_.leftCols(steps)).squaredNorm();
  return std::sqrt(std::max(squares, kLeastSquares));
}

// Each end in turn moves to the cumulative sum that is furthest from the other.
Cusum::Episode Cusum::episode() const {
  const Index all = batches_.cols();
  Index end = all - 1;
  Index other = end;
  double longest = 0;
  for (int turn = 0; turn < 3; ++turn) {
    other = end;
    longest = -1;
    for (Index k = 0; k < all; ++k) {
      const Index count = std::abs(k - other);
      if (std::min(count, all - count) < kShortestStretch) continue;
      const double length = (totals_.col(k) - totals_.col(other)).norm();
      if (length <= longest) continue;
      longest = length;
      end = k;
    }
  }
  return {std::min(end, other) + 1, std::abs(end - other), longest};
}

Matrix centred_autoregressions(Matrix noise, double memory) {
  noise.col(0) /= std::sqrt(1 - memory * memory);
  for (Index k = 1; k < noise.cols(); ++k) {
    noise.col(k) += memory * noise.col(k - 1);
  }
  const Vector means = noise.rowwise().mean();
  return noise.colwise() - means;
}

}  // namespace kautocov
