#pragma once

#include <cstdint>
#include <utility>

#include "weft/sparse/structure.hpp"

/// Some entries or some rows of a structure, on one rank.
namespace weft::detail {

/// A structure whose entry k takes its value from item `sources[k]` of a list.
template <class Index>
struct Picked {
  typename Structure<Index>::Pointer structure;
  Buffer<std::int64_t> sources;

  template <Backend B, class T>
  Buffer<T> values(const B& backend, const T* list) const {
    return gathered(backend, list, sources.data(), structure->at.entries);
  }
};

template <class Index>
struct ShiftedColumn {
  const Index* columns;
  const std::int64_t* sources;
  std::int64_t first;

  WEFT_FN std::int64_t operator()(std::int64_t k) const { return columns[sources[k]] - first; }
};

/// The listed entries, which are in order and lie within `columns`. Those count from zero in the result.
template <Backend B, class Index>
WEFT_NOINLINE Picked<Index> picked_entries(const B& backend, const RowIndices<Index>& at, List<std::int64_t> kept,
                                           IndexRange columns) {
  const PlaceIn<std::int64_t, Index> offset_of{kept.data(), kept.count, at.offsets};
  const ShiftedColumn<Index> column_of{at.columns, kept.data(), columns.first};
  auto structure = Structure<Index>::make(at.rows, columns.size(), kept.count,
                                          tabulated<Index>(backend, at.rows + 1, search_cost, offset_of),
                                          tabulated<Index>(backend, kept.count, 2, column_of));
  return {std::move(structure), std::move(kept.items)};
}

/// Rows of a structure, which a list names from `first_row` on.
template <class Index>
struct ListedRows {
  RowIndices<Index> at;
  const std::int64_t* rows;
  std::int64_t first_row;

  WEFT_FN std::int64_t begin(std::int64_t k) const { return at.begin(rows[k] - first_row); }
  WEFT_FN std::int64_t operator()(std::int64_t k) const { return at.length(rows[k] - first_row); }
};

template <class Index>
struct CopyListedEntry {
  ListedRows<Index> from;
  RowIndices<Index> to;
  Index* columns;
  std::int64_t* sources;

  WEFT_FN void operator()(std::int64_t row, std::int64_t k) const {
    sources[k] = from.begin(row) + k - to.begin(row);
    columns[k] = from.at.columns[sources[k]];
  }
};

/// The first `count` rows of the list, which may repeat. `Limit` must hold their entries.
template <class Limit, Backend B, class Index>
WEFT_NOINLINE Picked<Index> picked_rows(const B& backend, const ListedRows<Index>& from, std::int64_t count) {
  const NewRows<Index, Limit> made(backend, count, from.at.cols, running_sums(backend, count, 4, from));
  Buffer<std::int64_t> sources(backend, made.at.entries);
  for_each_entry(backend, made.at, CopyListedEntry<Index>{from, made.at, made.columns, sources.data()});
  return {made.structure, std::move(sources)};
}

}  // namespace weft::detail
