// Theorem 22 of the paper, for a kernel that is bounded by 1.
#ifndef KAUTOCOV_CORE_BOSQ_H
#define KAUTOCOV_CORE_BOSQ_H

#include <vector>

namespace kautocov {

// The tuning parameters to choose among.
struct BosqChoices {
  struct Cut {
    double nu;
    double tail;  // the eigenvalues of Gamma after the first nu, summed
  };
  struct Split {
    double q;
    double alpha;  // at floor(n / (2 q)), less the lag
  };
  std::vector<Cut> cuts;
  std::vector<Split> splits;  // by falling q
  double delta = 0;           // 0 leaves it free
};

struct BosqBound {
  double nu;
  double q;
  double delta;
  double exponential;
  double mixing;
  double truncation;

  double total() const { return exponential + mixing + truncation; }
};

// The least bound on the probability of an error above `radius`.
BosqBound bosq_probability(const BosqChoices& choices, double radius);

// The least radius whose bound is at most p; infinite if there is none.
double bosq_radius(const BosqChoices& choices, double p);

}  // namespace kautocov

#endif
