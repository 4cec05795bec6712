#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <utility>

#include "weft/dense/own_entries.hpp"
#include "weft/dist/delivery.hpp"

namespace weft {
namespace detail {

/// Global indices: a list in host memory that is the same on every rank, or a vector or formula of integers.
template <class L>
concept GlobalIndices = IntegerList<L> || (ArrayExpression<L> && (rank_of<L> == 1) && Integer<compute_of<L>>);

template <GlobalIndices L>
std::int64_t count_of(const L& indices) {
  if constexpr (Expression<L>) {
    return extents_of(operand(indices))[0];
  } else {
    return std::ssize(indices);
  }
}

/// The indices as a vector in a space of their length, whose parts are consecutive. Each must be below `extent`.
template <class B, class D, GlobalIndices L>
Vector<std::int64_t, B, D> checked_indices(const Space<1, B, D>& space, const L& indices, std::int64_t extent) {
  Vector<std::int64_t, B, D> list;
  if constexpr (Expression<L>) {
    list = {Access{}, space};
    list = cast<std::int64_t>(indices);
  } else {
    list = {space, indices};
  }
  set_up(space, [&] {
    const IndexRange own = space.owned();
    if (own.size() == 0) return;
    check_indices(space.backend(), "indices", first_own(list), own.size(), extent, space.global_index(own.first));
  });
  return list;
}

/// Entry k of the rows that a list names from `first_row` on.
template <class S>
struct ListedEntry {
  const S* entries;
  const std::int64_t* rows;
  std::int64_t first_row, width;

  WEFT_FN S operator()(std::int64_t k) const {
    return width == 1 ? entries[rows[k] - first_row] : entries[(rows[k / width] - first_row) * width + k % width];
  }
};

/// Writes the listed rows of an array whose rows are whole, and owned as `owners` says. Collective.
template <class S, class B, class D>
void take_rows(const Space<1, B, D>& owners, const S* own, std::int64_t width, const std::int64_t* rows,
               std::int64_t count, S* result) {
  const B& backend = owners.backend();
  Buffer<S> answers;
  Buffer<std::int64_t> places;
  if constexpr (Spread<D>) {
    if (Team* const team = team_of(owners); is_several(team)) {
      const Delivery delivery(backend, *team, partition_of(owners), rows, count);
      const Buffer<std::int64_t> asked = delivery.deliver("request for entries", rows);
      on_all_ranks(team, [&] {
        const std::int64_t first_row = delivery.arriving() > 0 ? owners.global_index(0) : 0;
        answers =
            tabulated<S>(backend, delivery.arriving() * width, 4, ListedEntry<S>{own, asked.data(), first_row, width});
        rows = (places = delivery.places_of_answers()).data();
      });
      own = (answers = delivery.traffic().reversed().carry(backend, "entries", answers.data(), width)).data();
    }
  }
  Engine<B>::for_each(backend, count * width, 4, WriteItem<S, ListedEntry<S>>{result, {own, rows, 0, width}});
}

}  // namespace detail

/// The listed entries of a vector, or rows of a matrix, in that order and cut evenly over the same ranks.
template <detail::ArrayExpression E, detail::GlobalIndices L = std::initializer_list<std::int64_t>>
[[nodiscard]] detail::array_for<E> take(E&& e, const L& indices) {
  using Result = detail::array_for<E>;
  static_assert(Result::rank <= 2, "weft: take() needs a vector or a matrix");
  if constexpr (!detail::Dense<E>) {
    return take(Result(std::forward<E>(e)), indices);
  } else {
    using B = typename Result::backend_type;
    using D = typename Result::distribution_type;
    const D evenly = e.space().distribution().with(Map());
    const Space<1, B, D> from(e.rows(), e.space().backend(), evenly);
    const auto to = detail::agreed_space(from.backend(), evenly, detail::count_of(indices));
    const auto shaped = [&](const Space<1, B, D>& rows) {
      if constexpr (Result::rank == 1) {
        return rows;
      } else {
        return detail::with_columns(rows, e.cols());
      }
    };
    const auto list = detail::checked_indices(to, indices, e.rows());
    detail::Evaluation<B> evaluation;
    evaluation.offer(from.backend(), detail::Pull::array);
    const detail::OwnEntries<detail::precision_of<E>, Result::rank, B, D> source(evaluation, shaped(from),
                                                                                 detail::operand(e));
    Result result(detail::Access{}, shaped(to));
    detail::take_rows(from, source.data(), e.cols(), detail::first_own(list), to.owned().size(),
                      detail::first_own(result));
    return result;
  }
}

}  // namespace weft
