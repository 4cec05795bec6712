#pragma once

#include <cstdint>

#include "weft/backend/buffer.hpp"
#include "weft/backend/one_for.hpp"
#include "weft/core/precision.hpp"

namespace weft::detail {

/// A column-major matrix that a vendor's library works on. Its entries are not initialised.
template <class T>
struct Panel {
  std::int64_t rows = 0, cols = 0;
  Buffer<T> entries;

  Panel() = default;
  /// With a spare column, since the complex gemv of OpenBLAS 0.3.21 reads one step past the end of a row.
  template <Backend B>
  Panel(const B& backend, std::int64_t row_count, std::int64_t column_count)
      : rows(row_count), cols(column_count), entries(backend, rows * (cols + 1) + 8) {}

  T* data() const { return entries.data(); }
};

/// Room for the row exchanges of an LU factorisation, which each library records in its own way.
using Pivots = Buffer<std::int64_t>;

/// The dense factorisations of a backend, for `float`, `double` and their complex types. The first argument of each
/// static member is the backend, on which the work is ordered. `code` points into its memory, and gets LAPACK's `info`.
///
///   eliminate(b, a, pivots, code)         a becomes its LU factors, with partial pivoting
///   substitute(b, lu, pivots, x, code)    x becomes the solution for the right-hand sides that it holds
///   cholesky(b, a, code)                  the lower triangle of a becomes its factor
///   reflect(b, a, tau, code)              Householder QR: a becomes R, with the reflectors below it
///   expand(b, a, tau, code)               the first min(rows, cols) columns of those reflectors become Q
///   svd(b, a, s, u, vh, code)             thin, of an a that is not wide, which is destroyed
///   eigh(b, a, values, code)              a, of which the lower triangle is read, becomes its eigenvectors
///   gram(b, z, g)                         the lower triangle of g becomes that of z zᴴ
///   divide(b, l, z)                       z becomes l⁻¹ z, for the lower triangle of l
///
/// No matrix is empty.
template <class B>
struct Lapack {
  static_assert(never<B>, "weft: a dense factorisation needs LAPACK; include <weft/lapack.hpp> and link weft::lapack");
};

}  // namespace weft::detail
