#pragma once

#include <cstddef>
#include <vector>

#include "weft/backend/lapack/lapacke.hpp"
#include "weft/core/error.hpp"
#include "weft/core/small_matrix.hpp"

namespace weft::detail {

/// The eigenvalues, in ascending order, of the Hermitian matrix with this upper triangle, which becomes its vectors.
template <class W>
std::vector<double> diagonalise(SmallMatrix<W>& matrix) {
  std::vector<double> values(static_cast<std::size_t>(matrix.rows));
  if (values.empty()) return values;
  const auto n = static_cast<lapack_int>(matrix.rows);
  // Given the upper triangle, zheev of OpenBLAS 0.3.21 reads past the end of its arrays.
  matrix = matrix.adjoint();
  lapack_int info = 0;
  if constexpr (Complex<W>) {
    auto* const entries = reinterpret_cast<lapack_complex_double*>(matrix.values.data());
    info = LAPACKE_zheev(LAPACK_COL_MAJOR, 'V', 'L', n, entries, n, values.data());
  } else {
    info = LAPACKE_dsyev(LAPACK_COL_MAJOR, 'V', 'L', n, matrix.values.data(), n, values.data());
  }
  if (info != 0) fail({"LAPACK could not diagonalise a matrix of order ", n, "; its code is ", info});
  return values;
}

}  // namespace weft::detail
