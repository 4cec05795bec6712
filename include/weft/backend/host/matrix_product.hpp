#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <utility>
#include <vector>

#include "weft/backend/host/row_accumulator.hpp"
#include "weft/backend/host/threads.hpp"
#include "weft/backend/row_product.hpp"
#include "weft/core/row_indices.hpp"

/// The product of two sparse matrices, row by row, after Gustavson.
namespace weft::detail::host {

/// What a row of a product is made of.
struct RowExtent {
  std::int64_t lowest, highest, products;

  template <class Index>
  WEFT_INLINE static RowExtent of(const RowIndices<Index>& left, const RowIndices<Index>& right, std::int64_t row) {
    RowExtent extent{right.cols, 0, 0};
    for (std::int64_t k = left.begin(row); k < left.end(row); ++k) {
      const std::int64_t begin = right.begin(left.columns[k]), end = right.end(left.columns[k]);
      if (begin == end) continue;
      extent = {std::min<std::int64_t>(extent.lowest, right.columns[begin]),
                std::max<std::int64_t>(extent.highest, right.columns[end - 1]), extent.products + end - begin};
    }
    return extent;
  }
};

/// The products that make up a row, in one list. A loop over it has one end to mispredict, where loops over the rows of
/// the right matrix have one each.
template <class Index>
struct ListedRow {
  static constexpr std::int64_t capacity = 1024;

  RowExtent extent;
  Index columns[capacity + pack_lanes];

  /// False if they do not fit. For each entry k on the left, `copy(k, begin, end, place)` may list the values. Like the
  /// columns, those can be read and written in whole packs.
  template <class Copy>
  WEFT_INLINE bool take(const RowIndices<Index> left, const RowIndices<Index> right, std::int64_t row,
                        const Copy& copy) {
    std::int64_t lowest = right.cols, highest = 0, count = 0;
    for (std::int64_t k = left.begin(row), last = left.end(row); k < last; ++k) {
      const std::int64_t begin = right.begin(left.columns[k]), end = right.end(left.columns[k]);
      if (begin == end) continue;
      if (count + end - begin > capacity || end + pack_lanes > right.entries) return false;
      for (std::int64_t l = 0; l < end - begin; l += pack_lanes) {
        std::memcpy(columns + count + l, right.columns + begin + l, sizeof(Index) * pack_lanes);
      }
      copy(k, begin, end, count);
      lowest = std::min<std::int64_t>(lowest, right.columns[begin]);
      highest = std::max<std::int64_t>(highest, right.columns[end - 1]);
      count += end - begin;
    }
    extent = {lowest, highest, count};
    return true;
  }
};

/// One thread's accumulators.
template <class Index>
struct Accumulators {
  ColumnWindow<Index> window;
  ColumnTable<Index> table;

  /// Calls `f` with the one that suits a row of at most `most` columns, emptied.
  template <class F>
  WEFT_INLINE void with_empty(const RowExtent& row, std::int64_t most, const F& f) {
    const auto use = [&](auto& accumulator) {
      accumulator.reset(row.lowest, row.highest, most);
      f(accumulator);
    };
    row.highest - row.lowest < window.widest ? use(window) : use(table);
  }
};

template <class Threads, class Index>
void count_product_rows(const RowIndices<Index> left, const RowIndices<Index> right, std::int64_t* counts) {
  for_each_range<Threads>(left.rows, left.rows + 8 * left.entries, [&](int, std::int64_t row, std::int64_t last) {
    Accumulators<Index> accumulators;
    ListedRow<Index> list;
    const auto nothing = [](auto...) {};
    for (; row < last; ++row) {
      const bool is_listed = list.take(left, right, row, nothing);
      const RowExtent extent = is_listed ? list.extent : RowExtent::of(left, right, row);
      counts[row] = extent.products;
      if (extent.products == 0 || left.length(row) == 1) continue;
      const std::int64_t most = std::min(extent.products, extent.highest - extent.lowest + 1);
      accumulators.with_empty(extent, most, [&](auto& columns) {
        if (is_listed) columns.template add<Tally::count>(list.columns, 0, extent.products, nothing);
        for (std::int64_t k = left.begin(row), end = left.end(row); k < end && !is_listed; ++k) {
          columns.template add<Tally::count>(right.columns, right.begin(left.columns[k]), right.end(left.columns[k]),
                                             nothing);
        }
        counts[row] = columns.count();
      });
    }
  });
}

/// A class, since a `std::vector` of `bool` has no memory to point to.
template <class T>
struct SlotSum {
  T value{};
};

/// A `ListedRow` with its values.
template <class T, class Index>
struct ListedTerms : ListedRow<Index> {
  T terms[ListedRow<Index>::capacity + pack_lanes];

  WEFT_INLINE bool take_terms(const MatrixProduct<T, Index>& product, std::int64_t row) {
    const T *const factors = product.left_values, *const values = product.right_values;
    return this->take(
        product.left, product.right, row, [&](std::int64_t k, std::int64_t l, std::int64_t end, std::int64_t place) {
          if constexpr (Packable<T>) {
            for (const auto factor = Pack<T>::all(factors[k]); l < end; l += pack_lanes, place += pack_lanes) {
              (factor * Pack<T>::load(values + l)).rounded().store(terms + place);
            }
          } else {
            for (; l < end; ++l) terms[place++] = entry_product<T>(factors[k], values[l]);
          }
        });
  }
};

/// `sums` has a zero for each slot, and is left so. `list` is null unless it holds the row.
template <bool WritesColumns, class T, class Index, class Accumulator>
WEFT_INLINE void multiply_row(const MatrixProduct<T, Index>& product, std::int64_t row,
                              const ListedTerms<T, Index>* list, Accumulator& columns, SlotSum<T>* sums) {
  constexpr Tally wanted = WritesColumns ? Tally::list : Tally::nothing;
  const RowIndices<Index>&left = product.left, &right = product.right, &result = product.result;
  if (list != nullptr) {
    columns.template add<wanted>(list->columns, 0, list->extent.products,
                                 [=](std::int64_t l, std::int64_t slot) { add_to(sums[slot].value, list->terms[l]); });
  }
  for (std::int64_t k = left.begin(row), end = left.end(row); k < end && list == nullptr; ++k) {
    const auto add = [sums, factor = product.left_values[k], values = product.right_values](std::int64_t l,
                                                                                            std::int64_t slot) {
      add_to(sums[slot].value, entry_product<T>(factor, values[l]));
    };
    columns.template add<wanted>(right.columns, right.begin(left.columns[k]), right.end(left.columns[k]), add);
  }
  if constexpr (WritesColumns) columns.write_sorted(product.unwritten_columns + result.begin(row));
  for (std::int64_t k = result.begin(row), end = result.end(row); k < end; ++k) {
    product.values[k] = std::exchange(sums[columns.slot_of(result.columns[k])].value, T{});
  }
}

template <class Threads, class T, class Index>
void multiply_matrices(const MatrixProduct<T, Index>& operands) {
  const std::int64_t work = operands.left.rows + 8 * operands.left.entries;
  for_each_range<Threads>(operands.left.rows, work, [&](int, std::int64_t row, std::int64_t last) {
    const MatrixProduct<T, Index> product = operands;
    const RowIndices<Index>& result = product.result;
    const bool is_known = product.unwritten_columns == nullptr;
    Accumulators<Index> accumulators;
    std::vector<SlotSum<T>> sums;
    ListedTerms<T, Index> terms;
    for (; row < last; ++row) {
      if (result.length(row) == 0) continue;
      const auto* const list = terms.take_terms(product, row) ? &terms : nullptr;
      const RowExtent extent =
          list != nullptr ? list->extent
          : is_known      ? RowExtent{result.columns[result.begin(row)], result.columns[result.end(row) - 1], 0}
                          : RowExtent::of(product.left, product.right, row);
      accumulators.with_empty(extent, result.length(row), [&](auto& columns) {
        if (sums.size() < columns.slots()) sums.resize(columns.slots());
        if (is_known) return multiply_row<false>(product, row, list, columns, sums.data());
        multiply_row<true>(product, row, list, columns, sums.data());
      });
    }
  });
}

}  // namespace weft::detail::host
