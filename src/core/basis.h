// Pivoted Cholesky on a weighted sample of the points.
#ifndef KAUTOCOV_CORE_BASIS_H
#define KAUTOCOV_CORE_BASIS_H

#include "feature_map.h"

namespace kautocov {

// When a basis is good enough. Work grows with the square of the rank, so past
// `knee` the tolerance is relaxed with its cube, up to `loosest`.
struct BasisGoal {
  double tolerance;
  double knee;
  double loosest;
  Index max_rank;

  double tolerance_at(Index rank) const;
};

// What a basis leaves out, as means over the points.
struct Coverage {
  double residual;
  double root_residual;  // of the square root of the residual
  double variance;       // the trace of the centred covariance operator
  double peak;           // the largest k(x, x)

  // About the certified error of an operator, as a share of `variance`.
  double loss() const;
};

struct GrownBasis {
  Basis basis;
  bool converged;
};

// Adds pivots from `sample` to `start` until the goal is met on the sample, the
// rank reaches its cap, or only round-off is left. A point's weight is the
// number of points that it stands for. If `variance` is positive it replaces
// the sample's own.
GrownBasis grow_basis(const Context& context, const Kernel& kernel,
                      const Basis& start, const Points& sample,
                      const Vector& weights, const BasisGoal& goal,
                      double variance);

}  // namespace kautocov

#endif
