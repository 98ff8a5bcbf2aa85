// Statistics of the cumulative sums of a centred sequence of batches.
#ifndef KAUTOCOV_CORE_CUSUM_H
#define KAUTOCOV_CORE_CUSUM_H

#include "matrix.h"

namespace kautocov {

// The batches about two means: inside one stretch of them, and outside it.
struct TwoMeans {
  Matrix residuals;
  double memory;     // their correlation from batch to batch
  double deviation;  // of their sum, as an AR(1) with that memory has it
};

class Cusum {
 public:
  // `batches` has a column for each of at least four, and rows that add to
  // zero. It must outlive this. A fitted memory is at most `most_memory`.
  Cusum(const Matrix& batches, double most_memory);

  // The length of the cumulative sum after each batch.
  const Vector& lengths() const { return lengths_; }
  // About the likeliest single change.
  TwoMeans change() const;

  // The norm of the differences between neighbouring batches, which a smooth
  // trend hardly changes.
  double roughness() const;

  struct Episode {
    Index first;
    Index count;
    double length;  // of its sum
  };
  // The stretch with about the longest sum: a change that may be undone.
  Episode episode() const;

  // About the means inside and outside `count` batches from `first` on.
  TwoMeans split(Index first, Index count) const;

 private:
  const Matrix& batches_;
  double most_memory_;
  Matrix totals_;
  Vector lengths_;
};

// Turns each row of `noise` into a stationary AR(1), less its mean.
Matrix centred_autoregressions(Matrix noise, double memory);

}  // namespace kautocov

#endif
