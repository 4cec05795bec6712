#pragma once

#include <type_traits>

#include "weft/expr/functions.hpp"

/// Takes the numbers out of a formula such as `-alpha * A`, since a product can apply them for nothing. Divisors
/// stay: their reciprocals would be rounded, and a factor is often divided to keep its products in range.
namespace weft::detail {

template <class Scale, class Rest>
struct ScaleAndRest {
  Scale scale;
  Rest rest;
};

/// For a tree `E` within a product that computes in `T`: `of(e, scale)` gives what is left of it, and `scale` times
/// the numbers that it had.
template <class T, class E>
struct Scaling {
  using rest = E;
  template <class Scale>
  static ScaleAndRest<Scale, E> of(const E& e, const Scale& scale) {
    return {scale, e};
  }
};

template <class T, class E, class Scale>
auto without_scale(const E& e, const Scale& scale) {
  return Scaling<T, E>::of(e, scale);
}

template <class E, class T>
concept ComputesLike = std::is_same_v<real_of<compute_of<E>>, real_of<T>>;

template <class T, class L, class R>
  requires((rank_of<L> == 0) != (rank_of<R> == 0) && ComputesLike<L, T>)
struct Scaling<T, Node<EntryWise<Times>, L, R>> {
  static constexpr int number = rank_of<L> == 0 ? 0 : 1;
  using rest = typename Scaling<T, std::conditional_t<number == 0, R, L>>::rest;
  template <class Scale>
  static auto of(const Node<EntryWise<Times>, L, R>& e, const Scale& scale) {
    return without_scale<T>(at<1 - number>(e.args), map_entries(Times{}, scale, at<number>(e.args)));
  }
};

template <class T, ComputesLike<T> E>
struct Scaling<T, Node<EntryWise<Negate>, E>> {
  using rest = typename Scaling<T, E>::rest;
  template <class Scale>
  static auto of(const Node<EntryWise<Negate>, E>& e, const Scale& scale) {
    return without_scale<T>(at<0>(e.args), map_entries(Negate{}, scale));
  }
};

template <class T, class E>
using unscaled_t = typename Scaling<T, E>::rest;

}  // namespace weft::detail
