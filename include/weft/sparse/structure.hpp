#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "weft/backend/row_loops.hpp"
#include "weft/core/sparse_rows.hpp"
#include "weft/sparse/row_marks.hpp"

namespace weft::detail {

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

template <class Index>
struct RowLength {
  const Index* offsets;

  WEFT_FN std::int64_t operator()(std::int64_t row) const { return offsets[row + 1] - offsets[row]; }
};

/// The pattern of compressed rows, and what is cached about it. It never changes, so matrices on one backend share it,
/// and its address stands for its contents.
template <class Index>
class Structure {
 public:
  using Pointer = std::shared_ptr<const Structure>;

  /// Entry k of the transpose is entry `order[k]` of the original.
  struct Transpose {
    Pointer structure;
    Buffer<Index> order;
  };

  const RowIndices<Index> at;
  /// Whether the rows are known to be sorted and free of duplicates. All ranks agree on it.
  const bool is_canonical;

  Structure(std::int64_t rows, std::int64_t cols, std::int64_t entries, Held<Index> offsets, Held<Index> columns,
            bool canonical)
      : at{rows, cols, entries, offsets.data, columns.data},
        is_canonical(canonical),
        offsets_(std::move(offsets.owned)),
        columns_(std::move(columns.owned)) {}

  WEFT_NOINLINE static Pointer make(std::int64_t rows, std::int64_t cols, std::int64_t entries, Held<Index> offsets,
                                    Held<Index> columns, bool canonical = true) {
    return std::make_shared<Structure>(rows, cols, entries, std::move(offsets), std::move(columns), canonical);
  }

  /// A matrix that was never given a shape has no offsets.
  std::int64_t offset_count() const { return at.offsets != nullptr ? at.rows + 1 : 0; }

  /// Waits for the backend the first time.
  template <Backend B>
  std::int64_t longest_row(const B& backend) const {
    const std::lock_guard lock(mutex_);
    if (longest_row_ == 0 && at.entries > 0) {
      longest_row_ = reduce_indices<Max>(backend, at.rows, RowLength<Index>{at.offsets});
    }
    return longest_row_;
  }

  /// Null unless products are to run on them. Waits for the backend the first time.
  template <Backend B>
  const RowMarks* row_marks([[maybe_unused]] const B& backend) const {
    if constexpr (Engine<B>::is_device) {
      const std::int64_t longest = longest_row(backend);
      const std::lock_guard lock(mutex_);
      if (!is_judged_ && MarkedRows::is_worthwhile(backend, at, longest)) marked_.emplace(backend, at);
      is_judged_ = true;
    }
    return marked_ ? &marked_->marks() : nullptr;
  }

  template <Backend B>
  const Index* entry_rows(const B& backend) const {
    const std::lock_guard lock(mutex_);
    if (entry_rows_.data() == nullptr) entry_rows_ = rows_of_entries<Index>(backend, at);
    return entry_rows_.data();
  }

  /// Duplicates stay apart.
  template <Backend B>
  WEFT_NOINLINE const Transpose& transpose(const B& backend) const {
    const std::lock_guard lock(mutex_);
    if (transpose_.structure) return transpose_;
    SortedEntries<Index> sorted(backend,
                                {at.cols, at.rows, at.entries, at.columns, rows_of_entries<Index>(backend, at).data()});
    transpose_ = {make(at.cols, at.rows, at.entries, narrowed(backend, std::move(sorted.starts), at.cols + 1),
                       std::move(sorted.columns), is_canonical),
                  narrowed(backend, std::move(sorted.order), at.entries)};
    return transpose_;
  }

  /// The caller may count the structure of the transpose itself.
  std::int64_t cached_bytes(bool with_transpose) const {
    const std::lock_guard lock(mutex_);
    std::int64_t indices = entry_rows_.data() != nullptr ? at.entries : 0;
    if (transpose_.structure) indices += at.entries + (with_transpose ? at.cols + 1 + at.entries : 0);
    return indices * std::int64_t{sizeof(Index)} + (marked_ ? marked_->bytes() : 0);
  }

  /// Numbers that are known to fit.
  template <Backend B>
  static Buffer<Index> narrowed([[maybe_unused]] const B& backend, Buffer<std::int64_t> wide,
                                [[maybe_unused]] std::int64_t count) {
    if constexpr (std::is_same_v<Index, std::int64_t>) {
      return wide;
    } else {
      return transferred<Index>(backend, wide.data(), count, backend);
    }
  }

 private:
  Buffer<Index> offsets_, columns_;  ///< empty where the array is the user's
  mutable std::mutex mutex_;
  mutable std::int64_t longest_row_ = 0;
  mutable bool is_judged_ = false;
  mutable std::optional<MarkedRows> marked_;
  mutable Buffer<Index> entry_rows_;
  mutable Transpose transpose_;
};

/// Compressed rows whose lengths are known, and whose columns are still to be written. `Limit` must hold their entries.
template <class Index, class Limit = Index>
struct NewRows {
  RowIndices<Index> at;
  Index* columns;
  typename Structure<Index>::Pointer structure;

  /// `starts` are the running sums of the lengths. Waits for the backend.
  template <Backend B>
  WEFT_NOINLINE NewRows(const B& backend, std::int64_t rows, std::int64_t cols, Buffer<std::int64_t> starts) {
    const std::int64_t entries = downloaded(backend, starts.data() + rows);
    check_fits_index<Limit>(entries, "entries");
    Buffer<Index> offsets = Structure<Index>::narrowed(backend, std::move(starts), rows + 1), room(backend, entries);
    columns = room.data();
    structure = Structure<Index>::make(rows, cols, entries, std::move(offsets), std::move(room));
    at = structure->at;
  }
};

/// Compressed rows with their values, as kernels see them.
template <class S, class Index>
struct RowArrays {
  SparseRows<S, Index> rows{};
  std::int64_t entries = 0;

  std::int64_t bytes() const {
    const std::int64_t indices = (rows.offsets != nullptr ? rows.rows + 1 : 0) + entries;
    return indices * std::int64_t{sizeof(Index)} + entries * std::int64_t{sizeof(S)};
  }
};

}  // namespace weft::detail
