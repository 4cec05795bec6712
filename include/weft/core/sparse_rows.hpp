#pragma once

#include <cstddef>
#include <cstdint>

#include "weft/core/config.hpp"
#include "weft/core/row_indices.hpp"

/// The plain memory that a sparse product runs on: compressed rows, and the sliced layout laid over them.
///
/// In every encoding a row is summed in the order of its compressed entries, and each product is rounded before it is
/// added. A result therefore has the same bits before and after a matrix is inspected.
namespace weft::detail {

inline constexpr int strip_rows = 32;  ///< one warp, or four SIMD packs
inline constexpr int slice_strips = 4;
inline constexpr int slice_rows = slice_strips * strip_rows;

/// A slice with a longer row stays in plain compressed rows, and on a GPU a whole warp sums that row.
inline constexpr int short_row_limit = 256;
/// A run of this many entries that begins at a multiple of it and lies within one row is summed ahead of the pass, by
/// whichever thread is free.
inline constexpr int chunk_entries = 2048;

enum class Encoding : std::uint8_t {
  rows,  ///< no record: the compressed arrays themselves
  /// Record: values, columns and `SortedRows`. Each strip of the sorted rows lists the first entries of all its rows,
  /// then the second entries of those that have one, and so on: lanes read consecutive addresses, and nothing is
  /// padded.
  jagged,
  narrow_jagged,  ///< the same with 16-bit columns
  diagonals,      ///< record: values, then a `Diagonal<ValuePlace>` for each diagonal
  stencil,        ///< record: a `Diagonal` for each diagonal, which holds the value that all its entries share
};
inline constexpr int encoding_count = 5;

struct alignas(16) Slice {
  std::int64_t record;  ///< where its record begins, in bytes
  std::int32_t base;    ///< a 16-bit column counts from the slice's first row plus this
  std::uint16_t count;  ///< of diagonals, or else of entries
  Encoding encoding;

  WEFT_FN WEFT_INLINE bool is_jagged() const {
    return encoding == Encoding::jagged || encoding == Encoding::narrow_jagged;
  }
};

/// The rows of a slice by falling length, so that neighbouring lanes finish together.
struct alignas(16) SortedRows {
  std::uint16_t keys[slice_rows];
  std::uint16_t strip_starts[slice_strips];  ///< among the entries of the record

  WEFT_FN WEFT_INLINE static int row(int key) { return key % slice_rows; }
  WEFT_FN WEFT_INLINE static int length(int key) { return key >> 7; }
  static_assert(slice_rows == 1 << 7 && (short_row_limit + 1) * slice_rows <= 1 << 16);
};

/// Where a GPU finds the values of a diagonal, counted from the first value of its record. A diagonal that equals its
/// mirror image reads that instead, which the product has just brought into the cache. The image may lie in two slices.
struct ValuePlace {
  std::int32_t upper, lower;

  /// The rows from here on take the `lower` place.
  WEFT_FN WEFT_INLINE static int split(std::int32_t offset) { return slice_rows - (offset & (slice_rows - 1)); }
  WEFT_FN WEFT_INLINE int of(int row, std::int32_t offset) const { return row + (row < split(offset) ? upper : lower); }
};

template <class Value>
struct alignas(16) Diagonal {
  std::uint32_t present[slice_strips];  ///< a bit for each row that has an entry here; other rows never see x there
  Value value;
  std::int32_t offset;  ///< column minus row
};

/// Finds the parts of a slice's record.
template <class S, class Index>
struct Record {
  /// So many zeros follow the entries of a jagged record, so that a SIMD pack may reach past the last.
  static constexpr int spare_entries = 8;

  std::byte* bytes;
  Slice slice;

  WEFT_FN WEFT_INLINE static int value_count(const Slice& slice) {
    return slice.encoding == Encoding::diagonals ? slice.count * slice_rows : slice.is_jagged() ? slice.count : 0;
  }

  /// A multiple of the cache line.
  WEFT_FN WEFT_INLINE static int size(const Slice& slice) {
    int rest = 0;
    if (slice.is_jagged()) rest = column_bytes(slice) + int{sizeof(SortedRows)};
    if (slice.encoding == Encoding::diagonals) rest = slice.count * int{sizeof(Diagonal<ValuePlace>)};
    if (slice.encoding == Encoding::stencil) rest = slice.count * int{sizeof(Diagonal<S>)};
    return (value_bytes(slice) + rest + 63) & ~63;
  }

  WEFT_FN WEFT_INLINE S* values() const { return reinterpret_cast<S*>(bytes); }
  WEFT_FN WEFT_INLINE Index* columns() const { return after_values<Index>(); }
  WEFT_FN WEFT_INLINE std::uint16_t* narrow_columns() const { return after_values<std::uint16_t>(); }
  WEFT_FN WEFT_INLINE SortedRows& sorted() const { return *after_values<SortedRows>(column_bytes(slice)); }

  /// Where a strip of diagonal `d` is among the values on a CPU, which reads them in this order.
  WEFT_FN WEFT_INLINE int place_by_strip(int d, int strip) const { return (strip * slice.count + d) * strip_rows; }

  template <bool IsStencil>
  WEFT_FN WEFT_INLINE auto* diagonals() const {
    if constexpr (IsStencil) {
      return reinterpret_cast<Diagonal<S>*>(bytes);
    } else {
      return reinterpret_cast<Diagonal<ValuePlace>*>(values() + slice.count * slice_rows);
    }
  }

 private:
  WEFT_FN WEFT_INLINE static int value_bytes(const Slice& slice) {
    return ((value_count(slice) + (slice.is_jagged() ? spare_entries : 0)) * int{sizeof(S)} + 15) & ~15;
  }

  WEFT_FN WEFT_INLINE static int column_bytes(const Slice& slice) {
    const int each = slice.encoding == Encoding::jagged ? int{sizeof(Index)} : int{sizeof(std::uint16_t)};
    return ((slice.count + spare_entries) * each + 15) & ~15;
  }

  template <class T>
  WEFT_FN WEFT_INLINE T* after_values(int more = 0) const {
    return reinterpret_cast<T*>(bytes + (value_bytes(slice) + more));
  }
};

template <class S, class Index>
struct SparseRows {
  std::int64_t rows;
  std::int64_t cols;
  const Index* offsets;
  const Index* columns;
  const S* values;
  const Slice* slices;  ///< null if there is no layout
  std::byte* records;

  WEFT_FN WEFT_INLINE Record<S, Index> record_at(std::int64_t row) const {
    const Slice slice = slices != nullptr ? slices[row / slice_rows] : Slice{};
    return {records + slice.record, slice};
  }

  /// The row that holds the compressed entry at `position`.
  WEFT_FN std::int64_t row_of(std::int64_t position) const {
    return first_not_below(offsets, 1, rows, position + 1) - 1;
  }
};

/// Where the rows begin, for a product that shares out runs of entries.
struct RowMarks {
  static constexpr int run_entries = 512;

  const std::uint32_t* begins_row;  ///< a bit for each entry
  const std::int64_t* rows_before;  ///< for each run, and the end: how many of `rows` begin before it
  const std::int64_t* rows;         ///< those that have entries
};

class Halo;

/// What planning and `explain` need to know of a matrix, and kernels do not.
struct SparseSummary {
  std::int64_t entries = 0;
  std::int64_t longest_row = 0;
  std::int64_t product_bytes = 0;  ///< of the matrix, read by one product
  const char* layout = "";
  /// Unless null, the values are a copy of the user's, which `refresh(original, &backend)` renews before each product.
  void (*refresh)(const void* original, const void* backend) = nullptr;
  const void* original = nullptr;
  const RowMarks* marks = nullptr;  ///< unless null, the product is computed by runs, ahead of its pass
  const Halo* halo = nullptr;       ///< of a distributed matrix
  bool is_adjoint = false;
};

}  // namespace weft::detail
