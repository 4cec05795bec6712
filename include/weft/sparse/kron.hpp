#pragma once

#include <algorithm>
#include <cstdint>

#include "weft/sparse/diags.hpp"
#include "weft/sparse/row_fetch.hpp"

namespace weft {
namespace detail {

struct CountAround {
  std::int64_t first, period;

  WEFT_FN std::int64_t operator()(std::int64_t k) const { return (first + k) % period; }
};

/// This rank's rows of a Kronecker product. The lists begin with the rows that its first row is made of.
template <class Index>
struct KroneckerRows {
  ListedRows<Index> outer, inner;
  std::int64_t period, phase;

  WEFT_FN std::int64_t outer_row(std::int64_t row) const { return (phase + row) / period; }
  WEFT_FN std::int64_t operator()(std::int64_t row) const { return outer(outer_row(row)) * inner(row % period); }
};

template <class T, class Index>
struct WriteKroneckerEntry {
  KroneckerRows<Index> from;
  const T *outer_values, *inner_values;
  RowIndices<Index> to;
  Index* columns;
  T* values;

  WEFT_FN void operator()(std::int64_t row, std::int64_t k) const {
    const std::int64_t place = k - to.begin(row), length = from.inner(row % from.period);
    const std::int64_t a = from.outer.begin(from.outer_row(row)) + place / length;
    const std::int64_t b = from.inner.begin(row % from.period) + place % length;
    columns[k] = static_cast<Index>(from.outer.at.columns[a] * from.inner.at.cols + from.inner.at.columns[b]);
    values[k] = entry_product<T>(outer_values[a], inner_values[b]);
  }
};

template <class T, class Where>
OwnRows<T, Where> kronecker(Where site, const OwnRows<T, Where>& outer, const OwnRows<T, Where>& inner) {
  using Global = typename Where::Global;
  using Index = typename Where::index_type;
  const auto& backend = site.backend();
  const Frame frame = outer.frame.resized(Extents<2>(outer.frame.rows, inner.frame.rows).size(),
                                          Extents<2>(outer.frame.cols, inner.frame.cols).size());
  check_frame<Index>(frame, [&] {
    if (!is_several(frame.ranks()))
      check_fits_index<Index>(Extents<2>(outer.entries(), inner.entries()).size(), "entries");
  });
  const IndexRange mine = frame.my_rows();
  const std::int64_t period = std::max<std::int64_t>(inner.frame.rows, 1), phase = mine.first % period;
  const std::int64_t outer_count = mine.size() > 0 ? math::ceil_div(phase + mine.size(), period) : 0;
  const std::int64_t inner_count = std::min(mine.size(), period);
  const auto outer_list = tabulated<std::int64_t>(backend, outer_count, 1, CountFrom{mine.first / period});
  const auto inner_list = tabulated<std::int64_t>(backend, inner_count, 1, CountAround{phase, period});
  const RowFetch<Where> a(site, outer, outer_list.data(), outer_count), b(site, inner, inner_list.data(), inner_count);
  const Held<T> outer_values = a.values(outer.values.data), inner_values = b.values(inner.values.data);

  OwnRows<T, Where> result{{frame, nullptr}, {}};
  on_all_ranks(frame.ranks(), [&] {
    const KroneckerRows<Global> from{a.rows(), b.rows(), period, phase};
    const NewRows<Global, Index> made(backend, mine.size(), frame.cols, running_sums(backend, mine.size(), 8, from));
    result = {{frame, made.structure}, Buffer<T>(backend, made.at.entries)};
    for_each_entry(backend, made.at,
                   WriteKroneckerEntry<T, Global>{from, outer_values.data, inner_values.data, made.at, made.columns,
                                                  result.values.owned.data()});
  });
  return result;
}

}  // namespace detail

/// The Kronecker product: B, scaled, in the place of each entry of A.
template <detail::SparseExpression Left, detail::SparseExpression Right>
[[nodiscard]] detail::matrix_for<Left, Right> kron(const Left& A, const Right& B) {
  using M = detail::matrix_for<Left, Right>;
  using T = detail::compute_t<typename M::precision_type>;
  return detail::derived_matrix<M, T>(
      A, [&](auto site, const auto& outer) { return detail::kronecker(site, outer, detail::rows_of<T>(site, B)); });
}

/// `kron(I, A) + kron(B, I)` of square matrices.
template <detail::SparseExpression Left, detail::SparseExpression Right>
[[nodiscard]] detail::matrix_for<Left, Right> kronsum(const Left& A, const Right& B) {
  using M = detail::matrix_for<Left, Right>;
  const detail::OperatorShape a = detail::shape_of(A), b = detail::shape_of(B);
  if (a[0] != a[1] || b[0] != b[1]) {
    detail::fail({"kronsum needs square matrices, but has ", detail::shape_text(a), " and ", detail::shape_text(b)});
  }
  const M first = kron(eye<M>(B.range()), A);
  return first + kron(B, eye<M>(A.range()));
}

}  // namespace weft
