#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "weft/dense/product/lower.hpp"
#include "weft/tensor/routine.hpp"

/// From an `einsum` in a formula to its routine.
namespace weft::detail {

struct Contracting {
  EinsumEquation equation;
  std::shared_ptr<const tensor::Contraction> planned{};  ///< null without a plan
  std::span<std::byte> workspace{};                      ///< in place of a block from the pool, if it is enough
  Partition::Pointer range{};                            ///< of that plan

  template <class... Args>
  struct Result {
    using type = typename ProductTraits<dynamic, Args...>::type;
  };

  /// Other strides, maps or types than a plan was made for get another plan with the same options.
  WEFT_NOINLINE std::shared_ptr<const tensor::Contraction> contraction(tensor::Givens operands,
                                                                       const tensor::Arithmetic& arithmetic) const {
    if (!planned) return tensor::Contraction::of(equation, {}, operands, arithmetic);
    if (planned->serves(operands, arithmetic)) return planned;
    planned->check_shapes(operands);
    return tensor::Contraction::of(equation, planned->options(), operands, arithmetic);
  }
};

template <class... Args>
inline constexpr bool is_dense_product<Node<Contracting, Args...>> = true;

/// The same contraction, in memory that the caller keeps.
template <class... Args>
Node<Contracting, Args...> with_workspace(const Node<Contracting, Args...>& node, std::span<std::byte> workspace) {
  return {{node.op.equation, node.op.planned, workspace, node.op.range}, node.args};
}

/// Arrays whose number is known only at run time, as one leaf of a tree.
template <class A>
struct ArrayList {
  static constexpr Role role = Role::node;
  using traits = traits_of<A>;
  std::shared_ptr<const std::vector<A>> arrays;  ///< which owns nothing if the list has a name

  /// The first says where the evaluation runs.
  const A& get() const { return arrays->front(); }
};

template <class Kernels, class Factor>
tensor::Given given_of(const Factor& factor) {
  tensor::Given given(factor.array, factor.extents, Kernels::template format<typename Factor::stored>());
  if (given.grid() == nullptr) std::copy_n(factor.strides.begin(), factor.extents.order(), given.strides);
  given.is_conjugated = factor.is_conjugated && Complex<typename Factor::stored>;
  given.is_transposed = factor.is_transposed;
  return given;
}

template <class Kernels, class S, class... Args, class Steps, class Operands, class Alpha, class Beta, class B>
auto lower_contraction(const Node<Contracting, Args...>& node, const Steps& steps, const Operands& operands,
                       const Alpha& alpha, const Beta& beta, Evaluation<B>& evaluation) {
  using T = typename Kernels::type;
  using Routine = tensor::ContractionRoutine<Kernels, S, Operands, may_spread<Node<Contracting, Args...>>>;
  const auto weights = lower_weights<T>(evaluation, alpha, beta, Literal<T>{convert<T>(1)});
  const auto contraction = node.op.contraction(operands, Kernels::arithmetic((uses_tf32<precision_of<Args>> || ...)));
  const Routine routine{{contraction, node.op.range, node.op.workspace}, operands, weights.term};
  return lowered(weights.steps + steps, RoutineStep<S, Routine>{routine, contraction->extents().size(), nullptr},
                 contraction->extents());
}

template <class S, class T, class... Args, class Alpha, class Beta, class B>
auto lower_weighted(const Node<Contracting, Args...>& node, const Alpha& alpha, const Beta& beta,
                    Evaluation<B>& evaluation) {
  const auto with_factors = [&]<class... Factors>(const Factors&... factors) {
    using Kernels = tensor::kernels_for<B, T, S, typename Factors::stored...>;
    return lower_contraction<Kernels, S>(node, (factors.steps + ...), std::array{given_of<Kernels>(factors)...}, alpha,
                                         beta, evaluation);
  };
  return [&]<std::size_t... I>(std::index_sequence<I...>) {
    return with_factors(lower_factor<T, dynamic>(at<I>(node.args), evaluation)...);
  }(std::index_sequence_for<Args...>{});
}

template <class S, class T, class A, class Alpha, class Beta, class B>
auto lower_weighted(const Node<Contracting, ArrayList<A>>& node, const Alpha& alpha, const Beta& beta,
                    Evaluation<B>& evaluation) {
  using Factor = decltype(lower_factor<T, dynamic>(operand(at<0>(node.args).get()), evaluation));
  static_assert(decltype(Factor::steps)::size == 0,
                "weft: a list for einsum() holds arrays of numbers, or views of them");
  using Kernels = tensor::kernels_for<B, T, S, typename Factor::stored>;
  std::vector<tensor::Given> operands;
  operands.reserve(at<0>(node.args).arrays->size());
  for (const A& array : *at<0>(node.args).arrays) {
    evaluation.join(partition_of(array.space()));
    operands.push_back(given_of<Kernels>(lower_factor<T, dynamic>(operand(array), evaluation)));
  }
  return lower_contraction<Kernels, S>(node, Tuple<>{}, tensor::Givens(*keep(evaluation, std::move(operands))), alpha,
                                       beta, evaluation);
}

}  // namespace weft::detail
