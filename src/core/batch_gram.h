// Inner products of the sums of outer products over batches of pairs.
#ifndef KAUTOCOV_CORE_BATCH_GRAM_H
#define KAUTOCOV_CORE_BATCH_GRAM_H

#include <vector>

#include "matrix.h"

namespace kautocov {

// Pair t is (head.row(t), tail.row(t)), and batch b holds the pairs from
// breaks[b] up to breaks[b + 1]. With S_b the sum of head' tail - `mean` over
// batch b, the result has the entries <S_a, S_b>. No S_b is held whole.
RowMatrix batch_gram(const Context& context, const RowMatrix& head,
                     const RowMatrix& tail, const RowMatrix& mean,
                     const std::vector<Index>& breaks);

}  // namespace kautocov

#endif
