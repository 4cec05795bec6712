#pragma once

#include <cstdint>

#include "weft/backend/cuda/warp.cuh"
#include "weft/backend/row_product.hpp"

namespace weft::detail::gpu {

/// The product of a slice that is stored by diagonal, or of one of its strips. The loads of several diagonals are
/// issued before any is used, since bandwidth comes from loads in flight.
template <bool IsStencil, int Strips, class T, class S, class Index, class X>
__device__ WEFT_INLINE void multiply_diagonals(const Load<T, X>& x, const Record<S, Index>& record, std::int64_t first,
                                               T (&sums)[Strips]) {
  constexpr int depth = sizeof(T) == 16 ? (Strips > 1 ? 1 : 3) : IsStencil ? 5 : Strips > 1 ? 3 : 4;
  const int count = record.slice.count, top = Strips == 1 ? static_cast<int>(first % slice_rows) : 0;
  const auto* const diagonals = record.template diagonals<IsStencil>();
  const Load<T, X> own{&x[first + lane_index()], x.stride};
  const unsigned lane_bit = 1U << lane_index();
  // Each round would otherwise wait for memory once more, to learn where in x to look.
  if (lane_index() < count) prefetch(diagonals + lane_index());
#pragma unroll 1
  for (int start = 0; start < count; start += depth) {
    S value[depth][Strips];
    X gathered[depth][Strips];
    bool is_present[depth][Strips];
#pragma unroll
    for (int u = 0; u < depth; ++u) {
      const int d = math::min(start + u, count - 1);
      const auto diagonal = diagonals[d];
      const X* const source = &own[diagonal.offset];
#pragma unroll
      for (int s = 0; s < Strips; ++s) {
        const unsigned rows = Strips == 1 ? diagonals[d].present[top / strip_rows] : diagonal.present[s];
        is_present[u][s] = start + u < count && (rows & lane_bit) != 0;
        gathered[u][s] = is_present[u][s] ? source[s * strip_rows * x.stride] : X{};
        if constexpr (IsStencil) {
          value[u][s] = diagonal.value;
        } else {
          const int place = diagonal.value.of(top + s * strip_rows + lane_index(), diagonal.offset);
          value[u][s] = start + u < count ? record.values()[place] : S{};
        }
      }
    }
#pragma unroll
    for (int u = 0; u < depth; ++u) {
#pragma unroll
      for (int s = 0; s < Strips; ++s) {
        // A stencil's value may be infinite, and must not reach the rows that lack it.
        if (!IsStencil || is_present[u][s]) add_to(sums[s], entry_product<T>(value[u][s], gathered[u][s]));
      }
    }
  }
}

}  // namespace weft::detail::gpu
