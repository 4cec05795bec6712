#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "weft/dist/halo.hpp"
#include "weft/sparse/storage.hpp"

/// The entries of a sparse matrix as lists on the host.
namespace weft {

/// The stored entries of a sparse matrix, in host memory: entry k is `v[k]`, in row `i[k]` and column `j[k]`.
template <class Value, class Index>
struct Triplets {
  std::int64_t rows = 0, cols = 0;
  std::vector<Index> i, j;
  std::vector<Value> v;
};

namespace detail {

[[noreturn]] WEFT_COLD inline void fail_position(Piece i, Piece j, std::int64_t rows, std::int64_t cols) {
  fail({"the entry (", i, ", ", j, ") is not within the shape (", rows, " x ", cols, "); indices count from 0"});
}

template <class Index>
struct NameColumn {
  const Index* columns;
  ColumnNames names;

  WEFT_FN std::int64_t operator()(std::int64_t k) const { return names(columns[k]); }
};

/// The entries that this rank stores, row by row, with global indices. Does not communicate.
template <class Global, class S, class Index, class B>
Triplets<host_t<S>, Global> stored_entries(const SparseStorage<S, Index, B>& storage, const Halo* halo) {
  const B& backend = storage.backend();
  const RowIndices<Index>& matrix = storage.indices();
  const std::int64_t count = matrix.entries;
  Triplets<host_t<S>, Global> host{
      halo ? halo->frame.rows : matrix.rows, halo ? halo->frame.cols : matrix.cols, {}, {}, {}};
  host.i.resize(static_cast<std::size_t>(count));
  host.j.resize(host.i.size());
  host.v.resize(host.i.size());
  const auto i = rows_of_entries<Global>(backend, matrix, halo ? halo->frame.my_rows().first : 0);
  const auto j =
      tabulated<Global>(backend, count, 2, NameColumn<Index>{matrix.columns, column_names(halo, matrix.cols)});
  download(backend, host.i.data(), i.data(), count);
  download(backend, host.j.data(), j.data(), count);
  download(backend, host.v.data(), storage.values(backend), count);
  return host;
}

/// Those of all ranks, on `root` or, if that is negative, on every rank.
template <class Global, class S, class Index, class B>
Triplets<host_t<S>, Global> collected_entries(const SparseStorage<S, Index, B>& storage, const Halo* halo, int root) {
  if (halo == nullptr) return {};
  const Frame& frame = halo->frame;
  check_sparse_shape<Global>(frame.rows, frame.cols);
  Triplets<host_t<S>, Global> mine;
  on_all_ranks(&frame.team(), [&] { mine = stored_entries<Global>(storage, halo); });
  if (!frame.range || !is_several(&frame.team())) return mine;
  const auto all = [&](auto& list) {
    return concatenated(frame.team(), frame.range->grid().ranks, std::exchange(list, {}), root);
  };
  return {frame.rows, frame.cols, all(mine.i), all(mine.j), all(mine.v)};
}

}  // namespace detail
}  // namespace weft
