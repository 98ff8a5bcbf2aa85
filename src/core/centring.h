// From sums over two plain Gram matrices K and L to sums over the centred ones.
#ifndef KAUTOCOV_CORE_CENTRING_H
#define KAUTOCOV_CORE_CENTRING_H

#include <vector>

#include "lag_norms.h"

namespace kautocov {

// Sums over the pairs of v v', where v holds 1, the row sums of K and L, and
// their diagonals. Every centred quantity is a quadratic form in this.
enum PairEntry : Index {
  kOne,
  kHeadSum,
  kTailSum,
  kHeadOwn,
  kTailOwn,
  kPairEntries
};
using PairVector = Eigen::Matrix<double, kPairEntries, 1>;
using PairMatrix = Eigen::Matrix<double, kPairEntries, kPairEntries>;

struct Centring {
  explicit Centring(Index lags)
      : pairs(lags, PairMatrix::Zero()),
        head_squares(Vector::Zero(lags)),
        tail_squares(head_squares) {}

  std::vector<PairMatrix> pairs;
  Vector head_squares;
  Vector tail_squares;
};

struct SweepResult {
  Vector count;
  GramSums all;
  GramSums diagonal;  // the same sums over s = t only
  Vector head_trace;
  Vector tail_trace;
};

// `products` has, by lag, the sum of K * L above the diagonal.
SweepResult centre(const Vector& products, const Centring& centring);

}  // namespace kautocov

#endif
