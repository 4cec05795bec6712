#pragma once

#include <cusolverDn.h>

#include <cstddef>
#include <map>
#include <vector>

#include "weft/backend/cuda/recording.cuh"

namespace weft::detail::gpu {

inline void check(cusolverStatus_t status, const char* activity) {
  if (status == CUSOLVER_STATUS_SUCCESS) return;
  if (status == CUSOLVER_STATUS_ALLOC_FAILED) fail<OutOfMemory>({"out of GPU memory while ", activity});
  fail<DeviceFailure>({"cuSOLVER failed while ", activity, "; its status is ", static_cast<int>(status)});
}

struct SolverHandle {
  Unique<cusolverDnHandle_t, cusolverDnDestroy> handle;
  Unique<cusolverDnParams_t, cusolverDnDestroyParams> parameters;
  std::vector<std::byte> host_workspace;  ///< kept, since queued work may use it after its call has returned
};

/// This thread's handle for the backend's device, which must be current. It works on the backend's stream.
inline SolverHandle& solver_handle(const Cuda& backend) {
  constexpr const char* activity = "starting";
  thread_local std::map<int, SolverHandle> by_device;
  SolverHandle& solver = by_device[backend.device];
  if (!solver.handle) {
    cusolverDnHandle_t made = nullptr;
    check(cusolverDnCreate(&made), activity);
    solver.handle.reset(made);
  }
  if (!solver.parameters) {
    cusolverDnParams_t made = nullptr;
    check(cusolverDnCreateParams(&made), activity);
    solver.parameters.reset(made);
  }
  check(cusolverDnSetStream(solver.handle.get(), backend.stream), activity);
  return solver;
}

}  // namespace weft::detail::gpu
