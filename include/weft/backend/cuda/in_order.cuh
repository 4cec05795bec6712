#pragma once

#include <cstdint>
#include <cuda/atomic>

#include "weft/backend/cuda/algorithms.cuh"

/// A loop whose calls may wait for earlier ones.
namespace weft::detail::gpu {

using Flag = cuda::atomic_ref<unsigned, cuda::thread_scope_device>;

struct WaitFor {
  unsigned* is_done;

  __device__ void operator()(std::int64_t earlier) const {
    while (Flag(is_done[earlier]).load(cuda::memory_order_acquire) == 0) __nanosleep(40);
  }
};

/// Blocks take their indices as they start, so that none waits for a block that has not.
template <class F>
__global__ void in_order_kernel(std::int64_t count, unsigned* is_done, const F f) {
  __shared__ unsigned turn;
  if (threadIdx.x == 0) turn = atomicAdd(is_done + count, 1);
  __syncthreads();
  const std::int64_t i = std::int64_t{turn} * blockDim.x + threadIdx.x;
  if (i >= count) return;
  f(i, WaitFor{is_done});
  Flag(is_done[i]).store(1, cuda::memory_order_release);
}

template <class F>
void for_each_in_order(const Cuda& backend, std::int64_t count, const F& f) {
  if (count == 0) return;
  constexpr int threads = 128;
  const OnDevice scope(backend.device);
  const std::size_t bytes = bytes_for(count + 1, sizeof(unsigned));
  const Buffer<unsigned> is_done(allocate(backend, bytes));
  check(cudaMemsetAsync(is_done.data(), 0, bytes, backend.stream), "clearing memory");
  launch_kernel(backend.stream, math::ceil_div(count, threads), threads, in_order_kernel<F>, count, is_done.data(), f);
}

}  // namespace weft::detail::gpu
