// Radii that the norm of an average of bounded, mixing, Hilbert-valued terms
// exceeds with a given probability at most. The vignette on accuracy has the
// proofs and the notation.
#ifndef KAUTOCOV_CORE_RADII_H
#define KAUTOCOV_CORE_RADII_H

#include <cstddef>
#include <vector>

namespace kautocov {

// Bounds on the mixing coefficients of the terms, as a step function of their
// distance. The true coefficients never increase, so a bound at the start of a
// step holds throughout, and sums over 1e15 distances need few steps.
struct MixingSteps {
  struct Step {
    double start;
    double alpha;
    double beta;
    double rho;
  };
  // The first starts at 1, the last has no end, and no bound increases.
  std::vector<Step> steps;
  bool markov = false;

  std::size_t find(double distance) const;
  const Step& at(double distance) const { return steps[find(distance)]; }
};

// What is known of the terms Z.
struct TermBounds {
  double norm;       // R: the longest Z
  double diameter;   // D: of the values of Z
  double range;      // O: of <Z, Z'>
  double diameter2;  // D2: of the values of Z (x) Z'
  double trace;      // v: of the covariance of Z
  double hs;         // h: the Hilbert-Schmidt norm of that covariance
};

// Where the terms lie in time: repeats[i] independent runs hold sizes[i] each.
// If runs have gaps, near[m - 1] may count the couples of terms that are at
// most m apart within a run.
struct Design {
  std::vector<double> sizes;
  std::vector<double> repeats;
  std::vector<double> near;
};

// For the sum S of n centred terms, E|S|^2 <= n v1 and
// Var|S|^2 <= 2 (n v2)^2 + n w.
struct MomentBounds {
  double v1;
  double v2;
  double w;
};

MomentBounds moment_bounds(const MixingSteps& mixing, const TermBounds& terms,
                           const Design& design);

// Design::near for terms at increasing `times`, up to the distance `reach`.
std::vector<double> count_couples(const std::vector<double>& times,
                                  std::size_t reach);

// The radii that rest on beta, minimised over the lengths of their blocks.
// They are infinite if no length leaves any of the probability p.
class Blocking {
 public:
  // `mixing` must outlive this object.
  Blocking(const MixingSteps& mixing, const TermBounds& terms, double n);

  double hoeffding(double p) const;
  double bernstein(double p) const;

 private:
  struct Block {
    double length;
    double variance;  // U: bounds the mean squared norm of its sum
    double beta;      // across a gap of this length
  };

  double covariance(std::size_t step) const;
  Block block(double length) const;
  double bernstein(const Block& big, const Block& small, double p) const;

  const MixingSteps& mixing_;
  TermBounds terms_;
  double n_;
  // The sums of g(t) and of t g(t) before each step, g being covariance().
  std::vector<double> mass_;
  std::vector<double> moment_;
  std::vector<Block> grid_;
};

}  // namespace kautocov

#endif
