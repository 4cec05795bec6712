#pragma once

#include <cstdint>

#include "weft/backend/cuda/warp.cuh"
#include "weft/backend/row_product.hpp"

/// The product of a jagged slice. A lane sums one row at a time.
namespace weft::detail::gpu {

/// The row whose `length` entries begin at `position`. `step(left)`, which all lanes call together, is the distance
/// from an entry to the next, if `left` of them remain. Columns are loaded a round ahead, so that a round waits for
/// memory once and not twice.
template <class T, class S, class Column, class X, class Step>
__device__ WEFT_INLINE T sum_jagged_entries(const S* values, const Column* columns, const Load<T, X>& x, int position,
                                            int length, const Step& step) {
  constexpr int depth = 4;
  int places[depth];
  Column column[depth];
  const auto load_columns = [&] {
#pragma unroll
    for (int u = 0; u < depth; ++u) {
      // A lane whose row has ended loads the first entry. Loads under a condition may be issued one after another.
      places[u] = u < length ? position : 0;
      position += step(length - u);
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

/// The row at `place` in a `strip` of the sorted rows, in the slice that begins with the row `top`.
template <class T, class S, class Index, class X, class Step>
__device__ WEFT_INLINE T sum_jagged_row(const Load<T, X>& x, const Record<S, Index>& record, std::int64_t top,
                                        int strip, int place, int length, const Step& step) {
  const int position = record.sorted().strip_starts[strip] + place;
  if (record.slice.encoding == Encoding::jagged) {
    return sum_jagged_entries(record.values(), record.columns(), x, position, length, step);
  }
  const Load<T, X> near{&x[top + record.slice.base], x.stride};
  return sum_jagged_entries(record.values(), record.narrow_columns(), near, position, length, step);
}

/// A warp takes the whole slice. Lanes take the rows in sorted order, and hand the sums back through shared memory.
template <class T, class S, class Index, class X>
__device__ WEFT_INLINE void multiply_jagged(const Load<T, X>& x, const Record<S, Index>& record, std::int64_t first,
                                            T (&sums)[slice_strips]) {
  T* const window = window_of<T>();
  const std::uint16_t* const keys = record.sorted().keys + lane_index();
  if (lane_index() < 3) prefetch(keys + lane_index() * 64);
#pragma unroll 1
  for (int strip = 0; strip < slice_strips; ++strip) {
    const int key = keys[strip * strip_rows];
    window[SortedRows::row(key)] = sum_jagged_row(x, record, first, strip, lane_index(), SortedRows::length(key),
                                                  [](int left) { return lanes_where(left > 0); });
  }
  __syncwarp();
#pragma unroll
  for (int s = 0; s < slice_strips; ++s) sums[s] = window[s * strip_rows + lane_index()];
  __syncwarp();
}

/// A warp takes one strip. Each lane finds its own row among the sorted ones, so that no warp waits for another.
template <class T, class S, class Index, class X>
__device__ WEFT_INLINE void multiply_jagged(const Load<T, X>& x, const Record<S, Index>& record, std::int64_t first,
                                            T (&sums)[1]) {
  const auto top = static_cast<int>(first % slice_rows);
  auto* const ranks = reinterpret_cast<std::uint8_t*>(window_of<T>());
  int lengths[slice_strips];
#pragma unroll
  for (int s = 0; s < slice_strips; ++s) {
    const int rank = s * strip_rows + lane_index(), key = record.sorted().keys[rank];
    ranks[SortedRows::row(key)] = static_cast<std::uint8_t>(rank);
    lengths[s] = SortedRows::length(key);
  }
  __syncwarp();
  const int rank = ranks[top + lane_index()], strip = rank / strip_rows;
  const int length = SortedRows::length(record.sorted().keys[rank]);
  __syncwarp();
  sums[0] = sum_jagged_row(x, record, first - top, strip, rank % strip_rows, length, [&](int left) {
    int longer = 0;
#pragma unroll
    for (int s = 0; s < slice_strips; ++s) longer += lanes_where(lengths[s] > length - left);
    return math::min(longer - strip * strip_rows, strip_rows);
  });
}

}  // namespace weft::detail::gpu
