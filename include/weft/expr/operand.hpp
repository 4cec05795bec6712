#pragma once

#include <memory>
#include <type_traits>
#include <utility>

#include "weft/expr/traits.hpp"

/// The lifetime rule: a tree borrows lvalue containers, moves rvalue containers in, and copies nodes, views and
/// numbers.
namespace weft::detail {

enum class Role : std::uint8_t { container, view, node };

template <class T>
concept HasRole = requires { std::remove_cvref_t<T>::role; };

/// An array, a view, a `Scalar` or a tree of them.
template <class T>
concept Expression = HasRole<T> && requires { typename traits_of<T>; };
template <class T>
concept ArrayExpression = Expression<T> && (rank_of<T> > 0);
template <class T>
concept Operand = Expression<T> || Number<T>;
/// Operands that are weft's business: plain numbers alone are not.
template <class... Ts>
concept Operands = (Operand<Ts> && ...) && (Expression<Ts> || ...);

template <class T>
struct Literal {
  static constexpr Role role = Role::node;
  using traits = Traits<host_t<T>, 0, void, void, Typing::adaptive>;
  T value;
};

/// A leaf takes the traits of what it holds, if that is an expression and not a linear operator.
template <class C>
struct LeafTraits {};
template <Expression C>
struct LeafTraits<C> {
  using traits = traits_of<C>;
};

template <class C>
struct ByValue {
  C value;
  const C& operator*() const { return value; }
};

template <class C, class Handle>
struct Leaf : LeafTraits<C> {
  static constexpr Role role = Role::node;
  using held_type = C;
  const Handle handle;  // constant, or `real(x) = real(y)` would compile and do nothing
  const C& get() const { return *handle; }
};

template <class C>
using Borrowed = Leaf<C, const C*>;
/// Shared, so that copying a tree does not copy an array.
template <class C>
using Owned = Leaf<C, std::shared_ptr<const C>>;
template <class C>
using Copied = Leaf<C, ByValue<C>>;

template <class T>
constexpr Role role_of() {
  if constexpr (HasRole<T>) {
    return std::remove_cvref_t<T>::role;
  } else {
    return Role::container;
  }
}

/// Whether evaluating a tree, or a product with an operator that is one, runs a reduction.
template <class T>
inline constexpr bool holds_reduction = false;
template <Expression E>
inline constexpr bool holds_reduction<E> = traits_of<E>::has_reduction;

/// `x` in the form in which a tree holds it.
template <class T>
WEFT_INLINE auto operand(T&& x) {
  using C = std::remove_cvref_t<T>;
  if constexpr (Number<C>) {
    return Literal<compute_t<C>>{x};
  } else if constexpr (role_of<C>() == Role::node) {
    static_assert(!std::is_lvalue_reference_v<T> || !holds_reduction<C>,
                  "weft: a named expression would repeat its reduction at each use; keep it in a number or a Scalar");
    return C(std::forward<T>(x));
  } else if constexpr (role_of<C>() == Role::view) {
    return Copied<C>{{}, {x}};
  } else if constexpr (std::is_lvalue_reference_v<T>) {
    return Borrowed<C>{{}, std::addressof(x)};
  } else {
    return Owned<C>{{}, std::make_shared<const C>(std::forward<T>(x))};
  }
}

template <class T>
using operand_t = decltype(operand(std::declval<T>()));

/// A member of what a leaf holds, held in the same way.
template <class C, class Part>
Borrowed<Part> part_of(const Borrowed<C>&, const Part& part) {
  return {{}, &part};
}
template <class C, class Part>
Owned<Part> part_of(const Owned<C>& whole, const Part& part) {
  return {{}, std::shared_ptr<const Part>(whole.handle, &part)};
}

}  // namespace weft::detail
