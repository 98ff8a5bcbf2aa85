#include "sweep.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <vector>

#include "sweep_gram.h"

namespace kautocov {
namespace {

constexpr Index kStrip = SweepGram::kStrip;

// One side, with the sums that centring needs.
struct Margin {
  SweepGram gram;
  SweepGram::CoreSums core;
};

// The rows at each time, with stretches that are empty on both sides cut down
// to what keeps pairs from forming across them.
void lay_out(const Series& head, const Series& tail, Index reach,
             std::vector<Index>& heads, std::vector<Index>& tails) {
  const Timeline timeline(head.runs(), reach);
  constexpr Index kBlock = 4096;
  std::vector<Index> x;
  std::vector<Index> y;
  Index empty = reach;
  for (Index first = 0; first < timeline.length(); first += kBlock) {
    const Index count = std::min(kBlock, timeline.length() - first);
    timeline.points(head, first, count, x);
    timeline.points(tail, first, count, y);
    for (Index i = 0; i < count; ++i) {
      empty = x[i] == kNoRow && y[i] == kNoRow ? empty + 1 : 0;
      if (empty > reach) continue;
      heads.push_back(x[i]);
      tails.push_back(y[i]);
    }
  }
}

// The sum over s < t of K(s, t) L(s + h, t + h), and each side's core sums.
class Strips {
 public:
  Strips(Margin& head, Margin& tail, LagRange lags)
      : head_(head),
        tail_(tail),
        lags_(lags),
        same_(&head == &tail),
        shared_(same_ && lags.first == 0),
        padded_lags_(round_up(lags.count, kDotLags)) {}

  Vector run(const Context& context) const {
    // A task is a piece of a strip, so that it stays short on a long series.
    const Index length = head_.gram.length();
    const Index start = std::min<Index>(0, -lags_.last());
    const Index overhang = std::max<Index>(0, -lags_.first);
    std::vector<Piece> pieces;
    for (Index offset = 1; offset < length; offset += kStrip) {
      const Index end = length - offset + overhang;
      for (Index first = start; first < end; first += kPiece) {
        pieces.push_back({offset, first, std::min(first + kPiece, end)});
      }
    }
    std::vector<std::optional<Sums>> sums(kSlots);
    std::vector<Scratch> scratch(context.threads());
    context
        .threaded_if(head_.gram.thread_safe() && tail_.gram.thread_safe() &&
                     length > 300)
        .for_each_in_slots(
            static_cast<Index>(pieces.size()), kSlots,
            [&](Index piece, Index slot, int worker) {
              if (!sums[slot]) {
                sums[slot] = {
                    Vector::Zero(padded_lags_), head_.gram.zero_sums(),
                    same_ ? SweepGram::CoreSums{} : tail_.gram.zero_sums()};
              }
              add(context.simd(), pieces[piece], *sums[slot], scratch[worker]);
            });

    Vector products = Vector::Zero(lags_.count);
    const auto merge = [](Margin& margin, const SweepGram::CoreSums& part) {
      margin.core.rows += part.rows;
      margin.core.squares += part.squares;
    };
    for (const std::optional<Sums>& part : sums) {
      if (!part) continue;
      products += part->products.head(lags_.count);
      merge(head_, part->head);
      if (!same_) merge(tail_, part->tail);
    }
    return products;
  }

 private:
  static constexpr Index kSlab = 128;
  static constexpr Index kPiece = 64 * kSlab;

  struct Piece {
    Index offset;
    Index first;
    Index end;
  };
  struct Sums {
    Vector products;
    SweepGram::CoreSums head;
    SweepGram::CoreSums tail;
  };
  struct Scratch {
    RowMatrix head;
    RowMatrix tail;
    RowMatrix head_tile;
    RowMatrix tail_tile;
  };

  // The tail window runs `ahead` rows past the slab, and those rows are kept
  // for the next. A piece sums the rows that it sees last.
  void add(const Simd& simd, Piece piece, Sums& sums, Scratch& scratch) const {
    const Index ahead = padded_lags_;
    scratch.head.resize(shared_ ? 0 : kSlab, kStrip);
    scratch.tail.resize(kSlab + ahead, kStrip);
    double* window = scratch.tail.data();
    SweepGram::CoreSums* tail_sums =
        shared_ ? &sums.head : (same_ ? nullptr : &sums.tail);
    const bool opens = piece.first <= std::min<Index>(0, -lags_.last());
    tail_.gram.fill_strip(simd, piece.offset, piece.first + lags_.first, ahead,
                          window, scratch.tail_tile,
                          opens ? tail_sums : nullptr);
    for (Index first = piece.first; first < piece.end; first += kSlab) {
      const Index rows = std::min(kSlab, round_up(piece.end - first, kDotRows));
      tail_.gram.fill_strip(simd, piece.offset, first + lags_.first + ahead,
                            rows, window + ahead * kStrip, scratch.tail_tile,
                            tail_sums);
      if (!shared_) {
        head_.gram.fill_strip(simd, piece.offset, first, rows,
                              scratch.head.data(), scratch.head_tile,
                              &sums.head);
      }
      simd.lagged_dots(shared_ ? window : scratch.head.data(), window, rows,
                       kStrip, padded_lags_, sums.products.data());
      std::memmove(window, window + rows * kStrip,
                   sizeof(double) * ahead * kStrip);
    }
  }

  Margin& head_;
  Margin& tail_;
  LagRange lags_;
  bool same_;
  bool shared_;
  Index padded_lags_;
};

// For each lag, the sums over the points of one side that are part of a pair.
class PairedSums {
 public:
  // The partner of time t is `partner` at t + direction * lag.
  PairedSums(const Margin& margin, const SweepGram& partner, LagRange lags,
             Index direction)
      : margin_(margin), partner_(partner), lags_(lags), direction_(direction) {
    const SweepGram& gram = margin.gram;
    for (Index time = 0; time < gram.length(); ++time) {
      if (gram.valid(time) == 0 || gram.core(time)) continue;
      if (others_.empty() || static_cast<Index>(others_.back().size()) == 256) {
        others_.emplace_back();
      }
      others_.back().push_back(time);
    }
    for (const std::vector<Index>& times : others_) {
      RowMatrix& mask = masks_.emplace_back(times.size(), lags.count);
      for (Index i = 0; i < mask.rows(); ++i) {
        for (Index h = 0; h < lags.count; ++h) mask(i, h) = paired(times[i], h);
      }
    }
  }

  double paired(Index time, Index h) const {
    return margin_.gram.valid(time) *
           partner_.valid(time + direction_ * (lags_.first + h));
  }

  // Row sums of K at `count` times from `first`, by lag. Unless `squares` is
  // null, the times' share of the sum of K^2 outside the core is added to it.
  RowMatrix row_sums(const Simd& simd, Index first, Index count,
                     Vector* squares) const {
    const SweepGram& gram = margin_.gram;
    RowMatrix result = RowMatrix::Zero(count, lags_.count);
    const Index begin = std::clamp<Index>(0, first, first + count);
    const Index size = std::clamp(gram.length(), begin, first + count) - begin;
    if (size == 0) return result;
    auto sums = result.middleRows(begin - first, size);
    RowMatrix squared = RowMatrix::Zero(size, lags_.count);
    RowMatrix columns;
    for (std::size_t block = 0; block < others_.size(); ++block) {
      gram.fill_columns(simd, begin, size, others_[block], columns);
      simd.product(update_of(columns, masks_[block], sums));
      if (squares == nullptr) continue;
      columns = columns.cwiseAbs2();
      simd.product(update_of(columns, masks_[block], squared));
    }
    for (Index i = 0; i < size; ++i) {
      const Index time = begin + i;
      const bool core = gram.core(time);
      sums.row(i).array() +=
          margin_.core.rows[time] + (core ? gram.diagonal(time) : 0);
      if (squares == nullptr) continue;
      // By symmetry a core row also stands for its column.
      const double own = core ? gram.diagonal(time) * gram.diagonal(time) : 0;
      for (Index h = 0; h < lags_.count; ++h) {
        (*squares)[h] +=
            core ? own + 2 * squared(i, h) : paired(time, h) * squared(i, h);
      }
    }
    return result;
  }

 private:
  const Margin& margin_;
  const SweepGram& partner_;
  LagRange lags_;
  Index direction_;
  std::vector<std::vector<Index>> others_;
  std::vector<RowMatrix> masks_;
};

Centring sum_centring(const Context& context, const Margin& head,
                      const Margin& tail, LagRange lags) {
  constexpr Index kBlock = 512;
  const PairedSums heads(head, tail.gram, lags, 1);
  const PairedSums tails(tail, head.gram, lags, -1);
  // Blocks start early enough for their tail rows to reach the first time.
  const Index start = std::min<Index>(0, -lags.first);
  const Index end = head.gram.length() + std::max<Index>(0, -lags.first);
  std::vector<Centring> parts(kSlots, Centring(lags.count));
  const auto add_block = [&](Index block, Index slot, int) {
    Centring& sums = parts[slot];
    const Index first = start + block * kBlock;
    const Index count = std::min(kBlock, end - first);
    const Simd& simd = context.simd();
    const RowMatrix a = heads.row_sums(simd, first, count, &sums.head_squares);
    RowMatrix b(count + lags.count - 1, lags.count);
    b.topRows(count) =
        tails.row_sums(simd, first + lags.first, count, &sums.tail_squares);
    b.bottomRows(lags.count - 1) = tails.row_sums(
        simd, first + lags.first + count, lags.count - 1, nullptr);
    for (Index h = 0; h < lags.count; ++h) {
      PairMatrix sum = PairMatrix::Zero();
      for (Index i = 0; i < count; ++i) {
        if (heads.paired(first + i, h) == 0) continue;
        PairVector v;
        v << 1, a(i, h), b(i + h, h), head.gram.diagonal(first + i),
            tail.gram.diagonal(first + i + lags.first + h);
        sum.noalias() += v * v.transpose();
      }
      sums.pairs[h] += sum;
    }
  };
  context.threaded_if(head.gram.thread_safe() && tail.gram.thread_safe())
      .for_each_in_slots(block_count(end - start, kBlock), kSlots, add_block);

  Centring total(lags.count);
  total.head_squares.setConstant(head.core.squares);
  total.tail_squares.setConstant(tail.core.squares);
  for (const Centring& part : parts) {
    for (Index h = 0; h < lags.count; ++h) total.pairs[h] += part.pairs[h];
    total.head_squares += part.head_squares;
    total.tail_squares += part.tail_squares;
  }
  return total;
}

}  // namespace

SweepResult sweep(const Context& context, const SweepSide& head_side,
                  const SweepSide& tail_side, LagRange lags) {
  std::vector<Index> heads;
  std::vector<Index> tails;
  lay_out(head_side.series, tail_side.series, lags.reach(), heads, tails);
  Margin head{{context.simd(), head_side, heads}, {}};
  std::optional<Margin> other;
  if (&head_side != &tail_side) {
    other.emplace(Margin{{context.simd(), tail_side, tails}, {}});
  }
  Margin& tail = other ? *other : head;
  head.core = head.gram.zero_sums();
  tail.core = tail.gram.zero_sums();
  double others = 0;
  for (Index time = 0; time < head.gram.length(); ++time) {
    for (Index lag = lags.first; lag <= lags.last(); ++lag) {
      if (tail.gram.valid(time + lag) == 0) head.gram.leave_core(time);
      if (head.gram.valid(time - lag) == 0) tail.gram.leave_core(time);
    }
    if (!head.gram.core(time)) others += head.gram.valid(time);
  }
  // A point outside the core costs about six times as much as one in it.
  const auto length = static_cast<double>(head.gram.length());
  const double share = length / (length + 6 * others);
  const Vector products = Strips(head, tail, lags).run(context.span(0, share));
  return centre(products,
                sum_centring(context.span(share, 1 - share), head, tail, lags));
}

}  // namespace kautocov
