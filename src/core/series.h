// A series as the core sees it: runs, gaps and delay vectors.
#ifndef KAUTOCOV_CORE_SERIES_H
#define KAUTOCOV_CORE_SERIES_H

#include <cstdint>
#include <vector>

#include "points.h"

namespace kautocov {

// Stands for a time at which there is no point.
constexpr Index kNoRow = -1;

// The point at row t is the delay vector (x[t, ], x[t - 1, ], ...). It is
// formed when needed, and exists if all its rows are observed in one run.
class Series {
 public:
  // `values` is column-major and must outlive this object. `runs` holds the
  // lengths of the runs, and `missing` the rows that are not observed.
  Series(const double* values, Index columns, std::vector<Index> runs,
         const std::vector<Index>& missing, Index delays);

  Index rows() const { return static_cast<Index>(state_.size()); }
  Index columns() const { return columns_; }
  Index delays() const { return delays_; }
  Index dimension() const { return columns_ * delays_; }
  Index point_count() const { return point_count_; }
  const std::vector<Index>& runs() const { return runs_; }
  const double* column(Index j) const { return values_ + j * rows(); }

  bool observed(Index row) const { return state_[row] != kMissing; }
  bool has_point(Index row) const {
    return row != kNoRow && state_[row] == kPoint;
  }

  Index first_point() const;

  // The points at `rows`, all of which must exist.
  void gather(const Index* rows, Index count, Points& out) const;
  Points gather(const std::vector<Index>& rows) const;

  // The rows of `count` points, one from each of as many equal stretches. The
  // place within a stretch varies, so that a period cannot alias.
  std::vector<Index> spread_rows(Index count) const;

 private:
  enum State : std::uint8_t { kMissing, kObserved, kPoint };

  const double* values_;
  Index columns_;
  Index delays_;
  std::vector<Index> runs_;
  std::vector<std::uint8_t> state_;
  Index point_count_ = 0;
};

// Lays the runs end to end on one clock, `gap` steps apart, so that no lag up
// to `gap` joins two of them.
class Timeline {
 public:
  Timeline(const std::vector<Index>& runs, Index gap);

  Index length() const { return starts_.back() - gap_; }
  // The time of a row; length() + gap for the row after the last.
  Index time_of(Index row) const;
  // The row of the point of `series` at each of `count` times, or kNoRow.
  // Returns the number of points.
  Index points(const Series& series, Index first, Index count,
               std::vector<Index>& rows) const;

 private:
  Index gap_;
  std::vector<Index> starts_;
  std::vector<Index> first_rows_;
};

// A number in [0, 1) that looks random and depends on `key` alone.
inline double scramble(Index key) {
  std::uint64_t z = (static_cast<std::uint64_t>(key) + 1) * 0x9E3779B97F4A7C15U;
  z = (z ^ (z >> 30U)) * 0xBF58476D1CE4E5B9U;
  z = (z ^ (z >> 27U)) * 0x94D049BB133111EBU;
  return static_cast<double>((z ^ (z >> 31U)) >> 11U) * 0x1p-53;
}

}  // namespace kautocov

#endif
