#pragma once

#include <algorithm>
#include <cstdint>

#include "weft/backend/cuda/policy.cuh"
#include "weft/backend/cuda/warp.cuh"
#include "weft/backend/sampled_product.hpp"

/// SDDMM, which is bound by the first-level cache. Four lanes share four neighbouring entries: each takes a quarter of
/// every product, and keeps the left factor while the row stays the same.
namespace weft::detail::gpu {

inline constexpr int sampling_lanes = 4, sampling_rounds = 4;

/// What one load fetches.
template <class T, int Count>
struct alignas(Count > 1 ? Count * sizeof(T) : alignof(T)) Loaded {
  T items[Count];
};

template <int Count, class T, class S, class Index, class L, class R, class Out>
__global__ void __launch_bounds__(block_threads, sizeof(T) > 8 ? 2 : 4)
    sample_kernel(const SampledProduct<T, S, Index, L, R, Out> product, const int width) {
  constexpr int lanes = sampling_lanes, line = 128 / sizeof(R);
  const int quarter = lane_index() % lanes;
  // Neighbouring groups begin in different parts of a cache line, and so in different banks.
  const int stagger = width % line == 0 ? (lane_index() - quarter) * Count % line : 0;
#pragma unroll 1
  for (int round = 0; round < sampling_rounds; ++round) {
    const std::int64_t own = (std::int64_t{blockIdx.x} * sampling_rounds + round) * block_threads + threadIdx.x;
    if (own - lane_index() >= product.at.entries) return;
    const std::int64_t k = math::min(own, product.at.entries - 1);
    const Index row = load_once(product.entry_rows + k), column = load_once(product.at.columns + k);
    const S value = load_once(product.values + k);
    Index rows[lanes];
    const R* right[lanes];
    T sums[lanes]{};
#pragma unroll
    for (int e = 0; e < lanes; ++e) {
      rows[e] = __shfl_sync(all_lanes, row, e, lanes);
      right[e] = product.right[__shfl_sync(all_lanes, column, e, lanes)];
    }
#pragma unroll 2
    for (int first = quarter * Count; first < width; first += lanes * Count) {
      const int c = first ^ stagger;
      Loaded<L, Count> a;
#pragma unroll
      for (int e = 0; e < lanes; ++e) {
        if (e == 0 || rows[e] != rows[e - 1]) {
          a = *reinterpret_cast<const Loaded<L, Count>*>(product.left + std::int64_t{rows[e]} * width + c);
        }
        const auto b = *reinterpret_cast<const Loaded<R, Count>*>(right[e] + c);
#pragma unroll
        for (int i = 0; i < Count; ++i) add_to(sums[e], product.term(a.items[i], b.items[i]));
      }
    }
    // Lanes swap halves of their sums, until each has the whole of its own entry's.
#pragma unroll
    for (int half = lanes / 2; half > 0; half /= 2) {
#pragma unroll
      for (int e = 0; e < half; ++e) {
        const bool is_upper = (quarter & half) != 0;
        const T given = is_upper ? sums[e] : sums[e + half];
        sums[e] = is_upper ? sums[e + half] : sums[e];
        add_to(sums[e], cub::ShuffleIndex<warp_lanes>(given, lane_index() ^ half, all_lanes));
      }
    }
    if (own == k) product.store(k, value, sums[0]);
  }
}

template <class T, class S, class Index, class L, class R, class Out>
void sample_products(const Cuda& backend, const SampledProduct<T, S, Index, L, R, Out>& product) {
  if (product.at.entries == 0) return;
  const std::int64_t width = product.right.width;
  if (width > 1 << 30) fail({"the factors of a sampled product may have 2^30 columns on a GPU, but have ", width});
  constexpr int count = 16 / std::max({sizeof(L), sizeof(R), std::size_t{4}});
  const auto is_aligned = []<class X>(const X* data) {
    return reinterpret_cast<std::uintptr_t>(data) % (count * sizeof(X)) == 0;
  };
  const bool loads_wide = width % count == 0 && is_aligned(product.left) && is_aligned(product.right.own) &&
                          is_aligned(product.right.border);
  const OnDevice scope(backend.device);
  launch_kernel(backend.stream, math::ceil_div(product.at.entries, sampling_rounds * block_threads), block_threads,
                loads_wide ? sample_kernel<count, T, S, Index, L, R, Out> : sample_kernel<1, T, S, Index, L, R, Out>,
                product, static_cast<int>(width));
}

}  // namespace weft::detail::gpu
