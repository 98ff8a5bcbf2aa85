// Exact Hilbert-Schmidt norms at many lags, without storing a Gram matrix.
//
// The squared norm at lag h sums K(s, t) L(s + h, t + h), and both factors lie
// on diagonal t - s. So one sweep down strips of diagonals evaluates each
// kernel value once, for all lags. Time grows with n^2, and memory with n.
#ifndef KAUTOCOV_CORE_SWEEP_H
#define KAUTOCOV_CORE_SWEEP_H

#include "centring.h"
#include "kernel.h"
#include "series.h"

namespace kautocov {

struct SweepSide {
  Series series;
  Kernel kernel;
};

// The sides must have the same runs; pass one object twice for one series.
SweepResult sweep(const Context& context, const SweepSide& head,
                  const SweepSide& tail, LagRange lags);

}  // namespace kautocov

#endif
