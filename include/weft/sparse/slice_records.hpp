#pragma once

#include <cstdint>
#include <type_traits>

#include "weft/sparse/slice_choice.hpp"

/// Writes the records of slices whose encodings have been chosen.
namespace weft::detail {

/// For each slice: the order of its rows, or else its diagonals and which rows have an entry on each.
template <class S, class Index>
class WriteOutline {
 public:
  SparseRows<S, Index> matrix;
  const Index* patterns;

  WEFT_FN void operator()(std::int64_t slice) const {
    const SliceRows<S, Index> rows(matrix, slice);
    const Record<S, Index> record = matrix.record_at(rows.first);
    if (record.slice.is_jagged()) sort_rows(rows, static_cast<int>(rows.length(patterns[slice])), record);
    if (record.slice.encoding == Encoding::diagonals) list_diagonals<false>(rows, patterns[slice], record);
    if (record.slice.encoding == Encoding::stencil) list_diagonals<true>(rows, patterns[slice], record);
  }

 private:
  template <class D>
  struct MarkPresent {
    D* diagonals;
    std::int64_t strip;
    std::uint32_t bit;
    WEFT_FN void operator()(std::int64_t d, std::int64_t) const { diagonals[d].present[strip] |= bit; }
  };

  /// A counting sort, which keeps neighbours of one length together. Rows past the matrix are empty.
  WEFT_FN static void sort_rows(const SliceRows<S, Index>& rows, int longest, const Record<S, Index>& record) {
    std::uint8_t next[short_row_limit + 1];
    const auto length_of = [&](int r) {
      return rows.first + r < rows.last ? static_cast<int>(rows.length(rows.first + r)) : 0;
    };
    for (int length = 0; length <= longest; ++length) next[length] = 0;
    for (int r = 0; r < slice_rows; ++r) ++next[length_of(r)];
    for (int length = longest, before = 0; length >= 0; --length) {
      const int count = next[length];
      next[length] = static_cast<std::uint8_t>(before);
      before += count;
    }
    SortedRows& sorted = record.sorted();
    for (int r = 0; r < slice_rows; ++r) {
      sorted.keys[next[length_of(r)]++] = static_cast<std::uint16_t>(length_of(r) * slice_rows + r);
    }
    for (int rank = 0, start = 0; rank < slice_rows; start += SortedRows::length(sorted.keys[rank++])) {
      if (rank % strip_rows == 0) sorted.strip_starts[rank / strip_rows] = static_cast<std::uint16_t>(start);
    }
    // Spare entries name a column of this slice, since a rank may hold no more of x than those.
    for (int k = record.slice.count; k < record.slice.count + record.spare_entries; ++k) {
      record.values()[k] = S{};
      if (record.slice.encoding == Encoding::jagged) {
        record.columns()[k] = rows.matrix.columns[rows.matrix.offsets[rows.first]];
      } else {
        record.narrow_columns()[k] = 0;
      }
    }
  }

  template <bool IsStencil>
  WEFT_FN void list_diagonals(const SliceRows<S, Index>& rows, std::int64_t pattern,
                              const Record<S, Index>& record) const {
    using D = Diagonal<std::conditional_t<IsStencil, S, ValuePlace>>;
    D* const diagonals = record.template diagonals<IsStencil>();
    const std::int64_t begin = matrix.offsets[pattern];
    for (int d = 0; d < record.slice.count; ++d) {
      const auto offset = static_cast<std::int32_t>(matrix.columns[begin + d] - pattern);
      if constexpr (IsStencil) {
        diagonals[d] = {{}, matrix.values[begin + d], offset};
      } else {
        diagonals[d] = {{}, {d * slice_rows, d * slice_rows}, offset};
      }
    }
    for (int strip = 0; strip < slice_strips; ++strip) {
      std::uint32_t full_rows = 0;
      for (int lane = 0; lane < strip_rows; ++lane) {
        const std::int64_t row = rows.first + strip * strip_rows + lane;
        if (row >= rows.last) break;
        const MarkPresent<D> mark{diagonals, strip, std::uint32_t{1} << lane};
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
  bool is_device;

  WEFT_FN void operator()(std::int64_t row) const {
    const Record<S, Index> record = matrix.record_at(row);
    const auto r = static_cast<int>(row % slice_rows);
    if (record.slice.encoding == Encoding::diagonals) write_by_diagonal(record, row - r, r);
    if (record.slice.is_jagged()) write_jagged(record, row - r, r);
  }

  WEFT_FN void write_jagged(const Record<S, Index>& record, std::int64_t first, int rank) const {
    const SortedRows& sorted = record.sorted();
    const int length = SortedRows::length(sorted.keys[rank]), lane = rank % strip_rows;
    if (length == 0) return;
    const std::uint16_t* const strip = sorted.keys + (rank - lane);
    const std::int64_t start = matrix.offsets[first], begin = matrix.offsets[first + SortedRows::row(strip[lane])];
    for (int k = 0, lanes = strip_rows, to = sorted.strip_starts[rank / strip_rows] + lane; k < length; ++k) {
      record.values()[to] = matrix.values[begin + k];
      if (sources.data != nullptr) sources.of(record)[to] = static_cast<std::uint16_t>(begin + k - start);
      if (record.slice.encoding == Encoding::jagged) {
        record.columns()[to] = matrix.columns[begin + k];
      } else {
        record.narrow_columns()[to] = static_cast<std::uint16_t>(matrix.columns[begin + k] - first - record.slice.base);
      }
      while (SortedRows::length(strip[lanes - 1]) <= k) --lanes;
      to += lanes;
    }
  }

  WEFT_FN void write_by_diagonal(const Record<S, Index>& record, std::int64_t first, int r) const {
    const auto* const diagonals = record.template diagonals<false>();
    const std::int64_t start = matrix.offsets[first];
    std::int64_t from = matrix.offsets[math::min(first + r, matrix.rows)];
    for (int d = 0; d < record.slice.count; ++d) {
      const int to = is_device ? d * slice_rows + r : record.place_by_strip(d, r / strip_rows) + r % strip_rows;
      const bool is_present = (diagonals[d].present[r / strip_rows] >> r % strip_rows & 1) != 0;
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
