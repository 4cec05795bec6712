#pragma once

#include <cstdint>

#include "weft/backend/lists.hpp"
#include "weft/core/sparse_rows.hpp"

namespace weft::detail {

template <class Index>
struct EntriesIfLong {
  RowIndices<Index> at;

  WEFT_FN std::int64_t operator()(std::int64_t row) const {
    return at.length(row) > short_row_limit ? at.length(row) : 0;
  }
};

template <class Index>
struct HasEntries {
  RowIndices<Index> at;

  WEFT_FN bool operator()(std::int64_t row) const { return at.length(row) > 0; }
};

/// Item k of a list with one for each `step` entries: how many rows begin before them, or a bit for each that begins
/// one.
template <class Index, bool AsBits>
struct RowsBeginning {
  const Index* begins;
  std::int64_t count, step;

  WEFT_FN std::int64_t operator()(std::int64_t k) const {
    std::int64_t next = first_not_below(begins, 0, count, k * step), bits = 0;
    for (; AsBits && next < count && begins[next] < (k + 1) * step; ++next)
      bits |= std::int64_t{1} << begins[next] % step;
    return AsBits ? bits : next;
  }
};

/// Owns the `RowMarks` of a structure.
class MarkedRows {
 public:
  /// Whether a GPU is better off sharing out entries than rows. It depends on the structure alone, so that sums keep
  /// their order.
  template <Backend B, class Index>
  static bool is_worthwhile(const B& backend, const RowIndices<Index>& at, std::int64_t longest_row) {
    return longest_row >= chunk_entries &&
           reduce_indices<Sum>(backend, at.rows, EntriesIfLong<Index>{at}) >= at.entries / 8;
  }

  template <Backend B, class Index>
  MarkedRows(const B& backend, const RowIndices<Index>& at)
      : runs_(math::ceil_div(at.entries, RowMarks::run_entries)),
        rows_(indices_where(backend, at.rows, HasEntries<Index>{at})) {
    const Buffer<Index> begins = gathered(backend, at.offsets, rows_.data(), rows_.count);
    begins_row_ = tabulated<std::uint32_t>(backend, runs_ * RowMarks::run_entries / 32, search_cost,
                                           RowsBeginning<Index, true>{begins.data(), rows_.count, 32});
    rows_before_ =
        tabulated<std::int64_t>(backend, runs_ + 1, search_cost,
                                RowsBeginning<Index, false>{begins.data(), rows_.count, RowMarks::run_entries});
    marks_ = {begins_row_.data(), rows_before_.data(), rows_.data()};
  }

  const RowMarks& marks() const { return marks_; }
  std::int64_t bytes() const { return runs_ * (RowMarks::run_entries / 8 + 8) + rows_.count * 8; }

 private:
  std::int64_t runs_;
  List<std::int64_t> rows_;
  Buffer<std::uint32_t> begins_row_;
  Buffer<std::int64_t> rows_before_;
  RowMarks marks_{};
};

}  // namespace weft::detail
