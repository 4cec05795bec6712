#pragma once

#include <cstddef>
#include <utility>

#include "weft/core/config.hpp"

namespace weft::detail {

template <std::size_t I, class T>
struct Slot {
  T value;
};

/// A tuple that is an aggregate: trivially copyable if its members are, usable on a GPU and cheap to compile. A
/// function that takes `IndexedTuple<std::index_sequence<I...>, T...>` has the indices at hand for a fold.
template <class Indices, class... T>
struct IndexedTuple;

template <std::size_t... I, class... T>
struct IndexedTuple<std::index_sequence<I...>, T...> : Slot<I, T>... {
  static constexpr std::size_t size = sizeof...(T);
};

template <class... T>
using Tuple = IndexedTuple<std::index_sequence_for<T...>, T...>;

template <std::size_t I, class T>
WEFT_FN WEFT_INLINE constexpr const T& at(const Slot<I, T>& slot) {
  return slot.value;
}

template <std::size_t I, class T>
WEFT_FN WEFT_INLINE constexpr T& at(Slot<I, T>& slot) {
  return slot.value;
}

WEFT_CALLS_EITHER_SIDE
template <class... T>
WEFT_FN WEFT_INLINE constexpr Tuple<T...> tuple_of(const T&... values) {
  return {{values}...};
}

/// Concatenation.
template <std::size_t... I, class... T, std::size_t... J, class... U>
WEFT_INLINE constexpr auto operator+([[maybe_unused]] const IndexedTuple<std::index_sequence<I...>, T...>& a,
                                     [[maybe_unused]] const IndexedTuple<std::index_sequence<J...>, U...>& b) {
  return tuple_of(at<I>(a)..., at<J>(b)...);
}

template <std::size_t First, class Whole, std::size_t... I>
constexpr auto subtuple(const Whole& whole, std::index_sequence<I...>) {
  return tuple_of(at<First + I>(whole)...);
}

}  // namespace weft::detail
