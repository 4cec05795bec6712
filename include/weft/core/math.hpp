#pragma once

#include <cmath>
#include <type_traits>

#include "weft/core/precision.hpp"

/// Elementary functions of real and complex numbers, the same on the host and on a GPU.
namespace weft::detail::math {

using std::cos;
using std::exp;
using std::log;
using std::sin;
using std::sqrt;

template <class T>
WEFT_FN constexpr T min(T a, T b) {
  return b < a ? b : a;
}

template <class T>
WEFT_FN constexpr T max(T a, T b) {
  return a < b ? b : a;
}

template <Integer T>
WEFT_FN constexpr T ceil_div(T a, std::type_identity_t<T> b) {
  return (a + b - 1) / b;
}

template <class T>
WEFT_FN constexpr real_of<T> real(T x) {
  if constexpr (Complex<T>) {
    return x.real();
  } else {
    return x;
  }
}

template <class T>
WEFT_FN constexpr real_of<T> imag([[maybe_unused]] T x) {
  if constexpr (Complex<T>) {
    return x.imag();
  } else {
    return 0;
  }
}

template <class T>
WEFT_FN constexpr T conj(T x) {
  if constexpr (Complex<T>) {
    return T(x.real(), -x.imag());
  } else {
    return x;
  }
}

template <class T>
WEFT_FN real_of<T> abs(T x) {
  if constexpr (Complex<T>) {
    return std::hypot(x.real(), x.imag());
  } else if constexpr (Floating<T>) {
    return std::fabs(x);
  } else if constexpr (std::is_signed_v<T>) {
    return static_cast<T>(x < 0 ? -x : x);
  } else {
    return x;
  }
}

template <class T>
WEFT_FN bool is_nan([[maybe_unused]] T x) {
  if constexpr (Floating<T>) {
    return std::isnan(x);
  } else {
    return false;
  }
}

template <Floating T>
WEFT_FN bool is_finite(T x) {
  return std::isfinite(math::real(x)) && std::isfinite(math::imag(x));
}

template <class T>
WEFT_FN complex<T> sqrt(complex<T> z) {
  if (z == complex<T>(0)) return {0, z.imag()};
  if (std::isinf(z.imag())) return {highest<T>, z.imag()};
  // The sum below must neither overflow nor round a subnormal to zero.
  const T scale = std::fabs(z.real()) < 1 && std::fabs(z.imag()) < 1 ? 2 / epsilon<T> : T(0.25);
  const complex<T> scaled = z * scale * scale;
  // The larger part comes from a sum and the smaller from a quotient, so that neither cancels.
  const T larger = std::sqrt((std::fabs(scaled.real()) + math::abs(scaled)) / 2) / scale;
  const T smaller = std::fabs(z.imag()) / larger / 2;
  return z.real() >= 0 ? complex<T>(larger, std::copysign(smaller, z.imag()))
                       : complex<T>(smaller, std::copysign(larger, z.imag()));
}

template <class T>
WEFT_FN complex<T> exp(complex<T> z) {
  const T modulus = std::exp(z.real());
  return z.imag() == 0 ? complex<T>(modulus, z.imag()) : modulus * complex<T>(std::cos(z.imag()), std::sin(z.imag()));
}

template <class T>
WEFT_FN complex<T> log(complex<T> z) {
  return {std::log(math::abs(z)), std::atan2(z.imag(), z.real())};
}

template <class T>
WEFT_FN complex<T> sin(complex<T> z) {
  return {std::sin(z.real()) * std::cosh(z.imag()), std::cos(z.real()) * std::sinh(z.imag())};
}

template <class T>
WEFT_FN complex<T> cos(complex<T> z) {
  return {std::cos(z.real()) * std::cosh(z.imag()), -std::sin(z.real()) * std::sinh(z.imag())};
}

template <Floating Base, Floating Exponent>
WEFT_FN auto pow(Base base, Exponent exponent) {
  using Result = complex_if<real_of<Base>, Base, Exponent>;
  if constexpr (Complex<Result>) {
    if (Result(exponent) == Result(0)) return Result(1);
    if (Result(base) == Result(0) && math::real(exponent) > 0) return Result(0);
    return math::exp(exponent * math::log(Result(base)));
  } else {
    return std::pow(base, exponent);
  }
}

}  // namespace weft::detail::math

namespace weft {

// For the functors of `elementwise`, which get complex entries as `weft::complex`.

template <class T>
WEFT_FN T abs(complex<T> z) {
  return detail::math::abs(z);
}

template <class T>
WEFT_FN complex<T> conj(complex<T> z) {
  return detail::math::conj(z);
}

}  // namespace weft
