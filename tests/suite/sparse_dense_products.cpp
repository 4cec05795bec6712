// Sparse matrices times dense ones.

#include <doctest/doctest.h>

#include <complex>

#include "support/trials.hpp"

namespace {

using test::ComplexCsc;
using test::RealCsr;
using test::Table;
using test::Trial;
using Mat = test::Mat<>;

constexpr int widths[] = {21, 3, 2, 1, 5, 4, 70, 0, 1, 3, 16, 70, 2, 8, 33, 130};
constexpr int width_count = sizeof(widths) / sizeof(int);

}  // namespace

TEST_CASE_TEMPLATE("SpMM: any width, also transposed", M, RealCsr, ComplexCsc) {
  using Dense = test::MatFor<M>;
  for (Trial<M> t(width_count); t.next();) {
    CAPTURE(t.index);
    const Table a = t.table(t.rows, t.cols), x = t.full(t.cols, widths[t.index]), y = t.full(t.rows, x.cols);
    const M A = t.sparse(a);
    const Dense X = t.dense(x), Y = t.dense(y);
    CHECK_TABLE(Dense(A * X), a * x);
    CHECK_TABLE(Dense(transpose(A) * Y), a.transposed() * y);
    CHECK_TABLE(Dense(adjoint(A) * Y), a.adjoint() * y);
  }
}

TEST_CASE("SpMM: in formulas, and with the dense matrix on the left") {
  for (Trial<RealCsr> t(width_count); t.next();) {
    CAPTURE(t.index);
    const int width = widths[t.index];
    const Table a = t.table(t.rows, t.cols), s = t.table(t.rows, t.rows);
    const Table x = t.full(t.cols, width), y = t.full(t.rows, width), w = t.full(width, t.rows);
    const RealCsr A = t.sparse(a), S = t.sparse(s);
    const Mat X = t.dense(x), W = t.dense(w);
    Mat Y = t.dense(y);
    CHECK_TABLE(Mat(W * A), w * a);
    CHECK_TABLE(Mat((S * A + A) * X), (s * a + a) * x);
    CHECK_TABLE(Mat(S * transpose(W)), s * w.transposed());
    Y -= A * (2.0 * X);
    CHECK_TABLE(Y, y - 2.0 * a * x);
  }
}

TEST_CASE("SpMM: the target may be the operand") {
  for (Trial<RealCsr> t(width_count); t.next();) {
    CAPTURE(t.index);
    const Table s = t.table(t.rows, t.rows);
    Table x = t.full(t.rows, widths[t.index]), w = t.full(x.cols, t.rows);
    const RealCsr S = t.sparse(s);
    Mat X = t.dense(x), W = t.dense(w);
    CHECK_TABLE(X = S * X, x = s * x);
    CHECK_TABLE(X = transpose(S) * X, s.transposed() * x);
    CHECK_TABLE(W = W * S, w * s);
  }
}

TEST_CASE("SpMM: a row and a column of over 5,000 entries") {
  Trial<RealCsr> t(1);
  REQUIRE(t.next());
  const Table a(4, 5300,
                [&](int i, int j) { return i == 2 || (i == 0 && j < 4) ? test::Cell(t.value()) : test::Cell(); });
  const RealCsr A = t.owner(a), flipped = t.owner(a.transposed());
  for (const int width : {1, 3, 16, 21, 70}) {
    CAPTURE(width);
    const Table x = t.full(a.cols, width);
    const Mat X = t.dense(x);
    CHECK_TABLE(Mat(A * X), a * x);
    CHECK_TABLE(Mat(transpose(flipped) * X), a * x);
  }
}

TEST_CASE("SpMM: a real matrix times a complex one, and float values in double") {
  using Narrow = test::Coo<weft::Precision<float, double>>;
  Trial<ComplexCsc> t(1);
  REQUIRE(t.next());
  const Table a = t.table(t.rows, t.cols).mapped([](test::Complex z) { return z.real(); }), z = t.full(t.cols, 5);
  const Table x = z.mapped([](test::Complex value) { return value.real() + 0x1p-30; });
  const RealCsr A = test::matrix_from(a.entries());
  const Narrow N = test::matrix_from<Narrow>(a.entries());
  const auto Z = t.dense(z);
  const Mat X = Trial<RealCsr>(1).dense(x);
  CHECK_TABLE(test::Mat<test::Complex>(A * Z), a * z);
  CHECK_TABLE(Mat(N * X), a * x);
}

TEST_CASE("SpMM: shapes that do not match are refused") {
  const RealCsr A = weft::eye<RealCsr>(2, 3);
  const Mat X(3, 4);
  Mat Y(2, 4);
  CHECK_REFUSED(Y = A * Y, "(2 x 3) and (2 x 4)");
  CHECK_REFUSED(Mat(X * A), "(3 x 4) and (2 x 3)");
  Mat wide(2, 5);
  CHECK_REFUSED(wide = A * X, "(2 x 5) and (2 x 4)");
  CHECK_TABLE(Y = A * X, Table(2, 4));
}
