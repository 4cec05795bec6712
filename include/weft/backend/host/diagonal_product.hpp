#pragma once

#include <cstdint>

#include "weft/backend/host/pack.hpp"

/// The product of a slice that is stored by diagonal, on a CPU.
namespace weft::detail::host {

/// For complex numbers, and strips whose diagonals run off the ends of x.
template <bool IsStencil, class T, class S, class Index, class X>
WEFT_NOINLINE void multiply_strip_by_row(const Record<S, Index> record, const X* x, std::int64_t first, int strip,
                                         T* out) {
  for (int r = 0; r < strip_rows; ++r) out[r] = T{};
  for (int d = 0; d < record.slice.count; ++d) {
    const auto diagonal = record.template diagonals<IsStencil>()[d];
    for (int r = 0; r < strip_rows; ++r) {
      if ((diagonal.present[strip] >> r & 1) == 0) continue;
      const X factor = x[first + r + diagonal.offset];
      if constexpr (IsStencil) {
        add_to(out[r], entry_product<T>(diagonal.value, factor));
      } else {
        add_to(out[r], entry_product<T>(record.values()[record.place_by_strip(d, strip) + r], factor));
      }
    }
  }
}

/// False, with nothing written, if a pack would reach outside x.
template <bool IsStencil, class T, class S, class Index, class X>
WEFT_INLINE bool multiply_strip_in_packs(const Record<S, Index>& record, const X* x, std::int64_t cols,
                                         std::int64_t first, int strip, T* out) {
  constexpr int packs = strip_rows / pack_lanes;
  const auto* const diagonals = record.template diagonals<IsStencil>();
  Pack<T> sums[packs]{};
  // In sorted rows, the last diagonal is the first to reach each part of x.
  for (int p = 0; p < packs; ++p) prefetch_ahead(x, first + diagonals[record.slice.count - 1].offset + p * pack_lanes);
  for (int d = 0; d < record.slice.count; ++d) {
    const std::uint32_t present = diagonals[d].present[strip];
    const std::int64_t column = first + diagonals[d].offset;
    const auto product = [&](int p) {
      Pack<T> values;
      if constexpr (IsStencil) {
        values = Pack<T>::all(static_cast<T>(diagonals[d].value));
      } else {
        const S* const source = record.values() + record.place_by_strip(d, strip) + p * pack_lanes;
        prefetch_ahead(source, 0, 8192);  // several times as fast a stream as a vector, so further ahead
        values = Pack<T>::load(source);
      }
      return (values * Pack<T>::load(x + column + p * pack_lanes)).rounded();
    };
    if (present == ~std::uint32_t{0}) [[likely]] {
      WEFT_UNROLL
      for (int p = 0; p < packs; ++p) sums[p] = sums[p] + product(p);
    } else if (present != 0) {
      if (column < 0 || column + strip_rows > cols) return false;
      WEFT_UNROLL
      for (int p = 0; p < packs; ++p) sums[p] = sums[p] + product(p).only(present >> (p * pack_lanes));
    }
  }
  WEFT_UNROLL
  for (int p = 0; p < packs; ++p) sums[p].store(out + p * pack_lanes);
  return true;
}

/// Writes a whole slice, which begins with the row `first`, to `out`.
template <bool IsStencil, class T, class S, class Index, class X>
WEFT_INLINE void multiply_diagonals(const Record<S, Index>& record, const X* x, std::int64_t cols, std::int64_t first,
                                    T* out) {
  for (int strip = 0; strip < slice_strips; ++strip, first += strip_rows, out += strip_rows) {
    if constexpr (Packable<T> && PackStorage<S> && PackStorage<X>) {
      if (multiply_strip_in_packs<IsStencil>(record, x, cols, first, strip, out)) continue;
    }
    multiply_strip_by_row<IsStencil>(record, x, first, strip, out);
  }
}

}  // namespace weft::detail::host
