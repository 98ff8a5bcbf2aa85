#include "moments.h"

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <utility>

#include "lagged_products.h"

namespace kautocov {
namespace {

// Lags further apart than this are summed in separate passes.
constexpr Index kMaxSpan = 256;

// Features are shifted to a typical value before they are multiplied, or a
// large offset would cancel every digit.
struct Reference {
  Vector center;
  double outlier;  // a squared distance from `center`
};

double upper_median(std::vector<double> values) {
  if (values.empty()) return 0;
  const auto middle = values.begin() + static_cast<Index>(values.size() / 2);
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

Reference choose_reference(const Simd& simd, const Side& side) {
  FeatureScratch sample;
  sample.rows = side.series.spread_rows(33);
  side.map.apply(simd, side.series, sample);
  const Matrix features = sample.features.leftCols(side.map.rank());
  Vector center = Vector::Zero(side.map.rank());
  if (!features.allFinite()) return {center, 0};
  for (Index j = 0; j < center.size(); ++j) {
    const double* column = features.data() + j * features.rows();
    center[j] = upper_median({column, column + features.rows()});
  }
  std::vector<double> distances;
  for (Index i = 0; i < features.rows(); ++i) {
    const double distance =
        (features.row(i).transpose() - center).squaredNorm();
    if (distance > 0) distances.push_back(distance);
  }
  return {center, 1e4 * upper_median(distances)};
}

struct Sides {
  const Side& head;
  const Side& tail;
  Reference head_reference;
  Reference tail_reference;
  Timeline timeline;
};

// One pass, for lags that lie close together and heads at times [begin, end).
//
// A chunk owns the head rows of its own times, and the tail rows `offset_`
// later. If both sides are one and the lags are short, a single window of
// features and a single set of marginal sums serve both.
class Pass {
 public:
  Pass(const Sides& sides, std::vector<Index> lags, Index begin, Index end)
      : sides_(sides),
        lags_(std::move(lags)),
        count_(static_cast<Index>(lags_.size())),
        shared_(&sides.head == &sides.tail && lags_.front() >= 0 &&
                lags_.back() <= kMaxSpan),
        // A covariance at lag 0 is already among the marginals.
        skipped_(shared_ && lags_.front() == 0 ? 1 : 0),
        offset_(shared_ ? 0 : lags_.front()),
        reach_(lags_.back() - offset_),
        begin_(begin),
        end_(end),
        plan_(shifts(), sides.head.map.rank(), sides.tail.map.rank(),
              end + reach_ - begin) {}

  void run(const Context& context, Moments& result) const {
    const Index chunks = block_count(end_ + reach_ - begin_, plan_.chunk());
    const Index slots = slot_count(chunks);
    const bool safe = sides_.head.map.kernel().thread_safe() &&
                      sides_.tail.map.kernel().thread_safe();
    std::vector<std::optional<Sums>> sums(slots);
    std::vector<Scratch> scratch(context.threads());
    // Small sums are kept once per slot, and threads take whole chunks. Large
    // ones are kept once, and threads share the loops within a chunk.
    context.threaded_if(safe).for_each_in_slots(
        chunks, slots, [&](Index chunk, Index slot, int worker) {
          if (!sums[slot]) sums[slot] = zero_sums();
          const Context within =
              slots > 1 ? context.inner() : context.stage(chunk, chunks);
          add_chunk(within.threaded_if(large()), begin_ + chunk * plan_.chunk(),
                    *sums[slot], scratch[worker]);
        });
    scratch.clear();
    Sums total = sums[0] ? std::move(*sums[0]) : zero_sums();
    for (Index slot = 1; slot < slots; ++slot) total.merge(*sums[slot]);
    finish(context.stage(chunks, chunks + 1).threaded_if(large()), total,
           result);
  }

 private:
  struct Sums {
    RowMatrix products;
    MarginalSums head;  // if shared, the tail's subsets follow the head's
    MarginalSums tail;
    double head_peak = 0;
    double tail_peak = 0;

    void merge(const Sums& other) {
      products += other.products;
      head.merge(other.head);
      tail.merge(other.tail);
      head_peak = std::max(head_peak, other.head_peak);
      tail_peak = std::max(tail_peak, other.tail_peak);
    }
  };

  struct Scratch {
    FeatureWindow head;
    FeatureWindow tail;
    ProductScratch products;
    RowMatrix clipped;
    std::vector<Index> heads;  // from reach_ before the chunk
    std::vector<Index> tails;  // to reach_ after it
  };

  std::vector<Index> shifts() const {
    std::vector<Index> result(lags_.begin() + skipped_, lags_.end());
    for (Index& shift : result) shift -= offset_;
    return result;
  }

  Index rank() const {
    return std::max(sides_.head.map.rank(), sides_.tail.map.rank());
  }

  // Whether a chunk is worth waking the threads for.
  bool large() const { return rank() * rank() * plan_.chunk() >= 1 << 19; }

  Index slot_count(Index chunks) const {
    constexpr Index kBudget = Index{4} << 20;  // 32 MiB of sums
    const Index size = plan_.sum_count() + (2 * count_ + 1) * rank() * rank();
    const Index affordable = kBudget / std::max<Index>(size, 1);
    for (const Index slots : {16, 8, 4, 2}) {
      if (slots <= affordable && (slots >= 8 || !large()) &&
          slots * (plan_.spectral() ? 4 : 1) <= chunks) {
        return slots;
      }
    }
    return 1;
  }

  Sums zero_sums() const {
    return {plan_.zero_sums(),
            {sides_.head.map.rank(), shared_ ? 2 * count_ : count_,
             sides_.head_reference.outlier},
            {shared_ ? 0 : sides_.tail.map.rank(), shared_ ? 0 : count_,
             sides_.tail_reference.outlier}};
  }

  // For each lag, which head rows have a partner; then which tail rows.
  MarginalSums::Membership membership(const Scratch& scratch) const {
    const Index rows = plan_.chunk();
    const auto flags = [](const std::vector<Index>& points) {
      MarginalSums::Membership result(points.size(), 1);
      for (Index i = 0; i < result.size(); ++i) {
        result(i) = static_cast<std::uint8_t>(points[i] != kNoRow);
      }
      return result;
    };
    const MarginalSums::Membership heads = flags(scratch.heads);
    const MarginalSums::Membership tails = flags(scratch.tails);
    MarginalSums::Membership members(rows, 2 * count_);
    const auto both = [&](Index head, Index tail) {
      return heads.middleRows(head, rows)
          .cwiseProduct(tails.middleRows(tail, rows));
    };
    for (Index h = 0; h < count_; ++h) {
      const Index shift = lags_[h] - offset_;
      members.col(h) = both(reach_, shift);
      members.col(count_ + h) = both(reach_ - shift, 0);
    }
    return members;
  }

  void add_chunk(const Context& context, Index first, Sums& sums,
                 Scratch& scratch) const {
    const Index rows = plan_.chunk();
    const Index length = rows + reach_;
    const Timeline& timeline = sides_.timeline;
    const Index heads = timeline.points(sides_.head.series, first - reach_,
                                        length, scratch.heads);
    const Index tails = timeline.points(sides_.tail.series, first + offset_,
                                        length, scratch.tails);
    if (heads == 0 || tails == 0) return;
    const Index before = std::clamp<Index>(begin_ - first + reach_, 0, length);
    const Index inside = std::clamp<Index>(end_ - first + reach_, 0, length);
    std::fill(scratch.heads.begin(), scratch.heads.begin() + before, kNoRow);
    std::fill(scratch.heads.begin() + inside, scratch.heads.end(), kNoRow);
    const bool unbroken =
        heads == length && tails == length && before == 0 && inside == length;
    const MarginalSums::Membership members =
        unbroken ? MarginalSums::Membership() : membership(scratch);

    FeatureWindow& head = shared_ ? scratch.tail : scratch.head;
    scratch.tail.load(context, sides_.tail, sides_.tail_reference.center,
                      timeline, first + offset_, length);
    if (shared_) {
      sums.head.add(context, head, 0, rows, members);
    } else {
      head.load(context, sides_.head, sides_.head_reference.center, timeline,
                first, rows);
      const Index half = members.cols() / 2;
      sums.head.add(context, head, 0, rows, members.leftCols(half));
      sums.tail.add(context, scratch.tail, 0, rows, members.rightCols(half));
    }
    sums.head_peak = std::max(sums.head_peak, head.peak());
    sums.tail_peak = std::max(sums.tail_peak, scratch.tail.peak());

    const RowMatrix* head_rows = &head.values();
    if (inside < length) {
      const Index kept = std::max<Index>(inside - reach_, 0);
      scratch.clipped.setZero(rows, head.values().cols());
      scratch.clipped.topRows(kept) = head.values().topRows(kept);
      head_rows = &scratch.clipped;
    }
    plan_.add(context, {head_rows->data(), head_rows->cols()},
              {scratch.tail.values().data(), scratch.tail.values().cols()},
              sums.products, scratch.products);
  }

  void finish(const Context& context, Sums& sums, Moments& result) const {
    std::vector<RowMatrix> products = plan_.finish(context, sums.products);
    sums.products.resize(0, 0);
    const auto done = static_cast<Index>(result.lags.size());
    result.lags.resize(done + count_);
    context.for_each(count_, [&](Index h) {
      LagMoments& out = result.lags[done + h];
      out.head = sums.head.finish(h);
      out.tail = shared_ ? sums.head.finish(count_ + h) : sums.tail.finish(h);
      if (h < skipped_) {
        out.cross = out.head.covariance;
      } else {
        out.cross = std::move(products[h - skipped_]);
        out.cross /= std::max(out.head.count, 1.0);
        out.cross.noalias() -= out.head.mean * out.tail.mean.transpose();
        if (out.head.constant || out.tail.constant) out.cross.setZero();
      }
      out.head.mean += sides_.head_reference.center;
      out.tail.mean += sides_.tail_reference.center;
    });
    result.head_peak = std::max(result.head_peak, sums.head_peak);
    result.tail_peak = std::max(result.tail_peak, sums.tail_peak);
  }

  const Sides& sides_;
  std::vector<Index> lags_;
  Index count_;
  bool shared_;
  Index skipped_;
  Index offset_;
  Index reach_;
  Index begin_;
  Index end_;
  ProductPlan plan_;
};

std::vector<std::vector<Index>> group_lags(const std::vector<Index>& lags) {
  std::vector<std::vector<Index>> groups;
  for (const Index lag : lags) {
    if (groups.empty() || lag - groups.back().front() > kMaxSpan) {
      groups.emplace_back();
    }
    groups.back().push_back(lag);
  }
  return groups;
}

}  // namespace

std::vector<Moments> lagged_moments(const Context& context, const Side& head,
                                    const Side& tail,
                                    const std::vector<Index>& lags,
                                    const std::vector<Index>& breaks) {
  const Reference reference = choose_reference(context.simd(), head);
  const Sides sides{
      head, tail, reference,
      &head == &tail ? reference : choose_reference(context.simd(), tail),
      Timeline(head.series.runs(),
               std::max(std::abs(lags.front()), std::abs(lags.back())))};
  const std::vector<std::vector<Index>> groups = group_lags(lags);
  const auto parts = static_cast<Index>(breaks.size()) - 1;
  const auto passes = static_cast<Index>(groups.size());
  const auto time_of = [&](Index row) {
    return std::min(sides.timeline.time_of(row), sides.timeline.length());
  };
  // Many short parts are shared among the threads; a few share each pass.
  const Index rank = std::max(head.map.rank(), tail.map.rank());
  const bool many =
      parts >= 8 && head.map.kernel().thread_safe() &&
      tail.map.kernel().thread_safe() &&
      head.series.rows() / parts * (rank + 16) * (rank + 16) * passes < 1 << 28;
  std::vector<Moments> result(parts);
  context.threaded_if(many).for_each(parts, [&](Index part) {
    const Context within = many ? context.inner() : context.stage(part, parts);
    for (Index group = 0; group < passes; ++group) {
      Pass(sides, groups[group], time_of(breaks[part]),
           time_of(breaks[part + 1]))
          .run(within.stage(group, passes), result[part]);
    }
  });
  return result;
}

}  // namespace kautocov
