// The weighted samples from which pivots are drawn. They use no random numbers.
#ifndef KAUTOCOV_CORE_SAMPLING_H
#define KAUTOCOV_CORE_SAMPLING_H

#include <vector>

#include "feature_map.h"

namespace kautocov {

// A row's weight is the number of points that it stands for.
struct RowSample {
  std::vector<Index> rows;
  std::vector<double> weights;
};

// All points if there are at most `size`. Otherwise `size` of them spread over
// time, and the extremes of some stretches, since an even sample has no tails.
RowSample initial_sample(const Context& context, const Series& series,
                         Index size);

// Takes each point with probability rate * sqrt(residual), or surely if that
// exceeds one.
RowSample residual_sample(const Context& context, const Side& side,
                          double rate);

}  // namespace kautocov

#endif
