// Gathers the hot loops into one table. The including file first defines, in
// an unnamed namespace: kLanes, the type Vec, the register tile kTileRows by
// kTileVectors, and square_root(Vec).
#ifndef KAUTOCOV_CORE_SIMD_LOOPS_H
#define KAUTOCOV_CORE_SIMD_LOOPS_H

#include "simd_kernels.h"
#include "simd_product.h"
#include "simd_series.h"

namespace kautocov {
namespace {

constexpr Simd make_path(const char* name) {
  return {name,      kLanes,      product,   gram,    paired,
          transform, lagged_dots, sweep_row, deflate, row_dots};
}

}  // namespace
}  // namespace kautocov

#endif
