#pragma once

#include <memory>
#include <type_traits>
#include <utility>

#include "weft/backend/cuda/policy.cuh"
#include "weft/core/counters.hpp"
#include "weft/core/function_ref.hpp"

namespace weft::detail::gpu {

template <auto Destroy>
struct Destroyer {
  void operator()(auto handle) const { Destroy(handle); }
};

template <class Handle, auto Destroy>
using Unique = std::unique_ptr<std::remove_pointer_t<Handle>, Destroyer<Destroy>>;

/// Passes as a graph. The host takes longer to start a small kernel than the GPU takes to run it, but starts a whole
/// graph in about the time of one kernel.
class Recording {
 public:
  /// Runs nothing. `work` must do nothing but evaluate formulas whose operands are all on `backend`.
  Recording(const Cuda& backend, FunctionRef<> work) : backend_(backend) {
    const OnDevice scope(backend.device);
    // The default stream cannot be captured, so the kernels are diverted to a stream that can.
    cudaStream_t stream = nullptr;
    check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), activity);
    const Unique<cudaStream_t, cudaStreamDestroy> owned_stream(stream);
    // This thread's next recording for the same stream reuses the scratch memory.
    const Diversion to_graph{stream, graph_queue(id_of(backend.stream), &diversion)};
    memory_ = device_state(backend.device).memory.pin(to_graph.queue);
    workspaces_ = device_state(backend.device).workspaces.pin(to_graph.queue);

    const std::int64_t passes_before = counters.passes;
    const Unique<cudaGraph_t, cudaGraphDestroy> graph(capture(to_graph, work));
    passes_ = std::exchange(counters.passes, passes_before) - passes_before;
    cudaGraphExec_t executable = nullptr;
    check(cudaGraphInstantiate(&executable, graph.get()), activity);
    executable_.reset(executable);
  }

  void replay() const {
    const OnDevice scope(backend_.device);
    check(cudaGraphLaunch(executable_.get(), backend_.stream), "starting a graph");
    counters.passes += passes_;
  }

 private:
  static constexpr const char* activity = "recording a graph";

  static cudaGraph_t capture(const Diversion& to_graph, FunctionRef<> work) {
    cudaGraph_t graph = nullptr;
    const auto end = [&] {
      diversion = nullptr;
      return cudaStreamEndCapture(to_graph.stream, &graph);
    };
    check(cudaStreamBeginCapture(to_graph.stream, cudaStreamCaptureModeRelaxed), activity);
    diversion = &to_graph;
    try {
      work();
    } catch (...) {
      if (end() == cudaSuccess) cudaGraphDestroy(graph);
      throw;
    }
    check(end(), activity);
    return graph;
  }

  Cuda backend_;
  std::shared_ptr<void> memory_, workspaces_;
  Unique<cudaGraphExec_t, cudaGraphExecDestroy> executable_;
  std::int64_t passes_ = 0;
};

}  // namespace weft::detail::gpu
