#pragma once

#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>

#include "weft/sparse/compressed.hpp"

/// Sparse matrices over the user's own arrays.
namespace weft {
namespace detail {

template <class M>
inline constexpr bool is_coo = false;
template <class P, class B, class D, class Index>
inline constexpr bool is_coo<Coo<P, B, D, Index>> = true;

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

/// `arrays` has checked offsets, and gets the rest.
template <class M, class Value>
M matrix_viewing(typename storage_for<M>::Arrays arrays, const typename M::index_type* columns, Value* values,
                 const typename M::backend_type& backend, const typename M::distribution_type& distribution) {
  check_list<typename M::index_type>(backend, "columns", arrays.entries, {columns, arrays.rows.cols, false});
  check_users_memory(backend, values, arrays.entries, "values");
  arrays.rows.columns = columns;
  arrays.rows.values = kernel_pointer(values);
  storage_t<typename M::precision_type>* writable = nullptr;
  if constexpr (!std::is_const_v<Value>) writable = kernel_pointer(values);
  return M(Access{}, std::make_unique<storage_for<M>>(backend, std::move(arrays), writable, Layout::rows),
           distribution);
}

}  // namespace detail

/// A `Csr` over the user's arrays, which are where the backend computes and must outlive it. The offsets and columns
/// are checked once and must not change; the values may. Rows may be unsorted and hold duplicates.
template <detail::SparseMatrix M, detail::ValueOf<M> Value>
  requires(!detail::is_coo<M>)
M view(std::int64_t rows, std::int64_t cols, const typename M::index_type* offsets,
       const typename M::index_type* columns, Value* values, const typename M::backend_type& backend = {},
       const typename M::distribution_type& distribution = {}) {
  using Index = typename M::index_type;
  detail::check_sparse_shape<Index>(rows, cols);
  detail::check_users_memory(backend, offsets, rows + 1, "offsets");
  if (const Index first = detail::downloaded(backend, offsets); first != 0) {
    detail::fail({"the view's offsets[0] is ", first, ", but indices count from 0"});
  }
  typename detail::storage_for<M>::Arrays arrays;
  arrays.rows = {rows, cols, offsets, nullptr, nullptr, nullptr, nullptr};
  arrays.entries = detail::downloaded(backend, offsets + rows);
  detail::check_list<Index>(backend, "offsets", rows + 1, {offsets, detail::math::highest<std::int64_t>, true});
  return detail::matrix_viewing<M>(std::move(arrays), columns, values, backend, distribution);
}

/// A `Coo` over the user's `nnz` triplets, which are sorted by row. Otherwise as for `Csr`.
template <detail::SparseMatrix M, detail::ValueOf<M> Value>
  requires detail::is_coo<M>
M view(std::int64_t rows, std::int64_t cols, std::int64_t nnz, const typename M::index_type* i,
       const typename M::index_type* j, Value* values, const typename M::backend_type& backend = {},
       const typename M::distribution_type& distribution = {}) {
  using Index = typename M::index_type;
  detail::check_sparse_shape<Index>(rows, cols);
  if (nnz < 0) detail::fail({"a view cannot have ", nnz, " entries"});
  detail::check_fits_index<Index>(nnz, "entries");
  detail::check_list<Index>(backend, "rows", nnz, {i, rows, true});
  auto arrays = detail::storage_for<M>::Arrays::owning(rows, cols, nnz, {backend, rows + 1}, {}, {});
  detail::Engine<typename M::backend_type>::for_each(
      backend, rows + 1, detail::search_cost,
      detail::FindOffsets<Index>{i, nullptr, nullptr, nnz, arrays.offsets.data()});
  return detail::matrix_viewing<M>(std::move(arrays), j, values, backend, distribution);
}

}  // namespace weft
