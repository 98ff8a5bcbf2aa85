// Bindings for kernels, bandwidths, bases and features.
#include <algorithm>

#include "bind.h"
#include "core/bandwidth.h"
#include "core/basis.h"
#include "core/sampling.h"

using namespace kautocov;

namespace {

Rcpp::List wrap_sample(const Series& series, const RowSample& sample) {
  return Rcpp::List::create(
      Rcpp::Named("points") = wrap_matrix(series.gather(sample.rows).rows()),
      Rcpp::Named("weights") = sample.weights);
}

}  // namespace

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_median_rule(const Rcpp::List& input, std::vector<int> columns,
                           const Rcpp::List& context) {
  for (int& column : columns) --column;
  const MedianRule rule =
      median_rule(as_context(context), as_series(input), columns);
  return Rcpp::List::create(
      Rcpp::Named("center") = wrap_vector(rule.center),
      Rcpp::Named("bandwidth") = wrap_vector(rule.bandwidth));
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_gram(const Rcpp::List& spec,
                             const Rcpp::NumericMatrix& x,
                             const Rcpp::NumericMatrix& y,
                             const Rcpp::List& context) {
  Rcpp::NumericMatrix gram(Rcpp::no_init(x.nrow(), y.nrow()));
  fill_gram(as_context(context), as_kernel(spec), Points(as_matrix(y)).view(),
            Points(as_matrix(x)).view(), gram.begin(), x.nrow());
  return gram;
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_initial_sample(const Rcpp::List& input, int size,
                              const Rcpp::List& context) {
  const Series series = as_series(input);
  return wrap_sample(series, initial_sample(as_context(context), series, size));
}

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_residual_sample(const Rcpp::List& side, double rate,
                               const Rcpp::List& context) {
  const Side mapped = as_side(side);
  return wrap_sample(mapped.series,
                     residual_sample(as_context(context), mapped, rate));
}

namespace {

BasisGoal as_goal(const Rcpp::List& goal) {
  return {Rcpp::as<double>(goal["tol"]), Rcpp::as<double>(goal["knee"]),
          Rcpp::as<double>(goal["loosest"]), Rcpp::as<int>(goal["rank"])};
}

}  // namespace

// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_grow_basis(const Rcpp::List& spec, const Rcpp::List& basis,
                          const Rcpp::List& sample, const Rcpp::List& goal,
                          double variance, const Rcpp::List& context) {
  const GrownBasis grown =
      grow_basis(as_context(context), as_kernel(spec), as_basis(basis),
                 Points(as_matrix(sample["points"])),
                 as_vector(sample["weights"]), as_goal(goal), variance);
  return Rcpp::List::create(Rcpp::Named("basis") = wrap_basis(grown.basis),
                            Rcpp::Named("converged") = grown.converged);
}

// The loss of a basis of this rank, over the tolerance that applies to it.
// [[Rcpp::export(rng = false)]]
double cpp_shortfall(const Rcpp::List& coverage, const Rcpp::List& goal,
                     int rank) {
  const Coverage measured{Rcpp::as<double>(coverage["residual"]),
                          Rcpp::as<double>(coverage["root.residual"]),
                          Rcpp::as<double>(coverage["variance"]),
                          Rcpp::as<double>(coverage["peak"])};
  return measured.loss() / as_goal(goal).tolerance_at(rank);
}

// (f(x) - center) projection at rows `first` to `last`, NA where there is no
// point. A projection without rows stands for the identity.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_features(const Rcpp::List& side, int first, int last,
                                 const Rcpp::NumericVector& center,
                                 const Rcpp::NumericMatrix& projection,
                                 const Rcpp::List& context) {
  Side mapped = as_side(side);
  const Context run = as_context(context);
  RowMatrix onto = as_matrix(projection);
  Eigen::RowVectorXd shift = as_vector(center).transpose();
  const Index count = last - first + 1;
  const Index width = onto.rows() == 0 ? mapped.map.rank() : onto.cols();
  // A complete basis may be the raw columns, which keep their digits only if
  // they are centred first.
  if (onto.rows() > 0 &&
      !Rcpp::as<bool>(Rcpp::as<Rcpp::List>(side["basis"])["complete"])) {
    mapped.map.project(run.simd(), onto);
    shift = shift.lazyProduct(onto).eval();
    onto.resize(0, 0);
  }
  Rcpp::NumericMatrix result = unfilled_matrix(count, width);
  // Naming the columns in R would copy the result.
  SEXP names = Rf_GetColNames(projection.attr("dimnames"));
  if (Rf_isNull(names) == FALSE)
    result.attr("dimnames") = Rcpp::List::create(R_NilValue, names);
  Eigen::Map<Matrix> out(result.begin(), count, width);
  const double missing = NA_REAL;
  visit_features(
      run, mapped, first - 1, last, [&](Index block, const FeatureScratch& f) {
        const auto points = static_cast<Index>(f.rows.size());
        const Index begin = block * FeatureMap::kBlock;
        const Index size = std::min(FeatureMap::kBlock, count - begin);
        if (points < size) out.middleRows(begin, size).setConstant(missing);
        RowMatrix values =
            f.features.topLeftCorner(points, shift.size()).rowwise() - shift;
        if (onto.rows() > 0) {
          RowMatrix projected(points, width);
          run.simd().product(product_of(values, onto, projected));
          values.swap(projected);
        }
        for (Index j = 0; j < width; ++j) {
          for (Index i = 0; i < points; ++i) {
            out(f.rows[i] - first + 1, j) = values(i, j);
          }
        }
      });
  return result;
}

// a %*% b, or crossprod(a, b), on the tuned path whatever the BLAS.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_multiply(const Rcpp::NumericMatrix& a,
                                 const Rcpp::NumericMatrix& b, bool transpose,
                                 const Rcpp::List& context) {
  const RowMatrix flipped = transpose ? RowMatrix(as_matrix(a)) : RowMatrix();
  const Eigen::Map<const RowMatrix> right =
      transpose
          ? Eigen::Map<const RowMatrix>(flipped.data(), a.nrow(), a.ncol())
          : Eigen::Map<const RowMatrix>(a.begin(), a.ncol(), a.nrow());
  if (right.rows() != b.nrow()) Rcpp::stop("non-conformable matrices");
  Rcpp::NumericMatrix result(
      Rcpp::no_init(static_cast<int>(right.cols()), b.ncol()));
  // R's matrices are the transposes of row-major ones.
  multiply(as_context(context),
           product_of(
               as_matrix(b).transpose(), right,
               Eigen::Map<RowMatrix>(result.begin(), b.ncol(), right.cols())));
  return result;
}
