// Functions of the stored entries of sparse matrices, and entry-wise products.

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <complex>

#include "support/trials.hpp"

namespace {

using test::Complex;
using test::ComplexCsc;
using test::RealCsr;
using test::Table;
using test::Trial;

struct SquarePlusOne {
  WEFT_FN double operator()(double x) const { return x * x + 1; }
};

Complex smaller(Complex a, Complex b) { return std::min(a.real(), b.real()); }
Complex larger(Complex a, Complex b) { return std::max(a.real(), b.real()); }

}  // namespace

TEST_CASE("sparse functions: they see stored entries, with duplicates summed") {
  for (Trial<RealCsr> t(10); t.next();) {
    CAPTURE(t.index);
    const Table a = t.table(t.rows, t.cols), p = a.mapped([](Complex z) { return z + 5.0; });
    const RealCsr A = t.sparse(a), P = t.sparse(p);
    CHECK_TABLE(abs(A), a.mapped([](Complex z) { return std::abs(z); }));
    CHECK_TABLE(abs(A - P), a.mapped([](Complex) { return 5; }));
    CHECK_TABLE(sqrt(P), p.mapped([](Complex z) { return std::sqrt(z); }), 1e-14);
    CHECK_TABLE(log(P), p.mapped([](Complex z) { return std::log(z); }), 1e-14);
    CHECK_TABLE(exp(A), a.mapped([](Complex z) { return std::exp(z); }), 1e-14);
    CHECK_TABLE(sin(A), a.mapped([](Complex z) { return std::sin(z); }), 1e-14);
    CHECK_TABLE(cos(A), a.mapped([](Complex z) { return std::cos(z); }), 1e-14);
    CHECK_TABLE(pow(P, 1.5), p.mapped([](Complex z) { return std::pow(z, 1.5); }), 1e-14);
    CHECK_TABLE(elementwise(SquarePlusOne{}, A), a.mapped([](Complex z) { return z * z + 1.0; }));
    CHECK_TABLE(weft::cast<float>(A), a);
  }
}

TEST_CASE("sparse functions: parts of complex entries") {
  for (Trial<ComplexCsc> t(8); t.next();) {
    CAPTURE(t.index);
    const Table a = t.table(t.rows, t.cols);
    const ComplexCsc A = t.sparse(a);
    CHECK_TABLE(real(A), a.mapped([](Complex z) { return z.real(); }));
    CHECK_TABLE(imag(A), a.mapped([](Complex z) { return z.imag(); }));
    CHECK_TABLE(abs(A), a.mapped([](Complex z) { return std::abs(z); }), 1e-14);
    CHECK_TABLE(conj(A), a.adjoint().transposed());
  }
}

TEST_CASE("sparse functions: comparisons keep the pattern") {
  for (Trial<RealCsr> t(8); t.next();) {
    CAPTURE(t.index);
    const Table a = t.table(t.rows, t.cols);
    const RealCsr A = t.sparse(a);
    CHECK_TABLE(A < 1.0, a.mapped([](Complex z) { return z.real() < 1; }));
    CHECK_TABLE(A <= 1.0, a.mapped([](Complex z) { return z.real() <= 1; }));
    CHECK_TABLE(A > 1.0, a.mapped([](Complex z) { return z.real() > 1; }));
    CHECK_TABLE(A >= 1.0, a.mapped([](Complex z) { return z.real() >= 1; }));
    CHECK_TABLE(A == 0.0, a.mapped([](Complex z) { return z == 0.0; }));
    CHECK_TABLE(A != 0.0, a.mapped([](Complex z) { return z != 0.0; }));
    CHECK(sum(A != 0.0).value() == std::ssize(a.nonzeros().entries().v));
  }
}

TEST_CASE_TEMPLATE("multiply: with a sparse or a dense matrix", M, RealCsr, ComplexCsc) {
  for (Trial<M> t(16); t.next();) {
    CAPTURE(t.index);
    const Table a = t.table(t.rows, t.cols), b = t.table(t.rows, t.cols), x = t.full(t.rows, t.cols);
    const M A = t.sparse(a), B = t.sparse(b);
    const auto X = t.dense(x);
    CHECK_TABLE(multiply(A, B), hadamard(a, b));
    CHECK_TABLE(multiply(A, A), hadamard(a, a));
    CHECK_TABLE(multiply(A, X), hadamard(a, x));
    CHECK_TABLE(multiply(X, A), hadamard(a, x));
  }
}

TEST_CASE_TEMPLATE("scale_rows and scale_columns", M, RealCsr, ComplexCsc) {
  for (Trial<M> t(12); t.next();) {
    CAPTURE(t.index);
    const Table a = t.table(t.rows, t.cols), x = t.full(t.rows), y = t.full(t.cols);
    const M A = t.sparse(a);
    CHECK_TABLE(scale_rows(A, t.vector(x)), hadamard(a, x * test::filled(1, t.cols, 1)));
    CHECK_TABLE(scale_columns(A, t.vector(y)), hadamard(a, test::filled(t.rows, 1, 1) * y.transposed()));
  }
}

TEST_CASE("minimum and maximum: an entry that only one matrix has meets a zero") {
  for (Trial<RealCsr> t(16); t.next();) {
    CAPTURE(t.index);
    const Table a = t.table(t.rows, t.cols), b = t.table(t.rows, t.cols);
    const RealCsr A = t.sparse(a), B = t.sparse(b);
    CHECK_TABLE(minimum(A, B), merged(a, b, smaller));
    CHECK_TABLE(maximum(A, B), merged(a, b, larger));
    CHECK_TABLE(minimum(A, -1.0), a.mapped([](Complex z) { return smaller(z, -1); }));
    CHECK_TABLE(maximum(A, 1.0), a.mapped([](Complex z) { return larger(z, 1); }));
  }
}

TEST_CASE_TEMPLATE("SDDMM: each stored entry times a product of two rows", M, RealCsr, ComplexCsc) {
  const int widths[] = {21, 3, 2, 1, 0, 4, 70, 1, 3, 16, 32, 33, 130, 8};
  for (Trial<M> t(static_cast<int>(std::size(widths))); t.next();) {
    CAPTURE(t.index);
    const int width = widths[t.index];
    const Table s = t.table(t.rows, t.cols), p = t.full(t.rows, width), q = t.full(t.cols, width);
    const M S = t.sparse(s);
    const auto P = t.dense(p), Q = t.dense(q), D = t.dense(q.transposed());
    const Table expected = hadamard(s, test::filled(t.rows, t.cols, 0) + p * q.transposed());
    CHECK_TABLE(multiply(S, P * transpose(Q)), expected);
    CHECK_TABLE(multiply(S, P * D), expected);
  }
}

TEST_CASE("sparse functions: shapes that do not match are refused") {
  const RealCsr A = weft::eye<RealCsr>(2, 3), B = weft::eye<RealCsr>(3, 2);
  const test::Mat<> X(3, 2), P(2, 4), Q(3, 4);
  CHECK_REFUSED(multiply(A, B), "multiply: (2 x 3) and (3 x 2)");
  CHECK_REFUSED(minimum(A, B), "minimum: (2 x 3) and (3 x 2)");
  CHECK_REFUSED(maximum(A, B), "maximum: (2 x 3) and (3 x 2)");
  CHECK_REFUSED(scale_rows(A, test::Vec<>(3)), "shapes do not match");
  CHECK_REFUSED(scale_columns(A, test::Vec<>(2)), "shapes do not match");
  CHECK_REFUSED(multiply(A, X), "multiply: (2 x 3) and (3 x 2)");
  CHECK_REFUSED(multiply(A, P * transpose(X)), "a product: (2 x 4) and (2 x 3)");
  CHECK_REFUSED(multiply(B, P * transpose(Q)), "multiply: (3 x 2) and (2 x 3)");
  CHECK_TABLE(multiply(A, P * transpose(Q)), 0.0 * test::band(2, 3));
}
