// Matrix types, and products of them on the tuned path.
#ifndef KAUTOCOV_CORE_MATRIX_H
#define KAUTOCOV_CORE_MATRIX_H

#include "context.h"
#include "eigen.h"

namespace kautocov {

using Vector = Eigen::VectorXd;
using Matrix = Eigen::MatrixXd;
using RowMatrix =
    Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

// A variance below this share of the sums that it came from is round-off.
constexpr double kConstant = 1e-12;

// c = a b, for matrices, blocks, maps or transposes that have storage. The rows
// of b and c must be contiguous. Set further fields before running it.
template <typename A, typename B, typename C>
Product product_of(const A& a, const B& b, C&& c) {
  Product task;
  task.rows = a.rows();
  task.cols = b.cols();
  task.depth = a.cols();
  task.a = a.data();
  task.a_row_stride = a.rowStride();
  task.a_depth_stride = a.colStride();
  task.b = b.data();
  task.b_stride = b.rowStride();
  task.c = c.data();
  task.c_stride = c.rowStride();
  return task;
}

// c += alpha a b
template <typename A, typename B, typename C>
Product update_of(const A& a, const B& b, C&& c, double alpha = 1) {
  Product task = product_of(a, b, c);
  task.accumulate = true;
  task.alpha = alpha;
  return task;
}

// Runs a product, in parallel tiles of the result when it is large.
void multiply(const Context& context, const Product& task);

}  // namespace kautocov

#endif
