#pragma once

#include <cstddef>
#include <utility>

#include "weft/core/tuple.hpp"

/// The traversals of a tree, for the trees that users build and the lowered ones that kernels run alike.
namespace weft::detail {

template <class Tree>
concept Branch = requires(const Tree& tree) { tree.args; };

template <class Tree, class Visitor>
WEFT_FN WEFT_INLINE auto fold(const Tree& tree, Visitor& visitor);

WEFT_CALLS_EITHER_SIDE
template <class Op, std::size_t... I, class... Args, class Visitor>
WEFT_FN WEFT_INLINE auto fold_branch(const Op& op, const IndexedTuple<std::index_sequence<I...>, Args...>& args,
                                     Visitor& visitor) {
  return visitor.branch(op, fold(at<I>(args), visitor)...);
}

/// Computes a result from the leaves up, with `visitor.leaf(leaf)` and `visitor.branch(op, results...)`.
WEFT_CALLS_EITHER_SIDE
template <class Tree, class Visitor>
WEFT_FN WEFT_INLINE auto fold(const Tree& tree, Visitor& visitor) {
  if constexpr (Branch<Tree>) {
    return fold_branch(tree.op, tree.args, visitor);
  } else {
    return visitor.leaf(tree);
  }
}

template <std::size_t... I, class... Trees, class F>
WEFT_INLINE void for_each_leaf(const IndexedTuple<std::index_sequence<I...>, Trees...>& trees, const F& f);

/// Calls `f` with each leaf, from left to right.
template <class Tree, class F>
WEFT_INLINE void for_each_leaf(const Tree& tree, const F& f) {
  if constexpr (Branch<Tree>) {
    for_each_leaf(tree.args, f);
  } else {
    f(tree);
  }
}

template <std::size_t... I, class... Trees, class F>
WEFT_INLINE void for_each_leaf([[maybe_unused]] const IndexedTuple<std::index_sequence<I...>, Trees...>& trees,
                               [[maybe_unused]] const F& f) {
  (for_each_leaf(at<I>(trees), f), ...);
}

}  // namespace weft::detail
