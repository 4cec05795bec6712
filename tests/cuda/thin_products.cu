// The kernel for a long factor times one of a few columns, against plain loops.

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <random>
#include <type_traits>
#include <vector>

#include "cuda/stream.cuh"

namespace {

using weft::detail::BlasCall;
using weft::detail::BlasFactor;
using weft::detail::GemmShape;
using Exact = std::complex<double>;
using Values = std::vector<Exact>;

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// A batch of matrices in lines, with NaN wherever no entry is.
struct Stored {
  bool by_rows, is_conjugated;
  std::int64_t pitch, batch_pitch;
  Values values;

  std::int64_t at(std::int64_t member, std::int64_t i, std::int64_t j) const {
    return member * batch_pitch + (by_rows ? i * pitch + j : j * pitch + i);
  }
  Exact operator()(std::int64_t member, std::int64_t i, std::int64_t j) const {
    return is_conjugated ? conj(values[at(member, i, j)]) : values[at(member, i, j)];
  }
};

/// Its numbers are small integers, so that all sums are exact.
struct Problem {
  GemmShape shape;
  Stored a, b, c;
  Exact alpha, beta;
  bool has_cells;

  Problem(std::mt19937& random, bool is_complex) {
    const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
    const auto number = [&] { return Exact(below(9) - 4, is_complex ? below(9) - 4 : 0); };
    const bool a_is_tall = below(2) == 0;
    const int rows = 20 + 4 * below(300), cols = 1 + below(16), depth = 1 + below(below(3) == 0 ? 600 : 20);
    shape = {1 + below(3), a_is_tall ? rows : cols, a_is_tall ? cols : rows, depth};
    const auto stored = [&](std::int64_t m, std::int64_t n, bool by_rows, bool is_aligned, bool is_shared) {
      const std::int64_t pitch = (by_rows ? n : m) + (is_aligned ? 4 : 1) * below(3), size = (by_rows ? m : n) * pitch;
      Stored matrices{by_rows, false, pitch, is_shared ? 0 : size, Values(shape.batch * size, not_a_number)};
      for (std::int64_t e = 0; e < shape.batch * m * n; ++e) {
        matrices.values[matrices.at(e / (m * n), e / n % m, e % n)] = number();
      }
      return matrices;
    };
    a = stored(shape.rows, depth, !a_is_tall && below(2) == 0, a_is_tall, below(2) == 0);
    b = stored(shape.cols, depth, a_is_tall && below(2) == 0, !a_is_tall, below(2) == 0);
    c = stored(shape.rows, shape.cols, true, below(2) == 0, false);
    a.is_conjugated = is_complex && below(2) == 0;
    b.is_conjugated = is_complex && below(2) == 0;
    alpha = below(2) == 0 ? 1 : number();
    beta = below(2) == 0 ? 0 : number();
    has_cells = below(2) == 0;
    if (beta == 0.0) std::ranges::fill(c.values, not_a_number);
  }

  /// Also counts what was written between the entries.
  std::int64_t errors_in(const Values& found) const {
    Values expected = c.values;
    for (std::int64_t e = 0; e < shape.batch * shape.rows * shape.cols; ++e) {
      const std::int64_t member = e / (shape.rows * shape.cols), i = e / shape.cols % shape.rows, j = e % shape.cols;
      Exact sum = 0;
      for (std::int64_t k = 0; k < shape.depth; ++k) sum += a(member, i, k) * b(member, j, k);
      expected[c.at(member, i, j)] = alpha * sum + (beta == 0.0 ? 0 : beta * c(member, i, j));
    }
    std::int64_t errors = 0;
    for (std::size_t e = 0; e < found.size(); ++e) {
      errors += std::isnan(expected[e].real()) ? !std::isnan(found[e].real()) : found[e] != expected[e];
    }
    return errors;
  }
};

template <class P>
P narrowed(Exact value) {
  if constexpr (std::is_floating_point_v<P>) {
    return static_cast<P>(value.real());
  } else {
    return static_cast<P>(value);
  }
}

TEST_CASE_TEMPLATE("thin products: any layout, weights and conjugation", P, float, std::complex<float>) {
  using T = weft::detail::compute_t<P>;
  using Vec = weft::Vector<P, weft::Cuda>;
  const auto on_gpu = [](const Values& values) {
    std::vector<P> converted(values.size());
    std::ranges::transform(values, converted.begin(), narrowed<P>);
    return Vec(converted);
  };
  const auto memory = [](Vec& x) { return reinterpret_cast<T*>(x.local().data()); };
  const auto factor = [&](Vec& x, const Stored& s) {
    return BlasFactor<T>{memory(x), s.batch_pitch, s.pitch, s.by_rows, s.is_conjugated};
  };

  std::mt19937 random(5);
  for (int trial = 0; trial < 100; ++trial) {
    CAPTURE(trial);
    const Problem problem(random, !std::is_floating_point_v<P>);
    Vec a = on_gpu(problem.a.values), b = on_gpu(problem.b.values), c = on_gpu(problem.c.values);
    Vec cells = on_gpu({problem.alpha, problem.beta});
    BlasCall<T, T, T, T> call{problem.shape,
                              factor(a, problem.a),
                              factor(b, problem.b),
                              {memory(c), problem.c.batch_pitch, problem.c.pitch, 1},
                              {narrowed<P>(problem.alpha)},
                              {narrowed<P>(problem.beta)},
                              false};
    if (problem.has_cells) {
      call.alpha = {T{}, memory(cells)};
      call.beta = {T{}, memory(cells) + 1};
    }
    const auto product = weft::detail::gpu::as_thin(call);
    REQUIRE(product.has_value());
    run_thin(weft::Cuda{}, *product);
    const std::vector<P> found = to_host(c);
    CHECK(problem.errors_in(Values(found.begin(), found.end())) == 0);
  }
}

TEST_CASE("thin products: a formula is right whether or not its shape suits the kernel") {
  using Mat = weft::Matrix<float, weft::Cuda>;
  const test::Stream own;
  constexpr int depth = 70, many = 1 << 20;
  // An odd number of rows, too many columns, and a start between two loads.
  for (const auto [rows, cols, skipped] : {std::array{many, 13, 0}, {many + 1, 13, 0}, {many, 17, 0}, {many, 13, 1}}) {
    weft::Vector<float, weft::Cuda> memory(skipped + depth * rows, own.backend);
    auto tall = weft::view<Mat>(memory.local().data() + skipped, {depth, rows, own.backend});
    Mat thin(cols, depth, own.backend);
    const auto i = weft::cast<float>(weft::iota(rows) / 1024);
    const auto j = weft::cast<float>(weft::iota(cols));
    tall = broadcast(i, {depth, rows});
    thin = broadcast(reshape(j, {cols, 1}), {cols, depth});
    const Mat product = thin * tall;
    const auto expected = depth * multiply(broadcast(reshape(j, {cols, 1}), {cols, rows}), broadcast(i, {cols, rows}));
    CHECK(max(abs(product - expected)).value() == 0);
  }
}

}  // namespace
