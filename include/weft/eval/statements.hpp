#pragma once

#include <cstddef>
#include <memory>
#include <type_traits>
#include <utility>

#include "weft/backend/serial/serial.hpp"
#include "weft/eval/alignment.hpp"
#include "weft/eval/lower.hpp"
#include "weft/eval/routine.hpp"
#include "weft/expr/statement.hpp"

/// From statements to one sequence of steps.
namespace weft::detail {

/// The backend of an evaluation. One that no operand places, such as `sum(iota(n))`, runs on the calling thread.
template <class... Es>
using backend_for = typename Consensus<typename Placement<Es...>::backend, Serial>::type;

template <class... Es>
inline constexpr bool is_spread = Spread<typename Placement<Es...>::distribution>;

template <class Held, class B>
void join_ranks([[maybe_unused]] const Held& held, [[maybe_unused]] Evaluation<B>& evaluation) {
  if constexpr (requires { Held::is_sparse; }) {
    // Making its spaces would be a measurable part of a small product.
    if (const Halo* const halo = Access::halo(held).get()) {
      evaluation.join((halo->frame.range ? halo->frame.range : halo->frame.domain).get());
    }
  } else if constexpr (!Expression<Held>) {
    evaluation.join(partition_of(held.range()));
    evaluation.join(partition_of(held.domain()));
  } else if constexpr (rank_of<Held> > 0) {
    evaluation.join(partition_of(held.space()));
  }
}

template <class Held, class B>
void offer_home([[maybe_unused]] const Held& held, [[maybe_unused]] Evaluation<B>& evaluation) {
  if constexpr (!Expression<Held>) {
    evaluation.offer(held.range().backend(), Pull::array);
  } else if constexpr (rank_of<Held> > 0) {
    evaluation.offer(held.space().backend(), held.size() > 0 ? Pull::array : Pull::empty_array);
  } else if (const B* const home = Access::home(held)) {
    evaluation.offer(*home, Pull::scalar);
  }
}

template <class Tree, class B>
void find_home([[maybe_unused]] const Tree& tree, [[maybe_unused]] Evaluation<B>& evaluation) {
  if constexpr (Engine<B>::is_device || is_spread<Tree>) {
    for_each_leaf(tree, [&]([[maybe_unused]] const auto& leaf) {
      if constexpr (requires { leaf.get(); }) {
        if constexpr (Engine<B>::is_device) offer_home(leaf.get(), evaluation);
        if constexpr (is_spread<Tree>) join_ranks(leaf.get(), evaluation);
      }
    });
  }
}

template <class T, class Source, class B>
auto lower_scalar_assignment(T* result, const Source& source, Evaluation<B>& evaluation) {
  if constexpr (requires { lower_reduction(result, source, evaluation); }) {
    return lower_reduction(result, source, evaluation);
  } else {
    const auto value = lower(source, Context<B>{evaluation});
    return value.steps + tuple_of(ScalarStep<T, decltype(value.term)>{value.term, result});
  }
}

template <class Target>
void end_adoption(const Adoption& adoption, bool is_committed) {
  using Space = typename Target::space_type;
  const std::unique_ptr<Space> earlier(static_cast<Space*>(adoption.earlier_space));
  auto& array = *static_cast<Target*>(adoption.array);
  if (!is_committed) Access::reshape_uninitialised(array, earlier ? *earlier : Space({}, array.space().backend()));
}

/// That of a result's operands. If they have none, the one that the empty target was given, or else the default map on
/// the ranks of the evaluation.
template <class D, class B>
D distribution_to_adopt(const D& own, [[maybe_unused]] const Partition* natural,
                        [[maybe_unused]] const Evaluation<B>& evaluation) {
  if constexpr (Spread<D>) {
    if (natural != nullptr) return distribution_with<D>(*natural);
    if (Ranks::team(own) == nullptr && evaluation.team() != nullptr) {
      return Ranks::make<D>(std::make_shared<const Placing>(Placing{evaluation.shared_team(), {}}), nullptr);
    }
  }
  return own;
}

/// Where a result with these extents goes. An empty array adopts them, and is empty again if the evaluation fails.
template <class Target, int Rank, class B>
WEFT_NOINLINE Destination destination_in(const Target& target, const Extents<Rank>& extents,
                                         [[maybe_unused]] const Partition* natural, Evaluation<B>& evaluation) {
  if constexpr (Target::role == Role::container) {
    if (target.size() == 0 && target.space().extents() != extents) {
      using Space = typename Target::space_type;
      // Trees hold all operands as constant, but `into` has checked that this one is not.
      auto& array = const_cast<Target&>(target);
      const Space adopted(extents, evaluation.backend(),
                          distribution_to_adopt(target.space().distribution(), natural, evaluation));
      evaluation.join(partition_of(adopted));
      const bool is_default = target.space().extents() == Extents<Rank>{} && team_of(target.space()) == nullptr;
      auto earlier = is_default ? nullptr : std::make_unique<Space>(target.space());
      evaluation.unless_committed({end_adoption<Target>, &array, nullptr}).earlier_space = earlier.release();
      Access::reshape_uninitialised(array, adopted);
    }
  }
  if (target.space().extents() != extents) fail_shapes("an assignment", target.space().extents(), extents);
  if (target.size() > 0) evaluation.use(target.space().backend());
  return {const_cast<storage_t<precision_of<Target>>*>(Access::data(target)), Access::stride(target),
          partition_of(target.space())};
}

template <class Target, class Source, class B>
auto lower_statement(const Statement<Target, Source>& statement, Evaluation<B>& evaluation) {
  using S = storage_t<precision_of<Target>>;
  const auto& target = at<0>(statement.args).get();
  const Source& source = at<1>(statement.args);
  if constexpr (rank_of<Target> == 0) {
    return lower_scalar_assignment(Access::cell(target, evaluation), source, evaluation);
  } else if constexpr (requires { lower_call(std::type_identity<S>{}, source, evaluation); }) {
    auto call = lower_call(std::type_identity<S>{}, source, evaluation);
    const Partition* const natural = target.size() == 0 ? range_of(call.term, evaluation) : nullptr;
    aim(call.term, destination_in(target, with_rank<rank_of<Target>>(call.extents), natural, evaluation), evaluation);
    return call.steps + tuple_of(call.term);
  } else {
    const auto value = lower(source, Context<B>{evaluation});
    Extents<rank_of<Target>> extents = target.space().extents();
    if constexpr (rank_of<Source> > 0) extents = with_rank<rank_of<Target>>(value.extents);
    const Partition* natural = nullptr;
    if constexpr (is_spread<Target>) natural = target.size() == 0 ? natural_partition(value.term) : nullptr;
    const Destination destination = destination_in(target, extents, natural, evaluation);
    return value.steps + tuple_of(StoreStep<S, decltype(value.term)>{value.term, extents.size(), destination});
  }
}

template <class B>
Tuple<> lower_statement(const NoStatement&, Evaluation<B>&) {
  return {};
}

template <std::size_t... I, class... Sequences>
WEFT_INLINE auto concatenated([[maybe_unused]] const IndexedTuple<std::index_sequence<I...>, Sequences...>& sequences) {
  return (Tuple<>{} + ... + at<I>(sequences));
}

template <class B, class... Statements>
auto lower_statements([[maybe_unused]] Evaluation<B>& evaluation, const Statements&... statements) {
  (find_home(statements, evaluation), ...);
  // Braces run from left to right: a statement may read an array that an earlier one gave its shape.
  return concatenated(
      Tuple<decltype(lower_statement(statements, evaluation))...>{{lower_statement(statements, evaluation)}...});
}

}  // namespace weft::detail
