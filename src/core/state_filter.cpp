#include "state_filter.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace kautocov {
namespace {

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
        weights_(kMostPoints),
        chances_(kMostPoints),
        priors_(kBatch) {}

  void step(const Simd& simd, Index time, Index row, bool observed) override {
    if (time == 0) {
      outliers_ = dynamics_.wanders() ? kPatience : 0;
      priors_.setOnes();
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
  static constexpr double kLeastPoints = 64;

  // Light points are drawn more often than their weights ask, and keep the
  // difference as a weight, so that an unlikely mode survives until it is
  // needed.
  void resample(double offset) {
    const auto weights = weights_.head(count_);
    auto chances = chances_.head(count_);
    chances = weights.cwiseSqrt();
    chances = 0.5 * weights + (0.5 / chances.sum()) * chances;
    Index source = 0;
    double below = chances[0];
    for (Index i = 0; i < kBatch; ++i) {
      const double place = (static_cast<double>(i) + offset) / kBatch;
      while (below < place && source + 1 < count_) below += chances[++source];
      priors_[i] = weights[source] / (chances[source] + 1e-300) + 1e-100;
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
    for (Index i = 0; i < kBatch; ++i) {
      fresh[i] = priors_[i] * std::exp(fresh[i] - top);
    }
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
  Vector chances_;
  Vector priors_;  // the weights of the parents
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
