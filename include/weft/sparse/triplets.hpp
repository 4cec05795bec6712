#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "weft/sparse/compressed.hpp"

namespace weft {

/// The stored entries of a sparse matrix, in host memory: entry k is `v[k]`, in row `i[k]` and column `j[k]`.
template <class Value, class Index>
struct Triplets {
  std::int64_t rows = 0, cols = 0;
  std::vector<Index> i, j;
  std::vector<Value> v;
};

namespace detail {

template <Integer I>
bool is_within(I index, std::int64_t extent) {
  return std::cmp_greater_equal(index, 0) && std::cmp_less(index, extent);
}

[[noreturn]] WEFT_COLD inline void fail_position(Piece i, Piece j, std::int64_t rows, std::int64_t cols) {
  fail({"the entry (", i, ", ", j, ") is not within the shape (", rows, " x ", cols, "); indices count from 0"});
}

/// Indices that have been checked, as `Index`, where the backend can read them.
template <class Index, Backend B, class Given>
auto reachable_indices(const B& backend, const Given* given, std::int64_t count) {
  if constexpr (std::is_same_v<Index, Given>) {
    return Reachable<Index>(backend, given, count);
  } else {
    return transferred<Index>(backend, given, count, Serial{});
  }
}

}  // namespace detail

/// The matrix with the value `v[k]` in row `i[k]` and column `j[k]`. The three lists are in host memory, in any order.
/// Duplicates are summed, and explicit zeros are kept.
template <detail::SparseMatrix M, detail::IntegerList I = std::initializer_list<std::int64_t>,
          detail::IntegerList J = std::initializer_list<std::int64_t>,
          detail::NumberList V = std::initializer_list<value_t<M>>>
M from_triplets(std::int64_t rows, std::int64_t cols, const I& i, const J& j, const V& v,
                const typename M::backend_type& backend = {}, const typename M::distribution_type& distribution = {}) {
  using Index = typename M::index_type;
  static_assert(detail::Complex<value_t<M>> || !detail::Complex<detail::element_of<V>>,
                "weft: complex values do not fit a real matrix");
  detail::check_sparse_shape<Index>(rows, cols);
  const std::int64_t count = std::ssize(v);
  if (std::ssize(i) != count || std::ssize(j) != count) {
    detail::fail({"from_triplets needs lists of one length, but has ", std::size(i), " rows, ", std::size(j),
                  " columns and ", count, " values"});
  }
  for (std::int64_t k = 0; k < count; ++k) {
    const auto row = std::data(i)[k];
    const auto col = std::data(j)[k];
    if (!detail::is_within(row, rows) || !detail::is_within(col, cols)) detail::fail_position(row, col, rows, cols);
  }

  const auto row_list = detail::reachable_indices<Index>(backend, std::data(i), count);
  const auto col_list = detail::reachable_indices<Index>(backend, std::data(j), count);
  const detail::Reachable<detail::kernel_t<detail::element_of<V>>> values(backend, detail::kernel_pointer(std::data(v)),
                                                                          count);
  const detail::Positions<Index> at{rows, cols, count, row_list.data(), col_list.data()};
  return detail::matrix_owning<M>(detail::compress<typename M::precision_type>(backend, at, values.data()), backend,
                                  distribution);
}

/// The stored entries, row by row. Waits for the backend.
template <detail::SparseMatrix M>
[[nodiscard]] Triplets<value_t<M>, typename M::index_type> to_host(const M& matrix) {
  const auto& storage = detail::Access::storage(matrix);
  const auto& arrays = storage.arrays();
  const auto count = static_cast<std::size_t>(arrays.entries);
  Triplets<value_t<M>, typename M::index_type> host{matrix.rows(), matrix.cols(), {}, {}, {}};
  host.i.resize(count);
  host.j.resize(count);
  host.v.resize(count);
  const auto rows = detail::row_indices(storage.backend(), arrays);
  detail::download(storage.backend(), host.i.data(), rows.data(), arrays.entries);
  detail::download(storage.backend(), host.j.data(), arrays.rows.columns, arrays.entries);
  detail::download(storage.backend(), host.v.data(), arrays.rows.values, arrays.entries);
  return host;
}

}  // namespace weft
