// Sparse matrices from diagonals, from random numbers and from dense matrices.

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "support/trials.hpp"

namespace {

using test::band;
using test::Cell;
using test::ComplexCsc;
using test::Entries;
using test::owners;
using test::RealCsr;
using test::Table;
using test::Trial;
using List = std::vector<int>;

}  // namespace

TEST_CASE_TEMPLATE("eye, and diags of a weft vector", M, RealCsr, ComplexCsc) {
  for (Trial<M> t(14); t.next();) {
    CAPTURE(t.index);
    const int k = t.below(t.rows + t.cols + 5) - t.rows - 2, shift = t.below(7) - 3, n = t.rows + std::abs(shift);
    const Table d = t.full(t.rows);
    const auto x = t.vector(d);
    CHECK_TABLE(weft::eye<M>(t.rows, t.cols, k, {}, t.sparse_map(t.rows, t.cols)), band(t.rows, t.cols, k));
    CHECK_TABLE(weft::eye<M>(t.rows), band(t.rows, t.rows));
    CHECK_TABLE(weft::eye<M>(x.space()), band(t.rows, t.rows));
    CHECK_TABLE(weft::diags<M>(x, shift),
                Table(n, n, [&](int i, int j) { return j - i == shift ? d.cell(std::min(i, j), 0) : Cell(); }));
  }
}

TEST_CASE("eye, diags and conversions of dense arrays: results are placed like their source") {
  Trial<RealCsr> t(1);
  const weft::Map map = weft::Map::sizes(test::random_sizes(t, 9, test::ranks())).on(test::reversed_ranks());
  const test::Vec<> x(test::Values(9, 1), {}, map);
  const RealCsr A = weft::diags<RealCsr>(2.0 * x);
  CHECK_TABLE(A, 2.0 * band(9, 9));
  CHECK(owners(A.range()) == owners(x.space()));
  CHECK(owners(A.domain()) == owners(x.space()));
  CHECK(owners(weft::eye<RealCsr>(x.space()).range()) == owners(x.space()));
  CHECK(owners(RealCsr(to_dense(A)).range()) == owners(x.space()));
}

TEST_CASE_TEMPLATE("diags and from_diagonals: SciPy's meaning, without the zeros", M, RealCsr, ComplexCsc) {
  using Value = weft::value_t<M>;
  for (Trial<M> t(16); t.next();) {
    CAPTURE(t.index);
    List offsets = t.permutation(t.rows + t.cols + 1);
    offsets.resize(std::min<std::size_t>(offsets.size(), 4));
    for (int& k : offsets) k -= t.rows;
    const Table data = t.full(static_cast<int>(offsets.size()), t.index % 2 == 0 ? t.cols : t.inner);
    Table padded(t.rows, t.cols), listed(t.rows, t.cols);
    std::vector<std::vector<Value>> lists;
    for (int d = 0; d < data.rows; ++d) {
      test::Numbers list;
      for (int j = 0; j < t.cols; ++j) {
        const int i = j - offsets[d];
        if (i < 0 || i >= t.rows) continue;
        if (j < data.cols) padded.add(i, j, data(d, j));
        if (d != 1 || list.empty()) list.push_back(t.value());  // the second list is one value, which is repeated
        listed.add(i, j, list.back());
      }
      lists.push_back(test::narrowed<Value>(list));
    }
    const weft::Map map = t.sparse_map(t.rows, t.cols);
    CHECK_TABLE(weft::from_diagonals<M>(t.rows, t.cols, offsets, test::narrowed<Value>(data.numbers()), {}, map),
                padded.nonzeros());
    CHECK_TABLE(weft::diags<M>(lists, offsets, t.rows, t.cols, {}, map), listed.nonzeros());
  }
}

TEST_CASE_TEMPLATE("to_dense, and the entries of a dense matrix that are not zero", M, RealCsr, ComplexCsc) {
  for (Trial<M> t(16); t.next();) {
    CAPTURE(t.index);
    const Table a = t.table(t.rows, t.cols);
    const M A = t.sparse(a);
    const auto X = t.dense(a);
    CHECK_TABLE(to_dense(A), a);
    CHECK_TABLE(test::MatFor<M>(A), a);
    CHECK_TABLE(M(X), a.nonzeros());
    CHECK_TABLE(M(2.0 * X), 2.0 * a.nonzeros());
  }
}

TEST_CASE("local: the arrays of a Csr") {
  const auto A = weft::from_triplets<weft::Csr<double>>(3, 4, {2, 0, 2}, {3, 1, 0}, {1, 2, 3});
  const auto [offsets, columns, values] = A.local();
  CHECK(List(offsets.begin(), offsets.end()) == List{0, 1, 1, 3});
  CHECK(List(columns.begin(), columns.end()) == List{1, 0, 3});
  CHECK(test::Values(values.begin(), values.end()) == test::Values{2, 3, 1});
}

TEST_CASE("random: the number of distinct entries, whatever the map") {
  for (Trial<RealCsr> t(12); t.next();) {
    CAPTURE(t.index);
    const double density = t.index == 5 ? 0 : t.index == 6 ? 1 : 0.013 + 0.07 * t.below(14);
    const RealCsr A = weft::random<RealCsr>(t.rows, t.cols, density, 7, {}, t.sparse_map(t.rows, t.cols));
    const Entries whole = test::entries_of(weft::random<RealCsr>(t.rows, t.cols, density, 7, {}, weft::Map::whole()));
    CHECK_TABLE(A, Table(whole), 1e-15);
    CHECK(test::entries_of(A) == whole);
    CHECK(A.nnz() == std::llround(density * t.rows * t.cols));
  }
}

TEST_CASE("random: positions and values are spread evenly, and depend on the seed") {
  const Entries entries = test::entries_of(weft::random<RealCsr>(300, 500, 0.1, 1));
  REQUIRE(entries.v.size() == 15000);
  List tiles(25), tenths(10);
  for (std::size_t k = 0; k < entries.v.size(); ++k) {
    ++tiles.at(entries.i[k] / 60 * 5 + entries.j[k] / 100);
    ++tenths.at(static_cast<std::size_t>(std::floor(10 * entries.v[k].real())));
  }
  // Five standard deviations.
  for (const int count : tiles) CHECK(std::abs(count - 600) < 120);
  for (const int count : tenths) CHECK(std::abs(count - 1500) < 185);
  const Entries other = test::entries_of(weft::random<RealCsr>(300, 500, 0.1, 2));
  CHECK(other.j != entries.j);
  CHECK(other.v != entries.v);
}

TEST_CASE("generators: bad arguments are refused") {
  using Lists = std::vector<test::Values>;
  const auto diags = [](const Lists& lists, const List& offsets) { return weft::diags<RealCsr>(lists, offsets, 3, 4); };
  CHECK_REFUSED(diags({{1}, {2}}, {0}), "diags has 2 diagonals, but 1 offsets");
  CHECK_REFUSED(diags({{1}, {2}}, {1, 1}), "the offset 1 is given twice");
  CHECK_REFUSED(diags({{1}}, {5}), "the offset 5 is not within the shape (3 x 4)");
  CHECK_REFUSED(diags({{1, 2}}, {1}), "the diagonal with offset 1 needs 3 values or one, but has 2");
  CHECK_REFUSED(weft::from_diagonals<RealCsr>(3, 4, List{0, 1}, test::Values(7)),
                "7 values are not rows of one length");
  CHECK_REFUSED(weft::from_diagonals<RealCsr>(3, 4, List{0, 0}, test::Values(8)), "the offset 0 is given twice");
  CHECK_REFUSED(weft::diags<RealCsr>(test::Vec<>(2), INT64_MIN), "is too large");
  CHECK_REFUSED(weft::eye<RealCsr>(-1), "negative");
  CHECK_REFUSED(weft::eye<RealCsr>(std::int64_t{1} << 36), "too many for 32-bit indices; use std::int64_t");
  for (const double density : {-0.1, 1.5, std::nan("")})
    CHECK_REFUSED(weft::random<RealCsr>(3, 3, density), "the density must be from 0 to 1");
  CHECK_REFUSED(weft::random<RealCsr>(1000000, 1000000, 0.5), "entries are too many for 32-bit indices");
  CHECK_TABLE(weft::diags<RealCsr>({{-1}, {2}, {-1}}, {-1, 0, 1}, 5, 5), Table(test::tridiagonal(5)));
}
