// One rotation that makes several symmetric matrices as diagonal as it can.
#ifndef KAUTOCOV_CORE_JOINT_DIAGONAL_H
#define KAUTOCOV_CORE_JOINT_DIAGONAL_H

#include "matrix.h"

namespace kautocov {

struct JointDiagonal {
  Matrix vectors;    // the orthogonal V
  Matrix diagonals;  // of V' A V, a row for each A
  bool converged;
};

// Maximises the sum of the squared diagonals, to a local optimum. Row k of
// `matrices` holds matrix k, with its entry (i, j) in column i + j * size. It
// ends when no rotation gains the share `tolerance` of the sum of squares.
JointDiagonal joint_diagonalise(const Context& context, Matrix matrices,
                                Index size, double tolerance);

}  // namespace kautocov

#endif
