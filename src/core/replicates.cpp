#include "replicates.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numeric>
#include <vector>

namespace kautocov {
namespace {

// Longer copies are swept one by one, so that they can be interrupted.
constexpr Index kLongSweep = 8192;
// Rows of features that are multiplied at once.
constexpr Index kChunk = 256;

ReplicateNorms zero_norms(const Copies& copies, LagRange lags) {
  const Matrix zero = Matrix::Zero(copies.rows.cols(), lags.count);
  return {zero, zero, zero};
}

std::vector<Index> missing_rows(const Series& series) {
  std::vector<Index> missing;
  for (Index row = 0; row < series.rows(); ++row) {
    if (!series.observed(row)) missing.push_back(row);
  }
  return missing;
}

Matrix gather_copy(const Copies& copies, Index copy) {
  Matrix values(copies.rows.rows(), copies.values.cols());
  for (Index j = 0; j < values.cols(); ++j) {
    for (Index i = 0; i < values.rows(); ++i) {
      values(i, j) = copies.values(copies.rows(i, copy) - 1, j);
    }
  }
  return values;
}

// The rows of a copy that come from missing rows of `series`, or of a stack of
// series with its gaps.
std::vector<Index> missing_rows(const Series& series, const Copies& copies,
                                Index copy) {
  std::vector<Index> missing;
  for (Index row = 0; row < series.rows(); ++row) {
    const Index source = (copies.rows(row, copy) - 1) % series.rows();
    if (!series.observed(source)) missing.push_back(row);
  }
  return missing;
}

// Whether looking kernel values up beats evaluating them for each copy.
bool suits_table(const Series& series, Index rows, const Copies& copies) {
  return series.delays() == 1 && series.dimension() >= 12 && rows <= 3000 &&
         rows < copies.rows.size() / 4;
}

// A side whose points are row numbers, for a table of the kernel on `values`.
SweepSide numbered_side(const Context& context, const SweepSide& side,
                        const Eigen::Ref<const Matrix>& values,
                        const Vector& numbers) {
  const Points points(values);
  RowMatrix table(points.size(), points.size());
  fill_gram(context, side.kernel, points.view(), points.view(), table.data(),
            table.cols());
  return {{numbers.data(), 1, side.series.runs(), missing_rows(side.series), 1},
          Kernel(std::move(table))};
}

Vector row_numbers(Index rows) {
  Vector numbers(rows);
  std::iota(numbers.data(), numbers.data() + rows, 0.0);
  return numbers;
}

// Each row is followed by 1 and by its squared length. Products of such rows
// hold the count, the means and the variances of the pairs as well. A
// missing row is all zero.
RowMatrix with_extras(const Eigen::Map<const Matrix>& features) {
  const Index rank = features.cols();
  RowMatrix table(features.rows(), rank + 2);
  table.leftCols(rank) = features;
  for (Index i = 0; i < table.rows(); ++i) {
    table(i, rank) = 1;
    table(i, rank + 1) = table.row(i).head(rank).squaredNorm();
    if (std::isnan(table(i, rank + 1))) table.row(i).setZero();
  }
  return table;
}

// Copies the `rows` of a table, or of its rows in `order` if that is not null.
void fill_window(const RowMatrix& table, const int* order,
                 const std::vector<Index>& rows, RowMatrix& window) {
  const Index width = table.cols();
  double* out = window.data();
  for (const Index row : rows) {
    if (row == kNoRow) {
      std::fill_n(out, width, 0.0);
    } else {
      const Index source = order == nullptr ? row : order[row] - 1;
      std::copy_n(table.data() + source * width, width, out);
    }
    out += width;
  }
}

// `sums` is the product of extended rows at one lag, head by tail.
void store_products(const Eigen::Ref<const RowMatrix>& sums, Index copy,
                    Index lag, ReplicateNorms& out) {
  const Index left = sums.rows() - 2;
  const Index right = sums.cols() - 2;
  const double count = sums(left, right);
  if (count == 0) return;
  double cross = 0;
  double head_mean = 0;
  for (Index i = 0; i < left; ++i) {
    const double mean = sums(i, right) / count;
    head_mean += mean * mean;
    cross += (sums.row(i) - mean * sums.row(left)).head(right).squaredNorm();
  }
  // What is left of a constant side is round-off.
  const auto variance = [count](double squares, double squared_mean) {
    const double value = squares / count - squared_mean;
    return value > 1e-11 * squared_mean ? value : 0;
  };
  out.count(copy, lag) = count;
  out.cross(copy, lag) = cross / (count * count);
  out.traces(copy, lag) =
      variance(sums(left + 1, right), head_mean) *
      variance(sums(left, right + 1),
               sums.row(left).head(right).squaredNorm() / (count * count));
}

}  // namespace

ReplicateNorms swept_replicates(const Context& context, const SweepSide* head,
                                const SweepSide& tail, const Copies& copies,
                                LagRange lags) {
  if (head != nullptr &&
      suits_table(head->series, head->series.rows(), copies)) {
    const Series& series = head->series;
    const Vector numbers = row_numbers(series.rows());
    const Eigen::Map<const Matrix> values(series.column(0), series.rows(),
                                          series.dimension());
    const SweepSide side = numbered_side(context, *head, values, numbers);
    return swept_replicates(context, &side, tail, copies, lags);
  }
  if (suits_table(tail.series, copies.values.rows(), copies)) {
    const Vector numbers = row_numbers(copies.values.rows());
    return swept_replicates(
        context, head, numbered_side(context, tail, copies.values, numbers),
        {{numbers.data(), numbers.size(), 1}, copies.rows}, lags);
  }
  ReplicateNorms out = zero_norms(copies, lags);
  const Index count = copies.rows.cols();
  const bool shared = tail.series.rows() <= kLongSweep &&
                      tail.kernel.thread_safe() &&
                      (head == nullptr || head->kernel.thread_safe());
  context.threaded_if(shared).for_each(count, [&](Index copy) {
    const Matrix values = gather_copy(copies, copy);
    const SweepSide side{
        {values.data(), values.cols(), tail.series.runs(),
         missing_rows(tail.series, copies, copy), tail.series.delays()},
        tail.kernel};
    const SweepResult sums =
        sweep(shared ? context.inner() : context.stage(copy, count),
              head == nullptr ? side : *head, side, lags);
    for (Index h = 0; h < lags.count; ++h) {
      const double squared = std::max(sums.count[h] * sums.count[h], 1.0);
      out.count(copy, h) = sums.count[h];
      out.cross(copy, h) = sums.all.cross[h] / squared;
      out.traces(copy, h) = sums.head_trace[h] * sums.tail_trace[h] / squared;
    }
  });
  return out;
}

ReplicateNorms tabulated_replicates(const Context& context,
                                    const Tabulated* head, const Series& tail,
                                    const Copies& copies, LagRange lags) {
  ReplicateNorms out = zero_norms(copies, lags);
  const RowMatrix tails = with_extras(copies.values);
  const RowMatrix fixed =
      head == nullptr ? RowMatrix() : with_extras(head->features);
  const RowMatrix& heads = head == nullptr ? tails : fixed;
  const Series whole(tail.column(0), tail.columns(), tail.runs(), {}, 1);
  const Series& head_series = head == nullptr ? whole : head->series;
  const Timeline timeline(
      tail.runs(), std::max(std::abs(lags.first), std::abs(lags.last())));
  const Index width = tails.cols();
  context.for_each(copies.rows.cols(), [&](Index copy) {
    const int* order = copies.rows.col(copy).data();
    RowMatrix left(kChunk, heads.cols());
    RowMatrix right(kChunk + lags.count, width);
    RowMatrix sums = RowMatrix::Zero(heads.cols(), lags.count * width);
    std::vector<Index> rows;
    for (Index first = 0; first < timeline.length(); first += kChunk) {
      const Index size = std::min(kChunk, timeline.length() - first);
      if (timeline.points(head_series, first, size, rows) == 0) continue;
      fill_window(heads, head == nullptr ? order : nullptr, rows, left);
      timeline.points(whole, first + lags.first, size + lags.count - 1, rows);
      fill_window(tails, order, rows, right);
      // Row t of this view runs on through the tails of all the lags.
      const Eigen::Map<const RowMatrix, 0, Eigen::OuterStride<>> lagged(
          right.data(), size, sums.cols(), Eigen::OuterStride<>(width));
      context.simd().product(
          update_of(left.topRows(size).transpose(), lagged, sums));
    }
    for (Index h = 0; h < lags.count; ++h) {
      store_products(sums.middleCols(h * width, width), copy, h, out);
    }
  });
  return out;
}

Matrix autoregress(const Eigen::Ref<const Matrix>& noise,
                   const Eigen::Ref<const Matrix>& coefficients,
                   const std::vector<Index>& lengths) {
  const Index width = noise.cols();
  const Index depth = coefficients.rows();
  Matrix result(noise.rows(), width);
  // Time runs backwards here, so that the past of a row follows it in memory.
  const Index longest = *std::max_element(lengths.begin(), lengths.end());
  std::vector<double> path(longest * width + depth, 0.0);
  std::size_t stretch = 0;
  for (Index first = 0, length = 0; first < noise.rows(); first += length) {
    length = lengths[stretch++ % lengths.size()];
    for (Index t = 0; t < length; ++t) {
      double* now = path.data() + (longest - 1 - t) * width;
      const Index row = first + t;
      for (Index j = 0; j < width; ++j) {
        const double* weights = coefficients.col(j).data();
        now[j] = std::inner_product(weights, weights + depth, now + width,
                                    noise(row, j));
        result(row, j) = now[j];
      }
    }
  }
  return result;
}

}  // namespace kautocov
