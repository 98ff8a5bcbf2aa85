// A kernel: a weighted sum of products of simple kernels.
#ifndef KAUTOCOV_CORE_KERNEL_H
#define KAUTOCOV_CORE_KERNEL_H

#include <functional>
#include <memory>
#include <stdexcept>
#include <utility>
#include <vector>

#include "points.h"

namespace kautocov {

struct Factor {
  KernelType type = KernelType::kGaussian;
  std::vector<int> columns;
  std::vector<double> scale;
  std::vector<double> anchor;
  double offset = 0;
  int degree = 1;
  // For kCustom: the Gram matrix. It is called on the calling thread only.
  std::function<Matrix(PointsView, PointsView)> custom;
};

struct Term {
  double weight = 1;
  std::vector<Factor> factors;
};

// A custom kernel left a residual that round-off cannot explain.
class IndefiniteKernel : public std::runtime_error {
 public:
  IndefiniteKernel() : std::runtime_error("indefinite kernel") {}
};

class Kernel {
 public:
  explicit Kernel(std::vector<Term> terms);
  // Looks its values up in a Gram matrix. A point is then a row number.
  explicit Kernel(RowMatrix table)
      : table_(std::make_shared<const RowMatrix>(std::move(table))) {}

  // False if a factor is custom, in which case workers must not evaluate it.
  bool thread_safe() const { return thread_safe_; }

  // The w in k(x, y) = w x'y over some columns, or 0 if k has another form.
  double linear_weight() const;

  // out[i * stride + j] = k(a_i, b_j)
  void gram(const Simd& simd, PointsView a, PointsView b, double* out,
            Index stride) const;
  // out[i] = k(a_i, b_i)
  void paired(const Simd& simd, PointsView a, PointsView b, double* out) const;

  // Throws IndefiniteKernel if `residual`, the part of `diagonal` = k(x, x)
  // that a basis leaves out, shows that a custom kernel is indefinite.
  void check_residual(double residual, double diagonal) const {
    if (!thread_safe_ && residual < -1e-4 * diagonal - 1e-300) {
      throw IndefiniteKernel();
    }
  }

 private:
  using FactorLoop = std::function<void(const Factor&, const KernelOutput&)>;
  void combine(const FactorLoop& evaluate, Index rows, Index cols, double* out,
               Index stride) const;

  std::vector<Term> terms_;
  std::shared_ptr<const RowMatrix> table_;
  bool thread_safe_ = true;
};

// The Gram matrix in parallel tiles: out[i * stride + j] = k(a_i, b_j).
void fill_gram(const Context& context, const Kernel& kernel, PointsView a,
               PointsView b, double* out, Index stride);

}  // namespace kautocov

#endif
