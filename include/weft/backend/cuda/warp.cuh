#pragma once

#include <cstddef>
#include <cstdint>
#include <cub/warp/warp_reduce.cuh>
#include <type_traits>

#include "weft/core/sparse_rows.hpp"
#include "weft/expr/reductions.hpp"

namespace weft::detail::gpu {

inline constexpr int warp_lanes = strip_rows;
inline constexpr int block_warps = 8;
inline constexpr int block_threads = block_warps * warp_lanes;
inline constexpr unsigned all_lanes = 0xffffffff;

__device__ WEFT_INLINE int lane_index() { return static_cast<int>(threadIdx.x % warp_lanes); }
__device__ WEFT_INLINE int warp_in_block() { return static_cast<int>(threadIdx.x / warp_lanes); }
__device__ WEFT_INLINE std::int64_t warp_in_grid() { return std::int64_t{blockIdx.x} * block_warps + warp_in_block(); }
__device__ WEFT_INLINE std::int64_t warps_in_grid() { return std::int64_t{gridDim.x} * block_warps; }
__device__ WEFT_INLINE int lanes_where(bool holds) { return __popc(__ballot_sync(all_lanes, holds)); }

template <std::size_t EntryBytes>
__device__ WEFT_INLINE void* window_memory() {
  __shared__ alignas(16) std::byte windows[block_warps][slice_rows * EntryBytes];
  return windows[warp_in_block()];
}

/// Shared memory for a slice of numbers, through which this warp passes them between lanes.
template <class T>
__device__ WEFT_INLINE T* window_of() {
  return static_cast<T*>(window_memory<sizeof(T)>());
}

/// Loads what this pass will not need again, so that it does not push the gathered vector out of the caches.
template <class T>
__device__ WEFT_INLINE T load_once(const T* data) {
  if constexpr (std::is_floating_point_v<T> || (std::is_integral_v<T> && sizeof(T) > 1)) {
    return __ldcs(data);
  } else if constexpr (Narrow<T>) {
    return T::from_bits(__ldcs(reinterpret_cast<const typename T::bits_type*>(data)));
  } else {
    return *data;
  }
}

/// The same for whole cache lines, which then take no room in the first level at all.
template <class T>
__device__ WEFT_INLINE T load_streamed(const T* data) {
#if __CUDA_ARCH__ >= 800
  if constexpr (std::is_arithmetic_v<T> && sizeof(T) >= 4) {
    std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t> bits;
    std::uint64_t policy;
    asm("createpolicy.fractional.L2::evict_first.b64 %0, 1.0;" : "=l"(policy));
    if constexpr (sizeof(T) == 4) {
      asm volatile("ld.global.nc.L1::no_allocate.L2::cache_hint.b32 %0, [%1], %2;"
                   : "=r"(bits)
                   : "l"(data), "l"(policy));
    } else {
      asm volatile("ld.global.nc.L1::no_allocate.L2::cache_hint.b64 %0, [%1], %2;"
                   : "=l"(bits)
                   : "l"(data), "l"(policy));
    }
    T value;
    memcpy(&value, &bits, sizeof value);
    return value;
  }
#endif
  return load_once(data);
}

/// A complex number is aligned only as its parts are, so the compiler would load those one by one.
template <int Count, class Source, class Column, class X>
__device__ WEFT_INLINE void gather(const Source& x, const Column (&columns)[Count], X (&gathered)[Count]) {
  if constexpr (Complex<X> && std::is_floating_point_v<real_of<X>>) {
    if (reinterpret_cast<std::uintptr_t>(x.data) % sizeof(X) == 0) {
      using Pair = std::conditional_t<sizeof(X) == sizeof(double2), double2, float2>;
#pragma unroll
      for (int u = 0; u < Count; ++u) {
        const Pair parts = *reinterpret_cast<const Pair*>(&x[columns[u]]);
        gathered[u] = {parts.x, parts.y};
      }
      return;
    }
  }
#pragma unroll
  for (int u = 0; u < Count; ++u) gathered[u] = x[columns[u]];
}

__device__ WEFT_INLINE void prefetch(const void* data) { asm volatile("prefetch.global.L1 [%0];" ::"l"(data)); }

/// The sum over all lanes, in lane 0.
template <class T>
__device__ WEFT_INLINE T warp_sum(T value) {
  typename cub::WarpReduce<T>::TempStorage unused_by_full_warps;
  return cub::WarpReduce<T>(unused_by_full_warps).Reduce(value, Sum{});
}

}  // namespace weft::detail::gpu
