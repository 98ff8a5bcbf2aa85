// The binding for state filters. R/filter-run.R builds its lists.
#include <string>

#include "bind.h"
#include "core/state_filter.h"

using namespace kautocov;

namespace {

StateFunction as_function(const Rcpp::List& function) {
  StateFunction result;
  result.intercept = as_vector(function["intercept"]);
  const Rcpp::List expansions = function["expansions"];
  for (R_xlen_t i = 0; i < expansions.size(); ++i) {
    const Rcpp::List expansion = expansions[i];
    result.expansions.push_back({as_kernel(expansion["spec"]),
                                 Points(as_matrix(expansion["pivots"])),
                                 as_matrix(expansion["weights"]).transpose()});
  }
  return result;
}

ShiftedLaw as_law(const Rcpp::List& law) {
  ShiftedLaw result;
  result.mean = as_function(law["mean"]);
  result.increments = Rcpp::as<bool>(law["increments"]);
  result.log_scale = as_function(law["log.scale"]);
  result.least_log_scale = as_vector(law["least.log.scale"]);
  result.most_log_scale = as_vector(law["most.log.scale"]);
  result.blur = as_vector(law["blur"]);
  return result;
}

Dynamics as_dynamics(const Rcpp::List& dynamics) {
  return {as_law(dynamics),
          as_matrix(dynamics["noise"]).transpose(),
          as_matrix(dynamics["covariance"]),
          Points(as_matrix(dynamics["starts"])),
          as_vector(dynamics["least"]),
          as_vector(dynamics["most"])};
}

NoiseDensity as_density(const Rcpp::List& sensor) {
  return {as_law(sensor),
          as_matrix(sensor["values"]),
          as_matrix(sensor["whitening"]),
          as_matrix(sensor["table"]).transpose(),
          Rcpp::as<double>(sensor["reach"]),
          Rcpp::as<double>(sensor["gate"])};
}

Likelihood as_likelihood(const Rcpp::List& sensor) {
  if (sensor.containsElementNamed("table")) {
    return Likelihood(as_density(sensor));
  }
  return Likelihood(DensityRatio{as_function(sensor["weights"]),
                                 as_side(sensor["side"]),
                                 Rcpp::as<double>(sensor["floor"])});
}

std::unique_ptr<Belief> as_belief(const Simd& simd, const std::string& kind,
                                  const Rcpp::List& dynamics,
                                  const Rcpp::List& sensor) {
  if (kind == "gaussian") {
    return gaussian_belief(as_dynamics(dynamics), as_density(sensor));
  }
  if (kind == "particles") {
    return particle_belief(as_dynamics(dynamics), as_likelihood(sensor));
  }
  return chain_belief(
      simd,
      {Points(as_matrix(dynamics["states"])), as_matrix(dynamics["transition"]),
       as_vector(dynamics["start"]).transpose(),
       as_matrix(dynamics["quantities"]).transpose()},
      as_likelihood(sensor));
}

Eigen::Map<Matrix> as_output(Rcpp::NumericMatrix& values) {
  return {values.begin(), values.nrow(), values.ncol()};
}

}  // namespace

// The `mean` of `count` quantities at each row of `input`; with `spread` their
// `sd`; and the `quantiles` of the first `ranked` of them.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_filter(const std::string& belief, const Rcpp::List& dynamics,
                      const Rcpp::List& sensor, const Rcpp::List& input,
                      int count, bool spread, int ranked,
                      const Rcpp::NumericVector& probabilities,
                      const Rcpp::List& context) {
  const Context run = as_context(context);
  const Series observations = as_series(input);
  const auto rows = static_cast<int>(observations.rows());
  Rcpp::NumericMatrix mean(rows, count);
  Rcpp::NumericMatrix sd(spread ? rows : 0, count);
  Rcpp::NumericMatrix quantiles(
      rows, ranked * static_cast<int>(probabilities.size()));
  FilterOutput out{as_output(mean), as_output(sd), as_output(quantiles),
                   as_vector(probabilities)};
  run_filter(run, observations,
             *as_belief(run.simd(), belief, dynamics, sensor), out);
  return Rcpp::List::create(Rcpp::Named("mean") = mean, Rcpp::Named("sd") = sd,
                            Rcpp::Named("quantiles") = quantiles);
}
