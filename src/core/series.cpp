#include "series.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace kautocov {

Series::Series(const double* values, Index columns, std::vector<Index> runs,
               const std::vector<Index>& missing, Index delays)
    : values_(values),
      columns_(columns),
      delays_(delays),
      runs_(std::move(runs)),
      state_(std::accumulate(runs_.begin(), runs_.end(), Index{0}), kPoint),
      point_count_(rows()) {
  const auto demote = [&](Index row, State state) {
    if (state_[row] == kPoint) --point_count_;
    state_[row] = state;
  };
  // The first delays - 1 rows of a stretch have too short a past.
  const auto start_stretch = [&](Index first) {
    const Index end = std::min(first + delays - 1, rows());
    for (Index row = first; row < end && observed(row); ++row) {
      demote(row, kObserved);
    }
  };
  for (const Index row : missing) demote(row, kMissing);
  for (const Index row : missing) start_stretch(row + 1);
  Index first = 0;
  for (const Index length : runs_) {
    start_stretch(first);
    first += length;
  }
}

Index Series::first_point() const {
  return std::find(state_.begin(), state_.end(), kPoint) - state_.begin();
}

void Series::gather(const Index* rows, Index count, Points& out) const {
  out.resize(count, dimension());
  const bool consecutive =
      count > 0 && std::equal(rows + 1, rows + count, rows,
                              [](Index b, Index a) { return b == a + 1; });
  for (Index delay = 0; delay < delays_; ++delay) {
    for (Index j = 0; j < columns_; ++j) {
      const double* from = column(j);
      double* to = out.column(delay * columns_ + j);
      if (consecutive) {
        std::copy_n(from + rows[0] - delay, count, to);
      } else {
        for (Index i = 0; i < count; ++i) to[i] = from[rows[i] - delay];
      }
    }
  }
}

Points Series::gather(const std::vector<Index>& rows) const {
  Points points;
  gather(rows.data(), static_cast<Index>(rows.size()), points);
  return points;
}

std::vector<Index> Series::spread_rows(Index count) const {
  count = std::min(count, point_count_);
  std::vector<Index> result(count);
  const bool complete = point_count_ == rows();
  Index row = -1;
  Index passed = 0;
  for (Index i = 0; i < count; ++i) {
    const Index first = i * point_count_ / count;
    const Index size = (i + 1) * point_count_ / count - first;
    const Index wanted =
        first + static_cast<Index>(scramble(i) * static_cast<double>(size));
    while (!complete && passed <= wanted) passed += has_point(++row) ? 1 : 0;
    result[i] = complete ? wanted : row;
  }
  return result;
}

Timeline::Timeline(const std::vector<Index>& runs, Index gap)
    : gap_(gap), starts_{0}, first_rows_{0} {
  for (const Index length : runs) {
    starts_.push_back(starts_.back() + length + gap);
    first_rows_.push_back(first_rows_.back() + length);
  }
}

Index Timeline::time_of(Index row) const {
  const Index run =
      std::upper_bound(first_rows_.begin(), first_rows_.end(), row) -
      first_rows_.begin() - 1;
  return row + run * gap_;
}

Index Timeline::points(const Series& series, Index first, Index count,
                       std::vector<Index>& rows) const {
  rows.assign(count, kNoRow);
  const auto runs = static_cast<Index>(starts_.size()) - 1;
  const Index after =
      std::upper_bound(starts_.begin(), starts_.end(), first) - starts_.begin();
  Index found = 0;
  for (Index run = std::max<Index>(after - 1, 0);
       run < runs && starts_[run] < first + count; ++run) {
    const Index end = std::min(first + count, starts_[run + 1] - gap_);
    const Index shift = run * gap_;
    for (Index time = std::max(first, starts_[run]); time < end; ++time) {
      if (series.has_point(time - shift)) {
        rows[time - first] = time - shift;
        ++found;
      }
    }
  }
  return found;
}

}  // namespace kautocov
