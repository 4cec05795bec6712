#pragma once

#include <cstddef>
#include <cstdint>
#include <ranges>
#include <utility>

#include "weft/core/extents.hpp"
#include "weft/expr/reductions.hpp"

/// Formulas that reorder, add or remove the axes of another.
namespace weft {
namespace detail {

/// Integers whose number is known only at run time, such as a `std::vector`.
template <class List>
concept IntegerRange = std::ranges::sized_range<const List> && Integer<std::ranges::range_value_t<const List>>;

/// The entries of its operand, along `Rank` axes.
template <int Rank>
struct SameEntries {
  template <class Arg>
  struct Result {
    using Same = traits_of<Arg>;
    using type = Traits<typename Same::precision, Rank, typename Same::backend, typename Same::distribution,
                        Same::typing, Same::has_reduction>;
  };
};

template <int Rank>
struct Reshaping : SameEntries<Rank> {
  Extents<Rank> extents;
};

template <int Rank>
struct Broadcasting : SameEntries<Rank> {
  Extents<Rank> extents;
};

template <int Rank>
struct Permutation : SameEntries<Rank> {
  int order = 0;
  int axes[room_for<Rank>]{};

  template <class List>
  explicit Permutation(const List& list) {
    const std::int64_t count = std::ranges::ssize(list);
    if (count == 0 || std::cmp_greater(count, room_for<Rank>)) fail({"permute lists ", count, " axes"});
    std::uint64_t listed = 0;
    for (const auto& entry : list) {
      const auto axis = static_cast<std::int64_t>(entry);
      if (axis < 0 || axis >= count) fail({"permute lists axis ", axis, ", but only ", count, " axes"});
      if ((listed >> axis & 1) != 0) fail({"permute lists axis ", axis, " twice"});
      listed |= std::uint64_t{1} << axis;
      axes[order++] = static_cast<int>(axis);
    }
  }
};

/// The `Finish` of an `AxisReduction` that needs none.
struct Unchanged {
  template <class T>
  WEFT_FN T operator()(T total) const {
    return total;
  }
};

/// Applies `Each` to all entries, combines those along an axis with `Fold`, and applies `Finish` to the totals.
template <class Fold, class Each = Unchanged, class Finish = Unchanged>
struct AxisReduction {
  std::int64_t axis;

  template <class Arg>
  struct Result {
    using Value = decltype(Finish{}(Each{}(std::declval<compute_of<Arg>>())));
    using type = Traits<host_t<Value>, rank_of<Arg> == dynamic ? dynamic : rank_of<Arg> - 1, backend_of<Arg>,
                        typename traits_of<Arg>::distribution, typing_of<Arg>, true>;
  };
};

inline void check_only_axis(std::int64_t axis) {
  if (axis != 0) fail({"a vector has no axis ", axis});
}

template <class Fold, class E>
auto reduce_along(const E& e, std::int64_t axis) {
  if constexpr (rank_of<E> == 1) {
    check_only_axis(axis);
    return reduce<Fold>(e);
  } else if constexpr (std::is_same_v<compute_of<E>, bool>) {
    return reduce_along<Fold>(with_real_type<std::int64_t>(e), axis);
  } else {
    return make_node(AxisReduction<Fold>{axis}, e);
  }
}

}  // namespace detail

/// The same entries, row by row, with other extents.
template <detail::ArrayExpression E, int Rank>
auto reshape(E&& e, const Extents<Rank>& extents) {
  return detail::make_node(detail::Reshaping<Rank>{{}, extents}, detail::operand(std::forward<E>(e)));
}

template <detail::ArrayExpression E, std::size_t Rank>
auto reshape(E&& e, const detail::AnyExtent (&extents)[Rank]) {
  return reshape(std::forward<E>(e), detail::extents_in(extents));
}

template <detail::ArrayExpression E, detail::IntegerRange List>
auto reshape(E&& e, const List& extents) {
  return reshape(std::forward<E>(e), Extents<dynamic>(extents));
}

/// Repeats the entries along new first axes, and along those of extent 1, as NumPy does.
template <detail::ArrayExpression E, int Rank>
auto broadcast(E&& e, const Extents<Rank>& extents) {
  static_assert(Rank >= detail::rank_of<E> || detail::rank_of<E> == dynamic, "weft: broadcast() cannot remove an axis");
  return detail::make_node(detail::Broadcasting<Rank>{{}, extents}, detail::operand(std::forward<E>(e)));
}

template <detail::ArrayExpression E, std::size_t Rank>
auto broadcast(E&& e, const detail::AnyExtent (&extents)[Rank]) {
  return broadcast(std::forward<E>(e), detail::extents_in(extents));
}

template <detail::ArrayExpression E, detail::IntegerRange List>
auto broadcast(E&& e, const List& extents) {
  return broadcast(std::forward<E>(e), Extents<dynamic>(extents));
}

/// Axis k of the result is axis `axes[k]` of `e`.
template <detail::ArrayExpression E, std::size_t Rank>
auto permute(E&& e, const detail::AnyExtent (&axes)[Rank]) {
  static_assert(detail::may_match(Rank, detail::rank_of<E>), "weft: permute() needs a list of all axes");
  return detail::make_node(detail::Permutation<static_cast<int>(Rank)>(axes), detail::operand(std::forward<E>(e)));
}

template <detail::ArrayExpression E, detail::IntegerRange List>
auto permute(E&& e, const List& axes) {
  return detail::make_node(detail::Permutation<detail::rank_of<E>>(axes), detail::operand(std::forward<E>(e)));
}

/// The sums along one axis, which the result does not have.
template <detail::ArrayExpression E, detail::Integer Axis>
auto sum(E&& e, Axis axis) {
  return detail::reduce_along<detail::Sum>(detail::operand(std::forward<E>(e)), static_cast<std::int64_t>(axis));
}

template <detail::ArrayExpression E, detail::Integer Axis>
auto min(E&& e, Axis axis) {
  return detail::reduce_along<detail::Min>(detail::operand(std::forward<E>(e)), static_cast<std::int64_t>(axis));
}

template <detail::ArrayExpression E, detail::Integer Axis>
auto max(E&& e, Axis axis) {
  return detail::reduce_along<detail::Max>(detail::operand(std::forward<E>(e)), static_cast<std::int64_t>(axis));
}

template <detail::ArrayExpression E, detail::Integer Axis>
auto norm(E&& e, Axis axis) {
  static_assert(detail::Floating<detail::compute_of<E>>,
                "weft: this function needs floating-point operands; use cast<P>()");
  if constexpr (detail::rank_of<E> == 1) {
    detail::check_only_axis(static_cast<std::int64_t>(axis));
    return norm(std::forward<E>(e));
  } else {
    using Norm = detail::AxisReduction<detail::Sum, detail::Square, detail::RootOfSquares>;
    return detail::make_node(Norm{static_cast<std::int64_t>(axis)}, detail::operand(std::forward<E>(e)));
  }
}

}  // namespace weft
