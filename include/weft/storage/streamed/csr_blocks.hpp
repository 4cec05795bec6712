#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "weft/storage/source.hpp"
#include "weft/storage/streamed/csr_plan.hpp"

/// The user's offsets and columns, checked and cut into blocks.
namespace weft::detail::streamed {

template <class S>
concept IndexSource = Source<S> && Integer<typename S::value_type>;

/// The entries `f(position, entry)` of another source.
template <class T, Source S, class F>
struct MappedSource {
  using value_type = T;
  S source;
  F f;

  Extents<dynamic> extents() const { return source.extents(); }

  void read(std::int64_t first, std::span<T> out) const {
    constexpr std::size_t most = 1 << 13;
    typename S::value_type piece[most];
    for (std::size_t done = 0; done < out.size(); done += most) {
      const std::size_t count = std::min(most, out.size() - done);
      const std::int64_t at = first + static_cast<std::int64_t>(done);
      source.read(at, std::span(piece, count));
      for (std::size_t k = 0; k < count; ++k) out[done + k] = static_cast<T>(f(at + std::int64_t(k), piece[k]));
    }
  }
};

template <class T, Source S, class F>
AnySource<T> mapped(S source, F f) {
  return MappedSource<T, S, F>{std::move(source), std::move(f)};
}

using Indices = AnySource<std::int64_t>;

template <IndexSource S>
Indices widened(S source) {
  if constexpr (std::is_same_v<typename S::value_type, std::int64_t>) {
    return source;
  } else {
    return mapped<std::int64_t>(std::move(source), [](std::int64_t, typename S::value_type index) { return index; });
  }
}

inline void check_lists(const Extents<dynamic>& offsets, const Extents<dynamic>& columns,
                        const Extents<dynamic>& values) {
  if (offsets.order() != 1 || offsets.size() == 0) {
    fail({"the offsets are a list with one more entry than the matrix has rows, but their shape is ",
          shape_text(offsets)});
  }
  if (columns.order() != 1 || columns != values) {
    fail({"the columns and the values are lists of one length, but their shapes are ", shape_text(columns), " and ",
          shape_text(values)});
  }
}

template <class Index>
AnySource<Index> checked_columns(const Indices& columns, std::int64_t cols) {
  return mapped<Index>(columns, [cols](std::int64_t k, std::int64_t column) {
    if (column < 0 || column >= cols)
      fail({"columns[", k, "] is ", column, ", but must be at least 0 and less than ", cols});
    return column;
  });
}

/// Rows and their entries. Its memory holds the values, the columns, and offsets that count from its first entry.
struct CsrBlock {
  IndexRange rows{}, entries{};
  bool continues_row = false;  ///< the block before it has the start of its first row
  std::int64_t longest_row = 0;

  std::int64_t columns_at(const CsrShape& shape) const {
    return CsrBlocking::aligned(entries.size() * shape.value_bytes);
  }
  std::int64_t offsets_at(const CsrShape& shape) const {
    return columns_at(shape) + CsrBlocking::aligned(entries.size() * shape.index_bytes);
  }
  std::int64_t bytes(const CsrShape& shape) const { return offsets_at(shape) + (rows.size() + 1) * shape.index_bytes; }

  template <class Index>
  AnySource<Index> own_offsets(const Indices& offsets) const {
    return mapped<Index>(offsets, [own = entries](std::int64_t, std::int64_t offset) {
      return std::clamp(offset, own.first, own.last) - own.first;
    });
  }
};

/// Calls `f(row, entries)` for each row, once its offsets are checked.
template <class F>
void for_each_row(const Indices& offsets, std::int64_t entries, const ProgressCallback& progress, const F& f) {
  constexpr std::int64_t most = 1 << 13;
  const std::int64_t count = offsets.extents().size();
  std::int64_t piece[most], previous = 0;
  for (std::int64_t first = 0; first < count; first += most) {
    tell(progress, "offsets", first, count);
    const std::int64_t last = std::min(first + most, count);
    offsets.read(first, std::span(piece, static_cast<std::size_t>(last - first)));
    for (std::int64_t k = first; k < last; ++k) {
      const std::int64_t offset = piece[k - first];
      if (k == 0 && offset != 0) fail({"offsets[0] is ", offset, ", but indices count from 0"});
      if (offset < previous) fail({"offsets[", k, "] is ", offset, ", which is less than the one before"});
      if (offset > entries || (k == count - 1 && offset != entries)) {
        fail({"offsets[", k, "] is ", offset, ", but there are ", entries, " columns and values"});
      }
      if (k > 0) f(k - 1, IndexRange{previous, offset});
      previous = offset;
    }
  }
  tell(progress, "offsets", count, count);
}

inline std::vector<CsrBlock> cut_into_blocks(const Indices& offsets, const CsrShape& shape, const CsrBlocking& blocking,
                                             const ProgressCallback& progress) {
  std::vector<CsrBlock> blocks;
  blocks.reserve(static_cast<std::size_t>(blocking.count));
  const auto extend = [&](std::int64_t row, IndexRange entries) {
    CsrBlock& block = blocks.back();
    block.rows.last = row + 1;
    block.entries.last = entries.last;
    block.longest_row = std::max(block.longest_row, entries.last - std::max(entries.first, block.entries.first));
  };
  for_each_row(offsets, shape.entries, progress, [&](std::int64_t row, IndexRange entries) {
    for (std::int64_t at; (at = std::ssize(blocks) * blocking.step) < shape.bytes_before(row + 1, entries.last);) {
      const std::int64_t within = (at - shape.bytes_before(row, entries.first)) / shape.entry_bytes();
      const std::int64_t cut = entries.first + (entries.size() > short_row_limit ? within : 0);
      if (cut > entries.first) extend(row, {entries.first, cut});
      blocks.push_back({{row, row}, {cut, cut}, cut > entries.first});
    }
    extend(row, entries);
  });
  return blocks;
}

}  // namespace weft::detail::streamed
