// Products of dense arrays: their formulas, and their maps.

#include <doctest/doctest.h>

#include <limits>

#include "support/matrices.hpp"
#include "weft/lapack.hpp"

namespace {

using test::Plain;
using weft::Map;
using Mat = test::Mat<>;
using Vec = test::Vec<>;
using Batch = weft::Array<double, 3, test::B, test::D>;

Mat matrix(const Plain& plain, const Map& map = {}) {
  return Mat(plain.rows, plain.cols, test::narrowed<double>(plain.values), test::B{}, test::D(map));
}

Vec column(const Plain& plain, const Map& map = {}) {
  return Vec(test::narrowed<double>(plain.values), test::B{}, test::D(map));
}

template <class A>
bool matches(const A& array, const Plain& expected) {
  return test::distance(test::numbers_in(array), expected) < 1e-13;
}

Map matrix_map(test::Draw& draw, int rows) {
  const Map maps[] = {Map(),
                      Map{Map::whole(), Map::block()},
                      Map{Map::block(), Map::block()},
                      Map{Map::block_cyclic(3), Map::cyclic()},
                      Map{Map::whole(), Map::block_cyclic(2)},
                      Map::replicated(),
                      Map{Map::replicated(), Map::block()},
                      Map{Map::block(), Map::block()}.with_overlap(1, 2),
                      Map::block().with_overlap(2, 1).on(test::reversed_ranks()),
                      Map::whole().on({test::ranks() - 1}),
                      Map::sizes(test::random_sizes(draw, rows, test::ranks()))};
  return maps[draw.below(std::size(maps))];
}

}  // namespace

TEST_CASE("products: any shapes and any maps" * test::many_exchanges()) {
  test::Draw draw(1);
  const auto extent = [&] { return std::array{0, 1, 2, 5, 17, 40}[draw.below(6)]; };
  for (int trial = 0; trial < test::repeats(150); ++trial) {
    CAPTURE(trial);
    const int m = extent(), n = extent(), k = extent();
    const Plain a = real_plain(draw, m, k), b = real_plain(draw, k, n), c = real_plain(draw, m, n);
    const Mat A = matrix(a, matrix_map(draw, m)), At = matrix(a.transposed(), matrix_map(draw, k));
    const Mat B = matrix(b, matrix_map(draw, k)), Bt = matrix(b.transposed(), matrix_map(draw, n));
    const Mat other = matrix(c, matrix_map(draw, m));
    Mat C = matrix(c, matrix_map(draw, m));
    C = 2.0 * A * transpose(Bt) + 0.5 * C;
    CHECK(matches(C, 2 * (a * b) + 0.5 * c));
    C = other - transpose(At) * B;
    CHECK(matches(C, c + -1 * (a * b)));
    CHECK(matches(Mat(A * B), a * b));

    const Plain x = real_plain(draw, k, 1), y = real_plain(draw, 1, m);
    CHECK(matches(Vec(A * column(x, Map::cyclic())), a * x));
    CHECK(matches(Vec(column(y) * A), y * a));
  }
}

TEST_CASE("products: a scaled product and its summand are one pass, with no temporary") {
  test::Draw draw(2);
  const Plain a = real_plain(draw, 9, 7), b = real_plain(draw, 11, 7), c = real_plain(draw, 9, 11);
  const Map by_columns{Map::whole(), Map::block()};
  const Mat A = matrix(a, Map::replicated()), B = matrix(b);
  Mat C = matrix(c, by_columns);
  const weft::Plan plan = explain(into(C) = 2.0 * A * transpose(B) + 0.5 * C);
  CHECK(plan.passes == 1);
  CHECK(plan.temporaries == 0);
  CHECK(plan.exchanges == 0);
  CHECK(matches(C, c));

  C = 2.0 * A * transpose(B) + 0.5 * C;
  const auto cost = test::cost_of([&] { C = 2.0 * A * transpose(B) + 0.5 * C; });
  CHECK(matches(C, 3 * (a * b.transposed()) + 0.25 * c));
  CHECK(cost.passes == 1);
  CHECK(cost.allocations + cost.waits + cost.exchanges + cost.collectives == 0);

  // A new result takes the map that needs no message.
  Mat D;
  CHECK(test::cost_of([&] { D = A * transpose(B); }).exchanges == 0);
  CHECK(D.space().local_size() == C.space().local_size());

  C = std::numeric_limits<double>::quiet_NaN();
  C = 2.0 * A * transpose(B) + 0.0 * C;
  CHECK(matches(C, 2 * (a * b.transposed())));
}

TEST_CASE("products: within formulas, with Scalars, on views and onto their own operands") {
  test::Draw draw(3);
  const Plain a = real_plain(draw, 6, 6), b = real_plain(draw, 6, 6), x = real_plain(draw, 6, 1);
  Mat A = matrix(a), B = matrix(b), C;
  Vec X = column(x), Y;
  const weft::Scalar<double, test::B> three = 3.0;
  const auto cost = test::cost_of([&] { weft::fuse(into(C) = A + B, into(C) -= -(C * B) * three); });
  CHECK(matches(C, a + b + 3 * ((a + b) * b)));
  CHECK(cost.waits == 0);
  CHECK(matches(Mat(transpose((A + B) * B) + A), ((a + b) * b).transposed() + a));

  CHECK(explain(into(Y) = A * B * X).bytes <= 2 * (36 + 12) * 8);
  CHECK(matches(Vec(A * B * X), a * b * x));
  CHECK(matches(Vec(weft::ones(3, 2) * weft::ones(2)), Plain{3, 1, {2, 2, 2}}));
  CHECK(matches(Vec(1 + weft::cast<double>(reshape(weft::iota(6), {3, 2})) * weft::ones(2)), Plain{3, 1, {2, 6, 10}}));

  C = B;
  C.col(1) = A * C.col(1);
  CHECK(matches(Vec(C.col(1)), a * b * Plain{6, 1, {0, 1, 0, 0, 0, 0}}));
  CHECK(matches(Vec(C.col(2)), b * Plain{6, 1, {0, 0, 1, 0, 0, 0}}));
  CHECK(matches(X = A * X, a * x));
  CHECK(matches(B = A * B, a * b));
  CHECK(matches(A = A * A, a * a));
}

TEST_CASE("products: a factor that is divided to stay in range does") {
  const Mat X{{3e200, 0}, {0, 4e200}};
  CHECK(matches(Mat((X / 5e200) * (X / 5e200)), Plain{2, 2, {0.36, 0, 0, 0.64}}));
}

TEST_CASE("products: a dense matrix as the operator of a solver" * test::many_exchanges()) {
  const auto A = make_operator(Mat{{1, 0}, {1, 1}, {1, 2}});
  Vec x(A.domain());
  CHECK(matches(Vec(adjoint(A) * Vec{1, 2, 4}), Plain{2, 1, {7, 10}}));
  x = {2, 3};
  CHECK(matches(Vec(A * x), Plain{3, 1, {2, 5, 8}}));
}

TEST_CASE("products: slices are factors, which one process reads in place") {
  test::Draw draw(8);
  const Plain a = real_plain(draw, 7, 9);
  Plain block{4, 3}, spaced{3, 4};
  for (int i = 0; i < 12; ++i) {
    block.values[i] = a(1 + i / 3, 2 + i % 3);
    spaced.values[i] = a(i / 4 * 3, i % 4 * 2);
  }
  Mat A = matrix(a), C;
  const auto left = A.slice(1, 5).slice_along(1, 2, 5), right = A.slice(0, 7, 3).slice_along(1, 0, 8, 2);
  CHECK(explain(into(C) = left * right).passes == (test::is_distributed ? 3 : 1));
  CHECK(matches(C = left * right, block * spaced));
  CHECK(matches(A.slice(0, 4).slice_along(1, 0, 4) = left * right, block * spaced));
}

TEST_CASE("products: batches, and a matrix with each member of one") {
  test::Draw draw(4);
  constexpr int members = 4;
  const Plain a = real_plain(draw, members * 3, 5), b = real_plain(draw, members * 5, 2), w = real_plain(draw, 2, 3);
  const auto batch = [](const Plain& stacked) {
    return Batch({weft::Extents<3>(members, stacked.rows / members, stacked.cols), test::B{}},
                 test::narrowed<double>(stacked.values));
  };
  const auto member = [](const test::Numbers& all, int index, int rows, int cols) {
    const auto first = all.begin() + std::ptrdiff_t{index} * rows * cols;
    return Plain{rows, cols, {first, first + std::ptrdiff_t{rows} * cols}};
  };
  const Batch A = batch(a), B = batch(b);
  const Mat W = matrix(w);
  Batch C;
  CHECK(test::cost_of([&] { C = A * B; }).exchanges == 0);
  const auto both = test::numbers_in(C), left = test::numbers_in(Batch(W * A)), right = test::numbers_in(Batch(B * W));
  const auto gram = test::numbers_in(Batch(transpose(A) * A)), flipped = test::numbers_in(Batch(transpose(B)));
  for (int i = 0; i < members; ++i) {
    const Plain ai = member(a.values, i, 3, 5), bi = member(b.values, i, 5, 2);
    CHECK(test::distance(member(both, i, 3, 2).values, ai * bi) < 1e-14);
    CHECK(test::distance(member(gram, i, 5, 5).values, ai.transposed() * ai) < 1e-14);
    CHECK(member(flipped, i, 2, 5).values == bi.transposed().values);
    CHECK(test::distance(member(left, i, 2, 5).values, w * ai) < 1e-14);
    CHECK(test::distance(member(right, i, 5, 3).values, bi * w) < 1e-14);
  }
  CHECK_THROWS_WITH_AS(C = A * Batch(3, 5, 2), "shapes do not match in a product: (4 x 3 x 5) and (3 x 5 x 2)",
                       weft::Error);
}

TEST_CASE("products: large factors travel in panels, and a tall Gram matrix moves only its sums") {
  test::Draw draw(5);
  constexpr int n = 610;
  const Plain a = real_plain(draw, n, n), b = real_plain(draw, n, n), probe = real_plain(draw, n, 1);
  const Plain expected = a * (b * probe);
  for (const Map& map : {Map(), Map{Map::block_cyclic(50), Map::block_cyclic(70)}}) {
    const Mat A = matrix(a, map), B = matrix(b, map);
    Mat C(A.space());
    const auto cost = test::cost_of([&] { C = A * B; });
    CHECK(test::distance((Plain{n, n, test::numbers_in(C)} * probe).values, expected) < 1e-13);
    CHECK(cost.bytes_received <= std::int64_t{n} * n * 8 * (test::ranks() == 4 ? 2 : 1));
    if (test::ranks() > 2) CHECK(cost.passes > 1);
  }

  const Plain y = real_plain(draw, 500, 3);
  const Mat Y = matrix(y);
  Mat G(3, 3, test::B{}, test::D(Map::replicated()));
  const auto cost = test::cost_of([&] { G = transpose(Y) * Y; });
  CHECK(matches(G, y.transposed() * y));
  CHECK(cost.exchanges == test::if_several(1));
  CHECK(cost.bytes_received == (test::ranks() - 1) * 9 * 8);
}

TEST_CASE("products: shapes that do not match change nothing") {
  const Mat A(2, 3), B(4, 3);
  Mat C{{1, 2}, {3, 4}};
  CHECK_THROWS_WITH_AS(C = A * B, "shapes do not match in a product: (2 x 3) and (4 x 3)", weft::Error);
  CHECK_THROWS_WITH_AS(C = A * transpose(B), "shapes do not match in an assignment: (2 x 2) and (2 x 4)", weft::Error);
  CHECK_THROWS_WITH_AS(C = 2.0 * A * transpose(B) + 0.5 * C, "shapes do not match in +: (2 x 4) and (2 x 2)",
                       weft::Error);
  CHECK(weft::to_host(C) == test::Values{1, 2, 3, 4});
}
