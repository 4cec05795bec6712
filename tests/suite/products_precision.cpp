// Products of dense arrays in every precision.

#include <doctest/doctest.h>

#include <complex>
#include <cstdint>
#include <limits>

#include "support/matrices.hpp"
#include "weft/lapack.hpp"

namespace {

using test::numbers_in;
using test::Plain;
using weft::Precision;

struct Shape {
  int rows, cols, depth;
};

// Odd, aligned for tensor cores, a vector on either side, and deeper than a block of widened entries.
constexpr Shape shapes[] = {{7, 5, 3}, {32, 16, 48}, {33, 1, 75}, {1, 1030, 5}, {2, 3, 2100}, {3, 2, 0}};

/// A random matrix, and the values that it holds once they are rounded.
template <class P>
struct Drawn {
  test::Mat<P> matrix;
  Plain plain;

  Drawn(test::Draw& draw, int rows, int cols)
      : matrix(rows, cols, test::narrowed<weft::value_t<test::Mat<P>>>(draw.numbers(rows * cols))),
        plain{rows, cols, numbers_in(matrix)} {}
};

/// `summed` is the error that the sum of the products may have, beside one rounding of the result.
template <class P, class Other = P, class Out = P>
void check_floating(double summed) {
  using Stored = weft::detail::real_of<weft::value_t<test::Mat<Out>>>;
  using T = weft::detail::host_t<weft::detail::compute_t<Out>>;
  const double tolerance = summed + 0.71 * static_cast<double>(std::numeric_limits<Stored>::epsilon());
  test::Draw draw(6);
  for (const auto [rows, cols, depth] : shapes) {
    CAPTURE(depth);
    const Drawn<P> a(draw, rows, depth), at(draw, depth, rows);
    const Drawn<Other> b(draw, depth, cols), bt(draw, cols, depth);
    Drawn<Out> c(draw, rows, cols);
    const T alpha = test::narrowed<T>({{0.5, 0.25}})[0], beta = -2;
    c.matrix = alpha * a.matrix * adjoint(bt.matrix) + beta * c.matrix;
    CHECK(test::distance(numbers_in(c.matrix),
                         test::Complex(alpha) * (a.plain * bt.plain.transposed(true)) + -2 * c.plain) <= tolerance);
    c.matrix = adjoint(at.matrix) * b.matrix;
    CHECK(test::distance(numbers_in(c.matrix), at.plain.transposed(true) * b.plain) <= tolerance);
  }
}

template <class P>
void check_integers() {
  using S = weft::value_t<test::Mat<P>>;
  using Result = std::int32_t;
  test::Draw draw(7);
  const auto drawn = [&](int count, bool is_extreme) {
    std::vector<S> values(count, std::numeric_limits<S>::min());
    for (S& value : values) value = static_cast<S>(is_extreme ? value + draw.below(2) : draw.below(1 << 30) * 7LL);
    return values;
  };
  std::vector<Shape> all(std::begin(shapes), std::end(shapes));
  all.push_back({2, 2, 140000});  // whose sums of bytes pass 2^31
  for (const auto [rows, cols, depth] : all) {
    CAPTURE(depth);
    const auto a = drawn(rows * depth, depth > 1000), b = drawn(depth * cols, depth > 1000);
    std::vector<Result> expected(rows * cols, 5);
    test::Mat<Result> C(rows, cols, expected);
    for (int i = 0; i < rows * cols; ++i) {
      std::uint64_t sum = 5;
      for (int k = 0; k < depth; ++k) sum += std::int64_t{a[i / cols * depth + k]} * b[k * cols + i % cols];
      expected[i] = static_cast<Result>(sum);
    }
    C += test::Mat<P>(rows, depth, a) * test::Mat<P>(depth, cols, b);
    CHECK(weft::to_host(C) == expected);
  }
}

}  // namespace

TEST_CASE("products: wide types" * test::many_exchanges()) {
  check_floating<float>(2e-6);
  check_floating<std::complex<double>>(4e-15);
  check_floating<double, std::complex<double>, std::complex<double>>(4e-15);
  check_floating<Precision<float, weft::tf32>>(test::on_device ? 2e-3 : 2e-6);
}

TEST_CASE("products: narrow types sum in float and round once" * test::many_exchanges()) {
  check_floating<weft::float16>(1e-5);
  check_floating<weft::complex<weft::float16>>(1e-5);
  // The tensor cores for 8-bit floats keep fewer bits of their partial sums.
  check_floating<weft::float8_e4m3, weft::float8_e5m2, float>(test::on_device ? 1e-3 : 2e-6);
}

TEST_CASE("products: integers are exact, and wrap around as their sums do" * test::many_exchanges()) {
  check_integers<std::int8_t>();
  check_integers<std::int32_t>();
}

#ifdef WEFT_TEST_FULL
TEST_CASE("products: further types" * test::many_exchanges()) {
  check_floating<std::complex<float>>(2e-6);
  check_floating<Precision<std::complex<float>, weft::tf32>>(test::on_device ? 2e-3 : 2e-6);
  check_floating<Precision<float, double>>(4e-15);
  check_floating<weft::bfloat16>(1e-5);
  check_floating<weft::float16, weft::bfloat16, float>(2e-6);
  check_floating<weft::float8_e4m3>(test::on_device ? 1e-3 : 2e-6);
  check_floating<weft::float8_e4m3, weft::float8_e4m3, weft::bfloat16>(test::on_device ? 1e-3 : 2e-6);
  check_floating<weft::float8_e5m2>(1e-5);
  check_floating<weft::complex<weft::bfloat16>>(1e-5);
  check_floating<weft::complex<weft::float8_e4m3>>(test::on_device ? 1e-3 : 2e-6);
  check_integers<Precision<std::int8_t, std::int32_t>>();
  check_integers<std::int16_t>();
  const test::Mat<std::int8_t> bytes{{100, 100}}, wrapped = bytes * transpose(bytes);
  CHECK(weft::to_host(wrapped)[0] == 20000 % 256);
}
#endif
