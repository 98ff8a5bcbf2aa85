// The median rule for bandwidths.
#ifndef KAUTOCOV_CORE_BANDWIDTH_H
#define KAUTOCOV_CORE_BANDWIDTH_H

#include <vector>

#include "series.h"

namespace kautocov {

struct MedianRule {
  Vector center;
  Vector bandwidth;  // infinite for a constant column
};

// Each column is centred at its median and scaled by the median of its non-zero
// absolute deviations. The bandwidth is that scale times sqrt(2) times the
// median non-zero length of the scaled points. For Gaussian data this is the
// median distance between two points. It takes linear time, and being made of
// exact medians it ignores the order of the rows.
MedianRule median_rule(const Context& context, const Series& series,
                       const std::vector<int>& columns);

}  // namespace kautocov

#endif
