// The hot loops, as a table of functions per instruction set.
//
// simd_loops.h holds the only source of these loops. Three translation units
// compile it at different vector widths, and the table is chosen at run time.
// Only plain structs cross this boundary, so no wide instruction can end up in
// a symbol that other code shares.
#ifndef KAUTOCOV_CORE_SIMD_H
#define KAUTOCOV_CORE_SIMD_H

#include <cstddef>
#include <vector>

// Windows is left out because gcc misaligns spilled AVX registers there.
#if defined(__x86_64__) && defined(__GNUC__) && !defined(_WIN32)
#define KAUTOCOV_WIDE_PATHS
#endif

namespace kautocov {

using Index = std::ptrdiff_t;

// Every width is a multiple of the lane count when it is a multiple of this.
constexpr Index kMaxLanes = 8;
// Rows that may be read past the end of a PointsView.
constexpr Index kPointPadding = 32;
// The longest Fourier transform.
constexpr Index kMaxTransform = 512;
// lagged_dots() works on groups of this many rows and lags.
constexpr Index kDotRows = 4;
constexpr Index kDotLags = 8;

constexpr Index round_up(Index value, Index multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

// C = alpha A B, or C += alpha A B. B and C have contiguous rows; A has any
// strides, so a transpose costs nothing.
struct Product {
  enum class Shape {
    kFull,
    kUpperB,  // B is upper triangular, and its zeros are skipped.
    kLowerC   // Only C[i, j] with j <= i + diagonal need be right.
  };
  Index rows = 0;
  Index cols = 0;
  Index depth = 0;
  const double* a = nullptr;
  Index a_row_stride = 0;
  Index a_depth_stride = 0;
  const double* b = nullptr;
  Index b_stride = 0;
  double* c = nullptr;
  Index c_stride = 0;
  double alpha = 1;
  bool accumulate = false;
  Shape shape = Shape::kFull;
  Index diagonal = 0;
};

// Points as rows of a column-major matrix, followed by kPointPadding rows that
// may be read.
struct PointsView {
  const double* data;
  Index size;
  Index stride;
};

// The order matches `kernel_codes` in R/kernel-spec.R.
enum class KernelType {
  kGaussian,
  kLaplace,
  kMatern32,
  kMatern52,
  kPeriodic,
  kPolynomial,
  kDistance,
  kDelta,
  kCustom
};

// One built-in kernel on `count` of the columns.
struct FactorView {
  KernelType type;
  Index count;
  const int* columns;
  const double* scale;   // 1 / bandwidth
  const double* anchor;  // 1 / period if periodic, otherwise the origin
  double offset;
  int degree;
};

// Where kernel values go: out = weight k, or out *= k.
struct KernelOutput {
  double* data;
  Index stride;
  double weight;
  bool multiply;
};

// The Fourier transform over time of two blocks of rows, packed as the real
// and the imaginary part. For k = 0 .. size / 2, channels 3k, 3k + 1 and 3k + 2
// receive re, im and re + sign im: of Z(k) in the first row, and of the
// conjugate of Z(size - k) in the second.
struct Transform {
  Index size;            // a power of two, at most kMaxTransform
  const double* cosine;  // cos(2 pi j / size)
  const double* sine;
  const int* reversed;  // bit reversal of 0 .. size - 1
  const double* first;
  const double* second;
  Index rows;   // later rows count as zero
  Index width;  // a multiple of the lane count, and the row length of `out`
  Index stride;
  double sign;
  double* out;
  Index channel_stride;
};

// One row of a Gram matrix in the exact sweep. With
// v = (values - shift - shifts) * valid, it stores v in `out`, adds
// is_core * v to `column_sums`, and returns the sums of core * v and core *
// v^2.
struct SweepRow {
  Index width;  // a multiple of the lane count
  const double* values;
  double shift;
  const double* shifts;
  const double* valid;
  double is_core;
  const double* core;
  double* column_sums;
  double* out;
};

struct SumPair {
  double first;
  double second;
};

struct Simd {
  const char* name;
  Index lanes;
  void (*product)(const Product& task);
  // out[i, j] = k(a_i, b_j)
  void (*gram)(const FactorView& factor, PointsView a, PointsView b,
               const KernelOutput& out);
  // out[i] = k(a_i, b_i)
  void (*paired)(const FactorView& factor, PointsView a, PointsView b,
                 const KernelOutput& out);
  void (*transform)(const Transform& task);
  // out[h] += sum over s < rows of x[s, ] . y[s + h, ], for h < lags. Rows have
  // length `width`, a multiple of the lane count. `rows` is a multiple of
  // kDotRows and `lags` one of kDotLags.
  void (*lagged_dots)(const double* x, const double* y, Index rows, Index width,
                      Index lags, double* out);
  SumPair (*sweep_row)(const SweepRow& row);
  // row -= factor * pivot; returns the sums of weight |row| and weight row^2.
  // `size` is a multiple of the lane count.
  SumPair (*deflate)(double* row, const double* pivot, double factor,
                     const double* weight, Index size);
  // out[i] = x[i, ] . y[i, ] over the first `width` entries.
  void (*row_dots)(const double* x, const double* y, Index rows, Index width,
                   Index stride, double* out);
};

// The paths that this processor can run, fastest first.
std::vector<const Simd*> available_paths();

extern const Simd kBaselinePath;
#ifdef KAUTOCOV_WIDE_PATHS
extern const Simd kAvx2Path;
extern const Simd kAvx512Path;
#endif

}  // namespace kautocov

#endif
