#pragma once

#include <cstdint>
#include <type_traits>

#include "weft/backend/cuda/runtime.cuh"

/// The one place where weft's kernels are started, or added to a graph instead.
namespace weft::detail::gpu {

/// The chain of kernels that this thread is building for a `Recording`.
struct Diversion {
  cudaGraph_t graph;
  std::uint64_t queue;  ///< of their scratch memory
  cudaGraphNode_t last = nullptr;
};

inline thread_local Diversion* diversion = nullptr;

struct KernelCall {
  const void* function;
  std::int64_t blocks;
  int threads;
  void** arguments;
  bool starts_early = false;    ///< the kernel itself waits for the one before it
  bool is_cooperative = false;  ///< its blocks wait for each other, so all must run at once; never in a `Recording`
};

inline void append(Diversion& chain, const KernelCall& call) {
  cudaKernelNodeParams parameters{};
  parameters.func = const_cast<void*>(call.function);
  parameters.gridDim = static_cast<unsigned>(call.blocks);
  parameters.blockDim = static_cast<unsigned>(call.threads);
  parameters.kernelParams = call.arguments;
  cudaGraphNode_t node = nullptr;
  check(cudaGraphAddKernelNode(&node, chain.graph, nullptr, 0, &parameters), "recording a kernel");
  if (chain.last != nullptr) {
    cudaGraphEdgeData edge{};
    if (call.starts_early) {
      edge.type = cudaGraphDependencyTypeProgrammatic;
      edge.from_port = cudaGraphKernelNodePortProgrammatic;
    }
    check(cudaGraphAddDependencies(chain.graph, &chain.last, &node, &edge, 1), "recording a kernel");
  }
  chain.last = node;
}

/// Unlike <<<>>>, this reports its own failure and not one that the application has left behind.
inline void start(cudaStream_t stream, const KernelCall& call) {
  if (diversion != nullptr) return append(*diversion, call);
  cudaLaunchAttribute manner{};
  if (call.is_cooperative) {
    manner.id = cudaLaunchAttributeCooperative;
    manner.val.cooperative = 1;
  } else {
    manner.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    manner.val.programmaticStreamSerializationAllowed = 1;
  }
  cudaLaunchConfig_t config{};
  config.gridDim = static_cast<unsigned>(call.blocks);
  config.blockDim = static_cast<unsigned>(call.threads);
  config.stream = stream;
  config.attrs = &manner;
  config.numAttrs = call.starts_early || call.is_cooperative ? 1 : 0;
  check(cudaLaunchKernelExC(&config, call.function, call.arguments), "starting a kernel");
}

template <class... Parameters>
void launch_kernel(cudaStream_t stream, std::int64_t blocks, int threads, void (*kernel)(Parameters...),
                   std::type_identity_t<Parameters>... arguments) {
  void* pointers[] = {&arguments...};
  start(stream, {reinterpret_cast<const void*>(kernel), blocks, threads, pointers});
}

}  // namespace weft::detail::gpu
