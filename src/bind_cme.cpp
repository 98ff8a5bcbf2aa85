// Bindings for conditional mean embeddings and their forecasts.
#include <algorithm>
#include <cmath>

#include "bind.h"
#include "core/neighbours.h"
#include "core/ridge.h"
#include "core/transition.h"

using namespace kautocov;

namespace {

// From column_terms(): a row per term.
std::vector<LagTerm> as_terms(const Rcpp::NumericMatrix& table) {
  std::vector<LagTerm> terms;
  terms.reserve(table.nrow());
  for (int i = 0; i < table.nrow(); ++i) {
    terms.push_back({static_cast<LagTerm::Kind>(static_cast<int>(table(i, 0))),
                     static_cast<Index>(table(i, 1)) - 1,
                     static_cast<Index>(table(i, 2)), table(i, 3), table(i, 4),
                     table(i, 5)});
  }
  return terms;
}

// From engine_regression().
Regression as_regression(const Rcpp::List& list) {
  Regression regression{as_vector(list["intercept"]),
                        as_terms(list["terms"]),
                        as_matrix(list["slopes"]),
                        {}};
  const Rcpp::List expansions = list["expansions"];
  for (const Rcpp::List expansion : expansions) {
    regression.expansions.push_back({as_kernel(expansion["spec"]),
                                     Points(as_matrix(expansion["pivots"])),
                                     as_matrix(expansion["weights"])});
  }
  return regression;
}

RowMatrix as_zeros(const Rcpp::List& pool) {
  if (!pool.containsElementNamed("zeros") || Rf_isNull(pool["zeros"]) != FALSE)
    return {};
  const Rcpp::NumericMatrix zeros = pool["zeros"];
  return as_matrix(zeros);
}

// From engine_transition().
Transition as_transition(const Rcpp::List& list) {
  Transition transition{
      as_regression(list["mean"]), as_indices(list["reals"], -1),
      as_vector(list["periods"]),  as_indices(list["categories"], -1),
      as_matrix(list["classes"]),  as_matrix(list["effects"]),
      as_vector(list["walls"]),    {}};
  const Rcpp::List pools = list["pools"];
  for (const Rcpp::List pool : pools) {
    transition.pools.push_back({as_terms(pool["terms"]),
                                as_vector(pool["scales"]),
                                as_matrix(pool["anchors"]),
                                as_matrix(pool["shocks"]), as_zeros(pool)});
  }
  return transition;
}

// A row per stage: its period, its rate and its blur.
Differencer as_differencer(const Rcpp::NumericMatrix& stages) {
  Differencer differencer;
  for (int i = 0; i < stages.nrow(); ++i) {
    differencer.add_stage(static_cast<Index>(stages(i, 0)), stages(i, 1),
                          static_cast<Index>(stages(i, 2)));
  }
  return differencer;
}

}  // namespace

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_lag_terms(const Rcpp::NumericMatrix& values,
                                  const Rcpp::IntegerVector& rows,
                                  const Rcpp::NumericMatrix& terms) {
  const Table table = as_matrix(values);
  Rcpp::NumericMatrix result(
      Rcpp::no_init(static_cast<int>(rows.size()), terms.nrow()));
  double* out = result.begin();
  for (const LagTerm& term : as_terms(terms)) {
    for (const int row : rows) *out++ = term.at(table, row - 1);
  }
  return result;
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_regression(const Rcpp::List& regression,
                                   const Rcpp::NumericMatrix& values,
                                   const Rcpp::IntegerVector& rows,
                                   const Rcpp::List& context) {
  return wrap_matrix(as_regression(regression)
                         .evaluate(as_context(context), as_matrix(values),
                                   as_indices(rows, -1)));
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_normal_equations(const Rcpp::NumericMatrix& system,
                                         const Rcpp::List& context) {
  return wrap_matrix(
      solve_normal_equations(as_context(context).simd(), as_matrix(system)));
}

// `folds` comes from time_folds(). With `center`, each fit has a free constant.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_held_out(const Rcpp::NumericMatrix& features,
                        const Rcpp::NumericMatrix& targets,
                        const Rcpp::NumericMatrix& penalties,
                        const Rcpp::IntegerMatrix& folds, bool center,
                        bool stop_early, const Rcpp::List& context) {
  const Index size = features.ncol();
  RowMatrix x = RowMatrix::Ones(features.nrow(), center ? size + 1 : size);
  RowMatrix y = as_matrix(targets);
  Matrix diagonals = Matrix::Zero(x.cols(), penalties.ncol());
  diagonals.topRows(size) = as_matrix(penalties);
  for (Index j = 0; j < size; ++j) {
    const auto column = as_matrix(features).col(j);
    x.col(j) = column.array() - (center ? column.mean() : 0);
  }
  for (Index j = 0; center && j < y.cols(); ++j) {
    y.col(j).array() -= y.col(j).mean();
  }
  std::vector<Fold> blocks;
  blocks.reserve(folds.nrow());
  for (int k = 0; k < folds.nrow(); ++k) {
    blocks.push_back({folds(k, 0), folds(k, 1), folds(k, 2), folds(k, 3)});
  }
  const std::vector<RowMatrix> path =
      held_out_errors(as_context(context), x, y, diagonals, blocks, stop_early);
  Rcpp::List errors(path.size());
  for (R_xlen_t i = 0; i < errors.size(); ++i) errors[i] = wrap_matrix(path[i]);
  return errors;
}

// Two columns: the remainder of each value, and what the stages then expect
// `lag` rows later.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_difference(const Rcpp::NumericVector& values,
                                   const Rcpp::IntegerVector& runs,
                                   const Rcpp::NumericMatrix& stages, int lag,
                                   const Rcpp::List& context) {
  const Context run = as_context(context);
  const Differencer start = as_differencer(stages);
  Rcpp::NumericMatrix result(Rcpp::no_init(static_cast<int>(values.size()), 2));
  int row = 0;
  for (const int length : runs) {
    Differencer differencer = start;
    for (int i = 0; i < length; ++i, ++row) {
      result(row, 0) = differencer.remove(values[row]);
      result(row, 1) = differencer.expected(lag);
      if (row % 4096 == 4095)
        run.poll(row / static_cast<double>(values.size()));
    }
  }
  return result;
}

// The values that follow `history`, given stacked paths of their remainders.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericVector cpp_undifference(const Rcpp::NumericVector& history,
                                     const Rcpp::NumericMatrix& stages,
                                     const Rcpp::NumericVector& remainders,
                                     int steps) {
  Differencer start = as_differencer(stages);
  for (const double value : history) start.remove(value);
  Rcpp::NumericVector result(Rcpp::no_init(remainders.size()));
  Differencer differencer;
  for (R_xlen_t i = 0; i < result.size(); ++i) {
    if (i % steps == 0) differencer = start;
    result[i] = differencer.restore(remainders[i]);
  }
  return result;
}

// The variance before each error, and after the last.
// [[Rcpp::export(rng = false)]]
std::vector<double> cpp_variances(const Rcpp::NumericVector& errors,
                                  double reaction, double memory) {
  const Volatility volatility{reaction, memory};
  std::vector<double> variances{1};
  for (const double error : errors) {
    variances.push_back(volatility.next(variances.back(), error));
  }
  return variances;
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_neighbour_losses(const Rcpp::NumericMatrix& points,
                                         const Rcpp::NumericMatrix& values,
                                         const Rcpp::IntegerVector& times,
                                         int gap,
                                         const Rcpp::IntegerVector& anchors,
                                         const Rcpp::IntegerVector& sizes,
                                         const Rcpp::List& context) {
  return wrap_matrix(neighbour_losses(
      as_context(context), as_matrix(points), as_matrix(values),
      as_indices(times), gap, as_indices(anchors, -1), as_indices(sizes)));
}

// [[Rcpp::export(rng = false)]]
std::vector<int> cpp_neighbour_lists(const Rcpp::NumericMatrix& points,
                                     const Rcpp::IntegerVector& anchors,
                                     int size, const Rcpp::List& context) {
  std::vector<int> rows;
  for (const Index row : neighbour_lists(as_context(context), as_matrix(points),
                                         as_indices(anchors, -1), size)) {
    rows.push_back(static_cast<int>(row) + 1);
  }
  return rows;
}

// A Latin hypercube: each column is a fixed shuffle of (1:rows - 1/2) / rows.
// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_stratified(int rows, int columns, int stream) {
  Rcpp::NumericMatrix result(rows, columns);
  for (int j = 0; j < columns; ++j) {
    for (int i = 0; i < rows; ++i) {
      const Index key = 2 * (static_cast<Index>(j) * rows + i) + stream;
      const auto other = static_cast<int>(scramble(key) * (i + 1));
      result(i, j) = result(other, j);
      result(other, j) = (i + 0.5) / rows;
    }
  }
  return result;
}

// [[Rcpp::export(rng = false)]]
Rcpp::NumericMatrix cpp_next_rows(const Rcpp::List& transition,
                                  const Rcpp::NumericMatrix& values,
                                  const Rcpp::IntegerVector& rows, int size,
                                  const Rcpp::List& context) {
  return wrap_matrix(next_rows(as_context(context), as_transition(transition),
                               as_matrix(values), as_indices(rows, -1), size));
}

// `columns` has a row per real column, with the fields of a PathColumn.
// [[Rcpp::export(rng = false)]]
Rcpp::List cpp_paths_ahead(const Rcpp::List& transition,
                           const Rcpp::NumericMatrix& history,
                           const Rcpp::NumericMatrix& columns,
                           const Rcpp::NumericMatrix& uniforms,
                           const Rcpp::NumericMatrix& class_uniforms,
                           bool balanced, const Rcpp::List& context) {
  std::vector<PathColumn> moves;
  moves.reserve(columns.nrow());
  for (int j = 0; j < columns.nrow(); ++j) {
    moves.push_back({columns(j, 0), columns(j, 1), columns(j, 2), columns(j, 3),
                     Volatility{columns(j, 4), columns(j, 5)}});
  }
  const Paths paths = simulate_paths(
      as_context(context), as_transition(transition), as_matrix(history), moves,
      as_matrix(uniforms), as_matrix(class_uniforms), balanced);
  return Rcpp::List::create(
      Rcpp::Named("values") = wrap_matrix(paths.values),
      Rcpp::Named("probabilities") = wrap_matrix(paths.probabilities));
}
