// Lagged moments of two feature maps, in one pass over blocks of rows.
#ifndef KAUTOCOV_CORE_MOMENTS_H
#define KAUTOCOV_CORE_MOMENTS_H

#include <vector>

#include "marginals.h"

namespace kautocov {

// The moments of the pairs (head at t, tail at t + lag).
struct LagMoments {
  Marginal head;
  Marginal tail;
  RowMatrix cross;  // head by tail, centred, divided by the number of pairs
};

struct Moments {
  std::vector<LagMoments> lags;
  double head_peak = 0;  // the largest k(x, x)
  double tail_peak = 0;
};

// The two sides must have the same runs; pass one object twice for an
// autocovariance. `lags` increase and may be negative. Result i covers the
// pairs whose head is in rows [breaks[i], breaks[i + 1]).
//
// Memory grows with the ranks and the number of lags, not with the series.
std::vector<Moments> lagged_moments(const Context& context, const Side& head,
                                    const Side& tail,
                                    const std::vector<Index>& lags,
                                    const std::vector<Index>& breaks);

}  // namespace kautocov

#endif
