// What the sweep and the low-rank route both report for each lag.
#ifndef KAUTOCOV_CORE_LAG_NORMS_H
#define KAUTOCOV_CORE_LAG_NORMS_H

#include "matrix.h"

namespace kautocov {

// Consecutive lags, which may be negative.
struct LagRange {
  Index first;
  Index count;

  Index last() const { return first + count - 1; }
  // The gap between runs that keeps these lags from joining them.
  Index reach() const { return last() > -first ? last() : -first; }
};

// With K and L the doubly centred Gram matrices of the heads and the tails of
// the pairs: sums of K * L, K * K and L * L, one entry per lag.
struct GramSums {
  explicit GramSums(Index lags = 0)
      : cross(Vector::Zero(lags)), head(cross), tail(cross) {}

  GramSums& operator+=(const GramSums& other) {
    cross += other.cross;
    head += other.head;
    tail += other.tail;
    return *this;
  }

  Vector cross;
  Vector head;
  Vector tail;
};

}  // namespace kautocov

#endif
