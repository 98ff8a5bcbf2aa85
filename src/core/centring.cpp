#include "centring.h"

namespace kautocov {

SweepResult centre(const Vector& products, const Centring& centring) {
  const Index lags = products.size();
  SweepResult result{Vector::Zero(lags), GramSums(lags), GramSums(lags),
                     Vector::Zero(lags), Vector::Zero(lags)};
  for (Index h = 0; h < lags; ++h) {
    const PairMatrix& m = centring.pairs[h];
    const double n = result.count[h] = m(kOne, kOne);
    if (n < 2) continue;
    const auto centred = [&](double plain, PairEntry a, PairEntry b) {
      return plain - 2 * m(a, b) / n + m(kOne, a) * m(kOne, b) / (n * n);
    };
    // The centred diagonal, as a combination of the entries; zero if constant.
    const auto diagonal = [&](PairEntry sum, PairEntry own) {
      PairVector v = PairVector::Zero();
      if (m(kOne, own) - m(kOne, sum) / n <= kConstant * m(kOne, own)) return v;
      v[kOne] = m(kOne, sum) / (n * n);
      v[sum] = -2 / n;
      v[own] = 1;
      return v;
    };
    const PairVector x = diagonal(kHeadSum, kHeadOwn);
    const PairVector y = diagonal(kTailSum, kTailOwn);
    result.all.cross[h] =
        x[kHeadOwn] * y[kTailOwn] *
        centred(2 * products[h] + m(kHeadOwn, kTailOwn), kHeadSum, kTailSum);
    result.all.head[h] =
        x[kHeadOwn] * centred(centring.head_squares[h], kHeadSum, kHeadSum);
    result.all.tail[h] =
        y[kTailOwn] * centred(centring.tail_squares[h], kTailSum, kTailSum);
    result.diagonal.cross[h] = x.dot(m * y);
    result.diagonal.head[h] = x.dot(m * x);
    result.diagonal.tail[h] = y.dot(m * y);
    result.head_trace[h] = m.col(kOne).dot(x);
    result.tail_trace[h] = m.col(kOne).dot(y);
  }
  return result;
}

}  // namespace kautocov
