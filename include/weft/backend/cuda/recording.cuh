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
    // Not a stream capture, during which another thread's cudaDeviceSynchronize would fail.
    cudaGraph_t nodes = nullptr;
    check(cudaGraphCreate(&nodes, 0), activity);
    const Unique<cudaGraph_t, cudaGraphDestroy> graph(nodes);
    // This thread's next recording for the same stream reuses the scratch memory.
    Diversion to_graph{nodes, graph_queue(id_of(backend.stream), &diversion)};
    memory_ = device_state(backend.device).memory.pin(to_graph.queue);
    workspaces_ = device_state(backend.device).workspaces.pin(to_graph.queue);

    const std::int64_t passes_before = counters.passes;
    divert(to_graph, work);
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

  static void divert(Diversion& to_graph, FunctionRef<> work) {
    struct Scope {
      ~Scope() { diversion = nullptr; }
    } scope;
    diversion = &to_graph;
    work();
  }

  Cuda backend_;
  std::shared_ptr<void> memory_, workspaces_;
  Unique<cudaGraphExec_t, cudaGraphExecDestroy> executable_;
  std::int64_t passes_ = 0;
};

}  // namespace weft::detail::gpu
