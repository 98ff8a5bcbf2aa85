// Second moments of one side of the pairs, for several lags at once.
#ifndef KAUTOCOV_CORE_MARGINALS_H
#define KAUTOCOV_CORE_MARGINALS_H

#include <cstdint>
#include <vector>

#include "feature_map.h"

namespace kautocov {

// One side of the pairs at one lag.
struct Marginal {
  double count = 0;
  Vector mean;
  RowMatrix covariance;  // centred, divided by `count`; zero if constant
  double residual = 0;   // the mean
  double root_residual = 0;
  bool constant = false;
};

// Each lag uses its own subset of the rows, but the subsets mostly agree. So a
// row in most subsets is summed once and taken out of the others, and any other
// row is added to its own. An outlier is never taken out, as that would cancel
// the digits of the rest.
class MarginalSums {
 public:
  // For each subset, a flag for each row.
  using Membership =
      Eigen::Matrix<std::uint8_t, Eigen::Dynamic, Eigen::Dynamic>;

  // Rows whose squared length exceeds `outlier` are outliers.
  MarginalSums(Index rank, Index subsets, double outlier);

  // Adds `count` rows of `window`, from `first` on. An empty `members` puts
  // every row in every subset.
  void add(const Context& context, const FeatureWindow& window, Index first,
           Index count, const Membership& members);
  void merge(const MarginalSums& other);

  // The mean is relative to the window's reference.
  Marginal finish(Index subset) const;

 private:
  void add_rows(const Context& context, const RowMatrix& values,
                const std::vector<Index>& rows, double sign,
                RowMatrix& sum) const;

  Index rank_;
  double outlier_;
  // Lower triangles of sums over the features and the window's extra columns.
  RowMatrix common_;
  std::vector<RowMatrix> own_;  // empty until needed
};

}  // namespace kautocov

#endif
