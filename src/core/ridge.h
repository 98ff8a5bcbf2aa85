// Ridge regression, and its errors on blocks of rows that are held out.
#ifndef KAUTOCOV_CORE_RIDGE_H
#define KAUTOCOV_CORE_RIDGE_H

#include <vector>

#include "matrix.h"

namespace kautocov {

// Solves A x = B, given [A B] with A symmetric and positive semidefinite. An
// unknown that the earlier ones determine up to round-off is set to zero.
RowMatrix solve_normal_equations(const Simd& simd, RowMatrix system);

// Rows [first, last) are predicted by a fit to the rows outside [from, to).
struct Fold {
  Index from;
  Index first;
  Index last;
  Index to;
};

// The held-out errors under each column of `penalties`, which is added to the
// diagonal of features' features. The columns should fall: the path ends early
// once the errors have clearly passed their minimum, if `stop_early`.
std::vector<RowMatrix> held_out_errors(
    const Context& context, const RowMatrix& features, const RowMatrix& targets,
    const Matrix& penalties, const std::vector<Fold>& folds, bool stop_early);

}  // namespace kautocov

#endif
