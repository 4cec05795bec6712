// From triplets, contributions, grids and other matrices to a sparse matrix, and the algebra around its products.

#include <doctest/doctest.h>
#include <string>

#include <algorithm>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <map>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "support/backend.hpp"
#include "support/entries.hpp"

namespace {

using doctest::Contains;
using test::Complex;
using test::Draw;
using test::Entries;
using test::Numbers;
using weft::from_triplets;
using weft::into;
using weft::laplacian;
using Csr = test::Csr<>;
using Vec = test::Vec<>;
using Values = std::vector<double>;
using Mixed = weft::Precision<float, double>;

constexpr double epsilon = std::numeric_limits<double>::epsilon();

/// With duplicates and in no order. The values are small whole numbers, whose sums are exact in every type.
Entries random_entries(int rows, int cols, int count) {
  Draw draw(count);
  Entries entries{rows, cols};
  for (int k = 0; k < count; ++k) {
    const int i = draw.below(rows), j = draw.below(cols);
    entries.add(i, j, draw.below(9) - 4);
  }
  return entries;
}

Entries sorted_and_summed(const Entries& given) {
  std::map<std::pair<int, int>, Complex> sums;
  for (std::size_t k = 0; k < given.v.size(); ++k) sums[{given.i[k], given.j[k]}] += given.v[k];
  Entries entries{given.rows, given.cols};
  for (const auto& [position, sum] : sums) entries.add(position.first, position.second, sum);
  return entries;
}

Entries plain_laplacian(const std::vector<int>& extents) {
  int n = 1;
  for (const int extent : extents) n *= extent;
  Entries entries{n, n};
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < n; ++j) {
      int distance = 0, a = i, b = j;
      for (auto extent = extents.rbegin(); extent != extents.rend(); a /= *extent, b /= *extent, ++extent) {
        distance += std::abs(a % *extent - b % *extent);
      }
      if (distance <= 1) entries.add(i, j, distance == 0 ? 2.0 * static_cast<double>(extents.size()) : -1.0);
    }
  }
  return entries;
}

template <class M>
bool holds(const M& matrix, const Entries& expected) {
  return matrix.nnz() == std::ssize(expected.v) && test::entries_of(matrix) == expected;
}

}  // namespace

TEST_CASE("from_triplets: sorts, sums duplicates and keeps explicit zeros") {
  const auto A = from_triplets<Csr>(3, 4, {2, 0, 2, 0, 2}, {3, 1, 0, 1, 3}, {1, 2, 0, 5, -1});
  CHECK(holds(A, {3, 4, {0, 2, 2}, {1, 0, 3}, {7, 0, 0}}));
  CHECK(A.domain().size() == 4);
  CHECK(A.range().size() == 3);

  for (const Entries& given : {random_entries(1, 1, 50), random_entries(40, 7, 500), random_entries(3, 70000, 9000),
                               random_entries(70000, 70000, 60000), Entries{4, 2}, Entries{0, 0}}) {
    CAPTURE(given.rows);
    const Entries expected = sorted_and_summed(given);
    CHECK(holds(test::matrix_from(given), expected));
    CHECK(holds(test::matrix_from<test::Coo<Complex, std::int64_t>>(given), expected));
  }
}

TEST_CASE("from_triplets: takes spans and any integer and number types") {
  const std::vector<std::size_t> i = {1, 0};
  const std::vector<short> j = {0, 1};
  const std::vector<int> v = {3, 4};
  CHECK(holds(from_triplets<Csr>(2, 2, std::span(i), j, std::span(v)), {2, 2, {0, 1}, {1, 0}, {4, 3}}));
}

TEST_CASE("from_triplets: duplicates are summed in the order given, and rounded once") {
  CHECK(to_host(from_triplets<Csr>(1, 1, {0, 0, 0}, {0, 0, 0}, {1e30, -1e30, 1})).v == Values{1});
  const auto A = from_triplets<test::Csr<Mixed>>(1, 1, {0, 0, 0}, {0, 0, 0}, Values{1e9, 1, -1e9});
  CHECK(to_host(A).v == std::vector<float>{1});
}

TEST_CASE("from_triplets: says what is wrong with its arguments") {
  CHECK_THROWS_WITH_AS(from_triplets<Csr>(2, 3, {0, 2}, {0, 1}, {1, 1}),
                       Contains("(2, 1) is not within the shape (2 x 3)"), weft::Error);
  CHECK_THROWS_WITH_AS(from_triplets<Csr>(2, 3, {0}, {-1}, {1}), Contains("(0, -1)"), weft::Error);
  CHECK_THROWS_WITH_AS(from_triplets<Csr>(2, 3, {0}, {std::int64_t{1} << 32}, {1}), Contains("(0, 4294967296)"),
                       weft::Error);
  CHECK_THROWS_WITH_AS(from_triplets<Csr>(2, 3, {0, 1}, {0}, {1, 1}), Contains("2 rows, 1 columns and 2 values"),
                       weft::Error);
  CHECK_THROWS_WITH_AS(from_triplets<Csr>(-2, 3, {}, {}, {}), Contains("negative"), weft::Error);
}

TEST_CASE("sparse: what 32-bit indices cannot hold is refused before allocating") {
  const std::int64_t huge = 3000000000 * test::ranks();  // the limit is on the share of each rank
  const auto wide = from_triplets<test::Coo<double, std::int64_t>>(2, huge, {1, 1}, {huge - 1, 5}, {1, 2});
  CHECK(to_host(wide).j == std::vector<std::int64_t>{5, huge - 1});

  const auto before = weft::detail::counters;
  CHECK_THROWS_WITH_AS(Csr{wide}, Contains("std::int64_t"), weft::Error);
  CHECK_THROWS_WITH_AS(from_triplets<Csr>(huge, 1, {}, {}, {}), Contains("std::int64_t"), weft::Error);
  CHECK_THROWS_WITH_AS(weft::Assembler<Csr>(1, huge), Contains("std::int64_t"), weft::Error);
  CHECK_THROWS_WITH_AS(laplacian<Csr>({30000 * test::ranks(), 30000}),
                       Contains(test::is_alone() ? "4499880000 entries" : "entries on one rank"), weft::Error);
  CHECK(test::counted_since(before).allocations == 0);
}

TEST_CASE("Assembler: sums contributions in any order, and can be used again") {
  const Entries given = random_entries(50, 60, 4000);
  weft::Assembler<Csr> assembler(50, 60);
  for (std::size_t k = test::rank(); k < given.v.size(); k += test::ranks()) {
    assembler.add(given.i[k], given.j[k], given.v[k].real());
  }
  CHECK(holds(assembler.finish(), sorted_and_summed(given)));

  Entries diagonal{50, 60};
  for (const auto i : assembler.my_rows()) assembler.add(i, i, 2);
  for (int i = 0; i < 50; ++i) diagonal.add(i, i, 2);
  CHECK(holds(assembler.finish(), diagonal));
}

TEST_CASE("Assembler: finish reports the first bad position, and the next assembly works") {
  weft::Assembler<Csr> assembler(2, 2);
  assembler.add(0, 0, 1);
  if (test::rank() == test::ranks() - 1) {
    assembler.add(2U, 1, 1);
    assembler.add(-1, 0, 1);
  }
  CHECK_THROWS_WITH_AS((void)assembler.finish(), Contains("(2, 1) is not within the shape (2 x 2)"), weft::Error);
  if (test::rank() == 0) assembler.add(1, 0, 5);
  CHECK(holds(assembler.finish(), {2, 2, {1}, {0}, {5}}));
}

TEST_CASE("Assembler: makes vectors and dense matrices from the contributions of all ranks") {
  const double ranks = test::ranks();
  weft::Assembler<Vec> vector(4);
  for (const auto i : vector.my_rows()) vector.add(i, 10);
  vector.add(3U, 1);
  vector.add(0, 0.5);
  vector.add(3, 1);
  CHECK(to_host(vector.finish()) == Values{10 + ranks / 2, 10, 10, 10 + 2 * ranks});
  vector.add(1, 1);
  if (test::rank() == test::ranks() - 1) vector.add(4, 1);
  CHECK_THROWS_WITH_AS((void)vector.finish(), Contains("(4) is not within the shape (4)"), weft::Error);
  CHECK(to_host(vector.finish()) == Values(4, 0));

  using weft::Map;
  for (const Map& map :
       {Map(), Map(Map::cyclic(), Map::replicated()), Map(Map::block(), Map::block()).with_overlap(1, 1)}) {
    weft::Assembler<test::Mat<>> matrix(2, 3, {}, map);
    CHECK(test::total(matrix.my_rows().size()) == 2);
    matrix.add(1, 0, 1);
    matrix.add(0, 2, 2);
    const test::Mat<> M = matrix.finish();
    CHECK(M.space() == test::Mat<>(2, 3, {}, map).space());
    CHECK(to_host(M) == Values{0, 0, 2 * ranks, ranks, 0, 0});
  }
}

TEST_CASE("laplacian: neighbours on a grid whose last axis is fastest") {
  for (const std::vector<int>& extents :
       std::vector<std::vector<int>>{{1}, {7}, {3, 5}, {1, 4}, {4, 1}, {2, 3, 4}, {5, 1, 2}, {0}, {3, 0, 2}}) {
    CHECK(holds(laplacian<Csr>(extents), plain_laplacian(extents)));
  }
  CHECK(holds(laplacian<test::Coo<Complex, std::int64_t>>({std::size_t{3}, 5}), plain_laplacian({3, 5})));
  CHECK_THROWS_WITH_AS(laplacian<Csr>({2, 2, 2, 2}), Contains("but has 4"), weft::Error);
  CHECK_THROWS_WITH_AS(laplacian<Csr>({2, -2}), Contains("negative"), weft::Error);
}

TEST_CASE("sparse: converts between formats, precisions, index types and backends") {
  static_assert(!std::is_convertible_v<Csr, test::Coo<>> && !std::is_convertible_v<Csr, test::Csr<float>>);
  for (const Entries& given : {random_entries(300, 200, 2000), Entries{0, 3}}) {
    const Entries expected = sorted_and_summed(given);
    const test::Csr<Mixed> narrow(test::matrix_from(given));
    const weft::Coo<double, weft::Serial, weft::Local, std::int64_t> on_host(narrow);
    const test::Coo<Complex, std::int64_t> complex(on_host);
    CHECK(holds(narrow, expected));
    CHECK(holds(on_host, expected));
    CHECK(holds(complex, expected));
    CHECK(holds(Csr(on_host), expected));
  }
}

TEST_CASE("sparse: copies are independent, and what is moved from is 0 x 0") {
  const Entries entries = test::tridiagonal(300);
  Csr A = test::matrix_from(entries);
  A.use_layout(weft::Layout::sliced);
  Csr copy;
  copy = A;
  A *= 3;
  CHECK(holds(copy, entries));
  CHECK(holds(A, test::tridiagonal(300, -3, 6, -3)));

  const Csr moved = std::move(copy);
  CHECK(holds(moved, entries));
  copy *= 2;  // NOLINT(bugprone-use-after-move)
  CHECK(holds(copy, {}));
  CHECK(holds(Csr(copy), {}));
  const Vec none;
  CHECK(Vec(copy * none).size() == 0);
  CHECK(Vec(transpose(copy) * none).size() == 0);
}

TEST_CASE("sparse: transposed and adjoint products follow scaling in place, on every layout") {
  Draw draw(1);
  Entries entries = random_entries(700, 300, 5000);
  for (int i = 0; i < entries.rows; ++i) entries.add(i, 7, 0);  // a long row of the transpose
  entries.v = draw.numbers(static_cast<int>(entries.v.size()));
  const Numbers numbers = draw.numbers(entries.rows);
  const auto x = test::vector_from<Complex>(numbers);
  auto A = test::matrix_from<test::Csr<Complex>>(entries);

  for (const auto layout : {weft::Layout::automatic, weft::Layout::sliced, weft::Layout::rows}) {
    A.use_layout(layout);
    for (int round = 0; round < 3; ++round) {
      Entries flipped = test::transposed(entries);
      test::Vec<Complex> y = transpose(A) * x;
      CHECK(test::first_wrong_row(to_host(y), flipped, numbers, epsilon) == -1);
      for (Complex& value : flipped.v) value = std::conj(value);
      y = adjoint(A) * x;
      CHECK(test::first_wrong_row(to_host(y), flipped, numbers, epsilon) == -1);

      A *= Complex(0, 2);
      for (Complex& value : entries.v) value *= Complex(0, 2);
    }
  }
}

TEST_CASE("sparse: products in formulas") {
  const auto A = from_triplets<Csr>(2, 4, {0, 1}, {2, 3}, {5, 6});
  const Vec x{1, 2, 3, 4}, b{1, 1};
  Vec y, z;

  CHECK(explain(into(y) = b - 2 * A * x).passes == 1);
  CHECK(explain(into(y) = b - 2 * A * x).temporaries == 0);
  y = b - 2 * A * x;
  CHECK(to_host(y) == Values{-29, -47});
  z = transpose(A) * b;
  CHECK(to_host(z) == Values{0, 0, 5, 6});

  // On several ranks, a transposed product needs one more, for the sums that go back to their owners.
  CHECK(explain(into(z) = (transpose(A) * A) * x).temporaries == (test::is_alone() ? 1 : 2));
  z = (transpose(A) * A) * x;
  CHECK(to_host(z) == Values{0, 0, 75, 144});

  CHECK(to_host(test::Vec<Complex>(A * test::Vec<Complex>{0, 0, {1, 2}, {0, -1}})) == Numbers{{5, 10}, {0, -6}});
  CHECK_THROWS_WITH_AS(y = A * b, Contains("(2 x 4) and (2)"), weft::Error);
  CHECK_THROWS_WITH_AS(z = A * x, Contains("(4) and (2)"), weft::Error);
}

TEST_CASE("sparse: a matrix from its shape alone keeps that shape") {
  Csr A(2, 3);
  CHECK(holds(A, {2, 3}));
  CHECK_THROWS_WITH_AS(A = 2 * laplacian<Csr>({3}), Contains("(2 x 3) and (3 x 3)"), weft::Error);
  A += from_triplets<Csr>(2, 3, {0, 1}, {2, 0}, {-6, 9});
  A /= 3;
  CHECK(holds(A, {2, 3, {0, 1}, {2, 0}, {-2, 3}}));
  CHECK(holds(maximum(A, 0), {2, 3, {0, 1}, {2, 0}, {0, 3}}));
  CHECK(to_host(A > 0).v == std::vector<bool>{false, true});
  CHECK_THROWS_WITH_AS(Csr(-1, 3), Contains("negative"), weft::Error);
}

TEST_CASE("sparse: a pattern assembles a matrix from that matrix's own values") {
  const weft::Pattern<weft::Csr<double, test::B>> pattern(1, 3, {0, 0, 0}, {2, 1, 0});
  auto A = pattern.assemble({1, 2, 3});
  pattern.assemble(weft::view<weft::Vector<double, test::B>>(A.local().values.data(), 3), A);
  CHECK(to_host(A).v == Values{1, 2, 3});
}

TEST_CASE("sparse: columns of a matrix as operands, whose strides differ between ranks") {
  const weft::Map map = weft::Map::whole();
  const Csr A = 2 * weft::eye<Csr>(2, {}, map);
  test::Mat<> X(2, 3, Values{2, 0, 0, 4, 0, 0}, {}, map);
  CHECK(to_host(scale_rows(A, X.col(0))).v == Values{4, 8});
  inverse_of_lower(A).apply(X.col(0), X.col(1));
  over(weft::MinPlus{}, A).apply(X.col(0), X.col(2));
  CHECK(to_host(X) == Values{2, 1, 4, 4, 2, 6});
}

TEST_CASE("sparse: integers at their limits, and a pinned layout under assignment") {
  constexpr std::int64_t least = std::numeric_limits<std::int64_t>::min();
  CHECK(prune(from_triplets<test::Csr<std::int64_t>>(1, 2, {0, 0}, {0, 1}, {least, 0})).nnz() == 1);
  Csr A = laplacian<Csr>({300});
  A.use_layout(weft::Layout::sliced);
  A += A;
  Vec x(A.domain()), y;
  CHECK(explain(into(y) = A * x).details.find("sliced") != std::string::npos);
}

TEST_CASE("sparse: x = A * x") {
  const auto A = from_triplets<Csr>(2, 2, {0, 1}, {1, 0}, {1, 1});
  Vec x{5, 7};
  x = A * x;
  CHECK(to_host(x) == Values{7, 5});
}

TEST_CASE("sparse: a column times its transpose is never formed") {
  Entries ones{50000, 1};
  for (int i = 0; i < ones.rows; ++i) ones.add(i, 0, 1);
  const Csr column = test::matrix_from(ones);
  const Vec y = (column * transpose(column)) * weft::ones(50000);
  CHECK(to_host(y) == Values(50000, 50000));
}

TEST_CASE("sparse: float values can be multiplied in double") {
  const auto A = from_triplets<test::Csr<Mixed>>(1, 3, {0, 0, 0}, {0, 1, 2}, Values{0x1p30, 1, -0x1p30});
  if (test::is_alone()) CHECK(A.bytes() == 2 * 4 + 3 * (4 + 4));
  const Vec x{1, 0.25, 1};
  CHECK(to_host(Vec(A * x)) == Values{0.25});
}
