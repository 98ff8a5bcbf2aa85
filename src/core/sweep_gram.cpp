#include "sweep_gram.h"

#include <algorithm>

namespace kautocov {
namespace {

// Of a few points, the one whose median distance to the others is least.
Index central_row(const Simd& simd, const SweepSide& side) {
  const std::vector<Index> rows = side.series.spread_rows(15);
  const Points points = side.series.gather(rows);
  const Index size = points.size();
  RowMatrix gram(size, size);
  side.kernel.gram(simd, points.view(), points.view(), gram.data(), size);
  if (!gram.allFinite()) return rows.front();
  Vector medians(size);
  for (Index i = 0; i < size; ++i) {
    Vector distances = gram.diagonal() - 2 * gram.col(i);
    std::nth_element(distances.data(), distances.data() + size / 2,
                     distances.data() + size);
    medians[i] = distances[size / 2] + gram(i, i);
  }
  Index best = 0;
  medians.minCoeff(&best);
  return rows[best];
}

}  // namespace

SweepGram::SweepGram(const Simd& simd, const SweepSide& side,
                     const std::vector<Index>& rows)
    : kernel_(side.kernel),
      length_(static_cast<Index>(rows.size())),
      valid_(Vector::Zero(length_ + kStrip)),
      shift_(valid_),
      diagonal_(valid_) {
  const Index center = central_row(simd, side);
  std::vector<Index> filled = rows;
  for (Index time = 0; time < length_; ++time) {
    valid_[time] = rows[time] == kNoRow ? 0 : 1;
    if (rows[time] == kNoRow) filled[time] = center;
  }
  core_ = valid_;
  points_ = side.series.gather(filled);

  const Points origin = side.series.gather({center});
  double own = 0;
  kernel_.paired(simd, origin.view(), origin.view(), &own);
  kernel_.gram(simd, origin.view(), points_.view(), shift_.data(), length_);
  kernel_.paired(simd, points_.view(), points_.view(), diagonal_.data());
  shift_.head(length_).array() -= own / 2;
  diagonal_ = (diagonal_ - 2 * shift_).cwiseProduct(valid_);
}

void SweepGram::fill_strip(const Simd& simd, Index offset, Index first,
                           Index count, double* out, RowMatrix& scratch,
                           CoreSums* sums) const {
  // A tile of `step` rows covers the strip with step - 1 columns to spare. A
  // tile is larger where starting one costs more: with many columns, or in R.
  const Index step = !thread_safe() ? 128 : (points_.dimension() > 16 ? 24 : 8);
  scratch.resize(step + 1, kStrip + step);
  double* unused = scratch.row(step).data();
  std::fill_n(unused, kStrip, 0);
  const Index begin = std::clamp<Index>(0, first, first + count);
  const Index end = std::clamp(length_ - offset, begin, first + count);
  std::fill(out, out + (begin - first) * kStrip, 0);
  std::fill(out + (end - first) * kStrip, out + count * kStrip, 0);

  for (Index top = begin; top < end; top += step) {
    const Index rows = std::min(step, end - top);
    const Index cols = std::min(scratch.cols(), length_ - top - offset);
    if (cols < scratch.cols()) scratch.setZero();
    kernel_.gram(simd, points_.view(top, rows),
                 points_.view(top + offset, cols), scratch.data(),
                 scratch.cols());
    for (Index s = top; s < top + rows; ++s) {
      double* row = out + (s - first) * kStrip;
      if (valid_[s] == 0) {
        std::fill_n(row, kStrip, 0);
        continue;
      }
      const Index t = s + offset;
      const SumPair added = simd.sweep_row(
          {kStrip, &scratch(s - top, s - top), shift_[s], shift_.data() + t,
           valid_.data() + t, core_[s], core_.data() + t,
           sums != nullptr ? sums->rows.data() + t : unused, row});
      if (sums == nullptr) continue;
      sums->rows[s] += added.first;
      sums->squares += 2 * core_[s] * added.second;
    }
  }
}

void SweepGram::fill_columns(const Simd& simd, Index first, Index count,
                             const std::vector<Index>& times,
                             RowMatrix& out) const {
  const Points others = points_.subset(times);
  Eigen::RowVectorXd shifts(others.size());
  for (Index j = 0; j < others.size(); ++j) shifts[j] = shift_[times[j]];
  out.resize(count, others.size());
  kernel_.gram(simd, points_.view(first, count), others.view(), out.data(),
               out.cols());
  for (Index i = 0; i < count; ++i) {
    out.row(i) = (out.row(i).array() - shift_[first + i] - shifts.array()) *
                 valid_[first + i];
  }
}

}  // namespace kautocov
