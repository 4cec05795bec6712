#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <type_traits>

#include "weft/dense/product/routine.hpp"
#include "weft/dense/product/scale.hpp"
#include "weft/dense/product/stored_factor.hpp"
#include "weft/eval/statements.hpp"

/// From `alpha * A * B + beta * C`, and its parts, to one routine.
namespace weft::detail {

/// Checks the shapes.
WEFT_NOINLINE inline ProductOperands product_of(const DenseFactor& left, const DenseFactor& right,
                                                std::span<const std::int64_t> left_shape,
                                                std::span<const std::int64_t> right_shape) {
  ProductOperands operands{left, right, {}};
  bool matches = operands.depth() == right.axes.extent(depth_label);
  const auto longer = left_shape.size() >= right_shape.size() ? left_shape : right_shape;
  for (std::size_t a = 0; a + 2 < longer.size(); ++a) {
    matches &= left_shape.size() != right_shape.size() || left_shape[a] == right_shape[a];
    operands.result.add(static_cast<int>(a), longer[a]);
  }
  if (!matches) fail_shapes("a product", left_shape, right_shape);
  if (left_shape.size() > 1) operands.result.add(row_label, left.axes.extent(row_label));
  if (right_shape.size() > 1) operands.result.add(col_label, right.axes.extent(col_label));
  return operands;
}

/// The steps that come before a product, and its weights: as numbers if no `Scalar` is in any of them.
template <class T, class B, class... Weights>
auto lower_weights(Evaluation<B>& evaluation, const Weights&... weights) {
  if constexpr (((std::is_void_v<backend_of<Weights>> && !holds_reduction<Weights>) && ...)) {
    const Context<B> context{evaluation};
    return lowered(Tuple<>{}, std::array{Weight<T>{hoist<host::Side>(lower(weights, context).term).value}...});
  } else {
    std::array<Weight<T>, sizeof...(Weights)> cells{};
    auto next = cells.begin();
    const auto assigned = [&](const auto& weight) {
      T* const cell = evaluation.template hidden_scalar<T>();
      next++->cell = cell;
      return lower_scalar_assignment(cell, weight, evaluation);
    };
    const auto steps = concatenated(Tuple<decltype(assigned(weights))...>{{assigned(weights)}...});
    return lowered(steps, cells);
  }
}

/// Each node that `is_dense_product` has an overload, whose routine takes a `summand` for beta to multiply.
template <class S, class T, class Left, class Right, class Alpha, class Beta, class B>
auto lower_weighted(const Node<DenseProduct, Left, Right>& node, const Alpha& alpha, const Beta& beta,
                    Evaluation<B>& evaluation) {
  using E = Node<DenseProduct, Left, Right>;
  const auto l = without_scale<T>(at<0>(node.args), alpha);
  const auto weights = lower_weights<T>(evaluation, l.scale, beta);
  const auto left = lower_factor<T>(l.rest, evaluation);
  const auto right = lower_factor<T>(at<1>(node.args), evaluation);
  const ProductOperands operands =
      product_of(left.labelled(row_label), right.labelled(col_label), left.shape(), right.shape());
  std::array<std::int64_t, static_cast<std::size_t>(rank_of<E>)> sizes{};
  for (std::size_t a = 0; a < sizes.size(); ++a) sizes[a] = operands.result.all[a].extent;
  const Extents<rank_of<E>> extents(sizes);

  Partition::Pointer range;
  if constexpr (may_spread<E>) {
    if (is_several(evaluation.team())) {
      if (extents.size() > 0) range = division_for(operands, nullptr, sizeof(S), sizeof(S))->result;
      if (!range) range = even_partition(evaluation.shared_team(), extents);
    }
  }
  constexpr bool allows_tf32 = uses_tf32<precision_of<decltype(l.rest)>> || uses_tf32<precision_of<Right>>;
  using Routine =
      ProductRoutine<T, typename decltype(left)::stored, typename decltype(right)::stored, S, may_spread<E>>;
  const Routine routine{operands, weights.term[0], weights.term[1], allows_tf32, std::nullopt, range};
  return lowered(weights.steps + left.steps + right.steps,
                 RoutineStep<S, Routine>{routine, extents.size(), range.get()}, extents);
}

/// `scaled` is a product with any numbers around it.
template <class S, class T, class E, class Sign, class Beta, class B>
auto lower_product(const E& scaled, const Sign& sign, const Beta& beta, Evaluation<B>& evaluation) {
  const auto outer = without_scale<T>(scaled, sign);
  return lower_weighted<S, T>(outer.rest, outer.scale, beta, evaluation);
}

template <class E, class T>
concept ScaledProduct = is_dense_product<unscaled_t<T, E>> && std::is_same_v<compute_of<E>, T>;

/// An array with numbers around it, which is stored like the result.
template <class E, class T, class S>
concept Summand = requires { typename unscaled_t<T, E>::held_type; } && (rank_of<E> > 0) &&
                  std::is_same_v<storage_t<precision_of<unscaled_t<T, E>>>, S> &&
                  std::is_same_v<compute_of<unscaled_t<T, E>>, T> && std::is_same_v<compute_of<E>, T>;

template <class S, class Op, class... Args, class B>
  requires ScaledProduct<Node<Op, Args...>, compute_of<Node<Op, Args...>>>
auto lower_call(std::type_identity<S>, const Node<Op, Args...>& e, Evaluation<B>& evaluation) {
  using T = compute_of<Node<Op, Args...>>;
  return lower_product<S, T>(e, Literal<T>{convert<T>(1)}, Literal<T>{T{}}, evaluation);
}

template <class L, class R, class S>
concept ProductAndSummand = ScaledProduct<L, compute_of<L>> && Summand<R, compute_of<L>, S>;

template <class S, class F, class L, class R, class B>
  requires(std::is_same_v<F, Plus> || std::is_same_v<F, Minus>) &&
          (ProductAndSummand<L, R, S> || ProductAndSummand<R, L, S>)
auto lower_call(std::type_identity<S>, const Node<EntryWise<F>, L, R>& e, Evaluation<B>& evaluation) {
  using T = compute_of<Node<EntryWise<F>, L, R>>;
  constexpr int product = ScaledProduct<L, T> ? 0 : 1;
  const Literal<T> signs[] = {{convert<T>(1)}, {convert<T>(std::is_same_v<F, Minus> ? -1 : 1)}};
  const auto summand = without_scale<T>(at<1 - product>(e.args), signs[1 - product]);
  auto call = lower_product<S, T>(at<product>(e.args), signs[product], summand.scale, evaluation);
  const auto added = lower(summand.rest, Context<B>{evaluation});
  const Shape shapes[] = {call.extents, added.extents};
  if (!std::ranges::equal(shapes[0], shapes[1])) fail_shapes(F::name, shapes[product], shapes[1 - product]);
  call.term.routine.summand = WholeArray::of(added.term, added.extents.size());
  return call;
}

template <class Op, class... Args, class B, bool Transposed>
  requires is_dense_product<Node<Op, Args...>>
auto lower(const Node<Op, Args...>& node, Context<B, Transposed> context) {
  using Self = Node<Op, Args...>;
  return as_operand<Self>(lower_call(std::type_identity<compute_of<Self>>{}, node, context.evaluation), context);
}

}  // namespace weft::detail
