// Bindings for the test of stationarity.
#include <algorithm>

#include "bind.h"
#include "core/cusum.h"

using namespace kautocov;

namespace {

// The longest cumulative sum and an episode's sum, each over the deviation of
// its own fit; then both over the roughness. The three may differ in memory.
Eigen::Vector4d statistics(const Cusum& changed, const Cusum& undone,
                           const Cusum& drifting) {
  const Cusum::Episode episode = undone.episode();
  const double roughness = drifting.roughness();
  return {changed.lengths().maxCoeff() / changed.change().deviation,
          episode.length / undone.split(episode.first, episode.count).deviation,
          drifting.lengths().maxCoeff() / roughness,
          drifting.episode().length / roughness};
}

}  // namespace

// For `sums` with a row per batch: the standardised `path`, the `residuals`
// about the likeliest change, the four `statistics` and the two fitted
// `memories`.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_cusum(const Rcpp::NumericMatrix& sums, double most_memory) {
  const Matrix batches = as_matrix(sums).transpose();
  const Cusum cusum(batches, most_memory);
  const TwoMeans change = cusum.change();
  const Cusum::Episode episode = cusum.episode();
  const Eigen::Vector2d memories(
      change.memory, cusum.split(episode.first, episode.count).memory);
  return Rcpp::List::create(
      Rcpp::Named("path") = wrap_vector(cusum.lengths() / change.deviation),
      Rcpp::Named("residuals") = wrap_matrix(change.residuals),
      Rcpp::Named("statistics") = wrap_vector(statistics(cusum, cusum, cusum)),
      Rcpp::Named("memories") = wrap_vector(memories));
}

// The statistics, a row for each replicate, of `count` batches whose
// coordinates have the standard deviations `scales`, under three `memories`.
// The noise is a Poisson count with mean `events`, or normal if those are many.
// [[Rcpp::export]]
Rcpp::NumericMatrix cpp_cusum_replicates(int replicates, int count,
                                         const Rcpp::NumericVector& scales,
                                         const Rcpp::NumericVector& memories,
                                         double most_memory, double events) {
  const auto draw = [events] {
    return events > 100 ? norm_rand() : R::rpois(events) - events;
  };
  Matrix result(replicates, 4);
  Matrix noise(scales.size(), count);
  for (Index copy = 0; copy < replicates; ++copy) {
    Rcpp::checkUserInterrupt();
    std::generate_n(noise.data(), noise.size(), draw);
    noise.array().colwise() *= as_vector(scales).array();
    const Matrix first = centred_autoregressions(noise, memories[0]);
    const Matrix second = centred_autoregressions(noise, memories[1]);
    const Matrix third = centred_autoregressions(noise, memories[2]);
    result.row(copy) = statistics({first, most_memory}, {second, most_memory},
                                  {third, most_memory});
  }
  return wrap_matrix(result);
}
