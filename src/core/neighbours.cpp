#include "neighbours.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "series.h"

namespace kautocov {

namespace {

using Candidate = std::pair<double, Index>;

Candidate candidate(const RowMatrix& points, Index anchor, Index row) {
  const double distance = (points.row(row) - points.row(anchor)).squaredNorm();
  return {distance + 1e-9 * scramble(row + anchor * points.rows()), row};
}

// Drops all but the nearest `size`.
void keep_nearest(std::vector<Candidate>& candidates, Index size) {
  if (size >= static_cast<Index>(candidates.size())) return;
  std::nth_element(candidates.begin(), candidates.begin() + size,
                   candidates.end());
  candidates.resize(size);
}

}  // namespace

Matrix neighbour_losses(const Context& context, const RowMatrix& points,
                        const RowMatrix& values,
                        const std::vector<Index>& times, Index gap,
                        const std::vector<Index>& anchors,
                        const std::vector<Index>& sizes) {
  Matrix losses(anchors.size(), sizes.size());
  context.for_each(losses.rows(), [&](Index i) {
    const Index anchor = anchors[i];
    std::vector<Candidate> near;
    near.reserve(points.rows());
    for (Index row = 0; row < points.rows(); ++row) {
      if (std::abs(times[row] - times[anchor]) > gap) {
        near.push_back(candidate(points, anchor, row));
      }
    }
    Eigen::RowVectorXd sum(values.cols());
    for (Index k = 0; k < losses.cols(); ++k) {
      keep_nearest(near, sizes[k]);
      sum.setZero();
      for (const Candidate& other : near) sum += values.row(other.second);
      sum /= std::max(1.0, static_cast<double>(near.size()));
      losses(i, k) = (sum - values.row(anchor)).squaredNorm();
    }
  });
  return losses;
}

std::vector<Index> neighbour_lists(const Context& context,
                                   const RowMatrix& points,
                                   const std::vector<Index>& anchors,
                                   Index size) {
  const auto count = static_cast<Index>(anchors.size());
  std::vector<Index> lists(count * size);
  context.for_each(count, [&](Index i) {
    std::vector<Candidate> near(points.rows());
    for (Index row = 0; row < points.rows(); ++row) {
      near[row] = candidate(points, anchors[i], row);
    }
    keep_nearest(near, size);
    const auto list = lists.begin() + i * size;
    for (Index k = 0; k < size; ++k) list[k] = near[k].second;
    std::sort(list, list + size);
  });
  return lists;
}

}  // namespace kautocov
