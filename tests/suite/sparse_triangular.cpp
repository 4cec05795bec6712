// Solves with the triangles of a sparse matrix.

#include <doctest/doctest.h>

#include <cmath>
#include <limits>

#include "support/trials.hpp"

namespace {

using test::Cell;
using test::ComplexCsc;
using test::RealCsr;
using test::Table;
using test::Trial;
using weft::UnitDiagonal;
using Vec = test::Vec<>;

}  // namespace

TEST_CASE_TEMPLATE("triangular solves: they undo a product with the triangle, and ignore the other", M, RealCsr,
                   ComplexCsc) {
  using V = test::VecFor<M>;
  for (Trial<M> t(16); t.next();) {
    CAPTURE(t.index);
    const int n = t.rows;
    const Table any = t.table(n, n), x = t.full(n), one = test::band(n, n);
    const Table below = any.where([](int i, int j) { return j < i; }),
                above = any.where([](int i, int j) { return j > i; });
    const Table pivots = one.mapped([&](test::Complex) { return t.value() + 40.0; });
    const M A = t.sparse(below + pivots + above), Any = t.sparse(any);
    CHECK_TABLE(V(inverse_of_lower(A) * t.vector((below + pivots) * x)), x, 1e-12);
    CHECK_TABLE(V(inverse_of_upper(A) * t.vector((above + pivots) * x)), x, 1e-12);
    CHECK_TABLE(V(inverse_of_lower(Any, UnitDiagonal{}) * t.vector((below + one) * x)), x);
    CHECK_TABLE(V(inverse_of_upper(Any, UnitDiagonal{}) * t.vector((above + one) * x)), x);
  }
}

TEST_CASE("triangular solves: long chains and long rows, repeatedly and in place") {
  constexpr int n = 6000;
  test::Entries lower{n, n};
  for (int i = 0; i < n; ++i) {
    lower.add(i, i, 2);
    if (i > 0) lower.add(i, i - 1, -2);
    if (i + 2 < n) lower.add(n - 1, i, 1);
  }
  RealCsr L = test::matrix_from(lower);
  const auto forward = inverse_of_lower(L), backward = inverse_of_upper(transpose(L));
  L *= 3;  // they hold copies
  Trial<RealCsr> t(1);
  for (int round = 0; round < 3; ++round) {
    const Table x = t.full(n);
    Vec b = test::vector_from(plain_product(lower, x.numbers()));
    CHECK_TABLE(b = forward * b, x);
    b = test::vector_from(plain_product(transposed(lower), x.numbers()));
    CHECK_TABLE(b = backward * b, x);
  }
}

TEST_CASE("triangular solves: a bad diagonal is refused by its row") {
  for (const Cell& bad : {Cell(), Cell(0), Cell(std::nan("")), Cell(std::numeric_limits<double>::infinity())}) {
    Table a(test::tridiagonal(7));
    a.cell(5, 5) = bad;
    const RealCsr A = test::matrix_from(a.entries());
    CHECK_REFUSED(inverse_of_lower(A), "the diagonal entry of row 5");
    CHECK_REFUSED(inverse_of_upper(A), "the diagonal entry of row 5");
    CHECK(to_host(Vec(inverse_of_lower(A, UnitDiagonal{}) * Vec(test::Values(7, 1)))) ==
          test::Values{1, 2, 3, 4, 5, 6, 7});
  }
  CHECK_REFUSED(inverse_of_lower(weft::eye<RealCsr>(2, 3)), "needs a square matrix, but A is (2 x 3)");
  CHECK_REFUSED(Vec(inverse_of_upper(weft::eye<RealCsr>(2)) * Vec(3)), "(2 x 2) and (3)");
}
