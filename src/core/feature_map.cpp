#include "feature_map.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace kautocov {

FeatureMap::FeatureMap(Kernel kernel, const Basis& basis)
    : kernel_(std::move(kernel)),
      pivots_(basis.pivots),
      coefficients_(RowMatrix::Zero(basis.rank(), round_up(basis.rank(), 4))),
      complete_(basis.complete) {
  coefficients_.leftCols(rank()) = basis.coefficients;
  if (!complete_ || kernel_.linear_weight() == 0) return;
  coordinates_.resize(rank());
  for (Index j = 0; j < rank(); ++j) {
    pivots_.rows().row(j).maxCoeff(&coordinates_[j]);
  }
}

void FeatureMap::project(const Simd& simd, const RowMatrix& onto) {
  RowMatrix folded = RowMatrix::Zero(rank(), round_up(onto.cols(), 4));
  simd.product(product_of(coefficients_.leftCols(rank()), onto, folded));
  coefficients_.swap(folded);
  complete_ = true;
  coordinates_.clear();
  shape_ = Product::Shape::kFull;
}

void FeatureMap::fill_features(const Simd& simd, PointsView points,
                               FeatureScratch& out) const {
  if (coordinates_.empty()) {
    kernel_.gram(simd, pivots_.view(), points, out.gram.data(),
                 out.gram.cols());
    Product task = product_of(out.gram.leftCols(points.size).transpose(),
                              coefficients_, out.features);
    task.shape = shape_;
    simd.product(task);
    return;
  }
  const Vector gains = kernel_.linear_weight() * coefficients_.diagonal();
  for (Index i = 0; i < points.size; ++i) {
    double* row = out.features.row(i).data();
    for (Index j = 0; j < rank(); ++j) {
      row[j] = gains[j] * points.data[coordinates_[j] * points.stride + i];
    }
  }
  out.features.rightCols(width() - rank()).setZero();
}

void FeatureMap::apply(const Simd& simd, PointsView points,
                       FeatureScratch& out) const {
  const Index count = points.size;
  if (out.features.rows() < count || out.gram.rows() != rank()) {
    out.gram.resize(rank(), round_up(count, 16) + 8);
    out.features.resize(count, width());
    out.diagonal.resize(count);
    out.residual.resize(count);
  }
  if (count == 0) return;
  fill_features(simd, points, out);
  kernel_.paired(simd, points, points, out.diagonal.data());
  if (complete_) {
    out.residual.setZero();
    return;
  }
  simd.row_dots(out.features.data(), out.features.data(), count, width(),
                width(), out.residual.data());
  for (Index i = 0; i < count; ++i) {
    const double residual = out.diagonal[i] - out.residual[i];
    kernel_.check_residual(residual, out.diagonal[i]);
    // A negative residual measures round-off, which the certificate must cover.
    out.residual[i] = std::abs(residual);
  }
}

void FeatureMap::apply(const Simd& simd, const Series& series,
                       FeatureScratch& out) const {
  series.gather(out.rows.data(), static_cast<Index>(out.rows.size()),
                out.points);
  apply(simd, out.points.view(), out);
}

void visit_features(const Context& context, const Side& side, Index first,
                    Index last, const FeatureVisitor& visit) {
  const Index blocks = block_count(last - first, FeatureMap::kBlock);
  std::vector<FeatureScratch> scratch(context.threads());
  context.threaded_if(side.map.kernel().thread_safe())
      .for_each_in_slots(blocks, blocks, [&](Index block, Index, int worker) {
        FeatureScratch& out = scratch[worker];
        const Index begin = first + block * FeatureMap::kBlock;
        const Index end = std::min(last, begin + FeatureMap::kBlock);
        out.rows.clear();
        for (Index row = begin; row < end; ++row) {
          if (side.series.has_point(row)) out.rows.push_back(row);
        }
        side.map.apply(context.simd(), side.series, out);
        visit(block, out);
      });
}

void FeatureWindow::load(const Context& context, const Side& side,
                         const Vector& reference, const Timeline& timeline,
                         Index first, Index count) {
  const Index rank = side.map.rank();
  const Index stride = round_up(rank + kExtras, kMaxLanes);
  if (values_.rows() < count || values_.cols() != stride) {
    values_.resize(count, stride);
  }
  scratch_.resize(context.threads());
  timeline.points(side.series, first, count, rows_);

  const Index blocks = block_count(count, FeatureMap::kBlock);
  Vector peaks = Vector::Zero(blocks);
  const auto load_block = [&](Index block, Index, int worker) {
    FeatureScratch& out = scratch_[worker];
    const Index begin = block * FeatureMap::kBlock;
    const Index end = std::min(count, begin + FeatureMap::kBlock);
    out.rows.clear();
    std::copy_if(rows_.begin() + begin, rows_.begin() + end,
                 std::back_inserter(out.rows),
                 [](Index row) { return row != kNoRow; });
    side.map.apply(context.simd(), side.series, out);
    values_.middleRows(begin, end - begin).setZero();
    Index point = 0;
    double peak = 0;
    for (Index i = begin; i < end; ++i) {
      if (rows_[i] == kNoRow) continue;
      double* row = values_.row(i).data();
      Eigen::Map<Vector>(row, rank) =
          Eigen::Map<Vector>(out.features.row(point).data(), rank) - reference;
      row[rank + kOne] = 1;
      row[rank + kResidual] = out.residual[point];
      row[rank + kRootResidual] = std::sqrt(out.residual[point]);
      peak = std::max(peak, out.diagonal[point++]);
    }
    peaks[block] = peak;
  };
  context.threaded_if(side.map.kernel().thread_safe())
      .for_each_in_slots(blocks, blocks, load_block);
  peak_ = peaks.maxCoeff();
}

}  // namespace kautocov
