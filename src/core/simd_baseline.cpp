// The portable path, and the choice among the paths.
#include <cmath>
#include <cstdint>

#include "simd.h"

namespace kautocov {
namespace {

constexpr Index kLanes = 2;
constexpr Index kTileRows = 4;
constexpr Index kTileVectors = 2;
using Vec = double __attribute__((vector_size(16)));

inline Vec square_root(Vec x) { return Vec{std::sqrt(x[0]), std::sqrt(x[1])}; }

}  // namespace
}  // namespace kautocov

#include "simd_loops.h"

namespace kautocov {

constexpr Simd kBaselinePath = make_path("baseline");

std::vector<const Simd*> available_paths() {
  std::vector<const Simd*> paths;
#ifdef KAUTOCOV_WIDE_PATHS
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) {
    if (__builtin_cpu_supports("avx512f")) paths.push_back(&kAvx512Path);
    paths.push_back(&kAvx2Path);
  }
#endif
  paths.push_back(&kBaselinePath);
  return paths;
}

}  // namespace kautocov
