#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "weft/sparse/diags.hpp"
#include "weft/sparse/named_rows.hpp"

/// Reading and writing one diagonal of a sparse matrix. Each of its entries is kept by the rank that owns the row.
namespace weft {
namespace detail {

/// A diagonal within this rank's rows, of which it crosses `count` from `first` on.
template <class Index>
struct OwnDiagonal {
  NamedRows<Index> rows;
  std::int64_t offset, first, count;

  /// Whether its t-th entry is missing.
  WEFT_FN bool operator()(std::int64_t t) const { return !rows.stores(first + t, offset); }
};

template <SparseMatrix M>
OwnDiagonal<typename M::index_type> own_diagonal(const M& matrix, std::int64_t k) {
  const auto rows = named_rows(matrix);
  const IndexRange all = rows_of_diagonal(matrix.rows(), matrix.cols(), k);
  const auto own = [&](std::int64_t row) { return std::clamp<std::int64_t>(row - rows.first_row, 0, rows.at.rows); };
  return {rows, k, own(all.first), own(all.last) - own(all.first)};
}

template <class P, class Index>
struct ReadDiagonal {
  OwnDiagonal<Index> diagonal;
  const storage_t<P>* values;

  WEFT_FN compute_t<P> operator()(std::int64_t t) const {
    return diagonal.rows.template get<compute_t<P>>(values, diagonal.first + t, diagonal.offset);
  }
};

template <class S, class Index>
struct WriteDiagonal {
  OwnDiagonal<Index> diagonal;
  const S* given;
  S* values;

  WEFT_FN void operator()(std::int64_t t) const {
    diagonal.rows.set(values, diagonal.first + t, diagonal.offset, given[t]);
  }
};

}  // namespace detail

/// The k-th diagonal above the main one, with zeros where nothing is stored. It is empty if it misses the matrix.
template <detail::SparseExpression E>
[[nodiscard]] auto diagonal(const E& A, std::int64_t k = 0) {
  if constexpr (!detail::SparseMatrix<E>) {
    return diagonal(eval(A), k);
  } else {
    using P = typename E::precision_type;
    using B = typename E::backend_type;
    using Read = detail::ReadDiagonal<P, typename E::index_type>;
    k = detail::offset_within(k, A.rows(), A.cols());
    const auto space = detail::sliced_space(A.range(), detail::rows_of_diagonal(A.rows(), A.cols(), k));
    Vector<P, B, typename E::distribution_type> result(detail::Access{}, space);
    const Read read{detail::own_diagonal(A, k), detail::Access::storage(A).values(space.backend())};
    detail::Engine<B>::for_each(space.backend(), read.diagonal.count, 8,
                                detail::WriteItem<detail::storage_t<P>, Read>{detail::first_own(result), read});
    return result;
  }
}

/// Sets the k-th diagonal from a number, a vector or a formula: in place, unless entries have to be inserted.
template <detail::SparseMatrix M, detail::Operand E>
void set_diagonal(M& A, E&& values, std::int64_t k = 0) {
  using P = typename M::precision_type;
  using B = typename M::backend_type;
  using S = detail::storage_t<P>;
  const std::int64_t offset = detail::offset_within(k, A.rows(), A.cols());
  const IndexRange rows = detail::rows_of_diagonal(A.rows(), A.cols(), offset);
  if (rows.size() == 0 && k != 0) {
    detail::fail({"the diagonal ", k, " is not within the shape ", detail::shape_text(detail::shape_of(A))});
  }
  auto tree = detail::operand(std::forward<E>(values));
  if constexpr (detail::rank_of<decltype(tree)> > 0) {
    const auto extents = detail::extents_of(tree);
    if (extents[0] != rows.size()) detail::fail_shapes("set_diagonal", Extents<1>(rows.size()), extents);
  }
  if (rows.size() == 0) return;
  const auto space = detail::sliced_space(A.range(), rows);
  Vector<P, B, typename M::distribution_type> given(detail::Access{}, space);
  fuse(into(given) = std::move(tree));

  const detail::OwnDiagonal own = detail::own_diagonal(A, k);
  std::int64_t is_missing[] = {detail::first_where(space.backend(), own.count, own) < own.count};
  detail::Team* const team = detail::team_of(space);
  if (detail::is_several(team)) team->max(is_missing);
  if (is_missing[0] != 0) {
    const detail::Buffer<S> zero = detail::tabulated<S>(space.backend(), 1, 1, detail::CountFrom{0});
    A += detail::banded<M>(detail::frame_of(A), space.backend(), A.cols(), {{k, 0, 0}}, zero.data());
  }
  auto& storage = detail::Access::storage_to_change(A);
  S* stored = nullptr;
  detail::on_all_ranks(team, [&] { stored = storage.values_to_change(); });
  detail::Engine<B>::for_each(
      space.backend(), own.count, 8,
      detail::WriteDiagonal<S, typename M::index_type>{detail::own_diagonal(A, k), detail::first_own(given), stored});
  storage.set_values(stored);
}

}  // namespace weft
