#pragma once

#include <cstdint>

#include "weft/sparse/compressed.hpp"

namespace weft::detail {

template <class P, class Index>
struct InvertDiagonal {
  SparseRows<storage_t<P>, Index> matrix;
  storage_t<P>* diagonal;

  WEFT_FN void operator()(std::int64_t row) const {
    compute_t<P> sum{};
    for (std::int64_t k = matrix.offsets[row]; k < matrix.offsets[row + 1]; ++k) {
      if (matrix.columns[k] == row) add_to(sum, convert<compute_t<P>>(matrix.values[k]));
    }
    diagonal[row] = convert<storage_t<P>>(compute_t<P>(1) / sum);
  }
};

/// One over each diagonal entry of a square matrix, which is not finite where no entry is stored.
template <SparseMatrix M>
auto inverse_diagonal_of(const M& matrix) {
  using P = typename M::precision_type;
  static_assert(Floating<compute_t<P>>, "weft: this preconditioner needs a floating-point matrix");
  using B = typename M::backend_type;
  const auto& storage = Access::storage(matrix);
  Vector<P, B, typename M::distribution_type> diagonal(Access{}, matrix.range());
  Engine<B>::for_each(storage.backend(), matrix.rows(), 1 + matrix.nnz() / (matrix.rows() + 1),
                      InvertDiagonal<P, typename M::index_type>{storage.arrays().rows, Access::data(diagonal)});
  return diagonal;
}

template <class S>
struct IsZeroOrNotFinite {
  const S* values;
  WEFT_FN bool operator()(std::int64_t i) const { return values[i] == S(0) || !math::is_finite(values[i]); }
};

/// The size of the vector if there is none.
template <class P, class B, class D>
std::int64_t first_zero_or_not_finite(const Vector<P, B, D>& v) {
  return first_where(v.space().backend(), v.size(), IsZeroOrNotFinite<storage_t<P>>{Access::data(v)});
}

}  // namespace weft::detail
