#include "matrix.h"

#include <algorithm>

namespace kautocov {

void multiply(const Context& context, const Product& task) {
  constexpr Index kSmall = Index{1} << 21;
  constexpr Index kTileCols = 768;
  if (task.rows * task.cols * task.depth <= kSmall) {
    context.simd().product(task);
    return;
  }
  // A triangular B keeps its columns together, which keeps its diagonal.
  const Index cols =
      task.shape == Product::Shape::kUpperB ? task.cols : kTileCols;
  const Index rows = task.shape == Product::Shape::kLowerC ? 64 : 128;
  const Index across = block_count(task.cols, cols);
  const Index down = block_count(task.rows, rows);
  context.for_each(across * down, [&](Index index) {
    // The last rows of a lower triangle are the longest, so they go first.
    const Index i = (down - 1 - index / across) * rows;
    const Index j = index % across * cols;
    Product tile = task;
    tile.rows = std::min(rows, task.rows - i);
    tile.cols = std::min(cols, task.cols - j);
    tile.a += i * task.a_row_stride;
    tile.b += j;
    tile.c += i * task.c_stride + j;
    tile.diagonal += i - j;
    context.simd().product(tile);
  });
}

}  // namespace kautocov
