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

/// How many listed entries precede each row. Only the first row of a run searches for that.
template <class Index, std::int64_t Grain>
struct WritePickedOffsets {
  RowIndices<Index> at;
  const std::int64_t* kept;
  std::int64_t count;
  Index* offsets;

  WEFT_FN void operator()(std::int64_t run) const {
    std::int64_t k = first_not_below(kept, 0, count, at.begin(run * Grain));
    for (std::int64_t row = run * Grain; row < math::min(at.rows + 1, (run + 1) * Grain); ++row) {
      while (k < count && kept[k] < at.begin(row)) ++k;
      offsets[row] = static_cast<Index>(k);
    }
  }
};

/// The listed entries, which are in order and lie within `columns`. Those count from zero in the result.
template <Backend B, class Index>
WEFT_NOINLINE Picked<Index> picked_entries(const B& backend, const RowIndices<Index>& at, List<std::int64_t> kept,
                                           IndexRange columns) {
  constexpr std::int64_t grain = grain_of<B>;
  Buffer<Index> offsets(backend, at.rows + 1);
  Engine<B>::for_each(backend, at.rows / grain + 1, grain * search_cost,
                      WritePickedOffsets<Index, grain>{at, kept.data(), kept.count, offsets.data()});
  const ShiftedColumn<Index> column_of{at.columns, kept.data(), columns.first};
  auto structure = Structure<Index>::make(at.rows, columns.size(), kept.count, std::move(offsets),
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
