#include "batch_gram.h"

#include <algorithm>

namespace kautocov {

RowMatrix batch_gram(const Context& context, const RowMatrix& head,
                     const RowMatrix& tail, const RowMatrix& mean,
                     const std::vector<Index>& breaks) {
  constexpr Index kTile = 24;  // rows of each S_b at a time
  constexpr Index kSlots = 4;
  const auto batches = static_cast<Index>(breaks.size()) - 1;
  const Index tiles = block_count(head.cols(), kTile);
  std::vector<RowMatrix> grams(std::clamp<Index>(tiles, 1, kSlots),
                               RowMatrix::Zero(batches, batches));
  const auto add_tile = [&](Index tile, Index slot, int) {
    const Index first = tile * kTile;
    const Index rows = std::min(kTile, head.cols() - first);
    RowMatrix sums(batches, rows * tail.cols());
    for (Index b = 0; b < batches; ++b) {
      const Index count = breaks[b + 1] - breaks[b];
      Eigen::Map<RowMatrix> sum(sums.row(b).data(), rows, tail.cols());
      sum = -static_cast<double>(count) * mean.middleRows(first, rows);
      context.simd().product(
          update_of(head.block(breaks[b], first, count, rows).transpose(),
                    tail.middleRows(breaks[b], count), sum));
    }
    const RowMatrix transposed = sums.transpose();
    Product task = update_of(sums, transposed, grams[slot]);
    task.shape = Product::Shape::kLowerC;
    context.simd().product(task);
  };
  context.threaded_if(tiles > 2).for_each_in_slots(
      tiles, static_cast<Index>(grams.size()), add_tile);
  for (std::size_t i = 1; i < grams.size(); ++i) grams[0] += grams[i];
  return grams[0].selfadjointView<Eigen::Lower>();
}

}  // namespace kautocov
