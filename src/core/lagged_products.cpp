#include "lagged_products.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace kautocov {
namespace {

using RowsMap = Eigen::Map<const RowMatrix, 0, Eigen::OuterStride<>>;

constexpr Index kMaxChannelSums = Index{56} << 20;  // 448 MiB

RowsMap map_rows(FeatureRows from, Index first, Index rows, Index cols) {
  return {from.data + first * from.stride, rows, cols,
          Eigen::OuterStride<>(from.stride)};
}

Index channels_of(Index size) { return 3 * (size / 2 + 1); }

}  // namespace

ProductPlan::ProductPlan(std::vector<Index> shifts, Index head_rank,
                         Index tail_rank, Index length)
    : shifts_(std::move(shifts)),
      head_rank_(head_rank),
      tail_rank_(tail_rank),
      width_(round_up(tail_rank, 4)) {
  if (!shifts_.empty()) choose_size(length);
  // A chunk fits the cache if the rank is small, and is otherwise deep enough
  // for efficient products. Chunks are equal, so the last is not mostly
  // padding.
  const Index rank = std::max(head_rank, tail_rank);
  const Index unit = size_ == 0 ? 1 : 2 * block();
  const Index most = size_ == 0 ? (rank <= 64 ? 1024 : 2048)
                                : std::clamp<Index>(rank / 2, 10, 32);
  const Index units = std::max<Index>(block_count(length, unit), 1);
  chunk_ = unit * block_count(units, block_count(units, most));

  const double turn = 2 * std::acos(-1.0) / static_cast<double>(size_);
  for (Index j = 0; j < size_; ++j) {
    cosine_.push_back(std::cos(turn * static_cast<double>(j)));
    sine_.push_back(std::sin(turn * static_cast<double>(j)));
    reversed_.push_back(
        j == 0 ? 0
               : static_cast<int>(reversed_[j / 2] / 2 + j % 2 * size_ / 2));
  }
}

// Costs are in multiply-adds of a large matrix product.
void ProductPlan::choose_size(Index length) {
  const auto times = static_cast<double>(length);
  const auto entries = static_cast<double>(head_rank_ * width_);
  const auto lags = static_cast<double>(shifts_.size());
  double best = times * lags * entries;
  for (Index size = 16; size <= kMaxTransform; size *= 2) {
    const auto useful = static_cast<double>(size - shifts_.back());
    const auto channels = static_cast<double>(channels_of(size));
    if (useful < 1 || channels * entries > kMaxChannelSums) continue;
    const double transforms = 60.0 * static_cast<double>(head_rank_ + width_) *
                              static_cast<double>(size);
    const double products = 1.2 * channels * entries;
    // Memory is charged as well, so that it is only spent for a real gain.
    const double set_up =
        channels * entries * (lags + 100) +
        (channels * entries > 4e6 ? times * channels * entries / 400 : 0);
    const double cost = (times / useful + 2) * (transforms + products) + set_up;
    if (cost < best) {
      best = cost;
      size_ = size;
    }
  }
}

Index ProductPlan::channels() const {
  return size_ == 0 ? static_cast<Index>(shifts_.size()) : channels_of(size_);
}

RowMatrix ProductPlan::zero_sums() const {
  return RowMatrix::Zero(channels(), head_rank_ * width_);
}

void ProductPlan::transform(const Context& context, FeatureRows rows,
                            Index count, Index width, double sign,
                            RowMatrix& spectra) const {
  const Index blocks = chunk_ / block();
  spectra.resize(channels(), round_up(blocks * width, 16) + 8);
  context.for_each(blocks / 2, [&](Index pair) {
    const double* first = rows.data + 2 * pair * block() * rows.stride;
    context.simd().transform(
        {size_, cosine_.data(), sine_.data(), reversed_.data(), first,
         first + block() * rows.stride, count, width, rows.stride, sign,
         spectra.data() + 2 * pair * width, spectra.cols()});
  });
}

void ProductPlan::add(const Context& context, FeatureRows head,
                      FeatureRows tail, RowMatrix& sums,
                      ProductScratch& scratch) const {
  const auto update = [&](Index channel, FeatureRows x, FeatureRows y,
                          Index first, Index rows) {
    return update_of(
        map_rows(x, 0, rows, head_rank_).transpose(),
        map_rows(y, first, rows, width_),
        Eigen::Map<RowMatrix>(sums.row(channel).data(), head_rank_, width_));
  };
  if (size_ == 0) {
    for (Index h = 0; h < channels(); ++h) {
      multiply(context, update(h, head, tail, shifts_[h], chunk_));
    }
    return;
  }
  const Index head_width = round_up(head_rank_, context.simd().lanes);
  const Index tail_width = round_up(width_, context.simd().lanes);
  transform(context, head, block(), head_width, -1, scratch.head_spectra);
  transform(context, tail, size_, tail_width, 1, scratch.tail_spectra);
  context.for_each(channels(), [&](Index channel) {
    context.simd().product(
        update(channel, {scratch.head_spectra.row(channel).data(), head_width},
               {scratch.tail_spectra.row(channel).data(), tail_width}, 0,
               chunk_ / block()));
  });
}

std::vector<RowMatrix> ProductPlan::finish(const Context& context,
                                           const RowMatrix& sums) const {
  const auto lags = static_cast<Index>(shifts_.size());
  RowMatrix inverted;
  if (size_ > 0) {
    // With the products T1 = re re, T2 = im im and T3 = (re - im)(re + im), the
    // cross-spectrum is T1 + T2 + i (T3 - T1 + T2). The lagged sum is the real
    // part of its inverse transform. The end frequencies were added twice.
    RowMatrix inverse(lags, channels());
    for (Index h = 0; h < lags; ++h) {
      for (Index k = 0; k <= size_ / 2; ++k) {
        const double weight =
            (k == 0 || k == size_ / 2 ? 0.5 : 1) / static_cast<double>(size_);
        const double c = weight * cosine_[k * shifts_[h] % size_];
        const double s = weight * sine_[k * shifts_[h] % size_];
        inverse.block<1, 3>(h, 3 * k) << c + s, c - s, -s;
      }
    }
    inverted.resize(lags, sums.cols());
    multiply(context, product_of(inverse, sums, inverted));
  }
  const RowMatrix& by_lag = size_ > 0 ? inverted : sums;
  std::vector<RowMatrix> result(lags);
  for (Index h = 0; h < lags; ++h) {
    result[h] = map_rows({by_lag.data() + h * by_lag.cols(), width_}, 0,
                         head_rank_, tail_rank_);
  }
  return result;
}

}  // namespace kautocov
