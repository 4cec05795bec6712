#pragma once

#include <cmath>
#include <cstdint>

#include "weft/backend/buffer.hpp"
#include "weft/core/math.hpp"

/// Euclidean distances between the rows of two matrices. They are summed from differences: a matrix product would be
/// faster, but would lose all digits for points that are close.
namespace weft::detail {

/// The rows of y come in panels, each transposed and padded to the same width.
template <class T>
struct Distances {
  const T *x, *panels;
  T* result;
  std::int64_t rows, cols, dimensions;
};

template <class T, int Width>
struct FillPanels {
  const T* y;
  T* panels;
  std::int64_t cols, dimensions;

  WEFT_FN void operator()(std::int64_t j) const {
    T* const column = panels + (j - j % Width) * dimensions + j % Width;
    for (std::int64_t k = 0; k < dimensions; ++k) column[k * Width] = j < cols ? y[j * dimensions + k] : T{};
  }
};

/// A warp computes a few rows of the result for one panel, in registers.
template <class T>
struct DeviceDistances : Distances<T> {
  static constexpr int block_rows = 8, columns = 4, threads = 32, width = columns * threads;

  WEFT_FN void operator()(std::int64_t call) const {
    const Distances<T>& d = *this;
    const std::int64_t panel_count = math::ceil_div(d.cols, width), thread = call % threads;
    const std::int64_t row = call / threads / panel_count * block_rows, first = call / threads % panel_count * width;
    const T* y = d.panels + first * d.dimensions + thread;
    const T* points[block_rows];
    WEFT_UNROLL
    for (int r = 0; r < block_rows; ++r) points[r] = d.x + math::min(row + r, d.rows - 1) * d.dimensions;

    T sums[block_rows][columns]{};
    for (std::int64_t k = 0; k < d.dimensions; ++k, y += width) {
      WEFT_UNROLL
      for (int r = 0; r < block_rows; ++r) {
        WEFT_UNROLL
        for (int c = 0; c < columns; ++c) {
          const T difference = points[r][k] - y[c * threads];
          sums[r][c] += difference * difference;
        }
      }
    }
    WEFT_UNROLL
    for (int r = 0; r < block_rows; ++r) {
      WEFT_UNROLL
      for (int c = 0; c < columns; ++c) {
        const std::int64_t column = first + thread + c * threads;
        if (row + r < d.rows && column < d.cols) d.result[(row + r) * d.cols + column] = std::sqrt(sums[r][c]);
      }
    }
  }
};

/// `Block` is `DeviceDistances` or its like.
template <class Block, class B, class T>
void find_distances(const B& backend, const T* x, std::int64_t rows, const T* y, std::int64_t cols,
                    std::int64_t dimensions, T* result) {
  const std::int64_t panel_count = math::ceil_div(cols, Block::width), padded = panel_count * Block::width;
  const Buffer<T> panels(backend, padded * dimensions);
  Engine<B>::for_each(backend, padded, dimensions, FillPanels<T, Block::width>{y, panels.data(), cols, dimensions});
  Engine<B>::for_each(backend, math::ceil_div(rows, Block::block_rows) * panel_count * Block::threads,
                      8 * (dimensions + 4), Block{{x, panels.data(), result, rows, cols, dimensions}});
}

}  // namespace weft::detail
