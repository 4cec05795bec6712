#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

#include "weft/backend/cuda/blas_handle.cuh"
#include "weft/backend/cuda/engine.cuh"
#include "weft/backend/cuda/solver_handle.cuh"
#include "weft/backend/factorisations.hpp"

namespace weft::detail {

/// All of it is a template, so that only a program that factors a matrix needs cuSOLVER.
template <>
struct Lapack<Cuda> {
  template <class T>
  static void eliminate(const Cuda& b, Panel<T>& a, const Pivots& pivots, int* code) {
    const auto getrf = [&](auto handle, auto parameters, auto m, auto n, auto kind, auto data, auto pitch,
                           auto... rest) {
      return cusolverDnXgetrf(handle, parameters, m, n, kind, data, pitch, pivots.data(), rest...);
    };
    with_workspace(b, "finding LU factors", code, cusolverDnXgetrf_bufferSize, getrf, a.rows, a.rows, type<T>, a.data(),
                   a.rows, type<T>);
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
    with_workspace(b, "finding a Cholesky factor", code, cusolverDnXpotrf_bufferSize, cusolverDnXpotrf,
                   CUBLAS_FILL_MODE_LOWER, a.rows, type<T>, a.data(), a.rows, type<T>);
  }

  template <class T>
  static void reflect(const Cuda& b, Panel<T>& a, Panel<T>& tau, int* code) {
    with_workspace(b, "finding Householder reflectors", code, cusolverDnXgeqrf_bufferSize, cusolverDnXgeqrf, a.rows,
                   a.cols, type<T>, a.data(), a.rows, type<T>, tau.data(), type<T>);
  }

  /// cuSOLVER has this only in its 32-bit interface.
  template <class T>
  static void expand(const Cuda& b, Panel<T>& a, const Panel<T>& tau, int* code) {
    constexpr const char* activity = "forming Q";
    constexpr auto size_of = one_for<T>(cusolverDnSorgqr_bufferSize, cusolverDnDorgqr_bufferSize,
                                        cusolverDnCungqr_bufferSize, cusolverDnZungqr_bufferSize);
    constexpr auto ungqr = one_for<T>(cusolverDnSorgqr, cusolverDnDorgqr, cusolverDnCungqr, cusolverDnZungqr);
    if (a.rows > std::numeric_limits<int>::max()) fail({"cuSOLVER cannot form a Q of ", a.rows, " rows"});
    const int m = static_cast<int>(a.rows), k = static_cast<int>(tau.rows);
    const gpu::OnDevice scope(b.device);
    const cusolverDnHandle_t handle = gpu::solver_handle(b).handle.get();
    int size = 0;
    gpu::check(size_of(handle, m, k, k, at(a), m, at(tau), &size), activity);
    const Buffer<Theirs<T>> work(b, size);
    gpu::check(ungqr(handle, m, k, k, at(a), m, at(tau), work.data(), size, code), activity);
  }

  template <class T>
  static void svd(const Cuda& b, Panel<T>& a, Panel<real_of<T>>& s, Panel<T>& u, Panel<T>& vh, int* code) {
    constexpr signed char thin = 'S';
    with_workspace(b, "finding singular values", code, cusolverDnXgesvd_bufferSize, cusolverDnXgesvd, thin, thin,
                   a.rows, a.cols, type<T>, a.data(), a.rows, type<real_of<T>>, s.data(), type<T>, u.data(), u.rows,
                   type<T>, vh.data(), vh.rows, type<T>);
  }

  template <class T>
  static void eigh(const Cuda& b, Panel<T>& a, Panel<real_of<T>>& values, int* code) {
    with_workspace(b, "finding eigenvalues", code, cusolverDnXsyevd_bufferSize, cusolverDnXsyevd,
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

  /// Calls a routine of the 64-bit interface with the workspaces that `size_of` asks for the same arguments.
  template <class SizeOf, class Routine, class... Arguments>
  static void with_workspace(const Cuda& b, const char* activity, int* code, SizeOf size_of, Routine routine,
                             Arguments... arguments) {
    const gpu::OnDevice scope(b.device);
    auto& [handle, parameters, on_host] = gpu::solver_handle(b);
    std::size_t device_bytes = 0, host_bytes = 0;
    gpu::check(size_of(handle.get(), parameters.get(), arguments..., &device_bytes, &host_bytes), activity);
    const Buffer<std::byte> on_device(b, static_cast<std::int64_t>(device_bytes) + 1);
    if (on_host.size() < host_bytes) on_host.resize(host_bytes);
    gpu::check(routine(handle.get(), parameters.get(), arguments..., on_device.data(), device_bytes, on_host.data(),
                       host_bytes, code),
               activity);
  }
};

}  // namespace weft::detail
