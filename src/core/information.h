// Mutual information of series, from tables of their quantile bins.
#ifndef KAUTOCOV_CORE_INFORMATION_H
#define KAUTOCOV_CORE_INFORMATION_H

#include <vector>

#include "matrix.h"

namespace kautocov {

// In nats, less the bias that independent rows would give.
struct Information {
  Vector serial;  // of each column with its own past, the mean over the lags
  Matrix mutual;  // of two columns at one time; zero on the diagonal
};

// Row i of `values`, which are finite, belongs to times[i]. Times increase.
Information binned_information(const Eigen::Map<const Matrix>& values,
                               const std::vector<Index>& times,
                               const std::vector<Index>& lags, int bins);

}  // namespace kautocov

#endif
