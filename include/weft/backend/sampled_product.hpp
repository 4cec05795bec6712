#pragma once

#include <cstdint>

#include "weft/backend/row_product.hpp"
#include "weft/core/row_indices.hpp"

namespace weft::detail {

/// The rows of a dense matrix, by the stored columns of a sparse one. Those from `own_columns` on have been gathered.
template <class T>
struct RowsByColumn {
  const T *own, *border;
  std::int64_t own_columns, width;

  WEFT_FN WEFT_INLINE const T* operator[](std::int64_t column) const {
    return (column < own_columns ? own : border) + column * width;
  }
};

/// SDDMM: each entry of a sparse matrix, times the product of a row of `left` with one of `right`, computed as `T`.
template <class T, class S, class Index, class L, class R, class Out>
struct SampledProduct {
  RowIndices<Index> at;
  const Index* entry_rows;
  const S* values;
  const L* left;
  RowsByColumn<R> right;
  Out* result;

  WEFT_FN WEFT_INLINE static T term(L a, R b) { return static_cast<T>(convert<T>(a) * convert<T>(b)); }
  WEFT_FN WEFT_INLINE void store(std::int64_t k, S value, T sum) const {
    result[k] = convert<Out>(static_cast<T>(convert<complex_if<real_of<T>, S>>(value) * sum));
  }
};

}  // namespace weft::detail
