#pragma once

#include <cstdint>

#include "weft/backend/cuda/warp.cuh"
#include "weft/backend/row_product.hpp"

/// The product of a jagged slice. Lanes take its rows in sorted order, and hand the sums back through shared memory.
namespace weft::detail::gpu {

/// One strip, whose entries begin at `position`, and in which this lane's row has `length` of them. Columns are loaded
/// a round ahead, so that a round waits for memory once and not twice.
template <class T, class S, class Column, class X>
__device__ WEFT_INLINE T sum_jagged_rows(const S* values, const Column* columns, const Load<T, X>& x, int position,
                                         int length) {
  constexpr int depth = 4;
  int places[depth];
  Column column[depth];
  const auto load_columns = [&] {
#pragma unroll
    for (int u = 0; u < depth; ++u) {
      // A lane whose row has ended loads the first entry. Loads under a condition may be issued one after another.
      places[u] = u < length ? position + lane_index() : 0;
      position += __popc(__ballot_sync(all_lanes, u < length));
      column[u] = load_once(columns + places[u]);
    }
  };
  T sum{};
  load_columns();
#pragma unroll 1
  while (__any_sync(all_lanes, length > 0)) {
    S value[depth];
    X gathered[depth];
#pragma unroll
    for (int u = 0; u < depth; ++u) value[u] = load_once(values + places[u]);
    gather(x, column, gathered);
    length -= depth;
    load_columns();
#pragma unroll
    for (int u = 0; u < depth; ++u) {
      const T term = entry_product<T>(value[u], gathered[u]);
      add_to(sum, u - depth < length ? term : T{});
    }
  }
  return sum;
}

/// The sum of the row with the sorted `key`, in the slice that begins with the row `top`.
template <class T, class S, class Index, class X>
__device__ WEFT_INLINE T sum_jagged_strip(const Load<T, X>& x, const Record<S, Index>& record, std::int64_t top,
                                          int strip, int key) {
  const int start = record.sorted().strip_starts[strip], length = SortedRows::length(key);
  if (record.slice.encoding == Encoding::jagged) {
    return sum_jagged_rows(record.values(), record.columns(), x, start, length);
  }
  const Load<T, X> near{&x[top + record.slice.base], x.stride};
  return sum_jagged_rows(record.values(), record.narrow_columns(), near, start, length);
}

/// A warp takes the whole slice.
template <class T, class S, class Index, class X>
__device__ WEFT_INLINE void multiply_jagged(const Load<T, X>& x, const Record<S, Index>& record, std::int64_t first,
                                            T (&sums)[slice_strips]) {
  T* const window = window_of<T>(warp_in_block());
  const std::uint16_t* const keys = record.sorted().keys + lane_index();
  if (lane_index() < 3) prefetch(keys + lane_index() * 64);
#pragma unroll 1
  for (int strip = 0; strip < slice_strips; ++strip) {
    const int key = keys[strip * strip_rows];
    window[SortedRows::row(key)] = sum_jagged_strip(x, record, first, strip, key);
  }
  __syncwarp();
#pragma unroll
  for (int s = 0; s < slice_strips; ++s) sums[s] = window[s * strip_rows + lane_index()];
  __syncwarp();
}

__device__ WEFT_INLINE void sync_warps_of_slice() {
  static_assert(block_warps == 2 * slice_strips);
  if (warp_in_block() < slice_strips) {
    asm volatile("bar.sync 1, 128;" ::: "memory");
  } else {
    asm volatile("bar.sync 2, 128;" ::: "memory");
  }
}

/// Four neighbouring warps take the slice together, so all of them must call this.
template <class T, class S, class Index, class X>
__device__ WEFT_INLINE void multiply_jagged(const Load<T, X>& x, const Record<S, Index>& record, std::int64_t first,
                                            T (&sums)[1]) {
  const int strip = warp_in_block() % slice_strips, key = record.sorted().keys[strip * strip_rows + lane_index()];
  const T sum = sum_jagged_strip(x, record, first - strip * strip_rows, strip, key);
  const int row = SortedRows::row(key);
  sync_warps_of_slice();
  window_of<T>(warp_in_block() - strip + row / strip_rows)[row % strip_rows] = sum;
  sync_warps_of_slice();
  sums[0] = window_of<T>(warp_in_block())[lane_index()];
  __syncwarp();
}

}  // namespace weft::detail::gpu
