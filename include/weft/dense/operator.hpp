#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>

#include "weft/dense/array.hpp"

/// Linear operators, and their products with vectors.
namespace weft {
namespace detail {

template <class Op>
concept Operator = !Expression<Op> && requires(const std::remove_cvref_t<Op>& op) {
  { op.domain().size() } -> std::convertible_to<std::int64_t>;
  { op.range().size() } -> std::convertible_to<std::int64_t>;
};

template <class Op>
using domain_t = std::remove_cvref_t<decltype(std::declval<const Op&>().domain())>;

/// The operator that an operand of a tree stands for.
template <class Op>
const Op& held(const Op& op) {
  return op;
}
template <class Op, class Handle>
const Op& held(const Leaf<Op, Handle>& leaf) {
  return leaf.get();
}

/// Stands in for an operator with values of precision `P` where only types are combined.
template <class Op, class P>
struct TypedAs {
  using traits =
      Traits<P, 1, typename domain_t<Op>::backend_type, typename domain_t<Op>::distribution_type, Typing::array>;
};

/// Not `Extents`: a sparse matrix may have more than 2^63 positions.
using OperatorShape = std::array<std::int64_t, 2>;

template <class Op>
OperatorShape shape_of(const Op& op) {
  return {op.range().size(), op.domain().size()};
}

inline void check_product_shapes(const OperatorShape& op, std::span<const std::int64_t> operand) {
  if (op[1] != operand[0]) fail_shapes("a product", op, operand);
}

template <class Result, class Class, class Vec>
Vec vector_in(Result (Class::*)(View<const Vec>, View<Vec>) const);
template <class Result, class Vec>
Vec vector_in(Result (*)(View<const Vec>, View<Vec>));

/// The vector type that `Op::apply` names, or void if it is generic.
template <class Op>
struct NamedVector {
  using type = void;
};
template <class Op>
  requires requires { vector_in(&Op::apply); }
struct NamedVector<Op> {
  using type = decltype(vector_in(&Op::apply));
};

/// A product with an operator that weft cannot see into.
template <class Vec, bool Adjoint>
struct OpaqueProduct {
  template <class Op, class X>
  struct Result {
    static_assert(Complex<compute_of<Vec>> || !Complex<compute_of<X>>,
                  "weft: this operator takes real vectors, but the operand is complex");
    using Checked = typename Promotion<Vec, X>::type;
    using Where = Placement<Vec, X>;
    using type = Traits<precision_of<Vec>, 1, typename Where::backend, typename Where::distribution, Typing::array,
                        traits_of<X>::has_reduction>;
  };
};

template <class Op, class Vec, bool Adjoint>
struct OpaqueCall {
  using S = storage_t<precision_of<Vec>>;
  const Op* op;
  typename Vec::space_type from, to;

  void operator()(const Load<compute_of<Vec>, S>& input, const Destination& output) const {
    View<const Vec> x(Access{}, reinterpret_cast<const value_t<Vec>*>(input.data), from, input.stride);
    View<Vec> y(Access{}, static_cast<value_t<Vec>*>(output.data), to, 1);
    if (input.stride == 1) return call(x, y);
    const Vec consecutive = x;
    call(consecutive, y);
  }

  void call(View<const Vec> x, View<Vec> y) const {
    if constexpr (Adjoint) {
      op->apply_adjoint(x, y);
    } else {
      op->apply(x, y);
    }
  }
};

/// The call that writes the product, whose destination is still open.
template <class S, class Vec, bool Adjoint, class OpLeaf, class X, class B>
  requires std::is_same_v<S, storage_t<precision_of<Vec>>>
auto lower_call(std::type_identity<S>, const Node<OpaqueProduct<Vec, Adjoint>, OpLeaf, X>& node,
                Evaluation<B>& evaluation) {
  const auto& op = at<0>(node.args).get();
  const auto operand = lower(converted<compute_of<Vec>>(at<1>(node.args)), Context<B>{evaluation});
  auto domain = op.domain(), range = op.range();
  if constexpr (Adjoint) std::swap(domain, range);
  check_product_shapes({range.size(), domain.size()}, operand.extents);
  const auto x = in_memory<S>(operand, partition_of(domain), evaluation);
  evaluation.use(range.backend());
  using Call = OpaqueCall<typename OpLeaf::held_type, Vec, Adjoint>;
  const Call call{&op,
                  {domain.extents(), evaluation.backend(), domain.distribution()},
                  {range.extents(), evaluation.backend(), range.distribution()}};
  return lowered(x.steps,
                 CallStep<S, decltype(x.term), Call>{
                     x.term, domain.size(), call, range.size(), {}, partition_of(domain), partition_of(range)},
                 range.extents());
}

template <class Vec, bool Adjoint, class OpLeaf, class X, class B>
auto lower(const Node<OpaqueProduct<Vec, Adjoint>, OpLeaf, X>& node, Context<B> context) {
  using S = storage_t<precision_of<Vec>>;
  return into_temporary<compute_of<Vec>>(lower_call(std::type_identity<S>{}, node, context.evaluation), context);
}

template <class Op, class Vec>
concept Applies = requires(const Op& op, View<const Vec> x, View<Vec> y) { op.apply(x, y); };
template <class Op, class Vec>
concept AppliesAdjoint = requires(const Op& op, View<const Vec> x, View<Vec> y) { op.apply_adjoint(x, y); };

/// Builds the tree of `op * x` or `adjoint(op) * x`. Operators that weft can see into specialise it.
template <class Op>
struct Multiplier {
  /// Whether entry i of the product needs only entry i of x, so that it fuses with anything.
  static constexpr bool is_entrywise = false;

  template <bool Adjoint, class OpLeaf, class X>
  static auto times(const OpLeaf& op, const X& x) {
    static_assert(rank_of<X> == 1, "weft: this operator multiplies a vector; use M.col(j) for a column of a matrix");
    using Vec = typename Consensus<typename NamedVector<Op>::type, array_for<TypedAs<Op, precision_of<X>>>>::type;
    static_assert(Adjoint || Applies<Op, Vec>, "weft: an operator needs apply(View<const Vec> x, View<Vec> y) const");
    static_assert(!Adjoint || AppliesAdjoint<Op, Vec>,
                  "weft: this operator has no apply_adjoint, so it cannot be transposed");
    return make_node(OpaqueProduct<Vec, Adjoint>{}, op, x);
  }
};

template <bool Adjoint, class OpOperand, class X>
auto times(const OpOperand& op, const X& x) {
  return Multiplier<std::remove_cvref_t<decltype(held(op))>>::template times<Adjoint>(op, x);
}

template <class Space, class F>
class FunctionOperator {
 public:
  FunctionOperator(const Space& space, F f) : space_(space), f_(std::move(f)) {}

  const Space& domain() const { return space_; }
  const Space& range() const { return space_; }

  template <Dense X, Dense Y>
  void apply(const X& x, Y&& y) const {
    View<const array_for<X>> in(x);
    View<array_for<Y>> out(y);
    static_assert(std::is_invocable_v<const F&, decltype(in)&, decltype(out)&>,
                  "weft: make_operator needs an f(View<const Vec> x, View<Vec> y) that is not mutable");
    f_(in, out);
  }

 private:
  Space space_;
  F f_;
};

template <class Space, class F>
  requires requires { vector_in(&F::operator()); }
struct NamedVector<FunctionOperator<Space, F>> {
  using type = decltype(vector_in(&F::operator()));
};
template <class Space, class Result, class Vec>
struct NamedVector<FunctionOperator<Space, Result (*)(View<const Vec>, View<Vec>)>> {
  using type = Vec;
};

}  // namespace detail

/// Has `domain()` and `range()` and, if `Vec` is given, an `apply` that writes its product with x to y.
template <class Op, class Vec = void>
concept LinearOperator = detail::Operator<Op> && (std::is_void_v<Vec> || detail::Applies<std::remove_cvref_t<Op>, Vec>);

/// The operator on `space` whose product is written by `f(View<const Vec> x, View<Vec> y)`.
template <class B, class D, class F>
auto make_operator(const Space<1, B, D>& space, F f) {
  return detail::FunctionOperator<Space<1, B, D>, F>(space, std::move(f));
}

template <detail::Operator Op, detail::ArrayExpression X>
auto operator*(Op&& op, X&& x) {
  static_assert(detail::rank_of<X> <= 2, "weft: an operator multiplies a vector or a matrix");
  return detail::times<false>(detail::operand(std::forward<Op>(op)), detail::operand(std::forward<X>(x)));
}

}  // namespace weft
