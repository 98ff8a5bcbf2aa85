// Bindings for the error bounds.
#include "bind.h"
#include "core/batch_gram.h"
#include "core/bosq.h"
#include "core/cosine_sums.h"
#include "core/radii.h"

using namespace kautocov;

namespace {

std::vector<double> numbers(const Rcpp::List& list, const char* name) {
  return Rcpp::as<std::vector<double>>(list[name]);
}

// From mixing_steps(). Terms up to `shift` apart share observations.
MixingSteps as_steps(const Rcpp::List& table, double shift) {
  const Rcpp::NumericVector lag = table["lag"];
  const Rcpp::NumericVector alpha = table["alpha"];
  const Rcpp::NumericVector beta = table["beta"];
  const Rcpp::NumericVector rho = table["rho"];
  MixingSteps mixing;
  mixing.markov = Rcpp::as<bool>(table["markov"]);
  if (shift > 0) mixing.steps.push_back({1, 0.25, 1, 1});
  for (R_xlen_t i = 0; i < lag.size(); ++i) {
    mixing.steps.push_back({lag[i] + shift, alpha[i], beta[i], rho[i]});
  }
  return mixing;
}

// From term_bounds().
TermBounds as_term_bounds(const Rcpp::NumericVector& terms) {
  return {terms[0], terms[1], terms[2], terms[3], terms[4], terms[5]};
}

// From bosq_choices().
BosqChoices as_choices(const Rcpp::List& list) {
  const std::vector<double> nu = numbers(list, "nu");
  const std::vector<double> tail = numbers(list, "tail");
  const std::vector<double> q = numbers(list, "q");
  const std::vector<double> alpha = numbers(list, "alpha");
  BosqChoices choices;
  for (std::size_t i = 0; i < nu.size(); ++i) {
    choices.cuts.push_back({nu[i], tail[i]});
  }
  for (std::size_t i = 0; i < q.size(); ++i) {
    choices.splits.push_back({q[i], alpha[i]});
  }
  return choices;
}

// The `rows` of `features`, less `center`.
RowMatrix centred_rows(const Rcpp::NumericMatrix& features,
                       const Rcpp::IntegerVector& rows,
                       const Rcpp::NumericVector& center) {
  const Eigen::Map<const Matrix> values = as_matrix(features);
  const Eigen::Map<const Vector> origin = as_vector(center);
  RowMatrix result(rows.size(), values.cols());
  for (Index i = 0; i < result.rows(); ++i) {
    result.row(i) = values.row(rows[i] - 1) - origin.transpose();
  }
  return result;
}

}  // namespace

// [[Rcpp::export(rng = false)]]
std::vector<double> cpp_moment_bounds(const Rcpp::List& steps, double shift,
                                      const Rcpp::NumericVector& terms,
                                      const Rcpp::List& design) {
  const MomentBounds bounds =
      moment_bounds(as_steps(steps, shift), as_term_bounds(terms),
                    {numbers(design, "sizes"), numbers(design, "repeats"),
                     numbers(design, "near")});
  return {bounds.v1, bounds.v2, bounds.w};
}

// [[Rcpp::export(rng = false)]]
std::vector<double> cpp_count_couples(const std::vector<double>& times,
                                      int reach) {
  return count_couples(times, reach);
}

// A row for each of `p`: the radii of Hoeffding's and of Bernstein's kind.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_blocking_radii(const Rcpp::List& steps, double shift,
                                       const Rcpp::NumericVector& terms,
                                       double n, const Rcpp::NumericVector& p) {
  const MixingSteps mixing = as_steps(steps, shift);
  const Blocking blocking(mixing, as_term_bounds(terms), n);
  Matrix radii(p.size(), 2);
  for (Index i = 0; i < radii.rows(); ++i) {
    radii(i, 0) = blocking.hoeffding(p[i]);
    radii(i, 1) = blocking.bernstein(p[i]);
  }
  return wrap_matrix(radii);
}

// [[Rcpp::export(rng = false)]]
double cpp_bosq_radius(const Rcpp::List& choices, double p) {
  return bosq_radius(as_choices(choices), p);
}

// [[Rcpp::export(rng = false)]]
std::vector<double> cpp_bosq_probability(const Rcpp::List& choices,
                                         double radius, double delta) {
  BosqChoices all = as_choices(choices);
  all.delta = delta;
  const BosqBound bound = bosq_probability(all, radius);
  return {bound.nu,          bound.q,      bound.delta,
          bound.exponential, bound.mixing, bound.truncation};
}

// `terms` comes from error_terms(); `heads` and `tails` are rows of `features`.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_batch_gram(const Rcpp::NumericMatrix& features,
                                   const Rcpp::IntegerVector& heads,
                                   const Rcpp::IntegerVector& tails,
                                   const Rcpp::List& terms,
                                   const Rcpp::IntegerVector& breaks,
                                   const Rcpp::List& context) {
  return wrap_matrix(batch_gram(as_context(context),
                                centred_rows(features, tails, terms["tail"]),
                                centred_rows(features, heads, terms["head"]),
                                as_matrix(terms["mean"]), as_indices(breaks)));
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_cosine_sums(const Rcpp::NumericMatrix& gram,
                           const Rcpp::NumericVector& counts,
                           const Rcpp::List& context) {
  const CosineSums sums =
      cosine_sums(as_context(context), as_matrix(gram), as_vector(counts));
  return Rcpp::List::create(Rcpp::Named("gram") = wrap_matrix(sums.gram),
                            Rcpp::Named("width") = sums.width);
}
