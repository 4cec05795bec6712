// Lazy arrays of uniform and normal random numbers.

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstddef>
#include <vector>

#include "support/trials.hpp"

namespace {

using test::Complex;
using test::Values;
using Vec = test::Vec<>;
using Mat = test::Mat<>;

constexpr int n = 40000;
/// Five standard errors of a mean of n values whose variance is 1.
constexpr double margin = 5.0 / 200;

double moment(const Values& values, int power) {
  double total = 0;
  for (const double value : values) total += std::pow(value, power);
  return total / static_cast<double>(values.size());
}

double mean_product(const Values& a, const Values& b, std::size_t lag = 0) {
  double total = 0;
  for (std::size_t k = lag; k < a.size(); ++k) total += a[k] * b[k - lag];
  return total / static_cast<double>(a.size() - lag);
}

}  // namespace

TEST_CASE("random arrays: uniform values lie in [0, 1) and have its moments") {
  const Values wide = to_host(Vec(weft::uniform(n, 1)));
  const std::vector<float> narrow = to_host(test::Vec<float>(weft::uniform<float>(n, 2)));
  for (const Values& values : {wide, Values(narrow.begin(), narrow.end())}) {
    CHECK(*std::min_element(values.begin(), values.end()) >= 0);
    CHECK(*std::max_element(values.begin(), values.end()) < 1);
    for (const int power : {1, 2, 3}) CHECK(std::abs(moment(values, power) - 1.0 / (power + 1)) < 0.3 * margin);
    CHECK(std::abs(mean_product(values, values, 1) - 0.25) < 0.3 * margin);
  }
}

TEST_CASE("random arrays: the first uniform value is the top of Philox's first known answer") {
  CHECK(to_host(Vec(weft::uniform(1, 0))) == Values{static_cast<double>(0xe169c58d6627e8d5 >> 11) * 0x1p-53});
}

TEST_CASE("random arrays: normal values have its moments, and seeds are independent") {
  const Values values = to_host(Vec(weft::normal(n, 1)));
  CHECK(std::abs(moment(values, 1)) < margin);
  CHECK(std::abs(moment(values, 2) - 1) < std::sqrt(2.0) * margin);
  CHECK(std::abs(moment(values, 3)) < std::sqrt(15.0) * margin);
  CHECK(std::abs(moment(values, 4) - 3) < std::sqrt(96.0) * margin);
  CHECK(std::abs(mean_product(values, values, 1)) < margin);
  CHECK(std::abs(mean_product(values, to_host(Vec(weft::normal(n, 2))))) < margin);
  CHECK(std::abs(mean_product(values, to_host(Vec(weft::uniform(n, 1))))) < margin);
}

TEST_CASE("random arrays: complex normal values have the variance 1, and uncorrelated parts") {
  Complex mean = 0, square = 0;
  double variance = 0;
  for (const Complex z : to_host(test::Vec<Complex>(weft::normal<Complex>(n, 3))))
    mean += z, square += z * z, variance += std::norm(z);
  CHECK(std::abs(mean) / n < margin);
  CHECK(std::abs(square) / n < std::sqrt(2.0) * margin);
  CHECK(std::abs(variance / n - 1) < margin);
}

TEST_CASE("random arrays: values depend on the seed and the row-major position, not on the map") {
  constexpr int rows = 13, cols = 11;
  Values expected(rows * cols);
  for (std::size_t k = 0; k < expected.size(); ++k)
    expected[k] = weft::detail::unit_fraction<double>(weft::detail::philox(9, k).first);
  const Values bell = to_host(Vec(weft::normal(rows * cols, 9)));
  for (test::Trial<test::RealCsr> t(24); t.next();) {
    CAPTURE(t.index);
    Vec x = t.vector(test::Table(rows * cols, 1));
    Mat X = t.dense(test::Table(rows, cols)), Y = t.dense(test::Table(cols, rows));
    CHECK(to_host(x = weft::uniform(rows * cols, 9)) == expected);
    CHECK(to_host(X = weft::uniform({rows, cols}, 9)) == expected);
    CHECK(to_host(X = weft::normal({rows, cols}, 9)) == bell);
    Y = transpose(weft::uniform({rows, cols}, 9));
    CHECK(to_host(X = transpose(Y)) == expected);
  }
  CHECK(Vec(weft::uniform(0)).size() == 0);
  CHECK_REFUSED(weft::normal(-1), "negative");
}
