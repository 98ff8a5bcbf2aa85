#include "near_diagonal.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

namespace kautocov {
namespace {

// The diagonals that are evaluated. Each stands for those around it.
constexpr Index kBands = 16;
constexpr std::array<Index, kBands + 2> kOffsets{
    0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 320};
constexpr Index kFurthest = kOffsets[kBands];
constexpr Index kSlots = 16;

// Entries of one side's centred Gram matrix, a row per time.
class Band {
 public:
  void load(const Context& context, const Side& side, const Matrix& means,
            const Timeline& timeline, Index first, Index count) {
    // Off the diagonal one mean serves every lag.
    const Vector center = means.rowwise().mean();
    window_.load(context, side, center, timeline, first, count + kFurthest);
    load_diagonal(context.simd(), means.colwise() - center, count);
    load_bands(context.simd(), side, center, count);
  }

  bool has_point(Index i) const { return window_.rows()[i] != kNoRow; }
  double residual(Index i) const {
    return window_.values()(i, rank_ + FeatureWindow::kResidual);
  }

  RowMatrix diagonal;  // low-rank, a column per lag
  RowMatrix low;       // a column per band, times the root of its weight
  RowMatrix exact;

 private:
  void load_diagonal(const Simd& simd, const RowMatrix& shifts, Index count) {
    const RowMatrix& features = window_.values();
    rank_ = shifts.rows();
    Vector lengths(count);
    simd.row_dots(features.data(), features.data(), count, rank_,
                  features.cols(), lengths.data());
    diagonal = shifts.colwise().squaredNorm().replicate(count, 1);
    diagonal.colwise() += lengths;
    simd.product(
        update_of(features.topLeftCorner(count, rank_), shifts, diagonal, -2));
  }

  void load_bands(const Simd& simd, const Side& side, const Vector& center,
                  Index count) {
    const RowMatrix& features = window_.values();
    low.setZero(count, kBands);
    exact.setZero(count, kBands);
    std::vector<Index> rows = window_.rows();
    const Index some = *std::max_element(rows.begin(), rows.end());
    if (some == kNoRow) return;
    std::replace(rows.begin(), rows.end(), kNoRow, some);
    const Points points = side.series.gather(rows);
    // f(s)'f(t) is the centred product plus along(s) + along(t).
    const Vector along =
        (features.topLeftCorner(count + kFurthest, rank_) * center).array() +
        center.squaredNorm() / 2;
    constexpr Index kBlock = 64;
    std::array<double, kBlock> products{};
    Matrix values(count, kBands);
    for (Index band = 0; band < kBands; ++band) {
      side.map.kernel().paired(simd, points.view(0, count),
                               points.view(kOffsets[band + 1], count),
                               values.col(band).data());
    }
    for (Index first = 0; first < count; first += kBlock) {
      const Index size = std::min(kBlock, count - first);
      for (Index band = 0; band < kBands; ++band) {
        const Index offset = kOffsets[band + 1];
        // Half the distance between its neighbours, on both sides of zero.
        const double weight =
            std::sqrt(static_cast<double>(kOffsets[band + 2] - kOffsets[band]));
        simd.row_dots(features.row(first).data(),
                      features.row(first + offset).data(), size, rank_,
                      features.cols(), products.data());
        for (Index s = first; s < first + size; ++s) {
          if (!has_point(s) || !has_point(s + offset)) continue;
          low(s, band) = weight * products[s - first];
          exact(s, band) =
              weight * (values(s, band) - along[s] - along[s + offset]);
        }
      }
    }
  }

  FeatureWindow window_;
  Index rank_ = 0;
};

struct Scratch {
  Band head;
  Band tail;
};

void add_diagonal(const Band& head, const Band& tail, Index count, Index lags,
                  NearDiagonal& sums) {
  const auto band_gap = [](const Band& band, Index rows) -> Vector {
    return band.exact.topRows(rows).rowwise().squaredNorm() -
           band.low.topRows(rows).rowwise().squaredNorm();
  };
  const Vector head_gap = band_gap(head, count);
  const Vector tail_gap = band_gap(tail, count + lags);
  const Index tail_column = tail.diagonal.cols() - lags;
  for (Index i = 0; i < count; ++i) {
    if (!head.has_point(i)) continue;
    for (Index h = 0; h < lags; ++h) {
      if (!tail.has_point(i + h)) continue;
      const double x_low = head.diagonal(i, h);
      const double y_low = tail.diagonal(i + h, tail_column + h);
      const double x = x_low + head.residual(i);
      const double y = y_low + tail.residual(i + h);
      sums.diagonal.cross[h] += x * y;
      sums.diagonal.head[h] += x * x;
      sums.diagonal.tail[h] += y * y;
      sums.missed.cross[h] += x * y - x_low * y_low;
      sums.missed.head[h] += x * x - x_low * x_low + head_gap[i];
      sums.missed.tail[h] += y * y - y_low * y_low + tail_gap[i + h];
    }
  }
}

}  // namespace

NearDiagonal near_diagonal(const Context& context, const Side& head,
                           const Side& tail, LagRange lags,
                           const Matrix& head_means, const Matrix& tail_means) {
  const Timeline timeline(head.series.runs(), lags.reach());
  const Index chunks = block_count(timeline.length(), 4096);
  const Index chunk =
      round_up(block_count(timeline.length(), chunks), kDotRows);
  const Index padded = round_up(lags.count, kDotLags);
  const bool shared = &head == &tail && lags.first == 0;
  // One band for both sides has the heads' means and then the tails'.
  Matrix both(head_means.rows(), shared ? 2 * lags.count : 0);
  if (shared) both << head_means, tail_means;

  std::vector<NearDiagonal> parts(kSlots,
                                  {GramSums(lags.count), GramSums(lags.count)});
  std::vector<Scratch> scratch(context.threads());
  const auto add_chunk = [&](Index index, Index slot, int worker) {
    const Context inner = context.inner();
    Band& y = scratch[worker].tail;
    Band& x = shared ? y : scratch[worker].head;
    y.load(inner, tail, shared ? both : tail_means, timeline,
           index * chunk + lags.first, chunk + padded);
    if (!shared)
      x.load(inner, head, head_means, timeline, index * chunk, chunk);
    add_diagonal(x, y, chunk, lags.count, parts[slot]);

    Vector exact = Vector::Zero(padded);
    Vector low = Vector::Zero(padded);
    context.simd().lagged_dots(x.exact.data(), y.exact.data(), chunk, kBands,
                               padded, exact.data());
    context.simd().lagged_dots(x.low.data(), y.low.data(), chunk, kBands,
                               padded, low.data());
    parts[slot].missed.cross += (exact - low).head(lags.count);
  };
  context
      .threaded_if(head.map.kernel().thread_safe() &&
                   tail.map.kernel().thread_safe())
      .for_each_in_slots(chunks, kSlots, add_chunk);
  for (Index slot = 1; slot < kSlots; ++slot) {
    parts[0].diagonal += parts[slot].diagonal;
    parts[0].missed += parts[slot].missed;
  }
  return parts[0];
}

}  // namespace kautocov
