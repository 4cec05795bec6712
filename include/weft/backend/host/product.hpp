#pragma once

#include <cstdint>

#include "weft/backend/host/diagonal_product.hpp"
#include "weft/backend/host/jagged_product.hpp"
#include "weft/backend/host/rows_product.hpp"

namespace weft::detail::host {

/// Writes the `count` rows from `first`, which begins a slice, to `out`, which has room for a whole slice.
template <class T, class S, class Index, class X>
WEFT_NOINLINE void multiply_slice(const RowProduct<T, S, Index, X>& product, std::int64_t first, int count, T* out) {
  const Record<S, Index> record = product.matrix.record_at(first);
  const Encoding encoding = record.slice.encoding;
  if (encoding == Encoding::rows || product.x.stride != 1) return multiply_rows(product, first, count, out);
  const X* const x = product.x.data;
  if (encoding == Encoding::stencil) return multiply_diagonals<true>(record, x, product.matrix.cols, first, out);
  if (encoding == Encoding::diagonals) return multiply_diagonals<false>(record, x, product.matrix.cols, first, out);
  // The rows of a square matrix mostly refer to x near their own place, in an order that no prefetcher can follow.
  for (int r = 0; r < slice_rows && product.matrix.rows == product.matrix.cols; r += 64 / int{sizeof(X)}) {
    prefetch_ahead(x, first + r, 1 << 16);
  }
  if (encoding == Encoding::jagged) return multiply_jagged(record, record.columns(), x, out);
  multiply_jagged(record, record.narrow_columns(), x + (first + record.slice.base), out);
}

}  // namespace weft::detail::host
