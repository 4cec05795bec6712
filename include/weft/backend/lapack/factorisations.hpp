#pragma once

#include <cblas.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "weft/backend/factorisations.hpp"
#include "weft/backend/lapack/lapacke.hpp"
#include "weft/core/math.hpp"

namespace weft::detail {

/// LAPACKE's `_work` functions neither allocate nor, for column-major matrices, copy.
template <Backend B>
  requires(!Engine<B>::is_device)
struct Lapack<B> {
  template <class T>
  static void eliminate(const B&, Panel<T>& a, const Pivots& pivots, int* code) {
    constexpr auto getrf =
        one_for<T>(LAPACKE_sgetrf_work, LAPACKE_dgetrf_work, LAPACKE_cgetrf_work, LAPACKE_zgetrf_work);
    const lapack_int n = counted(a.rows);
    *code = checked(getrf(LAPACK_COL_MAJOR, n, n, at(a), n, at(pivots)));
  }

  template <class T>
  static void substitute(const B&, const Panel<T>& lu, const Pivots& pivots, Panel<T>& x, int* code) {
    constexpr auto getrs =
        one_for<T>(LAPACKE_sgetrs_work, LAPACKE_dgetrs_work, LAPACKE_cgetrs_work, LAPACKE_zgetrs_work);
    const lapack_int n = counted(lu.rows);
    *code = checked(getrs(LAPACK_COL_MAJOR, 'N', n, counted(x.cols), at(lu), n, at(pivots), at(x), n));
  }

  template <class T>
  static void cholesky(const B&, Panel<T>& a, int* code) {
    constexpr auto potrf =
        one_for<T>(LAPACKE_spotrf_work, LAPACKE_dpotrf_work, LAPACKE_cpotrf_work, LAPACKE_zpotrf_work);
    const lapack_int n = counted(a.rows);
    *code = checked(potrf(LAPACK_COL_MAJOR, 'L', n, at(a), n));
  }

  template <class T>
  static void reflect(const B& b, Panel<T>& a, Panel<T>& tau, int* code) {
    constexpr auto geqrf =
        one_for<T>(LAPACKE_sgeqrf_work, LAPACKE_dgeqrf_work, LAPACKE_cgeqrf_work, LAPACKE_zgeqrf_work);
    const lapack_int m = counted(a.rows), n = counted(a.cols);
    *code = with_workspace(b, a, [&](auto* work, lapack_int size) {
      return geqrf(LAPACK_COL_MAJOR, m, n, at(a), m, at(tau), work, size);
    });
  }

  template <class T>
  static void expand(const B& b, Panel<T>& a, const Panel<T>& tau, int* code) {
    constexpr auto ungqr =
        one_for<T>(LAPACKE_sorgqr_work, LAPACKE_dorgqr_work, LAPACKE_cungqr_work, LAPACKE_zungqr_work);
    const lapack_int m = counted(a.rows), k = counted(tau.rows);
    *code = with_workspace(b, a, [&](auto* work, lapack_int size) {
      return ungqr(LAPACK_COL_MAJOR, m, k, k, at(a), m, at(tau), work, size);
    });
  }

  template <class T>
  static void svd(const B& b, Panel<T>& a, Panel<real_of<T>>& s, Panel<T>& u, Panel<T>& vh, int* code) {
    constexpr auto gesdd =
        one_for<T>(LAPACKE_sgesdd_work, LAPACKE_dgesdd_work, LAPACKE_cgesdd_work, LAPACKE_zgesdd_work);
    const lapack_int m = counted(a.rows), n = counted(a.cols);
    counted(a.cols * (5 * a.cols + 7));
    const Buffer<lapack_int> integers(b, 8 * a.cols);
    // Of a matrix twice as tall as it is wide, zgesdd decomposes only the triangle of a QR factorisation.
    const std::int64_t height = a.rows >= 2 * a.cols ? a.cols : a.rows;
    const Buffer<real_of<T>> reals(b, Complex<T> ? a.cols * std::max(5 * a.cols + 7, 2 * (height + a.cols) + 1) : 0);
    *code = with_workspace(b, a, [&](auto* work, lapack_int size) {
      const auto call = [&](auto... more) {
        return gesdd(LAPACK_COL_MAJOR, 'S', m, n, at(a), m, at(s), at(u), m, at(vh), n, work, size, more...);
      };
      if constexpr (Complex<T>) {
        return call(reals.data(), integers.data());
      } else {
        return call(integers.data());
      }
    });
  }

  template <class T>
  static void eigh(const B& b, Panel<T>& a, Panel<real_of<T>>& values, int* code) {
    constexpr auto heevd =
        one_for<T>(LAPACKE_ssyevd_work, LAPACKE_dsyevd_work, LAPACKE_cheevd_work, LAPACKE_zheevd_work);
    const lapack_int n = counted(a.rows), real_count = counted(2 * a.rows * (a.rows + 3) + 1);
    const lapack_int integer_count = 5 * n + 3;
    const Buffer<lapack_int> integers(b, integer_count);
    const Buffer<real_of<T>> reals(b, Complex<T> ? real_count : 0);
    *code = with_workspace(b, a, [&](auto* work, lapack_int size) {
      const auto call = [&](auto... more) {
        return heevd(LAPACK_COL_MAJOR, 'V', 'L', n, at(a), n, at(values), work, size, more...);
      };
      if constexpr (Complex<T>) {
        return call(reals.data(), real_count, integers.data(), integer_count);
      } else {
        return call(integers.data(), integer_count);
      }
    });
  }

  template <class T>
  static void gram(const B&, const Panel<T>& z, Panel<T>& g) {
    constexpr auto herk = one_for<T>(cblas_ssyrk, cblas_dsyrk, cblas_cherk, cblas_zherk);
    const lapack_int n = counted(z.rows);
    herk(CblasColMajor, CblasLower, CblasNoTrans, n, counted(z.cols), 1, at(z), n, 0, at(g), n);
  }

  template <class T>
  static void divide(const B&, const Panel<T>& l, Panel<T>& z) {
    constexpr auto trsm = one_for<T>(cblas_strsm, cblas_dtrsm, cblas_ctrsm, cblas_ztrsm);
    const lapack_int n = counted(z.rows);
    const T one(1);
    trsm(CblasColMajor, CblasLeft, CblasLower, CblasNoTrans, CblasNonUnit, n, counted(z.cols), passed(one), at(l), n,
         at(z), n);
  }

 private:
  template <class T>
  static auto* at(const Panel<T>& panel) {
    using Theirs = std::conditional_t<std::is_same_v<real_of<T>, float>, lapack_complex_float, lapack_complex_double>;
    return reinterpret_cast<std::conditional_t<Complex<T>, Theirs, T>*>(panel.data());
  }

  static lapack_int* at(const Pivots& pivots) { return reinterpret_cast<lapack_int*>(pivots.data()); }

  /// CBLAS takes real factors by value, and complex ones by address.
  template <class T>
  static auto passed(const T& factor) {
    if constexpr (Complex<T>) {
      return &factor;
    } else {
      return factor;
    }
  }

  static lapack_int counted(std::int64_t count) {
    constexpr lapack_int most = std::numeric_limits<lapack_int>::max();
    if (count > most) fail({"the matrix is too large for this LAPACK, which counts to ", most, " and not ", count});
    return static_cast<lapack_int>(count);
  }

  static int checked(lapack_int info) {
    if (info < 0) fail({"LAPACK refused its argument ", -info});
    return static_cast<int>(info);
  }

  /// Calls a routine twice: to learn how much workspace it wants, and with that.
  template <class T, class Routine>
  static int with_workspace(const B& b, const Panel<T>& a, const Routine& routine) {
    T wanted{};
    checked(routine(reinterpret_cast<decltype(at(a))>(&wanted), -1));
    // A float may have rounded the answer down.
    const auto size = static_cast<std::int64_t>(std::nextafter(math::real(wanted), math::highest<real_of<T>>));
    // The workspace holds matrices too, so it needs a spare column like a panel.
    const Buffer<T> work(b, size + std::max(a.rows, a.cols) + 8);
    return checked(routine(reinterpret_cast<decltype(at(a))>(work.data()), counted(size)));
  }
};

}  // namespace weft::detail
