#pragma once

#include <type_traits>
#include <utility>

#include "weft/core/math.hpp"
#include "weft/expr/functions.hpp"

namespace weft {
namespace detail {

struct Sum : Plus {
  static constexpr const char* name = "sum";
  static constexpr bool accepts_empty = true;
  template <class T>
  WEFT_FN static T identity() {
    return T{};
  }
};

struct Min : Minimum {
  static constexpr const char* name = "min";
  static constexpr bool accepts_empty = false;
  template <class T>
  WEFT_FN static T identity() {
    return math::highest<T>;
  }
};

struct Max : Maximum {
  static constexpr const char* name = "max";
  static constexpr bool accepts_empty = false;
  template <class T>
  WEFT_FN static T identity() {
    return math::lowest<T>;
  }
};

/// Blue's sum of squares: very small and very large entries are scaled and summed apart, so one pass gives a norm that
/// neither overflows nor underflows. The squares of floats need none of this: they are summed as doubles.
struct ScaledSquares {
  static constexpr double small_limit = 0x1p-480;
  static constexpr double large_limit = 0x1p+480;
  static constexpr double scale_up = 0x1p+600;
  static constexpr double scale_down = 0x1p-600;

  double small, medium, large;

  friend WEFT_FN ScaledSquares operator+(ScaledSquares a, ScaledSquares b) {
    return {a.small + b.small, a.medium + b.medium, a.large + b.large};
  }
};

template <>
struct PrecisionTraits<ScaledSquares> {
  using storage = ScaledSquares;
  using compute = ScaledSquares;
};

struct Square {
  static constexpr const char* name = "square";

  WEFT_FN double operator()(float x) const { return double{x} * double{x}; }
  WEFT_FN ScaledSquares operator()(double x) const {
    const bool small = std::fabs(x) < ScaledSquares::small_limit;
    const bool large = std::fabs(x) > ScaledSquares::large_limit;
    x *= small ? ScaledSquares::scale_up : large ? ScaledSquares::scale_down : 1;
    return {small ? x * x : 0, small || large ? 0 : x * x, large ? x * x : 0};
  }
  template <class T>
  WEFT_FN auto operator()(complex<T> z) const {
    return (*this)(z.real()) + (*this)(z.imag());
  }
};

struct RootOfSquares {
  static constexpr const char* name = "sqrt";

  WEFT_FN float operator()(double squares) const { return static_cast<float>(std::sqrt(squares)); }
  WEFT_FN double operator()(ScaledSquares sums) const {
    if (std::isnan(sums.medium)) return sums.medium;
    const double medium = std::sqrt(sums.medium);
    if (sums.large > 0) return std::hypot(std::sqrt(sums.large) * ScaledSquares::scale_up, medium);
    if (sums.small > 0) return std::hypot(std::sqrt(sums.small) * ScaledSquares::scale_down, medium);
    return medium;
  }
};

template <class Fold, class E>
auto reduce(const E& e) {
  if constexpr (std::is_same_v<compute_of<E>, bool>) {
    return reduce<Fold>(with_real_type<std::int64_t>(e));
  } else {
    return make_node(Reduction<Fold>{}, e);
  }
}

}  // namespace detail

template <detail::Expression E>
auto sum(E&& e) {
  return detail::reduce<detail::Sum>(detail::operand(std::forward<E>(e)));
}

/// The least entry, or NaN if there is one. An empty array throws.
template <detail::Expression E>
auto min(E&& e) {
  return detail::reduce<detail::Min>(detail::operand(std::forward<E>(e)));
}

/// The greatest entry, or NaN if there is one. An empty array throws.
template <detail::Expression E>
auto max(E&& e) {
  return detail::reduce<detail::Max>(detail::operand(std::forward<E>(e)));
}

/// The sum of `conj(left[i]) * right[i]`.
template <detail::Expression L, detail::Expression R>
auto dot(L&& left, R&& right) {
  static_assert(detail::may_match(detail::rank_of<L>, detail::rank_of<R>),
                "weft: dot() needs two arrays with the same number of axes");
  return sum(multiply(conj(std::forward<L>(left)), std::forward<R>(right)));
}

/// The Euclidean norm of all entries, which neither overflows nor underflows on the way.
template <detail::Expression E>
auto norm(E&& e) {
  static_assert(detail::Floating<detail::compute_of<E>>,
                "weft: this function needs floating-point operands; use cast<P>()");
  return detail::map_entries(detail::RootOfSquares{},
                             sum(detail::map_entries(detail::Square{}, detail::operand(std::forward<E>(e)))));
}

}  // namespace weft
