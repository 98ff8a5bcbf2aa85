// Sums of x[t, ]' y[t + h, ] over time, for several lags h at once.
#ifndef KAUTOCOV_CORE_LAGGED_PRODUCTS_H
#define KAUTOCOV_CORE_LAGGED_PRODUCTS_H

#include <vector>

#include "matrix.h"

namespace kautocov {

// Consecutive rows of features. Rows are padded to a multiple of kMaxLanes with
// finite values.
struct FeatureRows {
  const double* data;
  Index stride;
};

// Space that one thread reuses from chunk to chunk.
struct ProductScratch {
  RowMatrix head_spectra;
  RowMatrix tail_spectra;
};

// The sums are kept in "channels". With few lags a channel is a lag. With many,
// blocks of rows are Fourier transformed and a channel is one of three real
// products per frequency; that costs about two direct lags, however many there
// are. The plan takes whichever is cheaper.
class ProductPlan {
 public:
  // `shifts` are the lags less the first row of the tail window: increasing,
  // and not negative. `length` is the number of times to be summed.
  ProductPlan(std::vector<Index> shifts, Index head_rank, Index tail_rank,
              Index length);

  bool spectral() const { return size_ > 0; }
  // The number of head rows that add() takes.
  Index chunk() const { return chunk_; }
  // Zero sums: a row per channel.
  RowMatrix zero_sums() const;
  Index sum_count() const { return channels() * head_rank_ * width_; }

  // `head` has chunk() rows, and `tail` as many more as the last shift.
  void add(const Context& context, FeatureRows head, FeatureRows tail,
           RowMatrix& sums, ProductScratch& scratch) const;

  // The head-by-tail matrix of each shift.
  std::vector<RowMatrix> finish(const Context& context,
                                const RowMatrix& sums) const;

 private:
  Index channels() const;
  Index block() const { return size_ - shifts_.back(); }
  void choose_size(Index length);
  void transform(const Context& context, FeatureRows rows, Index count,
                 Index width, double sign, RowMatrix& spectra) const;

  std::vector<Index> shifts_;
  Index head_rank_;
  Index tail_rank_;
  Index width_;     // the tail rank, padded
  Index size_ = 0;  // of the transform; zero for direct products
  Index chunk_ = 0;
  std::vector<double> cosine_;
  std::vector<double> sine_;
  std::vector<int> reversed_;
};

}  // namespace kautocov

#endif
