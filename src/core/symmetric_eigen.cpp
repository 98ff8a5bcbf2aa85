// A = H T H' by Householder reflections, and T = G D G' by implicit QR steps.
// The rotations that make up G are recorded and not multiplied out, so that
// H G can be applied to the wanted unit vectors alone.
#include "symmetric_eigen.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <stdexcept>
#include <vector>

namespace kautocov {
namespace {

// The matrix is scaled to a largest entry of 1, so this is far below round-off
// and its square does not underflow.
constexpr double kNegligible = 1e-60;
constexpr Index kPanel = 12;
using PanelRow = Eigen::Array<double, 1, kPanel>;
using Panel = Eigen::Array<double, Eigen::Dynamic, kPanel, Eigen::RowMajor>;

struct Tridiagonal {
  Vector diagonal;
  Vector below;
};

struct Rotation {
  double cosine;
  double sine;
};

// Rotations of the rows (first, first + 1), (first + 1, first + 2), and so on.
struct Sweep {
  Index first;
  std::vector<Rotation> rotations;
};

// Leaves in column j, below the diagonal, the v of the reflection I - v v'.
Tridiagonal reduce(const Context& context, Matrix& a) {
  const Index size = a.rows();
  Tridiagonal result{Vector(size), Vector::Zero(size)};
  Vector work(size);
  for (Index j = 0; j + 1 < size; ++j) {
    const Index rest = size - j - 1;
    auto v = a.col(j).tail(rest);
    const double length = std::copysign(v.norm(), v[0]);
    if (std::abs(length) < kNegligible) {
      v.setZero();
      continue;
    }
    result.below[j] = -length;
    v[0] += length;
    v /= std::sqrt(length * v[0]);
    auto block = a.bottomRightCorner(rest, rest);
    auto w = work.head(rest);
    w.noalias() = block.selfadjointView<Eigen::Lower>() * v;
    w -= 0.5 * w.dot(v) * v;
    for (Index k = 0; k < rest; ++k) {
      block.col(k).tail(rest - k) -=
          w[k] * v.tail(rest - k) + v[k] * w.tail(rest - k);
    }
    if (rest >= 512 && j % 8 == 0) context.span(0, 0.5).stage(j, size).poll(0);
  }
  result.diagonal = a.diagonal();
  return result;
}

// One QR step with Wilkinson's shift on the unreduced rows `first` to `last`.
Sweep qr_step(Tridiagonal& t, Index first, Index last) {
  Vector& d = t.diagonal;
  Vector& e = t.below;
  const double half = (d[last - 1] - d[last]) / 2;
  const double square = e[last - 1] * e[last - 1];
  const double root = std::copysign(std::sqrt(half * half + square), half);
  double x = d[first] - d[last] + square / (half + root);
  double bulge = e[first];
  Sweep sweep{first, std::vector<Rotation>(last - first)};
  for (Index k = first; k < last; ++k) {
    double length = std::sqrt(x * x + bulge * bulge);
    if (length < kNegligible) length = std::hypot(x, bulge);
    const double c = length > 0 ? x / length : 1;
    const double s = length > 0 ? bulge / length : 0;
    if (k > first) e[k - 1] = length;
    const double mixed = s * (d[k + 1] - d[k]) + 2 * c * e[k];
    d[k] += s * mixed;
    d[k + 1] -= s * mixed;
    x = e[k] = c * mixed - e[k];
    if (k + 1 < last) {
      bulge = s * e[k + 1];
      e[k + 1] *= c;
    }
    sweep.rotations[k - first] = {c, s};
  }
  return sweep;
}

// Leaves the eigenvalues on the diagonal. Returns the sweeps if `record`.
std::vector<Sweep> diagonalise(Tridiagonal& t, bool record) {
  const Index size = t.diagonal.size();
  const auto splits_above = [&t](Index row) {
    const double scale =
        std::abs(t.diagonal[row - 1]) + std::abs(t.diagonal[row]) + 1e-3;
    return std::abs(t.below[row - 1]) <=
           0.5 * std::numeric_limits<double>::epsilon() * scale;
  };
  std::vector<Sweep> sweeps;
  Index steps = 0;
  for (Index last = size - 1; last > 0;) {
    Index first = last;
    while (first > 0 && !splits_above(first)) --first;
    if (first > 0) t.below[first - 1] = 0;
    if (first == last) {
      --last;
      continue;
    }
    if (++steps > 30 * size) throw std::runtime_error("no convergence");
    Sweep sweep = qr_step(t, first, last);
    if (record) sweeps.push_back(std::move(sweep));
  }
  return sweeps;
}

void rotate_back(const std::vector<Sweep>& sweeps, Panel& panel) {
  for (auto sweep = sweeps.rbegin(); sweep != sweeps.rend(); ++sweep) {
    const auto count = static_cast<Index>(sweep->rotations.size());
    PanelRow lower = panel.row(sweep->first + count);
    for (Index k = count - 1; k >= 0; --k) {
      const auto [c, s] = sweep->rotations[k];
      const PanelRow upper = panel.row(sweep->first + k);
      panel.row(sweep->first + k + 1) = s * upper + c * lower;
      lower = c * upper - s * lower;
    }
    panel.row(sweep->first) = lower;
  }
}

void reflect_back(const Matrix& reflections, Panel& panel) {
  const Index size = panel.rows();
  for (Index j = size - 2; j >= 0; --j) {
    const double* v = reflections.col(j).data();
    PanelRow along = PanelRow::Zero();
    for (Index i = j + 1; i < size; ++i) along += v[i] * panel.row(i);
    for (Index i = j + 1; i < size; ++i) panel.row(i) -= v[i] * along;
  }
}

}  // namespace

Eigenpairs symmetric_eigen(const Context& context, Matrix matrix, Index count) {
  const Index size = matrix.rows();
  const double largest = size > 0 ? matrix.cwiseAbs().maxCoeff() : 0;
  if (largest > 0) matrix /= largest;
  Tridiagonal t = reduce(context, matrix);
  const std::vector<Sweep> sweeps = diagonalise(t, count > 0);

  std::vector<Index> order(size);
  std::iota(order.begin(), order.end(), 0);
  std::sort(order.begin(), order.end(), [&t](Index i, Index j) {
    return t.diagonal[i] != t.diagonal[j] ? t.diagonal[i] > t.diagonal[j]
                                          : i < j;
  });
  Eigenpairs result{Vector(size), Matrix(size, count)};
  for (Index i = 0; i < size; ++i) {
    result.values[i] = largest * t.diagonal[order[i]];
  }
  const Context run = context.span(0.5, 0.5).threaded_if(size >= 96);
  run.for_each(block_count(count, kPanel), [&](Index task) {
    const Index first = task * kPanel;
    const Index width = std::min(kPanel, count - first);
    Panel panel = Panel::Zero(size, kPanel);
    for (Index j = 0; j < width; ++j) panel(order[first + j], j) = 1;
    rotate_back(sweeps, panel);
    reflect_back(matrix, panel);
    result.vectors.middleCols(first, width) = panel.leftCols(width).matrix();
  });
  return result;
}

}  // namespace kautocov
