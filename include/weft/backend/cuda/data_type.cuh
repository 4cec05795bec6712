#pragma once

#include <library_types.h>

#include <type_traits>

#include "weft/core/precision.hpp"

namespace weft::detail::gpu {

/// What cuBLAS, cuSOLVER and cuSPARSE call the stored type `S`.
template <class S>
inline constexpr cudaDataType data_type = [] {
  using R = real_of<S>;
  if (std::is_same_v<R, double>) return Complex<S> ? CUDA_C_64F : CUDA_R_64F;
  if (std::is_same_v<R, float>) return Complex<S> ? CUDA_C_32F : CUDA_R_32F;
  if (Integer<R>) return sizeof(R) == 1 ? CUDA_R_8I : CUDA_R_32I;
  if (sizeof(R) == 2) return std::is_same_v<R, float16> ? CUDA_R_16F : CUDA_R_16BF;
  return std::is_same_v<R, float8_e4m3> ? CUDA_R_8F_E4M3 : CUDA_R_8F_E5M2;
}();

}  // namespace weft::detail::gpu
