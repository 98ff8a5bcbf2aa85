// What a low-rank Gram matrix misses, from a few of its diagonals.
//
// A point outside the basis resembles itself and its neighbours in time, and
// little else. So most of what a low-rank norm lacks lies on the main diagonal
// and next to it. The rest is spread evenly, and a sample of distant diagonals
// estimates it. Both take linear time.
#ifndef KAUTOCOV_CORE_DIAGONALS_H
#define KAUTOCOV_CORE_DIAGONALS_H

#include "feature_map.h"
#include "lag_norms.h"

namespace kautocov {

struct DiagonalSums {
  Vector pairs;
  GramSums main;  // over s = t, residuals included
  // Estimates of the exact sums less the low-rank ones, near the main diagonal
  // and away from it, and the variance of the latter.
  GramSums near;
  GramSums far;
  GramSums far_variance;
};

// The means have a column per lag. The far sums are zero unless `with_far`, and
// on a series too short to have distant diagonals.
DiagonalSums diagonal_sums(const Context& context, const Side& head,
                           const Side& tail, LagRange lags,
                           const Matrix& head_means, const Matrix& tail_means,
                           bool with_far);

}  // namespace kautocov

#endif
