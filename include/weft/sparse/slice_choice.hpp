#pragma once

#include <cstdint>

#include "weft/core/math.hpp"
#include "weft/core/sparse_rows.hpp"

/// Which encoding a slice of rows gets.
namespace weft::detail {

/// The compressed rows of one slice.
template <class S, class Index>
struct SliceRows {
  SparseRows<S, Index> matrix;
  std::int64_t first, last;

  WEFT_FN SliceRows(const SparseRows<S, Index>& whole, std::int64_t slice)
      : matrix(whole), first(slice * slice_rows), last(math::min(first + slice_rows, whole.rows)) {}

  WEFT_FN std::int64_t length(std::int64_t row) const { return matrix.offsets[row + 1] - matrix.offsets[row]; }
  WEFT_FN std::int64_t entries() const { return matrix.offsets[last] - matrix.offsets[first]; }

  WEFT_FN std::int64_t longest_row() const {
    std::int64_t longest = first, most = 0;
    for (std::int64_t row = first; row < last; ++row) {
      if (length(row) <= most) continue;
      longest = row;
      most = length(row);
    }
    return longest;
  }

  /// Calls `f(d, k)` for each entry k of `row`, which lies on diagonal d. False if an entry lies on none that follows
  /// the last one: a row must keep its order, so that its sum keeps its bits.
  template <class F>
  WEFT_FN WEFT_INLINE bool match(std::int64_t row, std::int64_t pattern, F& f) const {
    const Index* const diagonals = matrix.columns + matrix.offsets[pattern];
    const std::int64_t count = length(pattern), end = matrix.offsets[row + 1];
    std::int64_t k = matrix.offsets[row];
    for (std::int64_t d = 0; k < end && end - k <= count - d; ++d) {
      if (matrix.columns[k] - row == diagonals[d] - pattern) f(d, k++);
    }
    return k == end;
  }
};

WEFT_FN inline bool fits_32_bits(std::int64_t value) { return value == static_cast<std::int32_t>(value); }

/// The diagonals of a slice are those of its longest row, its pattern.
template <class S, class Index>
struct FindPattern {
  SparseRows<S, Index> matrix;
  Index* patterns;

  WEFT_FN void operator()(std::int64_t slice) const {
    const SliceRows<S, Index> rows(matrix, slice);
    patterns[slice] = static_cast<Index>(rows.longest_row());
  }
};

/// The most compact of `rows`, `diagonals` and `stencil` that a row allows its slice.
template <class S, class Index>
struct CompareWithPattern {
  SparseRows<S, Index> matrix;
  const Index* patterns;
  bool values_vary;
  Encoding* allowed;

  struct CompareValues {
    const S* pattern;
    const S* values;
    bool all_equal = true;
    WEFT_FN void operator()(std::int64_t d, std::int64_t k) { all_equal &= values[k] == pattern[d]; }
  };

  WEFT_FN void operator()(std::int64_t row) const {
    const SliceRows<S, Index> rows(matrix, row / slice_rows);
    const std::int64_t pattern = patterns[row / slice_rows];
    CompareValues compare{matrix.values + matrix.offsets[pattern], matrix.values};
    const bool matches = rows.length(pattern) <= short_row_limit && rows.match(row, pattern, compare);
    allowed[row] = !matches                            ? Encoding::rows
                   : compare.all_equal && !values_vary ? Encoding::stencil
                                                       : Encoding::diagonals;
  }
};

template <class S, class Index>
class ChooseEncoding {
 public:
  SparseRows<S, Index> matrix;
  const Index* patterns;
  const Encoding* allowed;
  Slice* slices;
  std::int64_t* record_sizes;

  /// There is a size, of zero, after the last slice too.
  WEFT_FN void operator()(std::int64_t index) const {
    const Rows rows(matrix, index);
    const Slice slice = rows.first < rows.last ? choose(rows, patterns[index]) : Slice{};
    if (rows.first < rows.last) slices[index] = slice;
    record_sizes[index] = Record<S, Index>::size(slice);
  }

 private:
  using Rows = SliceRows<S, Index>;

  WEFT_FN Slice choose(const Rows& rows, std::int64_t pattern) const {
    const std::int64_t entries = rows.entries();
    if (entries == 0 || rows.length(pattern) > short_row_limit) return {};

    const Slice by_diagonal{0, 0, static_cast<std::uint16_t>(rows.length(pattern)), diagonal_encoding(rows, pattern)};
    const std::int64_t narrow_bytes = entries * std::int64_t{sizeof(S) + 2} + slice_rows * std::int64_t{sizeof(Index)};
    if (by_diagonal.encoding != Encoding::rows && Record<S, Index>::size(by_diagonal) <= narrow_bytes)
      return by_diagonal;
    // In a jagged slice each lane takes a row, so one that dwarfs the others would leave the lanes idle.
    if (entries < 4 * rows.length(pattern)) return {};

    Index lowest = matrix.columns[matrix.offsets[rows.first]], highest = lowest;
    for (std::int64_t k = matrix.offsets[rows.first], end = k + entries; k < end; ++k) {
      lowest = math::min(lowest, matrix.columns[k]);
      highest = math::max(highest, matrix.columns[k]);
    }
    const bool is_narrow = highest - lowest <= 0xffff && fits_32_bits(lowest - rows.first);
    return {0, is_narrow ? static_cast<std::int32_t>(lowest - rows.first) : 0, static_cast<std::uint16_t>(entries),
            is_narrow ? Encoding::narrow_jagged : Encoding::jagged};
  }

  /// `Encoding::rows` if the slice does not lie on the diagonals of its pattern row.
  WEFT_FN Encoding diagonal_encoding(const Rows& rows, std::int64_t pattern) const {
    for (std::int64_t k = matrix.offsets[pattern]; k < matrix.offsets[pattern + 1]; ++k) {
      if (!fits_32_bits(matrix.columns[k] - pattern)) return Encoding::rows;
    }
    Encoding encoding = Encoding::stencil;
    for (std::int64_t row = rows.first; row < rows.last; ++row) encoding = math::min(encoding, allowed[row]);
    return encoding;
  }
};

}  // namespace weft::detail
