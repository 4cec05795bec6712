#pragma once

#include <bit>
#include <cstdint>

#include "weft/backend/row_loops.hpp"

/// A sparse matrix times a dense, row-major one.
namespace weft::detail {

template <class T, class S, class Index>
struct BlockProduct {
  RowIndices<Index> at;
  const S* values;
  IndexRange rows;  ///< that are computed
  std::int64_t width;
  const T* x;
  T* y;
  T* chunk_sums = nullptr;  ///< `width` for each chunk

  /// Writes `Count` sums of a row or a chunk, in the columns that are `step` apart from `column` on.
  template <int Count, bool IsChunk>
  WEFT_FN WEFT_INLINE void write(std::int64_t item, std::int64_t column, std::int64_t step) const {
    T sums[Count]{};
    if constexpr (IsChunk) {
      if (!holds_chunk(at, rows, item)) return;
      add_entries(sums, item * chunk_entries, (item + 1) * chunk_entries, column, step);
    } else {
      const std::int64_t begin = at.begin(item), end = at.end(item);
      if (end - begin < chunk_entries) [[likely]] {
        add_entries(sums, begin, end, column, step);
      } else {
        add_long_row(sums, begin, end, column, step);
      }
    }
    T* const out = (IsChunk ? chunk_sums : y) + item * width + column;
    WEFT_UNROLL
    for (int u = 0; u < Count; ++u) out[u * step] = sums[u];
  }

  template <int Count>
  WEFT_FN WEFT_INLINE void add_entries(T (&sums)[Count], std::int64_t begin, std::int64_t end, std::int64_t column,
                                       std::int64_t step) const {
    for (std::int64_t k = begin; k < end; ++k) {
      const auto value = convert<complex_if<real_of<T>, S>>(values[k]);
      const T* const line = x + at.columns[k] * width + column;
      WEFT_UNROLL
      for (int u = 0; u < Count; ++u) add_to(sums[u], static_cast<T>(value * line[u * step]));
    }
  }

  template <int Count>
  WEFT_FN WEFT_INLINE void add_long_row(T (&sums)[Count], std::int64_t begin, std::int64_t end, std::int64_t column,
                                        std::int64_t step) const {
    const Chunks chunks(begin, end);
    add_entries(sums, begin, chunks.empty() ? end : chunks.first * chunk_entries, column, step);
    if (chunks.empty()) return;
    for (std::int64_t chunk = chunks.first; chunk < chunks.last; ++chunk) {
      WEFT_UNROLL
      for (int u = 0; u < Count; ++u) add_to(sums[u], chunk_sums[chunk * width + column + u * step]);
    }
    add_entries(sums, chunks.last * chunk_entries, end, column, step);
  }
};

/// On a CPU a call takes a whole row, in runs of columns that stay in registers.
template <class Product, bool IsChunk>
struct MultiplyLine {
  Product product;
  std::int64_t first;

  void operator()(std::int64_t k) const {
    std::int64_t column = 0;
    for (; column + 16 <= product.width; column += 16) product.template write<16, IsChunk>(first + k, column, 1);
    for (; column + 4 <= product.width; column += 4) product.template write<4, IsChunk>(first + k, column, 1);
    for (; column < product.width; ++column) product.template write<1, IsChunk>(first + k, column, 1);
  }
};

/// On a GPU neighbouring threads take neighbouring columns of a row.
template <class Product, bool IsChunk>
struct MultiplyLanes {
  Product product;
  std::int64_t first;
  int lane_bits;

  WEFT_FN void operator()(std::int64_t k) const {
    const std::int64_t item = first + (k >> lane_bits), lanes = std::int64_t{1} << lane_bits;
    std::int64_t column = k & (lanes - 1);
    for (; column + lanes < product.width; column += 2 * lanes) product.template write<2, IsChunk>(item, column, lanes);
    if (column < product.width) product.template write<1, IsChunk>(item, column, lanes);
  }
};

template <bool IsChunk, Backend B, class Product>
void multiply_items(const B& backend, const Product& product, IndexRange items, std::int64_t length) {
  if constexpr (Engine<B>::is_device) {
    const int lane_bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(product.width - 1) / 2));
    Engine<B>::for_each(backend, items.size() << lane_bits, length,
                        MultiplyLanes<Product, IsChunk>{product, items.first, lane_bits});
  } else {
    Engine<B>::for_each(backend, items.size(), length * product.width,
                        MultiplyLine<Product, IsChunk>{product, items.first});
  }
}

template <Backend B, class T, class S, class Index>
WEFT_NOINLINE void multiply_block(const B& backend, BlockProduct<T, S, Index> product, std::int64_t longest_row) {
  if (product.rows.size() == 0 || product.width == 0) return;
  const std::int64_t chunks = longest_row >= chunk_entries ? product.at.entries / chunk_entries : 0;
  const Buffer<T> chunk_sums(backend, chunks * product.width);
  product.chunk_sums = chunk_sums.data();
  multiply_items<true>(backend, product, {0, chunks}, chunk_entries);
  multiply_items<false>(backend, product, product.rows, 1 + product.at.entries / product.at.rows);
}

}  // namespace weft::detail
