#pragma once

#include <cstdint>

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

/// The loads of several diagonals are issued before any is used, since bandwidth comes from loads in flight.
template <bool IsStencil, int Strips, class T, class S, class Index, class X>
__device__ WEFT_INLINE void multiply_diagonals(const Load<T, X>& x, const Record<S, Index>& record, std::int64_t first,
                                               T (&sums)[Strips]) {
  constexpr int depth = sizeof(T) == 16 ? (Strips > 1 ? 1 : 3) : Strips > 1 ? 2 : IsStencil ? 5 : 4;
  const int count = record.slice.count, top_strip = Strips == 1 ? static_cast<int>(first % slice_rows) / strip_rows : 0;
  const Diagonal<S>* const diagonals = record.diagonals();
  const S* const values = record.values() + top_strip * count * strip_rows + lane_index();
  const Load<T, X> own{&x[first + lane_index()], x.stride};
  const unsigned lane_bit = 1U << lane_index();
  // Each round would otherwise wait for memory once more, to learn where in x to look.
  if (lane_index() < count) prefetch(diagonals + lane_index());
#pragma unroll 1
  for (int start = 0; start < count; start += depth) {
    S value[depth][Strips];
    X gathered[depth][Strips];
#pragma unroll
    for (int u = 0; u < depth; ++u) {
      const int d = math::min(start + u, count - 1);
      const Diagonal<S> diagonal = diagonals[d];
      const X* const source = &own[diagonal.offset];
#pragma unroll
      for (int s = 0; s < Strips; ++s) {
        const unsigned rows = Strips == 1 ? diagonals[d].present[top_strip] : diagonal.present[s];
        const bool is_present = start + u < count && (rows & lane_bit) != 0;
        gathered[u][s] = is_present ? source[s * strip_rows * x.stride] : X{};
        if constexpr (IsStencil) {
          value[u][s] = is_present ? diagonal.value : S{};
        } else {
          value[u][s] = start + u < count ? load_once(values + (s * count + d) * strip_rows) : S{};
        }
      }
    }
#pragma unroll
    for (int u = 0; u < depth; ++u) {
#pragma unroll
      for (int s = 0; s < Strips; ++s) add_to(sums[s], entry_product<T>(value[u][s], gathered[u][s]));
    }
  }
}

/// `values` and `columns` begin with the strip, in which this lane's row has `length` entries.
template <class T, class S, class Column, class X>
__device__ WEFT_INLINE T multiply_jagged(const S* values, const Column* columns, const Load<T, X>& x, int length) {
  constexpr int depth = 4;
  const unsigned lanes_above = (1U << lane_index()) - 1;
  T sum{};
  int position = 0;
#pragma unroll 1
  for (; __any_sync(all_lanes, length > 0); length -= depth) {
    S value[depth];
    Column column[depth];
#pragma unroll
    for (int u = 0; u < depth; ++u) {
      const unsigned rows = __ballot_sync(all_lanes, u < length);
      // A lane whose row has ended loads the first entry. Loads under a condition may be issued one after another.
      const int k = u < length ? position + __popc(rows & lanes_above) : 0;
      position += __popc(rows);
      column[u] = load_once(columns + k);
      value[u] = load_once(values + k);
    }
    X gathered[depth];
    gather(x, column, gathered);
#pragma unroll
    for (int u = 0; u < depth; ++u) {
      const T term = entry_product<T>(value[u], gathered[u]);
      add_to(sum, u < length ? term : T{});
    }
  }
  return sum;
}

/// For the encodings that need the offsets of the rows.
template <class T, class S, class Index, class X>
__device__ WEFT_INLINE T multiply_strip(const RowProduct<T, S, Index, X>& product, const Record<S, Index>& record,
                                        std::int64_t top) {
  const SparseRows<S, Index>& matrix = product.matrix;
  if (product.ready != nullptr) return product.ready[math::min(top + lane_index(), matrix.rows - 1)];
  const Index begin = matrix.offsets[math::min(top + lane_index(), matrix.rows)];
  const Index end = matrix.offsets[math::min(top + lane_index() + 1, matrix.rows)];
  if (record.slice.encoding == Encoding::rows) return multiply_rows(product, begin, end);

  const std::int64_t slice_top = top & -std::int64_t{slice_rows};
  const Index strip_begin = __shfl_sync(all_lanes, begin, 0);
  const auto in_slice = static_cast<int>(strip_begin - matrix.offsets[slice_top]);
  const auto length = static_cast<int>(end - begin);
  if constexpr (sizeof(T) == 16) {
    // Such sums leave room for few warps, too few to wait for memory in each round.
    const auto count = static_cast<int>(__shfl_sync(all_lanes, end, warp_lanes - 1) - strip_begin);
    const auto fetch_ahead = [&](const auto* data) {
      const int k = (lane_index() + 1) * (128 / int{sizeof *data});
      if (k < count) asm volatile("prefetch.global.L2 [%0];" ::"l"(data + in_slice + k));
    };
    if (record.slice.encoding != Encoding::narrow_rows) fetch_ahead(record.values());
    if (record.slice.encoding == Encoding::jagged) fetch_ahead(record.columns());
    if (record.slice.encoding == Encoding::narrow_jagged) fetch_ahead(record.narrow_columns());
  }
  if (record.slice.encoding == Encoding::jagged) {
    return multiply_jagged(record.values() + in_slice, record.columns() + in_slice, product.x, length);
  }
  const Load<T, X> near{&product.x[slice_top + record.slice.base], product.x.stride};
  if (record.slice.encoding == Encoding::narrow_jagged) {
    return multiply_jagged(record.values() + in_slice, record.narrow_columns() + in_slice, near, length);
  }
  T sum{};
  const auto from = static_cast<int>(begin - strip_begin);
  stream_entries(matrix.values + strip_begin, record.narrow_columns() + in_slice, near,
                 __shfl_sync(all_lanes, from + length, warp_lanes - 1), from, from + length, sum);
  return sum;
}

/// All lanes of the warp must call this, also those past the last row.
template <int Strips, class T, class S, class Index, class X>
__device__ WEFT_INLINE Staged<T, Strips> multiply_tile(const RowProduct<T, S, Index, X>& product, std::int64_t first) {
  Staged<T, Strips> sums{};
  const Record<S, Index> record = product.matrix.record_at(first);
  if (record.slice.encoding == Encoding::stencil) {
    multiply_diagonals<true>(product.x, record, first, sums.by_strip);
  } else if (record.slice.encoding == Encoding::diagonals) {
    multiply_diagonals<false>(product.x, record, first, sums.by_strip);
  } else {
#pragma unroll 1
    for (int strip = 0; strip < Strips; ++strip) {
      // A run-time index would move the sums from registers to memory, so they are shifted through instead.
#pragma unroll
      for (int s = 1; s < Strips; ++s) sums.by_strip[s - 1] = sums.by_strip[s];
      sums.by_strip[Strips - 1] = multiply_strip(product, record, first + strip * strip_rows);
    }
  }
  return sums;
}

}  // namespace weft::detail::gpu
