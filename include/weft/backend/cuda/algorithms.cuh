#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>

// At -O1, GCC takes an empty member of CUB's dispatchers for uninitialised.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#pragma GCC diagnostic pop

#include "weft/backend/buffer.hpp"
#include "weft/backend/cuda/policy.cuh"
#include "weft/backend/positions.hpp"
#include "weft/core/math.hpp"

/// The loops, scans and sorts of set-up code.
namespace weft::detail::gpu {

inline Block allocate(const Cuda& backend, std::size_t bytes) {
  const OnDevice scope(backend.device);
  return acquire(device_state(backend.device).memory, backend.stream, Capture(backend.stream), bytes);
}

template <class F>
__global__ void for_each_kernel(std::int64_t count, const F f) {
  const std::int64_t threads = std::int64_t{gridDim.x} * blockDim.x;
  for (std::int64_t i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x; i < count; i += threads) f(i);
}

template <class F>
void for_each(const Cuda& backend, std::int64_t count, const F& f) {
  if (count == 0) return;
  const OnDevice scope(backend.device);
  // Few calls may each be long, and small blocks spread them over all multiprocessors.
  const int threads = count < 1 << 16 ? 32 : 256;
  const std::int64_t blocks = std::min<std::int64_t>(math::ceil_div(count, threads), 1 << 20);
  launch_kernel(backend.stream, blocks, threads, for_each_kernel<F>, count, f);
}

/// Calls a CUB algorithm twice: to learn how much scratch memory it needs, and with that memory.
template <class F>
void call_cub(const Cuda& backend, const char* activity, const F& algorithm) {
  const OnDevice scope(backend.device);
  std::size_t bytes = 0;
  check(algorithm(nullptr, bytes), activity);
  const Buffer<std::byte> scratch(allocate(backend, bytes));
  check(algorithm(scratch.data(), bytes), activity);
}

template <class T>
void exclusive_scan(const Cuda& backend, T* data, std::int64_t count) {
  call_cub(backend, "scanning", [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceScan::ExclusiveSum(scratch, bytes, data, count, backend.stream);
  });
}

template <class Key, class Index>
struct GatherKeys {
  const Index* indices;
  std::int64_t* order;
  Key* keys;
  bool starts_order;

  __device__ void operator()(std::int64_t k) const {
    if (starts_order) order[k] = k;
    keys[k] = static_cast<Key>(indices[order[k]]);
  }
};

/// Two stable sorts, by column and then by row, each over only the bits that the extent needs.
template <class Index>
void order_entries(const Cuda& backend, const Positions<Index>& at, std::int64_t* order) {
  using Key = std::make_unsigned_t<Index>;
  if (at.count == 0) return;
  const Buffer<Key> keys(allocate(backend, bytes_for(at.count, 2 * sizeof(Key))));
  const Buffer<std::int64_t> other_order(allocate(backend, bytes_for(at.count, sizeof(std::int64_t))));
  cub::DoubleBuffer<Key> key_buffers(keys.data(), keys.data() + at.count);
  cub::DoubleBuffer<std::int64_t> orders(order, other_order.data());
  for (const bool by_column : {true, false}) {
    for_each(backend, at.count,
             GatherKeys<Key, Index>{by_column ? at.j : at.i, orders.Current(), key_buffers.Current(), by_column});
    const auto bits = static_cast<int>(std::bit_width(static_cast<Key>(by_column ? at.cols : at.rows)));
    call_cub(backend, "sorting", [&](void* scratch, std::size_t& bytes) {
      return cub::DeviceRadixSort::SortPairs(scratch, bytes, key_buffers, orders, at.count, 0, bits, backend.stream);
    });
  }
  if (orders.Current() == order) return;
  const OnDevice scope(backend.device);
  check(cudaMemcpyAsync(order, orders.Current(), bytes_for(at.count, sizeof *order), cudaMemcpyDefault, backend.stream),
        "sorting");
}

}  // namespace weft::detail::gpu
