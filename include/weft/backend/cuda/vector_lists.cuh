#pragma once

#include <algorithm>
#include <cstdint>

#include "weft/backend/cuda/algorithms.cuh"
#include "weft/backend/cuda/groups.cuh"
#include "weft/backend/vector_lists.hpp"

namespace weft::detail::gpu {

/// How many entries of a vector a thread loads at once.
template <class T, int Bytes>
inline constexpr int entries_in = Bytes / math::max(8, int{sizeof(T)});

/// A warp keeps a tile of the right vectors in registers while the left ones pass. Lane i has the totals of left[i].
template <class T, class S>
__global__ void __launch_bounds__(block_threads)
    inner_products_kernel(const __grid_constant__ InnerProducts<T, S> work, Packed<T>* shares) {
  static_assert(listed_vectors == warp_lanes);
  constexpr int width = InnerProducts<T, S>::width, depth = entries_in<T, 64>, tile = depth * warp_lanes;
  if (work.stop != nullptr && *work.stop != 0) return;
  Packed<T> totals[width]{};
  for (std::int64_t first = warp_in_grid() * tile; first < work.length; first += warps_in_grid() * tile) {
    const auto rest = static_cast<int>(math::min<std::int64_t>(work.length - first, tile)) - lane_index();
    const auto load = [&](const S* vector, T(&entries)[depth]) {
      WEFT_UNROLL
      for (int d = 0; d < depth; ++d) {
        entries[d] = d * warp_lanes < rest ? convert<T>(vector[first + lane_index() + d * warp_lanes]) : T(0);
      }
    };
    T right[width][depth], left[depth];
    WEFT_UNROLL
    for (int j = 0; j < width; ++j) load(work.right[j], right[j]);
    // Backwards, since a list that ends in the right vectors still has those in cache.
    for (int i = work.left_count - 1; i >= 0; --i) {
      load(work.left[i], left);
      WEFT_UNROLL
      for (int j = 0; j < width; ++j) {
        T sum(0);
        WEFT_UNROLL
        for (int d = 0; d < depth; ++d) sum = sum + math::conj(left[d]) * right[j][d];
        WEFT_UNROLL
        for (int distance = warp_lanes / 2; distance > 0; distance /= 2) {
          sum = sum + cub::ShuffleIndex<warp_lanes>(sum, lane_index() ^ distance, all_lanes);
        }
        if (lane_index() == i) totals[j] = totals[j] + convert<Packed<T>>(sum);
      }
    }
  }

  __shared__ Packed<T> of_warps[block_warps][width * warp_lanes];
  WEFT_UNROLL
  for (int j = 0; j < width; ++j) of_warps[warp_in_block()][j * warp_lanes + lane_index()] = totals[j];
  __syncthreads();
  if (threadIdx.x >= width * warp_lanes) return;
  Packed<T> total(0);
  for (const auto& of_warp : of_warps) total = total + of_warp[threadIdx.x];
  shares[blockIdx.x * width * warp_lanes + threadIdx.x] = total;
}

template <class T, class S>
void inner_products(const Cuda& backend, const InnerProducts<T, S>& work) {
  const OnDevice scope(backend.device);
  // Few enough to be resident together.
  const std::int64_t most = 3 * device_state(backend.device).multiprocessors;
  const auto blocks = std::clamp<std::int64_t>(math::ceil_div(work.length, entries_in<T, 64> * block_threads), 1, most);
  const Buffer<Packed<T>> shares(allocate(backend, bytes_for(most * SumOfShares<T, S>::products, sizeof(Packed<T>))));
  launch_kernel(backend.stream, blocks, block_threads, inner_products_kernel<T, S>, work, shares.data());
  fold_groups(backend, work.left_count * work.right_count, blocks, SumOfShares<T, S>{shares.data(), blocks, work});
}

template <int Width, class T, class S>
__global__ void __launch_bounds__(block_threads) combine_kernel(const __grid_constant__ Combinations<T, S> work) {
  constexpr int depth = entries_in<T, 32>;
  if (work.stop != nullptr && *work.stop != 0) return;
  const std::int64_t first = std::int64_t{blockIdx.x} * depth * block_threads + threadIdx.x;
  const auto rest = static_cast<int>(math::min<std::int64_t>(work.length - first, depth * block_threads));
  const auto entry = [&](const S* vector, int d) {
    return d * block_threads < rest ? convert<T>(load_once(vector + first + d * block_threads)) : T(0);
  };
  T sums[Width][depth];
  WEFT_UNROLL
  for (int k = 0; k < Width * depth; ++k) {
    sums[k / depth][k % depth] = work.adds && k / depth < work.to_count ? entry(work.to[k / depth], k % depth) : T(0);
  }
#pragma unroll 2
  for (int i = 0; i < work.from_count; ++i) {
    T from[depth];
    WEFT_UNROLL
    for (int d = 0; d < depth; ++d) from[d] = entry(work.from[i], d);
    WEFT_UNROLL
    for (int j = 0; j < Width; ++j) {
      const T factor = work.coefficient(i, j);
      WEFT_UNROLL
      for (int d = 0; d < depth; ++d) sums[j][d] = sums[j][d] + factor * from[d];
    }
  }
  WEFT_UNROLL
  for (int k = 0; k < Width * depth; ++k) {
    const int j = k / depth, d = k % depth;
    if (j < work.to_count && d * block_threads < rest) work.to[j][first + d * block_threads] = convert<S>(sums[j][d]);
  }
}

template <class T, class S>
void combine(const Cuda& backend, const Combinations<T, S>& work) {
  if (work.length == 0) return;
  const OnDevice scope(backend.device);
  launch_kernel(backend.stream, math::ceil_div(work.length, entries_in<T, 32> * block_threads), block_threads,
                work.to_count == 1 ? combine_kernel<1, T, S> : combine_kernel<Combinations<T, S>::width, T, S>, work);
}

}  // namespace weft::detail::gpu
