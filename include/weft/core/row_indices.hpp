#pragma once

#include <cstdint>

#include "weft/core/config.hpp"

namespace weft::detail {

/// The first position from `low` up to `high` of a sorted list that holds at least `value`, or `high`.
template <class T>
WEFT_FN WEFT_INLINE std::int64_t first_not_below(const T* list, std::int64_t low, std::int64_t high,
                                                 std::int64_t value) {
  while (low < high) {
    const std::int64_t middle = (low + high) / 2;
    if (list[middle] < value) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

/// What a binary search costs, in entries.
inline constexpr std::int64_t search_cost = 16;

/// Where the entries of compressed rows are, whatever their values.
template <class Index>
struct RowIndices {
  std::int64_t rows, cols, entries;
  const Index* offsets;
  const Index* columns;

  WEFT_FN WEFT_INLINE std::int64_t begin(std::int64_t row) const { return offsets[row]; }
  WEFT_FN WEFT_INLINE std::int64_t end(std::int64_t row) const { return offsets[row + 1]; }
  WEFT_FN WEFT_INLINE std::int64_t length(std::int64_t row) const { return end(row) - begin(row); }
  WEFT_FN std::int64_t row_of(std::int64_t k) const { return first_not_below(offsets, 1, rows, k + 1) - 1; }

  /// Where the column is or would be, in a sorted row.
  WEFT_FN std::int64_t place_of(std::int64_t row, std::int64_t column) const {
    return first_not_below(columns, begin(row), end(row), column);
  }

  /// The entry of a sorted row in that column, or -1.
  WEFT_FN std::int64_t find(std::int64_t row, std::int64_t column) const {
    const std::int64_t k = place_of(row, column);
    return k < end(row) && columns[k] == column ? k : -1;
  }
};

/// The operands and the result of a product of two sparse matrices. The rows of `right` are sorted and have no
/// duplicates. Each entry of the result is summed in the order of the left row, on every backend.
template <class T, class Index>
struct MatrixProduct {
  RowIndices<Index> left, right, result;
  const T *left_values, *right_values;
  Index* unwritten_columns;  ///< those of the result; null if an earlier product has written them
  T* values;
};

}  // namespace weft::detail
