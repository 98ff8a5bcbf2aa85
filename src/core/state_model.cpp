#include "state_model.h"

#include <algorithm>
#include <cmath>

namespace kautocov {

void StateFunction::evaluate(const Simd& simd, const Points& points,
                             RowMatrix& out) {
  const Index count = points.size();
  out.resize(intercept.size(), count);
  for (Index j = 0; j < out.rows(); ++j) out.row(j).setConstant(intercept[j]);
  for (const Expansion& expansion : expansions) {
    const Index rank = expansion.pivots.size();
    const Index stride = round_up(count, 16) + 8;
    if (gram.rows() < rank || gram.cols() != stride) gram.resize(rank, stride);
    expansion.kernel.gram(simd, expansion.pivots.view(), points.view(),
                          gram.data(), stride);
    simd.product(
        update_of(expansion.weights, gram.topLeftCorner(rank, count), out));
  }
}

void ShiftedLaw::evaluate(const Simd& simd, const Points& points) {
  mean.evaluate(simd, points, means);
  if (increments) means += points.rows().leftCols(means.rows()).transpose();
  const bool constant = log_scale.expansions.empty();
  if (constant && scales.cols() == points.size()) return;
  log_scale.evaluate(simd, points, scales);
  for (Index j = 0; j < scales.rows(); ++j) {
    for (Index i = 0; i < scales.cols(); ++i) {
      scales(j, i) = std::exp(
          std::clamp(scales(j, i), least_log_scale[j], most_log_scale[j]));
    }
  }
}

void Likelihood::set_states(const Simd& simd, const Points& states) {
  if (ratio_) ratio_->weights.evaluate(simd, states, prepared_);
  if (!density_) return;
  ShiftedLaw& law = density_->law;
  law.evaluate(simd, states);
  const bool constant = law.log_scale.expansions.empty();
  if (constant && prepared_.cols() == states.size()) return;
  prepared_.resize(law.scales.rows(), states.size());
  log_scales_.setZero(states.size());
  for (Index j = 0; j < prepared_.rows(); ++j) {
    for (Index i = 0; i < prepared_.cols(); ++i) {
      const double scale = law.scales(j, i);
      const double variance = scale * scale + law.blur[j] * law.blur[j];
      prepared_(j, i) = 1 / std::sqrt(variance);
      log_scales_[i] += 0.5 * std::log(variance);
    }
  }
}

bool Likelihood::weigh(const Simd& simd, Index row, double* out) {
  return density_ ? weigh_noise(simd, row, out) : weigh_ratio(simd, row, out);
}

bool Likelihood::weigh_noise(const Simd& simd, Index row, double* out) {
  if (!density_) return false;
  const NoiseDensity& noise = *density_;
  const Index count = prepared_.cols();
  residuals_.resize(prepared_.rows(), count);
  whitened_.resize(prepared_.rows(), count);
  for (Index j = 0; j < prepared_.rows(); ++j) {
    residuals_.row(j) =
        ((noise.values(row, j) - noise.law.means.row(j).array()) *
         prepared_.row(j).array())
            .min(kLargestResidual)
            .max(-kLargestResidual);
  }
  simd.product(product_of(noise.whitening, residuals_, whitened_));

  const Index last = noise.table.cols() - 1;
  const double per_unit = static_cast<double>(last) / (2 * noise.reach);
  distances_.setZero(count);
  for (Index i = 0; i < count; ++i) out[i] = -log_scales_[i];
  for (Index j = 0; j < whitened_.rows(); ++j) {
    const double* table = &noise.table(j, 0);
    for (Index i = 0; i < count; ++i) {
      const double z = whitened_(j, i);
      distances_[i] += z * z;
      if (std::abs(z) < noise.reach) {
        const double place = (z + noise.reach) * per_unit;
        const Index cell = std::min(static_cast<Index>(place), last - 1);
        const double share = place - static_cast<double>(cell);
        out[i] += table[cell] + share * (table[cell + 1] - table[cell]);
      } else {
        out[i] +=
            table[z < 0 ? 0 : last] - 2 * std::log(std::abs(z) / noise.reach);
      }
    }
  }
  return distances_.minCoeff() < noise.gate;
}

bool Likelihood::weigh_ratio(const Simd& simd, Index row, double* out) {
  if (!ratio_) return false;
  const Side& side = ratio_->side;
  std::vector<Index>& rows = features_.rows;
  if (rows.empty() || row < rows.front() || row > rows.back()) {
    rows.clear();
    const Index end = std::min(side.series.rows(), row + FeatureMap::kBlock);
    for (Index next = row; next < end; ++next) {
      if (side.series.has_point(next)) rows.push_back(next);
    }
    side.map.apply(simd, side.series, features_);
  }
  const Index place =
      std::lower_bound(rows.begin(), rows.end(), row) - rows.begin();
  Eigen::Map<RowMatrix> ratios(out, 1, prepared_.cols());
  simd.product(
      product_of(features_.features.block(place, 0, 1, prepared_.rows()),
                 prepared_, ratios));
  const bool explained = ratios.maxCoeff() > ratio_->floor;
  for (Index i = 0; i < ratios.cols(); ++i) {
    // Written so that a kernel that overflows gives the floor.
    const double ratio = out[i] > 0 ? std::min(out[i], kLargestResidual) : 0;
    out[i] = std::log(ratio + ratio_->floor);
  }
  return explained;
}

}  // namespace kautocov
