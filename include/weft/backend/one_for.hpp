#pragma once

#include <tuple>
#include <type_traits>

#include "weft/core/precision.hpp"

namespace weft::detail {

/// Chooses among four versions of something, in the order of LAPACK's letters s, d, c and z.
template <class T, class S, class D, class C, class Z>
constexpr auto one_for(S s, D d, C c, Z z) {
  return std::get<(Complex<T> ? 2 : 0) + std::is_same_v<real_of<T>, double>>(std::tuple(s, d, c, z));
}

}  // namespace weft::detail
