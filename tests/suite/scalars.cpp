// Scalar: a number that stays with the backend until the host asks for it.

#include <doctest/doctest.h>

#include <complex>
#include <sstream>
#include <type_traits>
#include <utility>
#include <vector>

#include "support/dense.hpp"

namespace {

using test::Complex;
using test::cost_of;
using test::Values;
using weft::into;
using Vec = test::Vec<>;
using Scalar = weft::Scalar<double, test::B>;

static_assert(std::is_same_v<weft::scalar_t<Vec>, Scalar>);
static_assert(std::is_same_v<weft::scalar_t<weft::View<const test::Vec<Complex>>>, weft::Scalar<Complex, test::B>>);

TEST_CASE("a Scalar starts as zero, a number or a reduction") {
  const Vec x{1, 2};
  const Scalar zero, two = 2, placed(3.0, x.space().backend()), total = sum(x);
  CHECK(zero.value() == 0);
  CHECK(two.value() == 2);
  CHECK(placed.value() == 3);
  CHECK(total.value() == 3);
}

TEST_CASE("only reading a value waits") {
  Vec x{1, 2};
  Scalar s, t;
  const auto assigning = cost_of([&] {
    s = sum(x);
    t = s;
    s = 4;
    s += t;
    x *= s;
  });
  CHECK(assigning.waits == 0);
  CHECK(to_host(x) == Values{7, 14});

  double value = 0;
  std::ostringstream out;
  CHECK(cost_of([&] { value = s; }).waits == 1);
  CHECK(value == 7);
  CHECK(cost_of([&] { value = sum(x); }).waits == 1);
  CHECK(value == 21);
  CHECK(cost_of([&] { out << s << ' ' << sum(x) << ' ' << s + t; }).waits == 3);
  CHECK(out.str() == "7 21 10");
  CHECK(eval(sum(x)) == 21);
  CHECK(eval(s) == 7);
}

TEST_CASE("copies are independent, and a move keeps the value") {
  Scalar s = sum(Vec{1, 2});
  Scalar copy = s;
  s = 5;
  CHECK(copy.value() == 3);
  std::swap(s, copy);
  CHECK(s.value() == 3);
  CHECK(copy.value() == 5);

  std::vector<Scalar> history;
  for (int k = 0; k < 20; ++k) history.emplace_back(s + k);  // NOLINT(performance-inefficient-vector-operation)
  CHECK(history.front().value() == 3);
  CHECK(history.back().value() == 22);
}

TEST_CASE("entry-wise functions work on scalars") {
  const Scalar s = sum(Vec{-4, -5});
  CHECK(where(s < 0, sqrt(abs(s)), s).value() == 3);
  CHECK(static_cast<bool>(s < 0));

  const weft::Scalar<Complex, test::B> z = Complex(3, 4);
  CHECK((z * conj(z) / imag(z)).value() == Complex(6.25, 0));
}

TEST_CASE("real and conj of a real Scalar are numbers too, as generic code expects") {
  const Scalar s = 2;
  const double part = real(s), conjugate = conj(s);
  CHECK(part == 2);
  CHECK(conjugate == 2);
}

TEST_CASE("a named formula reads its Scalar when it runs") {
  Scalar s = 1;
  const auto next = s + 1;
  s = 10;
  CHECK(next.value() == 11);
}

TEST_CASE("scalar statements run in order, after the loop of their pass") {
  Vec x{1, 2};
  Scalar s = 10, old, twice;
  const auto cost = cost_of([&] { fuse(into(x) *= s, into(old) = s, into(s) = sum(x), into(twice) = s + s); });
  CHECK(cost.passes == 1);
  CHECK(to_host(x) == Values{10, 20});
  CHECK(old.value() == 10);
  CHECK(s.value() == 30);
  CHECK(twice.value() == 60);
}

TEST_CASE("a reduction may read the Scalar that it replaces") {
  const Vec x = weft::ones(70001);
  Scalar s = 2;
  s = sum(x * s);
  CHECK(s.value() == 140002);
}

TEST_CASE("a Scalar fills an array") {
  Vec x(3);
  x = Scalar(sum(Vec{1, 2}));
  CHECK(to_host(x) == Values{3, 3, 3});
}

}  // namespace
