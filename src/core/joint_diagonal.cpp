// Jacobi's method: each pair of axes in turn is rotated by its best angle.
#include "joint_diagonal.h"

#include <algorithm>
#include <cmath>

namespace kautocov {
namespace {

constexpr int kMaxSweeps = 1000;

void rotate(double* x, double* y, Index count, double cosine, double sine) {
  using Pair = Eigen::Map<Eigen::Array2d>;
  Index i = 0;
  for (; i + 1 < count; i += 2) {
    const Eigen::Array2d old = Pair(x + i);
    Pair(x + i) = cosine * old + sine * Pair(y + i);
    Pair(y + i) = cosine * Pair(y + i) - sine * old;
  }
  if (i < count) {
    const double old = x[i];
    x[i] = cosine * old + sine * y[i];
    y[i] = cosine * y[i] - sine * old;
  }
}

class Jacobi {
 public:
  Jacobi(Matrix& matrices, Index size, double tolerance)
      : matrices_(matrices),
        size_(size),
        least_gain_(tolerance * matrices.squaredNorm()),
        vectors_(Matrix::Identity(size, size)) {}

  const Matrix& vectors() const { return vectors_; }

  // With u = A[p, p] - A[q, q] and v = 2 A[p, q] over the matrices, turning by
  // t makes u into u cos 2t + v sin 2t. Its length is largest along the leading
  // eigenvector of the Gram matrix of u and v.
  bool improve(Index p, Index q) {
    const auto u = entry(p, p) - entry(q, q);
    const double along = u.squaredNorm() - 4 * entry(p, q).squaredNorm();
    const double across = 4 * u.dot(entry(p, q));
    const double length = std::sqrt(along * along + across * across);
    const double gain =
        along > 0 ? across * across / (length + along) : length - along;
    if (gain <= least_gain_) return false;
    const double angle = std::atan2(across, along) / 4;
    turn(p, q, std::cos(angle), std::sin(angle));
    return true;
  }

 private:
  // Only the lower triangles are kept up.
  Matrix::ColXpr entry(Index i, Index j) {
    return matrices_.col(std::max(i, j) + std::min(i, j) * size_);
  }

  void turn(Index p, Index q, double c, double s) {
    const Index count = matrices_.rows();
    for (Index j = 0; j < size_; ++j) {
      if (j == p || j == q) continue;
      rotate(entry(p, j).data(), entry(q, j).data(), count, c, s);
    }
    double* first = entry(p, p).data();
    double* second = entry(q, q).data();
    double* between = entry(p, q).data();
    for (Index k = 0; k < count; ++k) {
      const double mixed = s * (second[k] - first[k]) + 2 * c * between[k];
      first[k] += s * mixed;
      second[k] -= s * mixed;
      between[k] = c * mixed - between[k];
    }
    rotate(vectors_.col(p).data(), vectors_.col(q).data(), size_, c, s);
  }

  Matrix& matrices_;
  Index size_;
  double least_gain_;
  Matrix vectors_;
};

}  // namespace

JointDiagonal joint_diagonalise(const Context& context, Matrix matrices,
                                Index size, double tolerance) {
  Jacobi jacobi(matrices, size, tolerance);
  bool moved = true;
  for (int sweep = 0; moved && sweep < kMaxSweeps; ++sweep) {
    moved = false;
    for (Index p = 0; p + 1 < size; ++p) {
      for (Index q = p + 1; q < size; ++q) moved |= jacobi.improve(p, q);
      if (size > 32 && p % 32 == 0) context.stage(sweep, kMaxSweeps).poll(0);
    }
  }
  Matrix diagonals(matrices.rows(), size);
  for (Index j = 0; j < size; ++j) {
    diagonals.col(j) = matrices.col(j + j * size);
  }
  return {jacobi.vectors(), diagonals, !moved};
}

}  // namespace kautocov
