// Sparse matrices that are made of others: Kronecker products, stacks and blocks.

#include <doctest/doctest.h>

#include <vector>

#include "support/trials.hpp"

namespace {

using test::band;
using test::Cell;
using test::ComplexCsc;
using test::RealCsr;
using test::Table;
using test::Trial;

Table kronecker(const Table& a, const Table& b) {
  return {a.rows * b.rows, a.cols * b.cols, [&](int i, int j) {
            const Cell outer = a.cell(i / b.rows, j / b.cols), inner = b.cell(i % b.rows, j % b.cols);
            return outer && inner ? Cell(*outer * *inner) : Cell();
          }};
}

Table beside(const Table& a, const Table& b) {
  return {a.rows, a.cols + b.cols, [&](int i, int j) { return j < a.cols ? a.cell(i, j) : b.cell(i, j - a.cols); }};
}

Table above(const Table& a, const Table& b) { return beside(a.transposed(), b.transposed()).transposed(); }

}  // namespace

TEST_CASE_TEMPLATE("kron and kronsum", M, RealCsr, ComplexCsc) {
  for (Trial<M> t(14); t.next();) {
    CAPTURE(t.index);
    const int n = t.inner % 5, m = t.rows % 7;
    const Table a = t.table(t.rows, t.cols), b = t.table(t.index == 0 ? 3 : n, 1 + t.below(4));
    const Table s = t.table(n, n), r = t.table(m, m);
    const M A = t.sparse(a), B = t.sparse(b), S = t.sparse(s), R = t.sparse(r);
    CHECK_TABLE(kron(A, B), kronecker(a, b));
    CHECK_TABLE(kron(B, A), kronecker(b, a));
    CHECK_TABLE(kronsum(S, R), kronecker(band(m, m), s) + kronecker(r, band(n, n)));
  }
}

TEST_CASE("kronsum: of two lines is the Laplacian on their grid") {
  const RealCsr grid = kronsum(weft::laplacian<RealCsr>({7}), weft::laplacian<RealCsr>({4}));
  CHECK(test::entries_of(grid) == test::entries_of(weft::laplacian<RealCsr>({4, 7})));
}

TEST_CASE_TEMPLATE("hstack, vstack and blocks", M, RealCsr, ComplexCsc) {
  for (Trial<M> t(14); t.next();) {
    CAPTURE(t.index);
    const Table a = t.table(t.rows, t.cols), b = t.table(t.rows, t.inner), c = t.table(t.inner, t.cols);
    const M A = t.sparse(a), B = t.sparse(b), C = t.sparse(c);
    CHECK_TABLE(hstack(A, B, A), beside(beside(a, b), a));
    CHECK_TABLE(vstack(A, C), above(a, c));
    CHECK_TABLE(hstack(std::vector<M>{B, A}), beside(b, a));
    CHECK_TABLE(vstack(std::vector<M>{C, A, C}), above(above(c, a), c));
    CHECK_TABLE(weft::blocks<M>({{A, B}, {C, nullptr}}), above(beside(a, b), beside(c, Table(t.inner, t.inner))));
    CHECK_TABLE(weft::blocks<M>({{nullptr, A}, {transpose(A), nullptr}}),
                above(beside(Table(t.rows, t.rows), a), beside(a.transposed(), Table(t.cols, t.cols))));
  }
}

TEST_CASE("blocks: shapes that do not fit are refused") {
  const RealCsr A = weft::eye<RealCsr>(2, 3), B = weft::eye<RealCsr>(4, 5);
  CHECK_REFUSED(hstack(A, B), "the block (0, 1) has 4 rows, but others in its row have 2");
  CHECK_REFUSED(vstack(A, A, B), "the block (2, 0) has 5 columns, but others in its column have 3");
  CHECK_REFUSED(weft::blocks<RealCsr>({{A, nullptr}, {A}}), "row 1 has 1 blocks, but row 0 has 2");
  CHECK_REFUSED(weft::blocks<RealCsr>({{nullptr, nullptr}}), "at least one block");
  CHECK_REFUSED(hstack(std::vector<RealCsr>()), "at least one block");
  CHECK_REFUSED(kronsum(A, B), "needs square matrices, but has (2 x 3) and (4 x 5)");
  CHECK_TABLE(weft::blocks<RealCsr>({{A, nullptr}, {nullptr, nullptr}}), band(2, 3));
}

TEST_CASE("kron and hstack: more columns than the Index holds are refused") {
  if (!test::is_alone()) return;  // among several ranks, Index has to hold only the columns of one
  const RealCsr wide = weft::eye<RealCsr>(1, 2000000000), row = weft::eye<RealCsr>(1, 2);
  CHECK_REFUSED(kron(wide, row), "are too many for 32-bit indices; use std::int64_t");
  CHECK_REFUSED(hstack(wide, wide), "are too many for 32-bit indices; use std::int64_t");
}
