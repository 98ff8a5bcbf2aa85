// The matrix product. See simd_loops.h.
//
// Most products here are thin, with a few dozen columns, and many have a
// triangular factor or result. So operands are copied into panels only when
// they are wide, and the triangles are skipped tile by tile.
#ifndef KAUTOCOV_CORE_SIMD_PRODUCT_H
#define KAUTOCOV_CORE_SIMD_PRODUCT_H

#include "simd_vector.h"

namespace kautocov {
namespace {

constexpr Index kTileCols = kTileVectors * kLanes;
constexpr Index kPanelDepth = 160;
constexpr Index kPanelRows = 128;
constexpr Index kThin = 64;

// A product of at most kTileRows by Vectors * kLanes, held in registers. Whole
// vectors of B are read, even past `cols`.
template <Index Vectors>
KAUTOCOV_INLINE void multiply_tile(const Product& tile) {
  Vec sums[kTileRows][Vectors];
  Index offsets[kTileRows];
  KAUTOCOV_UNROLL
  for (Index i = 0; i < kTileRows; ++i) {
    offsets[i] = lesser(i, tile.rows - 1) * tile.a_row_stride;
    KAUTOCOV_UNROLL
    for (Index v = 0; v < Vectors; ++v) sums[i][v] = Vec{};
  }
  const double* a = tile.a;
  const double* b = tile.b;
  for (Index k = 0; k < tile.depth; ++k) {
    Vec row[Vectors];
    KAUTOCOV_UNROLL
    for (Index v = 0; v < Vectors; ++v) row[v] = load(b + v * kLanes);
    KAUTOCOV_UNROLL
    for (Index i = 0; i < kTileRows; ++i) {
      const Vec entry = splat(a[offsets[i]]);
      KAUTOCOV_UNROLL
      for (Index v = 0; v < Vectors; ++v) sums[i][v] += entry * row[v];
    }
    a += tile.a_depth_stride;
    b += tile.b_stride;
  }
  if (tile.rows == kTileRows && tile.cols == Vectors * kLanes) {
    KAUTOCOV_UNROLL
    for (Index i = 0; i < kTileRows; ++i) {
      KAUTOCOV_UNROLL
      for (Index v = 0; v < Vectors; ++v) {
        double* c = tile.c + i * tile.c_stride + v * kLanes;
        store(c, (tile.accumulate ? load(c) : Vec{}) + sums[i][v] * tile.alpha);
      }
    }
    return;
  }
  double edge[kTileRows][Vectors * kLanes];
  KAUTOCOV_UNROLL
  for (Index i = 0; i < kTileRows; ++i) {
    KAUTOCOV_UNROLL
    for (Index v = 0; v < Vectors; ++v) store(&edge[i][v * kLanes], sums[i][v]);
  }
  for (Index i = 0; i < tile.rows; ++i) {
    double* c = tile.c + i * tile.c_stride;
    for (Index j = 0; j < tile.cols; ++j) {
      c[j] = (tile.accumulate ? c[j] : 0) + edge[i][j] * tile.alpha;
    }
  }
}

// Runs down a strip of at most kTileCols columns. Successive tiles of A lie
// `a_tile_stride` apart.
template <Index Vectors>
void multiply_strip(const Product& strip, Index a_tile_stride) {
  if constexpr (Vectors > 1) {
    if (strip.cols <= (Vectors - 1) * kLanes) {
      multiply_strip<Vectors - 1>(strip, a_tile_stride);
      return;
    }
  }
  Product tile = strip;
  for (Index i = 0; i < strip.rows; i += kTileRows) {
    tile.rows = lesser(kTileRows, strip.rows - i);
    if (strip.shape == Product::Shape::kLowerC &&
        i + tile.rows + strip.diagonal <= 0) {
      continue;
    }
    tile.a = strip.a + i / kTileRows * a_tile_stride;
    tile.c = strip.c + i * strip.c_stride;
    multiply_tile<Vectors>(tile);
  }
}

inline void pack_left(const Product& block, double* panel) {
  for (Index i = 0; i < block.rows; i += kTileRows) {
    const double* from = block.a + i * block.a_row_stride;
    const Index last = block.rows - 1 - i;
    const bool contiguous = block.a_row_stride == 1 && last >= kTileRows - 1;
    for (Index k = 0; k < block.depth; ++k, panel += kTileRows) {
      const double* column = from + k * block.a_depth_stride;
      if (contiguous) {
        __builtin_memcpy(panel, column, kTileRows * sizeof(double));
        continue;
      }
      KAUTOCOV_UNROLL
      for (Index row = 0; row < kTileRows; ++row) {
        panel[row] = column[lesser(row, last) * block.a_row_stride];
      }
    }
  }
}

inline void pack_right(const Product& strip, double* panel) {
  for (Index k = 0; k < strip.depth; ++k, panel += kTileCols) {
    const double* from = strip.b + k * strip.b_stride;
    KAUTOCOV_UNROLL
    for (Index j = 0; j < kTileCols; j += kLanes) {
      if (j + kLanes <= strip.cols) {
        store(panel + j, load(from + j));
      } else {
        store(panel + j, Vec{});
        for (Index c = j; c < strip.cols; ++c) panel[c] = from[c];
      }
    }
  }
}

// At most kPanelRows by kPanelDepth of A, which start at depth `first`.
inline void multiply_block(Product block, Index first) {
  alignas(64) double left[kPanelRows * kPanelDepth];
  alignas(64) double right[kPanelDepth * kTileCols];
  Index a_tile_stride = kTileRows * block.a_row_stride;
  if (block.cols > kThin) {
    pack_left(block, left);
    block.a = left;
    block.a_row_stride = 1;
    block.a_depth_stride = kTileRows;
    a_tile_stride = kTileRows * block.depth;
  }
  if (block.shape == Product::Shape::kLowerC) {
    block.cols =
        lesser(block.cols, round_up(block.rows + block.diagonal, kLanes));
  }
  for (Index j = 0; j < block.cols; j += kTileCols) {
    Product strip = block;
    strip.cols = lesser(kTileCols, block.cols - j);
    strip.b += j;
    strip.c += j;
    strip.diagonal -= j;
    if (block.shape == Product::Shape::kUpperB) {
      strip.depth = lesser(block.depth, j + strip.cols - first);
      if (strip.depth <= 0) continue;
    }
    if (block.b_stride > kThin || strip.cols % kLanes != 0) {
      pack_right(strip, right);
      strip.b = right;
      strip.b_stride = kTileCols;
    }
    multiply_strip<kTileVectors>(strip, a_tile_stride);
  }
}

inline void product(const Product& task) {
  const Index panels = task.depth == 0 ? 1 : (task.depth - 1) / kPanelDepth + 1;
  const Index step = (task.depth + panels - 1) / panels;
  for (Index i = 0; i < task.rows; i += kPanelRows) {
    for (Index panel = 0; panel < panels; ++panel) {
      const Index k = panel * step;
      Product block = task;
      block.rows = lesser(kPanelRows, task.rows - i);
      block.depth = lesser(step, task.depth - k);
      block.a += i * task.a_row_stride + k * task.a_depth_stride;
      block.b += k * task.b_stride;
      block.c += i * task.c_stride;
      block.diagonal += i;
      block.accumulate = task.accumulate || panel > 0;
      multiply_block(block, k);
    }
  }
}

}  // namespace
}  // namespace kautocov

#endif
