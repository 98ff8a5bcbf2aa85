#include "cosine_sums.h"

#include <algorithm>
#include <cmath>
#include <limits>

namespace kautocov {
namespace {

constexpr double kPi = 3.141592653589793;
constexpr double kFlat = std::numeric_limits<double>::infinity();

// A row per frequency from 1 on: weights under which sums of white noise are
// uncorrelated, with the variance of one term. Time runs by the count of
// terms, which closes the gaps. cos(j t) is a polynomial in cos(t), so each
// row comes from the last by a product and Gram-Schmidt.
RowMatrix cosine_weights(const Vector& counts, Index frequencies) {
  Eigen::RowVectorXd wave(counts.size());
  const double total = counts.sum();
  double before = 0;
  for (Index b = 0; b < counts.size(); ++b) {
    wave[b] = std::cos(kPi * (before + counts[b] / 2) / total);
    before += counts[b];
  }
  const Eigen::RowVectorXd roots = counts.transpose().cwiseSqrt();
  RowMatrix rows(frequencies + 1, counts.size());
  rows.row(0) = roots.normalized();
  for (Index j = 1; j <= frequencies; ++j) {
    rows.row(j) = rows.row(j - 1).cwiseProduct(wave);
    for (Index i = j - 1; i >= 0; --i) {
      rows.row(j) -= rows.row(j).dot(rows.row(i)) * rows.row(i);
    }
    rows.row(j).normalize();
  }
  return rows.bottomRows(frequencies) * roots.cwiseInverse().asDiagonal();
}

// The spectrum at zero over that at frequency j, as for an AR(1).
double lift(Index j, double width) {
  const double ratio = static_cast<double>(j) / width;
  return 1 + ratio * ratio;
}

// Whittle's likelihood of the first `used` powers, with the level profiled out.
double whittle_loss(const Vector& powers, Index used, double width) {
  double level = 0;
  double logs = 0;
  for (Index j = 1; j <= used; ++j) {
    level += powers[j - 1] * lift(j, width);
    logs += std::log(lift(j, width));
  }
  return static_cast<double>(used) * std::log(level) - logs;
}

// The fit narrows to the peak, so that a slow component is not lost among fast
// ones.
double peak_width(const Vector& powers) {
  const auto size = static_cast<double>(powers.size());
  const auto steps = static_cast<int>(4 * std::log2(4 * size));
  for (Index used = powers.size();;) {
    double best = kFlat;
    double least = whittle_loss(powers, used, best);
    for (int step = 0; step <= steps; ++step) {
      const double width = 4 * size * std::exp2(-0.25 * step);
      const double loss = whittle_loss(powers, used, width);
      if (loss < least) {
        least = loss;
        best = width;
      }
    }
    const double narrower = std::max(12.0, std::ceil(2 * best));
    if (narrower >= static_cast<double>(used)) return best;
    used = static_cast<Index>(narrower);
  }
}

}  // namespace

CosineSums cosine_sums(const Context& context, const RowMatrix& gram,
                       const Vector& counts) {
  const Index batches = counts.size();
  const Index frequencies =
      std::min(batches - 1, std::max<Index>(24, batches / 2));
  const RowMatrix weights = cosine_weights(counts, frequencies);
  const RowMatrix transposed = weights.transpose();
  RowMatrix half(frequencies, batches);
  RowMatrix all(frequencies, frequencies);
  multiply(context, product_of(weights, gram, half));
  multiply(context, product_of(half, transposed, all));

  const double width = peak_width(all.diagonal().cwiseMax(0));
  // The spectrum falls by a tenth at most over the frequencies that are kept.
  const auto kept = static_cast<Index>(
      std::clamp(std::round(width / 3), 4.0, static_cast<double>(frequencies)));
  Vector scales(kept);
  for (Index j = 0; j < kept; ++j) scales[j] = std::sqrt(lift(j + 1, width));
  return {
      scales.asDiagonal() * all.topLeftCorner(kept, kept) * scales.asDiagonal(),
      width};
}

}  // namespace kautocov
