#include "information.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace kautocov {
namespace {

using Codes = std::vector<int>;
using Pairs = std::vector<std::pair<Index, Index>>;

Codes quantile_codes(const double* values, Index size, int bins) {
  std::vector<double> sorted(values, values + size);
  Codes codes(size);
  auto from = sorted.begin();
  for (int bin = 1; bin < bins && size > 0; ++bin) {
    const auto cut = sorted.begin() + size * bin / bins;
    std::nth_element(from, cut, sorted.end());
    from = cut;
    const double limit = *cut;
    for (Index i = 0; i < size; ++i) {
      codes[i] += static_cast<int>(values[i] >= limit);
    }
  }
  return codes;
}

Pairs lagged_pairs(const std::vector<Index>& times, Index lag) {
  const auto size = static_cast<Index>(times.size());
  Pairs pairs;
  for (Index head = 0, tail = 0; head < size; ++head) {
    while (tail < size && times[tail] < times[head] + lag) ++tail;
    if (tail < size && times[tail] == times[head] + lag) {
      pairs.emplace_back(head, tail);
    }
  }
  return pairs;
}

double information(const Codes& head, const Codes& tail, const Pairs& pairs,
                   int bins) {
  if (pairs.empty()) return 0;
  Matrix table = Matrix::Zero(bins, bins);
  for (const auto& [i, j] : pairs) table(head[i], tail[j]) += 1;
  const auto count = static_cast<double>(pairs.size());
  const Vector rows = table.rowwise().sum();
  const Vector columns = table.colwise().sum();
  double sum = -0.5 * (bins - 1) * (bins - 1);
  for (int j = 0; j < bins; ++j) {
    for (int i = 0; i < bins; ++i) {
      const double cell = table(i, j);
      if (cell > 0) sum += cell * std::log(cell * count / rows[i] / columns[j]);
    }
  }
  return sum / count;
}

}  // namespace

Information binned_information(const Eigen::Map<const Matrix>& values,
                               const std::vector<Index>& times,
                               const std::vector<Index>& lags, int bins) {
  const Index width = values.cols();
  Information result{Vector::Zero(width), Matrix::Zero(width, width)};
  std::vector<Codes> codes(width);
  const Pairs same = lagged_pairs(times, 0);
  for (Index j = 0; j < width; ++j) {
    codes[j] = quantile_codes(values.col(j).data(), values.rows(), bins);
    for (Index i = 0; i < j; ++i) {
      result.mutual(i, j) = result.mutual(j, i) =
          information(codes[i], codes[j], same, bins);
    }
  }
  for (const Index lag : lags) {
    const Pairs pairs = lagged_pairs(times, lag);
    for (Index j = 0; j < width; ++j) {
      result.serial[j] += information(codes[j], codes[j], pairs, bins) /
                          static_cast<double>(lags.size());
    }
  }
  return result;
}

}  // namespace kautocov
