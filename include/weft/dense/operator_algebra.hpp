#pragma once

#include <type_traits>
#include <utility>

#include "weft/dense/operator.hpp"

/// Scaled, transposed, summed and composed operators. None forms a matrix: a product with one is rewritten into
/// products with its parts, so `(A * B) * x` is `A * (B * x)`.
namespace weft {
namespace detail {

/// The `apply` and `apply_adjoint` of an operator whose products are trees.
template <class Derived>
struct AppliedAsFormula {
  template <Dense X, Dense Y>
  void apply(const X& x, Y&& y) const {
    y = times<false>(operand(static_cast<const Derived&>(*this)), operand(x));
  }
  template <Dense X, Dense Y>
  void apply_adjoint(const X& x, Y&& y) const {
    y = times<true>(operand(static_cast<const Derived&>(*this)), operand(x));
  }
};

/// `F(op * x, factor)`, where `F` multiplies or divides.
template <class F, class Op, class Factor>
struct Scaled : AppliedAsFormula<Scaled<F, Op, Factor>> {
  static constexpr Role role = Role::node;
  Op op;
  Factor factor;

  auto domain() const { return held(op).domain(); }
  auto range() const { return held(op).range(); }

  template <bool Adjoint, class X>
  auto times(const X& x) const {
    return map_promoted(F{}, detail::times<Adjoint>(op, x), conjugated_if<Adjoint>(factor));
  }
};

template <class Op, bool Conjugates>
struct Transposed : AppliedAsFormula<Transposed<Op, Conjugates>> {
  static constexpr Role role = Role::node;
  Op op;

  auto domain() const { return held(op).range(); }
  auto range() const { return held(op).domain(); }

  template <bool Adjoint, class X>
  auto times(const X& x) const {
    return conjugated_if<!Conjugates>(detail::times<!Adjoint>(op, conjugated_if<!Conjugates>(x)));
  }
};

template <class Left, class Right>
struct Composed : AppliedAsFormula<Composed<Left, Right>> {
  static constexpr Role role = Role::node;
  Left left;
  Right right;

  auto domain() const { return held(right).domain(); }
  auto range() const { return held(left).range(); }

  template <bool Adjoint, class X>
  auto times(const X& x) const {
    if constexpr (Adjoint) {
      return detail::times<true>(right, detail::times<true>(left, x));
    } else {
      return detail::times<false>(left, detail::times<false>(right, x));
    }
  }
};

/// `F(left * x, right * x)`, where `F` adds or subtracts.
template <class F, class Left, class Right>
struct Summed : AppliedAsFormula<Summed<F, Left, Right>> {
  static constexpr Role role = Role::node;
  Left left;
  Right right;

  auto domain() const { return held(left).domain(); }
  auto range() const { return held(left).range(); }

  template <bool Adjoint, class X>
  auto times(const X& x) const {
    return map_promoted(F{}, detail::times<Adjoint>(left, x), detail::times<Adjoint>(right, x));
  }
};

template <class F, class Left, class Right>
inline constexpr bool holds_reduction<Summed<F, Left, Right>> = holds_reduction<Left> || holds_reduction<Right>;
template <class F, class Op, class Factor>
inline constexpr bool holds_reduction<Scaled<F, Op, Factor>> = holds_reduction<Op> || holds_reduction<Factor>;
template <class Op, bool Conjugates>
inline constexpr bool holds_reduction<Transposed<Op, Conjugates>> = holds_reduction<Op>;
template <class Left, class Right>
inline constexpr bool holds_reduction<Composed<Left, Right>> = holds_reduction<Left> || holds_reduction<Right>;

template <class Op>
  requires(role_of<Op>() == Role::node)
struct Multiplier<Op> {
  static constexpr bool is_entrywise = false;

  template <bool Adjoint, class X>
  static auto times(const Op& op, const X& x) {
    return op.template times<Adjoint>(x);
  }
};

template <class T>
concept Factor = Number<T> || ScalarExpression<T>;

template <class F, class Op, class Factor>
Scaled<F, Op, Factor> scaled(const Op& op, const Factor& factor) {
  return {{}, op, factor};
}

template <class F, class Left, class Right>
Summed<F, Left, Right> summed(const Left& left, const Right& right) {
  const OperatorShape shape = shape_of(held(left)), other = shape_of(held(right));
  if (shape != other) fail_shapes(F::name, shape, other);
  return {{}, left, right};
}

template <class Left, class Right>
concept OperatorAndDense = (Operator<Left> && Operand<Right>) || (Operand<Left> && Operator<Right>);

}  // namespace detail

template <detail::Operator Op, detail::Factor F>
auto operator*(Op&& op, F&& factor) {
  return detail::scaled<detail::Times>(detail::operand(std::forward<Op>(op)), detail::operand(std::forward<F>(factor)));
}

template <detail::Factor F, detail::Operator Op>
auto operator*(F&& factor, Op&& op) {
  return std::forward<Op>(op) * std::forward<F>(factor);
}

template <detail::Operator Op, detail::Factor F>
auto operator/(Op&& op, F&& factor) {
  return detail::scaled<detail::Divide>(detail::operand(std::forward<Op>(op)),
                                        detail::operand(std::forward<F>(factor)));
}

template <detail::Operator Op>
auto operator-(Op&& op) {
  return std::forward<Op>(op) * -1;
}

template <detail::Operator Left, detail::Operator Right>
detail::Composed<detail::operand_t<Left>, detail::operand_t<Right>> operator*(Left&& left, Right&& right) {
  detail::check_product_shapes(detail::shape_of(left), detail::shape_of(right));
  return {{}, detail::operand(std::forward<Left>(left)), detail::operand(std::forward<Right>(right))};
}

template <detail::Operator Left, detail::Operator Right>
auto operator+(Left&& left, Right&& right) {
  return detail::summed<detail::Plus>(detail::operand(std::forward<Left>(left)),
                                      detail::operand(std::forward<Right>(right)));
}

template <detail::Operator Left, detail::Operator Right>
auto operator-(Left&& left, Right&& right) {
  return detail::summed<detail::Minus>(detail::operand(std::forward<Left>(left)),
                                       detail::operand(std::forward<Right>(right)));
}

template <class Left, class Right>
  requires detail::OperatorAndDense<Left, Right>
auto operator+(Left&&, Right&&) = delete;  // a sparse matrix is not added to a number or an array: see eye, to_dense

template <class Left, class Right>
  requires detail::OperatorAndDense<Left, Right>
auto operator-(Left&&, Right&&) = delete;  // a sparse matrix is not added to a number or an array: see eye, to_dense

template <detail::Operator Op>
detail::Transposed<detail::operand_t<Op>, false> transpose(Op&& op) {
  return {{}, detail::operand(std::forward<Op>(op))};
}

template <detail::Operator Op>
detail::Transposed<detail::operand_t<Op>, true> adjoint(Op&& op) {
  return {{}, detail::operand(std::forward<Op>(op))};
}

template <detail::ArrayExpression X, detail::Operator Op>
auto operator*(X&& x, Op&& op) {
  if constexpr (detail::Dense<X>) {
    // Later, the message would have the shapes of the transposes.
    const auto& extents = x.space().extents();
    if (extents[detail::rank_of<X> - 1] != op.range().size())
      detail::fail_shapes("a product", extents, detail::shape_of(op));
  }
  if constexpr (detail::rank_of<X> == 2) {
    return transpose(transpose(std::forward<Op>(op)) * transpose(std::forward<X>(x)));
  } else {
    return transpose(std::forward<Op>(op)) * std::forward<X>(x);
  }
}

}  // namespace weft
