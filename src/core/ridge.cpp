#include "ridge.h"

#include <algorithm>
#include <cmath>

namespace kautocov {

namespace {

// y -= factor x
void subtract(double* y, const double* x, double factor, Index size) {
  Eigen::Map<Vector>(y, size) -= factor * Eigen::Map<const Vector>(x, size);
}

// Turns [A B] into [U, U'^-1 B], where U'U = A, a panel of rows at a time.
void factorise(const Simd& simd, RowMatrix& system) {
  constexpr Index kPanel = 8;
  const Index size = system.rows();
  const Index width = system.cols();
  const Vector floor = 1e-14 * system.diagonal();
  for (Index first = 0; first < size; first += kPanel) {
    const Index count = std::min(kPanel, size - first);
    if (first > 0) {
      simd.product(update_of(system.block(0, first, first, count).transpose(),
                             system.block(0, first, first, width - first),
                             system.block(first, first, count, width - first),
                             -1));
    }
    for (Index i = first; i < first + count; ++i) {
      for (Index k = first; k < i; ++k) {
        subtract(&system(i, i), &system(k, i), system(k, i), width - i);
      }
      const double pivot = system(i, i);
      system.row(i).tail(width - i) *=
          pivot > floor(i) && pivot > 0 ? 1 / std::sqrt(pivot) : 0;
    }
  }
}

}  // namespace

RowMatrix solve_normal_equations(const Simd& simd, RowMatrix system) {
  factorise(simd, system);
  const Index size = system.rows();
  Matrix solution = system.rightCols(system.cols() - size);
  for (Index j = 0; j < solution.cols(); ++j) {
    for (Index i = size - 1; i >= 0; --i) {
      const Index later = size - 1 - i;
      const double known =
          system.row(i).segment(i + 1, later).dot(solution.col(j).tail(later));
      solution(i, j) =
          system(i, i) > 0 ? (solution(i, j) - known) / system(i, i) : 0;
    }
  }
  return solution;
}

std::vector<RowMatrix> held_out_errors(
    const Context& context, const RowMatrix& features, const RowMatrix& targets,
    const Matrix& penalties, const std::vector<Fold>& folds, bool stop_early) {
  const Simd& simd = context.simd();
  const Index rows = features.rows();
  const Index size = features.cols();
  const auto count = static_cast<Index>(folds.size());
  const Context run = context.threaded_if(size > 64);
  RowMatrix joined(rows, size + targets.cols());
  joined.leftCols(size) = features;
  joined.rightCols(targets.cols()) = targets;
  RowMatrix total(size, joined.cols());
  multiply(run, product_of(features.transpose(), joined, total));

  std::vector<RowMatrix> systems(count, total);
  run.for_each(count, [&](Index k) {
    const Index from = folds[k].from;
    const Index left_out = folds[k].to - from;
    simd.product(update_of(features.middleRows(from, left_out).transpose(),
                           joined.middleRows(from, left_out), systems[k], -1));
  });

  std::vector<RowMatrix> path;
  Vector best = Vector::Constant(targets.cols(), HUGE_VAL);
  // About a likelihood ratio of exp(6).
  const double margin = 1 + 12.0 / static_cast<double>(rows);
  for (Index step = 0; step < penalties.cols(); ++step) {
    RowMatrix errors = targets;
    run.for_each(count, [&](Index k) {
      RowMatrix system = systems[k];
      system.diagonal() += penalties.col(step);
      const RowMatrix slopes = solve_normal_equations(simd, std::move(system));
      const Index first = folds[k].first;
      const Index held = folds[k].last - first;
      simd.product(update_of(features.middleRows(first, held), slopes,
                             errors.middleRows(first, held), -1));
    });
    bool hopeful = !stop_early;
    for (Index j = 0; j < errors.cols(); ++j) {
      const double loss = errors.col(j).squaredNorm();
      hopeful = hopeful || loss < margin * best(j);
      best(j) = std::min(best(j), loss);
    }
    path.push_back(std::move(errors));
    if (!hopeful) break;
  }
  return path;
}

}  // namespace kautocov
