#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "weft/dist/space.hpp"
#include "weft/eval/evaluation.hpp"
#include "weft/expr/generators.hpp"
#include "weft/expr/reductions.hpp"
#include "weft/plan/steps.hpp"

/// From the trees that users build to terms and steps. Shapes are checked here, before anything runs. The layers that
/// define more nodes add overloads of `lower`, which argument-dependent lookup finds through `Context`.
namespace weft::detail {

/// The door to the memory of containers, and the tag of their constructors that are not public.
struct Access {
  template <class C, class B>
  static auto* cell(const C& scalar, Evaluation<B>& evaluation) {
    return scalar.cell(evaluation);
  }
  template <class C>
  static auto home(const C& scalar) {
    return scalar.home();
  }
  template <class C>
  static auto* data(const C& dense) {
    return kernel_pointer(dense.data());
  }
  template <class C>
  static std::int64_t stride(const C& dense) {
    return dense.stride();
  }
  template <class C, class Space>
  static void reshape_uninitialised(C& array, const Space& space) {
    array.reshape_uninitialised(space);
  }
  template <class C>
  static const auto& halo(const C& sparse) {
    return sparse.halo_;
  }

  template <class C>
  static const auto& storage(const C& sparse) {
    return sparse.storage();
  }
  /// Not of a matrix that was never given a shape.
  template <class C>
  static auto& storage_to_change(C& sparse) {
    return *sparse.storage_;
  }
};

/// Transpositions are pushed down to the leaves.
template <class B, bool Transposed = false>
struct Context {
  Evaluation<B>& evaluation;
};

/// `term` gives the entries of an expression once `steps` have run.
template <class Steps, class Term, int Rank>
struct Lowered {
  Steps steps;
  Term term;
  Extents<Rank> extents;
};

template <class Steps, class Term, int Rank = 0>
WEFT_INLINE Lowered<Steps, Term, Rank> lowered(const Steps& steps, const Term& term,
                                               const Extents<Rank>& extents = {}) {
  return {steps, term, extents};
}

template <bool Transposed, int Rank>
Extents<Rank> oriented(const Extents<Rank>& extents) {
  if constexpr (Transposed) {
    return {extents[1], extents[0]};
  } else {
    return extents;
  }
}

template <class T, class B, bool Transposed>
WEFT_INLINE auto lower(const Literal<T>& literal, Context<B, Transposed>) {
  return lowered(Tuple<>{}, Constant<T>{literal.value});
}

template <int Rank, class B, bool Transposed>
auto lower(const Fill<Extents<Rank>>& fill, Context<B, Transposed>) {
  return lowered(Tuple<>{}, Constant<double>{fill.value}, oriented<Transposed>(fill.extents));
}

template <int Rank, class B, bool Transposed>
auto lower(const Iota<Extents<Rank>>& iota, Context<B, Transposed>) {
  if constexpr (Rank == 1) {
    return lowered(Tuple<>{}, Position{}, iota.extents);
  } else {
    std::conditional_t<Transposed, GridPosition<Rank>, RowMajorPosition<Rank>> position =
        RowMajorPosition<Rank>::of(iota.extents);
    if constexpr (Transposed) std::swap(position.axes[0], position.axes[1]);
    return lowered(Tuple<>{}, position, oriented<Transposed>(iota.extents));
  }
}

template <Expression C, class Handle, class B, bool Transposed>
auto lower(const Leaf<C, Handle>& leaf, Context<B, Transposed> context) {
  using T = compute_of<C>;
  const C& held = leaf.get();
  if constexpr (rank_of<C> == 0) {
    return lowered(Tuple<>{}, ScalarLoad<T>{Access::cell(held, context.evaluation)});
  } else {
    using S = storage_t<precision_of<C>>;
    const auto& extents = held.space().extents();
    const Partition* const partition = partition_of(held.space());
    if (held.size() > 0) context.evaluation.use(held.space().backend());
    if constexpr (Transposed) {
      return lowered(Tuple<>{}, TransposedLoad<T, S>{Access::data(held), extents[0], extents[1], partition},
                     oriented<true>(extents));
    } else {
      return lowered(Tuple<>{}, Load<T, S>{Access::data(held), Access::stride(held), partition}, extents);
    }
  }
}

template <class E, class B, bool Transposed>
auto lower(const Node<Transposition, E>& node, Context<B, Transposed> context) {
  return lower(at<0>(node.args), Context<B, !Transposed>{context.evaluation});
}

template <class F>
constexpr const char* name_of() {
  if constexpr (requires { static_cast<const char* const*>(&F::name); }) {
    return F::name;
  } else {
    return "elementwise";
  }
}

/// The extents that the array operands of an entry-wise function share.
template <int Rank>
struct CommonExtents {
  const char* operation;
  const Extents<Rank>* first = nullptr;

  template <int OtherRank>
  void join([[maybe_unused]] const Extents<OtherRank>& other) {
    if constexpr (OtherRank == Rank) {
      if (first != nullptr && *first != other) fail_shapes(operation, *first, other);
      if (first == nullptr) first = &other;
    }
  }
};

/// A tensor may meet arrays of any rank.
template <>
struct CommonExtents<dynamic> {
  const char* operation;
  const Extents<dynamic>* first = nullptr;
  Extents<dynamic> kept{};

  template <int OtherRank>
  void join([[maybe_unused]] const Extents<OtherRank>& other) {
    if constexpr (OtherRank > 0) {
      if (first != nullptr && kept != Extents<dynamic>(other)) fail_shapes(operation, kept, other);
      first = &(kept = other);
    }
  }
};

template <int Rank, class F, class... Args>
WEFT_INLINE auto apply_lowered(const F& function, const Args&... args) {
  CommonExtents<Rank> common{name_of<F>()};
  (common.join(args.extents), ...);
  return lowered((args.steps + ...), Apply<F, decltype(args.term)...>{function, {{args.term}...}}, *common.first);
}

template <int Rank, class F, std::size_t... I, class... Args, class B, bool Transposed>
WEFT_INLINE auto lower_entrywise(const EntryWise<F>& op, const IndexedTuple<std::index_sequence<I...>, Args...>& args,
                                 Context<B, Transposed> context) {
  return apply_lowered<Rank>(op.function, lower(at<I>(args), context)...);
}

template <class Op, class... Args, class B, bool Transposed>
  requires requires(Op op) { op.function; }
auto lower(const Node<Op, Args...>& node, Context<B, Transposed> context) {
  return lower_entrywise<rank_of<Node<Op, Args...>>>(node.op, node.args, context);
}

template <class Fold, class E, class B>
auto lower_reduction(compute_of<E>* result, const Node<Reduction<Fold>, E>& node, Evaluation<B>& evaluation) {
  const auto arg = lower(at<0>(node.args), Context<B>{evaluation});
  const std::int64_t length = arg.extents.size();
  if (!Fold::accepts_empty && length == 0) fail({Fold::name, " needs an array that is not empty"});
  return arg.steps + tuple_of(ReduceStep<Fold, decltype(arg.term)>{arg.term, length, result});
}

/// A reduction within a formula becomes a statement of its own.
template <class Fold, class E, class B, bool Transposed>
auto lower(const Node<Reduction<Fold>, E>& node, Context<B, Transposed> context) {
  auto* const result = context.evaluation.template hidden_scalar<compute_of<E>>();
  return lowered(lower_reduction(result, node, context.evaluation), ScalarLoad<compute_of<E>>{result});
}

/// The array in memory, as `S`, for a step that reads it out of order: in place if it is there, or else in a
/// temporary with the partition that the step wants.
template <class S, class Steps, class Term, int Rank, class B>
auto in_memory(const Lowered<Steps, Term, Rank>& x, [[maybe_unused]] const Partition* partition,
               [[maybe_unused]] Evaluation<B>& evaluation) {
  using T = typename Term::type;
  if constexpr (std::is_same_v<Term, Load<T, S>>) {
    return x;
  } else {
    S* const data = evaluation.template temporary<S>(partition != nullptr ? partition->held() : x.extents.size());
    return lowered(x.steps + tuple_of(StoreStep<S, Term>{x.term, x.extents.size(), {data, 1, partition}}),
                   Load<T, S>{data, 1, partition}, x.extents);
  }
}

}  // namespace weft::detail
