#pragma once

#include <cmath>
#include <complex>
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
  constexpr operator std::complex<T>() const { return {real_, imag_}; }

  WEFT_FN constexpr T real() const { return real_; }
  WEFT_FN constexpr T imag() const { return imag_; }

  friend WEFT_FN constexpr bool operator==(complex a, complex b) { return a.real_ == b.real_ && a.imag_ == b.imag_; }
  friend WEFT_FN constexpr complex operator-(complex a) { return {-a.real_, -a.imag_}; }
  friend WEFT_FN constexpr complex operator+(complex a, complex b) { return {a.real_ + b.real_, a.imag_ + b.imag_}; }
  friend WEFT_FN constexpr complex operator-(complex a, complex b) { return {a.real_ - b.real_, a.imag_ - b.imag_}; }
  friend WEFT_FN constexpr complex operator*(complex a, T b) { return {a.real_ * b, a.imag_ * b}; }
  friend WEFT_FN constexpr complex operator*(T a, complex b) { return b * a; }
  friend WEFT_FN constexpr complex operator/(complex a, T b) { return {a.real_ / b, a.imag_ / b}; }
  friend WEFT_FN constexpr complex operator*(complex a, complex b) {
    return {a.real_ * b.real_ - a.imag_ * b.imag_, a.real_ * b.imag_ + a.imag_ * b.real_};
  }
  /// Smith's division: it never forms |b|², which overflows long before the quotient does.
  friend WEFT_FN complex operator/(complex a, complex b) {
    if (b.imag_ == 0) return a / b.real_;
    if (std::fabs(b.real_) >= std::fabs(b.imag_)) {
      const T ratio = b.imag_ / b.real_;
      return complex(a.real_ + a.imag_ * ratio, a.imag_ - a.real_ * ratio) / (b.real_ + b.imag_ * ratio);
    }
    const T ratio = b.real_ / b.imag_;
    return complex(a.real_ * ratio + a.imag_, a.imag_ * ratio - a.real_) / (b.real_ * ratio + b.imag_);
  }

 private:
  T real_, imag_;
};

}  // namespace weft
