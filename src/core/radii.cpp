#include "radii.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace kautocov {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kHalfPi = 1.5707963267948966;
// Krivine's bound on Grothendieck's constant, rounded up.
constexpr double kGrothendieck = 1.7823;

// At least the number of couples within a run that are at most `distance`
// apart. Closing the gaps only brings terms nearer.
double couples_within(const Design& design, double distance) {
  if (distance <= static_cast<double>(design.near.size())) {
    return design.near[static_cast<std::size_t>(distance) - 1];
  }
  double total = 0;
  for (std::size_t i = 0; i < design.sizes.size(); ++i) {
    const double most = std::min(distance, design.sizes[i] - 1);
    total += design.repeats[i] * most * (design.sizes[i] - (most + 1) / 2);
  }
  return total;
}

}  // namespace

std::size_t MixingSteps::find(double distance) const {
  const auto after = std::upper_bound(
      steps.begin() + 1, steps.end(), distance,
      [](double value, const Step& step) { return value < step.start; });
  return after - steps.begin() - 1;
}

MomentBounds moment_bounds(const MixingSteps& mixing, const TermBounds& terms,
                           const Design& design) {
  const double n = std::inner_product(design.sizes.begin(), design.sizes.end(),
                                      design.repeats.begin(), 0.0);
  const double longest =
      *std::max_element(design.sizes.begin(), design.sizes.end());
  const double last =
      std::max(longest - 1, static_cast<double>(design.near.size()) + 1);
  const double v = terms.trace;
  const double h = std::min(terms.hs, v);
  const double r2 = terms.norm * terms.norm;
  const double d2 = terms.diameter * terms.diameter;
  const double cross =
      2 * std::sqrt(kGrothendieck) * terms.norm * terms.diameter;
  double traces = 0;
  double alphas = 0;
  double norms = 0;
  double remainders = 0;
  double rhos = 0;
  double counted = 0;
  const std::vector<MixingSteps::Step>& steps = mixing.steps;
  for (std::size_t i = 0; i < steps.size() && steps[i].start <= last; ++i) {
    const auto [start, a, b, r] = steps[i];
    const double end =
        i + 1 < steps.size() ? std::min(steps[i + 1].start - 1, last) : last;
    const double g1 =
        std::min({v * r, terms.range * b, 4 * kGrothendieck * r2 * a});
    // The bounds fall with distance, so counting couples too early is safe.
    const double couples = couples_within(design, end);
    const double weight = (couples - counted) / n;
    counted = couples;
    traces += weight * g1;
    alphas += weight * a;
    norms += weight * std::min({h * r, terms.diameter2 * b, cross * a});

    const double length = std::min(end, longest - 1) - start + 1;
    if (length <= 0) continue;
    const double middle = start + (length - 1) / 2;
    const double e =
        d2 * std::min({v * r, 2 * d2 * b, 4 * kGrothendieck * d2 * a}) + v * g1;
    // The sum of 72 m^2 + 6 over the step.
    remainders += length * (72 * middle * middle + 6 * length * length) * e;
    rhos += length * r;
  }
  const double diagonal = d2 * v + v * v;
  const double chain =
      mixing.markov ? 3 * std::pow(1 + 2 * rhos, 3) * diagonal : kInfinity;
  return {std::min(v + 2 * traces, kHalfPi * r2 * (1 + 8 * alphas)),
          h + 2 * norms, std::min(diagonal + remainders, chain)};
}

std::vector<double> count_couples(const std::vector<double>& times,
                                  std::size_t reach) {
  std::vector<double> counts(reach);
  for (std::size_t i = 0; i < times.size(); ++i) {
    const double limit = times[i] + static_cast<double>(reach);
    for (std::size_t j = i + 1; j < times.size() && times[j] <= limit; ++j) {
      ++counts[static_cast<std::ptrdiff_t>(times[j] - times[i]) - 1];
    }
  }
  std::partial_sum(counts.begin(), counts.end(), counts.begin());
  return counts;
}

Blocking::Blocking(const MixingSteps& mixing, const TermBounds& terms, double n)
    : mixing_(mixing), terms_(terms), n_(n), mass_{0}, moment_{0} {
  for (std::size_t i = 0; i + 1 < mixing.steps.size(); ++i) {
    const double start = mixing.steps[i].start;
    const double length = mixing.steps[i + 1].start - start;
    const double mass = length * covariance(i);
    mass_.push_back(mass_.back() + mass);
    moment_.push_back(moment_.back() + mass * (start + (length - 1) / 2));
  }
  double length = 1;
  while (length <= n) {
    grid_.push_back(block(length));
    length = std::max(length + 1, std::floor(1.3 * length));
  }
}

double Blocking::covariance(std::size_t step) const {
  return std::min(terms_.trace, terms_.range * mixing_.steps[step].beta);
}

Blocking::Block Blocking::block(double length) const {
  const std::size_t step = mixing_.find(length);
  const double rest = length - mixing_.steps[step].start;
  const double pairs = length * mass_[step] - moment_[step] +
                       covariance(step) * rest * (rest + 1) / 2;
  return {length, length * terms_.trace + 2 * pairs,
          mixing_.at(length + 1).beta};
}

double Blocking::hoeffding(double p) const {
  const auto factor = [&](double left) {
    return std::sqrt(terms_.trace) +
           terms_.diameter * std::sqrt(-std::log(left) / 2);
  };
  const double least = factor(p);
  double best = kInfinity;
  for (const MixingSteps::Step& step : mixing_.steps) {
    const double left = p - (n_ - step.start) * step.beta;
    if (left <= 0) continue;
    const double scale = std::sqrt(step.start / n_);
    if (step.start > n_ || scale * least >= best) break;
    best = std::min(best, scale * factor(left));
  }
  return best;
}

double Blocking::bernstein(const Block& big, const Block& small,
                           double p) const {
  const double count = std::ceil(n_ / (big.length + small.length));
  const double left = p - (count - 1) * (big.beta + small.beta);
  if (left <= 0) return kInfinity;
  const double level = std::log(2 / left);
  const auto part = [&](const Block& block) {
    const double linear = block.length * terms_.diameter * level / 3;
    return linear +
           std::sqrt(linear * linear + 2 * count * block.variance * level);
  };
  return (part(big) + part(small)) / n_;
}

// A coarse grid, and then ever finer ones around the best lengths so far.
double Blocking::bernstein(double p) const {
  double best = kInfinity;
  double best_big = 0;
  double best_small = 0;
  const auto search = [&](const std::vector<Block>& bigs,
                          const std::vector<Block>& smalls) {
    for (const Block& big : bigs) {
      for (const Block& small : smalls) {
        if (small.length > big.length) break;
        const double radius = bernstein(big, small, p);
        if (radius < best) {
          best = radius;
          best_big = big.length;
          best_small = small.length;
        }
      }
    }
  };
  const auto around = [&](double length, double share) {
    const double stride = std::max(1.0, std::round(share * length));
    std::vector<Block> blocks;
    for (int i = -8; i <= 8; ++i) {
      if (length + i * stride >= 1)
        blocks.push_back(block(length + i * stride));
    }
    return blocks;
  };
  search(grid_, grid_);
  if (best == kInfinity) return best;
  for (const double share : {0.05, 0.01, 0.002}) {
    search(around(best_big, share), around(best_small, share));
  }
  return best;
}

}  // namespace kautocov
