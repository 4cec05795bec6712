#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <new>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>

#include "weft/dense/assembler.hpp"
#include "weft/sparse/pattern.hpp"
#include "weft/sparse/triplets.hpp"

namespace weft {

template <detail::SparseMatrix M>
class Assembler<M> {
  using D = typename M::distribution_type;
  using Index = typename M::index_type;
  using Global = std::conditional_t<detail::Spread<D>, std::int64_t, Index>;
  using Value = detail::host_t<detail::compute_t<typename M::precision_type>>;

 public:
  Assembler(std::int64_t rows, std::int64_t cols, const typename M::backend_type& backend = {},
            const D& distribution = {})
      : added_{rows, cols, {}, {}, {}}, backend_(backend), frame_(rows, cols, distribution) {
    detail::check_frame<Index>(frame_);
  }

  /// The rows that this rank will own. With `Map::balanced`, which cuts them only in `finish`, an even share.
  IndexRange my_rows() const { return frame_.my_rows(); }

  /// Adds to the entry in row `i`, of any rank, and column `j`. `finish` reports a position outside the matrix.
  template <detail::Integer I, detail::Integer J>
  void add(I i, J j, const Value& value) {
    if (!detail::is_within(i, added_.rows) || !detail::is_within(j, added_.cols)) {
      return note([&] { detail::fail_position(i, j, added_.rows, added_.cols); });
    }
    const std::size_t k = added_.v.size();
    if (k < added_.i.size()) {
      if (added_.i[k] == static_cast<Global>(i) && added_.j[k] == static_cast<Global>(j))
        return added_.v.push_back(value);
      drop_unused_positions();
    }
    has_new_positions_ = true;
    if (added_.v.size() == added_.v.capacity()) grow();
    added_.i.push_back(static_cast<Global>(i));
    added_.j.push_back(static_cast<Global>(j));
    added_.v.push_back(value);
  }

  /// Adds a row-major block of values, as of a finite element.
  template <detail::IntegerList I = std::initializer_list<std::int64_t>,
            detail::IntegerList J = std::initializer_list<std::int64_t>,
            detail::NumberList V = std::initializer_list<Value>>
  void add(const I& rows, const J& cols, const V& block) {
    if (std::size(rows) * std::size(cols) != std::size(block)) {
      return note([&] {
        detail::fail(
            {"a block of ", std::size(rows), " x ", std::size(cols), " positions has ", std::size(block), " values"});
      });
    }
    const auto* value = std::data(block);
    for (const auto i : std::span(std::data(rows), std::size(rows))) {
      for (const auto j : std::span(std::data(cols), std::size(cols))) add(i, j, static_cast<Value>(*value++));
    }
  }

  template <detail::IntegerList I = std::initializer_list<std::int64_t>,
            detail::NumberList V = std::initializer_list<Value>>
  void add(const I& indices, const V& block) {
    add(indices, indices, block);
  }

  /// The sum of all contributions. The assembler is then empty again, also if a position was outside the matrix; if
  /// memory runs out, it keeps them.
  [[nodiscard]] M finish() {
    report_problems();
    M matrix = summed();
    clear();
    return matrix;
  }

  /// The same into a matrix. The positions are remembered: if all ranks add them again in the same order, the next call
  /// only sums values, in place.
  void finish(M& matrix) try {
    report_problems();
    std::int64_t replans[] = {!pattern_ || has_new_positions_};
    if (detail::is_several(frame_.ranks())) frame_.team().max(replans);
    if (replans[0] != 0) {
      pattern_.reset();
      pattern_ = std::make_shared<const Pattern<M>>(detail::Access{}, frame_, added_.i, added_.j, backend_);
      has_new_positions_ = false;
    }
    pattern_->assemble(added_.v, matrix);
    added_.v.clear();
  } catch (const std::bad_alloc&) {
    detail::fail_heap_exhausted();
  }

 private:
  /// `add` does not communicate, so what it finds wrong is thrown later, on all ranks.
  WEFT_COLD void note(detail::FunctionRef<> refuse) try {
    if (!problem_) refuse();
  } catch (const Error& error) {
    problem_ = error;
  }

  void report_problems() try {
    drop_unused_positions();
    detail::on_all_ranks(frame_.ranks(), [&] {
      if (problem_) throw Error(*problem_);
    });
  } catch (const Error&) {
    clear();
    throw;
  }

  /// Those of the last `finish(matrix)` that have not been added again.
  void drop_unused_positions() {
    has_new_positions_ |= added_.i.size() != added_.v.size();
    added_.i.resize(added_.v.size());
    added_.j.resize(added_.v.size());
  }

  M summed() const {
    if constexpr (detail::Spread<D>) {
      return M(detail::Access{}, detail::share_of_entries<typename M::precision_type, Index>(
                                     backend_, frame_, std::ssize(added_.v), added_.i.data(), added_.j.data(),
                                     detail::kernel_pointer(added_.v.data())));
    } else {
      return from_triplets<M>(added_.rows, added_.cols, added_.i, added_.j, added_.v, backend_);
    }
  }

  void clear() {
    added_ = {added_.rows, added_.cols, {}, {}, {}};
    problem_.reset();
    pattern_.reset();
  }

  /// All three lists before any is appended to, so that they keep one length if memory runs out.
  WEFT_COLD void grow() try {
    const std::size_t capacity = 2 * added_.v.size() + 64;
    added_.i.reserve(capacity);
    added_.j.reserve(capacity);
    added_.v.reserve(capacity);
  } catch (const std::bad_alloc&) {
    detail::fail<OutOfMemory>({"out of host memory after ", added_.v.size(), " contributions to a matrix"});
  }

  Triplets<Value, Global> added_;
  std::optional<Error> problem_;  ///< the first
  typename M::backend_type backend_;
  detail::Frame frame_;
  std::shared_ptr<const Pattern<M>> pattern_;
  bool has_new_positions_ = false;
};

}  // namespace weft
