#include "state_filter.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace kautocov {
namespace {

// After this many outliers in a row, the belief is taken to be wrong.
constexpr int kPatience = 2;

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
  GaussianBelief(Dynamics dynamics, NoiseDensity noise, double diffusion)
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
    first_covariance_ *= diffusion / static_cast<double>(count);
  }

  void step(const Simd& simd, Index time, Index row, bool observed) override {
    if (time == 0) {
      mean_ = first_mean_;
      covariance_ = first_covariance_;
      outliers_ = 0;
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

// Reports the law that puts `weights`, which add up to 1, on the first columns
// of `values`.
void report_weighted(const RowMatrix& values, const double* weights,
                     Index count, Index row, FilterOutput& out) {
  const Eigen::Map<const Eigen::RowVectorXd> masses(weights, count);
  for (Index j = 0; j < out.mean.cols(); ++j) {
    const auto own = values.row(j).head(count);
    const double mean = out.mean(row, j) = own.dot(masses);
    if (out.sd.rows() == 0) continue;
    out.sd(row, j) =
        std::sqrt(((own.array() - mean).square() * masses.array()).sum());
  }
  const Index levels = out.probabilities.size();
  std::vector<std::pair<double, double>> sorted;
  for (Index j = 0; j * levels < out.quantiles.cols(); ++j) {
    sorted.resize(count);
    for (Index i = 0; i < count; ++i) sorted[i] = {values(j, i), weights[i]};
    std::sort(sorted.begin(), sorted.end());
    Index i = 0;
    double below = sorted[0].second;
    for (Index level = 0; level < levels; ++level) {
      while (below < out.probabilities[level] && i + 1 < count) {
        below += sorted[++i].second;
      }
      out.quantiles(row, j * levels + level) = sorted[i].first;
    }
  }
}

class ParticleBelief final : public Belief {
 public:
  ParticleBelief(Dynamics dynamics, Likelihood likelihood)
      : dynamics_(std::move(dynamics)),
        likelihood_(std::move(likelihood)),
        parents_(kBatch, dynamics_.starts.dimension()),
        batch_(kBatch, parents_.dimension()),
        cloud_(parents_.dimension(), kMostPoints),
        weights_(kMostPoints) {}

  void step(const Simd& simd, Index time, Index row, bool observed) override {
    if (time == 0) {
      outliers_ = 0;
    } else {
      resample(scramble(-time));
      dynamics_.law.evaluate(simd, parents_);
    }
    // A sharp likelihood leaves few points with any weight, so more are drawn.
    count_ = 0;
    top_ = -HUGE_VAL;
    bool explained = false;
    double effective = 0;
    while (count_ < kMostPoints && (!explained || effective < kLeastPoints)) {
      draw(time);
      double* fresh = weights_.data() + count_;
      if (observed) {
        likelihood_.set_states(simd, batch_);
        explained = likelihood_.weigh(simd, row, fresh) || explained;
      } else {
        std::fill_n(fresh, kBatch, 0);
        explained = true;
      }
      effective = absorb();
    }
    weights_.head(count_) /= weights_.head(count_).sum();
    if (observed) outliers_ = explained ? 0 : outliers_ + 1;
  }

  void report(Index row, FilterOutput& out) override {
    report_weighted(cloud_, weights_.data(), count_, row, out);
  }

 private:
  static constexpr Index kBatch = 256;
  static constexpr Index kMostPoints = 16 * kBatch;
  static constexpr double kLeastPoints = 100;

  void resample(double offset) {
    Index source = 0;
    double below = weights_[0];
    for (Index i = 0; i < kBatch; ++i) {
      const double place = (static_cast<double>(i) + offset) / kBatch;
      while (below < place && source + 1 < count_) below += weights_[++source];
      for (Index j = 0; j < cloud_.rows(); ++j) {
        parents_.column(j)[i] = cloud_(j, source);
      }
    }
  }

  // The next batch. A belief that has lost the state searches for it: among the
  // training states, and ever further from where it stands.
  void draw(Index time) {
    const ShiftedLaw& law = dynamics_.law;
    const bool lost = outliers_ >= kPatience && count_ > 0;
    const bool afresh = time == 0 || (lost && count_ % (2 * kBatch) == 0);
    const double widening = lost ? std::pow(2, std::min(outliers_, 30)) : 1;
    const Index width = law.mean.intercept.size();
    const Index key = time * kMostPoints + count_;
    const Index draws = dynamics_.noise.cols() - kBatch;
    const auto first =
        static_cast<Index>(scramble(key) * static_cast<double>(draws));
    for (Index j = 0; j < batch_.dimension(); ++j) {
      double* values = batch_.column(j);
      if (afresh) {
        const auto starts = dynamics_.starts.rows();
        for (Index i = 0; i < kBatch; ++i) {
          values[i] = starts((first + i) % starts.rows(), j);
        }
      } else if (j >= width) {
        std::copy_n(parents_.column(j - width), kBatch, values);
      } else {
        const double* noise = &dynamics_.noise(j, first);
        const double* jitter = &dynamics_.noise(width + j, first);
        for (Index i = 0; i < kBatch; ++i) {
          const double move =
              law.scales(j, i) * noise[i] + law.blur[j] * jitter[i];
          values[i] = std::clamp(law.means(j, i) + widening * move,
                                 dynamics_.least[j], dynamics_.most[j]);
        }
      }
      std::copy_n(values, kBatch, &cloud_(j, count_));
    }
  }

  // Turns the batch's log weights into weights, and returns the effective
  // number of all the points.
  double absorb() {
    auto fresh = weights_.segment(count_, kBatch);
    const double top = std::max(top_, fresh.maxCoeff());
    weights_.head(count_) *= std::exp(top_ - top);
    for (Index i = 0; i < kBatch; ++i) fresh[i] = std::exp(fresh[i] - top);
    top_ = top;
    count_ += kBatch;
    const double total = weights_.head(count_).sum();
    return total * total / weights_.head(count_).squaredNorm();
  }

  Dynamics dynamics_;
  Likelihood likelihood_;
  Points parents_;
  Points batch_;
  RowMatrix cloud_;
  Vector weights_;
  Index count_ = 0;
  double top_ = 0;
  int outliers_ = 0;
};

class ChainBelief final : public Belief {
 public:
  ChainBelief(const Simd& simd, Chain chain, Likelihood likelihood)
      : chain_(std::move(chain)),
        likelihood_(std::move(likelihood)),
        weights_(chain_.start),
        scratch_(chain_.start) {
    likelihood_.set_states(simd, chain_.states);
  }

  void step(const Simd& simd, Index time, Index row, bool observed) override {
    if (time == 0) {
      weights_ = chain_.start;
    } else {
      simd.product(product_of(weights_, chain_.transition, scratch_));
      weights_.swap(scratch_);
    }
    if (observed) {
      likelihood_.weigh(simd, row, scratch_.data());
      const double top = scratch_.maxCoeff();
      for (Index i = 0; i < weights_.cols(); ++i) {
        weights_(0, i) *= std::exp(scratch_(0, i) - top);
      }
    }
    weights_ /= weights_.sum();
  }

  void report(Index row, FilterOutput& out) override {
    report_weighted(chain_.quantities, weights_.data(), weights_.cols(), row,
                    out);
  }

 private:
  Chain chain_;
  Likelihood likelihood_;
  RowMatrix weights_;
  RowMatrix scratch_;
};

}  // namespace

std::unique_ptr<Belief> gaussian_belief(Dynamics dynamics, NoiseDensity noise,
                                        double diffusion) {
  return std::make_unique<GaussianBelief>(std::move(dynamics), std::move(noise),
                                          diffusion);
}

std::unique_ptr<Belief> particle_belief(Dynamics dynamics,
                                        Likelihood likelihood) {
  return std::make_unique<ParticleBelief>(std::move(dynamics),
                                          std::move(likelihood));
}

std::unique_ptr<Belief> chain_belief(const Simd& simd, Chain chain,
                                     Likelihood likelihood) {
  return std::make_unique<ChainBelief>(simd, std::move(chain),
                                       std::move(likelihood));
}

void run_filter(const Context& context, const Series& observations,
                Belief& belief, FilterOutput& out) {
  const auto rows = static_cast<double>(observations.rows());
  Index row = 0;
  for (const Index length : observations.runs()) {
    for (Index time = 0; time < length; ++time, ++row) {
      if (row % 256 == 255) context.poll(static_cast<double>(row) / rows);
      belief.step(context.simd(), time, row, observations.observed(row));
      belief.report(row, out);
    }
  }
}

}  // namespace kautocov
