// Sums over the Gram matrices of sorted numbers, without forming them.
#ifndef KAUTOCOV_CORE_LINE_KERNELS_H
#define KAUTOCOV_CORE_LINE_KERNELS_H

#include <cmath>
#include <vector>

#include "matrix.h"

namespace kautocov {

struct LinePair {
  double x;
  double y;
  Index rank;  // of y, among all the values of its side
};

struct LineKernel {
  // k(x, x)
  double diagonal;
  // Replaces increasing values by the row sums of their Gram matrix, and
  // returns the sum of its squared entries.
  double (*row_sums)(const Simd& simd, std::vector<double>& values);
  // The sum of k(x_s, x_t) k(y_s, y_t) over s < t, for pairs in increasing
  // order of x. `ys` are all the values of the second side, increasing. The
  // pairs are overwritten, and `spare` has room for as many.
  double (*products)(const Simd& simd, std::vector<LinePair>& pairs,
                     LinePair* spare, const std::vector<double>& ys);
};

// -|x - y|, which after centring is twice the distance kernel.
extern const LineKernel kDistanceLine;
// exp(-|x - y|)
extern const LineKernel kLaplaceLine;

// The number of binary digits of a rank among `ys`.
inline Index rank_bits(const std::vector<double>& ys) {
  return std::ilogb(static_cast<double>(ys.size())) + 1;
}

}  // namespace kautocov

#endif
