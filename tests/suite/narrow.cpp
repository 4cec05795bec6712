// Arrays and sparse matrices of narrow floating-point types and short integers.

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <sstream>
#include <type_traits>
#include <vector>

#include "support/dense.hpp"
#include "support/narrow_reference.hpp"

namespace {

using test::Complex;
using test::Numbers;
using test::Vec;
using weft::bfloat16;
using weft::float16;
using weft::float8_e4m3;
using weft::float8_e5m2;
using weft::into;
using ComplexHalf = weft::complex<float16>;
using Tf32 = weft::Precision<float, weft::tf32>;
using Bytes = weft::Precision<std::int8_t, std::int32_t>;

template <class P, class E>
constexpr bool evaluates_to = std::is_same_v<weft::detail::array_for<E>, Vec<P>>;

static_assert(std::is_same_v<weft::value_t<Vec<float16>>, float16> &&
              std::is_same_v<weft::real_t<Vec<float16>>, float>);
static_assert(std::is_same_v<weft::value_t<Vec<ComplexHalf>>, ComplexHalf>);
static_assert(std::is_same_v<weft::scalar_t<Vec<ComplexHalf>>, weft::Scalar<std::complex<float>, test::B>>);
static_assert(evaluates_to<float16, decltype(2.0 * Vec<float16>() + weft::ones(1))>);
static_assert(evaluates_to<bfloat16, decltype(Vec<bfloat16>() / norm(Vec<double>()))>);
static_assert(evaluates_to<float, decltype(Vec<float16>() + Vec<float>())>, "both compute in float");
static_assert(evaluates_to<Tf32, decltype(2 * Vec<Tf32>())> && std::is_same_v<weft::real_t<Vec<Tf32>>, float>);
static_assert(evaluates_to<double, decltype(float16() * Vec<double>())>);

template <class Value>
Numbers as_numbers(const std::vector<Value>& values) {
  Numbers numbers;
  for (const Value& value : values)
    numbers.emplace_back(weft::detail::math::real(value), weft::detail::math::imag(value));
  return numbers;
}

Complex rounded(Complex z, const test::NarrowReference* reference) {
  if (reference == nullptr) return z;
  return {static_cast<double>(reference->round(z.real())), static_cast<double>(reference->round(z.imag()))};
}

/// Whole numbers, on which float is exact, so that the only rounding is that of a store.
Numbers whole_numbers(int count, unsigned seed, int limit, bool is_complex) {
  test::Draw draw(seed);
  Numbers numbers(count);
  for (Complex& z : numbers) {
    z.real(draw.below(2 * limit + 1) - limit);
    if (is_complex) z.imag(draw.below(2 * limit + 1) - limit);
  }
  return numbers;
}

struct Outcome {
  Numbers x;
  Complex total;
  std::int64_t passes;
};

/// x += 3 y and the sum of that, on the entries from `first` on.
template <class P>
Outcome update(const Numbers& x_values, const Numbers& y_values, int first) {
  Vec<P> x = test::vector_from<P>(x_values), y = test::vector_from<P>(y_values);
  const auto x_part = x.slice(first, x.size()), y_part = y.slice(first, y.size());
  weft::scalar_t<Vec<P>> total;
  const auto cost = test::cost_of([&] { fuse(into(x_part) = x_part + 3 * y_part, into(total) = sum(x_part)); });
  return {as_numbers(to_host(x)), Complex(total.value()), static_cast<std::int64_t>(cost.passes)};
}

TEST_CASE("narrow: a formula rounds once, and a later sum reads what was stored, however the arrays are aligned") {
  const struct {
    const char* name;
    Outcome (*update)(const Numbers&, const Numbers&, int);
    const test::NarrowReference* reference;
    int limit;
  } types[] = {{"complex float16", update<ComplexHalf>, &test::float16_reference, 2000},
               {"float16", update<float16>, &test::float16_reference, 2000},
               {"bfloat16", update<bfloat16>, &test::bfloat16_reference, 2000},
               {"float8_e4m3", update<float8_e4m3>, &test::e4m3_reference, 200},
               {"int8, summed as int32", update<Bytes>, nullptr, 31}};
  for (const auto& type : types) {
    for (const int n : {0, 1, 9, 511, 1025, 20011}) {
      Numbers x = whole_numbers(n, 1, type.limit, &type == types), y = whole_numbers(n, 2, type.limit, &type == types);
      for (Complex& z : x) z = rounded(z, type.reference);
      for (Complex& z : y) z = rounded(z, type.reference);
      for (const int first : {0, 1, 16}) {
        if (first > n) continue;
        INFO(type.name, ": ", first, " to ", n);
        Numbers expected = x;
        Complex total = 0;
        for (int i = first; i < n; ++i) total += expected[i] = rounded(x[i] + 3.0 * y[i], type.reference);
        const Outcome outcome = type.update(x, y, first);
        CHECK(outcome.x == expected);
        CHECK(outcome.total == total);
        if (test::is_alone() && first < n) CHECK(outcome.passes == 1);
      }
    }
  }
}

TEST_CASE("narrow: a store and a cast round alike at every boundary") {
  const std::vector<float> numbers = test::e5m2_reference.boundaries<float>();
  const Vec<float> x(numbers);
  Vec<float8_e5m2> stored(x.space());
  Vec<float> cast(x.space());
  fuse(into(stored) = x, into(cast) = weft::cast<float8_e5m2>(x));
  const auto from_store = to_host(stored);
  const auto from_cast = to_host(cast);
  int wrong = 0;
  for (std::size_t k = 0; k < numbers.size(); ++k) {
    const long double expected = test::e5m2_reference.round(numbers[k]);
    wrong += !test::is_same_number(from_store[k], expected) || !test::is_same_number(from_cast[k], expected);
  }
  CHECK(wrong == 0);
}

TEST_CASE("narrow: copies and moves between ranks keep all bits") {
  std::vector<float8_e5m2> all(1283);
  for (std::size_t k = 0; k < all.size(); ++k) all[k] = float8_e5m2::from_bits(static_cast<std::uint8_t>(k));
  CHECK(test::same_bits(to_host(redistribute(Vec<float8_e5m2>(all), weft::Map::cyclic())), all));
  const Vec<float16> x{1, -0.1, 3e-7F, 65504, 5};
  CHECK(test::same_bits(to_host(redistribute(x, weft::Map::cyclic())), to_host(x)));
}

TEST_CASE("narrow: reductions leave the range of the type, and numbers are not rounded to it") {
  const Vec<float16> x{300, 400};
  const float16 length = norm(x);
  CHECK(length == 500);
  std::ostringstream text;
  text << x * 1e5 / 4e5 << Vec<ComplexHalf>{{1, 0.5}, 2};
  CHECK(text.str() == "[75, 100][(1,0.5), (2,0)]");
}

TEST_CASE("narrow: short integers may be complex") {
  using Pair = std::complex<std::int8_t>;
  const Vec<Pair> z{{1, 2}, {-3, 4}};
  CHECK(to_host(multiply(z, z) - 2 * z) == std::vector<Pair>{{-5, 0}, {-1, -32}});
  std::ostringstream text;
  text << z;
  CHECK(text.str() == "[(1,2), (-3,4)]");
}

TEST_CASE("narrow: an integer that the array cannot hold is not assigned") {
  Vec<std::int8_t> x(3);
  CHECK_THROWS_WITH(x = 300, doctest::Contains("300 does not fit the 8-bit integers"));
}

struct ToHalf {
  WEFT_FN float16 operator()(float x) const { return x; }
};

TEST_CASE("narrow: a formula goes on in float after a functor that returns a narrow type") {
  CHECK(to_host(weft::elementwise(ToHalf{}, Vec<float>{2049}) + 1 - 2048) == std::vector<float16>{1});
}

TEST_CASE("narrow: uniform is that of float, rounded down") {
  const auto wide = to_host(Vec<float>(weft::uniform<float>(1000, 7)));
  const auto narrow = to_host(Vec<float8_e4m3>(weft::uniform<float8_e4m3>(1000, 7)));
  int wrong = 0;
  for (std::size_t k = 0; k < wide.size(); ++k) {
    wrong += !(narrow[k] <= wide[k] && wide[k] < test::e4m3_reference.value(narrow[k].bits() + 1));
  }
  CHECK(wrong == 0);
}

template <class P>
Numbers product(const test::Entries& entries, const Numbers& x, weft::Layout layout) {
  auto A = test::matrix_from<test::Csr<P>>(entries);
  A.use_layout(layout);
  return as_numbers(to_host(A * test::vector_from<P>(x)));
}

/// Slices with constant diagonals, varying diagonals, even and uneven rows, and a long row.
test::Entries mixed_matrix(bool is_complex) {
  const int n = 3001;
  const Numbers values = whole_numbers(n, 3, 9, is_complex);
  test::Draw draw(4);
  test::Entries A{n, n};
  for (int i = 0; i < n; ++i) {
    const int kind = i / 384 % 4;
    const int length = i == 1200 ? n : kind < 2 ? 3 : kind == 2 ? 4 + draw.below(4) : i % 16 == 0 ? 100 : draw.below(3);
    for (int k = 0; k < length; ++k) {
      const int j = kind < 2 ? i + k - 1 : k * (n / length) + draw.below(n / length);
      if (j >= 0 && j < n) A.add(i, j, values[kind == 0 ? k : draw.below(n)]);
    }
  }
  return A;
}

TEST_CASE("narrow: a sparse product sums in float and rounds once, on every layout") {
  const struct {
    Numbers (*product)(const test::Entries&, const Numbers&, weft::Layout);
    const test::NarrowReference* reference;
  } types[] = {{product<ComplexHalf>, &test::float16_reference}, {product<float8_e4m3>, &test::e4m3_reference}};
  for (const auto& type : types) {
    const test::Entries A = mixed_matrix(&type == types);
    const Numbers x = whole_numbers(A.cols, 5, 15, &type == types);
    Numbers expected = test::plain_product(A, x);
    for (Complex& z : expected) z = rounded(z, type.reference);
    CHECK(type.product(A, x, weft::Layout::rows) == expected);
    CHECK(type.product(A, x, weft::Layout::sliced) == expected);
  }
}

TEST_CASE("narrow: CG on float16 values reaches the accuracy of its float vectors") {
  // The inverse of this diagonal is too large for float16.
  const test::Entries entries = test::tridiagonal(300, -0x1p-20, 0x1p-18, -0x1p-20);
  const auto A = test::matrix_from<test::Csr<float16>>(entries);
  const Numbers solution = whole_numbers(entries.cols, 6, 1000, false);
  const Vec<float> b = test::vector_from<float>(test::plain_product(entries, solution));
  Vec<float> x(A.domain());
  CHECK(weft::cg(A, b, x, {.rtol = 1e-6}, weft::Jacobi(A)).converged());
  const Numbers found = test::numbers_in(x);
  double error = 0;
  for (std::size_t k = 0; k < found.size(); ++k) error = std::max(error, std::abs(found[k] - solution[k]));
  CHECK(error < 0.02);
}

}  // namespace

TEST_CASE("narrow: a number that becomes an integer is cut towards zero and saturates, unless it is rounded first") {
  const test::Vec<float> x{1.7F, -2.5F, 200, -1e10F, std::numeric_limits<float>::quiet_NaN()};
  CHECK(weft::to_host(weft::cast<std::int8_t>(x)) == std::vector<std::int8_t>{1, -2, 127, -128, 0});
  CHECK(weft::to_host(weft::cast<std::int8_t>(round(x))) == std::vector<std::int8_t>{2, -2, 127, -128, 0});
}
