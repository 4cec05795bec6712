#pragma once

#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include "weft/sparse/bands.hpp"
#include "weft/sparse/compressed.hpp"

/// Sparse matrices over the user's own arrays.
namespace weft {
namespace detail {

/// The values of a view, constant or not.
template <class Value, class M>
concept ValueOf = std::is_same_v<std::remove_const_t<Value>, value_t<M>>;

/// Whether entry k of a list is outside [0, end) or, if the list must be sorted, less than the one before.
template <class Index>
struct IsMisplaced {
  const Index* list;
  std::int64_t end;
  bool sorted;

  WEFT_FN bool operator()(std::int64_t k) const {
    return list[k] < 0 || list[k] >= end || (sorted && k > 0 && list[k] < list[k - 1]);
  }
};

template <class Index, Backend B>
void check_list(const B& backend, const char* name, std::int64_t count, const IsMisplaced<Index>& is_misplaced) {
  check_users_memory(backend, is_misplaced.list, count, name);
  const std::int64_t k = first_where(backend, count, is_misplaced);
  if (k == count) return;
  const Index value = downloaded(backend, is_misplaced.list + k);
  if (value < 0 || value >= is_misplaced.end) {
    fail({"the view's ", name, "[", k, "] is ", value, ", but must be at least 0 and less than ", is_misplaced.end});
  }
  fail({"the view's ", name, "[", k, "] is ", value,
        ", which is less than the one before; from_triplets takes any order"});
}

/// Returns the number of entries.
template <class Index, Backend B>
std::int64_t check_offsets(const B& backend, const Index* offsets, std::int64_t lines) {
  check_users_memory(backend, offsets, lines + 1, "offsets");
  if (const Index first = downloaded(backend, offsets); first != 0) {
    fail({"the view's offsets[0] is ", first, ", but indices count from 0"});
  }
  check_list<Index>(backend, "offsets", lines + 1, {offsets, math::highest<std::int64_t>, true});
  return downloaded(backend, offsets + lines);
}

template <class Index>
struct BreaksOrder {
  RowIndices<Index> at;

  WEFT_FN bool operator()(std::int64_t k) const {
    return k > 0 && at.columns[k] <= at.columns[k - 1] && at.begin(at.row_of(k)) != k;
  }
};

/// This rank's compressed rows of a view, with global columns.
template <class Index>
struct ViewedRows {
  std::int64_t entries = 0;
  Held<Index> offsets, columns;
  Buffer<std::int64_t> order{};  ///< of the user's values, unless they are row by row
};

/// `rows_in(range)` checks the user's indices, and returns the `ViewedRows` of those rows.
template <class M, class Value, class Rows>
M matrix_viewing(std::int64_t rows, std::int64_t cols, const Rows& rows_in, Value* values,
                 const typename M::backend_type& backend, const typename M::distribution_type& distribution) {
  using Index = typename M::index_type;
  using S = storage_t<typename M::precision_type>;
  const Frame frame(rows, cols, distribution);
  ViewedRows<Index> viewed;
  std::int64_t is_unsorted[1]{};
  const auto check = [&] {
    viewed = rows_in(frame.my_rows());
    check_users_memory(backend, values, viewed.entries, "values");
    const RowIndices<Index> at{frame.my_rows().size(), cols, viewed.entries, viewed.offsets.data, viewed.columns.data};
    is_unsorted[0] = first_where(backend, at.entries, BreaksOrder<Index>{at}) < at.entries;
  };
  Share<S, Index, typename M::backend_type> share;
  if constexpr (Spread<typename M::distribution_type>) {
    const auto halo = std::make_shared<Halo>(frame);
    check_frame<Index>(frame, check);
    frame.team().max(is_unsorted);
    const GlobalRows<Index, Index> global{frame.my_rows().size(), viewed.entries, viewed.offsets.data,
                                          viewed.columns.data};
    if (Buffer<Index> local = renumbered(backend, global, *halo); local.data() != nullptr)
      viewed.columns = std::move(local);
    cols = halo->own() + halo->gathered();
    share.halo = halo;
  } else {
    check_sparse_shape<Index>(rows, cols);
    check();
  }
  on_all_ranks(frame.ranks(), [&] {
    UsersValues<S> users{kernel_pointer(values), nullptr, std::move(viewed.order)};
    if constexpr (!std::is_const_v<Value>) users.writable = kernel_pointer(values);
    share.storage = storage_for<M>::viewing(
        backend,
        Structure<Index>::make(frame.my_rows().size(), cols, viewed.entries, std::move(viewed.offsets),
                               std::move(viewed.columns), is_unsorted[0] == 0),
        std::move(users));
  });
  return M(Access{}, std::move(share));
}

}  // namespace detail

/// A `Csr` over the user's arrays, which are where the backend computes and must outlive it. The offsets and columns
/// are checked once and must not change; the values may. Rows may be unsorted and hold duplicates. Each rank gives
/// its own rows, counted from zero, with global columns.
template <detail::SparseMatrix M, detail::ValueOf<M> Value>
  requires(M::format == detail::Format::csr)
M view(std::int64_t rows, std::int64_t cols, const typename M::index_type* offsets,
       const typename M::index_type* columns, Value* values, const typename M::backend_type& backend = {},
       const typename M::distribution_type& distribution = {}) {
  using Index = typename M::index_type;
  const auto rows_in = [&](IndexRange mine) {
    const std::int64_t entries = detail::check_offsets(backend, offsets, mine.size());
    detail::check_list<Index>(backend, "columns", entries, {columns, cols, false});
    return detail::ViewedRows<Index>{entries, offsets, columns};
  };
  return detail::matrix_viewing<M>(rows, cols, rows_in, values, backend, distribution);
}

/// A `Csc` over the user's arrays. Each rank gives all columns of its own rows. Otherwise as for `Csr`.
template <detail::SparseMatrix M, detail::ValueOf<M> Value>
  requires(M::format == detail::Format::csc)
M view(std::int64_t rows, std::int64_t cols, const typename M::index_type* offsets,
       const typename M::index_type* row_indices, Value* values, const typename M::backend_type& backend = {},
       const typename M::distribution_type& distribution = {}) {
  using Index = typename M::index_type;
  const auto rows_in = [&](IndexRange mine) {
    detail::check_fits_index<Index>(cols, "columns");
    const std::int64_t entries = detail::check_offsets(backend, offsets, cols);
    detail::check_list<Index>(backend, "rows", entries, {row_indices, mine.size(), false});
    const auto columns =
        detail::rows_of_entries<Index>(backend, detail::RowIndices<Index>{cols, rows, entries, offsets, row_indices});
    detail::SortedEntries<Index> sorted(backend, {mine.size(), cols, entries, row_indices, columns.data()});
    return detail::ViewedRows<Index>{
        entries, detail::Structure<Index>::narrowed(backend, std::move(sorted.starts), mine.size() + 1),
        std::move(sorted.columns), std::move(sorted.order)};
  };
  return detail::matrix_viewing<M>(rows, cols, rows_in, values, backend, distribution);
}

/// A `Coo` over the user's `nnz` triplets, which are sorted by row. Otherwise as for `Csr`.
template <detail::SparseMatrix M, detail::ValueOf<M> Value>
  requires(M::format == detail::Format::coo)
M view(std::int64_t rows, std::int64_t cols, std::int64_t nnz, const typename M::index_type* i,
       const typename M::index_type* j, Value* values, const typename M::backend_type& backend = {},
       const typename M::distribution_type& distribution = {}) {
  using Index = typename M::index_type;
  const auto rows_in = [&](IndexRange mine) {
    if (nnz < 0) detail::fail({"a view cannot have ", nnz, " entries"});
    detail::check_fits_index<Index>(nnz, "entries");
    detail::check_list<Index>(backend, "rows", nnz, {i, mine.size(), true});
    detail::check_list<Index>(backend, "columns", nnz, {j, cols, false});
    const detail::PlaceIn<Index, Index> offset_of{i, nnz, nullptr};
    return detail::ViewedRows<Index>{
        nnz, detail::tabulated<Index>(backend, mine.size() + 1, detail::search_cost, offset_of), j};
  };
  return detail::matrix_viewing<M>(rows, cols, rows_in, values, backend, distribution);
}

/// A `Dia` over the user's `count` diagonals of `length` values, of which value j lies in column j. Offsets and columns
/// are global, and a rank reads only the values of its own rows. Otherwise as for `Csr`.
template <detail::SparseMatrix M, detail::ValueOf<M> Value>
  requires(M::format == detail::Format::dia)
M view(std::int64_t rows, std::int64_t cols, std::int64_t count, const typename M::index_type* offsets, Value* data,
       std::int64_t length, const typename M::backend_type& backend = {},
       const typename M::distribution_type& distribution = {}) {
  using Index = typename M::index_type;
  const auto rows_in = [&](IndexRange mine) {
    if (count < 0 || length < 0) detail::fail({"a view cannot have ", count, " diagonals of ", length, " values"});
    detail::check_fits_index<Index>(cols, "columns");
    detail::check_users_memory(backend, offsets, count, "offsets");
    std::vector<Index> on_host(static_cast<std::size_t>(count));
    detail::download(backend, on_host.data(), offsets, count);
    auto [structure, order] = detail::band_rows<Index, Index>(backend, mine, cols, std::min(cols, length),
                                                              detail::bands_by_column(on_host, length));
    const detail::RowIndices<Index>& at = structure->at;
    return detail::ViewedRows<Index>{at.entries, detail::transferred<Index>(backend, at.offsets, at.rows + 1, backend),
                                     detail::transferred<Index>(backend, at.columns, at.entries, backend),
                                     std::move(order)};
  };
  return detail::matrix_viewing<M>(rows, cols, rows_in, data, backend, distribution);
}

}  // namespace weft
