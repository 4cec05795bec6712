#pragma once

#include <cstdint>

#include "weft/backend/cuda/warp.cuh"
#include "weft/backend/row_product.hpp"

/// The product of a strip of compressed rows. The lanes of a warp read consecutive entries, whichever rows those are
/// in, and pass the products through shared memory to the lanes that own the rows.
namespace weft::detail::gpu {

/// This lane's share of the entries from `begin` up to `end`.
template <class T, class S, class Index, class X>
__device__ WEFT_INLINE T sum_interleaved(const RowProduct<T, S, Index, X>& product, std::int64_t begin,
                                         std::int64_t end) {
  T sum{};
#pragma unroll 4
  for (std::int64_t k = begin + lane_index(); k < end; k += warp_lanes) {
    add_to(sum, entry_product<T>(product.matrix.values[k], product.x[product.matrix.columns[k]]));
  }
  return sum;
}

template <class Product>
__global__ void __launch_bounds__(block_threads) sum_chunks(const Product product, const Launch launch) {
  const std::int64_t chunk = warp_in_grid();
  if (chunk >= product.summary.entries / chunk_entries || !needs_chunk(launch, product.matrix, chunk)) return;
  const auto sum = warp_sum(sum_interleaved(product, chunk * chunk_entries, (chunk + 1) * chunk_entries));
  if (lane_index() == 0) product.chunk_sums[chunk] = sum;
}

/// The whole warp sums one row; the result is in lane 0.
template <class T, class S, class Index, class X>
__device__ WEFT_INLINE T sum_long_row(const RowProduct<T, S, Index, X>& product, std::int64_t begin, std::int64_t end) {
  const Chunks chunks(begin, end);
  const std::int64_t skip_from = chunks.empty() ? end : chunks.first * chunk_entries;
  const std::int64_t skip_to = chunks.empty() ? end : chunks.last * chunk_entries;
  T sum{};
#pragma unroll 1
  for (int side = 0; side < 2; ++side) {
    add_to(sum, sum_interleaved(product, side == 0 ? begin : skip_to, side == 0 ? skip_from : end));
  }
#pragma unroll 1
  for (std::int64_t chunk = chunks.first + lane_index(); chunk < chunks.last; chunk += warp_lanes) {
    add_to(sum, product.chunk_sums[chunk]);
  }
  return warp_sum(sum);
}

/// Adds to `sum` those of `count` entries that are between this lane's `begin` and `end`. The warp's
/// `window` has room for `Depth` numbers of each lane.
template <int Depth, class T, class S, class Index, class X>
__device__ WEFT_INLINE void stream_entries(const S* values, const Index* columns, const Load<T, X>& x, int count,
                                           int begin, int end, T* window, T& sum) {
  constexpr int at_once = Depth < 8 ? Depth : 8;
#pragma unroll 1
  for (int start = 0; start < count; start += Depth * warp_lanes) {
    S value[Depth];
    Index column[Depth];
#pragma unroll
    for (int u = 0; u < Depth; ++u) {
      const int k = math::min(start + u * warp_lanes + lane_index(), count - 1);
      column[u] = load_once(columns + k);
      value[u] = load_once(values + k);
    }
    X gathered[Depth];
    gather(x, column, gathered);
#pragma unroll
    for (int u = 0; u < Depth; ++u) window[u * warp_lanes + lane_index()] = entry_product<T>(value[u], gathered[u]);
    __syncwarp();
    const int last = math::min(end - start, Depth * warp_lanes);
#pragma unroll 1
    for (int k = math::max(begin - start, 0); k < last; k += at_once) {
#pragma unroll
      for (int u = 0; u < at_once; ++u) add_to(sum, k + u < last ? window[k + u] : T{});
    }
    __syncwarp();
  }
}

/// This lane's row has the entries from `begin` up to `end`.
template <class T, class S, class Index, class X>
__device__ WEFT_INLINE T multiply_rows(const RowProduct<T, S, Index, X>& product, Index begin, Index end) {
  T sum{};
  unsigned long_rows = __ballot_sync(all_lanes, end - begin > short_row_limit);
  // Runs of short rows alternate with long rows.
  for (int top = 0; top < warp_lanes; long_rows &= long_rows - 1) {
    const int next_long = long_rows != 0 ? __ffs(static_cast<int>(long_rows)) - 1 : warp_lanes;
    const Index from = __shfl_sync(all_lanes, begin, top);
    const Index to = __shfl_sync(all_lanes, long_rows != 0 ? begin : end, math::min(next_long, warp_lanes - 1));
    const bool in_run = top <= lane_index() && lane_index() < next_long;
    stream_entries<sizeof(T) == 16 ? 2 : 4>(product.matrix.values + from, product.matrix.columns + from, product.x,
                                            static_cast<int>(to - from), in_run ? static_cast<int>(begin - from) : 0,
                                            in_run ? static_cast<int>(end - from) : 0, window_of<T>(), sum);
    if (long_rows == 0) break;
    const T total = sum_long_row(product, to, __shfl_sync(all_lanes, end, next_long));
    const T from_lane_0 = cub::ShuffleIndex<warp_lanes>(total, 0, all_lanes);
    if (lane_index() == next_long) sum = from_lane_0;
    top = next_long + 1;
  }
  return sum;
}

/// Lane l gets the row `top + l`.
template <class T, class S, class Index, class X>
__device__ WEFT_INLINE T multiply_strip(const RowProduct<T, S, Index, X>& product, std::int64_t top) {
  const SparseRows<S, Index>& matrix = product.matrix;
  if (product.ready != nullptr) return product.ready[math::min(top + lane_index(), matrix.rows - 1)];
  const std::int64_t row = top + lane_index(), last = matrix.rows;
  return multiply_rows(product, matrix.offsets[math::min(row, last)], matrix.offsets[math::min(row + 1, last)]);
}

}  // namespace weft::detail::gpu
