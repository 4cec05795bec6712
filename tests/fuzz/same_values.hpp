#pragma once

#include <algorithm>
#include <cmath>

#include "weft/core/precision.hpp"

namespace fuzz {

/// Unlike `==`, this tells -0 from 0, and takes all NaNs as alike.
template <class Value>
bool same_value(Value left, Value right) {
  if constexpr (weft::detail::Complex<Value>) {
    return same_value(left.real(), right.real()) && same_value(left.imag(), right.imag());
  } else if constexpr (weft::detail::Floating<Value>) {
    const auto a = static_cast<double>(left), b = static_cast<double>(right);
    return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
  } else {
    return left == right;
  }
}

template <class List>
bool same_values(const List& left, const List& right) {
  return std::ranges::equal(left, right, same_value<typename List::value_type>);
}

}  // namespace fuzz
