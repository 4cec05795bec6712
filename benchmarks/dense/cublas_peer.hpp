#pragma once

#include <cublasLt.h>

#include <complex>
#include <cstddef>
#include <cstdint>

#include "contestants/cuda_libraries.hpp"
#include "dense/products.hpp"

namespace bench {

/// Direct calls of cuBLAS, and of cublasLt for 8-bit floats, with the workspace that NVIDIA advises.
class Cublas {
 public:
  Cublas() { check(cublasSetWorkspace(handle_, workspace_.data(), workspace_.size())); }

  /// `Weight` is the type of alpha and beta.
  template <class Weight>
  Peer peer(cudaDataType factors, cudaDataType result, cublasComputeType_t compute) {
    return [=, this](const GemmCall& call) {
      alignas(16) const auto alpha = static_cast<Weight>(static_cast<float>(call.alpha));
      alignas(16) const auto beta = static_cast<Weight>(static_cast<float>(call.beta));
      const cublasStatus_t status = factors == CUDA_R_8F_E4M3 ? light(call, &alpha, &beta, result)
                                                              : classic(call, &alpha, &beta, factors, result, compute);
      if (status == CUBLAS_STATUS_NOT_SUPPORTED) return false;
      check(status);
      return true;
    };
  }

 private:
  cublasStatus_t classic(const GemmCall& call, const void* alpha, const void* beta, cudaDataType factors,
                         cudaDataType result, cublasComputeType_t compute) const {
    const auto [batch, m, n, k, transposes_b, unused_alpha, unused_beta, a, b, c] = call;
    const cublasOperation_t on_b = transposes_b ? CUBLAS_OP_T : CUBLAS_OP_N;
    const int ldb = transposes_b ? k : n;
    if (batch == 1) {
      return cublasGemmEx(handle_, on_b, CUBLAS_OP_N, n, m, k, alpha, b, factors, ldb, a, factors, k, beta, c, result,
                          n, compute, CUBLAS_GEMM_DEFAULT);
    }
    return cublasGemmStridedBatchedEx(handle_, on_b, CUBLAS_OP_N, n, m, k, alpha, b, factors, ldb, std::int64_t{k} * n,
                                      a, factors, k, std::int64_t{m} * k, beta, c, result, n, std::int64_t{m} * n,
                                      batch, compute, CUBLAS_GEMM_DEFAULT);
  }

  cublasStatus_t light(const GemmCall& call, const void* alpha, const void* beta, cudaDataType result) const {
    if (!call.transposes_b) return CUBLAS_STATUS_NOT_SUPPORTED;
    using Layout = Owned<cublasLtMatrixLayout_t, cublasLtMatrixLayoutDestroy>;
    const Layout b(cublasLtMatrixLayoutCreate, CUDA_R_8F_E4M3, call.k, call.n, call.k);
    const Layout a(cublasLtMatrixLayoutCreate, CUDA_R_8F_E4M3, call.k, call.m, call.k);
    const Layout c(cublasLtMatrixLayoutCreate, result, call.n, call.m, call.n);
    const Owned<cublasLtMatmulDesc_t, cublasLtMatmulDescDestroy> product(cublasLtMatmulDescCreate, CUBLAS_COMPUTE_32F,
                                                                         CUDA_R_32F);
    const cublasOperation_t on_b = CUBLAS_OP_T;
    check(cublasLtMatmulDescSetAttribute(product, CUBLASLT_MATMUL_DESC_TRANSA, &on_b, sizeof on_b));
    return cublasLtMatmul(light_, product, alpha, call.b, b, call.a, a, beta, call.c, c, call.c, c, nullptr,
                          workspace_.data(), workspace_.size(), nullptr);
  }

  DeviceArray<std::byte> workspace_{32 << 20};
  Owned<cublasHandle_t, cublasDestroy> handle_{cublasCreate};
  Owned<cublasLtHandle_t, cublasLtDestroy> light_{cublasLtCreate};
};

}  // namespace bench
