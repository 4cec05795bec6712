// Sums, multiples, transposes and products of sparse matrices: formed as a matrix, and applied to vectors.

#include <doctest/doctest.h>

#include <cstdint>

#include "support/trials.hpp"

namespace {

using test::Complex;
using test::ComplexCsc;
using test::owners;
using test::RealCsr;
using test::Table;
using test::Trial;

}  // namespace

TEST_CASE_TEMPLATE("sparse formulas: sums, multiples and transposes", M, RealCsr, ComplexCsc) {
  for (Trial<M> t(24); t.next();) {
    CAPTURE(t.index);
    const Table a = t.table(t.rows, t.cols), b = t.table(t.rows, t.cols);
    const M A = t.sparse(a), B = t.sparse(b);
    CHECK_TABLE(eval(A), a);
    CHECK_TABLE(M(A + B), a + b);
    CHECK_TABLE(M(A - B), a - b);
    CHECK_TABLE(M(A - A), 0.0 * a);
    CHECK_TABLE(M(-A), -1.0 * a);
    CHECK_TABLE(M(2.0 * A), 2.0 * a);
    CHECK_TABLE(M(A / 4.0), 0.25 * a);
    CHECK_TABLE(M(transpose(A)), a.transposed());
    CHECK_TABLE(M(adjoint(A)), a.adjoint());
  }
}

TEST_CASE_TEMPLATE("sparse formulas: products", M, RealCsr, ComplexCsc) {
  for (Trial<M> t(24); t.next();) {
    CAPTURE(t.index);
    const Table a = t.table(t.rows, t.inner), b = t.table(t.inner, t.cols), s = t.table(t.inner, t.inner);
    const M A = t.sparse(a), B = t.sparse(b), S = t.sparse(s);
    CHECK_TABLE(M(A * B), a * b);
    CHECK_TABLE(M(S * S), s * s);
    CHECK_TABLE(M(transpose(B) * S * B), b.transposed() * s * b);
  }
}

TEST_CASE("sparse formulas: times a vector, nothing is formed") {
  using Vec = test::Vec<>;
  for (Trial<RealCsr> t(16); t.next();) {
    CAPTURE(t.index);
    const Table a = t.table(t.rows, t.inner), b = t.table(t.inner, t.cols), c = t.table(t.rows, t.cols);
    const Table x = t.full(t.cols), y = t.full(t.rows);
    const RealCsr A = t.sparse(a), B = t.sparse(b), C = t.sparse(c);
    const Vec X = t.vector(x), Y = t.vector(y);
    const std::int64_t sorts = weft::detail::counters.sorts;
    CHECK_TABLE(Vec((A * B + C) * X), (a * b + c) * x);
    CHECK(weft::detail::counters.sorts == sorts);
    CHECK_TABLE(Vec(Y * C), c.transposed() * y);
  }
}

TEST_CASE("sparse formulas: the maps of results") {
  for (Trial<RealCsr> t(20); t.next();) {
    CAPTURE(t.index);
    const RealCsr A = t.sparse(t.table(t.rows, t.cols)), B = t.sparse(t.table(t.rows, t.cols));
    const RealCsr C = t.sparse(t.table(t.cols, t.inner));
    const RealCsr sum = A + B, product = A * C, flipped = transpose(A);
    CHECK(owners(sum.range()) == owners(A.range()));
    CHECK(owners(sum.domain()) == owners(A.domain()));
    CHECK(owners(product.range()) == owners(A.range()));
    CHECK(owners(product.domain()) == owners(C.domain()));
    CHECK(owners(flipped.range()) == owners(A.domain()));
    CHECK(owners(flipped.domain()) == owners(A.range()));
  }
}

TEST_CASE("sparse formulas: the target keeps its maps, and may be an operand") {
  for (Trial<RealCsr> t(16); t.next();) {
    CAPTURE(t.index);
    Table a = t.table(t.rows, t.rows);
    const Table b = t.table(t.rows, t.rows);
    RealCsr A = t.sparse(a);
    const RealCsr B = t.sparse(b);
    const auto range = owners(A.range()), domain = owners(A.domain());
    CHECK_TABLE(A += transpose(A), a = a + a.transposed());
    CHECK_TABLE(A -= B, a = a - b);
    CHECK_TABLE(A = B * A, a = b * a);
    CHECK_TABLE(A = A * A, a = a * a);
    CHECK_TABLE(A = transpose(A), a = a.transposed());
    CHECK(owners(A.range()) == range);
    CHECK(owners(A.domain()) == domain);
  }
}

TEST_CASE("sparse formulas: adding the identity inserts a missing diagonal") {
  const RealCsr A = test::matrix_from(test::dense_entries({{0, 1}, {1, 0}}));
  const RealCsr identity = weft::eye<RealCsr>(2);
  CHECK_TABLE(RealCsr(A + identity), test::filled(2, 2, 1));
}

TEST_CASE("sparse formulas: a Scalar as the factor, and temporaries as operands") {
  const Table a(test::tridiagonal(6, 1, 2, 3));
  const RealCsr A = test::matrix_from(a.entries());
  const test::Vec<> x{3, 4};
  const weft::Scalar<double, test::B> five = norm(x);
  CHECK_TABLE(RealCsr(five * A), 5.0 * a);
  const auto formula = [&] { return RealCsr(A) + weft::eye<RealCsr>(6); }();
  CHECK_TABLE(eval(formula), a + test::band(6, 6));
}

TEST_CASE("sparse formulas: real and complex operands, formats and index types mix") {
  Trial<RealCsr> real(7);
  for (Trial<ComplexCsc> t(7); t.next() && real.next();) {
    CAPTURE(t.index);
    const Table a = real.table(t.rows, t.cols), z = t.table(t.rows, t.cols);
    const RealCsr A = real.sparse(a);
    const ComplexCsc Z = t.sparse(z);
    CHECK_TABLE(ComplexCsc(A + Z), a + z);
    CHECK_TABLE(ComplexCsc(Complex(0, 2) * Z * transpose(A)), Complex(0, 2) * z * a.transposed());
  }
}

TEST_CASE("sparse formulas: float values are computed in double and rounded once") {
  using M = test::Coo<weft::Precision<float, double>>;
  const M big = test::matrix_from<M>(test::dense_entries({{0x1p24, 1, -0x1p24}}));
  const M ones = test::matrix_from<M>(test::dense_entries({{1, 1, 1}}));
  CHECK_TABLE(M(big + ones - big), test::filled(1, 3, 1));
  CHECK_TABLE(M(big * transpose(ones)), test::filled(1, 1, 1));
  for (Trial<M> t(8); t.next();) {
    CAPTURE(t.index);
    const Table a = t.table(t.rows, t.inner), b = t.table(t.cols, t.inner);
    const M A = t.sparse(a), B = t.sparse(b);
    CHECK_TABLE(M(A * transpose(B)), a * b.transposed());
  }
}

TEST_CASE("sparse formulas: shapes that do not match are refused, and the target stays") {
  const RealCsr A = weft::eye<RealCsr>(2, 3), B = weft::eye<RealCsr>(3, 2);
  RealCsr C = A;
  CHECK_REFUSED(C = A + B, "(2 x 3) and (3 x 2)");
  CHECK_REFUSED(C -= B, "(2 x 3) and (3 x 2)");
  CHECK_REFUSED(C = A * A, "a product: (2 x 3) and (2 x 3)");
  CHECK_REFUSED(C = A * B, "an assignment: (2 x 3) and (2 x 2)");
  CHECK_REFUSED(C += RealCsr(), "(2 x 3) and (0 x 0)");
  CHECK_TABLE(C, test::band(2, 3));
}
