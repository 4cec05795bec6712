// The complex arithmetic of kernels, where the textbook formulas fail.

#include <doctest/doctest.h>

#include <cmath>
#include <complex>
#include <limits>

#include "weft/core/math.hpp"

namespace {

namespace math = weft::detail::math;
using Wide = std::complex<long double>;

template <class T>
Wide wide(weft::complex<T> z) {
  return {z.real(), z.imag()};
}

template <class T>
bool is_close(weft::complex<T> found, Wide expected) {
  return std::abs(wide(found) - expected) <= 4 * std::numeric_limits<T>::epsilon() * std::abs(expected);
}

TEST_CASE_TEMPLATE("a quotient is right when the squares of its parts are out of range", T, float, double) {
  for (const T scale : {std::numeric_limits<T>::max() / 16, std::numeric_limits<T>::min()}) {
    const weft::complex<T> a(scale, 2 * scale), b(3 * scale, -4 * scale), c(4 * scale, 3 * scale);
    CHECK(is_close(a / b, Wide(-0.2L, 0.4L)));
    CHECK(is_close(a / c, Wide(0.4L, 0.2L)));
  }
}

TEST_CASE_TEMPLATE("a square root is right in every quadrant and at every size", T, float, double) {
  using Limits = std::numeric_limits<T>;
  const T parts[] = {0, -T{0}, Limits::denorm_min(), -Limits::min(), T{0.75}, -4, Limits::max(), -Limits::max()};
  for (const T real : parts) {
    for (const T imag : parts) {
      CAPTURE(real);
      CAPTURE(imag);
      CHECK(is_close(math::sqrt(weft::complex<T>(real, imag)), std::sqrt(Wide(real, imag))));
    }
  }
  constexpr T inf = Limits::infinity();
  CHECK(math::sqrt(weft::complex<T>(1, -inf)) == weft::complex<T>(inf, -inf));
  CHECK(math::sqrt(weft::complex<T>(-inf, 1)) == weft::complex<T>(0, inf));
}

TEST_CASE("powers of zero, and an exponential that overflows, are not NaN") {
  using Complex = weft::complex<double>;
  CHECK(math::pow(Complex(0), 0.0) == Complex(1));
  CHECK(math::pow(Complex(0), Complex(2, 1)) == Complex(0));
  CHECK(math::exp(Complex(1000)) == Complex(std::numeric_limits<double>::infinity()));
}

}  // namespace
