#include <array>
#include <limits>
#include <numbers>
#include <numeric>
#include <thread>
#include <weft/fft.hpp>

#include "support/exchanges.hpp"

namespace {

using namespace test;
using weft::ConvolveMethod;
using weft::ConvolveMode;
using weft::Map;
using Axes = std::vector<int>;
using Shape = std::vector<std::int64_t>;

/// Row-major values, and the definitions that weft's results are compared with.
struct Plain {
  Shape shape;
  std::vector<Wide> values;

  explicit Plain(const Shape& extents) : shape(extents), values(entries(0, extents.size())) {}

  std::int64_t entries(std::size_t first, std::size_t last) const {
    return std::accumulate(shape.begin() + first, shape.begin() + last, std::int64_t{1}, std::multiplies<>());
  }

  /// The array whose index k along the axis holds the sum over j of `term(k, j, value at j)`.
  template <class Term>
  Plain summed(int axis, std::int64_t length, const Term& term) const {
    Shape extents = shape;
    extents[axis] = length;
    Plain result(extents);
    const std::int64_t inner = entries(axis + 1, shape.size());
    for (std::int64_t at = 0; at < std::ssize(result.values); ++at) {
      const std::int64_t line = at / inner / length * shape[axis] * inner + at % inner;
      for (std::int64_t j = 0; j < shape[axis]; ++j) {
        result.values[at] += term(at / inner % length, j, values[line + j * inner]);
      }
    }
    return result;
  }

  static std::vector<Wide> roots(std::int64_t n, int sign) {
    std::vector<Wide> all;
    for (int k = 0; k < n; ++k) all.push_back(std::polar(1.0L, sign * 2 * std::numbers::pi_v<long double> * k / n));
    return all;
  }

  Plain dft(int axis, int sign, bool is_halved = false) const {
    const std::int64_t n = shape[axis];
    const std::vector<Wide> root = roots(n, sign);
    const long double divisor = sign > 0 ? n : 1;
    return summed(axis, is_halved && n > 0 ? n / 2 + 1 : n,
                  [&](std::int64_t k, std::int64_t j, Wide value) { return value * root[k * j % n] / divisor; });
  }

  Plain dft(const Axes& axes, int sign) const {
    Plain result = *this;
    for (const int axis : axes) result = result.dft(axis, sign);
    return result;
  }

  /// Each frequency but the first and the middle one also stands for its mirror image.
  Plain real_signal(int axis, std::int64_t n) const {
    const std::vector<Wide> root = roots(n, 1);
    return summed(axis, n, [&](std::int64_t k, std::int64_t j, Wide value) {
      return Wide((value * root[k * j % n]).real() * (2 * j > n ? 0 : j == 0 || 2 * j == n ? 1 : 2) / n);
    });
  }

  /// The outer product, if the axes on which this has more than one entry all come before those of `other`.
  Plain times(const Plain& other) const {
    Shape extents = shape;
    for (std::size_t a = 0; a < extents.size(); ++a) extents[a] *= other.shape[a];
    Plain result(extents);
    auto next = result.values.begin();
    for (const Wide& left : values) {
      for (const Wide& right : other.values) *next++ = left * right;
    }
    return result;
  }

  Plain convolved(const Plain& kernel, ConvolveMode mode) const {
    Shape extents(2), first(2);
    for (const int a : {0, 1}) {
      const std::int64_t n = shape[a], k = kernel.shape[a], full = n + k - 1;
      extents[a] = mode == ConvolveMode::full ? full : mode == ConvolveMode::same ? n : std::abs(n - k) + 1;
      first[a] = (full - extents[a]) / 2;
    }
    Plain result(extents);
    for (std::int64_t p = 0; p < std::ssize(values); ++p) {
      for (std::int64_t q = 0; q < std::ssize(kernel.values); ++q) {
        const std::int64_t i = p / shape[1] + q / kernel.shape[1] - first[0];
        const std::int64_t j = p % shape[1] + q % kernel.shape[1] - first[1];
        if (i < 0 || i >= extents[0] || j < 0 || j >= extents[1]) continue;
        result.values[i * extents[1] + j] += values[p] * kernel.values[q];
      }
    }
    return result;
  }
};

/// Multiples of 1/128, which every precision here holds exactly.
Plain random_plain(Draw& draw, const Shape& shape, bool is_complex) {
  Plain plain(shape);
  const auto number = [&] { return (draw.below(257) - 128) / 128.0L; };
  for (Wide& value : plain.values) value = {number(), is_complex ? number() : 0};
  return plain;
}

template <class P, int Rank = 2>
weft::Array<P, Rank, B, D> array_of(const Plain& plain, const Map& map = {}) {
  using A = weft::Array<P, Rank, B, D>;
  return A(weft::Space<Rank, B, D>(weft::Extents<Rank>::of(plain.shape), B{}, D(map)),
           narrowed<weft::value_t<A>>(Numbers(plain.values.begin(), plain.values.end())));
}

/// In the 2-norm, and relative to it. A shape that differs is infinitely far.
double distance(std::span<const std::int64_t> shape, const Numbers& values, const Plain& expected) {
  if (Shape(shape.begin(), shape.end()) != expected.shape) return std::numeric_limits<double>::infinity();
  long double error = 0, size = 0;
  for (std::size_t k = 0; k < values.size(); ++k) {
    error += std::norm(Wide(values[k]) - expected.values[k]);
    size += std::norm(expected.values[k]);
  }
  return static_cast<double>(std::sqrt(size > 0 ? error / size : error));
}

template <class A>
bool is_close(const A& result, const Plain& expected) {
  const double error = distance(result.space().extents(), numbers_in(result), expected);
  return error <= 8 * std::numeric_limits<weft::real_t<A>>::epsilon();
}

template <class Real, int Rank>
void check_transforms(Draw& draw, const Shape& shape, const Axes& axes, const Map& map = {}) {
  INFO(weft::detail::shape_text(shape), " along ", weft::detail::shape_text(Shape(axes.begin(), axes.end())));
  const Plain z = random_plain(draw, shape, true), x = random_plain(draw, shape, false);
  const auto Z = array_of<std::complex<Real>, Rank>(z, map);
  const auto X = array_of<Real, Rank>(x, map);
  const int last = axes.back();
  const Axes others(axes.begin(), axes.end() - 1);

  const auto spectrum = fft(Z, axes);
  CHECK(spectrum.space() == Z.space());
  CHECK(is_close(spectrum, z.dft(axes, -1)));
  CHECK(is_close(ifft(Z, axes), z.dft(axes, 1)));
  const auto half = rfft(X, axes);
  CHECK(is_close(half, x.dft(last, -1, true).dft(others, -1)));
  CHECK(is_close(irfft(half, shape[last], axes), x));
  // Z is the spectrum of nothing real. These lengths fit it, cut it and pad it.
  for (const std::int64_t length : {2 * shape[last] - 2, shape[last], 2 * shape[last] + 3}) {
    if (length >= 0) CHECK(is_close(irfft(Z, length, axes), z.dft(others, 1).real_signal(last, length)));
  }
  CHECK(distance(shape, numbers_in(Z), z) == 0);
  CHECK(distance(shape, numbers_in(X), x) == 0);
}

template <class Image, class Kernel = Image>
void check_convolutions(Draw& draw, const Shape& image_shape, const Shape& kernel_shape, const Map& map = {}) {
  INFO(weft::detail::shape_text(image_shape), " with ", weft::detail::shape_text(kernel_shape));
  const Plain x = random_plain(draw, image_shape, weft::detail::Complex<weft::value_t<Mat<Image>>>);
  const Plain k = random_plain(draw, kernel_shape, weft::detail::Complex<weft::value_t<Mat<Kernel>>>);
  const auto X = array_of<Image>(x, map);
  const auto K = array_of<Kernel>(k);
  const bool one_fits = (image_shape[0] - kernel_shape[0]) * (image_shape[1] - kernel_shape[1]) >= 0;
  for (const ConvolveMode mode : {ConvolveMode::full, ConvolveMode::same, ConvolveMode::valid}) {
    if (mode == ConvolveMode::valid && !one_fits) continue;
    const Plain expected = x.convolved(k, mode);
    for (const ConvolveMethod method : {ConvolveMethod::direct, ConvolveMethod::fft}) {
      INFO("mode ", static_cast<int>(mode), ", method ", static_cast<int>(method));
      const auto result = convolve(X, K, {mode, method});
      CHECK(is_close(result, expected));
      if (mode == ConvolveMode::same) CHECK(result.space() == X.space());
    }
  }
  CHECK(distance(image_shape, numbers_in(X), x) == 0);
}

std::vector<Map> maps_of_a_matrix(Draw& draw, int rows) {
  return {{Map::whole(), Map::block()},
          {Map::block(), Map::block()},
          {Map::block_cyclic(2), Map::cyclic()},
          {Map::replicated(), Map::block()},
          Map::replicated(),
          Map::sizes(random_sizes(draw, rows, ranks())).on(reversed_ranks()),
          Map::whole().on({ranks() - 1}),
          Map{Map::whole(), Map::block()}.with_overlap(1, 2)};
}

}  // namespace

TEST_CASE("transforms of vectors agree with the definition") {
  Draw draw(1);
  for (const int n : {0, 1, 2, 7, 16, 131}) check_transforms<float, 1>(draw, {n}, {0});
  check_transforms<float, 1>(draw, {12}, {0}, Map::cyclic());
}

TEST_CASE("transforms run along any axes" * many_exchanges()) {
  Draw draw(2);
  for (const Axes& axes : {Axes{0}, {1}, {3}, {1, 2}, {2, 1}, {0, 3}, {3, 1}, {0, 1, 2}, {0, 1, 2, 3}}) {
    check_transforms<double, weft::dynamic>(draw, {3, 4, 5, 2}, axes);
  }
  const Plain cube = random_plain(draw, {3, 2, 5}, false);
  CHECK(is_close(fft(array_of<double, weft::dynamic>(cube)), cube.dft({0, 1, 2}, -1)));
  for (const Shape& shape : {Shape{1, 1, 1, 1}, {2, 1, 3, 1}, {3, 0, 2, 2}, {0, 0, 0, 0}}) {
    check_transforms<double, weft::dynamic>(draw, shape, {0, 1, 2, 3});
    check_transforms<double, weft::dynamic>(draw, shape, {2, 1});
  }
}

TEST_CASE("transforms and convolutions take any map" * many_exchanges()) {
  if (is_alone()) return;
  Draw draw(3);
  for (const Map& map : maps_of_a_matrix(draw, 7)) {
    for (const Axes& axes : {Axes{0}, {1}, {0, 1}}) check_transforms<double, 2>(draw, {7, 6}, axes, map);
    for (const Shape& kernel : {Shape{4, 3}, {9, 8}}) check_convolutions<double>(draw, {7, 6}, kernel, map);
  }
}

TEST_CASE("large transforms take the paths for a CPU's cache and a full GPU" * many_exchanges()) {
  Draw draw(7);
  const Plain column = random_plain(draw, {2, 256, 1, 1}, false), row = random_plain(draw, {1, 1, 2052, 1}, true);
  CHECK(is_close(fft(array_of<Complex, weft::dynamic>(column.times(row)), {1}), column.dft(1, -1).times(row)));

  const Plain tall = random_plain(draw, {1, 520, 1, 1}, false), wide = random_plain(draw, {1, 1, 254, 1}, false);
  const Plain x = tall.times(wide);
  const auto X = array_of<double, weft::dynamic>(x);
  CHECK(is_close(rfft(X, {1, 2}), tall.dft(1, -1).times(wide.dft(2, -1, true))));
  CHECK(is_close(irfft(rfft(X, {1, 2}), {1, 2}), x));
}

TEST_CASE("transforms follow NumPy's conventions, and take formulas and views") {
  const Mat<> X{{1, 2, 3, 4}, {0, 1, 0, -1}};
  CHECK(to_host(rfft(X, {-1})) == Numbers{10, {-2, 2}, -2, 0, {0, -2}, 0});
  CHECK(to_host(fft(X)) == Numbers{10, -2, -2, -2, 10, {-2, 4}, -2, {-2, -4}});
  CHECK(to_host(irfft(rfft(X))) == to_host(X));
  CHECK(to_host(irfft(rfft(X, {0}), {0})) == to_host(X));
  CHECK(to_host(fft(X, {})) == numbers_in(X));
  CHECK(to_host(rfft(X.col(1))) == Numbers{3, 1});
  CHECK(to_host(rfft(X.slice_along(1, 0, 4, 2), {1})) == Numbers{4, -2, 0, 0});
  CHECK(to_host(rfft(X.row(1).slice(1, 3))) == Numbers{1, 1});
  CHECK(to_host(rfft(transpose(X), {0})) == Numbers{10, 0, {-2, 2}, {0, -2}, -2, 0});

  Mat<Complex> Z = fft(X);
  Z = ifft(Z);
  CHECK(to_host(Z) == numbers_in(X));
}

TEST_CASE("convolutions agree with the definition" * many_exchanges()) {
  Draw draw(4);
  for (const Shape& kernel : {Shape{1, 1}, {3, 3}, {4, 2}, {1, 6}, {19, 37}, {20, 40}, {25, 2}}) {
    check_convolutions<double>(draw, {19, 37}, kernel);
  }
  for (const Shape& image : {Shape{1, 1}, {1, 70}, {70, 1}, {2, 2100}}) check_convolutions<double>(draw, image, {2, 3});
  check_convolutions<float>(draw, {41, 75}, {5, 4});
  check_convolutions<Complex>(draw, {21, 30}, {4, 5});
  check_convolutions<Complex, double>(draw, {3, 4}, {5, 5});
}

TEST_CASE("tiles may come in several batches, and may be too large for a cache") {
  namespace detail = weft::detail;
  Draw draw(8);
  const Plain x = random_plain(draw, {23, 31}, false), k = random_plain(draw, {4, 3}, false);
  const Plain expected = x.convolved(k, ConvolveMode::full);
  const weft::Matrix<double, B> X(array_of<double>(x)), K(array_of<double>(k));
  for (const detail::Tiles& tiles : {detail::Tiles{{8, 5, 6}, {10, 8, 5}}, {{520, 26, 1}, {254, 33, 1}}}) {
    weft::Matrix<double, B> result(26, 33);
    const detail::Window<double> window{
        X.local().data(), K.local().data(), result.local().data(), {23, 4, 0, 26}, {31, 3, 0, 33}};
    convolve_in_tiles(B{}, window, tiles, 7 * 80);
    CHECK(is_close(result, expected));
  }
}

TEST_CASE("convolve follows SciPy's conventions") {
  const Mat<> X{{1, 2, 3}, {4, 5, 6}}, K{{1, 10}, {100, 1000}}, none(0, 2);
  CHECK(to_host(convolve(X, K)) == Values{1, 12, 23, 30, 104, 1245, 2356, 3060, 400, 4500, 5600, 6000});
  CHECK(to_host(convolve(X, K, {.mode = ConvolveMode::same})) == Values{1, 12, 23, 104, 1245, 2356});
  CHECK(to_host(convolve(K, X, {.mode = ConvolveMode::same})) == Values{12, 23, 1245, 2356});
  CHECK(to_host(convolve(K, X, {.mode = ConvolveMode::valid})) == Values{1245, 2356});
  CHECK(to_host(convolve(X.slice(1, 2), weft::ones(1, 2))) == Values{4, 9, 11, 6});

  CHECK(convolve(X, none).space().extents() == weft::Extents<2>(0, 4));
  CHECK(convolve(none, K).space().extents() == weft::Extents<2>(0, 3));
  CHECK(to_host(convolve(X, none, {.mode = ConvolveMode::same})) == Values(6));
}

TEST_CASE("narrow types compute in float and round once") {
  using Half = weft::float16;
  Draw draw(9);
  const Plain x = random_plain(draw, {9, 14}, false), k = random_plain(draw, {3, 4}, false);
  const Mat<Half> X = array_of<Half>(x), K = array_of<Half>(k);
  const Mat<float> wide_X = array_of<float>(x), wide_K = array_of<float>(k);

  const auto blurred = convolve(X, K, {.method = ConvolveMethod::fft});
  static_assert(std::is_same_v<decltype(blurred), const Mat<Half>>);
  const std::vector<float> unrounded = to_host(convolve(wide_X, wide_K, {.method = ConvolveMethod::fft}));
  CHECK(same_bits(to_host(blurred), std::vector<Half>(unrounded.begin(), unrounded.end())));

  const auto spectrum = rfft(X);
  static_assert(std::is_same_v<decltype(spectrum), const Mat<weft::complex<Half>>>);
  static_assert(std::is_same_v<decltype(irfft(spectrum)), Mat<Half>>);
  const std::vector<std::complex<float>> wide_spectrum = to_host(rfft(wide_X));
  CHECK(same_bits(to_host(spectrum), std::vector<weft::complex<Half>>(wide_spectrum.begin(), wide_spectrum.end())));
}

TEST_CASE("a small kernel is summed directly, which keeps a NaN where it belongs") {
  Plain x({64, 64});
  x.values[64 * 30 + 30] = std::numeric_limits<long double>::quiet_NaN();
  const Mat<> X = array_of<double>(x);
  const auto spoiled = [&](int side) {
    const Values values = to_host(convolve(X, weft::ones(side, side)));
    return std::count_if(values.begin(), values.end(), [](double value) { return std::isnan(value); });
  };
  CHECK(spoiled(3) == 3 * 3);
  CHECK(spoiled(40) > 40 * 40);
}

TEST_CASE("ranks exchange only what a transform or a convolution needs") {
  Draw draw(5);
  const int rows = 6 * ranks(), cols = 2 * ranks();
  const Mat<> X = array_of<double>(random_plain(draw, {rows, cols}, false));
  const Mat<> K = array_of<double>(random_plain(draw, {4, 2}, false), Map::replicated());
  CHECK(cost_of([&] { std::ignore = rfft(X, {1}); }).exchanges == 0);
  CHECK(cost_of([&] { std::ignore = fft(X); }).exchanges == if_several(2));
  for (const ConvolveMode mode : {ConvolveMode::full, ConvolveMode::same, ConvolveMode::valid}) {
    const auto cost = cost_of([&] { std::ignore = convolve(X, K, {mode, ConvolveMethod::fft}); });
    CHECK(cost.exchanges == if_several(1));
    CHECK(total(cost.bytes_received) == (ranks() - 1) * 3 * cols * std::int64_t{sizeof(double)});
  }
}

TEST_CASE("a repeated call makes no plan, takes no new memory and gives the same bits") {
  Draw draw(6);
  const Mat<> X = array_of<double>(random_plain(draw, {30, 22}, false));
  const auto work = [&] { return irfft(rfft(convolve(X, X, {.method = ConvolveMethod::fft}))); };
  auto& plans = weft::detail::Fourier<B>::Plans<double>::instance();
  const Values first = to_host(work());
  const std::size_t made = plans.made();
  // The pool hands out blocks of nearly the right size, so it may take a few calls to settle.
  for (int call = 0; call < 3; ++call) std::ignore = work();
  const auto cost = cost_of([&] { std::ignore = work(); });
  CHECK(cost.allocations == 0);
  CHECK(cost.waits == 0);
  CHECK(plans.made() == made);
  CHECK(same_bits(to_host(work()), first));
}

TEST_CASE("threads share the plans, of which there are more than are kept") {
  if (!is_alone()) return;
  std::array<int, 3> right{};
  const auto count_right = [&](int thread) {
    for (int n = 1; n <= 40; ++n) {
      const weft::Vector<double, B> x(Values(n, thread));
      right[thread] += std::abs(to_host(rfft(x))[0] - Complex(n * thread)) < 1e-12;
    }
  };
  std::thread first(count_right, 1), second(count_right, 2);
  count_right(0);
  first.join();
  second.join();
  CHECK(right == std::array{40, 40, 40});
}

TEST_CASE("wrong arguments of a transform or a convolution are refused on all ranks") {
  const Mat<> X(4, 1), K(2, 2);
  CHECK_THROWS_WITH_AS(std::ignore = fft(X, {2}), "the shape (4 x 1) has no axis 2 to transform", weft::Error);
  CHECK_THROWS_WITH_AS(std::ignore = fft(X, {-3}), "the shape (4 x 1) has no axis -3 to transform", weft::Error);
  CHECK_THROWS_WITH_AS(std::ignore = fft(X, {1, -1}), "axis 1 is listed twice in a transform", weft::Error);
  CHECK_THROWS_WITH_AS(std::ignore = rfft(X, {}), "rfft and irfft need at least one axis", weft::Error);
  CHECK_THROWS_WITH_AS(std::ignore = irfft(X), doctest::Contains("needs the length"), weft::Error);
  CHECK_THROWS_WITH_AS(std::ignore = irfft(X, -2), "irfft cannot give a result of length -2", weft::Error);
  CHECK_THROWS_WITH_AS(std::ignore = convolve(X, K, {.mode = ConvolveMode::valid}),
                       doctest::Contains("the shapes (4 x 1) and (2 x 2)"), weft::Error);
  if (is_alone()) return;
  CHECK_THROWS_WITH_AS(std::ignore = fft(X, {rank() % 2}), doctest::Contains("the ranks differ"), weft::Error);
}
