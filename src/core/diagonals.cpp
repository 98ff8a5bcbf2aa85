#include "diagonals.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

namespace kautocov {
namespace {

// The diagonals that are evaluated. Near the main one, each stands for those
// around it, which together are kNearWidth.
constexpr Index kBands = 16;
constexpr std::array<Index, kBands + 2> kOffsets{
    0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 320};
constexpr Index kFurthest = kOffsets[kBands];
constexpr double kNearWidth = 576;
constexpr Index kShortestForFar = 5000;
// So many chunks are sample enough for the far diagonals.
constexpr Index kFarChunks = 16;
// The far variance comes from the scatter between blocks of this many rows.
constexpr Index kFarBlock = 128;

// The points and centred features of a stretch of time.
struct Stretch {
  void load(const Context& context, const Side& side, const Vector& center,
            const Timeline& timeline, Index first, Index count) {
    window.load(context, side, center, timeline, first, count);
    std::vector<Index> rows = window.rows();
    std::replace(rows.begin(), rows.end(), kNoRow, side.series.first_point());
    side.series.gather(rows.data(), count, points);
    along =
        (window.values().topLeftCorner(count, center.size()) * center).array() +
        center.squaredNorm() / 2;
  }

  bool has_point(Index i) const { return window.rows()[i] != kNoRow; }

  FeatureWindow window;
  Points points;
  Vector along;  // f(s)'f(t) is the centred product plus along[s] + along[t]
};

// Entries (s, s + offset) of the centred Gram matrix between two stretches: a
// row for each s and a column for each offset.
struct Bands {
  void load(const Simd& simd, const FeatureMap& map, const Stretch& a,
            const Stretch& b, Index count) {
    low.setZero(count, kBands);
    exact.setZero(count, kBands);
    weights.setZero(count, kBands);
    Matrix values(count, kBands);
    for (Index band = 0; band < kBands; ++band) {
      map.kernel().paired(simd, a.points.view(0, count),
                          b.points.view(kOffsets[band + 1], count),
                          values.col(band).data());
    }
    constexpr Index kBlock = 64;
    std::array<double, kBlock> products{};
    const RowMatrix& x = a.window.values();
    const RowMatrix& y = b.window.values();
    for (Index first = 0; first < count; first += kBlock) {
      const Index size = std::min(kBlock, count - first);
      for (Index band = 0; band < kBands; ++band) {
        const Index offset = kOffsets[band + 1];
        // Half the distance between its neighbours, on both sides of zero.
        const Index width = &a == &b ? kOffsets[band + 2] - kOffsets[band] : 1;
        const double weight = std::sqrt(static_cast<double>(width));
        simd.row_dots(x.row(first).data(), y.row(first + offset).data(), size,
                      map.rank(), x.cols(), products.data());
        for (Index s = first; s < first + size; ++s) {
          if (!a.has_point(s) || !b.has_point(s + offset)) continue;
          weights(s, band) = weight;
          low(s, band) = weight * products[s - first];
          exact(s, band) =
              weight * (values(s, band) - a.along[s] - b.along[s + offset]);
        }
      }
    }
    gaps = exact.rowwise().squaredNorm() - low.rowwise().squaredNorm();
  }

  // Both are multiplied by `weights`, which are roots of the bands' widths.
  RowMatrix low;
  RowMatrix exact;
  RowMatrix weights;
  Vector gaps;  // by row, the exact sum of squares less the low-rank one
};

// One side over one chunk.
struct Chunk {
  // The far diagonals run through the stretch at `partner`, if `with_far`.
  void load(const Context& context, const Side& side, const Matrix& means,
            const Timeline& timeline, Index first, Index count, bool with_far,
            Index partner) {
    // Off the main diagonal one mean serves every lag.
    const Vector center = means.rowwise().mean();
    const Simd& simd = context.simd();
    own.load(context, side, center, timeline, first, count + kFurthest);
    near.load(simd, side.map, own, own, count);
    if (with_far) {
      other.load(context, side, center, timeline, partner, count + kFurthest);
      far.load(simd, side.map, own, other, count);
    }

    const RowMatrix& features = own.window.values();
    const Index rank = center.size();
    const RowMatrix shifts = means.colwise() - center;
    const Eigen::RowVectorXd squares = shifts.colwise().squaredNorm();
    Vector lengths(count);
    simd.row_dots(features.data(), features.data(), count, rank,
                  features.cols(), lengths.data());
    diagonal = squares.replicate(count, 1);
    diagonal.colwise() += lengths;
    simd.product(
        update_of(features.topLeftCorner(count, rank), shifts, diagonal, -2));
    residuals = features.col(rank + FeatureWindow::kResidual).head(count);
  }

  Stretch own;
  Stretch other;
  Bands near;
  Bands far;
  RowMatrix diagonal;  // low-rank, with a column for each of the means
  Vector residuals;
};

// By lag, the sum over `rows` rows from `first` of x[s, ] . y[s + lag, ].
Vector band_dots(const Simd& simd, const RowMatrix& x, const RowMatrix& y,
                 Index first, Index rows, Index lags) {
  Vector sums = Vector::Zero(round_up(lags, kDotLags));
  simd.lagged_dots(x.row(first).data(), y.row(first).data(), rows, kBands,
                   sums.size(), sums.data());
  return sums.head(lags);
}

Vector band_gaps(const Simd& simd, const Bands& x, const Bands& y, Index first,
                 Index rows, Index lags) {
  return band_dots(simd, x.exact, y.exact, first, rows, lags) -
         band_dots(simd, x.low, y.low, first, rows, lags);
}

// The mean of sampled entries, which arrive in blocks. Each row is a separate
// mean; the columns are sums of t, c, t^2, t c and c^2 over the blocks' totals
// t and counts c.
class BlockMeans {
 public:
  explicit BlockMeans(Index size) : sums_(Eigen::ArrayXXd::Zero(size, 5)) {}

  void add(const Eigen::ArrayXd& totals, const Eigen::ArrayXd& counts) {
    sums_.col(0) += totals;
    sums_.col(1) += counts;
    sums_.col(2) += totals * totals;
    sums_.col(3) += totals * counts;
    sums_.col(4) += counts * counts;
  }
  void merge(const BlockMeans& other) { sums_ += other.sums_; }

  Eigen::ArrayXd mean() const { return sums_.col(0) / sums_.col(1).max(1); }
  Eigen::ArrayXd variance() const {
    const Eigen::ArrayXd m = mean();
    return (sums_.col(2) - 2 * m * sums_.col(3) + m * m * sums_.col(4)) /
           sums_.col(1).max(1).square();
  }

 private:
  Eigen::ArrayXXd sums_;
};

struct Sums {
  explicit Sums(Index lags)
      : pairs(Vector::Zero(lags)), main(lags), near(lags), far(lags + 2) {}

  void add_near(const Simd& simd, const Chunk& x, const Chunk& y, Index rows) {
    const Index lags = pairs.size();
    const Index tail_column = y.diagonal.cols() - lags;
    for (Index i = 0; i < rows; ++i) {
      if (!x.own.has_point(i)) continue;
      for (Index h = 0; h < lags; ++h) {
        if (!y.own.has_point(i + h)) continue;
        const double a_low = x.diagonal(i, h);
        const double b_low = y.diagonal(i + h, tail_column + h);
        const double a = a_low + x.residuals[i];
        const double b = b_low + y.residuals[i + h];
        pairs[h] += 1;
        main.cross[h] += a * b;
        main.head[h] += a * a;
        main.tail[h] += b * b;
        near.cross[h] += a * b - a_low * b_low;
        near.head[h] += a * a - a_low * a_low + x.near.gaps[i];
        near.tail[h] += b * b - b_low * b_low + y.near.gaps[i + h];
      }
    }
    near.cross += band_gaps(simd, x.near, y.near, 0, rows, lags);
  }

  void add_far(const Simd& simd, const Bands& x, const Bands& y, Index rows) {
    const Index lags = pairs.size();
    Vector totals(lags + 2);
    Vector counts(lags + 2);
    for (Index first = 0; first < rows; first += kFarBlock) {
      const Index size = std::min(kFarBlock, rows - first);
      totals << band_gaps(simd, x, y, first, size, lags),
          x.gaps.segment(first, size).sum(), y.gaps.segment(first, size).sum();
      counts << band_dots(simd, x.weights, y.weights, first, size, lags),
          x.weights.middleRows(first, size).sum(),
          y.weights.middleRows(first, size).sum();
      far.add(totals, counts);
    }
  }

  DiagonalSums finish() const {
    const Index lags = pairs.size();
    const Eigen::ArrayXd entries =
        pairs.array() * (pairs.array() - kNearWidth).max(0);
    const auto scaled = [&](const Eigen::ArrayXd& values,
                            const Eigen::ArrayXd& scale) {
      GramSums result(lags);
      result.cross = values.head(lags) * scale;
      result.head = values[lags] * scale;
      result.tail = values[lags + 1] * scale;
      return result;
    };
    return {pairs, main, near, scaled(far.mean(), entries),
            scaled(far.variance(), entries.square())};
  }

  Vector pairs;
  GramSums main;
  GramSums near;
  BlockMeans far;  // each lag, then the head and the tail
};

}  // namespace

DiagonalSums diagonal_sums(const Context& context, const Side& head,
                           const Side& tail, LagRange lags,
                           const Matrix& head_means, const Matrix& tail_means,
                           bool with_far) {
  const Timeline timeline(head.series.runs(), lags.reach());
  const Index length = timeline.length();
  with_far = with_far && length >= kShortestForFar;
  const Index chunks =
      std::max<Index>(block_count(length, 4096), with_far ? 8 : 1);
  const Index rows = round_up(block_count(length, chunks), kDotRows);
  const bool shared = &head == &tail && lags.first == 0;
  // One chunk for both sides has the heads' means and then the tails'.
  Matrix both(head_means.rows(), shared ? 2 * lags.count : 0);
  if (shared) both << head_means, tail_means;

  std::vector<Sums> parts(kSlots, Sums(lags.count));
  std::vector<std::array<Chunk, 2>> scratch(context.threads());
  const auto add_chunk = [&](Index index, Index slot, int worker) {
    const Context inner = context.inner();
    const Index first = index * rows;
    const bool far = with_far && index % block_count(chunks, kFarChunks) == 0;
    // From a quarter to three quarters of the way round the series.
    const auto distance = static_cast<Index>((0.25 + scramble(index) / 2) *
                                             static_cast<double>(length));
    const Index partner =
        (first + distance) % std::max<Index>(length - rows, 1);
    Chunk& y = scratch[worker][0];
    Chunk& x = scratch[worker][shared ? 0 : 1];
    y.load(inner, tail, shared ? both : tail_means, timeline,
           first + lags.first, rows + round_up(lags.count, kDotLags), far,
           partner + lags.first);
    if (!shared) {
      x.load(inner, head, head_means, timeline, first, rows, far, partner);
    }
    parts[slot].add_near(context.simd(), x, y, rows);
    if (far) parts[slot].add_far(context.simd(), x.far, y.far, rows);
  };
  context
      .threaded_if(head.map.kernel().thread_safe() &&
                   tail.map.kernel().thread_safe())
      .for_each_in_slots(chunks, kSlots, add_chunk);
  for (Index slot = 1; slot < kSlots; ++slot) {
    parts[0].pairs += parts[slot].pairs;
    parts[0].main += parts[slot].main;
    parts[0].near += parts[slot].near;
    parts[0].far.merge(parts[slot].far);
  }
  return parts[0].finish();
}

}  // namespace kautocov
