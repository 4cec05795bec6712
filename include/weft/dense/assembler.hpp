#pragma once

#include <cstdint>
#include <new>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "weft/dense/contributions.hpp"

namespace weft {

/// Collects contributions to the entries of an array or a sparse matrix, in any order and from any rank. One thread at
/// a time may use it.
template <class M>
class Assembler;

template <class P, int Rank, class B, class D>
class Assembler<Array<P, Rank, B, D>> {
  static_assert(Rank <= 2, "weft: an Assembler makes a vector or a matrix");
  using Result = Array<P, Rank, B, D>;
  using Sum = detail::compute_t<P>;
  using Value = detail::host_t<Sum>;

 public:
  explicit Assembler(const Space<Rank, B, D>& space) : space_(space) {}

  template <detail::Integer Size>
    requires(Rank == 1)
  explicit Assembler(Size size, const B& backend = {}, const D& distribution = {})
      : space_(detail::agreed_space(backend, distribution, size)) {}

  template <detail::Integer Rows, detail::Integer Cols>
    requires(Rank == 2)
  Assembler(Rows rows, Cols cols, const B& backend = {}, const D& distribution = {})
      : space_(detail::agreed_space(backend, distribution, rows, cols)) {}

  /// The rows that this rank will own, which must be consecutive. A row that several ranks share is the first one's.
  IndexRange my_rows() const {
    const IndexRange owned = space_.owned();
    const detail::Partition* const partition = detail::partition_of(space_);
    const bool is_first =
        partition == nullptr || (partition->is_first_copy() && (Rank == 1 || partition->share(1).part == 0));
    if (owned.size() == 0 || !is_first) return {0, 0};
    const IndexRange rows{space_.global_index(owned.first), space_.global_index(owned.last - 1) + 1};
    if (rows.size() != owned.size()) detail::fail({"this rank's rows are not consecutive; use space.global_index"});
    return rows;
  }

  /// Adds to an entry of any rank. `finish` reports a position outside the array.
  template <detail::Integer I>
    requires(Rank == 1)
  void add(I i, const Value& value) {
    if (is_within(i, 0)) return append(static_cast<std::int64_t>(i), value);
    note_outside({"(", i, ")"});
  }

  /// Adds `values[k]` to the entry `indices[k]`, for each k.
  template <detail::IntegerList I = std::initializer_list<std::int64_t>,
            detail::NumberList V = std::initializer_list<Value>>
    requires(Rank == 1)
  void add(const I& indices, const V& values) {
    if (std::size(indices) != std::size(values)) {
      if (!problem_)
        problem_ = detail::join({"a block of ", std::size(indices), " indices has ", std::size(values), " values"});
      return;
    }
    for (std::size_t k = 0; k < std::size(indices); ++k)
      add(std::data(indices)[k], static_cast<Value>(std::data(values)[k]));
  }

  template <detail::Integer I, detail::Integer J>
    requires(Rank == 2)
  void add(I i, J j, const Value& value) {
    if (is_within(i, 0) && is_within(j, 1)) {
      return append(static_cast<std::int64_t>(i) * space_.extents()[1] + static_cast<std::int64_t>(j), value);
    }
    note_outside({"(", i, ", ", j, ")"});
  }

  /// The sum of all contributions, and zero where there is none. The assembler is then empty again, also if a position
  /// was outside the array; if memory runs out, it keeps them.
  [[nodiscard]] Result finish() {
    try {
      detail::on_all_ranks(detail::team_of(space_), [&] {
        if (problem_) detail::fail({*problem_});
      });
    } catch (const Error&) {
      *this = Assembler(space_);
      throw;
    }
    Result result = detail::summed_contributions<Result>(
        space_, std::ssize(values_), positions_.data(), detail::kernel_pointer(values_.data()),
        [](Sum& sum, const Sum& value, std::int64_t) { detail::add_to(sum, value); });
    *this = Assembler(space_);
    return result;
  }

 private:
  template <class I>
  bool is_within(I index, int axis) const {
    return detail::is_within(index, space_.extents()[axis]);
  }

  WEFT_COLD void note_outside(std::initializer_list<detail::Piece> position) {
    if (problem_) return;
    problem_ = detail::join({"the entry ", detail::join(position), " is not within the shape ",
                             detail::shape_text(space_.extents()), "; indices count from 0"});
  }

  void append(std::int64_t position, const Value& value) try {
    positions_.push_back(position);
    values_.push_back(value);
  } catch (const std::bad_alloc&) {
    positions_.resize(values_.size());
    detail::fail<OutOfMemory>({"out of host memory after ", values_.size(), " contributions to an array"});
  }

  Space<Rank, B, D> space_;
  std::vector<std::int64_t> positions_;
  std::vector<Value> values_;
  std::optional<std::string> problem_;  ///< the first
};

}  // namespace weft
