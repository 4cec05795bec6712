#pragma once

#include <complex>
#include <cstdint>
#include <limits>
#include <type_traits>
#include <utility>

#include "weft/core/complex.hpp"
#include "weft/core/config.hpp"
#include "weft/core/narrow_format.hpp"

namespace weft {
namespace detail {

/// What a reduction or a `Scalar` evaluates to.
template <class E, class = typename std::remove_cvref_t<E>::traits>
using evaluated_t = decltype(std::declval<E>().value());

/// A way to store a `float` in fewer bits. All arithmetic is that of the `float` to which it converts.
template <int ExponentBits, int FractionBits>
class NarrowFloat {
  template <class T>
  using Operand = std::conditional_t<std::is_floating_point_v<T>, T, float>;

 public:
  using format = NarrowFormat<ExponentBits, FractionBits>;
  using bits_type = typename format::Bits;

  NarrowFloat() = default;
  /// Rounds once: to nearest, and ties to even.
  template <class T>
    requires std::is_arithmetic_v<T>
  WEFT_FN WEFT_INLINE constexpr NarrowFloat(T x)
      : bits_(__builtin_is_constant_evaluated()
                  ? static_cast<bits_type>(format::template encode<std::int32_t>(rounded_to_odd(x)))
                  : format::round(rounded_to_odd(x))) {}
  template <int OtherExponentBits, int OtherFractionBits>
  WEFT_FN constexpr explicit NarrowFloat(NarrowFloat<OtherExponentBits, OtherFractionBits> x)
      : NarrowFloat(static_cast<float>(x)) {}
  /// So that `value_t<V> length = norm(x)` compiles in every precision.
  template <class E>
    requires std::is_arithmetic_v<evaluated_t<E>>
  NarrowFloat(E&& scalar)
      : NarrowFloat(std::forward<E>(scalar).value()) {}  // NOLINT(bugprone-forwarding-reference-overload)

  WEFT_FN WEFT_INLINE constexpr operator float() const {
    return __builtin_is_constant_evaluated() ? format::template decode<float>(std::int32_t{bits_})
                                             : format::widen(bits_);
  }

  WEFT_FN WEFT_INLINE static constexpr NarrowFloat from_bits(bits_type bits) {
    NarrowFloat x{};
    x.bits_ = bits;
    return x;
  }
  WEFT_FN WEFT_INLINE constexpr bits_type bits() const { return bits_; }

  // clang-format off
  template <class T> WEFT_FN constexpr NarrowFloat& operator+=(T x) { return *this = *this + Operand<T>(x); }
  template <class T> WEFT_FN constexpr NarrowFloat& operator-=(T x) { return *this = *this - Operand<T>(x); }
  template <class T> WEFT_FN constexpr NarrowFloat& operator*=(T x) { return *this = *this * Operand<T>(x); }
  template <class T> WEFT_FN constexpr NarrowFloat& operator/=(T x) { return *this = *this / Operand<T>(x); }
  // clang-format on

 private:
  bits_type bits_;
};

template <class T>
inline constexpr bool is_narrow_float = false;
template <int ExponentBits, int FractionBits>
inline constexpr bool is_narrow_float<NarrowFloat<ExponentBits, FractionBits>> = true;

/// A real floating-point type that is narrower than `float`.
template <class T>
concept Narrow = is_narrow_float<std::remove_cv_t<T>>;

template <class T>
concept RealNumber = std::is_arithmetic_v<T> || Narrow<T>;

}  // namespace detail

/// The bits of CUDA's `__half`, `__nv_bfloat16`, `__nv_fp8_e4m3` and `__nv_fp8_e5m2`.
using float16 = detail::NarrowFloat<5, 10>;
using bfloat16 = detail::NarrowFloat<8, 7>;
using float8_e4m3 = detail::NarrowFloat<4, 3>;
using float8_e5m2 = detail::NarrowFloat<5, 2>;

/// In `Precision<float, tf32>`, lets dense products round their factors to 11 bits, for tensor cores.
struct tf32 {};

/// Two narrow parts, which `std::complex` does not allow. All arithmetic is that of `complex<float>`.
template <int ExponentBits, int FractionBits>
class __attribute__((may_alias)) complex<detail::NarrowFloat<ExponentBits, FractionBits>> {
  using T = detail::NarrowFloat<ExponentBits, FractionBits>;
  using Wide = complex<float>;

 public:
  using value_type = T;

  complex() = default;
  template <detail::RealNumber Real, detail::RealNumber Imag = T>
  WEFT_FN constexpr complex(Real real, Imag imag = {}) : real_(real), imag_(imag) {}
  template <class U>
  WEFT_FN constexpr explicit complex(const complex<U>& z) : real_(z.real()), imag_(z.imag()) {}
  template <class U>
  constexpr complex(const std::complex<U>& z) : real_(z.real()), imag_(z.imag()) {}
  template <class E, class = detail::evaluated_t<E>>
  complex(E&& scalar) : complex(std::forward<E>(scalar).value()) {}  // NOLINT(bugprone-forwarding-reference-overload)
  constexpr operator std::complex<float>() const { return {real_, imag_}; }

  WEFT_FN constexpr T real() const { return real_; }
  WEFT_FN constexpr T imag() const { return imag_; }

  WEFT_FN constexpr Wide operator+() const { return *this; }
  WEFT_FN constexpr Wide operator-() const { return -Wide(*this); }
  WEFT_FN constexpr bool operator==(const complex& z) const { return Wide(*this) == Wide(z); }

  // The other operand is deduced, so that a number is not rounded on its way in.
#define WEFT_WIDENED(op)                                           \
  template <class U>                                               \
    requires std::is_convertible_v<U, Wide>                        \
  WEFT_FN constexpr Wide operator op(const U& other) const {       \
    return Wide(*this) op Wide(other);                             \
  }                                                                \
  template <detail::RealNumber U>                                  \
  friend WEFT_FN constexpr Wide operator op(U number, complex z) { \
    return Wide(static_cast<float>(number)) op Wide(z);            \
  }
  WEFT_WIDENED(+)
  WEFT_WIDENED(-)
  WEFT_WIDENED(*)
  WEFT_WIDENED(/)
#undef WEFT_WIDENED

 private:
  T real_, imag_;
};

}  // namespace weft

template <int ExponentBits, int FractionBits>
class std::numeric_limits<weft::detail::NarrowFloat<ExponentBits, FractionBits>> : public std::numeric_limits<float> {
  using T = weft::detail::NarrowFloat<ExponentBits, FractionBits>;
  using Format = typename T::format;

  static constexpr T with(int bits) { return T::from_bits(static_cast<typename T::bits_type>(bits)); }

 public:
  static constexpr bool is_iec559 = FractionBits == 10;
  static constexpr bool has_infinity = Format::has_infinity;
  static constexpr bool has_signaling_NaN = Format::has_infinity;
  static constexpr int digits = FractionBits + 1;
  static constexpr int digits10 = FractionBits * 301 / 1000;
  static constexpr int max_digits10 = 2 + digits * 301 / 1000;
  static constexpr int min_exponent = 2 - Format::bias;
  static constexpr int max_exponent = Format::bias + (has_infinity ? 1 : 2);
  static constexpr int min_exponent10 = (min_exponent - 1) * 301 / 1000;
  static constexpr int max_exponent10 = max_exponent * 301 / 1000;

  static constexpr T min() noexcept { return with(Format::least_normal); }
  static constexpr T max() noexcept { return with(Format::greatest); }
  static constexpr T lowest() noexcept { return with(Format::sign | Format::greatest); }
  static constexpr T epsilon() noexcept { return with((Format::bias - FractionBits) << FractionBits); }
  static constexpr T round_error() noexcept { return with((Format::bias - 1) << FractionBits); }
  static constexpr T infinity() noexcept { return with(has_infinity ? Format::greatest + 1 : 0); }
  static constexpr T quiet_NaN() noexcept { return with(Format::nan); }
  static constexpr T signaling_NaN() noexcept { return with(has_infinity ? Format::greatest + 2 : Format::nan); }
  static constexpr T denorm_min() noexcept { return with(1); }
};
