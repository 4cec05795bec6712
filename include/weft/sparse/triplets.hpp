#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <new>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "weft/sparse/compressed.hpp"

namespace weft {

namespace detail {

/// Also adds them to the fingerprint, if there is one.
template <class I, class J>
void check_triplets(std::int64_t rows, std::int64_t cols, const I& i, const J& j, std::int64_t count,
                    Fingerprint* fingerprint = nullptr) {
  if (std::ssize(i) != count || std::ssize(j) != count) {
    fail({"from_triplets needs lists of one length, but has ", std::size(i), " rows, ", std::size(j), " columns and ",
          count, " values"});
  }
  for (std::int64_t k = 0; k < count; ++k) {
    const auto row = std::data(i)[k];
    const auto col = std::data(j)[k];
    if (!is_within(row, rows) || !is_within(col, cols)) fail_position(row, col, rows, cols);
    if (fingerprint != nullptr) fingerprint->add(static_cast<std::int64_t>(row)).add(static_cast<std::int64_t>(col));
  }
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

template <SparseMatrix M>
Triplets<value_t<M>, typename M::index_type> entries_on([[maybe_unused]] int root, const M& matrix) try {
  if constexpr (std::is_same_v<value_t<M>, bool>) {
    auto bytes = entries_on(root, typename WithPrecision<M, std::uint8_t>::type(matrix));
    return {bytes.rows, bytes.cols, std::move(bytes.i), std::move(bytes.j),
            std::vector<bool>(bytes.v.begin(), bytes.v.end())};
  } else if constexpr (Spread<typename M::distribution_type>) {
    return collected_entries<typename M::index_type>(Access::storage(matrix), Access::halo(matrix).get(), root);
  } else {
    return stored_entries<typename M::index_type>(Access::storage(matrix), nullptr);
  }
} catch (const std::bad_alloc&) {
  fail_heap_exhausted();
}

}  // namespace detail

/// The matrix with the value `v[k]` in row `i[k]` and column `j[k]`. The three lists are in host memory, in any order,
/// and the same on every rank. Duplicates are summed, and explicit zeros are kept.
template <detail::SparseMatrix M, detail::IntegerList I = std::initializer_list<std::int64_t>,
          detail::IntegerList J = std::initializer_list<std::int64_t>,
          detail::NumberList V = std::initializer_list<value_t<M>>>
M from_triplets(std::int64_t rows, std::int64_t cols, const I& i, const J& j, const V& v,
                const typename M::backend_type& backend = {},
                [[maybe_unused]] const typename M::distribution_type& distribution = {}) try {
  using Index = typename M::index_type;
  static_assert(detail::Complex<value_t<M>> || !detail::Complex<detail::element_of<V>>,
                "weft: complex values do not fit a real matrix");
  using P = typename M::precision_type;
  const std::int64_t count = std::ssize(v);
  const auto* const given = detail::kernel_pointer(std::data(v));
  if constexpr (detail::Spread<typename M::distribution_type>) {
    const detail::Frame frame(rows, cols, distribution);
    detail::Fingerprint lists{"the lists of from_triplets",
                              "; for entries that each rank adds itself, use an Assembler"};
    lists.add_list(&frame.team(), std::data(v), count);
    detail::on_all_ranks(&frame.team(), [&] { detail::check_triplets(rows, cols, i, j, count, &lists); }, lists);
    return M(detail::Access{},
             detail::share_of_lists<P, Index>(backend, frame, count, std::data(i), std::data(j), given));
  } else {
    detail::check_sparse_shape<Index>(rows, cols);
    detail::check_triplets(rows, cols, i, j, count);
    const auto row_list = detail::reachable_indices<Index>(backend, std::data(i), count);
    const auto col_list = detail::reachable_indices<Index>(backend, std::data(j), count);
    const detail::Reachable values(backend, given, count);
    const detail::Positions<Index> at{rows, cols, count, row_list.data(), col_list.data()};
    return M(detail::Access{}, {detail::compressed<P>(backend, at, values.data())});
  }
} catch (const std::bad_alloc&) {
  detail::fail_heap_exhausted();
}

/// The stored entries, row by row, on every rank. Waits for the backend.
template <detail::SparseMatrix M>
[[nodiscard]] Triplets<value_t<M>, typename M::index_type> to_host(const M& matrix) {
  return detail::entries_on(-1, matrix);
}

/// The same on the rank `root`, and only the shape on the others.
template <detail::SparseMatrix M>
[[nodiscard]] Triplets<value_t<M>, typename M::index_type> to_host(const M& matrix, int root) {
  detail::check_root(root, matrix.range().distribution().size());
  return detail::entries_on(root, matrix);
}

}  // namespace weft
