#pragma once

#include <type_traits>
#include <utility>

#include "weft/core/extents.hpp"
#include "weft/expr/functions.hpp"

namespace weft {
namespace detail {

/// An array, a view or a `Scalar` that may be written, as `T&&` deduces it. A temporary array would lose the result.
template <class T>
concept Assignable = Expression<T> && std::remove_cvref_t<T>::is_writable &&
                     (role_of<T>() != Role::container || std::is_same_v<T, std::remove_cvref_t<T>&>);

/// `target = source`, not yet run. Both are leaves of one tree, so that one traversal sees every operand.
template <class Target, class Source>
struct [[nodiscard("a statement does nothing until it is passed to weft::fuse")]] Statement {
  using To = compute_of<Target>;
  using From = compute_of<Source>;
  using Where = Placement<Target, Source>;
  using traits = Traits<double, 0, typename Where::backend, typename Where::distribution, Typing::adaptive>;

  static_assert(rank_of<Target> > 0 || rank_of<Source> == 0, "weft: an array cannot be assigned to a Scalar");
  static_assert(rank_of<Target> == 0 || rank_of<Source> == 0 || may_match(rank_of<Source>, rank_of<Target>),
                "weft: the two sides of the assignment have different numbers of axes");
  static_assert(Complex<To> || !Complex<From>,
                "weft: a complex value does not become real by itself; use real(), imag() or abs()");
  static_assert(typing_of<Source> != Typing::array || std::is_same_v<real_of<To>, real_of<From>> ||
                    (!Floating<From> && (Floating<To> || is_dense_product<Source>)),
                "weft: the two sides of the assignment have different precisions; use cast<P>() or a Precision");
  static_assert(rank_of<Source> > 0 || Floating<To> || !Floating<From>,
                "weft: a floating-point number does not become an integer by itself; use a cast");

  Tuple<Target, Source> args;
};

/// Holds the place of a statement that a generic algorithm does not need for these types.
struct NoStatement {
  using traits = Traits<double, 0, void, void, Typing::adaptive>;
  Tuple<> args;
};

template <class T>
inline constexpr bool is_statement = std::is_same_v<T, NoStatement>;
template <class Target, class Source>
inline constexpr bool is_statement<Statement<Target, Source>> = true;

template <class T>
concept AnyStatement = is_statement<T>;

/// What `into` returns: its assignments make statements instead of running.
template <class Target>
struct Into {
  Target target;

  template <Operand E>
  Statement<Target, operand_t<E>> operator=(E&& e) const {  // NOLINT(misc-unconventional-assign-operator)
    check_fits<compute_of<Target>>(e);
    return {{{target}, {operand(std::forward<E>(e))}}};
  }
  template <Operand E>
  auto operator+=(E&& e) const {
    return *this = target + std::forward<E>(e);
  }
  template <Operand E>
  auto operator-=(E&& e) const {
    return *this = target - std::forward<E>(e);
  }
  template <Operand E>
  auto operator*=(E&& e) const {
    return *this = target * std::forward<E>(e);
  }
  template <Operand E>
  auto operator/=(E&& e) const {
    return *this = target / std::forward<E>(e);
  }
};

}  // namespace detail

/// The left side of a statement for `fuse` or `explain`: `into(y) = e`, `into(y) += e` and so on.
template <detail::Expression T>
[[nodiscard]] auto into(T&& target) {
  static_assert(detail::Assignable<T>,
                "weft: into() needs a writable array, view or Scalar that outlives the statement");
  return detail::Into<detail::operand_t<T>>{detail::operand(std::forward<T>(target))};
}

}  // namespace weft
