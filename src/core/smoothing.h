// Recursions along time: generalised differences, and a changing variance.
#ifndef KAUTOCOV_CORE_SMOOTHING_H
#define KAUTOCOV_CORE_SMOOTHING_H

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <vector>

#include "simd.h"

namespace kautocov {

// Each stage subtracts an exponentially weighted mean of its own inputs at
// 1, 2, ... periods ago, and hands the remainder to the next. At rate 1 that is
// a difference. The mean is a plain one until it has 1 / rate terms. It is
// pooled with those of `blur` phases on each side, under triangular weights.
class Differencer {
 public:
  void add_stage(Index period, double rate, Index blur) {
    stages_.push_back({rate, blur, std::vector<Phase>(period)});
  }

  // The next value, if its remainder is zero.
  double expected() const {
    double sum = 0;
    for (const Stage& stage : stages_) sum += profile(stage);
    return sum;
  }

  // The same, `lag` steps ahead.
  double expected(Index lag) const {
    if (lag == 1 || stages_.empty()) return expected();
    Differencer ahead = *this;
    for (Index step = 1; step < lag; ++step) ahead.restore(0);
    return ahead.expected();
  }

  // Whether every stage has seen the phase of the next value.
  bool ready() const {
    return std::all_of(stages_.begin(), stages_.end(), [&](const Stage& stage) {
      return stage.phases[place(stage)].count > 0;
    });
  }

  // Takes the next value and returns its remainder. That is NaN for a missing
  // value, and while the stages start up.
  double remove(double value) {
    if (std::isnan(value)) {
      skip();
      return value;
    }
    for (Stage& stage : stages_) {
      Phase& phase = stage.phases[place(stage)];
      const bool fresh = phase.count == 0 || lost_;
      const double remainder = value - profile(stage);
      phase.learn(value, fresh ? 1 : stage.rate);
      value = remainder;
      if (fresh) {
        value = NAN;
        break;
      }
    }
    if (!std::isnan(value)) drift_ += (value - drift_) / ++seen_;
    lost_ = false;
    ++time_;
    return value;
  }

  // Takes the next remainder and returns its value.
  double restore(double remainder) {
    for (auto stage = stages_.rbegin(); stage != stages_.rend(); ++stage) {
      remainder += profile(*stage);
      stage->phases[place(*stage)].learn(remainder, stage->rate);
    }
    ++time_;
    return remainder;
  }

 private:
  struct Phase {
    double mean = 0;
    double count = 0;

    void learn(double value, double rate) {
      count += 1;
      mean += (value - mean) * std::max(rate, 1 / count);
    }
  };
  struct Stage {
    double rate;
    Index blur;
    std::vector<Phase> phases;
  };

  std::size_t place(const Stage& stage) const {
    return time_ % stage.phases.size();
  }

  double profile(const Stage& stage) const {
    const auto period = static_cast<Index>(stage.phases.size());
    const auto center = static_cast<Index>(place(stage));
    if (stage.blur == 0) return stage.phases[center].mean;
    double sum = 0;
    double total = 0;
    for (Index k = -stage.blur; k <= stage.blur; ++k) {
      const Phase& phase = stage.phases[(center + k + period) % period];
      if (phase.count == 0) continue;
      const auto weight = static_cast<double>(stage.blur + 1 - std::abs(k));
      sum += weight * phase.mean;
      total += weight;
    }
    return total > 0 ? sum / total : 0;
  }

  // A gap is bridged by the usual remainder. Where that cannot be done, the
  // step across it must not be taken for part of the season.
  void skip() {
    if (ready()) {
      restore(drift_);
    } else {
      lost_ = stages_.front().phases.size() == 1;
      ++time_;
    }
  }

  std::vector<Stage> stages_;
  std::size_t time_ = 0;
  double drift_ = 0;
  double seen_ = 0;
  bool lost_ = false;
};

// The GARCH(1, 1) recursion, for a variance relative to its long-run value.
struct Volatility {
  double reaction = 0;
  double memory = 0;

  // `error` is in long-run standard deviations. An outlier counts as five
  // current ones, and a missing error as one.
  double next(double variance, double error) const {
    const double square =
        std::isnan(error) ? variance : std::min(error * error, 25 * variance);
    return 1 - reaction - memory + reaction * square + memory * variance;
  }
};

}  // namespace kautocov

#endif
