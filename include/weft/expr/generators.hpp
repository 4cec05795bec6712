#pragma once

#include <cstdint>

#include "weft/core/extents.hpp"
#include "weft/expr/operand.hpp"

namespace weft {
namespace detail {

// The shape is a parameter of these leaves so that argument-dependent lookup finds weft's operators for them.

template <class Shape>
struct Fill;

template <int Rank>
struct Fill<Extents<Rank>> {
  static constexpr Role role = Role::node;
  using traits = Traits<double, Rank, void, void, Typing::adaptive>;
  double value;
  Extents<Rank> extents;
};

/// The row-major position of each entry.
template <class Shape>
struct Iota;
template <int Rank>
struct Iota<Extents<Rank>> {
  static constexpr Role role = Role::node;
  using traits = Traits<std::int64_t, Rank, void, void, Typing::array>;
  Extents<Rank> extents;
};

}  // namespace detail

/// Lazy ones, which take the type and the placement of the expression they are in.
template <detail::Integer... Sizes>
  requires(sizeof...(Sizes) > 0)
detail::Fill<Extents<sizeof...(Sizes)>> ones(Sizes... sizes) {
  return {1, {sizes...}};
}

/// Lazy zeros, which take the type and the placement of the expression they are in.
template <detail::Integer... Sizes>
  requires(sizeof...(Sizes) > 0)
detail::Fill<Extents<sizeof...(Sizes)>> zeros(Sizes... sizes) {
  return {0, {sizes...}};
}

/// Lazily 0, 1, ..., size - 1, as `std::int64_t`.
template <detail::Integer Size>
detail::Iota<Extents<1>> iota(Size size) {
  return {{size}};
}

}  // namespace weft
