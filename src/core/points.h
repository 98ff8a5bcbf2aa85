// A set of points, stored as the kernel loops want it.
#ifndef KAUTOCOV_CORE_POINTS_H
#define KAUTOCOV_CORE_POINTS_H

#include <vector>

#include "matrix.h"

namespace kautocov {

class Points {
 public:
  Points() = default;
  Points(Index size, Index dimension) { resize(size, dimension); }
  explicit Points(const Eigen::Ref<const Matrix>& rows)
      : Points(rows.rows(), rows.cols()) {
    values_.topRows(size_) = rows;
  }

  // Keeps the storage if it is large enough. The values are then unspecified.
  void resize(Index size, Index dimension) {
    size_ = size;
    if (values_.rows() < size + kPointPadding || values_.cols() != dimension) {
      // An odd number of cache lines keeps the columns in different sets.
      values_.setZero(round_up(size + kPointPadding, 16) + 8, dimension);
    }
  }

  Index size() const { return size_; }
  Index dimension() const { return values_.cols(); }
  double* column(Index j) { return values_.col(j).data(); }
  Eigen::Block<const Matrix> rows() const { return values_.topRows(size_); }

  PointsView view() const { return view(0, size_); }
  PointsView view(Index first, Index count) const {
    return {values_.data() + first, count, values_.rows()};
  }

  Points subset(const std::vector<Index>& indices) const {
    Points result(static_cast<Index>(indices.size()), dimension());
    for (Index i = 0; i < result.size_; ++i) {
      result.values_.row(i) = values_.row(indices[i]);
    }
    return result;
  }

 private:
  Matrix values_;
  Index size_ = 0;
};

inline PointsView slice(PointsView points, Index first, Index count) {
  return {points.data + first, count, points.stride};
}

}  // namespace kautocov

#endif
