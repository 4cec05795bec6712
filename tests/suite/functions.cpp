// Entry-wise functions, against the standard library in long double.

#include <doctest/doctest.h>

#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <string>
#include <type_traits>
#include <vector>

#include "support/dense.hpp"

namespace {

using test::Numbers;
using test::Values;
using test::Wide;
using weft::into;
using Vec = test::Vec<>;

constexpr double inf = std::numeric_limits<double>::infinity();
constexpr double nan = std::numeric_limits<double>::quiet_NaN();

struct Reference {
  std::string name;
  Wide (*of)(Wide x, Wide y);
};

/// Row k of `results` must hold function k of x and y.
void check_rows(const Numbers& results, const std::vector<Reference>& functions, const Numbers& x, const Numbers& y,
                double epsilon) {
  REQUIRE(results.size() == functions.size() * x.size());
  auto found = results.begin();
  for (const Reference& function : functions) {
    int wrong = 0;
    for (std::size_t i = 0; i < x.size(); ++i) {
      const Wide expected = function.of(x[i], y[i]);
      if (!(std::abs(Wide(*found++) - expected) <= 8 * epsilon * (1 + std::abs(expected)))) ++wrong;
    }
    CAPTURE(function.name);
    CHECK(wrong == 0);
  }
}

/// Two operands of a tile, a pack and a few entries more, and a row for each result. A real x is positive.
template <class P>
struct Table {
  static constexpr int n = 139;
  std::vector<Reference> functions;
  test::Vec<P> x{}, y{};
  test::Mat<P> results{};

  explicit Table(const std::vector<Reference>& references) : functions(references), results(functions.size(), n) {
    test::Draw draw(1);
    Numbers first = draw.numbers(n), second = draw.numbers(n);
    for (auto& value : first) value = weft::detail::Complex<weft::value_t<test::Vec<P>>> ? 2.0 * value : value + 1.125;
    for (int i = 0; i < n; i += 5) second[i] = first[i];
    x = test::vector_from<P>(first);
    y = test::vector_from<P>(second);
  }

  auto operator[](int row) { return into(results.row(row)); }

  void check() const {
    using Stored = weft::detail::real_of<weft::value_t<test::Vec<P>>>;
    check_rows(test::numbers_in(results), functions, test::numbers_in(x), test::numbers_in(y),
               std::numeric_limits<Stored>::epsilon());
  }
};

const std::vector<Reference> algebra = {
    {"+ and -", [](Wide x, Wide y) { return -x + y - 3.0L; }},
    {"by numbers", [](Wide x, Wide y) { return 2.0L * x - y / 4.0L; }},
    {"multiply", [](Wide x, Wide y) { return std::conj(x) * y; }},
    {"divide", [](Wide x, Wide y) { return x / y; }},
    {"abs", [](Wide, Wide y) { return Wide(std::abs(y)); }},
    {"real and imag", [](Wide x, Wide y) { return Wide(x.real() - y.imag()); }},
    {"sqrt", [](Wide x, Wide) { return std::sqrt(x); }},
    {"exp", [](Wide, Wide y) { return std::exp(y); }},
    {"log", [](Wide x, Wide) { return std::log(x); }},
    {"sin", [](Wide, Wide y) { return std::sin(y); }},
    {"cos", [](Wide, Wide y) { return std::cos(y); }},
    {"pow", [](Wide x, Wide y) { return std::pow(x, y); }},
    {"where, == and !=", [](Wide x, Wide y) { return x == y ? x : Wide(1); }},
};

TEST_CASE_TEMPLATE("functions of any number", P, double, float, std::complex<double>, std::complex<float>,
                   weft::Precision<float, double>) {
  Table<P> table(algebra);
  const auto &x = table.x, &y = table.y;
  fuse(table[0] = -x + y - 3, table[1] = 2.0 * x - y / 4, table[2] = multiply(conj(x), y), table[3] = divide(x, y),
       table[4] = abs(y), table[5] = real(x) - imag(y), table[6] = sqrt(x), table[7] = exp(y), table[8] = log(x),
       table[9] = sin(y), table[10] = cos(y), table[11] = pow(x, y), table[12] = where(x == y, x, x != y));
  table.check();
}

const std::vector<Reference> orders = {
    {"minimum", [](Wide x, Wide y) { return Wide(std::min(x.real(), y.real())); }},
    {"maximum", [](Wide, Wide y) { return Wide(std::max(y.real(), 0.5L)); }},
    {"< and <=", [](Wide x, Wide y) { return Wide((x.real() < y.real()) + (x.real() <= y.real())); }},
    {">, >= and !", [](Wide x, Wide y) { return Wide((x.real() > y.real()) - !(x.real() >= y.real())); }},
};

TEST_CASE_TEMPLATE("functions of ordered numbers", P, double, float) {
  Table<P> table(orders);
  const auto &x = table.x, &y = table.y;
  fuse(table[0] = minimum(x, y), table[1] = maximum(y, 0.5), table[2] = (x < y) + (x <= y),
       table[3] = (x > y) - !(x >= y));
  table.check();
}

TEST_CASE_TEMPLATE("a formula is one pass at every length", P, double, float) {
  for (const int n : test::lengths) {
    CAPTURE(n);
    std::vector<P> b(n), c(n), expected(n);
    for (int i = 0; i < n; ++i) {
      b[i] = static_cast<P>(i);
      c[i] = static_cast<P>(i % 13);
      expected[i] = b[i] + 3 * c[i];
    }
    const test::Vec<P> x(b), y(c);
    test::Vec<P> a(n);
    const auto cost = test::cost_of([&] { a = x + 3 * y; });
    CHECK(to_host(a) == expected);
    CHECK(cost.passes == 1);
    CHECK(cost.allocations == 0);
    CHECK(cost.waits == 0);
  }
}

TEST_CASE("minimum and maximum pass on a NaN from either side") {
  const Vec x{nan, 1, 1, 1, 1, 1, 1, 1, nan, 1}, y{2, nan, 2, 2, 2, 2, 2, 2, 2, nan};
  const Values least = to_host(minimum(x, y)), greatest = to_host(maximum(x, y));
  for (const int i : {0, 1, 8, 9}) {
    CHECK(std::isnan(least[i]));
    CHECK(std::isnan(greatest[i]));
  }
  CHECK(least[2] == 1);
  CHECK(greatest[2] == 2);
}

TEST_CASE("a comparison is an array of truth values") {
  const Vec x{-1, nan, 2};
  CHECK(to_host(x > 0) == std::vector<bool>{false, false, true});
}

TEST_CASE("real and complex operands mix, and a real factor makes no NaN of an infinity") {
  const Vec x{2, 3};
  const test::Vec<test::Complex> z{{inf, 0}, {1, -1}};
  CHECK(to_host(multiply(x, z)) == Numbers{{inf, 0}, {3, -3}});
  CHECK(to_host(test::Complex(0, 1) * x + 1) == Numbers{{1, 2}, {1, 3}});
}

TEST_CASE("integers stay exact") {
  constexpr std::int64_t big = (std::int64_t{1} << 60) + 1;
  const test::Vec<std::int64_t> k{big, -7, 9};
  CHECK(to_host(abs(k) / 2 + weft::iota(3) + weft::ones(3)) == std::vector<std::int64_t>{big / 2 + 1, 5, 7});
}

TEST_CASE("integer division does not trap") {
  constexpr std::int32_t least = std::numeric_limits<std::int32_t>::min();
  const test::Vec<std::int32_t> a{-7, 7, 7, least}, b{2, 0, -1, -1};
  CHECK(to_host(divide(a, b)) == std::vector<std::int32_t>{-3, 0, -7, least});
}

struct Clamp {
  double limit;
  const char* name;  // not for weft: only a static `name` is shown by explain
  WEFT_FN double operator()(double x, std::int64_t i, float shift) const {
    return (x > limit ? limit : x) + static_cast<double>(i) * shift;
  }
};

struct SwapParts {
  WEFT_FN weft::complex<double> operator()(weft::complex<double> z) const { return {z.imag(), z.real()}; }
};

TEST_CASE("elementwise takes a functor with state and operands of any type") {
  const Vec x{1, 5, 9};
  CHECK(to_host(elementwise(Clamp{4, "clamp"}, x, weft::iota(3), 0.5F)) == Values{1, 4.5, 5});
  CHECK(to_host(elementwise(SwapParts{}, test::Vec<test::Complex>{{1, 2}})) == Numbers{{2, 1}});
}

}  // namespace
