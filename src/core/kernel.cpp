#include "kernel.h"

#include <algorithm>

namespace kautocov {
namespace {

using Strided = Eigen::Map<RowMatrix, 0, Eigen::OuterStride<>>;

FactorView view_of(const Factor& factor) {
  return {factor.type,           static_cast<Index>(factor.columns.size()),
          factor.columns.data(), factor.scale.data(),
          factor.anchor.data(),  factor.offset,
          factor.degree};
}

void emit(const Matrix& values, const KernelOutput& out) {
  Strided to(out.data, values.rows(), values.cols(),
             Eigen::OuterStride<>(out.stride));
  if (out.multiply) {
    to.array() *= values.array();
  } else {
    to = out.weight * values;
  }
}

}  // namespace

Kernel::Kernel(std::vector<Term> terms) : terms_(std::move(terms)) {
  for (const Term& term : terms_) {
    for (const Factor& factor : term.factors) {
      if (factor.type == KernelType::kCustom) thread_safe_ = false;
    }
  }
}

double Kernel::linear_weight() const {
  if (terms_.size() != 1 || terms_[0].factors.size() != 1) return 0;
  const Factor& factor = terms_[0].factors[0];
  const bool linear = factor.type == KernelType::kPolynomial &&
                      factor.degree == 1 && factor.offset == 0 &&
                      std::all_of(factor.anchor.begin(), factor.anchor.end(),
                                  [](double anchor) { return anchor == 0; });
  return linear ? terms_[0].weight : 0;
}

void Kernel::combine(const FactorLoop& evaluate, Index rows, Index cols,
                     double* out, Index stride) const {
  if (rows == 0 || cols == 0) return;
  RowMatrix later(terms_.size() > 1 ? rows : 0, cols);
  for (const Term& term : terms_) {
    const bool first = &term == terms_.data();
    KernelOutput to{first ? out : later.data(), first ? stride : cols,
                    term.weight, false};
    for (const Factor& factor : term.factors) {
      evaluate(factor, to);
      to.multiply = true;
    }
    if (!first) Strided(out, rows, cols, Eigen::OuterStride<>(stride)) += later;
  }
}

void Kernel::gram(const Simd& simd, PointsView a, PointsView b, double* out,
                  Index stride) const {
  if (table_) {
    for (Index i = 0; i < a.size; ++i) {
      const double* row = table_->row(static_cast<Index>(a.data[i])).data();
      std::transform(
          b.data, b.data + b.size, out + i * stride,
          [row](double point) { return row[static_cast<Index>(point)]; });
    }
    return;
  }
  const auto evaluate = [&](const Factor& factor, const KernelOutput& to) {
    if (factor.type == KernelType::kCustom) {
      emit(factor.custom(a, b), to);
    } else {
      simd.gram(view_of(factor), a, b, to);
    }
  };
  combine(std::cref(evaluate), a.size, b.size, out, stride);
}

void Kernel::paired(const Simd& simd, PointsView a, PointsView b,
                    double* out) const {
  if (table_) {
    std::transform(
        a.data, a.data + a.size, b.data, out, [this](double i, double j) {
          return (*table_)(static_cast<Index>(i), static_cast<Index>(j));
        });
    return;
  }
  const auto evaluate = [&](const Factor& factor, const KernelOutput& to) {
    if (factor.type != KernelType::kCustom) {
      simd.paired(view_of(factor), a, b, to);
      return;
    }
    // A custom kernel gives whole Gram matrices only: use small ones.
    constexpr Index kTile = 32;
    Matrix values(1, a.size);
    for (Index i = 0; i < a.size; i += kTile) {
      const Index count = std::min(kTile, a.size - i);
      const Matrix tile = factor.custom(slice(a, i, count), slice(b, i, count));
      for (Index j = 0; j < count; ++j) values(0, i + j) = tile(j, j);
    }
    emit(values, to);
  };
  combine(std::cref(evaluate), 1, a.size, out, a.size);
}

void fill_gram(const Context& context, const Kernel& kernel, PointsView a,
               PointsView b, double* out, Index stride) {
  constexpr Index kRows = 128;
  constexpr Index kCols = 1024;
  const Index across = block_count(b.size, kCols);
  context.threaded_if(kernel.thread_safe() && a.size * b.size > kRows * kCols)
      .for_each(across * block_count(a.size, kRows), [&](Index tile) {
        const Index i = tile / across * kRows;
        const Index j = tile % across * kCols;
        kernel.gram(context.simd(), slice(a, i, std::min(kRows, a.size - i)),
                    slice(b, j, std::min(kCols, b.size - j)),
                    out + i * stride + j, stride);
      });
}

}  // namespace kautocov
