#include "batch_gram.h"

#include <algorithm>

namespace kautocov {

RowMatrix batch_gram(const Context& context, const RowMatrix& head,
                     const RowMatrix& tail, const RowMatrix& mean,
                     const std::vector<Index>& breaks) {
  // One tile of every S_b fits in the cache.
  constexpr Index kTile = 24;
  constexpr Index kGrams = 4;
  const auto batches = static_cast<Index>(breaks.size()) - 1;
  const Index across = block_count(tail.cols(), kTile);
  const Index tiles = across * block_count(head.cols(), kTile);
  std::vector<RowMatrix> grams(std::clamp<Index>(tiles, 1, kGrams),
                               RowMatrix::Zero(batches, batches));
  const auto add_tile = [&](Index tile, Index slot, int) {
    const Index i = tile / across * kTile;
    const Index j = tile % across * kTile;
    const Index rows = std::min(kTile, head.cols() - i);
    const Index cols = std::min(kTile, tail.cols() - j);
    RowMatrix sums(batches, rows * cols);
    for (Index b = 0; b < batches; ++b) {
      const Index count = breaks[b + 1] - breaks[b];
      Eigen::Map<RowMatrix> sum(sums.row(b).data(), rows, cols);
      sum = -static_cast<double>(count) * mean.block(i, j, rows, cols);
      context.simd().product(
          update_of(head.block(breaks[b], i, count, rows).transpose(),
                    tail.block(breaks[b], j, count, cols), sum));
    }
    const RowMatrix transposed = sums.transpose();
    Product task = update_of(sums, transposed, grams[slot]);
    task.shape = Product::Shape::kLowerC;
    context.simd().product(task);
  };
  context.threaded_if(tiles > 4).for_each_in_slots(
      tiles, static_cast<Index>(grams.size()), add_tile);
  for (std::size_t i = 1; i < grams.size(); ++i) grams[0] += grams[i];
  return grams[0].selfadjointView<Eigen::Lower>();
}

}  // namespace kautocov
