#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "weft/backend/host/threads.hpp"
#include "weft/backend/row_product.hpp"
#include "weft/core/row_indices.hpp"

/// The product of two sparse matrices, row by row. A row is collected in a hash table, so a thread's memory depends on
/// the longest row and not on the number of columns.
namespace weft::detail::host {

template <class Index>
class ColumnTable {
 public:
  /// Empties the table, and makes room for that many columns.
  void reset(std::int64_t most) {
    for (std::size_t k = 0; k < count_; ++k) keys_[used_[k]] = -1;
    count_ = 0;
    // A small table is sparse, since it costs nothing to be so and a collision costs a mispredicted branch.
    const std::size_t size = std::bit_ceil(static_cast<std::size_t>(std::max(2 * most, std::min(8 * most, roomy)))) * 2;
    if (size > keys_.size()) {
      keys_.resize(size, -1);
      used_.resize(size / 2);
    }
    mask_ = size - 1;
    shift_ = std::countl_zero(std::uint64_t{mask_});
  }

  WEFT_INLINE std::size_t slot_of(Index column) {
    std::size_t slot = static_cast<std::uint64_t>(column) * 0x9e3779b97f4a7c15 >> shift_;
    for (; keys_[slot] != column; slot = (slot + 1) & mask_) {
      if (keys_[slot] >= 0) continue;
      keys_[slot] = column;
      used_[count_++] = slot;
      break;
    }
    return slot;
  }

  std::size_t slots() const { return keys_.size(); }
  std::int64_t count() const { return static_cast<std::int64_t>(count_); }

  void write_sorted(Index* columns) const {
    for (std::size_t k = 0; k < count_; ++k) columns[k] = keys_[used_[k]];
    std::sort(columns, columns + count_);
  }

 private:
  static constexpr std::int64_t roomy = 1024;

  std::vector<Index> keys_;
  std::vector<std::size_t> used_;
  std::size_t count_ = 0, mask_ = 0;
  int shift_ = 0;
};

template <class Threads, class Index>
void count_product_rows(const RowIndices<Index> left, const RowIndices<Index> right, std::int64_t* counts) {
  for_each_range<Threads>(left.rows, left.rows + 8 * left.entries, [&](int, std::int64_t row, std::int64_t last) {
    ColumnTable<Index> table;
    for (; row < last; ++row) {
      const std::int64_t begin = left.begin(row), end = left.end(row);
      counts[row] = 0;
      for (std::int64_t k = begin; k < end; ++k) counts[row] += right.length(left.columns[k]);
      if (end - begin <= 1) continue;
      table.reset(std::min(counts[row], right.cols));
      for (std::int64_t k = begin; k < end; ++k) {
        const Index* const stop = right.columns + right.end(left.columns[k]);
        for (const Index* column = right.columns + right.begin(left.columns[k]); column < stop; ++column) {
          table.slot_of(*column);
        }
      }
      counts[row] = table.count();
    }
  });
}

template <class Threads, class T, class Index>
void multiply_matrices(const MatrixProduct<T, Index>& operands) {
  const std::int64_t work = operands.left.rows + 8 * operands.left.entries;
  for_each_range<Threads>(operands.left.rows, work, [&](int, std::int64_t row, std::int64_t last) {
    const auto [left, right, result, left_values, right_values, unwritten_columns, values] = operands;
    struct Sum {
      T value{};
    };
    ColumnTable<Index> table;
    std::vector<Sum> sums;  // by slot, and zero between rows
    for (; row < last; ++row) {
      table.reset(result.length(row));
      if (sums.size() < table.slots()) sums.resize(table.slots());
      for (std::int64_t k = left.begin(row), end = left.end(row); k < end; ++k) {
        const T factor = left_values[k];
        for (std::int64_t l = right.begin(left.columns[k]), stop = right.end(left.columns[k]); l < stop; ++l) {
          add_to(sums[table.slot_of(right.columns[l])].value, entry_product<T>(factor, right_values[l]));
        }
      }
      if (unwritten_columns != nullptr) table.write_sorted(unwritten_columns + result.begin(row));
      for (std::int64_t k = result.begin(row), end = result.end(row); k < end; ++k) {
        values[k] = std::exchange(sums[table.slot_of(result.columns[k])].value, T{});
      }
    }
  });
}

}  // namespace weft::detail::host
