#include "basis.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

namespace kautocov {
namespace {

// Each pivot's k(x, x) is raised by this share. That gives it a tiny direction
// of its own, so round-off cannot make the features longer than phi(x).
constexpr double kJitter = 1e-15;
// A residual below this share of k(x, x) is round-off.
constexpr double kFloor = 2e-14;

// The largest residual is a poor guide, because it belongs to an outlier that
// explains nothing else. So a round draws candidates in proportion to their
// residuals and keeps those that explain most of the sample. The gain is
// measured in turn by the mean square of the new feature, which finds rare
// regimes, and by its mean size, which refines the bulk.
//
// A row of `factor_` holds one feature on the sample, followed by its
// coefficients on the pivots. The same eliminations produce both.
class Cholesky {
 public:
  Cholesky(const Context& context, const Kernel& kernel, const Basis& start,
           const Points& sample, const Vector& weights, Index max_rank)
      : context_(context),
        kernel_(kernel),
        sample_(sample),
        size_(sample.size()),
        offset_(round_up(size_, kMaxLanes)),
        rank_(start.rank()),
        total_(weights.sum()),
        weights_(Vector::Zero(offset_ + round_up(max_rank + 1, kMaxLanes))),
        factor_(RowMatrix::Zero(rank_ + 32, weights_.size())),
        diagonal_(size_) {
    weights_.head(size_) = weights / total_;
    kernel.paired(context.simd(), sample.view(), sample.view(),
                  diagonal_.data());
    residual_ = diagonal_;
    variance_ = weights_.head(size_).dot(diagonal_);
    if (rank_ > 0) {
      RowMatrix gram(rank_, size_);
      fill_gram(context, kernel, start.pivots.view(), sample.view(),
                gram.data(), size_);
      multiply(context,
               product_of(start.coefficients.transpose(), gram, factor_));
      factor_.block(0, offset_, rank_, rank_) = start.coefficients.transpose();
      for (Index j = 0; j < rank_; ++j) account_for(j);
    }
  }

  Index rank() const { return rank_; }
  const std::vector<Index>& pivots() const { return pivots_; }
  RowMatrix coefficients() const {
    return factor_.block(0, offset_, rank_, rank_).transpose();
  }

  Coverage coverage() const {
    const auto weights = weights_.head(size_);
    return {weights.dot(residual_), weights.dot(residual_.cwiseSqrt()),
            variance_, diagonal_.maxCoeff()};
  }

  // Adds one pivot. The residual must not be all zero.
  void step() {
    while (true) {
      const Index best = picks_left_ > 0 ? best_candidate() : kNoRow;
      if (best != kNoRow) {
        pick(best);
        return;
      }
      start_round();
    }
  }

 private:
  void account_for(Index feature) {
    const double* values = factor_.row(feature).data();
    double mean = 0;
    for (Index i = 0; i < size_; ++i) {
      mean += weights_[i] * values[i];
      const double left = residual_[i] - values[i] * values[i];
      kernel_.check_residual(left, diagonal_[i]);
      residual_[i] = left > kFloor * diagonal_[i] ? left : 0;
    }
    variance_ -= mean * mean;
  }

  // Systematic sampling in proportion to `mass`.
  void draw(const Vector& mass, Index count) {
    const double step = mass.sum() / static_cast<double>(count);
    double next = step * scramble(draws_++);
    double passed = 0;
    for (Index i = 0; i < size_; ++i) {
      passed += mass[i];
      if (passed <= next) continue;
      candidates_.push_back(i);
      next += step * std::ceil((passed - next) / step);
    }
  }

  void start_round() {
    const Index half = std::clamp<Index>(rank_ / 4, 6, 24);
    const auto weights = weights_.head(size_);
    candidates_.clear();
    draw(weights.cwiseProduct(residual_), half);
    draw(weights.cwiseProduct(residual_.cwiseSqrt()), half);
    Index worst = 0;
    residual_.maxCoeff(&worst);
    candidates_.push_back(worst);
    std::sort(candidates_.begin(), candidates_.end());
    candidates_.erase(std::unique(candidates_.begin(), candidates_.end()),
                      candidates_.end());
    const auto count = static_cast<Index>(candidates_.size());
    picks_left_ = std::min(half, count);

    columns_.setZero(count,
                     std::min(factor_.cols(),
                              offset_ + round_up(rank_ + half + 1, kMaxLanes)));
    fill_gram(context_, kernel_, sample_.subset(candidates_).view(),
              sample_.view(), columns_.data(), columns_.cols());
    RowMatrix known(count, rank_);
    for (Index c = 0; c < count; ++c) {
      known.row(c) = factor_.col(candidates_[c]).head(rank_).transpose();
    }
    multiply(context_,
             update_of(known, factor_.topLeftCorner(rank_, columns_.cols()),
                       columns_, -1));
    gains_.resize(count);
    for (Index c = 0; c < count; ++c) deflate(c, factor_.data(), 0);
  }

  void deflate(Index candidate, const double* feature, double amount) {
    gains_[candidate] =
        context_.simd().deflate(columns_.row(candidate).data(), feature, amount,
                                weights_.data(), columns_.cols());
  }

  Index best_candidate() const {
    Index best = kNoRow;
    double best_gain = -1;
    for (Index c = 0; c < columns_.rows(); ++c) {
      const Index i = candidates_[c];
      const double own = residual_[i];
      if (own <= 0) continue;
      // A candidate explains itself, but not the points that it stands for.
      const double others = (weights_[i] - 1 / total_) * own;
      const double gain = rank_ % 2 == 0
                              ? gains_[c].second / own - others
                              : (gains_[c].first - others) / std::sqrt(own);
      if (best == kNoRow || gain > best_gain) {
        best = c;
        best_gain = gain;
      }
    }
    return best;
  }

  void pick(Index candidate) {
    const Index point = candidates_[candidate];
    if (rank_ == factor_.rows()) {
      factor_.conservativeResize(rank_ + rank_ / 2, Eigen::NoChange);
    }
    const double length =
        std::sqrt(residual_[point] + kJitter * diagonal_[point]);
    columns_(candidate, offset_ + rank_) = 1;
    factor_.row(rank_).setZero();
    factor_.row(rank_).head(columns_.cols()) = columns_.row(candidate) / length;
    account_for(rank_);
    residual_[point] = 0;
    const double* feature = factor_.row(rank_).data();
    pivots_.push_back(point);
    ++rank_;
    if (--picks_left_ == 0) return;
    for (Index c = 0; c < columns_.rows(); ++c) {
      const Index i = candidates_[c];
      if (residual_[i] > 0) deflate(c, feature, feature[i]);
    }
  }

  const Context& context_;
  const Kernel& kernel_;
  const Points& sample_;
  Index size_;
  Index offset_;  // where the coefficients start in a row
  Index rank_;
  double total_;
  Vector weights_;
  RowMatrix factor_;
  Vector diagonal_;
  Vector residual_;
  double variance_ = 0;
  std::vector<Index> pivots_;

  std::vector<Index> candidates_;
  RowMatrix columns_;  // the candidates' rows of factor_, before scaling
  std::vector<SumPair> gains_;
  Index picks_left_ = 0;
  Index draws_ = 0;
};

}  // namespace

double BasisGoal::tolerance_at(Index rank) const {
  const double excess = std::max(1.0, static_cast<double>(rank) / knee);
  return std::max(tolerance,
                  std::min(loosest, tolerance * excess * excess * excess));
}

// Either bound on the part of an operator outside the basis will do: see
// approximation_error() in R/moments.R.
double Coverage::loss() const {
  if (residual == 0) return 0;
  const double scale = std::max(variance, residual);
  return std::min(std::sqrt(2 * residual / scale),
                  std::sqrt(8 * peak) * root_residual / scale);
}

GrownBasis grow_basis(const Context& context, const Kernel& kernel,
                      const Basis& start, const Points& sample,
                      const Vector& weights, const BasisGoal& goal,
                      double variance) {
  const Index max_rank = std::max(
      start.rank(), std::min(goal.max_rank, start.rank() + sample.size()));
  Context step = context;
  Cholesky cholesky(step, kernel, start, sample, weights, max_rank);
  bool converged = false;
  while (true) {
    Coverage coverage = cholesky.coverage();
    if (variance > 0) coverage.variance = variance;
    // A kernel that overflows has no basis; the caller sees it in the moments.
    converged = !std::isfinite(coverage.residual) ||
                coverage.loss() <= goal.tolerance_at(cholesky.rank());
    if (converged || cholesky.rank() >= max_rank) break;
    step = context.stage(cholesky.rank(), max_rank);
    cholesky.step();
  }
  Matrix pivots(cholesky.rank(), sample.dimension());
  pivots.topRows(start.rank()) = start.pivots.rows();
  pivots.bottomRows(cholesky.rank() - start.rank()) =
      sample.subset(cholesky.pivots()).rows();
  return {{Points(pivots), cholesky.coefficients()}, converged};
}

}  // namespace kautocov
