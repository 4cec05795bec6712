// Making, copying, assigning and printing vectors and matrices.

#include <doctest/doctest.h>

#include <cstdint>
#include <iomanip>
#include <span>
#include <sstream>
#include <stdexcept>
#include <type_traits>
#include <utility>
#include <vector>

#include "support/dense.hpp"

namespace {

using test::Values;
using weft::Error;
using weft::into;
using Vec = test::Vec<>;
using Mat = test::Mat<>;

static_assert(std::is_base_of_v<std::runtime_error, Error> && std::is_base_of_v<Error, weft::OutOfMemory>);
static_assert(std::is_same_v<decltype(Vec().size()), std::int64_t>);
static_assert(std::is_nothrow_move_constructible_v<Vec> && std::is_nothrow_move_assignable_v<Vec>);
static_assert(!std::is_convertible_v<int, Vec>, "a number is not a length unless the user says so");

TEST_CASE("assigning values from the host keeps the shape and the memory") {
  Vec x(3), empty;
  const auto head = x.slice(0, 2);
  x = {7, 8, 9};
  CHECK(to_host(head) == Values{7, 8});
  x = std::vector<float>{1, 2, 3};
  head = {4, 5};
  CHECK(to_host(x) == Values{4, 5, 3});
  CHECK_THROWS_WITH_AS((x = {1, 2}), doctest::Contains("(3) and (2)"), Error);
  empty = Values{1, 2};
  CHECK(to_host(empty) == Values{1, 2});
  x = {};
  CHECK(x.size() == 0);

  Mat M(2, 2);
  M = {{1, 2}, {3, 4}};
  {
    using std::swap;
    auto top = M.row(0), bottom = M.row(1);
    swap(top, bottom);
  }
  CHECK(to_host(M) == Values{3, 4, 1, 2});
  CHECK_THROWS_AS((M = {{1, 2}}), Error);
}

TEST_CASE("an integer that the array cannot hold is refused, not cut") {
  const test::Vec<int> k{1, 2};
  CHECK_THROWS_WITH_AS(static_cast<void>(k == 4294967297LL), doctest::Contains("4294967297 does not fit the 32-bit"),
                       Error);
}

TEST_CASE("extents or a space give zeros") {
  for (const int n : test::lengths) {
    CAPTURE(n);
    CHECK(Vec(weft::ones(n)).size() == n);  // leaves a block in the pool that does not hold zeros
    const Vec x(n);
    CHECK(to_host(x) == Values(n, 0.0));
    CHECK(Vec(x.space()).space() == x.space());
  }
  const Mat M(std::size_t{2}, std::int16_t{3});
  CHECK(M.rows() == 2);
  CHECK(M.cols() == 3);
  CHECK(M.size() == 6);
  CHECK(to_host(Mat(M.space())) == Values(6, 0.0));
  CHECK(Vec().size() == 0);
  CHECK(Mat(0, 3).cols() == 3);
}

TEST_CASE("braces always mean values") {
  CHECK(to_host(Vec{3}) == Values{3});
  CHECK(to_host(Vec{2, 3}) == Values{2, 3});
  const Mat M{{1, 2, 3}, {4, 5, 6}};
  CHECK(M.rows() == 2);
  CHECK(to_host(M) == Values{1, 2, 3, 4, 5, 6});
  CHECK(Mat{{1, 2}}.rows() == 1);
  CHECK(to_host(test::Vec<test::Complex>{{1, 2}, 3}) == test::Numbers{{1, 2}, {3, 0}});
  CHECK_THROWS_WITH_AS((Mat{{1, 2}, {3}}), "row 1 has 1 values, but row 0 has 2", Error);
}

TEST_CASE("a span is copied, row by row") {
  Values values{1, 2, 3, 4, 5, 6};
  const Vec x = std::span(values);
  const Mat M(3, 2, values);
  values[0] = 9;
  CHECK(to_host(x) == Values{1, 2, 3, 4, 5, 6});
  CHECK(to_host(M.row(1)) == Values{3, 4});
  CHECK_THROWS_WITH_AS(Mat(2, 2, values), "6 values do not fill the shape (2 x 2)", Error);
}

TEST_CASE("impossible extents are refused") {
  constexpr std::int64_t huge = std::int64_t{1} << 61;
  CHECK_THROWS_WITH_AS(Vec(-1), "the shape (-1) has a negative extent", Error);
  CHECK_THROWS_WITH_AS(Mat(huge, 8), doctest::Contains("more than 2^63 entries"), Error);
  CHECK_THROWS_AS(Vec(huge + 1), weft::OutOfMemory);
}

TEST_CASE("ones, zeros and iota are placed by what they meet") {
  CHECK(to_host(Vec(weft::ones(3))) == Values{1, 1, 1});
  CHECK(to_host(Mat(weft::zeros(2, 1))) == Values{0, 0});
  CHECK(to_host(weft::iota(3)) == std::vector<std::int64_t>{0, 1, 2});
  for (const int n : test::lengths) {
    Values expected(n);
    for (int i = 0; i < n; ++i) expected[i] = i;
    CHECK(to_host(Vec(weft::iota(n))) == expected);
  }
}

TEST_CASE("copy and move are plain value semantics") {
  Vec x{1, 2, 3};
  Vec copy = x;
  x = 7.0;
  CHECK(to_host(copy) == Values{1, 2, 3});

  SUBCASE("a copy may change the shape") {
    Vec y(5);
    y = copy;
    CHECK(to_host(y) == Values{1, 2, 3});
    y = Vec();
    CHECK(y.size() == 0);
  }
  SUBCASE("a copy of the same shape keeps the memory") {
    const double* const memory = x.local().data();
    x = copy;
    CHECK(x.local().data() == memory);
    CHECK(to_host(x) == Values{1, 2, 3});
  }
  SUBCASE("a move takes the memory and leaves an empty array that works") {
    const double* const memory = copy.local().data();
    Vec taken = std::move(copy);
    CHECK(taken.local().data() == memory);
    CHECK(copy.size() == 0);  // NOLINT(bugprone-use-after-move)
    copy = x + x;
    CHECK(to_host(copy) == Values{14, 14, 14});
  }
  SUBCASE("to itself") {
    Vec& same = copy;
    copy = same;
    copy = std::move(same);
    CHECK(to_host(copy) == Values{1, 2, 3});
  }
}

TEST_CASE("assigning an expression keeps the space, or adopts one if there is none") {
  const Vec x{1, 2, 3};
  Vec y(3), empty, longer{9, 9, 9, 9};
  const double* const memory = y.local().data();
  y = x + x;
  CHECK(y.local().data() == memory);
  empty = x + x;
  CHECK(empty.space() == x.space());
  CHECK(to_host(empty) == Values{2, 4, 6});

  CHECK_THROWS_WITH_AS(longer = x + x, "shapes do not match in an assignment: (4) and (3)", Error);
  CHECK_THROWS_WITH_AS(fuse(into(longer) = x), "shapes do not match in an assignment: (4) and (3)", Error);
  CHECK(to_host(longer) == Values{9, 9, 9, 9});
}

TEST_CASE("a shape error names the operation and both shapes") {
  Vec x(3), y(4);
  Mat M(2, 3), N(3, 2);
  CHECK_THROWS_WITH_AS(x = x + y, "shapes do not match in +: (3) and (4)", Error);
  CHECK_THROWS_WITH_AS(x += weft::ones(2), "shapes do not match in +: (3) and (2)", Error);
  CHECK_THROWS_WITH_AS(M = M + N, "shapes do not match in +: (2 x 3) and (3 x 2)", Error);
  CHECK_THROWS_WITH_AS(M += transpose(M), "shapes do not match in +: (2 x 3) and (3 x 2)", Error);
  CHECK_THROWS_WITH_AS(M = N + N, "shapes do not match in an assignment: (2 x 3) and (3 x 2)", Error);
}

TEST_CASE("a shape error in a later statement leaves all targets as they were") {
  const Vec x{1, 2};
  Vec y{5, 6}, empty, longer(3);
  Mat no_rows(0, 3);
  CHECK_THROWS_AS(fuse(into(y) = x, into(empty) = x, into(no_rows) = Mat(2, 2), into(longer) = x), Error);
  CHECK(to_host(y) == Values{5, 6});
  CHECK(empty.size() == 0);
  CHECK(no_rows.rows() == 0);
  CHECK(no_rows.cols() == 3);
}

TEST_CASE("compound assignment") {
  Vec x{1, 2};
  const Vec y{10, 20};
  x += y;
  x -= 1;
  x *= 3;
  CHECK(&(x /= 2.0) == &x);
  CHECK(to_host(x) == Values{15, 31.5});
}

TEST_CASE("transposes are lazy and work at any shape") {
  for (const auto& [rows, cols] : {std::pair{0, 3}, {1, 5}, {2, 3}, {129, 257}}) {
    Values values(rows * cols), expected(rows * cols);
    for (int k = 0; k < rows * cols; ++k) values[k] = expected[k % cols * rows + k / cols] = k;
    const Mat M(rows, cols, values);
    const Mat T = transpose(M);
    CHECK(T.rows() == cols);
    CHECK(T.cols() == rows);
    CHECK(to_host(T) == expected);
    CHECK(to_host(transpose(transpose(M))) == values);
  }
  const test::Mat<test::Complex> Z{{{1, 2}, {3, 4}}};
  CHECK(eval(adjoint(Z)).rows() == 2);
  CHECK(to_host(adjoint(Z)) == test::Numbers{{1, -2}, {3, -4}});
}

TEST_CASE("arrays move between backends only on request") {
  const weft::Vector<double> host{1, 2, 3};
  const Vec here(host);
  CHECK(to_host(here) == Values{1, 2, 3});
  const Mat M{{1, 2}, {3, 4}};
  CHECK(to_host(weft::Vector<double>(M.col(1))) == Values{2, 4});
}

TEST_CASE("arrays with more axes") {
  using Block = weft::Array<double, 3, test::B, test::D>;
  const Block T(Block::space_type({2, 2, 2}, {}), Values{1, 2, 3, 4, 5, 6, 7, 8});
  CHECK(sum(T.slice(1, 2) + T.slice(0, 1)).value() == 36);
  std::ostringstream out;
  out << T;
  CHECK(out.str() == "[[[1, 2],\n  [3, 4]],\n [[5, 6],\n  [7, 8]]]");
}

TEST_CASE("one source asks where entries are, under either policy") {
  const Vec x = redistribute(Vec(weft::iota(10)), weft::Map::cyclic());
  const auto& space = x.space();
  CHECK(test::total(space.owned().size()) == 10);
  CHECK(space.owner(7) == 7 % test::ranks());
  for (const std::int64_t k : space.owned()) CHECK(space.local_index(space.global_index(k)) == k);
  CHECK(to_host(x, 0).size() == (space.distribution().rank() == 0 ? 10 : 0));
  CHECK_THROWS_WITH_AS((void)to_host(x, test::ranks()), doctest::Contains("there is no rank"), Error);
  CHECK_THROWS_WITH_AS(space.owner(10), "the index 10 is not within axis 0 of the shape (10)", Error);
  CHECK_THROWS_WITH_AS(space.global_index(0, 1), "the shape (10) has no axis 1", Error);
}

TEST_CASE("printing") {
  std::ostringstream out;
  out << Vec{1, 2.5} << ' ' << Vec() << ' ' << std::setw(2) << Mat{{1, 2}, {3, 40}};
  CHECK(out.str() == "[1, 2.5] [] [[ 1,  2],\n [ 3, 40]]");
}

}  // namespace
