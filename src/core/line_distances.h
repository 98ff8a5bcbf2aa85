// Exact norms under the distance kernel on one number, in time n log n per lag.
//
// After centring, that kernel is -|x - y| / 2. Once the points are sorted, its
// row sums are running sums, and the sum of |x_s - x_t| |y_s - y_t| needs only
// the moments of the earlier points that lie below each point.
#ifndef KAUTOCOV_CORE_LINE_DISTANCES_H
#define KAUTOCOV_CORE_LINE_DISTANCES_H

#include "centring.h"
#include "series.h"

namespace kautocov {

struct LineSide {
  Series series;
  Index column;
  double weight;  // of the kernel
};

// As sweep().
SweepResult line_distances(const Context& context, const LineSide& head,
                           const LineSide& tail, LagRange lags);

}  // namespace kautocov

#endif
