// Loops along time: transforms, lagged and plain dot products. See
// simd_loops.h, and simd.h for their contracts.
#ifndef KAUTOCOV_CORE_SIMD_SERIES_H
#define KAUTOCOV_CORE_SIMD_SERIES_H

#include "simd_vector.h"

namespace kautocov {
namespace {

struct Complex {
  Vec re;
  Vec im;
};

KAUTOCOV_INLINE Complex plus(const Complex& a, const Complex& b) {
  return {a.re + b.re, a.im + b.im};
}

KAUTOCOV_INLINE Complex minus(const Complex& a, const Complex& b) {
  return {a.re - b.re, a.im - b.im};
}

// z exp(-2 pi i turn / size)
KAUTOCOV_INLINE Complex rotate(const Complex& z, const Transform& task,
                               Index turn) {
  const double c = task.cosine[turn];
  const double s = task.sine[turn];
  return {z.re * c + z.im * s, z.im * c - z.re * s};
}

// Decimation in frequency, two halvings at a time. Each lane is a transform of
// its own, and the result is in bit-reversed order.
KAUTOCOV_INLINE void butterflies(Complex* z, const Transform& task) {
  Index span = task.size;
  for (; span >= 4; span /= 4) {
    const Index quarter = span / 4;
    const Index step = task.size / span;
    for (Complex* group = z; group < z + task.size; group += span) {
      for (Index j = 0; j < quarter; ++j) {
        Complex* p = group + j;
        const Complex even = plus(p[0], p[2 * quarter]);
        const Complex odd = plus(p[quarter], p[3 * quarter]);
        const Complex near = minus(p[0], p[2 * quarter]);
        const Complex far = {p[quarter].im - p[3 * quarter].im,
                             p[3 * quarter].re - p[quarter].re};
        p[0] = plus(even, odd);
        p[quarter] = rotate(minus(even, odd), task, 2 * j * step);
        p[2 * quarter] = rotate(plus(near, far), task, j * step);
        p[3 * quarter] = rotate(minus(near, far), task, 3 * j * step);
      }
    }
  }
  for (Index j = 0; span == 2 && j < task.size; j += 2) {
    const Complex sum = plus(z[j], z[j + 1]);
    z[j + 1] = minus(z[j], z[j + 1]);
    z[j] = sum;
  }
}

inline void transform(const Transform& given) {
  // Several vectors of columns go together, so that whole cache lines are read
  // and written.
  constexpr Index kColumns = 24;
  const Transform task = given;
  const Index pitch = task.size + 1;
  Complex z[kColumns / kLanes * (kMaxTransform + 1)];
  for (Index first = 0; first < task.width; first += kColumns) {
    const Index vectors = lesser(kColumns, task.width - first) / kLanes;
    for (Index t = 0; t < task.size; ++t) {
      for (Index v = 0; v < vectors; ++v) {
        const Index at = t * task.stride + first + v * kLanes;
        z[v * pitch + t] = t < task.rows ? Complex{load(task.first + at),
                                                   load(task.second + at)}
                                         : Complex{Vec{}, Vec{}};
      }
    }
    for (Index v = 0; v < vectors; ++v) butterflies(z + v * pitch, task);
    for (Index k = 0; k <= task.size / 2; ++k) {
      const Complex* ups = z + task.reversed[k];
      const Complex* downs =
          z + task.reversed[(task.size - k) & (task.size - 1)];
      for (Index v = 0; v < vectors; ++v) {
        const Complex up = ups[v * pitch];
        const Complex down = downs[v * pitch];
        double* re =
            task.out + 3 * k * task.channel_stride + first + v * kLanes;
        double* im = re + task.channel_stride;
        double* mixed = im + task.channel_stride;
        store(re, up.re);
        store(re + task.width, down.re);
        store(im, up.im);
        store(im + task.width, -down.im);
        store(mixed, up.re + up.im * task.sign);
        store(mixed + task.width, down.re - down.im * task.sign);
      }
    }
  }
}

inline void lagged_dots(const double* x, const double* y, Index rows,
                        Index width, Index lags, double* out) {
  for (Index first = 0; first < lags; first += kDotLags) {
    Vec sums[kDotLags] = {};
    for (Index s = 0; s < rows; s += kDotRows) {
      for (Index c = 0; c < width; c += kLanes) {
        Vec head[kDotRows];
        KAUTOCOV_UNROLL
        for (Index i = 0; i < kDotRows; ++i) {
          head[i] = load(x + (s + i) * width + c);
        }
        KAUTOCOV_UNROLL
        for (Index j = 0; j < kDotRows + kDotLags - 1; ++j) {
          const Vec tail = load(y + (s + first + j) * width + c);
          KAUTOCOV_UNROLL
          for (Index i = 0; i < kDotRows; ++i) {
            if (j >= i && j - i < kDotLags) sums[j - i] += head[i] * tail;
          }
        }
      }
    }
    KAUTOCOV_UNROLL
    for (Index h = 0; h < kDotLags; ++h) out[first + h] += total(sums[h]);
  }
}

inline SumPair sweep_row(const SweepRow& given) {
  const SweepRow row = given;
  Vec sum{};
  Vec squares{};
  for (Index j = 0; j < row.width; j += kLanes) {
    const Vec value =
        (load(row.values + j) - row.shift - load(row.shifts + j)) *
        load(row.valid + j);
    store(row.out + j, value);
    store(row.column_sums + j, load(row.column_sums + j) + value * row.is_core);
    const Vec counted = value * load(row.core + j);
    sum += counted;
    squares += counted * counted;
  }
  return {total(sum), total(squares)};
}

inline SumPair deflate(double* row, const double* pivot, double factor,
                       const double* weight, Index size) {
  Vec sum{};
  Vec squares{};
  for (Index j = 0; j < size; j += kLanes) {
    const Vec value = load(row + j) - load(pivot + j) * factor;
    store(row + j, value);
    const Vec weighted = value * load(weight + j);
    sum += magnitude(weighted);
    squares += weighted * value;
  }
  return {total(sum), total(squares)};
}

inline void row_dots(const double* x, const double* y, Index rows, Index width,
                     Index stride, double* out) {
  const Index whole = width / kLanes * kLanes;
  for (Index i = 0; i < rows; ++i, x += stride, y += stride) {
    Vec sum{};
    for (Index j = 0; j < whole; j += kLanes) sum += load(x + j) * load(y + j);
    double rest = 0;
    for (Index j = whole; j < width; ++j) rest += x[j] * y[j];
    out[i] = total(sum) + rest;
  }
}

}  // namespace
}  // namespace kautocov

#endif
