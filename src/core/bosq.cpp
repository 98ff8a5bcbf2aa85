#include "bosq.h"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <limits>

namespace kautocov {
namespace {

using Cut = BosqChoices::Cut;
using Split = BosqChoices::Split;

BosqBound evaluate(const Cut& cut, const Split& split, double delta,
                   double radius) {
  const double share = (1 - delta) * radius * radius / cut.nu;
  return {
      cut.nu,
      split.q,
      delta,
      4 * cut.nu * std::exp(-share * split.q / 32),
      22 * cut.nu * split.q * std::sqrt(1 + 8 / std::sqrt(share)) * split.alpha,
      cut.tail > 0 ? cut.tail / (delta * radius * radius) : 0};
}

// Golden sections: all three terms are convex in delta.
BosqBound best_delta(const Cut& cut, const Split& split, double radius) {
  constexpr double kGolden = 0.6180339887498949;
  double low = 0;
  double high = 1;
  BosqBound left = evaluate(cut, split, 1 - kGolden, radius);
  BosqBound right = evaluate(cut, split, kGolden, radius);
  for (int i = 0; i < 18; ++i) {
    if (left.total() <= right.total()) {
      high = right.delta;
      right = left;
      left = evaluate(cut, split, high - kGolden * (high - low), radius);
    } else {
      low = left.delta;
      left = right;
      right = evaluate(cut, split, low + kGolden * (high - low), radius);
    }
  }
  return left.total() <= right.total() ? left : right;
}

// Visits the choices that may bring the bound at `radius` under `p`. The
// visitor may lower either. Coarse rounds come first, so that few choices
// survive the last.
template <typename Visit>
void search(const BosqChoices& choices, const double& radius, const double& p,
            Visit visit) {
  for (const std::size_t stride : {64, 16, 4, 1}) {
    for (std::size_t i = 0; i < choices.cuts.size(); i += stride) {
      const Cut& cut = choices.cuts[i];
      for (std::size_t j = 0; j < choices.splits.size(); j += stride) {
        const Split& split = choices.splits[j];
        if (22 * cut.nu * split.q * split.alpha > p) continue;
        // The last term rules out any smaller delta.
        const double delta = cut.tail / (p * radius * radius);
        if (delta >= 1) break;
        const BosqBound least = evaluate(cut, split, delta, radius);
        const double room = p * (1 - delta);
        if (least.exponential > room) break;
        if (least.exponential + least.mixing <= room) visit(cut, split);
      }
    }
  }
}

}  // namespace

BosqBound bosq_probability(const BosqChoices& choices, double radius) {
  const auto bound = [&](const Cut& cut, const Split& split) {
    return choices.delta > 0 ? evaluate(cut, split, choices.delta, radius)
                             : best_delta(cut, split, radius);
  };
  BosqBound best = bound(choices.cuts.front(), choices.splits.back());
  // Nothing is gained by searching among bounds above 1.
  double total = std::min(best.total(), 1.0);
  search(choices, radius, total, [&](const Cut& cut, const Split& split) {
    const BosqBound next = bound(cut, split);
    if (next.total() < total) {
      best = next;
      total = next.total();
    }
  });
  return best;
}

double bosq_radius(const BosqChoices& choices, double p) {
  constexpr double kHuge = 1e9;
  double best = kHuge;
  search(choices, best, p, [&](const Cut& cut, const Split& split) {
    const auto holds = [&](double radius) {
      return best_delta(cut, split, radius).total() <= p;
    };
    if (!holds(best)) return;
    double low = best / 2;
    while (holds(low)) {
      best = low;
      low /= 2;
    }
    while (best - low > 1e-9 * best) {
      const double middle = (low + best) / 2;
      (holds(middle) ? best : low) = middle;
    }
  });
  return best < kHuge ? best : std::numeric_limits<double>::infinity();
}

}  // namespace kautocov
