#include "transition.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

namespace kautocov {

namespace {

// Some shocks, with the sums of the largest ones.
class RankedShocks {
 public:
  explicit RankedShocks(std::vector<double> shocks)
      : sorted_(std::move(shocks)), sums_(sorted_.size() + 1) {
    std::sort(sorted_.begin(), sorted_.end());
    std::partial_sum(sorted_.rbegin(), sorted_.rend(), sums_.begin() + 1);
  }

  // The sum of center + scale * shock, without the values below `least`.
  double kept_sum(double center, double scale, double least) const {
    const Index kept =
        sorted_.end() - std::lower_bound(sorted_.begin(), sorted_.end(),
                                         (least - center) / scale);
    return static_cast<double>(kept) * center + scale * sums_[kept];
  }

 private:
  std::vector<double> sorted_;
  std::vector<double> sums_;
};

Index anchor_size(const ShockPool& pool) {
  return pool.shocks.rows() / pool.anchors.rows();
}

bool led_to_zero(const ShockPool& pool, Index row, Index j) {
  return pool.zeros.size() > 0 && pool.zeros(row, j) != 0;
}

// The law at one state.
class Law {
 public:
  explicit Law(const Transition& transition)
      : transition_(transition),
        center_(transition.real_columns.size()),
        probabilities_(transition.classes.rows()),
        anchors_(transition.pools.size()) {}

  void move_to(const Table& table, Index row, const double* means) {
    table_ = &table;
    row_ = row;
    means_ = means;
    std::fill(anchors_.begin(), anchors_.end(), -1);
    const Index angles = transition_.periods.size();
    const Index numbers = center_.size() - angles;
    for (Index j = 0; j < numbers; ++j) center_(j) = means[j];
    for (Index j = numbers; j < center_.size(); ++j) {
      center_(j) = std::atan2(means[j + angles], means[j]) *
                   transition_.periods(j - numbers) / 6.283185307179586;
    }
    for (Index k = 0; k < probabilities_.size(); ++k) {
      probabilities_(k) = std::max(means[center_.size() + angles + k], 1e-300);
    }
    probabilities_ /= probabilities_.sum();
  }

  // The mean of real column `j`, given the next class.
  double center(Index j, Index next_class) const {
    if (probabilities_.size() == 0) return center_(j);
    const auto effects = transition_.effects.col(j);
    return center_(j) + effects(next_class) - effects.dot(probabilities_);
  }

  const Vector& probabilities() const { return probabilities_; }

  // Writes the class at quantile `u` to a row of `out`, and returns it.
  Index draw_class(double u, Matrix& out, Index row) const {
    Index drawn = 0;
    while (drawn + 1 < probabilities_.size() && u >= probabilities_(drawn)) {
      u -= probabilities_(drawn++);
    }
    for (Index j = 0; j < transition_.classes.cols(); ++j) {
      out(row, transition_.class_columns[j]) = transition_.classes(drawn, j);
    }
    return drawn;
  }

  // The row in the pool of the shock at quantile `u`.
  Index draw_shock(Index next_class, double u) {
    if (center_.size() == 0) return 0;
    const ShockPool& pool = transition_.pools[next_class];
    Index& anchor = anchors_[next_class];
    if (anchor < 0) anchor = nearest_anchor(pool);
    const Index size = anchor_size(pool);
    const auto place = static_cast<Index>(u * static_cast<double>(size));
    return anchor * size + std::min(place, size - 1);
  }

  // Column `j` after the `shock` that was just drawn, times `scale`. A wall
  // moves low values to zero, and the others are scaled to keep the mean.
  double shocked(Index j, Index next_class, Index shock, double scale) {
    const ShockPool& pool = transition_.pools[next_class];
    const double mean = center(j, next_class);
    const double value = mean + scale * pool.shocks(shock, j);
    if (std::isnan(transition_.walls(j))) return value;
    if (mean <= 0) return 0;
    // What led to zero does so again, unless the mean is much higher here.
    const double wall = std::min(transition_.walls(j), mean);
    const auto least = [&](bool zero) {
      return zero ? std::max(wall, mean / 2) : wall;
    };
    double kept = 0;
    for (const bool zero : {false, true}) {
      kept +=
          ranked_shocks(j, next_class, zero).kept_sum(mean, scale, least(zero));
    }
    if (!(kept > 0)) return mean;
    if (value < least(led_to_zero(pool, shock, j))) return 0;
    return value * mean / kept * static_cast<double>(anchor_size(pool));
  }

 private:
  // Those near the current state that led to zero, or else the others.
  const RankedShocks& ranked_shocks(Index j, Index next_class, bool zero) {
    const Index anchor = anchors_[next_class];
    const std::array<Index, 4> key{j, next_class, anchor,
                                   static_cast<Index>(zero)};
    const auto found = ranked_.find(key);
    if (found != ranked_.end()) return found->second;
    const ShockPool& pool = transition_.pools[next_class];
    const Index size = anchor_size(pool);
    std::vector<double> shocks;
    for (Index row = anchor * size; row < (anchor + 1) * size; ++row) {
      if (led_to_zero(pool, row, j) == zero)
        shocks.push_back(pool.shocks(row, j));
    }
    return ranked_.emplace(key, std::move(shocks)).first->second;
  }

  Index nearest_anchor(const ShockPool& pool) {
    if (pool.anchors.rows() == 1) return 0;
    distances_.setZero(pool.anchors.rows());
    for (Index j = 0; j < pool.anchors.cols(); ++j) {
      const double place = pool.terms.empty() ? means_[j] * pool.scales(j)
                                              : pool.terms[j].at(*table_, row_);
      distances_.array() += (pool.anchors.col(j).array() - place).square();
    }
    const double* first = distances_.data();
    return std::min_element(first, first + distances_.size()) - first;
  }

  const Transition& transition_;
  const Table* table_ = nullptr;
  Index row_ = 0;
  const double* means_ = nullptr;
  Vector center_;
  Vector probabilities_;
  Vector distances_;
  std::vector<Index> anchors_;
  std::map<std::array<Index, 4>, RankedShocks> ranked_;
};

}  // namespace

Matrix next_rows(const Context& context, const Transition& transition,
                 const Table& table, const std::vector<Index>& rows,
                 Index size) {
  const RowMatrix means = transition.mean.evaluate(context, table, rows);
  Matrix result = Matrix::Ones(means.rows() * size, table.cols());
  const auto reals = static_cast<Index>(transition.real_columns.size());
  Law law(transition);
  for (Index i = 0; i < means.rows(); ++i) {
    law.move_to(table, rows[i], means.row(i).data());
    for (Index k = 0; k < size; ++k) {
      const auto rank = static_cast<double>(k) + 0.5;
      const Index row = i * size + k;
      // The golden ratio spreads each class over all the shocks.
      const Index drawn =
          law.draw_class(std::fmod(rank * 0.6180339887498949, 1), result, row);
      const Index shock =
          law.draw_shock(drawn, rank / static_cast<double>(size));
      for (Index j = 0; j < reals; ++j) {
        result(row, transition.real_columns[j]) =
            law.shocked(j, drawn, shock, 1);
      }
    }
  }
  return result;
}

Paths simulate_paths(const Context& context, const Transition& transition,
                     const Table& history,
                     const std::vector<PathColumn>& columns,
                     const Table& uniforms, const Table& class_uniforms,
                     bool balanced) {
  const Index count = uniforms.rows();
  const Index steps = uniforms.cols();
  const Index length = history.rows() + steps;
  const auto reals = static_cast<Index>(columns.size());
  Matrix values = Matrix::Ones(count * length, history.cols());
  const Table table(values.data(), values.rows(), values.cols());
  std::vector<Index> rows(count);
  Matrix variances(count, reals);
  for (Index i = 0; i < count; ++i) {
    values.middleRows(i * length, history.rows()) = history;
    rows[i] = i * length + history.rows() - 1;
    for (Index j = 0; j < reals; ++j) variances(i, j) = columns[j].variance;
  }

  Paths paths{Matrix(count * steps, history.cols()),
              Matrix::Zero(steps, transition.classes.rows())};
  Matrix errors(count, reals);
  Law law(transition);
  for (Index step = 0; step < steps; ++step) {
    const RowMatrix means =
        transition.mean.evaluate(context.stage(step, steps), table, rows);
    for (Index i = 0; i < count; ++i) {
      law.move_to(table, rows[i], means.row(i).data());
      const Index row = ++rows[i];
      paths.probabilities.row(step) += law.probabilities();
      const Index drawn = law.draw_class(class_uniforms(i, step), values, row);
      const Index shock = law.draw_shock(drawn, uniforms(i, step));
      for (Index j = 0; j < reals; ++j) {
        values(row, transition.real_columns[j]) = law.center(j, drawn);
        errors(i, j) =
            law.shocked(j, drawn, shock, std::sqrt(variances(i, j))) -
            law.center(j, drawn);
      }
    }
    for (Index j = 0; j < reals; ++j) {
      const PathColumn& column = columns[j];
      // A shift would lift values off a wall.
      const bool shifts = balanced && !(transition.walls(j) > 0);
      const double shift = shifts ? errors.col(j).mean() : 0;
      for (Index i = 0; i < count; ++i) {
        double& value = values(rows[i], transition.real_columns[j]);
        const double moved = std::clamp(value + errors(i, j) - shift,
                                        column.lower, column.upper);
        variances(i, j) = column.volatility.next(
            variances(i, j), (moved - value) / column.deviation);
        value = moved;
      }
    }
  }
  for (Index i = 0; i < count; ++i) {
    paths.values.middleRows(i * steps, steps) =
        values.middleRows(i * length + history.rows(), steps);
  }
  paths.probabilities /= static_cast<double>(count);
  return paths;
}

}  // namespace kautocov
