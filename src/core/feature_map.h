// The low-rank feature map f(x) = k(x, pivots) W, where W is the inverse of the
// transposed Cholesky factor of the pivots' Gram matrix. The features are the
// coordinates of phi(x) in an orthonormal basis of the span of the pivots.
#ifndef KAUTOCOV_CORE_FEATURE_MAP_H
#define KAUTOCOV_CORE_FEATURE_MAP_H

#include <vector>

#include "kernel.h"
#include "series.h"

namespace kautocov {

struct Basis {
  Points pivots;
  RowMatrix coefficients;  // W: upper triangular, a column per feature
  // The pivots are known to span every point. Under a linear kernel they are
  // then unit vectors, and W is diagonal.
  bool complete = false;

  Index rank() const { return pivots.size(); }
};

// Space that one thread reuses from block to block.
struct FeatureScratch {
  std::vector<Index> rows;
  Points points;
  RowMatrix gram;
  RowMatrix features;  // a row per point, FeatureMap::width() columns
  Vector diagonal;     // k(x, x)
  Vector residual;     // k(x, x) - |f(x)|^2
};

class FeatureMap {
 public:
  // Points that are worth mapping at once.
  static constexpr Index kBlock = 256;

  FeatureMap(Kernel kernel, const Basis& basis);

  const Kernel& kernel() const { return kernel_; }
  Index rank() const { return pivots_.size(); }
  // The rank, padded with zero features to a multiple of four.
  Index width() const { return coefficients_.cols(); }

  // From now on gives f(x) onto, at less cost if `onto` is thin, and no
  // residual.
  void project(const Simd& simd, const RowMatrix& onto);

  // Fills the first points.size rows of features, diagonal and residual.
  void apply(const Simd& simd, PointsView points, FeatureScratch& out) const;
  // The same for the points of `series` at out.rows.
  void apply(const Simd& simd, const Series& series, FeatureScratch& out) const;

 private:
  void fill_features(const Simd& simd, PointsView points,
                     FeatureScratch& out) const;

  Kernel kernel_;
  Points pivots_;
  RowMatrix coefficients_;
  bool complete_;
  // If each feature is a multiple of one coordinate: which one.
  std::vector<Index> coordinates_;
  Product::Shape shape_ = Product::Shape::kUpperB;
};

// A series with its feature map: one side of a lagged pair.
struct Side {
  Series series;
  FeatureMap map;
};

// Receives, on a worker, block number `block` and its features.
using FeatureVisitor =
    std::function<void(Index block, const FeatureScratch& features)>;

// Maps the points in rows [first, last), FeatureMap::kBlock rows to a block.
void visit_features(const Context& context, const Side& side, Index first,
                    Index last, const FeatureVisitor& visit);

// Features along a stretch of the timeline, less a reference. Row i of
// values() belongs to time first + i, and is zero if that has no point.
// Otherwise its features are followed by the three extra columns.
class FeatureWindow {
 public:
  enum Extra : Index { kOne, kResidual, kRootResidual, kExtras };

  void load(const Context& context, const Side& side, const Vector& reference,
            const Timeline& timeline, Index first, Index count);

  const RowMatrix& values() const { return values_; }
  const std::vector<Index>& rows() const { return rows_; }
  // The largest k(x, x).
  double peak() const { return peak_; }

 private:
  RowMatrix values_;
  std::vector<Index> rows_;
  std::vector<FeatureScratch> scratch_;
  double peak_ = 0;
};

}  // namespace kautocov

#endif
