#pragma once

#include <cstdint>
#include <limits>
#include <utility>

#include "weft/backend/algorithms.hpp"
#include "weft/core/sparse_rows.hpp"

namespace weft::detail {

/// Compressed rows in a backend's memory. A buffer is empty where the array is the user's.
template <class S, class Index>
struct RowArrays {
  SparseRows<S, Index> rows{};
  std::int64_t entries = 0;
  Buffer<Index> offsets, columns;
  Buffer<S> values;

  static RowArrays owning(std::int64_t rows, std::int64_t cols, std::int64_t entries, Buffer<Index> offsets,
                          Buffer<Index> columns, Buffer<S> values) {
    const SparseRows<S, Index> plain{rows, cols, offsets.data(), columns.data(), values.data(), nullptr, nullptr};
    return {plain, entries, std::move(offsets), std::move(columns), std::move(values)};
  }

  template <Backend B>
  static RowArrays uninitialised(const B& backend, std::int64_t rows, std::int64_t cols, std::int64_t entries) {
    return owning(rows, cols, entries, {backend, rows + 1}, {backend, entries}, {backend, entries});
  }

  /// A matrix that was never given a shape has no offsets.
  std::int64_t offset_count() const { return rows.offsets != nullptr ? rows.rows + 1 : 0; }
  std::int64_t bytes() const {
    return (offset_count() + entries) * std::int64_t{sizeof(Index)} + entries * std::int64_t{sizeof(S)};
  }
};

template <class Index>
void check_fits_index(std::int64_t count, const char* what) {
  if (count > std::numeric_limits<Index>::max()) {
    fail({count, " ", what, " are too many for ", 8 * sizeof(Index), "-bit indices; use std::int64_t as the Index"});
  }
}

template <class Index>
void check_sparse_shape(std::int64_t rows, std::int64_t cols) {
  if (rows < 0 || cols < 0) fail({"the shape (", rows, " x ", cols, ") has a negative extent"});
  check_fits_index<Index>(rows, "rows");
  check_fits_index<Index>(cols, "columns");
  bytes_for(rows, sizeof(Index));
}

/// The first position whose row is at least `row`, in entries that `order`, or if that is null their own order, sorts.
template <class Index>
WEFT_FN std::int64_t first_in_row(const Index* i, const std::int64_t* order, std::int64_t count, std::int64_t row) {
  std::int64_t low = 0;
  for (std::int64_t high = count; low < high;) {
    const std::int64_t middle = (low + high) / 2;
    if (i[order != nullptr ? order[middle] : middle] < row) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

/// Writes the offsets of sorted entries; if `slots` is not null, of the slots that they are merged into.
template <class Index>
struct FindOffsets {
  const Index* i;
  const std::int64_t* order;
  const std::int64_t* slots;
  std::int64_t count;
  Index* offsets;

  WEFT_FN void operator()(std::int64_t row) const {
    const std::int64_t position = first_in_row(i, order, count, row);
    offsets[row] = static_cast<Index>(slots != nullptr ? slots[position] : position);
  }
};

template <class S, class Index>
struct FindRow {
  SparseRows<S, Index> matrix;
  Index* rows;
  WEFT_FN void operator()(std::int64_t k) const { rows[k] = static_cast<Index>(matrix.row_of(k)); }
};

/// What a binary search costs, in entries.
inline constexpr std::int64_t search_cost = 16;

/// The row of each entry.
template <class S, class Index, Backend B>
Buffer<Index> row_indices(const B& backend, const RowArrays<S, Index>& arrays) {
  Buffer<Index> rows(backend, arrays.entries);
  Engine<B>::for_each(backend, arrays.entries, search_cost, FindRow<S, Index>{arrays.rows, rows.data()});
  return rows;
}

}  // namespace weft::detail
