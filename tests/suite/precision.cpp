// Which type a formula computes in, and when it rounds.

#include <doctest/doctest.h>

#include <complex>
#include <cstdint>
#include <type_traits>
#include <utility>
#include <vector>

#include "support/dense.hpp"

namespace {

using test::Values;
using test::Vec;
using weft::cast;
using weft::into;
using Floats = std::vector<float>;
using Mixed = weft::Precision<float, double>;
using ComplexFloat = std::complex<float>;

/// Whether the formula `E` evaluates to a vector of precision `P`. It compiles no kernel.
template <class P, class E>
constexpr bool has_precision = std::is_same_v<weft::detail::array_for<E>, Vec<P>>;

static_assert(std::is_same_v<weft::value_t<Vec<Mixed>>, float> && std::is_same_v<weft::real_t<Vec<Mixed>>, double>);
static_assert(std::is_same_v<weft::scalar_t<Vec<Mixed>>, weft::Scalar<double, test::B>>);
static_assert(std::is_same_v<weft::real_t<Vec<ComplexFloat>>, float>);

static_assert(has_precision<float, decltype(2.0 * Vec<float>() + weft::ones(1))>, "numbers never widen an array");
static_assert(has_precision<float, decltype(Vec<float>() / norm(Vec<double>()))>, "nor do scalars");
static_assert(has_precision<ComplexFloat, decltype(std::complex<double>() * Vec<float>())>);
static_assert(has_precision<ComplexFloat, decltype(Vec<float>() + Vec<ComplexFloat>())>);
static_assert(has_precision<float, decltype(abs(Vec<ComplexFloat>()))>);
static_assert(has_precision<std::int16_t, decltype(Vec<std::int16_t>() * 2 + Vec<std::int16_t>())>);
static_assert(has_precision<Mixed, decltype(2 * Vec<Mixed>() - Vec<Mixed>())>);
static_assert(has_precision<double, decltype(Vec<Mixed>() + Vec<double>())>);
static_assert(has_precision<Mixed, decltype(cast<Mixed>(Vec<float>()))>);

constexpr float tiny = 0x1p-30F;  // lost when it is added to 1 in float, but not in double

TEST_CASE("a Precision computes in the wide type and rounds once") {
  for (const int n : {1, 139}) {
    const Floats ones(n, 1), small(n, tiny);
    const Vec<Mixed> x(ones), y(small);
    const Vec<float> narrow_x(ones), narrow_y(small);
    CHECK(to_host(x + y - x) == small);
    CHECK(to_host(narrow_x + narrow_y - narrow_x) == Floats(n, 0));
  }
}

TEST_CASE("a Precision accumulates in the wide type") {
  Floats values(1000, tiny);
  values[0] = 1;
  CHECK(sum(Vec<Mixed>(values)).value() == 1 + 999 * double{tiny});
}

TEST_CASE("a later statement of a pass reads the rounded value") {
  const Vec<Mixed> x = weft::ones(139);
  Vec<Mixed> y(139);
  weft::scalar_t<Vec<Mixed>> total;
  CHECK(test::cost_of([&] { fuse(into(y) = x + tiny, into(total) = sum(y)); }).passes == 1);
  CHECK(total.value() == 139);
}

TEST_CASE("a number is rounded to the type in which the array computes") {
  CHECK(to_host(Vec<float>{1} - (1 + 0x1p-30)) == Floats{0});
  CHECK(to_host(Vec<Mixed>{1} - (1 + 0x1p-30)) == Floats{-tiny});
}

TEST_CASE("cast rounds as a store would") {
  const Vec<double> x{0.1, -2.75};
  CHECK(to_host(cast<float>(x)) == Floats{0.1F, -2.75F});
  CHECK(to_host(cast<Mixed>(x) - x) == Values{double{0.1F} - 0.1, 0});
  CHECK(to_host(cast<std::int32_t>(x)) == std::vector<std::int32_t>{0, -2});
  CHECK(to_host(cast<double>(weft::iota(2)) + x) == Values{0.1, -1.75});
}

TEST_CASE("an explicit constructor converts between precisions") {
  const Vec<double> x{0.1, 2};
  CHECK(to_host(Vec<float>(x)) == Floats{0.1F, 2});
  CHECK(to_host(Vec<ComplexFloat>(x)) == std::vector<ComplexFloat>{0.1F, 2});
}

TEST_CASE("a Scalar of another precision takes a reduction") {
  const weft::Scalar<float, test::B> total = sum(Vec<Mixed>{1, tiny});
  CHECK(total.value() == 1);
}

}  // namespace
