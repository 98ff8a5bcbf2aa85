// The AVX-512 path. Library headers come before the target changes.
#include <cstdint>

#include "simd.h"

#ifdef KAUTOCOV_WIDE_PATHS
#include <immintrin.h>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx512f,avx2,fma"))), \
                             apply_to = function)
#else
#pragma GCC push_options
#pragma GCC target("avx512f,avx2,fma")
#endif

namespace kautocov {
namespace {

constexpr Index kLanes = 8;
constexpr Index kTileRows = 8;
constexpr Index kTileVectors = 3;
using Vec = double __attribute__((vector_size(64)));

inline Vec square_root(Vec x) { return _mm512_maskz_sqrt_pd(0xFF, x); }

}  // namespace
}  // namespace kautocov

#include "simd_loops.h"

#ifdef __clang__
#pragma clang attribute pop
#else
#pragma GCC pop_options
#endif

constexpr kautocov::Simd kautocov::kAvx512Path = kautocov::make_path("avx512");
#endif
