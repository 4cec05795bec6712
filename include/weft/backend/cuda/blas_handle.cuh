#pragma once

#include <cublas_v2.h>

#include <map>

#include "weft/backend/cuda/recording.cuh"

namespace weft::detail::gpu {

inline void check(cublasStatus_t status, const char* activity) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  if (status == CUBLAS_STATUS_ALLOC_FAILED) fail<OutOfMemory>({"out of GPU memory while ", activity});
  fail<DeviceFailure>({"cuBLAS failed while ", activity, ": ", cublasGetStatusString(status)});
}

/// This thread's handle for the backend's device, which must be current. It works on the backend's stream, and takes
/// its scalars from the host.
inline cublasHandle_t blas_handle(const Cuda& backend) {
  constexpr const char* activity = "starting";
  thread_local std::map<int, Unique<cublasHandle_t, cublasDestroy>> by_device;
  auto& handle = by_device[backend.device];
  if (!handle) {
    const OutsideCapture scope;
    cublasHandle_t made = nullptr;
    check(cublasCreate(&made), activity);
    handle.reset(made);
    // Otherwise the partial sums of a 16-bit result may be rounded to 16 bits.
    check(cublasSetMathMode(made, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION), activity);
  }
  check(cublasSetStream(handle.get(), backend.stream), activity);
  check(cublasSetPointerMode(handle.get(), CUBLAS_POINTER_MODE_HOST), activity);
  return handle.get();
}

}  // namespace weft::detail::gpu
