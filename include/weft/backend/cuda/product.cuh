#pragma once

#include <cstdint>

#include "weft/backend/cuda/diagonal_product.cuh"
#include "weft/backend/cuda/jagged_product.cuh"
#include "weft/backend/cuda/rows_product.cuh"

/// The sparse product of one warp's tile: a whole slice or one of its strips. A lane takes one row of each strip.
namespace weft::detail::gpu {

/// A sparse product that has been computed for this tile.
template <class T, int Strips>
struct Staged {
  using type = T;
  static constexpr Usage usage{};
  T by_strip[Strips];
};

/// All lanes of the warp must call this, also those past the last row. Whole slices need a consecutive x.
template <int Strips, class T, class S, class Index, class X>
__device__ WEFT_INLINE Staged<T, Strips> multiply_tile(const RowProduct<T, S, Index, X>& product, std::int64_t first) {
  Staged<T, Strips> sums{};
  const Record<S, Index> record = product.matrix.record_at(first);
  const Load<T, X> x{product.x.data, Strips == 1 ? product.x.stride : 1};
  if (record.slice.encoding == Encoding::stencil) {
    multiply_diagonals<true>(x, record, first, sums.by_strip);
  } else if (record.slice.encoding == Encoding::diagonals) {
    multiply_diagonals<false>(x, record, first, sums.by_strip);
  } else if (record.slice.encoding != Encoding::rows) {
    multiply_jagged(x, record, first, sums.by_strip);
  } else {
#pragma unroll 1
    for (int strip = 0; strip < Strips; ++strip) {
      // A run-time index would move the sums from registers to memory, so they are shifted through instead.
#pragma unroll
      for (int s = 1; s < Strips; ++s) sums.by_strip[s - 1] = sums.by_strip[s];
      sums.by_strip[Strips - 1] = multiply_strip(product, first + strip * strip_rows);
    }
  }
  return sums;
}

}  // namespace weft::detail::gpu
