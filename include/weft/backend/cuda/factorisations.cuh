#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <tuple>
#include <vector>

#include "weft/backend/cuda/blas_handle.cuh"
#include "weft/backend/cuda/engine.cuh"
#include "weft/backend/cuda/solver_handle.cuh"
#include "weft/backend/factorisations.hpp"

namespace weft::detail {
namespace gpu {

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

template <class T>
struct AddIdentity {
  T* data;
  std::int64_t rows;

  WEFT_FN void operator()(std::int64_t k) const { data[k * (rows + 1)] = data[k * (rows + 1)] + T(1); }
};

}  // namespace gpu

/// All of it is a template, so that only a program that factors a matrix needs cuSOLVER.
template <>
struct Lapack<Cuda> {
  template <class T>
  static void eliminate(const Cuda& b, Panel<T>& a, const Pivots& pivots, int* code) {
    const auto getrf = [&](auto handle, auto parameters, auto m, auto n, auto kind, auto data, auto pitch,
                           auto... rest) {
      return cusolverDnXgetrf(handle, parameters, m, n, kind, data, pitch, pivots.data(), rest...);
    };
    with_workspace(b, "finding LU factors", cusolverDnXgetrf_bufferSize, getrf, std::tuple(code), a.rows, a.rows,
                   type<T>, a.data(), a.rows, type<T>);
  }

  template <class T>
  static void substitute(const Cuda& b, const Panel<T>& lu, const Pivots& pivots, Panel<T>& x, int* code) {
    const gpu::OnDevice scope(b.device);
    const gpu::SolverHandle& solver = gpu::solver_handle(b);
    gpu::check(cusolverDnXgetrs(solver.handle.get(), solver.parameters.get(), CUBLAS_OP_N, lu.rows, x.cols, type<T>,
                                lu.data(), lu.rows, pivots.data(), type<T>, x.data(), x.rows, code),
               "solving with LU factors");
  }

  template <class T>
  static void cholesky(const Cuda& b, Panel<T>& a, int* code) {
    with_workspace(b, "finding a Cholesky factor", cusolverDnXpotrf_bufferSize, cusolverDnXpotrf, std::tuple(code),
                   CUBLAS_FILL_MODE_LOWER, a.rows, type<T>, a.data(), a.rows, type<T>);
  }

  template <class T>
  static void reflect(const Cuda& b, Panel<T>& a, Panel<T>& tau, int* code) {
    with_workspace(b, "finding Householder reflectors", cusolverDnXgeqrf_bufferSize, cusolverDnXgeqrf, std::tuple(code),
                   a.rows, a.cols, type<T>, a.data(), a.rows, type<T>, tau.data(), type<T>);
  }

  template <class T>
  static void expand(const Cuda& b, Panel<T>& a, const Panel<T>& tau, int* code) {
    constexpr const char* activity = "forming Q";
    constexpr auto size_of = one_for<T>(cusolverDnSorgqr_bufferSize, cusolverDnDorgqr_bufferSize,
                                        cusolverDnCungqr_bufferSize, cusolverDnZungqr_bufferSize);
    constexpr auto ungqr = one_for<T>(cusolverDnSorgqr, cusolverDnDorgqr, cusolverDnCungqr, cusolverDnZungqr);
    if (a.rows * tau.rows > std::numeric_limits<int>::max()) return expand_as_one_block(b, a, tau);
    const int m = static_cast<int>(a.rows), k = static_cast<int>(tau.rows);
    const gpu::OnDevice scope(b.device);
    const cusolverDnHandle_t handle = gpu::solver_handle(b).handle.get();
    int size = 0;
    const cusolverStatus_t status = size_of(handle, m, k, k, at(a), m, at(tau), &size);
    if (status == CUSOLVER_STATUS_INVALID_VALUE) return expand_as_one_block(b, a, tau);
    gpu::check(status, activity);
    const Buffer<Theirs<T>> work(b, size);
    gpu::check(ungqr(handle, m, k, k, at(a), m, at(tau), work.data(), size, code), activity);
  }

  /// For when the entries or the workspace are more than the 32 bits of `ungqr` can count. All reflectors together are
  /// I − V T Vᴴ, whose first columns are those of I, plus V times a triangle.
  template <class T>
  static void expand_as_one_block(const Cuda& b, Panel<T>& a, const Panel<T>& tau) {
    constexpr const char* activity = "forming Q";
    constexpr auto trmm = one_for<T>(cublasStrmm_64, cublasDtrmm_64, cublasCtrmm_64, cublasZtrmm_64);
    const std::int64_t m = a.rows, k = tau.rows;
    Panel<T> t(b, k, k), triangle(b, k, k);
    gpu::for_each(b, k * k, gpu::CompleteReflectors<T>{a.data(), m, k});
    with_workspace(b, activity, cusolverDnXlarft_bufferSize, cusolverDnXlarft, std::tuple(), CUBLAS_DIRECT_FORWARD,
                   CUBLAS_STOREV_COLUMNWISE, m, k, type<T>, a.data(), m, type<T>, tau.data(), type<T>, t.data(), k,
                   type<T>);
    adjoint_of_top(b, a, triangle);
    const Theirs<T> one{1}, minus_one{-1};
    const gpu::OnDevice scope(b.device);
    gpu::check(trmm(gpu::blas_handle(b), CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT, k,
                    k, &minus_one, at(t), k, at(triangle), k, at(triangle), k),
               activity);
    gpu::check(trmm(gpu::blas_handle(b), CUBLAS_SIDE_RIGHT, CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT,
                    m, k, &one, at(triangle), k, at(a), m, at(a), m),
               activity);
    gpu::for_each(b, k, gpu::AddIdentity<T>{a.data(), m});
  }

  template <class T>
  static void svd(const Cuda& b, Panel<T>& a, Panel<real_of<T>>& s, Panel<T>& u, Panel<T>& vh, int* code) {
    if (a.cols > 64 && try_polar_svd(b, a, s, u, vh, code)) return;
    constexpr signed char thin = 'S';
    with_workspace(b, "finding singular values", cusolverDnXgesvd_bufferSize, cusolverDnXgesvd, std::tuple(code), thin,
                   thin, a.rows, a.cols, type<T>, a.data(), a.rows, type<real_of<T>>, s.data(), type<T>, u.data(),
                   u.rows, type<T>, vh.data(), vh.rows, type<T>);
  }

  template <class T>
  static void eigh(const Cuda& b, Panel<T>& a, Panel<real_of<T>>& values, int* code) {
    with_workspace(b, "finding eigenvalues", cusolverDnXsyevd_bufferSize, cusolverDnXsyevd, std::tuple(code),
                   CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_LOWER, a.rows, type<T>, a.data(), a.rows,
                   type<real_of<T>>, values.data(), type<T>);
  }

  template <class T>
  static void gram(const Cuda& b, const Panel<T>& z, Panel<T>& g) {
    constexpr auto herk = one_for<T>(cublasSsyrk_64, cublasDsyrk_64, cublasCherk_64, cublasZherk_64);
    const real_of<T> one = 1, zero = 0;
    const gpu::OnDevice scope(b.device);
    gpu::check(herk(gpu::blas_handle(b), CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N, z.rows, z.cols, &one, at(z), z.rows,
                    &zero, at(g), g.rows),
               "forming a Gram matrix");
  }

  template <class T>
  static void divide(const Cuda& b, const Panel<T>& l, Panel<T>& z) {
    constexpr auto trsm = one_for<T>(cublasStrsm_64, cublasDtrsm_64, cublasCtrsm_64, cublasZtrsm_64);
    const Theirs<T> one{1};
    const gpu::OnDevice scope(b.device);
    gpu::check(trsm(gpu::blas_handle(b), CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT,
                    z.rows, z.cols, &one, at(l), l.rows, at(z), z.rows),
               "dividing by a triangle");
  }

 private:
  template <class T>
  static constexpr cudaDataType type = one_for<T>(CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F);

  template <class T>
  using Theirs = decltype(one_for<T>(float{}, double{}, cuComplex{}, cuDoubleComplex{}));

  template <class T>
  static Theirs<T>* at(const Panel<T>& panel) {
    return reinterpret_cast<Theirs<T>*>(panel.data());
  }

  /// Calls a routine of the 64-bit interface with the workspaces that `size_of` asks for the same arguments, and then
  /// the pointers to which it reports.
  template <class SizeOf, class Routine, class Reports, class... Arguments>
  [[nodiscard]] static cusolverStatus_t try_with_workspace(const Cuda& b, const char* activity, SizeOf size_of,
                                                           Routine routine, const Reports& reports,
                                                           Arguments... arguments) {
    const gpu::OnDevice scope(b.device);
    auto& [handle, parameters, on_host] = gpu::solver_handle(b);
    std::size_t device_bytes = 0, host_bytes = 0;
    gpu::check(size_of(handle.get(), parameters.get(), arguments..., &device_bytes, &host_bytes), activity);
    const Buffer<std::byte> on_device(b, static_cast<std::int64_t>(device_bytes) + 1);
    if (on_host.size() < host_bytes) on_host.resize(host_bytes);
    const std::tuple inputs(handle.get(), parameters.get(), arguments..., on_device.data(), device_bytes,
                            on_host.data(), host_bytes);
    return std::apply(routine, std::tuple_cat(inputs, reports));
  }

  template <class... Rest>
  static void with_workspace(const Cuda& b, const char* activity, Rest... rest) {
    gpu::check(try_with_workspace(b, activity, rest...), activity);
  }

  template <class T>
  static void adjoint_of_top(const Cuda& b, const Panel<T>& a, Panel<T>& square) {
    constexpr auto geam = one_for<T>(cublasSgeam_64, cublasDgeam_64, cublasCgeam_64, cublasZgeam_64);
    const Theirs<T> one{1}, zero{};
    const std::int64_t n = square.rows;
    const gpu::OnDevice scope(b.device);
    gpu::check(geam(gpu::blas_handle(b), CUBLAS_OP_C, CUBLAS_OP_C, n, n, &one, at(a), a.rows, &zero, at(a), a.rows,
                    at(square), n),
               "transposing a factor");
  }

  /// The SVD by polar decomposition, which on all but small matrices is several times faster than `gesvd`. But on one
  /// that is close to losing rank, cuSOLVER fails or perturbs it by far more than rounding would, and then this gives
  /// up.
  template <class T>
  static bool try_polar_svd(const Cuda& b, const Panel<T>& a, Panel<real_of<T>>& s, Panel<T>& u, Panel<T>& vh,
                            int* code) {
    constexpr int thin = 1;
    Panel<T> copy(b, a.rows, a.cols), v(b, a.cols, a.cols);
    Engine<Cuda>::copy(b, copy.data(), a.data(), bytes_for(a.rows * a.cols, sizeof(T)));
    double perturbation = 0;
    const cusolverStatus_t status = try_with_workspace(
        b, "finding singular values", cusolverDnXgesvdp_bufferSize, cusolverDnXgesvdp, std::tuple(code, &perturbation),
        CUSOLVER_EIG_MODE_VECTOR, thin, a.rows, a.cols, type<T>, copy.data(), a.rows, type<real_of<T>>, s.data(),
        type<T>, u.data(), u.rows, type<T>, v.data(), v.rows, type<T>);
    if (status != CUSOLVER_STATUS_SUCCESS || downloaded(b, code) != 0 || perturbation != 0) return false;
    // The values are found as eigenvalues, which near zero may round to either side.
    std::vector<real_of<T>> values(static_cast<std::size_t>(a.cols));
    download(b, values.data(), s.data(), a.cols);
    if (!(values.back() > 0) || !std::is_sorted(values.rbegin(), values.rend())) return false;
    adjoint_of_top(b, v, vh);
    return true;
  }
};

}  // namespace weft::detail
