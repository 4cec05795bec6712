// Products of two sparse matrices at the sizes where the backends change their method.

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <map>
#include <vector>

#include "support/trials.hpp"

namespace {

using test::Complex;
using test::Draw;
using test::Entries;
using test::RealCsr;

/// Appends a row of distinct columns: multiples of `step`, from the first `choices`. Products of its values are exact,
/// fused or not, while their sums depend on the order.
void add_row(Entries& entries, Draw& draw, int length, int choices, int step = 1) {
  for (int choice = 0; choice < choices; ++choice) {
    if (draw.below(choices - choice) >= length) continue;
    --length;
    entries.add(entries.rows, choice * step, std::ldexp(2 * draw.below(512) - 511.0, draw.below(41) - 20));
  }
  ++entries.rows;
}

/// Sums in the order of the inner index. Both lists are sorted.
Entries sequential_product(const Entries& a, const Entries& b) {
  std::vector<std::vector<std::size_t>> rows_of_b(b.rows);
  for (std::size_t k = 0; k < b.v.size(); ++k) rows_of_b[b.i[k]].push_back(k);
  std::vector<std::map<int, Complex>> sums(a.rows);
  for (std::size_t k = 0; k < a.v.size(); ++k) {
    for (const std::size_t l : rows_of_b[a.j[k]]) sums[a.i[k]][b.j[l]] += a.v[k] * b.v[l];
  }
  Entries product{a.rows, b.cols};
  for (int i = 0; i < a.rows; ++i) {
    for (const auto& [j, sum] : sums[i]) product.add(i, j, sum);
  }
  return product;
}

template <class M>
void check_product(const Entries& a, const Entries& b) {
  const M A = test::matrix_from<M>(a), B = test::matrix_from<M>(b);
  CHECK(test::difference(test::entries_of(M(A * B)), sequential_product(a, b)) == "");
}

/// Left rows from empty to long, which pick among 200 right rows of up to `length` of `choices` columns.
void check_spread(int length, int choices, int step) {
  CAPTURE(choices);
  CAPTURE(step);
  Draw draw(static_cast<unsigned>(choices));
  Entries a{0, 200}, b{0, choices * step};
  for (const int left : {1, 8, 0, 9, 2, 31, 32, 33, 7, 100, 200, 0, 12, 5, 65}) add_row(a, draw, left, a.cols);
  for (int row = 0; row < a.cols; ++row) add_row(b, draw, row % 9 == 4 ? 0 : 1 + draw.below(length), choices, step);
  check_product<RealCsr>(a, b);
  for (Complex& value : a.v) value *= Complex(0, 1);
  check_product<test::ComplexCsc>(a, b);
}

}  // namespace

TEST_CASE("sparse products: left rows of at most 8 entries") {
  Draw draw(1);
  Entries a{0, 90}, b{0, 60};
  for (int row = 0; row < 700; ++row) add_row(a, draw, row % 9, a.cols);
  for (int row = 0; row < a.cols; ++row) add_row(b, draw, draw.below(40), b.cols);
  check_product<RealCsr>(a, b);
}

TEST_CASE("sparse products: rows of the result with up to 768 columns") {
  for (const int columns : {40, 339, 340, 341, 767, 768}) check_spread(std::min(columns, 120), columns, 1);
  check_spread(100, 300, 2003);
  check_spread(100, 700, 1024);
}

TEST_CASE("sparse products: rows of the result with more columns, close together and far apart") {
  check_spread(150, 769, 1);
  check_spread(150, 3000, 1);
  check_spread(150, 3000, 350);
}

TEST_CASE("sparse products: one long row on either side") {
  Draw draw(2);
  Entries wide{0, 9000}, tall{0, 5}, few{0, 3};
  for (const int length : {3, 6000, 0}) add_row(wide, draw, length, wide.cols);
  for (int row = 0; row < wide.cols; ++row) add_row(tall, draw, draw.below(4), tall.cols);
  for (const int length : {3, 1, 2}) add_row(few, draw, length, few.cols);
  check_product<RealCsr>(wide, tall);
  check_product<RealCsr>(few, wide);
}

TEST_CASE("sparse products: the square of a large tridiagonal matrix") {
  const int n = test::on_device && test::is_alone() ? 5000000 : 50000;
  const RealCsr T = weft::laplacian<RealCsr>({n});
  const RealCsr square = T * T;
  REQUIRE(square.nnz() == 5 * std::int64_t{n} - 6);
  const auto host = to_host(square);
  const double inner_row[] = {1, -4, 6, -4, 1};
  std::size_t k = 0;
  int wrong = 0;
  for (int i = 0; i < n; ++i) {
    for (int j = std::max(i - 2, 0); j <= std::min(i + 2, n - 1); ++j, ++k) {
      const bool is_corner = i == j && (i == 0 || i == n - 1);
      wrong += host.i[k] != i || host.j[k] != j || host.v[k] != (is_corner ? 5 : inner_row[j - i + 2]);
    }
  }
  CHECK(wrong == 0);
}

TEST_CASE("sparse products: a result too large for the Index is refused before it is allocated") {
  // Index has to hold one rank's entries, so one rank gets them all.
  constexpr int n = 50000;
  const RealCsr column =
      redistribute(test::matrix_from(test::filled(n, 1, 1).entries()), weft::Map::whole().on({test::ranks() - 1}));
  const RealCsr row = transpose(column);
  RealCsr result;
  auto& pool = weft::detail::Engine<test::B>::pool();
  pool.set_limit(pool.live_bytes() + 50000000);
  CHECK_REFUSED(result = column * transpose(column), "too many for 32-bit indices; use std::int64_t");
  CHECK_REFUSED(kron(column, row), "too many for 32-bit indices; use std::int64_t");
  CHECK_REFUSED(take(row, std::vector<int>(test::ranks() * n)), "too many for 32-bit indices; use std::int64_t");
  pool.set_limit();
  CHECK_TABLE(result = row * column, test::filled(1, 1, n));
}
