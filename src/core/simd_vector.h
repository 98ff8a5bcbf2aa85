// Operations on the compiler's vector type Vec. See simd_loops.h.
#ifndef KAUTOCOV_CORE_SIMD_VECTOR_H
#define KAUTOCOV_CORE_SIMD_VECTOR_H

#define KAUTOCOV_INLINE inline __attribute__((always_inline))
// R compiles at -O2, where short loops over registers are not unrolled.
#define KAUTOCOV_UNROLL _Pragma("GCC unroll 16")

namespace kautocov {
namespace {

using Bits = std::uint64_t __attribute__((vector_size(sizeof(Vec))));

// Adding this rounds a double below 2^51 to an integer, left in the low bits.
constexpr double kRounder = 6755399441055744.0;

KAUTOCOV_INLINE Index lesser(Index a, Index b) { return a < b ? a : b; }

KAUTOCOV_INLINE Vec load(const double* from) {
  Vec value;
  __builtin_memcpy(&value, from, sizeof(Vec));
  return value;
}

KAUTOCOV_INLINE void store(double* to, Vec value) {
  __builtin_memcpy(to, &value, sizeof(Vec));
}

KAUTOCOV_INLINE Vec splat(double value) { return value - Vec{}; }

KAUTOCOV_INLINE double total(Vec value) {
  double sum = 0;
  KAUTOCOV_UNROLL
  for (Index lane = 0; lane < kLanes; ++lane) sum += value[lane];
  return sum;
}

// `value` where the comparison `mask` holds, and zero elsewhere.
template <typename Mask>
KAUTOCOV_INLINE Vec where(Mask mask, Vec value) {
  return reinterpret_cast<Vec>(reinterpret_cast<Bits>(mask) &
                               reinterpret_cast<Bits>(value));
}

KAUTOCOV_INLINE Vec magnitude(Vec value) {
  return reinterpret_cast<Vec>(reinterpret_cast<Bits>(value) << 1U >> 1U);
}

constexpr double inverse_factorial(int n) {
  return n == 0 ? 1 : inverse_factorial(n - 1) / n;
}

// The sum of x^j / (First + Step j)! for First + Step j <= Last.
template <int First, int Step, int Last>
KAUTOCOV_INLINE Vec taylor(Vec x) {
  constexpr double kCoefficient = inverse_factorial(First);
  if constexpr (First + Step > Last) {
    return splat(kCoefficient);
  } else {
    return taylor<First + Step, Step, Last>(x) * x + kCoefficient;
  }
}

// Larger arguments give zero. That changes a kernel by under 1e-65, and keeps
// products of kernel values clear of the slow subnormal range.
constexpr double kDecayLimit = 150;

// factor * exp(-x) for x >= 0, to about one unit in the last place.
KAUTOCOV_INLINE Vec decay(Vec x, Vec factor) {
  const Vec shifted = kRounder - x * 1.4426950408889634;
  const Vec power = shifted - kRounder;
  const Vec rest = (power * -0.6931471803691238 - x) -
                   power * 1.9082149292705877e-10;  // log(2), in two parts
  const Bits bits = reinterpret_cast<Bits>(taylor<0, 1, 12>(rest) * factor) +
                    (reinterpret_cast<Bits>(shifted) << 52U);
  return where(x < kDecayLimit, reinterpret_cast<Vec>(bits));
}

// sin(pi x), up to its sign.
KAUTOCOV_INLINE Vec sine_of_turns(Vec x) {
  const Vec angle = (x - ((x + kRounder) - kRounder)) * 3.141592653589793;
  return angle * taylor<1, 2, 21>(-angle * angle);
}

}  // namespace
}  // namespace kautocov

#endif
