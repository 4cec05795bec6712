#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "weft/backend/arena.hpp"
#include "weft/backend/host/sweeps.hpp"
#include "weft/eval/rearrange.hpp"

/// A reduction along an axis is a routine that computes its operand as it goes.
namespace weft::detail {

/// Long axes are folded in pieces, and then the totals of those, so that rounding errors grow slowly.
template <class Fold, class B, class Term, class Output>
WEFT_NOINLINE void fold_axis(const B& backend, const Term& term, const FoldShape& shape, const Output& output,
                             Arena arena = {}) {
  using T = typename Term::type;
  if (shape.outer * shape.inner == 0) return;
  const std::int64_t pieces = SweepsOf<B>::template pieces_of<T>(shape);
  const Buffer<T> totals = arena.take<T>(backend, pieces > 1 ? shape.outer * pieces * shape.inner : 0);
  SweepsOf<B>::template fold_pieces<Fold>(backend, term, shape, pieces,
                                          pieces > 1 ? Output{totals.data(), nullptr} : output);
  if (pieces > 1)
    fold_axis<Fold>(backend, Load<T, T>{totals.data(), 1}, {shape.outer, pieces, shape.inner}, output, arena);
}

/// The most of an arena that `fold_axis` takes for up to so many entries. Pieces are at least 32 long.
inline double fold_workspace(double entries, std::int64_t width) {
  return entries / 30 * static_cast<double>(width) + 8 * Arena::alignment;
}

/// Who does what in a reduction along an axis. The partitions are null on one rank.
struct FoldLayout {
  FoldShape shape{1, 0, 1};  ///< of this rank's part of the operand
  const Partition* home;     ///< of the operand
  Partition::Pointer range;
  /// If the axis is cut, each part has its own totals. They are an array with a new first axis, which then moves.
  Partition::Pointer totals, gathered;

  WEFT_NOINLINE FoldLayout(Shape extents, std::size_t axis, const Partition* operand) : home(operand) {
    for (std::size_t a = 0; a < extents.size(); ++a) {
      const std::int64_t extent = home != nullptr ? home->share(a).owned : extents[a];
      (a < axis ? shape.outer : a > axis ? shape.inner : ++shape.length) *= extent;
    }
    if (home != nullptr) spread(extents, axis);
  }

 private:
  WEFT_COLD void spread(Shape extents, std::size_t axis) {
    const int parts = home->axis(axis).parts;
    Regrid by_part(*home);
    if (parts > 1) by_part.add(axis, Axis::even(parts, parts));
    std::vector<std::int64_t> others;
    for (std::size_t a = 0; a < extents.size(); ++a) {
      if (a == axis) continue;
      by_part.keep(a);
      others.push_back(extents[a]);
    }
    (parts > 1 ? totals : range) = by_part.finish();
    if (parts == 1) return;
    range = even_partition(home->placing()->team, others);
    Regrid together(*range);
    together.add_whole(parts);
    for (std::size_t a = 0; a < range->axes(); ++a) together.keep(a);
    gathered = together.finish();
  }
};

/// `range`, unless the ranks were not known when it was chosen: then each of them computes all of the result.
template <class B>
Partition::Pointer range_or_everywhere(const Workshop<B>& workshop, const Partition::Pointer& range,
                                       const WholeArray& result) {
  return !range && workshop.is_spread() && result.partition != nullptr ? result.partition->collected(-1) : range;
}

template <class Fold, class Finish, class S, class Term, bool MaySpread>
struct FoldRoutine {
  using T = typename Term::type;
  using Output = FoldOutput<T, Finish, S>;
  Term term;
  FoldLayout layout;

  template <class B>
  void operator()(Workshop<B>& workshop, const WholeArray& result) const {
    Term own = term;
    if constexpr (MaySpread) {
      if (layout.home != nullptr) align_term(workshop, own, *layout.home);
      if (layout.totals) return across_ranks(workshop, own, result);
    }
    finish(workshop, own, layout.shape, result);
  }

  template <class B>
  void across_ranks(Workshop<B>& workshop, const Term& own, const WholeArray& result) const {
    constexpr Width width = Width::of<T>();
    const FoldShape& shape = layout.shape;
    const Memory mine = workshop.temporary(layout.totals->owned(), width);
    const std::int64_t bytes = Reads(own, shape.outer * shape.length * shape.inner).bytes();
    workshop.pass(remark, layout.totals->owned(), bytes + layout.totals->owned() * width.bytes, [&] {
      fold_axis<Fold>(workshop.backend(), own, shape, Output{reinterpret_cast<T*>(mine.data), nullptr});
    });
    const Memory all = workshop.temporary(layout.gathered->owned(), width);
    workshop.move("moves the totals along an axis", mine, *layout.totals, all, *layout.gathered, width);
    finish(workshop, Load<T, T>{reinterpret_cast<const T*>(all.data), 1},
           {1, layout.gathered->axis(0).extent, layout.range->owned()}, result);
  }

  template <class B, class Own>
  void finish(Workshop<B>& workshop, const Own& own, const FoldShape& shape, const WholeArray& result) const {
    const std::int64_t count = shape.outer * shape.inner;
    const Reads reads(own, count * shape.length);
    const Partition::Pointer range = range_or_everywhere(workshop, layout.range, result);
    workshop.deliver(result, range.get(), reads.regions(), nullptr, [&](void* memory) {
      workshop.pass(remark, count, reads.bytes() + count * result.width.bytes,
                    [&] { fold_axis<Fold>(workshop.backend(), own, shape, Output{nullptr, static_cast<S*>(memory)}); });
    });
  }

  static constexpr const char* remark = ", reduces along an axis";
};

template <class Each, class Term>
auto applied(const Term& term) {
  if constexpr (std::is_same_v<Each, Unchanged>) {
    return term;
  } else {
    return Apply<Each, Term>{{}, {{term}}};
  }
}

template <class S, class Fold, class Each, class Finish, class E, class B>
auto lower_call(std::type_identity<S>, const Node<AxisReduction<Fold, Each, Finish>, E>& node,
                Evaluation<B>& evaluation) {
  const auto operand = lower(at<0>(node.args), Context<B>{evaluation});
  const auto x = stored_if<(decltype(operand.term)::usage.products > 0)>(operand, evaluation);
  check_axis(x.extents, node.op.axis);
  const auto axis = static_cast<int>(node.op.axis);
  if (x.extents.order() == 1) fail({"a tensor keeps at least one axis; for its ", Fold::name, ", leave out the axis"});
  if (!Fold::accepts_empty && x.extents[axis] == 0) fail({Fold::name, " needs an axis that is not empty"});
  const auto extents = extents_from<rank_of<decltype(node)>>(x.extents.order() - 1,
                                                             [&](int a) { return x.extents[a < axis ? a : a + 1]; });

  const auto term = applied<Each>(x.term);
  using Routine = FoldRoutine<Fold, Finish, S, std::remove_const_t<decltype(term)>, may_spread<E>>;
  const Routine routine{term, {x.extents, static_cast<std::size_t>(axis), home_of(x, evaluation)}};
  return lowered(x.steps, RoutineStep<S, Routine>{routine, extents.size(), routine.layout.range.get()}, extents);
}

template <class Fold, class Each, class Finish, class E, class B, bool Transposed>
auto lower(const Node<AxisReduction<Fold, Each, Finish>, E>& node, Context<B, Transposed> context) {
  using Self = std::remove_cvref_t<decltype(node)>;
  return as_operand<Self>(lower_call(std::type_identity<compute_of<Self>>{}, node, context.evaluation), context);
}

}  // namespace weft::detail
