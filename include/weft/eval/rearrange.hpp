#pragma once

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <type_traits>
#include <utility>

#include "weft/eval/strided.hpp"
#include "weft/expr/axes.hpp"

/// `reshape`, `permute` and `broadcast` are pushed down to the leaves of their operand.
namespace weft::detail {

template <class Term, class F>
auto map_leaves(const Term& term, const F& f);

template <class Op, std::size_t... I, class... Args, class F>
auto map_leaves(const Op& op, const IndexedTuple<std::index_sequence<I...>, Args...>& args, const F& f) {
  return Apply<Op, decltype(map_leaves(at<I>(args), f))...>{op, {{map_leaves(at<I>(args), f)}...}};
}

/// The term with `f(leaf)` for each leaf that depends on the entry.
template <class Term, class F>
auto map_leaves(const Term& term, [[maybe_unused]] const F& f) {
  if constexpr (Branch<Term>) {
    return map_leaves(term.op, term.args, f);
  } else if constexpr (Supplies<Term>) {
    return f(term);
  } else {
    return term;
  }
}

/// Whether strides can say how the entries of a term lie along its axes.
template <class Term>
inline constexpr bool has_strides = !ProductTerm<Term>;
template <class T, class S, int Rank>
inline constexpr bool has_strides<StridedLoad<T, S, Rank, true>> = false;
template <class F, class... Args>
inline constexpr bool has_strides<Apply<F, Args...>> = (has_strides<Args> && ...);

template <class Term>
inline constexpr bool can_reshape = !ProductTerm<Term>;
template <int Rank>
inline constexpr bool can_reshape<GridPosition<Rank>> = false;
template <class F, class... Args>
inline constexpr bool can_reshape<Apply<F, Args...>> = (can_reshape<Args> && ...);

/// The leaf that reads what `Leaf` does, along `Rank` axes.
template <class Leaf, int Rank, bool IsReshaped = false>
using strided_like = StridedLoad<typename Leaf::type, std::remove_cvref_t<decltype(*Leaf::data)>, Rank, IsReshaped>;

template <class Leaf>
inline constexpr int rank_of_leaf = 2;
template <class T, class S, int Rank, bool IsReshaped>
inline constexpr int rank_of_leaf<StridedLoad<T, S, Rank, IsReshaped>> = Rank;

template <int Rank, class Leaf>
GridPosition<Rank> positions_along([[maybe_unused]] const Leaf& leaf, AxisSources sources, Shape from, Shape to) {
  GridPosition<Rank> position{};
  position.order = static_cast<int>(to.size());
  for (std::size_t a = 0; a < to.size(); ++a) {
    position.axes[a] = {{}, to[a], 0};
    if (sources[a] < 0 || from[static_cast<std::size_t>(sources[a])] != to[a]) continue;
    if constexpr (std::is_same_v<Leaf, Position>) {
      position.axes[a].pitch = 1;
    } else {
      position.axes[a].pitch = leaf.axes[sources[a]].pitch;
    }
  }
  return position;
}

/// See `with_axes` of a lattice.
template <class Steps, class Term, int From, int Rank, class B>
auto with_axes(const Lowered<Steps, Term, From>& operand, AxisSources sources, const Extents<Rank>& extents,
               Evaluation<B>& evaluation) {
  const auto x = stored_if<!has_strides<Term>>(operand, evaluation);
  const auto rearranged = [&]<class Leaf>(const Leaf& leaf) {
    if constexpr (Leaf::usage.positions > 0) {
      return positions_along<Rank>(leaf, sources, x.extents, extents);
    } else {
      const Lattice lattice = with_axes(lattice_of(leaf, x.extents), sources, x.extents, extents);
      return leaf_on<strided_like<Leaf, Rank>>(evaluation, lattice, extents);
    }
  };
  return lowered(x.steps, map_leaves(x.term, rearranged), extents);
}

/// A formula that was lowered as it stands, in a context that may be transposed.
template <class Steps, class Term, int Rank, class B, bool Transposed>
auto oriented(const Lowered<Steps, Term, Rank>& x, [[maybe_unused]] Context<B, Transposed> context) {
  if constexpr (Transposed) {
    const int swapped[] = {1, 0};
    return with_axes(x, swapped, oriented<true>(x.extents), context.evaluation);
  } else {
    return x;
  }
}

/// `into_temporary` for the node `E`. If nothing places it, each rank may hold all of it, which a `Load` cannot say.
template <class E, class Call, class B, bool Transposed>
auto as_operand(const Call& call, Context<B, Transposed> context) {
  auto x = into_temporary<compute_of<E>>(call, context);
  if constexpr (std::is_void_v<typename traits_of<E>::distribution>) {
    int same[room_for<rank_of<E>>];
    std::iota(std::begin(same), std::end(same), 0);
    return with_axes(x, {same, static_cast<std::size_t>(x.extents.order())}, x.extents, context.evaluation);
  } else {
    return x;
  }
}

template <int Rank, class E, class B, bool Transposed>
auto lower(const Node<Permutation<Rank>, E>& node, Context<B, Transposed> context) {
  const auto x = lower(at<0>(node.args), Context<B>{context.evaluation});
  const int order = node.op.order;
  if (order != x.extents.order()) fail({"permute lists ", order, " axes, but the shape is ", shape_text(x.extents)});
  const auto extents = extents_from<Rank>(order, [&](int a) { return x.extents[node.op.axes[a]]; });
  return oriented(with_axes(x, {node.op.axes, static_cast<std::size_t>(order)}, extents, context.evaluation), context);
}

inline void find_broadcast_axes(Shape from, Shape to, int* sources) {
  const std::int64_t added = std::ssize(to) - std::ssize(from);
  for (std::int64_t a = 0; a < std::ssize(to); ++a) {
    sources[a] = a < added ? -1 : static_cast<int>(a - added);
    if (added < 0 || (a >= added && from.data()[a - added] != 1 && from.data()[a - added] != to.data()[a])) {
      fail({"the shape ", shape_text(from), " cannot be broadcast to ", shape_text(to)});
    }
  }
}

template <int Rank, class E, class B, bool Transposed>
auto lower(const Node<Broadcasting<Rank>, E>& node, Context<B, Transposed> context) {
  const auto x = lower(at<0>(node.args), Context<B>{context.evaluation});
  const Extents<Rank>& extents = node.op.extents;
  int sources[room_for<Rank>];
  find_broadcast_axes(x.extents, extents, sources);
  return oriented(with_axes(x, {sources, static_cast<std::size_t>(extents.order())}, extents, context.evaluation),
                  context);
}

/// Whether all entries of a leaf are one stride apart, so that they have strides in any shape.
template <class Leaf>
inline constexpr bool has_one_stride = is_load<Leaf>;
template <class T, class S>
inline constexpr bool has_one_stride<StridedLoad<T, S, 1>> = true;

/// Only a view of one axis may have a stride, which others who read a `Load` do not expect of several.
template <class E>
inline constexpr bool has_no_stride = rank_of<E> > 1;
template <class C, class Handle>
inline constexpr bool has_no_stride<Leaf<C, Handle>> = rank_of<C> > 1 || C::role == Role::container;

template <int Rank, class E, class B, bool Transposed>
auto lower(const Node<Reshaping<Rank>, E>& node, Context<B, Transposed> context) {
  Evaluation<B>& evaluation = context.evaluation;
  const Extents<Rank>& extents = node.op.extents;
  const auto operand = lower(at<0>(node.args), Context<B>{evaluation});
  if (operand.extents.size() != extents.size()) fail_shapes("reshape", operand.extents, extents);
  const auto x = stored_if<!can_reshape<decltype(operand.term)>>(operand, evaluation);

  const auto rearranged = [&]<class Term>([[maybe_unused]] const Term& leaf) {
    if constexpr (Term::usage.positions > 0) {
      return RowMajorPosition<Rank>::of(extents);
    } else if constexpr (is_load<Term> && !may_spread<E> && has_no_stride<E>) {
      return leaf;
    } else {
      using Result = std::conditional_t<has_one_stride<Term>, strided_like<Term, Rank>,
                                        strided_like<Term, rank_of_leaf<Term>, true>>;
      Lattice lattice = lattice_of(leaf, x.extents);
      if constexpr (has_one_stride<Term>) {
        if (!lattice.owners)
          lattice = Lattice({lattice.data, lattice.strides[lattice.order - 1]}, lattice.width, extents);
      }
      if constexpr (may_spread<E>) {
        if (lattice.owners) lattice = with_shape(evaluation, lattice, x.extents, extents, extents.size());
      }
      return leaf_on<Result>(evaluation, lattice, extents);
    }
  };
  return oriented(lowered(x.steps, map_leaves(x.term, rearranged), extents), context);
}

}  // namespace weft::detail
