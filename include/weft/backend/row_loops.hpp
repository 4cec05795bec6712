#pragma once

#include <cstdint>

#include "weft/backend/lists.hpp"
#include "weft/backend/row_product.hpp"

/// Loops over compressed rows, which share out the work evenly however long a row is.
namespace weft::detail {

template <class Index, class F, std::int64_t Grain>
struct VisitEntries {
  RowIndices<Index> at;
  F visit;

  WEFT_FN void operator()(std::int64_t run) const {
    const std::int64_t last = math::min(at.entries, (run + 1) * Grain);
    for (std::int64_t k = run * Grain, row = at.row_of(k); k < last; ++row) {
      for (const std::int64_t end = math::min(last, at.end(row)); k < end; ++k) visit(row, k);
    }
  }
};

/// Calls `visit(row, k)` for each entry k, in any order. Only the offsets are read.
template <Backend B, class Index, class F>
void for_each_entry(const B& backend, const RowIndices<Index>& at, const F& visit) {
  constexpr std::int64_t grain = grain_of<B>;
  Engine<B>::for_each(backend, math::ceil_div(at.entries, grain), 2 * grain, VisitEntries<Index, F, grain>{at, visit});
}

template <class T>
struct WriteRow {
  T* rows;
  std::int64_t first_row;

  WEFT_FN void operator()(std::int64_t row, std::int64_t k) const { rows[k] = static_cast<T>(first_row + row); }
};

/// The row of each entry, counted from `first_row`.
template <class T, Backend B, class Index>
Buffer<T> rows_of_entries(const B& backend, const RowIndices<Index>& at, std::int64_t first_row = 0) {
  Buffer<T> rows(backend, at.entries);
  for_each_entry(backend, at, WriteRow<T>{rows.data(), first_row});
  return rows;
}

/// Whether the chunk lies within one of these rows.
template <class Index>
WEFT_FN bool holds_chunk(const RowIndices<Index>& at, IndexRange rows, std::int64_t chunk) {
  const std::int64_t row = at.row_of(chunk * chunk_entries);
  return rows.first <= row && row < rows.last && at.end(row) >= (chunk + 1) * chunk_entries;
}

/// A group of `fold_groups`: a chunk of a long row, or else a row, whose chunks have been folded before.
template <class Index, class Fold>
struct RowGroup {
  using type = typename Fold::type;

  RowIndices<Index> at;
  IndexRange rows;
  Fold fold;
  type* chunk_totals;
  bool is_chunk;

  WEFT_FN type add(type a, type b) const { return fold.add(a, b); }

  WEFT_FN type share(std::int64_t group, int lane, int lanes) const {
    if (is_chunk) {
      const std::int64_t length = holds_chunk(at, rows, group) ? chunk_entries : 0;
      return with_entries(fold.zero(), group * chunk_entries + lane, group * chunk_entries + length, lanes);
    }
    const std::int64_t begin = at.begin(rows.first + group), end = at.end(rows.first + group);
    const Chunks chunks(begin, end);
    type total = with_entries(fold.zero(), begin + lane, chunks.empty() ? end : chunks.first * chunk_entries, lanes);
    if (chunks.empty()) return total;
    for (std::int64_t c = chunks.first + lane; c < chunks.last; c += lanes) total = add(total, chunk_totals[c]);
    return with_entries(total, chunks.last * chunk_entries + lane, end, lanes);
  }

  WEFT_FN void store(std::int64_t group, type total) const {
    if (is_chunk) {
      chunk_totals[group] = total;
    } else {
      fold.store(rows.first + group, total);
    }
  }

  WEFT_FN type with_entries(type total, std::int64_t k, std::int64_t end, int step) const {
    for (; k < end; k += step) total = add(total, fold.term(k));
    return total;
  }
};

/// For each of the rows, adds up `fold.term(k)` of its entries with `fold.add` from `fold.zero()`, and passes that to
/// `fold.store(row, total)`.
template <Backend B, class Index, class Fold>
void fold_rows(const B& backend, const RowIndices<Index>& at, std::int64_t longest_row, IndexRange rows,
               const Fold& fold) {
  if (rows.size() == 0) return;
  const std::int64_t chunks = longest_row >= chunk_entries ? at.entries / chunk_entries : 0;
  const Buffer<typename Fold::type> totals(backend, chunks);
  using Group = RowGroup<Index, Fold>;
  Engine<B>::fold_groups(backend, chunks, chunk_entries, Group{at, rows, fold, totals.data(), true});
  Engine<B>::fold_groups(backend, rows.size(), 1 + at.entries / at.rows, Group{at, rows, fold, totals.data(), false});
}

}  // namespace weft::detail
