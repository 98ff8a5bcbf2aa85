// The law of the next row of a series: a conditional mean, plus a shock from
// those that were seen near the current state.
#ifndef KAUTOCOV_CORE_TRANSITION_H
#define KAUTOCOV_CORE_TRANSITION_H

#include <vector>

#include "regression.h"
#include "smoothing.h"

namespace kautocov {

// A state is placed by `terms`, or if there are none by its conditional means
// times `scales`. The nearest anchor owns an equal share of the rows of
// `shocks`, which are equally likely.
struct ShockPool {
  std::vector<LagTerm> terms;
  Vector scales;
  RowMatrix anchors;
  RowMatrix shocks;  // a column for each number, then for each angle
  RowMatrix zeros;   // 1 where a shock led to zero; empty if none did
};

// The outputs of `mean` are the numbers, the cosines and then the sines of the
// angles, and the probabilities of the rows of `classes`.
struct Transition {
  Regression mean;
  std::vector<Index> real_columns;  // the numbers, then the angles
  Vector periods;                   // of the angles
  std::vector<Index> class_columns;
  Matrix classes;  // the combinations of their levels
  Matrix effects;  // on the real columns, of a class that comes unforeseen
  // A real column is never negative, and zero below this value; NaN if it is
  // free.
  Vector walls;
  std::vector<ShockPool> pools;  // by the next class; one if there are none
};

// `size` equally likely next rows for each of `rows`, stacked.
Matrix next_rows(const Context& context, const Transition& transition,
                 const Table& table, const std::vector<Index>& rows,
                 Index size);

// How one real column moves along a path.
struct PathColumn {
  double lower;
  double upper;
  double deviation;  // the long-run standard deviation of its errors
  double variance;   // the current one's square, relative to that
  Volatility volatility;
};

struct Paths {
  Matrix values;         // the paths, stacked
  Matrix probabilities;  // of the classes, a row per step
};

// Continues `history` for uniforms.cols() steps. Path i takes its shocks from
// row i of `uniforms`, and its classes from that of `class_uniforms`. With
// `balanced`, the shocks of a step are centred across the paths.
Paths simulate_paths(const Context& context, const Transition& transition,
                     const Table& history,
                     const std::vector<PathColumn>& columns,
                     const Table& uniforms, const Table& class_uniforms,
                     bool balanced);

}  // namespace kautocov

#endif
