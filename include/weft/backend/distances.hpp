#pragma once

#include <cmath>
#include <cstdint>

#include "weft/backend/buffer.hpp"
#include "weft/core/math.hpp"

/// Euclidean distances between the rows of two matrices. They are summed from differences: a matrix product would be
/// faster, but would lose all digits for points that are close.
namespace weft::detail {

/// A call computes a few rows and columns of the result in registers. The rows of y come in panels, transposed, of
/// which a call takes every `Threads`-th: one thread of a CPU then reads a pack, and a warp a line of memory.
template <class T, int Rows, int Columns, int Threads>
struct Distances {
  static constexpr int panel_width = Columns * Threads;
  const T *x, *panels;
  T* result;
  std::int64_t rows, cols, dimensions;

  struct FillPanels {
    const T* y;
    T* panels;
    std::int64_t cols, dimensions;

    WEFT_FN void operator()(std::int64_t j) const {
      T* const column = panels + (j - j % panel_width) * dimensions + j % panel_width;
      for (std::int64_t k = 0; k < dimensions; ++k) column[k * panel_width] = j < cols ? y[j * dimensions + k] : T{};
    }
  };

  WEFT_FN void operator()(std::int64_t call) const {
    const std::int64_t panel_count = math::ceil_div(cols, panel_width), thread = call % Threads;
    const std::int64_t row = call / Threads / panel_count * Rows, first = call / Threads % panel_count * panel_width;
    const T* y = panels + first * dimensions + thread;
    const T* points[Rows];
    WEFT_UNROLL
    for (int r = 0; r < Rows; ++r) points[r] = x + math::min(row + r, rows - 1) * dimensions;

    T sums[Rows][Columns]{};
    for (std::int64_t k = 0; k < dimensions; ++k, y += panel_width) {
      WEFT_UNROLL
      for (int r = 0; r < Rows; ++r) {
        const T coordinate = points[r][k];
        WEFT_UNROLL
        for (int c = 0; c < Columns; ++c) sums[r][c] += (coordinate - y[c * Threads]) * (coordinate - y[c * Threads]);
      }
    }
    WEFT_UNROLL
    for (int r = 0; r < Rows; ++r) {
      WEFT_UNROLL
      for (int c = 0; c < Columns; ++c) {
        const std::int64_t column = first + thread + c * Threads;
        if (row + r < rows && column < cols) result[(row + r) * cols + column] = std::sqrt(sums[r][c]);
      }
    }
  }
};

template <class B, class T>
void find_distances(const B& backend, const T* x, std::int64_t rows, const T* y, std::int64_t cols,
                    std::int64_t dimensions, T* result) {
  constexpr bool is_device = Engine<B>::is_device;
  constexpr int block_rows = is_device ? 8 : 4, threads = is_device ? 32 : 1;
  using Work = Distances<T, block_rows, is_device ? 4 : 8, threads>;
  const std::int64_t panel_count = math::ceil_div(cols, Work::panel_width), padded = panel_count * Work::panel_width;
  const Buffer<T> panels(backend, padded * dimensions);
  Engine<B>::for_each(backend, padded, dimensions, typename Work::FillPanels{y, panels.data(), cols, dimensions});
  Engine<B>::for_each(backend, math::ceil_div(rows, block_rows) * panel_count * threads, 8 * (dimensions + 4),
                      Work{x, panels.data(), result, rows, cols, dimensions});
}

}  // namespace weft::detail
