// Hilbert-Schmidt norms of many resampled copies of a series.
//
// The caller draws the copies, so nothing here is random. Threads share them.
#ifndef KAUTOCOV_CORE_REPLICATES_H
#define KAUTOCOV_CORE_REPLICATES_H

#include "sweep.h"

namespace kautocov {

// Copy b has the rows rows(, b) of `values`, counted from 1 as in R. It keeps
// the runs of the series that it stands in for. Missing rows may move.
struct Copies {
  Eigen::Map<const Matrix> values;
  Eigen::Map<const Eigen::MatrixXi> rows;
};

// Each has a row per copy and a column per lag.
struct ReplicateNorms {
  Matrix count;   // the number of pairs
  Matrix cross;   // the squared norm of the centred operator
  Matrix traces;  // the product of the two sides' total variances
};

// Exact norms, where the copies hold observations. They replace `tail`, and
// also the head if `head` is null.
ReplicateNorms swept_replicates(const Context& context, const SweepSide* head,
                                const SweepSide& tail, const Copies& copies,
                                LagRange lags);

// A series with a row of features for each of its rows.
struct Tabulated {
  Series series;
  Eigen::Map<const Matrix> features;
};

// The same, where the copies hold a few features near zero. With so few, one
// matrix product for all lags is much faster than lagged_moments().
ReplicateNorms tabulated_replicates(const Context& context,
                                    const Tabulated* head, const Series& tail,
                                    const Copies& copies, LagRange lags);

// x[t, ] = noise[t, ] + sum over j of x[t - j, ] A_j, with the A_j stacked in
// `coefficients`. The rows are stretches of the given `lengths`, which repeat
// as needed. Each starts afresh from zero.
Matrix autoregress(const Eigen::Ref<const Matrix>& noise,
                   const Eigen::Ref<const Matrix>& coefficients,
                   const std::vector<Index>& lengths);

}  // namespace kautocov

#endif
