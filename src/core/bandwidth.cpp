#include "bandwidth.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>

namespace kautocov {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kSkip = std::numeric_limits<double>::quiet_NaN();
constexpr Index kBlock = 16384;

// Writes the values of `count` rows from `first` on; kSkip leaves a row out.
using Values = std::function<void(Index first, Index count, double* out)>;

struct Bracket {
  double lower = -kInfinity;
  double upper = kInfinity;
};

// Two values from a sample that almost surely enclose the quantile.
Bracket guess_bracket(const Values& values, Index rows, double share) {
  constexpr Index kSample = 4096;
  if (rows <= kBlock) return {};
  std::vector<double> sample;
  for (Index i = 0; i < kSample; ++i) {
    double value = 0;
    values(static_cast<Index>(scramble(i) * static_cast<double>(rows)), 1,
           &value);
    if (!std::isnan(value)) sample.push_back(value);
  }
  const auto size = static_cast<double>(sample.size());
  const auto at = [&](double rank, double otherwise) {
    if (rank < 0 || rank >= size) return otherwise;
    const auto place = sample.begin() + static_cast<Index>(rank);
    std::nth_element(sample.begin(), place, sample.end());
    return *place;
  };
  return {at(share * size - 2 * std::sqrt(size), -kInfinity),
          at(share * size + 2 * std::sqrt(size), kInfinity)};
}

// What one pass learns about the values and a bracket.
struct Census {
  Index total = 0;
  Index below = 0;
  Index up_to_lower = 0;
  Index up_to_upper = 0;
  std::vector<double> inside;  // strictly, so that ties are only counted
};

Census take_census(const Context& context, const Values& values, Index rows,
                   Bracket bracket) {
  std::vector<Census> parts(block_count(rows, kBlock));
  context.for_each(static_cast<Index>(parts.size()), [&](Index block) {
    std::vector<double> buffer(std::min(kBlock, rows - block * kBlock));
    values(block * kBlock, static_cast<Index>(buffer.size()), buffer.data());
    Census part;
    Index kept = 0;
    for (const double value : buffer) {
      part.total += static_cast<Index>(!std::isnan(value));
      part.below += static_cast<Index>(value < bracket.lower);
      part.up_to_lower += static_cast<Index>(value <= bracket.lower);
      part.up_to_upper += static_cast<Index>(value <= bracket.upper);
      buffer[kept] = value;
      kept += static_cast<Index>(value > bracket.lower) &
              static_cast<Index>(value < bracket.upper);
    }
    part.inside.assign(buffer.begin(), buffer.begin() + kept);
    parts[block] = std::move(part);
  });
  Census all;
  for (const Census& part : parts) {
    all.total += part.total;
    all.below += part.below;
    all.up_to_lower += part.up_to_lower;
    all.up_to_upper += part.up_to_upper;
    all.inside.insert(all.inside.end(), part.inside.begin(), part.inside.end());
  }
  return all;
}

// The midpoint of the order statistics around a quantile; kSkip if no values.
double quantile(const Context& context, const Values& values, Index rows,
                double share) {
  for (Bracket bracket = guess_bracket(values, rows, share);; bracket = {}) {
    Census census = take_census(context, values, rows, bracket);
    if (census.total == 0) return kSkip;
    const double rank = share * static_cast<double>(census.total - 1);
    const auto low = static_cast<Index>(std::floor(rank));
    const auto high = static_cast<Index>(std::ceil(rank));
    if (low < census.below || high >= census.up_to_upper) continue;
    const auto at = [&](Index order) {
      const Index place = order - census.up_to_lower;
      if (place < 0) return bracket.lower;
      if (place >= static_cast<Index>(census.inside.size())) {
        return bracket.upper;
      }
      std::nth_element(census.inside.begin(), census.inside.begin() + place,
                       census.inside.end());
      return census.inside[place];
    };
    const double lower = at(low);
    return high == low ? lower : lower / 2 + at(high) / 2;
  }
}

// Deviations up to `noise` count as ties.
struct Spread {
  double center;
  double scale;
  double noise;
};

Spread column_spread(const Context& context, const Series& series, Index j) {
  const double* x = series.column(j);
  Spread spread{0, 0, 0};
  const Values plain = [&](Index first, Index count, double* out) {
    for (Index i = 0; i < count; ++i) {
      out[i] = series.observed(first + i) ? x[first + i] : kSkip;
    }
  };
  const Values deviations = [&](Index first, Index count, double* out) {
    const Spread at = spread;
    for (Index i = 0; i < count; ++i) {
      const double deviation = std::abs(x[first + i] - at.center);
      const bool counts = series.observed(first + i) && deviation > at.noise;
      out[i] = counts ? deviation : kSkip;
    }
  };
  spread.center = quantile(context, plain, series.rows(), 0.5);
  spread.scale = quantile(context, deviations, series.rows(), 0.5);

  // Ties that differ by round-off must not set the scale. They show as a gap of
  // many orders of magnitude below the larger deviations.
  constexpr double kRoundOff = 1e-10;
  const std::vector<Index> probes = series.spread_rows(256);
  const bool suspect = std::any_of(probes.begin(), probes.end(), [&](Index t) {
    return kRoundOff * std::abs(x[t] - spread.center) > spread.scale;
  });
  if (suspect) {
    spread.noise =
        kRoundOff * quantile(context, deviations, series.rows(), 0.9);
    if (spread.noise < spread.scale) {
      spread.noise = 0;
    } else {
      spread.scale = quantile(context, deviations, series.rows(), 0.5);
    }
  }
  if (std::isnan(spread.scale)) spread.scale = kInfinity;
  return spread;
}

double median_length(const Context& context, const Series& series,
                     const std::vector<int>& columns,
                     const std::vector<Spread>& spreads) {
  const Values lengths = [&](Index first, Index count, double* out) {
    std::fill_n(out, count, 0);
    for (std::size_t c = 0; c < columns.size(); ++c) {
      const Spread spread = spreads[c];
      const double* x = series.column(columns[c]);
      for (Index delay = 0; delay < series.delays(); ++delay) {
        for (Index i = std::max<Index>(delay - first, 0); i < count; ++i) {
          const double gap = std::abs(x[first + i - delay] - spread.center);
          const double scaled = gap > spread.noise ? gap / spread.scale : 0;
          out[i] += scaled * scaled;
        }
      }
    }
    for (Index i = 0; i < count; ++i) {
      const bool counts = series.has_point(first + i) && out[i] > 0;
      out[i] = counts ? std::sqrt(out[i]) : kSkip;
    }
  };
  const double length = quantile(context, lengths, series.rows(), 0.5);
  return std::isnan(length) ? 1 : length;
}

}  // namespace

MedianRule median_rule(const Context& context, const Series& series,
                       const std::vector<int>& columns) {
  const auto count = static_cast<Index>(columns.size());
  std::vector<Spread> spreads(count);
  // Many columns are shared among the threads; a few share each of their
  // passes.
  const bool wide = count >= 8 && series.rows() * count > kBlock;
  const Context within = wide ? context.inner() : context;
  context.threaded_if(wide).for_each(count, [&](Index c) {
    spreads[c] = column_spread(within, series, columns[c]);
  });
  const double length = count * series.delays() == 1
                            ? 1
                            : median_length(context, series, columns, spreads);
  MedianRule rule{Vector(count), Vector(count)};
  for (Index c = 0; c < count; ++c) {
    rule.center[c] = spreads[c].center;
    rule.bandwidth[c] = std::sqrt(2.0) * length * spreads[c].scale;
  }
  return rule;
}

}  // namespace kautocov
