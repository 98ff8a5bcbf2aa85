// Exact norms under a rough kernel on one number, in time n log n per lag.
#ifndef KAUTOCOV_CORE_LINE_NORMS_H
#define KAUTOCOV_CORE_LINE_NORMS_H

#include "centring.h"
#include "line_kernels.h"
#include "series.h"

namespace kautocov {

struct LineSide {
  Series series;
  Index column;
  double scale;   // of the values
  double weight;  // of the kernel
};

// As sweep().
SweepResult line_norms(const Context& context, const LineKernel& kernel,
                       const LineSide& head, const LineSide& tail,
                       LagRange lags);

}  // namespace kautocov

#endif
