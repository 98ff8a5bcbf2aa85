// Eigenvalues and leading eigenvectors of a real symmetric matrix.
#ifndef KAUTOCOV_CORE_SYMMETRIC_EIGEN_H
#define KAUTOCOV_CORE_SYMMETRIC_EIGEN_H

#include "matrix.h"

namespace kautocov {

struct Eigenpairs {
  Vector values;   // all of them, decreasing
  Matrix vectors;  // orthonormal columns, for the first values
};

// Reads the lower triangle of `matrix`, which must be finite. Errors are a
// small multiple of round-off in the largest value. Past the reduction to
// tridiagonal form, the cost is in proportion to `count`, the number of
// vectors. Throws std::runtime_error if the iteration does not converge.
Eigenpairs symmetric_eigen(const Context& context, Matrix matrix, Index count);

}  // namespace kautocov

#endif
