// One side's Gram matrix, as the exact sweep reads it.
#ifndef KAUTOCOV_CORE_SWEEP_GRAM_H
#define KAUTOCOV_CORE_SWEEP_GRAM_H

#include <vector>

#include "sweep.h"

namespace kautocov {

// The Gram matrix over all times, zero where there is no point. It is taken
// about a central point o, as <phi(s) - phi(o), phi(t) - phi(o)>. Centring
// removes o again, and has far less to cancel.
class SweepGram {
 public:
  // Diagonals in a strip.
  static constexpr Index kStrip = 120;

  // The sums of the core columns, off the diagonal, over some of the strips.
  struct CoreSums {
    Vector rows;
    double squares = 0;  // over the core rows too
  };

  // `rows` holds the row of the series at each time, or kNoRow.
  SweepGram(const Simd& simd, const SweepSide& side,
            const std::vector<Index>& rows);

  Index length() const { return length_; }
  bool thread_safe() const { return kernel_.thread_safe(); }
  // One at the times with a point; zero outside the series.
  double valid(Index time) const {
    return time >= 0 && time < length_ ? valid_[time] : 0;
  }
  double diagonal(Index time) const { return diagonal_[time]; }

  // Core points are part of a pair at every lag. Their sums come with the
  // strips; the columns of the other points are evaluated again.
  bool core(Index time) const { return core_[time] != 0; }
  void leave_core(Index time) { core_[time] = 0; }
  CoreSums zero_sums() const { return {Vector::Zero(valid_.size()), 0}; }

  // Row i of `out` becomes K(s, s + offset + j) for s = first + i, j < kStrip.
  void fill_strip(const Simd& simd, Index offset, Index first, Index count,
                  double* out, RowMatrix& scratch, CoreSums* sums) const;

  // out[i, j] = K(first + i, times[j])
  void fill_columns(const Simd& simd, Index first, Index count,
                    const std::vector<Index>& times, RowMatrix& out) const;

 private:
  const Kernel& kernel_;
  Index length_;
  Points points_;
  // These are padded with zeros past the last strip.
  Vector valid_;
  Vector core_;
  Vector shift_;
  Vector diagonal_;
};

}  // namespace kautocov

#endif
