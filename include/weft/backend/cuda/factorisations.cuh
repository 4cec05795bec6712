#pragma once

#include <cstdint>
#include <limits>
#include <tuple>

#include "weft/backend/cuda/block_reflector.cuh"
#include "weft/backend/cuda/polar_svd.cuh"

namespace weft::detail {
namespace gpu::solver {

/// All of it is a template, so that only a program that factors a matrix needs cuSOLVER.
struct Routines {
  template <class T>
  static void eliminate(const Cuda& b, Panel<T>& a, const Pivots& pivots, int* code) {
    const auto getrf = [&](auto handle, auto parameters, auto m, auto n, auto kind, auto data, auto pitch,
                           auto... rest) {
      return cusolverDnXgetrf(handle, parameters, m, n, kind, data, pitch, pivots.data(), rest...);
    };
    with_workspace(b, "finding LU factors", cusolverDnXgetrf_bufferSize, getrf, std::tuple(code), a.rows, a.rows,
                   data_type<T>, a.data(), a.rows, data_type<T>);
  }

  template <class T>
  static void substitute(const Cuda& b, const Panel<T>& lu, const Pivots& pivots, Panel<T>& x, int* code) {
    const OnDevice scope(b.device);
    const SolverHandle& held = solver_handle(b);
    check(cusolverDnXgetrs(held.handle.get(), held.parameters.get(), CUBLAS_OP_N, lu.rows, x.cols, data_type<T>,
                           lu.data(), lu.rows, pivots.data(), data_type<T>, x.data(), x.rows, code),
          "solving with LU factors");
  }

  template <class T>
  static void cholesky(const Cuda& b, Panel<T>& a, int* code) {
    with_workspace(b, "finding a Cholesky factor", cusolverDnXpotrf_bufferSize, cusolverDnXpotrf, std::tuple(code),
                   CUBLAS_FILL_MODE_LOWER, a.rows, data_type<T>, a.data(), a.rows, data_type<T>);
  }

  template <class T>
  static void reflect(const Cuda& b, Panel<T>& a, Panel<T>& tau, int* code) {
    with_workspace(b, "finding Householder reflectors", cusolverDnXgeqrf_bufferSize, cusolverDnXgeqrf, std::tuple(code),
                   a.rows, a.cols, data_type<T>, a.data(), a.rows, data_type<T>, tau.data(), data_type<T>);
  }

  template <class T>
  static void expand(const Cuda& b, Panel<T>& a, const Panel<T>& tau, int* code) {
    constexpr const char* activity = "forming Q";
    constexpr auto size_of = one_for<T>(cusolverDnSorgqr_bufferSize, cusolverDnDorgqr_bufferSize,
                                        cusolverDnCungqr_bufferSize, cusolverDnZungqr_bufferSize);
    constexpr auto ungqr = one_for<T>(cusolverDnSorgqr, cusolverDnDorgqr, cusolverDnCungqr, cusolverDnZungqr);
    if (a.rows * tau.rows > std::numeric_limits<int>::max()) return expand_as_one_block(b, a, tau);
    const int m = static_cast<int>(a.rows), k = static_cast<int>(tau.rows);
    const OnDevice scope(b.device);
    const cusolverDnHandle_t handle = solver_handle(b).handle.get();
    int size = 0;
    const cusolverStatus_t status = size_of(handle, m, k, k, at(a), m, at(tau), &size);
    if (status == CUSOLVER_STATUS_INVALID_VALUE) return expand_as_one_block(b, a, tau);
    check(status, activity);
    const Buffer<Theirs<T>> work(b, size);
    check(ungqr(handle, m, k, k, at(a), m, at(tau), work.data(), size, code), activity);
  }

  template <class T>
  static void svd(const Cuda& b, Panel<T>& a, Panel<real_of<T>>& s, Panel<T>& u, Panel<T>& vh, int* code) {
    if (a.cols > 64 && try_polar_svd(b, a, s, u, vh, code)) return;
    constexpr signed char thin = 'S';
    with_workspace(b, "finding singular values", cusolverDnXgesvd_bufferSize, cusolverDnXgesvd, std::tuple(code), thin,
                   thin, a.rows, a.cols, data_type<T>, a.data(), a.rows, data_type<real_of<T>>, s.data(), data_type<T>,
                   u.data(), u.rows, data_type<T>, vh.data(), vh.rows, data_type<T>);
  }

  template <class T>
  static void eigh(const Cuda& b, Panel<T>& a, Panel<real_of<T>>& values, int* code) {
    with_workspace(b, "finding eigenvalues", cusolverDnXsyevd_bufferSize, cusolverDnXsyevd, std::tuple(code),
                   CUSOLVER_EIG_MODE_VECTOR, CUBLAS_FILL_MODE_LOWER, a.rows, data_type<T>, a.data(), a.rows,
                   data_type<real_of<T>>, values.data(), data_type<T>);
  }

  template <class T>
  static void gram(const Cuda& b, const Panel<T>& z, Panel<T>& g) {
    constexpr auto herk = one_for<T>(cublasSsyrk_64, cublasDsyrk_64, cublasCherk_64, cublasZherk_64);
    const real_of<T> one = 1, zero = 0;
    const OnDevice scope(b.device);
    check(herk(blas_handle(b), CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N, z.rows, z.cols, &one, at(z), z.rows, &zero, at(g),
               g.rows),
          "forming a Gram matrix");
  }

  template <class T>
  static void divide(const Cuda& b, const Panel<T>& l, Panel<T>& z) {
    constexpr auto trsm = one_for<T>(cublasStrsm_64, cublasDtrsm_64, cublasCtrsm_64, cublasZtrsm_64);
    const Theirs<T> one = solver::number<T>(1);
    const OnDevice scope(b.device);
    check(trsm(blas_handle(b), CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT, z.rows,
               z.cols, &one, at(l), l.rows, at(z), z.rows),
          "dividing by a triangle");
  }
};

}  // namespace gpu::solver

template <>
struct Lapack<Cuda> : gpu::solver::Routines {};

}  // namespace weft::detail
