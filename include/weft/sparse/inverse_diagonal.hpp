#pragma once

#include <cstdint>

#include "weft/sparse/named_rows.hpp"

namespace weft::detail {

template <class P, class S, class Index>
struct InvertDiagonal {
  NamedRows<Index> rows;
  const S* values;
  storage_t<P>* diagonal;

  WEFT_FN void operator()(std::int64_t row) const {
    diagonal[row] = convert<storage_t<P>>(compute_t<P>(1) / rows.template get<compute_t<P>>(values, row, 0));
  }
};

template <class S>
struct IsZeroOrNotFinite {
  const S* values;
  WEFT_FN bool operator()(std::int64_t i) const { return values[i] == S(0) || !math::is_finite(values[i]); }
};

/// One over each diagonal entry of a square matrix. `refuse(row)` throws for the first row where that is zero or not
/// finite, as it is where no entry is stored.
template <SparseMatrix M, class Refuse>
auto inverse_diagonal_of(const M& matrix, const Refuse& refuse) {
  using P = not_narrow_t<typename M::precision_type>;
  using Invert = InvertDiagonal<P, storage_t<typename M::precision_type>, typename M::index_type>;
  static_assert(Floating<compute_t<P>>, "weft: this preconditioner needs a floating-point matrix");
  using B = typename M::backend_type;
  const auto& storage = Access::storage(matrix);
  const auto named = named_rows(matrix);
  const std::int64_t rows = named.at.rows;
  Vector<P, B, typename M::distribution_type> diagonal(Access{}, matrix.range());
  set_up(diagonal.space(), [&] {
    storage_t<P>* const own = Access::data(diagonal) + diagonal.space().owned().first;
    Engine<B>::for_each(storage.backend(), rows, 8, Invert{named, storage.values(storage.backend()), own});
    const std::int64_t row = first_where(storage.backend(), rows, IsZeroOrNotFinite<storage_t<P>>{own});
    if (row < rows) refuse(named.first_row + row);
  });
  return diagonal;
}

}  // namespace weft::detail
