#include "marginals.h"

#include <algorithm>
#include <cmath>

namespace kautocov {
namespace {

RowMatrix zero_sum(Index rank) {
  const Index size = rank + FeatureWindow::kExtras;
  return RowMatrix::Zero(size, round_up(size, kMaxLanes));
}

template <typename Rows>
void add_square(const Context& context, const Rows& rows, double sign,
                RowMatrix& sum) {
  Product task =
      update_of(rows.leftCols(sum.rows()).transpose(), rows, sum, sign);
  task.shape = Product::Shape::kLowerC;
  multiply(context, task);
}

}  // namespace

MarginalSums::MarginalSums(Index rank, Index subsets, double outlier)
    : rank_(rank), outlier_(outlier), common_(zero_sum(rank)), own_(subsets) {}

void MarginalSums::add_rows(const Context& context, const RowMatrix& values,
                            const std::vector<Index>& rows, double sign,
                            RowMatrix& sum) const {
  constexpr Index kBatch = 480;
  const auto count = static_cast<Index>(rows.size());
  if (count > 0 && sum.size() == 0) sum = zero_sum(rank_);
  RowMatrix batch(std::min(kBatch, count), values.cols());
  for (Index first = 0; first < count; first += kBatch) {
    const Index size = std::min(kBatch, count - first);
    for (Index i = 0; i < size; ++i) batch.row(i) = values.row(rows[first + i]);
    add_square(context, batch.topRows(size), sign, sum);
  }
}

void MarginalSums::add(const Context& context, const FeatureWindow& window,
                       Index first, Index count, const Membership& members) {
  const RowMatrix& values = window.values();
  if (members.size() == 0) {
    add_square(context, values.middleRows(first, count), 1, common_);
    return;
  }
  const Index subsets = members.cols();
  const Eigen::VectorXi totals = members.cast<int>().rowwise().sum();
  std::vector<Index> common;
  std::vector<Index> partial;  // in the common sum, but not in every subset
  std::vector<Index> rare;
  for (Index i = 0; i < count; ++i) {
    if (totals[i] == 0) continue;
    const Index row = first + i;
    if (totals[i] == subsets) {
      common.push_back(row);
    } else if (2 * Index{totals[i]} > subsets + 1 &&
               values.row(row).head(rank_).squaredNorm() <= outlier_) {
      common.push_back(row);
      partial.push_back(row);
    } else {
      rare.push_back(row);
    }
  }
  add_rows(context, values, common, 1, common_);
  const auto add_subset = [&](const Context& within, Index subset) {
    for (const bool member : {false, true}) {
      std::vector<Index> rows;
      for (const Index row : member ? rare : partial) {
        if ((members(row - first, subset) != 0) == member) rows.push_back(row);
      }
      add_rows(within, values, rows, member ? 1 : -1, own_[subset]);
    }
  };
  // A task must stay short, so at a high rank the products are split instead.
  const bool small = rank_ <= 512;
  const Context within = small ? context.inner() : context;
  context.threaded_if(small).for_each(
      subsets, [&](Index subset) { add_subset(within, subset); });
}

void MarginalSums::merge(const MarginalSums& other) {
  common_ += other.common_;
  for (std::size_t subset = 0; subset < own_.size(); ++subset) {
    if (own_[subset].size() == 0) {
      own_[subset] = other.own_[subset];
    } else if (other.own_[subset].size() > 0) {
      own_[subset] += other.own_[subset];
    }
  }
}

Marginal MarginalSums::finish(Index subset) const {
  RowMatrix sum = common_;
  if (own_[subset].size() > 0) sum += own_[subset];
  const Index one = rank_ + FeatureWindow::kOne;
  Marginal result;
  result.count = sum(one, one);
  const double weight = 1 / std::max(result.count, 1.0);
  result.mean = weight * sum.row(one).head(rank_).transpose();
  const auto extra = [&](Index column) {
    return std::max(weight * sum(rank_ + column, one), 0.0);
  };
  result.residual = extra(FeatureWindow::kResidual);
  result.root_residual = extra(FeatureWindow::kRootResidual);

  RowMatrix& covariance = result.covariance;
  covariance.resize(rank_, rank_);
  for (Index i = 0; i < rank_; ++i) {
    for (Index j = 0; j <= i; ++j) {
      covariance(i, j) = covariance(j, i) =
          weight * sum(i, j) - result.mean[i] * result.mean[j];
    }
  }
  const double gross = std::max(common_.diagonal().head(rank_).sum(),
                                sum.diagonal().head(rank_).sum());
  result.constant =
      result.count < 2 || covariance.trace() <= kConstant * weight * gross;
  if (result.constant && std::isfinite(gross)) covariance.setZero();
  return result;
}

}  // namespace kautocov
