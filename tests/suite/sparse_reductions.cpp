// Sums, extremes and norms of sparse matrices, and products over semirings.

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <functional>
#include <limits>

#include "support/trials.hpp"

namespace {

using test::Complex;
using test::ComplexCsc;
using test::RealCsr;
using test::Table;
using test::Trial;
using weft::Norm;
using Vec = test::Vec<>;
using Fold = std::function<Complex(Complex, Complex)>;

constexpr double infinity = std::numeric_limits<double>::infinity();

/// The widest path: the greatest of the least capacities.
struct Bottleneck {
  double floor;

  WEFT_FN double zero() const { return floor; }
  WEFT_FN double add(double a, double b) const { return a < b ? b : a; }
  WEFT_FN double multiply(double entry, double x) const { return entry < x ? entry : x; }
};

Complex smaller(Complex a, Complex b) { return std::min(a.real(), b.real()); }
Complex larger(Complex a, Complex b) { return std::max(a.real(), b.real()); }
Complex added(Complex a, Complex b) { return a + b; }

/// One value for each row, in which cells that are not stored count as zeros.
Table folded(const Table& a, Complex start, const Fold& fold) {
  Table result = test::filled(a.rows, 1, start);
  for (int i = 0; i < a.rows; ++i) {
    for (int j = 0; j < a.cols; ++j) result.cell(i, 0) = fold(result(i, 0), a(i, j));
  }
  return result;
}

Complex overall(const Table& a, Complex start, const Fold& fold) {
  return folded(folded(a, start, fold).transposed(), start, fold)(0, 0);
}

Table over_stored(const Table& a, const Table& x, Complex zero, const Fold& add, const Fold& multiply) {
  const auto term = [&](int i, int j) { return a.cell(i, j) ? multiply(a(i, j), x(j, 0)) : zero; };
  return folded(Table(a.rows, a.cols, term), zero, add);
}

void check_extremes(const RealCsr& A, const Table& a) {
  if (a.cols > 0) {
    CHECK_TABLE(min(A, 1), folded(a, infinity, smaller));
    CHECK_TABLE(max(A, 1), folded(a, -infinity, larger));
  }
  if (a.rows > 0) {
    CHECK_TABLE(min(A, 0), folded(a.transposed(), infinity, smaller));
    CHECK_TABLE(max(A, 0), folded(a.transposed(), -infinity, larger));
  }
  if (a.rows > 0 && a.cols > 0) {
    CHECK(min(A).value() == overall(a, infinity, smaller));
    CHECK(max(A).value() == overall(a, -infinity, larger));
  }
}

void check_semirings(const RealCsr& A, const Table& a, const Vec& X, const Table& x) {
  CHECK_TABLE(Vec(over(weft::MinPlus{}, A) * X), over_stored(a, x, infinity, smaller, added));
  CHECK_TABLE(Vec(over(weft::MaxPlus{}, A) * X), over_stored(a, x, -infinity, larger, added));
  CHECK_TABLE(Vec(over(Bottleneck{-1e9}, A) * X), over_stored(a, x, -1e9, larger, smaller));
}

}  // namespace

TEST_CASE_TEMPLATE("sparse reductions: sums, norms and the trace", M, RealCsr, ComplexCsc) {
  for (Trial<M> t(16); t.next();) {
    CAPTURE(t.index);
    const Table a = t.table(t.rows, t.cols), sizes = a.mapped([](Complex z) { return std::abs(z); });
    const M A = t.sparse(a);
    CHECK(sum(A).value() == overall(a, 0, added));
    CHECK_TABLE(sum(A, 1), folded(a, 0, added));
    CHECK_TABLE(sum(A, 0), folded(a.transposed(), 0, added));
    CHECK(trace(A).value() == overall(hadamard(a, test::band(t.rows, t.cols)), 0, added));
    const test::Numbers norms{norm(A).value(), norm(A, Norm::one).value(), norm(A, Norm::infinity).value()};
    const test::Numbers expected{std::sqrt(overall(hadamard(sizes, sizes), 0, added)),
                                 overall(folded(sizes.transposed(), 0, added), 0, larger),
                                 overall(folded(sizes, 0, added), 0, larger)};
    CHECK(test::difference(norms, expected, 1e-14) == "");
  }
}

TEST_CASE("sparse reductions: in extremes, entries that are not stored count as zeros") {
  for (Trial<RealCsr> t(21); t.next();) {
    CAPTURE(t.index);
    const double shift = (t.index + 1) % 3 * 5 - 5;  // mixed signs, all positive or all negative
    const Table a = t.table(t.rows, t.cols).mapped([&](Complex z) { return z + shift; });
    check_extremes(t.sparse(a), a);
  }
}

TEST_CASE("sparse reductions: of a formula, and at the ends of the range") {
  const RealCsr A = test::matrix_from(test::dense_entries({{3, 0}, {0, -4}}));
  CHECK(norm(RealCsr(1e200 * A)).value() / 5e200 == doctest::Approx(1).epsilon(1e-15));
  CHECK(norm(RealCsr(1e-200 * A)).value() / 5e-200 == doctest::Approx(1).epsilon(1e-15));
  CHECK(sum(A * A).value() == 25);
  CHECK(to_host(sum(A * A, 0)) == test::Values{9, 16});
}

TEST_CASE("sparse reductions: a bad or an empty axis is refused") {
  const RealCsr A = weft::eye<RealCsr>(2, 0);
  CHECK_REFUSED(sum(A, 2), "no axis 2");
  CHECK_REFUSED(max(A, -1), "no axis -1");
  CHECK_REFUSED(min(A, 1), "needs an axis that is not empty, but the shape is (2 x 0)");
  CHECK_REFUSED(max(A), "empty");
  CHECK_REFUSED(max(weft::eye<RealCsr>(0, 2)), "empty");
  CHECK_REFUSED(min(RealCsr()), "empty");
  CHECK(max(A, 0).size() == 0);
}

TEST_CASE("semirings: each row folds its stored entries") {
  for (Trial<RealCsr> t(16); t.next();) {
    CAPTURE(t.index);
    const Table a = t.table(t.rows, t.cols), x = t.full(t.cols);
    check_semirings(t.owner(a), a, t.vector(x), x);
  }
}

TEST_CASE("semirings: the duplicates of a view are one entry, their sum") {
  Trial<RealCsr> t(1);
  REQUIRE(t.next());
  const Table a = t.table(t.rows, t.cols), x = t.full(t.cols);
  check_semirings(t.view(a), a, t.vector(x), x);
}

TEST_CASE("semirings: shortest paths, with the result written over x") {
  const RealCsr edges = weft::from_triplets<RealCsr>(5, 5, {1, 2, 2, 3, 0}, {0, 0, 1, 2, 4}, {1, 5, 1, 2, 1});
  const auto step = over(weft::MinPlus{}, edges);
  Vec distance{0, infinity, infinity, infinity, infinity};
  for (int k = 0; k < 4; ++k) distance = minimum(distance, step * distance);
  CHECK(to_host(distance) == test::Values{0, 1, 2, 4, infinity});
  distance = step * distance;
  CHECK(to_host(distance) == test::Values{infinity, 1, 2, 4, infinity});
  CHECK_REFUSED(distance = step * Vec(4), "(5 x 5) and (4)");
}

TEST_CASE("sparse reductions and semirings: rows of over 5,000 entries") {
  Trial<RealCsr> t(1);
  REQUIRE(t.next());
  // Row 1 is full, row 3 nearly so, and their extremes lie in different chunks.
  Table a(5, 7001, [&](int i, int j) {
    return i == 1 || (i == 3 && j % 9 > 0) || (i == 4 && j < 3) ? test::Cell(t.value() - 20.0) : test::Cell();
  });
  a.cell(1, 7000) = a.cell(3, 2048) = -2;
  a.cell(1, 4095) = a.cell(3, 1) = -50;
  const Table x = t.full(a.cols);
  const RealCsr A = t.owner(a);
  check_extremes(A, a);
  check_extremes(t.owner(a.transposed()), a.transposed());
  check_semirings(A, a, t.vector(x), x);
  CHECK_TABLE(sum(A, 1), folded(a, 0, added));
}
