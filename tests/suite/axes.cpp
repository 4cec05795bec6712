// Arrays of any rank: strided slices, reshape, permute, broadcast, reductions along an axis and cdist.

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "support/tensors.hpp"

namespace {

using test::Draw;
using test::plain_of;
using test::PlainArray;
using test::Sizes;
using test::Ten;
using test::tensor_of;
using test::Values;
using weft::Error;
using weft::Map;
using Vec = test::Vec<>;
using Mat = test::Mat<>;

Ten randomly_placed(Draw& draw, const PlainArray& plain) {
  return tensor_of(plain, test::random_map(draw, plain.order()));
}

Sizes random_order(Draw& draw, int order) {
  Sizes axes(order);
  std::iota(axes.begin(), axes.end(), 0);
  for (int a = 1; a < order; ++a) std::swap(axes[a], axes[draw.below(a + 1)]);
  return axes;
}

/// With as many entries.
Sizes other_shape(Draw& draw, const PlainArray& plain) {
  Sizes shape(1 + draw.below(4), 1);
  std::int64_t left = std::ssize(plain.values);
  for (int factor = 2; left > 1; ++factor) {
    for (; left % factor == 0; left /= factor) shape[draw.below(static_cast<int>(shape.size()))] *= factor;
  }
  shape.back() *= left;
  return shape;
}

Sizes wider_shape(Draw& draw, Sizes shape) {
  for (std::int64_t& extent : shape) extent = extent == 1 ? draw.below(5) : extent;
  if (draw.below(2) == 0) shape.insert(shape.begin(), 1 + draw.below(4));
  return shape;
}

PlainArray permuted(PlainArray x, const Sizes& axes) {
  Sizes shape, source(axes.size());
  for (const std::int64_t axis : axes) shape.push_back(x.shape[axis]);
  return PlainArray::of(shape, [&](const Sizes& index) {
    for (int a = 0; a < x.order(); ++a) source[axes[a]] = index[a];
    return x[source];
  });
}

PlainArray repeated(PlainArray x, const Sizes& shape) {
  return PlainArray::of(shape, [&](const Sizes& index) {
    Sizes source(index.end() - x.order(), index.end());
    for (int a = 0; a < x.order(); ++a) source[a] %= x.shape[a];
    return x[source];
  });
}

/// Evenly spaced indices of each axis.
struct Pick {
  Sizes shape, firsts, steps;

  Pick(Draw& draw, const Sizes& whole, Sizes counts) : shape(std::move(counts)) {
    for (std::size_t a = 0; a < whole.size(); ++a) {
      steps.push_back(shape[a] > 1 ? 1 + draw.below(static_cast<int>((whole[a] - 1) / (shape[a] - 1))) : 2);
      firsts.push_back(draw.below(static_cast<int>(whole[a] - reach(a) + 1)));
    }
  }

  std::int64_t reach(std::size_t a) const { return shape[a] > 0 ? (shape[a] - 1) * steps[a] + 1 : 0; }

  double& in(PlainArray& x, Sizes index) const {
    for (int a = 0; a < x.order(); ++a) index[a] = firsts[a] + index[a] * steps[a];
    return x[index];
  }

  weft::StridedView<Ten> in(Ten& x, int axis = 0) const {
    if (axis == x.order()) return x.slice(0, x.rows(), 1);
    return in(x, axis + 1).slice_along(axis, firsts[axis], firsts[axis] + reach(axis), steps[axis]);
  }
};

TEST_CASE("arrays of any rank are made from their extents") {
  const Values values{1, 2, 3, 4, 5, 6};
  const weft::Array<double, 3, test::B, test::D> cube(1, 2U, 3L, values, test::B{}, Map{Map::whole(), Map::cyclic()});
  CHECK(to_host(cube) == values);
  CHECK(cube.extent(1) == 2);
  CHECK_THROWS_WITH_AS(cube.extent(3), "the shape (1 x 2 x 3) has no axis 3", Error);

  Ten t;
  CHECK(t.size() == 0);
  CHECK(plain_of(Ten(2, 1, 2)) == PlainArray{{2, 1, 2}, Values(4)});
  CHECK(plain_of(Ten{2, 1}) == PlainArray{{2}, {2, 1}});
  CHECK_THROWS_WITH_AS(Ten(weft::Extents<weft::dynamic>(Sizes(65, 1))), "an array has from 1 to 64 axes, not 65",
                       Error);

  const Mat M(2, 3, values);
  t = M;
  Mat N = t + M;
  CHECK(to_host(N) == Values{2, 4, 6, 8, 10, 12});
  CHECK_THROWS_WITH_AS(N = Ten(6) + M, "shapes do not match in +: (6) and (2 x 3)", Error);
}

TEST_CASE("permute, broadcast and reshape agree with loops over indices" * test::many_exchanges()) {
  Draw draw(1);
  for (int trial = 0; trial < test::repeats(100); ++trial) {
    const PlainArray plain = PlainArray::random(draw, test::random_shape(draw));
    const Ten x = randomly_placed(draw, plain);
    CAPTURE(trial);

    const Sizes wide = wider_shape(draw, plain.shape), axes = random_order(draw, static_cast<int>(wide.size()));
    const PlainArray turned = permuted(repeated(plain, wide), axes);
    Ten y = test::random_target(draw, turned.shape);
    y = permute(broadcast(x, wide), axes);
    CHECK(plain_of(y) == turned);

    const Sizes shape = other_shape(draw, turned);
    Ten z = test::random_target(draw, shape);
    z = reshape(permute(broadcast(x, wide), axes), shape);
    CHECK(plain_of(z) == PlainArray{shape, turned.values});

    const Sizes order = random_order(draw, static_cast<int>(shape.size()));
    const PlainArray twice = permuted({shape, turned.values}, order);
    Ten w = test::random_target(draw, twice.shape);
    w = permute(reshape(y, shape), order);
    CHECK(plain_of(w) == twice);
  }
}

TEST_CASE("strided slices are read and written, however they overlap" * test::many_exchanges()) {
  Draw draw(2);
  for (int trial = 0; trial < test::repeats(150); ++trial) {
    PlainArray plain = PlainArray::random(draw, trial % 100 == 0 ? Sizes{131, 311} : test::random_shape(draw));
    Ten x = randomly_placed(draw, plain);
    Sizes counts = plain.shape;
    for (std::int64_t& count : counts) count -= draw.below(static_cast<int>(count * 2 / 3 + 1));
    const Pick from(draw, plain.shape, counts), to(draw, plain.shape, counts);
    CAPTURE(trial);

    PlainArray part = PlainArray::of(counts, [&](const Sizes& index) { return from.in(plain, index); });
    Ten y = test::random_target(draw, counts);
    y = from.in(x);
    CHECK(plain_of(y) == part);

    to.in(x) += from.in(x);
    PlainArray::of(counts, [&](const Sizes& index) { return to.in(plain, index) += part[index]; });
    CHECK(plain_of(x) == plain);
  }
}

TEST_CASE("a tensor may have 64 axes") {
  Draw draw(3);
  Sizes shape(64, 1);
  for (int k = 0; k < 11; ++k) shape[6 * k] = 2;
  const PlainArray plain = PlainArray::random(draw, shape);
  const Sizes axes = random_order(draw, 64);
  const PlainArray turned = permuted(plain, axes);
  Ten y(weft::Extents<weft::dynamic>(turned.shape));
  y = permute(tensor_of(plain), axes);
  CHECK(plain_of(y) == turned);
}

TEST_CASE("rearrangements fuse into the pass that uses them") {
  Mat M = reshape(weft::iota(9), {3, 3});
  const Vec v{10, 20, 30};
  const auto cost = test::cost_of([&] { M = broadcast(v, {3, 3}) + M; });
  CHECK(to_host(M) == Values{10, 21, 32, 13, 24, 35, 16, 27, 38});
  // Only v travels, not its repeats.
  CHECK(cost.bytes_received <= 24);
  if (test::is_alone()) CHECK(cost.passes == 1);

  M = permute(M, {1, 0});
  CHECK(to_host(M) == Values{10, 13, 16, 21, 24, 27, 32, 35, 38});

  Mat N(2, 3);
  const auto formula =
      reshape(transpose(M.slice(0, 3, 2)), {2, 3}) - broadcast(weft::cast<double>(weft::iota(3)), {2, 3});
  const weft::Plan plan = explain(into(N) = formula);
  if (test::is_alone()) CHECK((plan.passes == 1 && plan.temporaries == 0));
  N = formula;
  CHECK(to_host(N) == Values{10, 31, 11, 35, 15, 36});
}

TEST_CASE("nothing travels if the maps allow that") {
  const int rows = 2 * test::ranks();
  Mat M = reshape(weft::iota(rows * 6), {rows, 6});
  const Vec everywhere(Values(6, 1), test::B{}, Map::replicated());
  Ten t = M, turned, even;
  const auto work = [&] {
    M = broadcast(everywhere, {rows, 6}) + M;
    turned = permute(reshape(t, Sizes{rows / 2, 4, 3}), Sizes{2, 0, 1});
    even = t.slice_along(1, 0, 6, 2);
    t.slice_along(1, 0, 6, 2) += t.slice_along(1, 1, 6, 2);
  };
  CHECK(test::cost_of(work).exchanges == 0);
  CHECK(test::cost_of(work).allocations == 0);
  CHECK(std::ssize(turned.local()) == 12);
}

TEST_CASE("bad extents, axes and slices are refused") {
  Ten x(2, 3, 4), y;
  CHECK_THROWS_WITH_AS(y = reshape(x, Sizes{5, 5}), "shapes do not match in reshape: (2 x 3 x 4) and (5 x 5)", Error);
  CHECK_THROWS_WITH_AS(y = broadcast(x, Sizes{2, 6, 4}), "the shape (2 x 3 x 4) cannot be broadcast to (2 x 6 x 4)",
                       Error);
  CHECK_THROWS_WITH_AS(y = permute(x, Sizes{1, 0}), "permute lists 2 axes, but the shape is (2 x 3 x 4)", Error);
  CHECK_THROWS_WITH_AS(permute(x, Sizes{1, 0, 1}), "permute lists axis 1 twice", Error);
  CHECK_THROWS_WITH_AS(x.slice(0, 2, 0), "the step of a slice must be at least 1, not 0", Error);
  CHECK_THROWS_WITH_AS(x.slice_along(1, 0, 4), "slice(0, 4) is not within axis 1 of the shape (2 x 3 x 4)", Error);
  CHECK_THROWS_WITH_AS(x.slice(0, 2, 2) += x.slice(0, 2, 1), "shapes do not match in +: (1 x 3 x 4) and (2 x 3 x 4)",
                       Error);
  CHECK_THROWS_WITH_AS(y = sum(x, 3), "the shape (2 x 3 x 4) has no axis 3", Error);
  CHECK(y.size() == 0);
}

/// `combine(total, entry)` along the axis, in long double.
PlainArray folded(PlainArray x, int axis, long double start, long double (*combine)(long double, long double)) {
  Sizes shape = x.shape;
  shape.erase(shape.begin() + axis);
  return PlainArray::of(shape, [&](Sizes index) {
    long double total = start;
    for (index.insert(index.begin() + axis, 0); index[axis] < x.shape[axis]; ++index[axis]) {
      total = combine(total, x[index]);
    }
    return static_cast<double>(total);
  });
}

bool is_near(const PlainArray& found, const PlainArray& expected, double tolerance) {
  return found.shape == expected.shape && std::ranges::equal(found.values, expected.values, [&](double a, double b) {
           return std::abs(a - b) <= tolerance;
         });
}

TEST_CASE("reductions along each axis" * test::many_exchanges()) {
  // Long enough for several pieces, tiles and threads, along each kind of axis.
  const Sizes large[] = {{2, 4100}, {9001, 9}, {2, 70, 2061}};
  Draw draw(4);
  for (int trial = 0; trial < 3 + test::repeats(30); ++trial) {
    const PlainArray plain = PlainArray::random(draw, trial < 3 ? large[trial] : test::random_shape(draw, 2));
    const Ten x = randomly_placed(draw, plain);
    for (int axis = 0; axis < x.order(); ++axis) {
      CAPTURE(trial);
      CAPTURE(axis);
      const double tolerance = 1e-15 * static_cast<double>(x.extent(axis));
      const PlainArray sums = folded(plain, axis, 0, [](long double a, long double b) { return a + b; });
      Ten y = test::random_target(draw, sums.shape);
      y = sum(x, axis);
      CHECK(is_near(plain_of(y), sums, tolerance));

      PlainArray norms = folded(plain, axis, 0, [](long double a, long double b) { return a + b * b; });
      for (double& value : norms.values) value = std::sqrt(value) * 0x1p900;
      y = norm(0x1p900 * x, axis);
      CHECK(is_near(plain_of(y), norms, tolerance * 0x1p900));

      if (x.extent(axis) == 0) {
        CHECK_THROWS_WITH_AS(y = max(x, axis), "max needs an axis that is not empty", Error);
      } else {
        y = max(x, axis);
        CHECK(plain_of(y) == folded(plain, axis, -1, [](long double a, long double b) { return std::max(a, b); }));
      }
    }
  }
}

TEST_CASE("a reduction along an axis computes its operand as it goes, and may overwrite it") {
  Mat M{{1, 2, 3}, {4, 5, 6}, {9, 8, 7}};
  Vec y(3);
  const weft::Plan plan = explain(into(y) = min(M - broadcast(M.row(0), {3, 3}) * 2, 1));
  if (test::is_alone()) CHECK((plan.passes == 1 && plan.temporaries == 0 && plan.bytes == 120));
  y = min(M - broadcast(M.row(0), {3, 3}) * 2, 1);
  CHECK(to_host(y) == Values{-3, 0, 1});

  CHECK(test::cost_of([&] { y = sum(M, 1); }).exchanges == 0);
  M.col(0) = sum(M, 0);
  CHECK(to_host(M) == Values{14, 2, 3, 15, 5, 6, 16, 8, 7});

  const Vec unplaced = sum(weft::ones(4, 5), 0) + 1;
  CHECK(to_host(unplaced) == Values(5, 5));
}

TEST_CASE("long sums of narrow numbers are accumulated in float, and in pieces") {
  const test::Mat<weft::float16> tenths = weft::ones(60001, 3) / 10;
  const test::Vec<float> totals = sum(tenths, 0);
  const double tenth = static_cast<float>(weft::float16(0.1F));
  for (const float total : to_host(totals)) CHECK(std::abs(total / (60001 * tenth) - 1) < 4e-6);
}

TEST_CASE("cdist is accurate for close points") {
  Draw draw(5);
  for (const Sizes& sizes : {Sizes{13, 131, 5}, Sizes{1, 3, 40}, Sizes{2, 0, 3}, Sizes{3, 2, 0}}) {
    const std::int64_t rows = sizes[0], cols = sizes[1], dimensions = sizes[2];
    const auto near = [&](const Sizes&) { return 1e9 + draw.real(); };
    PlainArray x = PlainArray::of({rows, dimensions}, near), y = PlainArray::of({cols, dimensions}, near);
    const PlainArray expected = PlainArray::of({rows, cols}, [&](const Sizes& at) {
      long double distance = 0;
      for (std::int64_t k = 0; k < dimensions; ++k) distance = std::hypot(distance, x[{at[0], k}] - y[{at[1], k}]);
      return static_cast<double>(distance);
    });
    const Ten points = randomly_placed(draw, x), others = randomly_placed(draw, y);
    Ten distances = test::random_target(draw, expected.shape);
    distances = cdist(points, others);
    CHECK(is_near(plain_of(distances), expected, 1e-14));
    CHECK_THROWS_AS(distances = cdist(points, Ten(2, 7)), Error);
  }
}

}  // namespace

TEST_CASE("axes: swapping two strided views exchanges their entries") {
  test::Mat<> M{{1, 2}, {3, 4}};
  auto left = M.slice_along(1, 0, 1), right = M.slice_along(1, 1, 2);
  using std::swap;
  swap(left, right);
  CHECK(weft::to_host(M) == std::vector<double>{2, 1, 4, 3});
  static_assert(std::is_same_v<decltype(eval(sum(test::Mat<weft::float16>(), 0))), test::Vec<float>>);
}
