#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>

#include "weft/backend/cuda/start.cuh"
#include "weft/backend/pool.hpp"

/// Device memory. A released block is reused only by the stream that had it, so no one waits for it to fall idle.
namespace weft::detail::gpu {

inline void* allocate_memory(std::size_t bytes) {
  const OutsideCapture scope;
  void* data = nullptr;
  const cudaError_t status = cudaMalloc(&data, bytes);
  if (status == cudaErrorMemoryAllocation) {
    cudaGetLastError();
    return nullptr;
  }
  check(status, "allocating memory");
  return data;
}

inline void* allocate_zeros(std::size_t bytes) {
  void* const data = allocate_memory(bytes);
  if (data == nullptr) return nullptr;
  check(run_at_once([&](cudaStream_t stream) { return cudaMemsetAsync(data, 0, bytes, stream); }), "clearing memory");
  return data;
}

/// Waits for the device, so kernels that still use the block are safe.
inline void free_memory(void* data) {
  const OutsideCapture scope;
  cudaFree(data);
}

struct Device {
  Pool memory{{"GPU", allocate_memory, free_memory, false}};
  Pool workspaces{{"GPU", allocate_zeros, free_memory, false}};  ///< of reductions, which leave their ticket at zero
  int multiprocessors = 0;
};

/// Never destroyed, since static arrays may outlive it.
inline Device& device_state(int device) {
  static std::deque<Device>* const devices = [] {
    int count = 0;
    check(cudaGetDeviceCount(&count), "looking for a GPU");
    auto all = std::make_unique<std::deque<Device>>(static_cast<std::size_t>(count));
    for (int d = 0; d < count; ++d) {
      check(cudaDeviceGetAttribute(&(*all)[d].multiprocessors, cudaDevAttrMultiProcessorCount, d),
            "asking about a GPU");
    }
    return all.release();
  }();
  if (static_cast<std::size_t>(device) >= devices->size())
    fail({"there is no GPU ", device, " among ", devices->size()});
  return (*devices)[static_cast<std::size_t>(device)];
}

/// The graph keeps `pin` for as long as it, or anything instantiated from it, exists.
inline void attach_to_graph(cudaGraph_t graph, std::shared_ptr<void> pin) {
  using Pin = std::shared_ptr<void>;
  auto owned = std::make_unique<Pin>(std::move(pin));
  cudaUserObject_t object = nullptr;
  check(
      cudaUserObjectCreate(
          &object, owned.get(), [](void* held) { delete static_cast<Pin*>(held); }, 1, cudaUserObjectNoDestructorSync),
      "giving memory to a graph");
  owned.release();
  check(cudaGraphRetainUserObject(graph, object, 1, cudaGraphUserObjectMove), "giving memory to a graph");
}

/// A queue for the blocks of graphs, which is no stream's id.
inline std::uint64_t graph_queue(std::uint64_t id, const void* owner) {
  constexpr std::uint64_t top_bit = std::uint64_t{1} << 63, mixer = 0x9e3779b97f4a7c15;
  return top_bit | (id * mixer + reinterpret_cast<std::uintptr_t>(owner));
}

/// A graph may be launched at any later time, so the blocks of a capture are never handed to anything else.
inline Block acquire(Pool& pool, cudaStream_t stream, const Capture& capture, std::size_t bytes,
                     bool may_reuse = true) {
  if (diversion != nullptr) return pool.acquire({bytes, diversion->queue, may_reuse, true});
  if (!capture.active) return pool.acquire({bytes, id_of(stream), may_reuse, true});
  // The streams of one capture are branches that may run at once, so each has a queue of its own.
  const std::uint64_t queue = graph_queue(capture.id, stream);
  if (std::shared_ptr<void> pin = pool.pin(queue)) attach_to_graph(capture.graph, std::move(pin));
  return pool.acquire({bytes, queue, may_reuse, false});
}

}  // namespace weft::detail::gpu
