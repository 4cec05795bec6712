#pragma once

#include <cstdint>

#include "weft/sparse/slice_choice.hpp"

/// Writes the records of slices whose encodings have been chosen.
namespace weft::detail {

/// For each slice: its diagonals, and which rows have an entry on each.
template <class S, class Index>
struct WriteDiagonals {
  SparseRows<S, Index> matrix;
  const Index* patterns;

  struct MarkPresent {
    Diagonal<S>* diagonals;
    std::int64_t strip;
    std::uint32_t bit;
    WEFT_FN void operator()(std::int64_t d, std::int64_t) const { diagonals[d].present[strip] |= bit; }
  };

  WEFT_FN void operator()(std::int64_t slice) const {
    const SliceRows<S, Index> rows(matrix, slice);
    const Record<S, Index> record = matrix.record_at(rows.first);
    if (record.slice.encoding < Encoding::diagonals) return;

    Diagonal<S>* const diagonals = record.diagonals();
    const std::int64_t pattern = patterns[slice], begin = matrix.offsets[pattern];
    for (int d = 0; d < record.slice.count; ++d) {
      diagonals[d] = {{}, matrix.values[begin + d], static_cast<std::int32_t>(matrix.columns[begin + d] - pattern)};
    }
    for (int strip = 0; strip < slice_strips; ++strip) {
      std::uint32_t full_rows = 0;
      for (int lane = 0; lane < strip_rows; ++lane) {
        const std::int64_t row = rows.first + strip * strip_rows + lane;
        if (row >= rows.last) break;
        const MarkPresent mark{diagonals, strip, std::uint32_t{1} << lane};
        if (rows.length(row) == record.slice.count) {
          full_rows |= mark.bit;
        } else {
          rows.match(row, pattern, mark);
        }
      }
      for (int d = 0; d < record.slice.count; ++d) diagonals[d].present[strip] |= full_rows;
    }
  }
};

/// For each value of each record, which entry of its slice it is.
struct Sources {
  static constexpr std::uint16_t padding = 0xffff;
  std::uint16_t* data;

  template <class S, class Index>
  WEFT_FN std::uint16_t* of(const Record<S, Index>& record) const {
    return data + record.slice.record / std::int64_t{sizeof(S)};
  }
};

/// For each row of each slice, also past the last of the matrix: its values and columns, and its sources if asked.
template <class S, class Index>
struct WriteEntries {
  SparseRows<S, Index> matrix;
  Sources sources;

  WEFT_FN void operator()(std::int64_t row) const {
    const Record<S, Index> record = matrix.record_at(row);
    if (record.slice.encoding == Encoding::diagonals) return write_by_diagonal(record, row);
    if (row >= matrix.rows || record.slice.encoding == Encoding::rows || record.slice.encoding == Encoding::stencil)
      return;

    const std::int64_t first = row - row % slice_rows, start = matrix.offsets[first];
    const std::int64_t begin = matrix.offsets[row], length = matrix.offsets[row + 1] - begin;
    const bool is_jagged = record.slice.encoding != Encoding::narrow_rows;
    for (std::int64_t k = 0; k < length; ++k) {
      const std::int64_t to = (is_jagged ? jagged_position(row, k) : begin + k) - start;
      if (is_jagged) record.values()[to] = matrix.values[begin + k];
      if (is_jagged && sources.data != nullptr) sources.of(record)[to] = static_cast<std::uint16_t>(begin + k - start);
      if (record.slice.encoding == Encoding::jagged) {
        record.columns()[to] = matrix.columns[begin + k];
      } else {
        record.narrow_columns()[to] = static_cast<std::uint16_t>(matrix.columns[begin + k] - first - record.slice.base);
      }
    }
  }

  /// Entry k of a row follows the earlier entries of its whole strip, and entry k of the rows above it.
  WEFT_FN std::int64_t jagged_position(std::int64_t row, std::int64_t k) const {
    const std::int64_t top = row - row % strip_rows;
    const int lane = static_cast<int>(row - top),
              lanes = static_cast<int>(math::min<std::int64_t>(strip_rows, matrix.rows - top));
    const Index* const offsets = matrix.offsets + top;
    int before = 0;
    for (int other = 0; other < lanes; ++other) {
      before += math::min(static_cast<int>(offsets[other + 1] - offsets[other]), static_cast<int>(k) + (other < lane));
    }
    return std::int64_t{offsets[0]} + before;
  }

  WEFT_FN void write_by_diagonal(const Record<S, Index>& record, std::int64_t row) const {
    const std::int64_t strip = row % slice_rows / strip_rows, lane = row % strip_rows;
    const Diagonal<S>* const diagonals = record.diagonals();
    const std::int64_t start = matrix.offsets[row - row % slice_rows];
    std::int64_t from = matrix.offsets[math::min(row, matrix.rows)];
    for (std::int64_t d = 0; d < record.slice.count; ++d) {
      const std::int64_t to = (strip * record.slice.count + d) * strip_rows + lane;
      const bool is_present = (diagonals[d].present[strip] >> lane & 1) != 0;
      record.values()[to] = is_present ? matrix.values[from] : S{};
      if (sources.data != nullptr) {
        sources.of(record)[to] = is_present ? static_cast<std::uint16_t>(from - start) : Sources::padding;
      }
      from += is_present;
    }
  }
};

/// Copies new values to the records and, while they are in cache, to the compressed rows. `Lanes` calls share a slice.
template <class S, class Index, int Lanes>
struct RenewSlice {
  SparseRows<S, Index> matrix;
  Sources sources;
  const S* values;
  S* copy;  ///< null if the compressed rows have them already

  WEFT_FN void operator()(std::int64_t call) const {
    const SliceRows<S, Index> rows(matrix, call / Lanes);
    const Record<S, Index> record = matrix.record_at(rows.first);
    const std::int64_t start = matrix.offsets[rows.first];
    const S* const from = values + start;
    const std::uint16_t* const source = sources.of(record);
    const auto lane = static_cast<int>(call % Lanes);
    if (copy != nullptr) write(copy + start, lane, static_cast<int>(rows.entries()), [=](int k) { return from[k]; });
    write(record.values(), lane, Record<S, Index>::value_count(record.slice),
          [=](int k) { return source[k] != Sources::padding ? from[source[k]] : S{}; });
  }

  /// Several loads come before the first store, which the compiler would not move them across.
  template <class F>
  WEFT_FN WEFT_INLINE static void write(S* to, int k, int count, const F& value) {
    constexpr int depth = 4;
    for (; k + (depth - 1) * Lanes < count; k += depth * Lanes) {
      S loaded[depth];
      WEFT_UNROLL
      for (int u = 0; u < depth; ++u) loaded[u] = value(k + u * Lanes);
      WEFT_UNROLL
      for (int u = 0; u < depth; ++u) to[k + u * Lanes] = loaded[u];
    }
    for (; k < count; k += Lanes) to[k] = value(k);
  }
};

}  // namespace weft::detail
