// Nearly independent draws from the Gaussian limit of an average, as sums of
// its terms under slow cosine weights. Only their inner products are needed.
#ifndef KAUTOCOV_CORE_COSINE_SUMS_H
#define KAUTOCOV_CORE_COSINE_SUMS_H

#include "matrix.h"

namespace kautocov {

struct CosineSums {
  RowMatrix gram;  // of the draws, corrected for the slope of the spectrum
  double width;    // the frequency at which it has fallen to half; may be Inf
};

// `gram` holds the inner products of the sums of centred terms over at least
// five consecutive batches, and `counts` their positive numbers of terms.
CosineSums cosine_sums(const Context& context, const RowMatrix& gram,
                       const Vector& counts);

}  // namespace kautocov

#endif
