// The Gaussian belief of state_filter.h.
#include "state_filter.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace kautocov {
namespace {

// The lower Cholesky factor, in place. Directions without variance get zeros.
void factorise(RowMatrix& a) {
  for (Index j = 0; j < a.rows(); ++j) {
    const double pivot = a(j, j) - a.row(j).head(j).squaredNorm();
    a(j, j) = pivot > 1e-15 * a(j, j) ? std::sqrt(pivot) : 0;
    for (Index i = j + 1; i < a.rows(); ++i) {
      const double rest = a(i, j) - a.row(i).head(j).dot(a.row(j).head(j));
      a(i, j) = a(j, j) > 0 ? rest / a(j, j) : 0;
      a(j, i) = 0;
    }
  }
}

// Replaces each row b of `rows` by the solution of factor x = b.
void solve_rows(const RowMatrix& factor, RowMatrix& rows) {
  for (Index i = 0; i < rows.rows(); ++i) {
    for (Index j = 0; j < rows.cols(); ++j) {
      const double rest =
          rows(i, j) - factor.row(j).head(j).dot(rows.row(i).head(j));
      rows(i, j) = factor(j, j) > 0 ? rest / factor(j, j) : 0;
    }
  }
}

// out = a a'
void square(const RowMatrix& a, RowMatrix& out) {
  out.resize(a.rows(), a.rows());
  for (Index i = 0; i < a.rows(); ++i) {
    for (Index j = 0; j <= i; ++j) {
      out(i, j) = out(j, i) = a.row(i).dot(a.row(j));
    }
  }
}

class GaussianBelief final : public Belief {
 public:
  GaussianBelief(Dynamics dynamics, NoiseDensity noise)
      : dynamics_(std::move(dynamics)),
        noise_(std::move(noise)),
        size_(dynamics_.starts.dimension()),
        points_(2 * size_ + 1, size_) {
    // Up to two dimensions, the points match the Gaussian fourth moments.
    const double total = std::max(3.0, static_cast<double>(size_) + 0.5);
    radius_ = std::sqrt(total);
    weights_.setConstant(points_.size(), 0.5 / total);
    weights_[0] = 1 - static_cast<double>(size_) / total;
    roots_ = weights_.cwiseSqrt();

    const Index count = dynamics_.starts.size();
    spread_ = dynamics_.starts.rows().transpose();
    first_mean_.resize(size_);
    for (Index j = 0; j < size_; ++j) {
      first_mean_[j] = spread_.row(j).mean();
      spread_.row(j).array() -= first_mean_[j];
    }
    square(spread_, first_covariance_);
    first_covariance_ /= static_cast<double>(count);
  }

  void step(const Simd& simd, Index time, Index row, bool observed) override {
    if (time == 0) {
      mean_ = first_mean_;
      covariance_ = first_covariance_;
      outliers_ = dynamics_.wanders() ? kPatience : 0;
    } else {
      advance(simd);
    }
    if (!observed) return;
    const double distance = condition(simd, row);
    // The chance that the observation is no outlier.
    double trust = 1 / (1 + std::exp(0.5 * (distance - noise_.gate)));
    outliers_ = trust < 0.5 ? outliers_ + 1 : 0;
    if (outliers_ > kPatience) {
      covariance_ *= std::min(distance, 1e8);
      condition(simd, row);
      trust = 1;
    }
    mean_ += trust * shift_;
    for (Index j = 0; j < size_; ++j) {
      covariance_.row(j) = trust * conditional_.row(j) +
                           (1 - trust) * covariance_.row(j) +
                           trust * (1 - trust) * shift_[j] * shift_.transpose();
    }
  }

  void report(Index row, FilterOutput& out) override {
    for (Index j = 0; j < out.mean.cols(); ++j) {
      out.mean(row, j) = mean_[j];
      if (out.sd.rows() > 0) out.sd(row, j) = std::sqrt(covariance_(j, j));
    }
  }

 private:
  void place_points() {
    factor_ = covariance_;
    factorise(factor_);
    for (Index j = 0; j < size_; ++j) {
      double* values = points_.column(j);
      values[0] = mean_[j];
      for (Index i = 0; i < size_; ++i) {
        values[2 * i + 1] = mean_[j] + radius_ * factor_(j, i);
        values[2 * i + 2] = mean_[j] - radius_ * factor_(j, i);
      }
      for (Index i = 0; i < points_.size(); ++i) {
        values[i] =
            std::clamp(values[i], dynamics_.least[j], dynamics_.most[j]);
      }
    }
  }

  // Turns values at the points into weighted deviations from their mean.
  double center(RowMatrix& values, Index row) const {
    const double mean = values.row(row).dot(weights_);
    values.row(row) = (values.row(row).array() - mean) * roots_.array();
    return mean;
  }

  double mean_square(const RowMatrix& values, Index row) const {
    return values.row(row).cwiseAbs2().dot(weights_);
  }

  void advance(const Simd& simd) {
    place_points();
    ShiftedLaw& law = dynamics_.law;
    law.evaluate(simd, points_);
    const Index width = law.means.rows();
    spread_.resize(size_, points_.size());
    spread_.topRows(width) = law.means;
    spread_.bottomRows(size_ - width) =
        points_.rows().leftCols(size_ - width).transpose();
    for (Index j = 0; j < size_; ++j) mean_[j] = center(spread_, j);
    square(spread_, covariance_);
    scales_.resize(width);
    for (Index j = 0; j < width; ++j) {
      scales_[j] = std::sqrt(mean_square(law.scales, j));
    }
    for (Index j = 0; j < width; ++j) {
      for (Index i = 0; i < width; ++i) {
        covariance_(j, i) +=
            scales_[i] * scales_[j] * dynamics_.noise_covariance(i, j);
      }
      covariance_(j, j) += law.blur[j] * law.blur[j];
    }
  }

  // With X and Z the weighted deviations of the points and of their whitened
  // mean observations, e the whitened innovation and L L' = I + Z'Z, the mean
  // shifts by B u and the covariance becomes B B', where B = X L^-T and
  // u = L^-1 Z'e. Returns the innovation's squared distance, e'e - u'u.
  double condition(const Simd& simd, Index row) {
    place_points();
    ShiftedLaw& law = noise_.law;
    law.evaluate(simd, points_);
    const Index count = points_.size();
    const Index width = law.means.rows();
    scaled_.resize(width, count + 1);
    for (Index j = 0; j < width; ++j) {
      const double innovation = noise_.values(row, j) - center(law.means, j);
      const double scale =
          std::sqrt(mean_square(law.scales, j) + law.blur[j] * law.blur[j]);
      scaled_.row(j).head(count) = law.means.row(j) / scale;
      scaled_(j, count) =
          std::clamp(innovation / scale, -kLargestResidual, kLargestResidual);
    }
    whitened_.resize(width, count + 1);
    simd.product(product_of(noise_.whitening, scaled_, whitened_));
    products_.resize(count + 1, count + 1);
    simd.product(product_of(whitened_.transpose(), whitened_, products_));
    information_ = products_.topLeftCorner(count, count);
    information_.diagonal().array() += 1;
    factorise(information_);

    pull_ = products_.bottomLeftCorner(1, count);
    solve_rows(information_, pull_);
    spread_ = points_.rows().transpose();
    for (Index j = 0; j < size_; ++j) center(spread_, j);
    solve_rows(information_, spread_);
    square(spread_, conditional_);
    shift_.resize(size_);
    for (Index j = 0; j < size_; ++j) {
      shift_[j] = spread_.row(j).dot(pull_.row(0));
    }
    return products_(count, count) - pull_.row(0).squaredNorm();
  }

  Dynamics dynamics_;
  NoiseDensity noise_;
  Index size_;
  Points points_;
  double radius_;
  Eigen::RowVectorXd weights_, roots_;
  Vector first_mean_, mean_, shift_, scales_;
  RowMatrix first_covariance_, covariance_, conditional_;
  RowMatrix factor_, spread_, scaled_, whitened_, products_, information_;
  RowMatrix pull_;
  int outliers_ = 0;
};

}  // namespace

std::unique_ptr<Belief> gaussian_belief(Dynamics dynamics, NoiseDensity noise) {
  return std::make_unique<GaussianBelief>(std::move(dynamics),
                                          std::move(noise));
}

}  // namespace kautocov
