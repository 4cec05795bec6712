#pragma once

#include <algorithm>
#include <cstdint>

#include "weft/backend/host/pack.hpp"
#include "weft/backend/row_product.hpp"

/// The product of compressed rows, on a CPU.
namespace weft::detail::host {

template <class T, class S, class Index, class X>
WEFT_NOINLINE T sum_entries(const RowProduct<T, S, Index, X>& product, std::int64_t begin, std::int64_t end) {
  const SparseRows<S, Index> matrix = product.matrix;
  const Load<T, X> x = product.x;
  T sum{};
  for (std::int64_t k = begin; k < end; ++k) add_to(sum, entry_product<T>(matrix.values[k], x[matrix.columns[k]]));
  return sum;
}

template <class T, class S, class Index, class X>
T sum_long_row(const RowProduct<T, S, Index, X>& product, std::int64_t begin, std::int64_t end) {
  const Chunks chunks(begin, end);
  if (chunks.empty()) return sum_entries(product, begin, end);
  T sum = sum_entries(product, begin, chunks.first * chunk_entries);
  for (std::int64_t chunk = chunks.first; chunk < chunks.last; ++chunk) add_to(sum, product.chunk_sums[chunk]);
  add_to(sum, sum_entries(product, chunks.last * chunk_entries, end));
  return sum;
}

/// With no more entries than this, and rows that differ in length, a slice spends most of its time on mispredictions.
inline constexpr int tiny_slice_entries = 7 * slice_rows;

/// Lists the products of such a slice in one loop, and then sums each row in a SIMD lane, without a branch for its end.
/// `values` and `columns` begin with the slice.
template <class T, class S, class Index, class X>
WEFT_INLINE void multiply_tiny_slice(const Index* offsets, const S* values, const Index* columns, const X* x, T* out) {
  using Short = Pack<T, std::min(register_bytes, 4 * int{sizeof(T)})>;
  using Lanes = typename Short::Register;
  constexpr int lanes = Short::width, depth = 4;
  T terms[2 * tiny_slice_entries + depth];  // a lane reads on until the longest row ends, but adds nothing
  const std::int64_t start = offsets[0], entries = offsets[slice_rows] - start;
  std::int64_t k = 0;
  for (; k + lanes <= entries; k += lanes) {
    prefetch_ahead(values, k);
    prefetch_ahead(columns, k, 1024);
    Lanes left{}, right{};
    WEFT_UNROLL
    for (int l = 0; l < lanes; ++l) {
      left[l] = static_cast<T>(values[k + l]);
      right[l] = static_cast<T>(x[columns[k + l]]);
    }
    *reinterpret_cast<typename Short::Unaligned*>(terms + k) = left * right;
  }
  for (; k < entries; ++k) terms[k] = entry_product<T>(values[k], x[columns[k]]);
  for (int r = 0; r < slice_rows; r += lanes) {
    Lanes lengths{}, sums{};
    Index longest = 0;
    WEFT_UNROLL
    for (int l = 0; l < lanes; ++l) {
      lengths[l] = static_cast<T>(offsets[r + l + 1] - offsets[r + l]);
      longest = std::max<Index>(longest, offsets[r + l + 1] - offsets[r + l]);
    }
    for (k = 0; k < longest; k += depth, lengths -= depth) {
      WEFT_UNROLL
      for (int u = 0; u < depth; ++u) {
        Lanes term{};
        WEFT_UNROLL
        for (int l = 0; l < lanes; ++l) term[l] = terms[offsets[r + l] - start + k + u];
        sums += lengths > static_cast<T>(u) ? term : Lanes{};
      }
    }
    *reinterpret_cast<typename Short::Unaligned*>(out + r) = sums;
  }
}

/// No row is long, and the entries of x are consecutive.
template <class T, class S, class Index, class X>
WEFT_NOINLINE void multiply_short_rows(const Index* offsets, const S* values, const Index* columns, const X* x,
                                       int count, T* out) {
  constexpr std::int64_t line = 64 / std::max<std::size_t>(sizeof(S), 4);
  const auto term = [&](std::int64_t k) { return entry_product<T>(values[k], x[columns[k]]); };
  std::int64_t k = offsets[0];
  if constexpr (Packable<T> && PackStorage<S> && PackStorage<X>) {
    const std::int64_t entries = offsets[count] - offsets[0];
    if (count == slice_rows && entries <= tiny_slice_entries && entries % slice_rows != 0) {
      return multiply_tiny_slice(offsets, values + k, columns + k, x, out);
    }
  }
  for (int r = 0; r < count; ++r) {
    const std::int64_t end = offsets[r + 1];
    T sum{};
    prefetch_ahead(values, k);
    prefetch_ahead(values, k + line);
    prefetch_ahead(columns, k, 1024);
    // A short row takes only the second loop, and so has one end to mispredict.
    for (; k + 3 * line <= end; k += line) {
      prefetch_ahead(values, k + 2 * line);
      WEFT_UNROLL
      for (int u = 0; u < line; ++u) add_to(sum, term(k + u));
    }
    for (; k < end; ++k) add_to(sum, term(k));
    out[r] = sum;
  }
}

template <class T, class S, class Index, class X>
void multiply_rows(const RowProduct<T, S, Index, X>& product, std::int64_t first, int count, T* out) {
  const Index* const offsets = product.matrix.offsets + first;
  // Runs of short rows alternate with rows that may hold a chunk.
  for (int top = 0, r = 0; top < count; top = ++r) {
    if (product.x.stride == 1) {
      if (product.chunk_sums == nullptr) r = count;
      while (r < count && offsets[r + 1] - offsets[r] < chunk_entries) ++r;
      multiply_short_rows(offsets + top, product.matrix.values, product.matrix.columns, product.x.data, r - top,
                          out + top);
    }
    if (r < count) out[r] = sum_long_row(product, offsets[r], offsets[r + 1]);
  }
}

}  // namespace weft::detail::host
