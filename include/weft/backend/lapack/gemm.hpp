#pragma once

#include <cblas.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "weft/backend/engine.hpp"
#include "weft/backend/gemm/entries.hpp"
#include "weft/backend/host/matrix_vector.hpp"
#include "weft/backend/one_for.hpp"

namespace weft::detail {

/// BLAS has only the four wide types, so all others are widened.
template <Backend B>
  requires(!Engine<B>::is_device)
struct Blas<B> {
  template <class T, class SA, class SB>
  struct Types {
    static_assert(!std::is_same_v<real_of<T>, long double>, "weft: BLAS has no products of long double");
    using Sum = std::conditional_t<Floating<T>, T, exact_float<T, SA, SB>>;
    using Left = Sum;
    using Right = Sum;
  };

  template <class W, class SC>
  static constexpr bool writes = std::is_same_v<W, SC>;

  static constexpr std::int64_t workspace_bytes = 0;

  template <class W>
  static BlasRules rules(const GemmShape& shape, bool /*allows_tf32*/) {
    constexpr std::int64_t most = 1 << 30;
    // A copy that is used only a few times must stay in cache.
    const auto lines = [](std::int64_t uses) { return std::clamp<std::int64_t>(32 * uses, 128, 2048); };
    const std::int64_t entries = shape.rows * shape.cols + (shape.rows + shape.cols) * shape.depth;
    return {.most = {std::numeric_limits<std::int64_t>::max(), most, most, most},
            .most_staged = {std::max<std::int64_t>(1, (1 << 18) / entries), lines(shape.cols), lines(shape.rows), 1024},
            .most_pitch = most};
  }

  template <class T>
  static void multiply(const B& backend, const BlasCall<T, T, T, T>& call) {
    const GemmShape& shape = call.shape;
    const std::int64_t work = shape.rows * shape.cols * shape.depth;
    // BLAS shares out a large product itself, and gives a small one a single thread.
    if (work <= 64 * 64 * 64) {
      Engine<B>::for_each(backend, shape.batch, work / 8 + 16, [&](std::int64_t b) { multiply_one(call, b); });
    } else {
      for (std::int64_t b = 0; b < shape.batch; ++b) multiply_one(call, b);
    }
  }

  /// Also for complex numbers, since the gemv of OpenBLAS 0.3.21 reads past the end of such a vector.
  template <class T, class SM, class SX>
  static constexpr bool has_vector_kernel =
      Complex<SM> == Complex<T> && (Floating<T> ? Floating<SM> && (Complex<T> || !std::is_same_v<SM, T>) : !Complex<T>);

  template <class T, class SM, class SX>
  static std::int64_t multiply_vector(const B& backend, const Matrices<const SM>& matrix, const Matrices<const SX>& x,
                                      std::int64_t rows, std::int64_t depth, Arena arena, Buffer<T>& sums) {
    return host::MatrixVector<B, T, SM>(backend, matrix, rows, depth).times(x, arena, sums);
  }

  template <class S, class F>
  static void fill(const B& backend, std::int64_t batch, std::int64_t rows, std::int64_t cols, const Matrices<S>& out,
                   const F& f, bool /*reads_down*/) {
    Engine<B>::for_each(backend, batch * rows, cols, [=](std::int64_t line) {
      const std::int64_t b = line / rows, i = line % rows;
      for (std::int64_t j = fill_packs(&out(b, i, 0), f, b, i); j < cols; ++j) out(b, i, j) = f(b, i, j);
    });
  }

 private:
  /// Returns how many entries of the line it has written.
  template <class S, class F>
  static std::int64_t fill_packs(S*, const F&, std::int64_t, std::int64_t) {
    return 0;
  }

  template <class W, class T, class S>
    requires(host::Packable<real_of<W>> && Complex<W> == Complex<S> && limbs_of<T, S> == 1)
  static std::int64_t fill_packs(W* out, const FactorEntry<W, T, S>& f, std::int64_t b, std::int64_t i) {
    if (f.source.col_pitch != 1 || f.source.is_conjugated) return 0;
    constexpr int lanes = host::pack_lanes / (Complex<W> ? 2 : 1);
    const S* const in = &f.source(b, i, 0);
    std::int64_t j = 0;
    for (; j + lanes <= f.cols; j += lanes) {
      host::Pack<real_of<W>>::load(reinterpret_cast<const real_of<S>*>(in + j))
          .store(reinterpret_cast<real_of<W>*>(out + j));
    }
    return j;
  }

  static CBLAS_TRANSPOSE operation(bool is_transposed, bool is_conjugated) {
    return is_conjugated ? CblasConjTrans : is_transposed ? CblasTrans : CblasNoTrans;
  }

  template <class T>
  static void multiply_one(const BlasCall<T, T, T, T>& call, std::int64_t member) {
    const auto [m, n, k, lda, ldb, ldc] = std::array{
        static_cast<int>(call.shape.rows), static_cast<int>(call.shape.cols), static_cast<int>(call.shape.depth),
        static_cast<int>(call.a.pitch),    static_cast<int>(call.b.pitch),    static_cast<int>(call.c.row_pitch)};
    const T* const a = call.a.data + member * call.a.batch_pitch;
    const T* const b = call.b.data + member * call.b.batch_pitch;
    T* const c = call.c.data + member * call.c.batch_pitch;
    const T alpha = call.alpha.get(), beta = call.beta.get();
    const auto on_a = operation(!call.a.by_depth, call.a.is_conjugated);
    const auto on_b = operation(call.b.by_depth, call.b.is_conjugated);
    constexpr auto gemm = one_for<T>(cblas_sgemm, cblas_dgemm, cblas_cgemm, cblas_zgemm);
    if constexpr (Complex<T>) {
      gemm(CblasRowMajor, on_a, on_b, m, n, k, &alpha, a, lda, b, ldb, &beta, c, ldc);
    } else {
      const auto gemv = [&](bool by_depth, int length, const T* matrix, int pitch, const T* x, int x_step, int y_step) {
        // Some versions scale y by a beta of zero, which keeps a NaN.
        for (std::int64_t i = 0; beta == 0 && i < length; ++i) c[i * y_step] = 0;
        one_for<T>(cblas_sgemv, cblas_dgemv, cblas_cgemv, cblas_zgemv)(by_depth ? CblasRowMajor : CblasColMajor,
                                                                       CblasNoTrans, length, k, alpha, matrix, pitch, x,
                                                                       x_step, beta, c, y_step);
      };
      if (n == 1) return gemv(call.a.by_depth, m, a, lda, b, call.b.by_depth ? 1 : ldb, ldc);
      if (m == 1) return gemv(call.b.by_depth, n, b, ldb, a, call.a.by_depth ? 1 : lda, 1);
      gemm(CblasRowMajor, on_a, on_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
    }
  }
};

}  // namespace weft::detail
