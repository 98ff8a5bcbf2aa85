// What a state filter has learned: how the state moves and how it is observed.
// Values at a set of points are held with a row per output and a column per
// point.
#ifndef KAUTOCOV_CORE_STATE_MODEL_H
#define KAUTOCOV_CORE_STATE_MODEL_H

#include <optional>
#include <vector>

#include "feature_map.h"

namespace kautocov {

// x -> intercept + the sum over the expansions of weights k(pivots, x).
struct StateFunction {
  struct Expansion {
    Kernel kernel;
    Points pivots;
    RowMatrix weights;
  };
  Vector intercept;
  std::vector<Expansion> expansions;

  void evaluate(const Simd& simd, const Points& points, RowMatrix& out);

  RowMatrix gram;  // scratch space
};

// A conditional law: mean(x) + scale(x) noise, column by column.
struct ShiftedLaw {
  StateFunction mean;
  bool increments = false;  // x itself is to be added to the mean
  StateFunction log_scale;
  Vector least_log_scale;
  Vector most_log_scale;
  Vector blur;  // a standard deviation that widens every scale

  // Fills `means` and `scales`.
  void evaluate(const Simd& simd, const Points& points);

  RowMatrix means;
  RowMatrix scales;
};

// The law of the newest row of the state, given the delay vector before it.
struct Dynamics {
  ShiftedLaw law;
  // A column per draw: the noise, then as many standard normal values for the
  // blur. Any stretch of columns is a fair sample.
  RowMatrix noise;
  Matrix noise_covariance;
  Points starts;  // draws from the law of the first state, likewise
  Vector least;   // the range that keeps explosive dynamics finite
  Vector most;

  // Whether a run may start far from all of `starts`.
  bool wanders() const { return law.increments; }
};

// Numeric observations, whose whitened noise has independent coordinates.
struct NoiseDensity {
  ShiftedLaw law;
  Matrix values;  // the observations, a row per time
  RowMatrix whitening;
  // A row of log densities per coordinate, on an even grid from -reach to
  // reach. Beyond it they fall as a Cauchy density does.
  RowMatrix table;
  double reach = 0;
  double gate = 0;  // the squared whitened distance of an outlier
};

// Any observations: p(y | x) / p(y) is about g(y)' weights(x), with g the
// features of `side`.
struct DensityRatio {
  StateFunction weights;
  Side side;
  double floor = 0;
};

// The likelihood of the observations, by one of the two models.
class Likelihood {
 public:
  explicit Likelihood(NoiseDensity density) : density_(std::move(density)) {}
  explicit Likelihood(DensityRatio ratio) : ratio_(std::move(ratio)) {}

  void set_states(const Simd& simd, const Points& states);

  // Writes the log likelihood of each state, up to a constant of the row.
  // Returns whether any of them explains the observation.
  bool weigh(const Simd& simd, Index row, double* out);

 private:
  bool weigh_noise(const Simd& simd, Index row, double* out);
  bool weigh_ratio(const Simd& simd, Index row, double* out);

  std::optional<NoiseDensity> density_;
  std::optional<DensityRatio> ratio_;
  RowMatrix prepared_;  // the ratio's weights, or the noise's inverse scales
  Vector log_scales_;
  RowMatrix residuals_;
  RowMatrix whitened_;
  Vector distances_;
  FeatureScratch features_;  // of a block of observations
};

// Keeps the square of a wild observation finite.
constexpr double kLargestResidual = 1e50;

}  // namespace kautocov

#endif
