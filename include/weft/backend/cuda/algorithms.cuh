#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

// At -O1, GCC takes an empty member of CUB's dispatchers for uninitialised.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#include <cub/device/device_scan.cuh>
#pragma GCC diagnostic pop

#include "weft/backend/buffer.hpp"
#include "weft/backend/cuda/policy.cuh"
#include "weft/core/math.hpp"

/// The loops and scans of set-up code.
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

}  // namespace weft::detail::gpu
