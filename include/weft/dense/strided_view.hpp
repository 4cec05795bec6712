#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <span>
#include <type_traits>
#include <utility>

#include "weft/backend/host/sweeps.hpp"
#include "weft/dense/view.hpp"
#include "weft/eval/rearrange.hpp"

namespace weft {
namespace detail {
struct StridedAccess;
}  // namespace detail

/// Evenly spaced indices along each axis of an array `A`, which must outlive the view. It is an operand like any
/// formula, and unless `A` is constant, assigning to it writes those entries.
template <class A>
class StridedView {
  static constexpr std::size_t room = detail::room_for<A::rank>;

 public:
  using value_type = typename A::value_type;
  using precision_type = typename A::precision_type;
  using traits = typename A::traits;
  static constexpr int rank = A::rank;
  // Not a `Role::view`, whose entries are all one stride apart.
  static constexpr detail::Role role = detail::Role::node;
  static constexpr bool is_writable = !std::is_const_v<A>;

  explicit StridedView(const View<A>& whole) : args{{detail::operand(whole)}}, extents_(whole.space().extents()) {
    std::fill_n(steps_, room, 1);
  }
  StridedView(const StridedView&) = default;
  ~StridedView() = default;

  // NOLINTBEGIN(misc-unconventional-assign-operator, bugprone-unhandled-self-assignment)
  const StridedView& operator=(const StridedView& other) const {
    fuse(into(*this) = other);
    return *this;
  }
  template <detail::Operand E>
  const StridedView& operator=(E&& e) const {
    fuse(into(*this) = std::forward<E>(e));
    return *this;
  }
  /// Copies all values, row by row, from host memory.
  template <detail::NumberList List>
  const StridedView& operator=(const List& values) const {
    const auto& space = detail::at<0>(args).get().space();
    return *this = std::remove_const_t<A>({extents_, space.backend(), space.distribution().with(Map())}, values);
  }
  const StridedView& operator=(std::initializer_list<value_type> values) const {
    return *this = std::span(values.begin(), values.size());
  }
  // NOLINTEND(misc-unconventional-assign-operator, bugprone-unhandled-self-assignment)

  // NOLINTBEGIN(performance-noexcept-swap, bugprone-exception-escape)
  /// Exchanges the entries, as for a `View`.
  friend void swap(const StridedView& a, const StridedView& b)
    requires is_writable
  {
    A kept;
    fuse(into(kept) = a, into(a) = b, into(b) = kept);
  }
  friend void swap(StridedView& a, StridedView& b)
    requires is_writable
  {
    swap(std::as_const(a), std::as_const(b));
  }
  // NOLINTEND(performance-noexcept-swap, bugprone-exception-escape)

  int order() const { return extents_.order(); }
  std::int64_t size() const { return extents_.size(); }
  std::int64_t rows() const { return extents_[0]; }
  std::int64_t cols() const { return order() == 1 ? 1 : extents_[order() - 1]; }
  std::int64_t extent(int axis) const {
    detail::check_axis(extents_, axis);
    return extents_[axis];
  }

  StridedView slice(std::int64_t first, std::int64_t last, std::int64_t step = 1) const {
    return slice_along(0, first, last, step);
  }

  /// The indices `first`, `first + step` and so on of an axis, up to but not including `last`.
  StridedView slice_along(int axis, std::int64_t first, std::int64_t last, std::int64_t step = 1) const {
    if (step < 1) detail::fail({"the step of a slice must be at least 1, not ", step});
    if (const std::int64_t limit = extent(axis); first < 0 || first > last || last > limit) {
      detail::fail(
          {"slice(", first, ", ", last, ") is not within axis ", axis, " of the shape ", detail::shape_text(extents_)});
    }
    const std::int64_t count = first < last ? (last - first - 1) / step + 1 : 0;
    StridedView part = *this;
    part.extents_ = detail::extents_from<rank>(order(), [&](int a) { return a == axis ? count : extents_[a]; });
    part.firsts_[axis] = count > 0 ? firsts_[axis] + first * steps_[axis] : 0;
    part.steps_[axis] = count > 1 ? steps_[axis] * step : 1;
    return part;
  }

  /// The whole, as the one leaf of a tree.
  detail::Tuple<detail::Copied<View<A>>> args;

 private:
  template <class B>
  detail::Lattice lattice(detail::Evaluation<B>& evaluation) const {
    const auto whole = detail::lower(detail::at<0>(args), detail::Context<B>{evaluation});
    detail::Lattice part = detail::lattice_of(whole.term, whole.extents);
    for (int a = 0; a < order(); ++a) {
      detail::slice(evaluation, part, static_cast<std::size_t>(a), firsts_[a], extents_[a], steps_[a]);
    }
    return part;
  }

  friend detail::StridedAccess;

  Extents<rank> extents_;
  std::int64_t firsts_[room]{}, steps_[room];
};

namespace detail {

struct StridedAccess {
  template <class A, class B>
  static Lattice lattice(const StridedView<A>& view, Evaluation<B>& evaluation) {
    return view.lattice(evaluation);
  }
  template <class A>
  static const auto& extents(const StridedView<A>& view) {
    return view.extents_;
  }
};

template <class A, class B, bool Transposed>
auto lower(const StridedView<A>& view, Context<B, Transposed> context) {
  using Result = StridedLoad<compute_of<A>, storage_t<precision_of<A>>, A::rank>;
  const auto& extents = StridedAccess::extents(view);
  const Lattice lattice = StridedAccess::lattice(view, context.evaluation);
  return oriented(lowered(Tuple<>{}, leaf_on<Result>(context.evaluation, lattice, extents), extents), context);
}

/// Whether a loop that writes entry i of the lattice might change another entry of the leaf.
template <class Term>
bool clashes(const Lattice& target, const Read& written, const Term& leaf) {
  if constexpr (is_strided<Term>) {
    const auto order = static_cast<std::size_t>(leaf.order);
    if (static_cast<const void*>(leaf.data) == target.data && sizeof *leaf.data == target.width.bytes &&
        std::ranges::equal(Shape(leaf.extents, order), target.shape()) &&
        std::equal(leaf.strides, leaf.strides + order, target.strides)) {
      return false;
    }
  }
  const Reads reads(leaf, target.count());
  return std::ranges::any_of(reads.all(), [&](const Read& read) {
    return written.gathered ? overlap(written.region, read.region) : clash(written.region, read);
  });
}

/// An assignment to a `StridedView`, which is computed where its entries are.
template <class S, class Term, int Rank, bool MaySpread>
struct ScatterRoutine {
  Term term;
  Lattice target;

  template <class B>
  void operator()(Workshop<B>& workshop, const WholeArray& /*result*/) const {
    Term own = term;
    if constexpr (MaySpread) {
      if (target.owners) align_term(workshop, own, *target.owners);
      fetch(workshop, target);
    }
    const std::int64_t count = target.count();
    const Read written = target.read();
    bool is_direct = true;
    for_each_leaf(own, [&](const auto& leaf) { is_direct &= !clashes(target, written, leaf); });
    const Lattice to =
        is_direct ? target : Lattice(workshop.temporary(count, target.width), target.width, target.shape());
    workshop.pass(", writes strided entries", count, Reads(own, count).bytes() + written.bytes, [&] {
      SweepsOf<B>::scatter(workshop.backend(), with_verbatim_copy(StoreStep<S, Term>{own, count, {}}).term, count,
                           reinterpret_cast<S*>(to.data), Offsets<Rank>::of(to.order, to.extents, to.strides));
    });
    if (!is_direct) copy_lattice(workshop, to, target);
    if constexpr (MaySpread) put_back(workshop, target);
  }
};

template <class A, class Source, class B>
auto lower_statement(const Statement<StridedView<A>, Source>& statement, Evaluation<B>& evaluation) {
  using S = storage_t<precision_of<A>>;
  const StridedView<A>& view = at<0>(statement.args);
  const auto source = lower(at<1>(statement.args), Context<B>{evaluation});
  if constexpr (rank_of<Source> > 0) {
    const Shape extents = StridedAccess::extents(view);
    if (!std::ranges::equal(extents, Shape(source.extents))) fail_shapes("an assignment", extents, source.extents);
  }
  const auto value = stored_if<(decltype(source.term)::usage.products > 0)>(source, evaluation);
  using Routine = ScatterRoutine<S, decltype(value.term), A::rank, may_spread<A>>;
  const Routine routine{value.term, StridedAccess::lattice(view, evaluation)};
  return value.steps + tuple_of(RoutineStep<S, Routine>{routine, view.size(), nullptr});
}

}  // namespace detail
}  // namespace weft
