#pragma once

#include <cstdint>

#include "weft/sparse/compressed.hpp"

namespace weft::detail {

/// The rows that a matrix stores, in which entries are looked up by their diagonal.
template <class Index>
struct NamedRows {
  RowIndices<Index> at;
  ColumnNames names;
  std::int64_t first_row;
  bool is_canonical;

  /// The entries of a row among which those on a diagonal are: at most one, if the row is canonical.
  WEFT_FN IndexRange near_diagonal(std::int64_t row, std::int64_t offset) const {
    std::int64_t low = at.begin(row);
    if (!is_canonical) return {low, at.end(row)};
    for (std::int64_t high = at.end(row); low < high;) {
      const std::int64_t middle = (low + high) / 2;
      if (names(at.columns[middle]) < first_row + row + offset) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return {low, math::min(low + 1, at.end(row))};
  }

  WEFT_FN bool is_on_diagonal(std::int64_t row, std::int64_t k, std::int64_t offset) const {
    return names(at.columns[k]) == first_row + row + offset;
  }

  WEFT_FN bool stores(std::int64_t row, std::int64_t offset) const {
    for (auto [k, last] = near_diagonal(row, offset); k < last; ++k) {
      if (is_on_diagonal(row, k, offset)) return true;
    }
    return false;
  }

  template <class T, class S>
  WEFT_FN T get(const S* values, std::int64_t row, std::int64_t offset) const {
    T sum{};
    for (auto [k, last] = near_diagonal(row, offset); k < last; ++k) {
      if (is_on_diagonal(row, k, offset)) add_to(sum, convert<T>(values[k]));
    }
    return sum;
  }

  /// Of duplicates, the first takes the value.
  template <class S>
  WEFT_FN void set(S* values, std::int64_t row, std::int64_t offset, S value) const {
    for (auto [k, last] = near_diagonal(row, offset); k < last; ++k) {
      if (!is_on_diagonal(row, k, offset)) continue;
      values[k] = value;
      value = S{};
    }
  }
};

template <SparseMatrix M>
NamedRows<typename M::index_type> named_rows(const M& matrix) {
  const auto& structure = *Access::storage(matrix).structure();
  const Halo* const halo = Access::halo(matrix).get();
  return {structure.at, column_names(halo, structure.at.cols), halo != nullptr ? halo->frame.my_rows().first : 0,
          structure.is_canonical};
}

}  // namespace weft::detail
