// Nearest neighbours among the rows of a matrix, by Euclidean distance. Ties
// are broken by a fixed shuffle of the rows.
#ifndef KAUTOCOV_CORE_NEIGHBOURS_H
#define KAUTOCOV_CORE_NEIGHBOURS_H

#include <vector>

#include "matrix.h"

namespace kautocov {

// For each anchor (a row of the result) and each of the falling `sizes`, the
// squared distance from its row of `values` to the mean of that many
// neighbours. Rows within `gap` of its time do not count as neighbours.
Matrix neighbour_losses(const Context& context, const RowMatrix& points,
                        const RowMatrix& values,
                        const std::vector<Index>& times, Index gap,
                        const std::vector<Index>& anchors,
                        const std::vector<Index>& sizes);

// The `size` neighbours of each anchor, itself included, in the order of the
// rows. The anchors' lists follow one another.
std::vector<Index> neighbour_lists(const Context& context,
                                   const RowMatrix& points,
                                   const std::vector<Index>& anchors,
                                   Index size);

}  // namespace kautocov

#endif
