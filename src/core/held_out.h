// How well the singular functions of one set of pairs correlate on another.
#ifndef KAUTOCOV_CORE_HELD_OUT_H
#define KAUTOCOV_CORE_HELD_OUT_H

#include <vector>

#include "symmetric_eigen.h"

namespace kautocov {

// Second moments of the features of pairs.
struct Pencil {
  Matrix head;
  Matrix tail;
  Matrix cross;  // head by tail
};

// For each ridge, takes the leading singular functions of `train`, whitened by
// `axes` plus the ridge. For each span, solves again without the ridge among
// that many of them, which gives pairs of functions (u, v) of unit variance.
//
// The result has a column for each span within each ridge. With m the last and
// largest span, its rows hold the means on `test` of u v, u^2 and v^2, each for
// m pairs. Pairs that do not exist have zeros.
Matrix held_out_products(const Context& context, const Pencil& train,
                         const Pencil& test, const Eigenpairs& axes,
                         const Vector& ridges, const std::vector<Index>& spans);

}  // namespace kautocov

#endif
