// The built-in kernels. See simd_loops.h.
#ifndef KAUTOCOV_CORE_SIMD_KERNELS_H
#define KAUTOCOV_CORE_SIMD_KERNELS_H

#include "simd_vector.h"

namespace kautocov {
namespace {

// Vectors evaluated together, to hide the latency of the polynomials.
constexpr Index kGroup = 4;
constexpr Index kGroupSize = kGroup * kLanes;
constexpr Index kMaxPacked = 256;
static_assert(kGroupSize <= kPointPadding);

// What one column adds to the argument of the kernel. Differences come before
// scaling, so a large common offset costs no digits.
template <KernelType Type>
KAUTOCOV_INLINE Vec add_column(Vec sum, Vec x, Vec y, double scale,
                               double anchor) {
  if constexpr (Type == KernelType::kPolynomial) {
    return sum + (x - anchor) * (y - anchor);
  } else if constexpr (Type == KernelType::kDelta) {
    return sum + where(x != y, splat(1));
  } else if constexpr (Type == KernelType::kPeriodic) {
    const Vec chord = sine_of_turns((x - y) * anchor) * (2 * scale);
    return sum + chord * chord;
  } else {
    const Vec difference = (x - y) * scale;
    return sum + difference * difference;
  }
}

template <KernelType Type>
KAUTOCOV_INLINE Vec kernel_value(Vec sum, const FactorView& factor) {
  if constexpr (Type == KernelType::kLaplace) {
    return decay(square_root(sum), splat(1));
  } else if constexpr (Type == KernelType::kMatern32) {
    const Vec d = square_root(sum * 3);
    return decay(d, d + 1);
  } else if constexpr (Type == KernelType::kMatern52) {
    const Vec d = square_root(sum * 5);
    return decay(d, d + 1 + sum * (5.0 / 3));
  } else if constexpr (Type == KernelType::kPolynomial) {
    const Vec base = sum + factor.offset;
    Vec power = base;
    for (int done = 1; done < factor.degree; ++done) power *= base;
    return power;
  } else if constexpr (Type == KernelType::kDistance) {
    return square_root(sum) * -0.5;
  } else if constexpr (Type == KernelType::kDelta) {
    return where(sum == 0, splat(1));
  } else {
    return decay(sum * 0.5, splat(1));
  }
}

// Half the distance from the origin, of one point or of kLanes in a row.
template <bool Many>
KAUTOCOV_INLINE Vec half_norm(const FactorView& factor, const double* point,
                              Index stride) {
  Vec sum{};
  for (Index c = 0; c < factor.count; ++c) {
    const double* at = point + factor.columns[c] * stride;
    const Vec x = (Many ? load(at) : splat(*at)) - factor.anchor[c];
    sum += x * x;
  }
  return square_root(sum) * 0.5;
}

KAUTOCOV_INLINE void emit(Vec value, double* to, Index count,
                          const KernelOutput& out) {
  if (count >= kLanes) {
    store(to, value * (out.multiply ? load(to) : splat(out.weight)));
    return;
  }
  double lanes[kLanes];
  store(lanes, value);
  for (Index lane = 0; lane < count; ++lane) {
    to[lane] = lanes[lane] * (out.multiply ? to[lane] : out.weight);
  }
}

template <KernelType Type, bool Paired>
void evaluate(const FactorView factor, PointsView a, PointsView b,
              const KernelOutput out) {
  alignas(64) double packed[kMaxPacked * kGroupSize];
  const bool packs = !Paired && factor.count > 4 && factor.count <= kMaxPacked;
  for (Index j = 0; j < b.size; j += kGroupSize) {
    Vec norms[kGroup] = {};
    if constexpr (Type == KernelType::kDistance) {
      for (Index v = 0; v < kGroup; ++v) {
        norms[v] = half_norm<true>(factor, b.data + j + v * kLanes, b.stride);
        if constexpr (Paired) {
          norms[v] +=
              half_norm<true>(factor, a.data + j + v * kLanes, a.stride);
        }
      }
    }
    // Many columns lie on many pages, so their group is copied together.
    for (Index c = 0; packs && c < factor.count; ++c) {
      __builtin_memcpy(packed + c * kGroupSize,
                       b.data + factor.columns[c] * b.stride + j,
                       kGroupSize * sizeof(double));
    }
    for (Index i = 0; i < (Paired ? 1 : a.size); ++i) {
      Vec sums[kGroup] = {};
      for (Index c = 0; c < factor.count; ++c) {
        const double* x = a.data + factor.columns[c] * a.stride;
        const double* y = packs ? packed + c * kGroupSize
                                : b.data + factor.columns[c] * b.stride + j;
        KAUTOCOV_UNROLL
        for (Index v = 0; v < kGroup; ++v) {
          sums[v] = add_column<Type>(
              sums[v], Paired ? load(x + j + v * kLanes) : splat(x[i]),
              load(y + v * kLanes), factor.scale[c], factor.anchor[c]);
        }
      }
      KAUTOCOV_UNROLL
      for (Index v = 0; v < kGroup; ++v) {
        sums[v] = kernel_value<Type>(sums[v], factor);
      }
      if constexpr (Type == KernelType::kDistance) {
        const Vec own =
            Paired ? Vec{} : half_norm<false>(factor, a.data + i, a.stride);
        KAUTOCOV_UNROLL
        for (Index v = 0; v < kGroup; ++v) sums[v] += norms[v] + own;
      }
      KAUTOCOV_UNROLL
      for (Index v = 0; v < kGroup; ++v) {
        const Index at = j + v * kLanes;
        if (at < b.size) {
          emit(sums[v], out.data + i * out.stride + at, b.size - at, out);
        }
      }
    }
  }
}

template <bool Paired, int Code = 0>
void evaluate_any(const FactorView& factor, PointsView a, PointsView b,
                  const KernelOutput& out) {
  constexpr auto kType = static_cast<KernelType>(Code);
  if constexpr (kType != KernelType::kCustom) {
    if (factor.type == kType) {
      evaluate<kType, Paired>(factor, a, b, out);
    } else {
      evaluate_any<Paired, Code + 1>(factor, a, b, out);
    }
  }
}

inline void gram(const FactorView& factor, PointsView a, PointsView b,
                 const KernelOutput& out) {
  evaluate_any<false>(factor, a, b, out);
}

inline void paired(const FactorView& factor, PointsView a, PointsView b,
                   const KernelOutput& out) {
  evaluate_any<true>(factor, a, b, out);
}

}  // namespace
}  // namespace kautocov

#endif
