#include "held_out.h"

#include <algorithm>
#include <cmath>

namespace kautocov {
namespace {

Matrix times(const Context& context, const Matrix& a, const Matrix& b) {
  Matrix result(a.rows(), b.cols());
  multiply(context,
           product_of(b.transpose(), a.transpose(), result.transpose()));
  return result;
}

// a' m b
Matrix between(const Context& context, const Matrix& a, const Matrix& m,
               const Matrix& b) {
  return times(context, a.transpose(), times(context, m, b));
}

// Gram-Schmidt under `metric`, which keeps the span of the first columns. A
// column that adds only round-off becomes zero.
Matrix orthonormal(const Context& context, Matrix columns,
                   const Matrix& metric) {
  Matrix images = times(context, metric, columns);
  for (Index j = 0; j < columns.cols(); ++j) {
    const double before = columns.col(j).dot(images.col(j));
    for (Index i = 0; i < j; ++i) {
      const double overlap = images.col(i).dot(columns.col(j));
      columns.col(j) -= overlap * columns.col(i);
      images.col(j) -= overlap * images.col(i);
    }
    const double after = columns.col(j).dot(images.col(j));
    const double scale =
        after > 1e-10 * std::abs(before) ? 1 / std::sqrt(after) : 0;
    columns.col(j) *= scale;
    images.col(j) *= scale;
  }
  return columns;
}

struct SingularVectors {
  Matrix left;
  Matrix right;
};

SingularVectors leading_singular(const Context& context, const Matrix& matrix,
                                 Index count) {
  const Matrix gram = times(context, matrix.transpose(), matrix);
  SingularVectors result;
  result.right = symmetric_eigen(context, gram, count).vectors;
  result.left = times(context, matrix, result.right);
  for (Index j = 0; j < count; ++j) result.left.col(j).normalize();
  return result;
}

}  // namespace

Matrix held_out_products(const Context& context, const Pencil& train,
                         const Pencil& test, const Eigenpairs& axes,
                         const Vector& ridges,
                         const std::vector<Index>& spans) {
  const Index most = spans.back();
  const Index count = std::min(most, axes.vectors.cols());
  const auto sizes = static_cast<Index>(spans.size());
  Matrix result = Matrix::Zero(3 * most, sizes * ridges.size());
  if (count == 0) return result;
  const Matrix rotated =
      between(context, axes.vectors, train.cross, axes.vectors);
  const bool large = rotated.rows() > 32;
  context.threaded_if(large).for_each(ridges.size(), [&](Index k) {
    const Context inner = context.inner();
    const Vector scale = (axes.values.array() + ridges[k]).rsqrt();
    const SingularVectors shrunk = leading_singular(
        inner, scale.asDiagonal() * rotated * scale.asDiagonal(), count);
    const auto functions = [&](const Matrix& vectors, const Matrix& metric) {
      return orthonormal(
          inner, times(inner, axes.vectors, scale.asDiagonal() * vectors),
          metric);
    };
    const Matrix u = functions(shrunk.left, train.head);
    const Matrix v = functions(shrunk.right, train.tail);
    const Matrix fitted = between(inner, u, train.cross, v);
    const Pencil held{between(inner, u, test.head, u),
                      between(inner, v, test.tail, v),
                      between(inner, u, test.cross, v)};
    for (Index s = 0; s < sizes; ++s) {
      const Index size = std::min(spans[s], count);
      const SingularVectors pairs =
          leading_singular(inner, fitted.topLeftCorner(size, size), size);
      const auto fill = [&](Index part, const Matrix& a, const Matrix& m,
                            const Matrix& b) {
        result.col(k * sizes + s).segment(part * most, size) =
            between(inner, a, m.topLeftCorner(size, size), b).diagonal();
      };
      fill(0, pairs.left, held.cross, pairs.right);
      fill(1, pairs.left, held.head, pairs.left);
      fill(2, pairs.right, held.tail, pairs.right);
    }
  });
  return result;
}

}  // namespace kautocov
