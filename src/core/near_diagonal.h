// What a low-rank Gram matrix misses near its diagonal.
//
// A point outside the basis resembles itself and its neighbours in time, and
// little else. So most of what a low-rank norm lacks lies on the diagonal and
// next to it, where the exact kernel costs only linear time.
#ifndef KAUTOCOV_CORE_NEAR_DIAGONAL_H
#define KAUTOCOV_CORE_NEAR_DIAGONAL_H

#include "feature_map.h"
#include "lag_norms.h"

namespace kautocov {

struct NearDiagonal {
  GramSums diagonal;  // over s = t, residuals included
  GramSums missed;    // an estimate of the exact sums less the low-rank ones
};

// The means have a column per lag.
NearDiagonal near_diagonal(const Context& context, const Side& head,
                           const Side& tail, LagRange lags,
                           const Matrix& head_means, const Matrix& tail_means);

}  // namespace kautocov

#endif
