#pragma once

#include <cstdint>

#include "weft/backend/engine.hpp"
#include "weft/core/math.hpp"
#include "weft/dense/fourier/window.hpp"

/// Convolution by its definition.
namespace weft::detail {

/// Call k sums a block of `Rows` x `Cols` entries, which stay in registers.
template <class T, int Rows, int Cols>
struct SumBlock {
  Window<T> window;
  std::int64_t blocks_across;

  WEFT_FN void operator()(std::int64_t k) const {
    const Reach rows = window.rows, cols = window.cols;
    const std::int64_t top = k / blocks_across * Rows, left = k % blocks_across * Cols;
    if (is_inside(rows, top, Rows) && is_inside(cols, left, Cols)) return sum<Rows, Cols>(top, left);
    for (std::int64_t i = top; i < math::min(top + Rows, rows.count); ++i) {
      if (is_inside(cols, left, Cols)) {
        sum<1, Cols>(i, left);
      } else {
        for (std::int64_t j = left; j < math::min(left + Cols, cols.count); ++j) sum<1, 1>(i, j);
      }
    }
  }

  /// Whether these entries of the result exist and all take the same entries of the kernel.
  static WEFT_FN bool is_inside(const Reach& axis, std::int64_t first, int count) {
    const std::int64_t at = axis.first + first;
    return count == 1 || (first + count <= axis.count && at >= axis.kernel - 1 && at + count <= axis.image);
  }

  /// Terms outside the image are left out, not multiplied by zero.
  template <int Height, int Breadth>
  WEFT_FN void sum(std::int64_t top, std::int64_t left) const {
    const Reach rows = window.rows, cols = window.cols;
    const std::int64_t i = rows.first + top, j = cols.first + left;
    const std::int64_t first_a = math::max<std::int64_t>(0, i - rows.image + 1), last_a = math::min(rows.kernel, i + 1);
    const std::int64_t first_b = math::max<std::int64_t>(0, j - cols.image + 1), last_b = math::min(cols.kernel, j + 1);
    T sums[Height][Breadth]{};
    for (std::int64_t a = first_a; a < last_a; ++a) {
      for (std::int64_t b = first_b; b < last_b; ++b) {
        const T weight = window.kernel[a * cols.kernel + b];
        const T* const corner = window.image + (i - a) * cols.image + (j - b);
        WEFT_UNROLL
        for (int r = 0; r < Height; ++r) {
          WEFT_UNROLL
          for (int c = 0; c < Breadth; ++c) sums[r][c] = sums[r][c] + weight * corner[r * cols.image + c];
        }
      }
    }
    WEFT_UNROLL
    for (int r = 0; r < Height; ++r) {
      for (int c = 0; c < Breadth; ++c) window.result[(top + r) * cols.count + left + c] = sums[r][c];
    }
  }
};

template <class T, Backend B>
WEFT_NOINLINE void convolve_directly(const B& backend, const Window<T>& window) {
  // Neighbouring threads of a GPU take neighbouring columns, as the lanes of a CPU's registers do.
  constexpr int rows = Engine<B>::is_device ? 8 : 1, cols = Engine<B>::is_device ? 1 : 32;
  const std::int64_t across = math::ceil_div(window.cols.count, cols);
  Engine<B>::for_each(backend, math::ceil_div(window.rows.count, rows) * across,
                      math::min<std::int64_t>(window.rows.kernel * window.cols.kernel, 1 << 16) * rows * cols,
                      SumBlock<T, rows, cols>{window, across});
}

}  // namespace weft::detail
