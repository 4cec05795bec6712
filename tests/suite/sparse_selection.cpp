// Parts of a sparse matrix: diagonals, triangles, ranges, listed rows and columns, and orderings.

#include <doctest/doctest.h>

#include <algorithm>
#include <complex>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <vector>

#include "support/trials.hpp"

namespace {

using test::ComplexCsc;
using test::owners;
using test::RealCsr;
using test::Table;
using test::Trial;
using List = std::vector<int>;
using Indices = test::Vec<std::int64_t>;

Table diagonal_of(const Table& a, int k) {
  const int top = std::max(0, -k), left = std::max(0, k);
  return {std::max(0, std::min(a.rows - top, a.cols - left)), 1, [&](int t, int) { return a(top + t, left + t); }};
}

Table with_diagonal(Table a, const Table& values, int k) {
  for (int t = 0; t < values.rows; ++t) a.cell(std::max(0, -k) + t, std::max(0, k) + t) = values(t, 0);
  return a;
}

Table rows_of(const Table& a, const List& rows) {
  return {static_cast<int>(rows.size()), a.cols, [&](int i, int j) { return a.cell(rows[i], j); }};
}

Table columns_of(const Table& a, const List& columns) { return rows_of(a.transposed(), columns).transposed(); }

/// Some repeat, and some are left out.
List some_indices(test::Draw& draw, int extent) {
  List list(extent == 0 ? 0 : draw.below(2 * extent));
  for (int& index : list) index = draw.below(extent);
  return list;
}

Indices spread(test::Dice& dice, const List& list) {
  return Indices(std::vector<std::int64_t>(list.begin(), list.end()), {},
                 dice.vector_map(static_cast<int>(list.size())));
}

int bandwidth(const test::Entries& entries) {
  int widest = 0;
  for (std::size_t k = 0; k < entries.v.size(); ++k) widest = std::max(widest, std::abs(entries.i[k] - entries.j[k]));
  return widest;
}

}  // namespace

TEST_CASE_TEMPLATE("diagonal, tril and triu: at any offset", M, RealCsr, ComplexCsc) {
  for (Trial<M> t(16); t.next();) {
    CAPTURE(t.index);
    const Table a = t.table(t.rows, t.cols);
    const M A = t.sparse(a);
    for (const int k : {0, t.below(t.rows + t.cols + 5) - t.rows - 2}) {
      CAPTURE(k);
      CHECK_TABLE(diagonal(A, k), diagonal_of(a, k));
      CHECK_TABLE(tril(A, k), a.where([&](int i, int j) { return j - i <= k; }));
      CHECK_TABLE(triu(A, k), a.where([&](int i, int j) { return j - i >= k; }));
    }
  }
}

TEST_CASE("diagonal, tril and triu: the extreme offsets do not overflow") {
  using Limits = std::numeric_limits<std::int64_t>;
  const Table a(test::tridiagonal(4));
  const RealCsr A = test::matrix_from(a.entries());
  CHECK(diagonal(A, Limits::min()).size() == 0);
  CHECK(diagonal(A, Limits::max()).size() == 0);
  CHECK_TABLE(tril(A, Limits::max()), a);
  CHECK_TABLE(triu(A, Limits::min()), a);
  CHECK_TABLE(tril(A, Limits::min()), Table(4, 4));
  CHECK_TABLE(triu(A, Limits::max()), Table(4, 4));
}

TEST_CASE_TEMPLATE("set_diagonal: inserts what is missing, and then works in place", M, RealCsr, ComplexCsc) {
  for (Trial<M> t(20); t.next();) {
    CAPTURE(t.index);
    const Table a = t.table(t.rows, t.cols);
    const int k = t.rows == 0 || t.cols == 0 || t.index % 2 == 1 ? 0 : t.below(t.rows + t.cols - 1) - t.rows + 1;
    const Table d = t.full(diagonal_of(a, k).rows);
    M A = t.sparse(a);
    const auto range = owners(A.range());
    set_diagonal(A, t.vector(d), k);
    CHECK_TABLE(eval(A), with_diagonal(a, d, k));
    CHECK(test::difference_of_products(A, with_diagonal(a, d, k)) == "");
    const std::int64_t sorts = weft::detail::counters.sorts;
    set_diagonal(A, 7.0, k);
    CHECK(weft::detail::counters.sorts == sorts);
    CHECK(test::difference_of_products(A, with_diagonal(a, test::filled(d.rows, 1, 7), k)) == "");
    CHECK(owners(A.range()) == range);
  }
}

TEST_CASE_TEMPLATE("prune: by magnitude, with duplicates summed first", M, RealCsr, ComplexCsc) {
  for (Trial<M> t(12); t.next();) {
    CAPTURE(t.index);
    const Table a = t.table(t.rows, t.cols);
    const M A = t.sparse(a);
    CHECK_TABLE(prune(A), a.nonzeros());
    CHECK_TABLE(prune(A, 2), a.where([&](int i, int j) { return std::norm(a(i, j)) > 4; }));
    CHECK_TABLE(prune(A - A), Table(t.rows, t.cols));
  }
}

TEST_CASE("prune: keeps a NaN") {
  const double nan = std::numeric_limits<double>::quiet_NaN();
  CHECK(test::entries_of(prune(weft::from_triplets<RealCsr>(2, 2, {0, 1}, {0, 1}, {0.5, nan}), 1)).i == List{1});
}

TEST_CASE_TEMPLATE("submatrix, take and permute", M, RealCsr, ComplexCsc) {
  for (Trial<M> t(16); t.next();) {
    CAPTURE(t.index);
    const Table a = t.table(t.rows, t.cols), s = t.table(t.rows, t.rows);
    const M A = t.sparse(a), S = t.sparse(s);
    const int top = t.below(t.rows / 2 + 1), height = t.rows - top - t.below(t.rows - top + 1) / 2;
    const int left = t.below(t.cols / 2 + 1), width = t.cols - left - t.below(t.cols - left + 1) / 2;
    CHECK_TABLE(submatrix(A, {top, top + height}, {left, left + width}),
                Table(height, width, [&](int i, int j) { return a.cell(top + i, left + j); }));
    CHECK_TABLE(submatrix(A, {t.rows, t.rows}, {0, t.cols}), Table(0, t.cols));
    const List rows = some_indices(t, t.rows), columns = some_indices(t, t.cols), p = t.permutation(t.rows);
    CHECK_TABLE(take(A, rows), rows_of(a, rows));
    CHECK_TABLE(take(A, columns, 1), columns_of(a, columns));
    CHECK_TABLE(permute(S, p), columns_of(rows_of(s, p), p));
  }
}

TEST_CASE("take and permute: with weft vectors as indices, and of dense arrays") {
  for (Trial<RealCsr> t(14); t.next();) {
    CAPTURE(t.index);
    const Table s = t.table(t.rows, t.rows), x = t.full(t.rows), y = t.full(t.rows, t.cols);
    const RealCsr S = t.sparse(s);
    const List rows = some_indices(t, t.rows), p = t.permutation(t.rows);
    const Indices listed = spread(t, rows);
    CHECK_TABLE(take(S, listed), rows_of(s, rows));
    CHECK_TABLE(take(S, listed, 1), columns_of(s, rows));
    CHECK_TABLE(permute(S, spread(t, p)), columns_of(rows_of(s, p), p));
    CHECK_TABLE(take(t.vector(x), listed), rows_of(x, rows));
    CHECK_TABLE(take(t.dense(y), rows), rows_of(y, rows));
  }
}

TEST_CASE("selection: an axis that keeps its extent keeps its map, and another is cut evenly") {
  for (Trial<RealCsr> t(12); t.next();) {
    CAPTURE(t.index);
    const RealCsr A = t.owner(t.table(t.rows + 1, t.cols));
    const RealCsr lower = tril(A), taken = take(A, List(t.rows + 2));
    CHECK(owners(lower.range()) == owners(A.range()));
    CHECK(owners(lower.domain()) == owners(A.domain()));
    CHECK(owners(taken.domain()) == owners(A.domain()));
    const std::int64_t mine = taken.range().owned().size(), most = test::most(mine);
    CHECK((mine == 0 || mine + 1 >= most));
  }
}

TEST_CASE("reverse_cuthill_mckee: a permutation of any square matrix") {
  for (Trial<RealCsr> t(12); t.next();) {
    CAPTURE(t.index);
    const Table a = t.table(t.rows, t.rows);
    const auto p = to_host(reverse_cuthill_mckee(t.sparse(a)));
    const List all = t.permutation(t.rows);
    CHECK(std::is_permutation(p.begin(), p.end(), all.begin(), all.end()));
  }
}

TEST_CASE("reverse_cuthill_mckee: finds the band of shuffled paths and grids" * test::many_exchanges()) {
  Trial<RealCsr> t(1);
  // Three paths and some lone points, with each edge stored in one direction only.
  const Table paths = test::band(40, 40, 1).where([](int i, int) { return i != 11 && i != 25 && i < 36; });
  const RealCsr A = permute(t.owner(paths), t.permutation(40));
  CHECK(bandwidth(test::entries_of(permute(A, reverse_cuthill_mckee(A)))) == 1);
  const RealCsr G = permute(weft::laplacian<RealCsr>({30, 6}), t.permutation(180));
  CHECK(bandwidth(test::entries_of(G)) > 100);
  CHECK(bandwidth(test::entries_of(permute(G, reverse_cuthill_mckee(G)))) <= 8);
}

TEST_CASE("selection: bad indices and shapes are refused, and the matrix stays") {
  RealCsr A = weft::eye<RealCsr>(4, 6);
  const RealCsr S = weft::eye<RealCsr>(4);
  CHECK_REFUSED(take(A, List{0, 1, 4}), "indices[2] is 4");
  CHECK_REFUSED(take(A, List{0, -1, 9}), "indices[1] is -1");
  CHECK_REFUSED(take(A, List{5, 6}, 1), "indices[1] is 6");
  CHECK_REFUSED(take(A, Indices{0, 1, 2, 3, 0x100000001}), "indices[4] is 4294967297");
  CHECK_REFUSED(take(A, List{0}, 2), "no axis 2");
  CHECK_REFUSED(take(RealCsr(), List{0}), "indices[0] is 0");
  CHECK_REFUSED(take(test::Vec<>(3), Indices{2, 3}), "indices[1] is 3");
  CHECK_REFUSED(take(test::Mat<>(3, 2), List{-1}), "indices[0] is -1");
  CHECK_REFUSED(permute(S, List{0, 1, 1, 3}), "no permutation: 2 is not among them");
  CHECK_REFUSED(permute(S, List{0, 1, 2, 4}), "indices[3] is 4");
  CHECK_REFUSED(permute(S, List{0, 1, 2}), "an index for each row, but has (4 x 4) and 3");
  CHECK_REFUSED(permute(A, List{0, 1, 2, 3}), "needs a square matrix");
  CHECK_REFUSED(reverse_cuthill_mckee(A), "needs a square matrix, but A is (4 x 6)");
  CHECK_REFUSED(submatrix(A, {0, 5}, {0, 6}), "rows from 0 to 5 and the columns from 0 to 6 are not within the shape");
  CHECK_REFUSED(submatrix(A, {2, 1}, {0, 6}), "rows from 2 to 1");
  CHECK_REFUSED(submatrix(A, {0, 4}, {-1, 6}), "columns from -1 to 6");
  CHECK_REFUSED(set_diagonal(A, 1.0, 6), "the diagonal 6 is not within the shape (4 x 6)");
  CHECK_REFUSED(set_diagonal(A, 1.0, -4), "the diagonal -4 is not within");
  CHECK_REFUSED(set_diagonal(A, test::Vec<>(4), 3), "set_diagonal: (3) and (4)");
  CHECK_TABLE(A, test::band(4, 6));
}
