#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <tuple>
#include <vector>

#include "weft/backend/cuda/solver_calls.cuh"

namespace weft::detail::gpu::solver {

template <class T>
struct ScaleColumns {
  T* data;
  const real_of<T>* factors;
  std::int64_t rows;

  WEFT_FN void operator()(std::int64_t k) const { data[k] = data[k] * factors[k / rows]; }
};

/// Frobenius's norm of c − op(x) op(y), which c becomes. Waits for the GPU.
template <class T>
double distance_from_product(const Cuda& b, Panel<T>& c, cublasOperation_t on_x, const Panel<T>& x,
                             cublasOperation_t on_y, const Panel<T>& y) {
  constexpr const char* activity = "checking singular vectors";
  constexpr auto gemm = one_for<T>(cublasSgemm_64, cublasDgemm_64, cublasCgemm_64, cublasZgemm_64);
  constexpr auto nrm2 = one_for<T>(cublasSnrm2_64, cublasDnrm2_64, cublasScnrm2_64, cublasDznrm2_64);
  const Theirs<T> one = number<T>(1), minus_one = number<T>(-1);
  const OnDevice scope(b.device);
  check(gemm(blas_handle(b), on_x, on_y, c.rows, c.cols, on_x == CUBLAS_OP_N ? x.cols : x.rows, &minus_one, at(x),
             x.rows, at(y), y.rows, &one, at(c), c.rows),
        activity);
  real_of<T> distance = 0;
  check(nrm2(blas_handle(b), c.rows * c.cols, at(c), 1, &distance), activity);
  return distance;
}

/// The SVD by polar decomposition, which on all but small matrices is several times faster than `gesvd`. But cuSOLVER
/// fails on, or perturbs, a matrix that is close to losing rank, and on a few others it stops early without saying so.
/// So the factors are multiplied out, at a small part of the cost, and this returns whether they are right.
template <class T>
bool try_polar_svd(const Cuda& b, const Panel<T>& a, Panel<real_of<T>>& s, Panel<T>& u, Panel<T>& vh, int* code) {
  constexpr int thin = 1;
  const std::int64_t m = a.rows, n = a.cols;
  Panel<T> copy(b, m, n), v(b, n, n);
  Engine<Cuda>::copy(b, copy.data(), a.data(), bytes_for(m * n, sizeof(T)));
  double perturbation = 0;
  const cusolverStatus_t status = try_with_workspace(
      b, "finding singular values", cusolverDnXgesvdp_bufferSize, cusolverDnXgesvdp, std::tuple(code, &perturbation),
      CUSOLVER_EIG_MODE_VECTOR, thin, m, n, data_type<T>, copy.data(), m, data_type<real_of<T>>, s.data(), data_type<T>,
      u.data(), m, data_type<T>, v.data(), n, data_type<T>);
  if (status != CUSOLVER_STATUS_SUCCESS || downloaded(b, code) != 0 || perturbation != 0) return false;

  // The values are found as eigenvalues, which near zero may round to either side.
  std::vector<real_of<T>> values(static_cast<std::size_t>(n));
  download(b, values.data(), s.data(), n);
  if (!(values.back() > 0) || !std::is_sorted(values.rbegin(), values.rend())) return false;
  double norm = 0;
  for (const double value : values) norm = std::hypot(norm, value);
  const double tolerance = static_cast<double>(n) * math::epsilon<real_of<T>>;

  adjoint_of_top(b, v, vh);
  for_each(b, n * n, ScaleColumns<T>{v.data(), s.data(), n});
  Engine<Cuda>::copy(b, copy.data(), a.data(), bytes_for(m * n, sizeof(T)));
  if (!(distance_from_product(b, copy, CUBLAS_OP_N, u, CUBLAS_OP_C, v) <= tolerance * norm)) return false;

  const OnDevice scope(b.device);
  check(cudaMemsetAsync(v.data(), 0, bytes_for(n * n, sizeof(T)), b.stream), "clearing memory");
  for_each(b, n, AddIdentity<T>{v.data(), n});
  return distance_from_product(b, v, CUBLAS_OP_C, u, CUBLAS_OP_N, u) <= 4 * tolerance;
}

}  // namespace weft::detail::gpu::solver
