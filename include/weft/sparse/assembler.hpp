#pragma once

#include <cstdint>
#include <new>
#include <optional>
#include <ranges>
#include <utility>

#include "weft/sparse/triplets.hpp"

namespace weft {

/// The rows from `first` up to but not including `last`.
struct RowRange {
  std::int64_t first, last;

  auto begin() const { return std::views::iota(first, last).begin(); }
  auto end() const { return std::views::iota(first, last).end(); }
  std::int64_t size() const { return last - first; }
};

/// Collects contributions to the entries of a sparse matrix, in any order. One thread at a time may use it.
template <detail::SparseMatrix M>
class Assembler {
  using Index = typename M::index_type;
  using Value = detail::host_t<detail::compute_t<typename M::precision_type>>;

 public:
  Assembler(std::int64_t rows, std::int64_t cols, const typename M::backend_type& backend = {},
            const typename M::distribution_type& distribution = {})
      : added_{rows, cols, {}, {}, {}}, backend_(backend), distribution_(distribution) {
    detail::check_sparse_shape<Index>(rows, cols);
  }

  /// The rows that this rank will own.
  RowRange my_rows() const { return {0, added_.rows}; }

  /// Adds to the entry in row `i` and column `j`. `finish` reports a position outside the matrix.
  template <detail::Integer I, detail::Integer J>
  void add(I i, J j, const Value& value) {
    if (!detail::is_within(i, added_.rows) || !detail::is_within(j, added_.cols)) {
      if (!outside_) outside_.emplace(i, j);
      return;
    }
    if (added_.v.size() == added_.v.capacity()) grow();
    added_.i.push_back(static_cast<Index>(i));
    added_.j.push_back(static_cast<Index>(j));
    added_.v.push_back(value);
  }

  /// The sum of all contributions. The assembler is then empty again, also if a position was outside the matrix; if
  /// memory runs out, it keeps them.
  [[nodiscard]] M finish() {
    if (const auto outside = std::exchange(outside_, {})) {
      clear();
      detail::fail_position(outside->first, outside->second, added_.rows, added_.cols);
    }
    M matrix = from_triplets<M>(added_.rows, added_.cols, added_.i, added_.j, added_.v, backend_, distribution_);
    clear();
    return matrix;
  }

 private:
  void clear() { added_ = {added_.rows, added_.cols, {}, {}, {}}; }

  /// All three lists before any is appended to, so that they keep one length if memory runs out.
  WEFT_COLD void grow() try {
    const std::size_t capacity = 2 * added_.v.size() + 64;
    added_.i.reserve(capacity);
    added_.j.reserve(capacity);
    added_.v.reserve(capacity);
  } catch (const std::bad_alloc&) {
    detail::fail<OutOfMemory>({"out of host memory after ", added_.v.size(), " contributions to a matrix"});
  }

  Triplets<Value, Index> added_;
  std::optional<std::pair<detail::Piece, detail::Piece>> outside_;
  typename M::backend_type backend_;
  typename M::distribution_type distribution_;
};

}  // namespace weft
