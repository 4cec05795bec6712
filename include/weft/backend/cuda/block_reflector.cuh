#pragma once

#include <cstdint>
#include <tuple>

#include "weft/backend/cuda/solver_calls.cuh"

namespace weft::detail::gpu::solver {

/// Writes out the ones and zeros that reflectors imply in the top square of a column-major matrix.
template <class T>
struct CompleteReflectors {
  T* data;
  std::int64_t rows, cols;

  WEFT_FN void operator()(std::int64_t k) const {
    const std::int64_t i = k % cols, j = k / cols;
    if (i <= j) data[i + j * rows] = T(i == j ? 1 : 0);
  }
};

/// Forms Q where its entries or the workspace are more than the 32 bits of `ungqr` can count. All reflectors together
/// are I − V T Vᴴ, whose first columns are those of I, plus V times a triangle.
template <class T>
void expand_as_one_block(const Cuda& b, Panel<T>& a, const Panel<T>& tau) {
  constexpr const char* activity = "forming Q";
  constexpr auto trmm = one_for<T>(cublasStrmm_64, cublasDtrmm_64, cublasCtrmm_64, cublasZtrmm_64);
  const std::int64_t m = a.rows, k = tau.rows;
  Panel<T> t(b, k, k), triangle(b, k, k);
  for_each(b, k * k, CompleteReflectors<T>{a.data(), m, k});
  with_workspace(b, activity, cusolverDnXlarft_bufferSize, cusolverDnXlarft, std::tuple(), CUBLAS_DIRECT_FORWARD,
                 CUBLAS_STOREV_COLUMNWISE, m, k, data_type<T>, a.data(), m, data_type<T>, tau.data(), data_type<T>,
                 t.data(), k, data_type<T>);
  adjoint_of_top(b, a, triangle);
  const Theirs<T> one = number<T>(1), minus_one = number<T>(-1);
  const OnDevice scope(b.device);
  check(trmm(blas_handle(b), CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT, k, k,
             &minus_one, at(t), k, at(triangle), k, at(triangle), k),
        activity);
  check(trmm(blas_handle(b), CUBLAS_SIDE_RIGHT, CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT, m, k, &one,
             at(triangle), k, at(a), m, at(a), m),
        activity);
  for_each(b, k, AddIdentity<T>{a.data(), m});
}

}  // namespace weft::detail::gpu::solver
