#pragma once

#include <cmath>
#include <complex>
#include <iosfwd>
#include <type_traits>

#include "weft/core/config.hpp"

namespace weft {

/// The complex number that kernels compute with, since `std::complex` cannot be used on a GPU. It has the layout of
/// `std::complex<T>`, whose memory it reads and writes in place, and converts to and from it on the host.
template <class T>
class __attribute__((may_alias)) complex {
 public:
  using value_type = T;

  complex() = default;
  WEFT_FN constexpr complex(T real, T imag = T{}) : real_(real), imag_(imag) {}
  constexpr complex(const std::complex<T>& z) : real_(z.real()), imag_(z.imag()) {}
  /// Widens narrow parts.
  template <class Part>
    requires(std::is_floating_point_v<T> && !std::is_arithmetic_v<Part>)
  WEFT_FN constexpr complex(const complex<Part>& z) : real_(z.real()), imag_(z.imag()) {}
  constexpr operator std::complex<T>() const { return {real_, imag_}; }

  WEFT_FN constexpr T real() const { return real_; }
  WEFT_FN constexpr T imag() const { return imag_; }

  friend WEFT_FN constexpr bool operator==(complex a, complex b) { return a.real_ == b.real_ && a.imag_ == b.imag_; }
  friend WEFT_FN constexpr complex operator-(complex a) { return of(-a.real_, -a.imag_); }
  friend WEFT_FN constexpr complex operator+(complex a, complex b) { return of(a.real_ + b.real_, a.imag_ + b.imag_); }
  friend WEFT_FN constexpr complex operator-(complex a, complex b) { return of(a.real_ - b.real_, a.imag_ - b.imag_); }
  friend WEFT_FN constexpr complex operator*(complex a, T b) { return of(a.real_ * b, a.imag_ * b); }
  friend WEFT_FN constexpr complex operator*(T a, complex b) { return b * a; }
  friend WEFT_FN constexpr complex operator/(complex a, T b) { return of(a.real_ / b, a.imag_ / b); }
  friend WEFT_FN constexpr complex operator*(complex a, complex b) {
    return of(a.real_ * b.real_ - a.imag_ * b.imag_, a.real_ * b.imag_ + a.imag_ * b.real_);
  }
  /// Smith's division: it never forms |b|², which overflows long before the quotient does.
  friend WEFT_FN complex operator/(complex a, complex b) {
    static_assert(std::is_floating_point_v<T>, "weft: complex integers have no quotient; use cast<P>()");
    if (b.imag_ == 0) return a / b.real_;
    if (std::fabs(b.real_) >= std::fabs(b.imag_)) {
      const T ratio = b.imag_ / b.real_;
      return complex(a.real_ + a.imag_ * ratio, a.imag_ - a.real_ * ratio) / (b.real_ + b.imag_ * ratio);
    }
    const T ratio = b.real_ / b.imag_;
    return complex(a.real_ * ratio + a.imag_, a.imag_ * ratio - a.real_) / (b.real_ * ratio + b.imag_);
  }

 private:
  /// Undoes C++'s promotion of short integers.
  WEFT_FN WEFT_INLINE static constexpr complex of(decltype(+T{}) real, decltype(+T{}) imag) {
    return {static_cast<T>(real), static_cast<T>(imag)};
  }

  T real_, imag_;
};

template <class Char, class CharTraits, class T>
std::basic_ostream<Char, CharTraits>& operator<<(std::basic_ostream<Char, CharTraits>& out, const complex<T>& z) {
  return out << std::complex<decltype(+z.real())>(z.real(), z.imag());
}

}  // namespace weft
