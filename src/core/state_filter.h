// The filtering recursion, for three ways to hold the law of the state. Each
// step applies the sum rule and then, if there is an observation, Bayes' rule.
#ifndef KAUTOCOV_CORE_STATE_FILTER_H
#define KAUTOCOV_CORE_STATE_FILTER_H

#include <memory>

#include "state_model.h"

namespace kautocov {

// Where the laws go, a row per time and a column per summarised quantity.
struct FilterOutput {
  Eigen::Map<Matrix> mean;
  Eigen::Map<Matrix> sd;  // may have no rows
  // For each of the first quantities, a column per probability. The Gaussian
  // belief takes no probabilities.
  Eigen::Map<Matrix> quantiles;
  Vector probabilities;  // increasing
};

// After this many outliers in a row, the belief is taken to be wrong.
constexpr int kPatience = 2;

class Belief {
 public:
  virtual ~Belief() = default;
  // Moves to `row`, which is `time` steps into its run.
  virtual void step(const Simd& simd, Index time, Index row, bool observed) = 0;
  virtual void report(Index row, FilterOutput& out) = 0;
};

// A mean and a covariance, moved by sigma points. Linear laws make it the
// Kalman filter.
std::unique_ptr<Belief> gaussian_belief(Dynamics dynamics, NoiseDensity noise);

// Weighted points that move with the state. Their draws depend on the time
// alone, so that the filter is deterministic.
std::unique_ptr<Belief> particle_belief(Dynamics dynamics,
                                        Likelihood likelihood);

// Weights on fixed points.
struct Chain {
  Points states;
  RowMatrix transition;  // from a row to a column; positive
  RowMatrix start;       // one row
  RowMatrix quantities;  // what is summarised, a column per state
};
std::unique_ptr<Belief> chain_belief(const Simd& simd, Chain chain,
                                     Likelihood likelihood);

// Filters each run of `observations` from the start, on the calling thread.
void run_filter(const Context& context, const Series& observations,
                Belief& belief, FilterOutput& out);

}  // namespace kautocov

#endif
