#pragma once

#include <cstdint>
#include <initializer_list>
#include <utility>

#include "weft/dense/own_entries.hpp"
#include "weft/dense/take.hpp"
#include "weft/sparse/filter.hpp"

/// Rows and columns of a sparse matrix by their indices.
namespace weft {
namespace detail {

inline void check_axis(int axis) {
  if (axis != 0 && axis != 1) fail({"a sparse matrix has the axes 0 and 1, but no axis ", axis});
}

/// The matrix in `frame` of which this rank's row k is row `wanted[k]` of the source.
template <class T, class Where>
OwnRows<T, Where> taken_rows(Where site, const OwnRows<T, Where>& source, const Frame& frame,
                             const std::int64_t* wanted) {
  check_frame<typename Where::index_type>(frame);
  const auto& backend = site.backend();
  const std::int64_t count = frame.my_rows().size();
  // A row travels once, however often it is wanted.
  const bool travels = is_several(frame.ranks());
  List<std::int64_t> distinct;
  if (travels)
    on_all_ranks(frame.ranks(),
                 [&] { distinct = distinct_outside(backend, wanted, count, {0, 0}, source.frame.rows); });
  const RowFetch<Where> fetch(site, source, travels ? distinct.data() : wanted, travels ? distinct.count : count);
  const Held<T> values = fetch.values(source.values.data);
  OwnRows<T, Where> result{{frame, nullptr}, {}};
  on_all_ranks(frame.ranks(), [&] {
    ListedRows listed = fetch.rows();
    Buffer<std::int64_t> places;
    if (travels) {
      places = tabulated<std::int64_t>(backend, count, search_cost,
                                       PlaceIn<std::int64_t, std::int64_t>{distinct.data(), distinct.count, wanted});
      listed.rows = (places = gathered(backend, listed.rows, places.data(), count)).data();
    }
    const auto picked = picked_rows<typename Where::index_type>(backend, listed, count);
    result.structure = picked.structure;
    result.values = picked.values(backend, values.data);
  });
  return result;
}

template <class Where, class L>
auto row_list(Where site, const Frame& frame, const L& indices, std::int64_t extent) {
  return checked_indices(frame.range_space<typename Where::distribution_type>(site.backend()), indices, extent);
}

template <class T, class Where, class L>
OwnRows<T, Where> taken(Where site, const OwnRows<T, Where>& source, const L& indices) {
  const std::int64_t count[] = {count_of(indices)};
  if (source.frame.ranks() != nullptr) agree_on_extents(source.frame.team(), count);
  const Frame frame = source.frame.resized(count[0], source.frame.cols);
  const auto list = row_list(site, frame, indices, source.frame.rows);
  return taken_rows(site, source, frame, first_own(list));
}

template <class Index>
struct IsEmptyRow {
  RowIndices<Index> at;

  WEFT_FN bool operator()(std::int64_t row) const { return at.length(row) == 0; }
};

/// Each rank has the indices of its own rows, all within the frame.
template <class Where>
void check_permutation(Where site, const Frame& frame, const std::int64_t* indices) {
  using Global = typename Where::Global;
  const IndexRange mine = frame.my_rows();
  const Held<Global> list = held_as<Global>(site.backend(), indices, mine.size());
  const Assembly<Where> used(site, frame, mine.size(), list.data, list.data);
  on_all_ranks(frame.ranks(), [&] {
    const std::int64_t row = first_where(site.backend(), mine.size(), IsEmptyRow<Global>{used.skeleton().at()});
    if (row < mine.size()) fail({"the indices are no permutation: ", mine.first + row, " is not among them"});
  });
}

template <class Index>
struct IsInColumns {
  const Index* columns;
  IndexRange range;

  WEFT_FN bool operator()(std::int64_t k) const { return range.first <= columns[k] && columns[k] < range.last; }
};

/// The matrix from `domain` to the space of `columns` whose row i has `values[i]` in `columns[i]`, unless that is
/// negative.
template <SparseMatrix M, class B, class D, class Values>
M selection_matrix(const Vector<std::int64_t, B, D>& columns, const Values& values, const Space<1, B, D>& domain) {
  using Where = site_for<M>;
  using Global = typename Where::Global;
  using T = compute_t<typename M::precision_type>;
  const Frame frame = Frame::between(domain, columns.space());
  check_frame<typename M::index_type>(frame);
  return at_site<Where>(columns.space().backend(), [&](Where site) {
    site.evaluation.join(frame.range.get());
    const B& backend = site.backend();
    const std::int64_t count = frame.my_rows().size();
    const OwnEntries<host_t<T>, 1, B, D> own(site.evaluation, columns.space(), operand(values));
    OwnRows<T, Where> all{{frame, nullptr}, own.data()};
    on_all_ranks(frame.ranks(), [&] {
      all.structure =
          Structure<Global>::make(count, frame.cols, count, tabulated<Global>(backend, count + 1, 1, CountFrom{0}),
                                  held_as<Global>(backend, first_own(columns), count));
    });
    return matrix_from<M>(site, filtered(site, all, IsInColumns<Global>{all.at().columns, {0, frame.cols}}));
  });
}

}  // namespace detail

/// The listed rows (axis 0) or columns (axis 1), in that order.
template <detail::SparseExpression E, detail::GlobalIndices L = std::initializer_list<std::int64_t>>
[[nodiscard]] detail::matrix_for<E> take(const E& A, const L& indices, int axis = 0) {
  detail::check_axis(axis);
  return detail::derived_matrix<detail::matrix_for<E>, detail::entry_t<E>>(A, [&](auto site, const auto& rows) {
    if (axis == 0) return detail::taken(site, rows, indices);
    return detail::transposed(site, detail::taken(site, detail::transposed(site, rows), indices));
  });
}

/// The matrix whose entry (i, j) is `A(p[i], p[j])`.
template <detail::SparseExpression E, detail::GlobalIndices L = std::initializer_list<std::int64_t>>
[[nodiscard]] detail::matrix_for<E> permute(const E& A, const L& p) {
  const auto [rows, cols] = detail::shape_of(A);
  if (rows != cols || detail::count_of(p) != rows) {
    detail::fail({"permute needs a square matrix and an index for each row, but has (", rows, " x ", cols, ") and ",
                  detail::count_of(p)});
  }
  return detail::derived_matrix<detail::matrix_for<E>, detail::entry_t<E>>(A, [&](auto site, const auto& source) {
    const auto list = detail::row_list(site, source.frame, p, source.frame.rows);
    detail::check_permutation(site, source.frame, detail::first_own(list));
    const auto by_rows = detail::taken_rows(site, source, source.frame, detail::first_own(list));
    return detail::transposed(site, detail::taken(site, detail::transposed(site, by_rows), list));
  });
}

/// The entries in half-open ranges of rows and columns.
template <detail::SparseExpression E>
[[nodiscard]] detail::matrix_for<E> submatrix(const E& A, IndexRange rows, IndexRange cols) {
  const detail::OperatorShape shape = detail::shape_of(A);
  if (rows.first < 0 || rows.first > rows.last || rows.last > shape[0] || cols.first < 0 || cols.first > cols.last ||
      cols.last > shape[1]) {
    detail::fail({"the rows from ", rows.first, " to ", rows.last, " and the columns from ", cols.first, " to ",
                  cols.last, " are not within the shape ", detail::shape_text(shape)});
  }
  return detail::derived_matrix<detail::matrix_for<E>, detail::entry_t<E>>(A, [&](auto site, const auto& source) {
    const detail::Frame frame = source.frame.resized(rows.size(), cols.size());
    const IndexRange mine = frame.my_rows();
    const auto wanted =
        detail::tabulated<std::int64_t>(site.backend(), mine.size(), 1, detail::CountFrom{rows.first + mine.first});
    const auto whole = detail::taken_rows(site, source, frame, wanted.data());
    return detail::filtered(site, whole, detail::IsInColumns<typename decltype(site)::Global>{whole.at().columns, cols},
                            frame, cols);
  });
}

}  // namespace weft
