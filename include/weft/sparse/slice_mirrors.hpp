#pragma once

#include <cstdint>

#include "weft/core/sparse_rows.hpp"

namespace weft::detail {

/// Points each diagonal below the main one at its mirror image, where the two are equal. That is decided for each slice
/// and diagonal from the values alone, so a matrix that is symmetric only in parts gains there.
template <class S, class Index>
class FindMirrors {
 public:
  static constexpr int lanes = 16;  ///< calls that share a slice

  SparseRows<S, Index> matrix;

  WEFT_FN void operator()(std::int64_t call) const {
    const std::int64_t first = call / lanes * slice_rows;
    const Record<S, Index> record = matrix.record_at(first);
    if (record.slice.encoding != Encoding::diagonals) return;
    for (auto d = static_cast<int>(call % lanes); d < record.slice.count; d += lanes) {
      Diagonal<ValuePlace>& diagonal = record.template diagonals<false>()[d];
      const std::int32_t offset = diagonal.offset;
      if (offset >= 0 || first + offset < 0) continue;
      const int split = ValuePlace::split(offset);
      ValuePlace image{};
      if (!find_image(record, first + offset, offset, image.upper)) continue;
      if (!find_image(record, first + offset + slice_rows - 1, offset, image.lower)) continue;
      image.upper += slice_rows - split;
      image.lower -= split % slice_rows;
      const S* const values = record.values();
      bool is_equal = true;
      for (int r = 0; r < slice_rows; ++r) is_equal &= values[d * slice_rows + r] == values[image.of(r, offset)];
      if (is_equal) diagonal.value = image;
    }
  }

 private:
  /// An image that is further away would have left the cache.
  static constexpr std::int64_t reach_bytes = 16 << 20;

  /// Sets `place` to where the slice of `row` has the values of the diagonal opposite to `offset`.
  WEFT_FN bool find_image(const Record<S, Index>& own, std::int64_t row, std::int64_t offset,
                          std::int32_t& place) const {
    const Record<S, Index> other = matrix.record_at(row);
    if (other.slice.encoding != Encoding::diagonals || own.bytes - other.bytes > reach_bytes) return false;
    for (int d = other.slice.count - 1; d >= 0; --d) {
      if (other.template diagonals<false>()[d].offset != -offset) continue;
      place = static_cast<std::int32_t>(other.values() - own.values()) + d * slice_rows;
      return true;
    }
    return false;
  }
};

template <class S, class Index>
WEFT_FN int mirrored_diagonals(const Record<S, Index>& record) {
  int count = 0;
  for (int d = 0; record.slice.encoding == Encoding::diagonals && d < record.slice.count; ++d) {
    count += record.template diagonals<false>()[d].value.upper != d * slice_rows;
  }
  return count;
}

}  // namespace weft::detail
