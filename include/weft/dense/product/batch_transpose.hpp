#pragma once

#include <numeric>
#include <utility>

#include "weft/eval/rearrange.hpp"

namespace weft {
namespace detail {

/// Not a `Permutation`, so that a product can see from its type that no entry has to move.
struct BatchTransposition {
  template <class Arg>
  struct Result {
    using type = traits_of<Arg>;
  };
};

template <class E, class B>
auto lower(const Node<BatchTransposition, E>& node, Context<B> context) {
  constexpr int rank = rank_of<E>;
  int axes[rank];
  std::iota(axes, axes + rank, 0);
  std::swap(axes[rank - 2], axes[rank - 1]);
  return lower(make_node(Permutation<rank>(axes), at<0>(node.args)), context);
}

}  // namespace detail

/// Transposes each matrix of a batch: swaps the last two axes.
template <detail::Expression E>
  requires(detail::rank_of<E> > 2 && detail::rank_of<E> != dynamic)
auto transpose(E&& e) {
  return detail::make_node(detail::BatchTransposition{}, detail::operand(std::forward<E>(e)));
}

}  // namespace weft
