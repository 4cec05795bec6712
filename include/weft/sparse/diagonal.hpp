#pragma once

#include <cstdint>

#include "weft/sparse/compressed.hpp"

namespace weft::detail {

template <class P, class Index>
struct FindDiagonal {
  SparseRows<storage_t<P>, Index> matrix;
  storage_t<P>* diagonal;

  WEFT_FN void operator()(std::int64_t row) const {
    compute_t<P> sum{};
    for (std::int64_t k = matrix.offsets[row]; k < matrix.offsets[row + 1]; ++k) {
      if (matrix.columns[k] == row) add_to(sum, convert<compute_t<P>>(matrix.values[k]));
    }
    diagonal[row] = convert<storage_t<P>>(sum);
  }
};

/// The diagonal of a square matrix, with zeros where no entry is stored.
template <SparseMatrix M>
auto diagonal_of(const M& matrix) {
  using P = typename M::precision_type;
  using B = typename M::backend_type;
  const auto& storage = Access::storage(matrix);
  Vector<P, B, typename M::distribution_type> diagonal(Access{}, matrix.range());
  Engine<B>::for_each(storage.backend(), matrix.rows(), 1 + matrix.nnz() / (matrix.rows() + 1),
                      FindDiagonal<P, typename M::index_type>{storage.arrays().rows, Access::data(diagonal)});
  return diagonal;
}

}  // namespace weft::detail
