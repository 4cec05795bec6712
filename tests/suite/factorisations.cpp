// Dense factorisations, whose factors are multiplied out in extended precision.

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <numbers>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "support/matrices.hpp"
#include "weft/lapack.hpp"

namespace {

using doctest::Contains;
using test::Complex;
using test::Draw;
using test::Numbers;
using test::Plain;
using weft::Error;
using weft::Map;
using Mat = test::Mat<>;

Plain diagonal_of(const Numbers& values) {
  const auto n = static_cast<int>(values.size());
  Plain matrix{n, n};
  for (int k = 0; k < n; ++k) matrix(k, k) = values[k];
  return matrix;
}

Plain identity(int n) { return diagonal_of(Numbers(n, 1)); }

Plain adjoint(const Plain& A) { return A.transposed(true); }

/// Frobenius's.
double norm(const Plain& A) {
  long double squares = 0;
  for (const Complex& value : A.values) squares += std::norm(test::Wide(value));
  return static_cast<double>(std::sqrt(squares));
}

double distance(Plain A, const Plain& B) {
  REQUIRE((A.rows == B.rows && A.cols == B.cols));
  for (std::size_t k = 0; k < A.values.size(); ++k) A.values[k] -= B.values[k];
  return norm(A);
}

double off_orthonormal(const Plain& Q) { return distance(adjoint(Q) * Q, identity(Q.cols)); }

/// With exact zeros below a diagonal that is real and not negative.
bool is_upper_factor(const Plain& R) {
  for (int i = 0; i < R.rows; ++i) {
    if (R(i, i).imag() != 0 || R(i, i).real() < 0) return false;
    for (int j = 0; j < i; ++j) {
      if (R(i, j) != 0.0) return false;
    }
  }
  return true;
}

/// Whether the first entry of each row that comes near the root mean square is real and positive.
bool leads_positively(const Plain& vectors, double tolerance) {
  for (int i = 0; i < vectors.rows; ++i) {
    int j = 0;
    while (j + 1 < vectors.cols && std::abs(vectors(i, j)) < 0.9 / std::sqrt(vectors.cols)) ++j;
    if (!(std::abs(std::arg(vectors(i, j))) <= tolerance)) return false;
  }
  return true;
}

bool real_less(Complex a, Complex b) { return a.real() < b.real(); }

template <class P = double>
test::Mat<P> placed(const Plain& A, const Map& map = {}) {
  return {A.rows, A.cols, test::narrowed<weft::value_t<test::Mat<P>>>(A.values), test::B{}, map};
}

template <class A>
Plain plain(const A& array) {
  return {static_cast<int>(array.rows()), static_cast<int>(array.cols()), test::numbers_in(array)};
}

enum class Method : std::uint8_t { solve, cholesky, qr, svd, eigh };

/// The results in the order in which they are bound.
template <class P>
std::vector<Plain> factors_in(Method method, const Plain& matrix, const Map& map, const Plain& rhs) {
  const test::Mat<P> A = placed<P>(matrix, map);
  if (method == Method::solve) return {plain(solve(A, placed<P>(rhs)))};
  if (method == Method::cholesky) return {plain(cholesky(A))};
  if (method == Method::qr) {
    const auto [Q, R] = qr(A);
    CHECK(((A.rows() >= A.cols() ? Q : R).space() == A.space()));
    return {plain(Q), plain(R)};
  }
  if (method == Method::svd) {
    const auto [U, s, Vh] = svd(A);
    CHECK(s.space().local_size() == s.size());
    return {plain(U), plain(s), plain(Vh)};
  }
  const auto [values, vectors] = eigh(A);
  CHECK((vectors.space() == A.space()));
  return {plain(values), plain(vectors)};
}

/// A precision at run time, so that the checks are compiled once.
struct Kind {
  std::string name;
  double epsilon;
  bool is_complex;
  std::vector<Plain> (*run)(Method, const Plain&, const Map&, const Plain&);

  std::vector<Plain> operator()(Method method, const Plain& A, const Map& map = {}, const Plain& rhs = {0, 0}) const {
    return run(method, A, map, rhs);
  }

  double tolerance(const Plain& A) const { return 10 * epsilon * (1 + std::max(A.rows, A.cols)); }

  Plain random(Draw& draw, int rows, int cols) const {
    Plain A{rows, cols, draw.numbers(rows * cols)};
    for (Complex& value : A.values) value.imag(is_complex ? value.imag() : 0);
    return A;
  }
};

template <class P>
Kind kind_of(const char* name) {
  using Stored = weft::value_t<test::Mat<P>>;
  return {name, std::numeric_limits<weft::detail::real_of<Stored>>::epsilon(), weft::detail::Complex<Stored>,
          factors_in<P>};
}

const Kind in_double = kind_of<double>("double"), in_float = kind_of<float>("float");
const Kind in_complex = kind_of<Complex>("complex double");
const Kind kinds[] = {in_double, in_float, in_complex, kind_of<std::complex<float>>("complex float")};

/// Collects the log while it lives.
class Log {
 public:
  Log() : earlier_(weft::set_log_handler([](std::string_view note) { notes += note; })) { notes.clear(); }
  Log(const Log&) = delete;
  Log& operator=(const Log&) = delete;
  ~Log() { weft::set_log_handler(earlier_); }

  /// How many ranks have said this since the last question.
  int ranks_that_said(std::string_view text) const {
    return static_cast<int>(test::total(std::exchange(notes, {}).find(text) != std::string::npos));
  }

 private:
  static inline std::string notes;
  weft::LogHandler earlier_;
};

void check_qr(const Kind& kind, const Plain& A, const Map& map = {}) {
  INFO("qr in ", kind.name, " of ", A.rows, " x ", A.cols);
  const std::vector<Plain> found = kind(Method::qr, A, map);
  const Plain &Q = found[0], &R = found[1];
  REQUIRE(Q.cols == std::min(A.rows, A.cols));
  CHECK(distance(Q * R, A) <= kind.tolerance(A) * norm(A));
  CHECK(off_orthonormal(Q) <= kind.tolerance(A));
  CHECK(is_upper_factor(R));
}

void check_svd(const Kind& kind, const Plain& A, const Map& map = {}) {
  INFO("svd in ", kind.name, " of ", A.rows, " x ", A.cols);
  const std::vector<Plain> found = kind(Method::svd, A, map);
  const Plain &U = found[0], &Vh = found[2];
  const Numbers& s = found[1].values;
  REQUIRE(std::ssize(s) == std::min(A.rows, A.cols));
  CHECK(distance(U * diagonal_of(s) * Vh, A) <= kind.tolerance(A) * norm(A));
  CHECK(off_orthonormal(U) <= kind.tolerance(A));
  CHECK(off_orthonormal(adjoint(Vh)) <= kind.tolerance(A));
  CHECK(std::is_sorted(s.rbegin(), s.rend(), real_less));
  CHECK((s.empty() || s.back().real() >= 0));
  CHECK(leads_positively(Vh, kind.tolerance(A)));
}

/// Other numbers wherever a Hermitian matrix is not to be read.
Plain lower_part(Plain A) {
  for (int i = 0; i < A.rows; ++i) {
    A(i, i).imag(A(i, i).real());
    for (int j = i + 1; j < A.cols; ++j) A(i, j) *= -3;
  }
  return A;
}

void check_eigh(const Kind& kind, const Plain& A, const Map& map = {}) {
  INFO("eigh in ", kind.name, " of order ", A.rows);
  const std::vector<Plain> found = kind(Method::eigh, lower_part(A), map);
  const Numbers& values = found[0].values;
  const Plain& V = found[1];
  CHECK(distance(A * V, V * diagonal_of(values)) <= kind.tolerance(A) * norm(A));
  CHECK(off_orthonormal(V) <= kind.tolerance(A));
  CHECK(std::is_sorted(values.begin(), values.end(), real_less));
  CHECK(leads_positively(adjoint(V), kind.tolerance(A)));
}

void check_square_methods(const Kind& kind, Draw& draw, int n, const Map& map = {}) {
  INFO(kind.name, ", order ", n);
  const Plain A = kind.random(draw, n, n), b = kind.random(draw, n, n % 4);
  const Plain x = kind(Method::solve, A, map, b)[0];
  CHECK(distance(A * x, b) <= kind.tolerance(A) * norm(A) * norm(x));

  Plain hermitian = A * adjoint(A);
  for (int k = 0; k < n; ++k) hermitian(k, k) = hermitian(k, k).real() + 1;
  const Plain L = kind(Method::cholesky, lower_part(hermitian), map)[0];
  CHECK(distance(L * adjoint(L), hermitian) <= kind.tolerance(A) * norm(hermitian));
  CHECK(is_upper_factor(adjoint(L)));

  for (int k = 0; k < n; ++k) hermitian(k, k) -= n / 3.0;
  check_eigh(kind, hermitian, map);
}

Plain with_singular_values(int rows, const Numbers& values) {
  const auto cols = static_cast<int>(values.size());
  // The cosine transform has orthonormal columns.
  const auto cosines = [cols](int n) {
    Plain basis{n, cols};
    for (int k = 0; k < n * cols; ++k) {
      const int i = k / cols, j = k % cols;
      basis(i, j) = std::sqrt(2.0 / n) * std::cos(std::numbers::pi * ((2 * i + 1) * (2 * j + 1) % (8 * n)) / (4 * n));
    }
    return basis;
  };
  return cosines(rows) * (diagonal_of(values) * cosines(cols));
}

/// With singular values from 1 down to 1 / condition, evenly in their logarithms.
Plain conditioned(int rows, int cols, double condition) {
  Numbers values;
  for (int k = 0; k < cols; ++k) values.emplace_back(std::pow(condition, -k / (cols - 1.0)));
  return with_singular_values(rows, values);
}

TEST_CASE("factors multiply out to their matrix in each precision, also with no entries" * test::many_exchanges()) {
  const Log quiet;
  Draw draw(1);
  const std::pair<int, int> shapes[] = {{0, 0}, {0, 3}, {3, 0},   {1, 1},   {1, 4},
                                        {4, 1}, {3, 2}, {17, 17}, {67, 19}, {18, 35}};
  for (const Kind& kind : kinds) {
    for (const auto& [rows, cols] : shapes) {
      const Plain A = kind.random(draw, rows, cols);
      check_qr(kind, A);
      check_svd(kind, A);
    }
    for (const int n : {0, 1, 2, 7, 35}) check_square_methods(kind, draw, n);
  }
}

TEST_CASE("factorisations take any map") {
  const Log quiet;
  Draw draw(2);
  const Map maps[] = {Map{Map::block(), Map::block_cyclic(2)}.on(test::reversed_ranks()),
                      Map::block().with_overlap(1, 2),
                      Map::cyclic(),
                      Map::sizes(test::random_sizes(draw, 11, test::ranks())),
                      Map{Map::whole(), Map::block()},
                      Map{Map::block(), Map::replicated()},
                      Map::replicated(),
                      Map::whole().on({test::ranks() - 1})};
  for (const Map& map : std::span(maps).first(test::is_alone()             ? 1
                                              : test::has_slow_exchanges() ? 2
                                                                           : std::size(maps))) {
    for (const int cols : {4, 13}) {
      const Plain A = in_complex.random(draw, 11, cols);
      check_qr(in_complex, A, map);
      check_svd(in_complex, A, map);
    }
    check_square_methods(in_complex, draw, 11, map);
  }

  const auto [Q, R] = qr(placed(in_double.random(draw, 11, 4), maps[1]));
  const test::Values held = test::held_values(Q);
  Q.sync();
  CHECK(test::held_values(Q) == held);
}

TEST_CASE("vectors stay orthonormal if a matrix lacks rank, or has huge or tiny entries" * test::many_exchanges()) {
  const Log quiet;
  Draw draw(3);
  for (const Kind& kind : kinds) {
    const double huge = kind.epsilon > 1e-10 ? 1e30 : 1e300;
    const Plain thin = kind.random(draw, 12, 2), low_rank = thin * kind.random(draw, 2, 7);
    for (const double scale : {0.0, 1.0, huge, 1 / huge}) {
      INFO("scale ", scale);
      check_qr(kind, low_rank * diagonal_of(Numbers(7, scale)));
      check_svd(kind, low_rank * diagonal_of(Numbers(7, scale)));
      check_eigh(kind, thin * diagonal_of(Numbers(2, scale)) * adjoint(thin));
    }
  }
}

#ifdef __CUDACC__
TEST_CASE("a GPU's SVD of more than 64 columns is as accurate, whatever the rank" * test::many_exchanges()) {
  const Log quiet;
  Draw draw(8);
  for (const Kind& kind : kinds) {
    check_svd(kind, kind.random(draw, 66, 75));
    check_svd(kind, kind.random(draw, 75, 65) * kind.random(draw, 65, 66));
    check_svd(kind, kind.random(draw, 66, 2) * kind.random(draw, 2, 66));
    check_svd(kind, conditioned(75, 66, 1 / kind.epsilon));
    check_svd(kind, {66, 66});
  }
  // cuSOLVER's polar method has stopped too early on these values, and reported success.
  Numbers values(70, std::pow(1.2e-7, 0.3));
  values[0] = 1;
  check_svd(in_float, with_singular_values(70, values));
}

TEST_CASE("a GPU forms the same Q in the way that serves more than 2^31 entries") {
  using namespace weft::detail;
  using T = weft::complex<double>;
  const weft::Cuda gpu;
  const Buffer<int> code(gpu, 1);
  Draw draw(9);
  for (const auto& [rows, cols] : {std::pair{50, 7}, {6, 9}}) {
    Plain columns = in_complex.random(draw, cols, rows);
    std::fill_n(columns.values.begin(), rows, 0);
    const auto q_of = [&, m = rows, n = cols](bool as_one_block) {
      Panel<T> a(gpu, m, n), tau(gpu, std::min(m, n), 1);
      Engine<weft::Cuda>::upload(gpu, a.data(), columns.values.data(), bytes_for(m * n, sizeof(T)));
      Lapack<weft::Cuda>::reflect(gpu, a, tau, code.data());
      as_one_block ? weft::detail::gpu::solver::expand_as_one_block(gpu, a, tau)
                   : Lapack<weft::Cuda>::expand(gpu, a, tau, code.data());
      Plain q{std::min(m, n), m};
      download(gpu, q.values.data(), a.data(), std::ssize(q.values));
      return q;
    };
    CHECK(distance(q_of(true), q_of(false)) < 1e-14);
  }
}
#endif

TEST_CASE("CholeskyQR reaches a condition number of 1e12, and logs that it declines 1e16" * test::many_exchanges()) {
  const Log log;
  for (const auto& [kind, condition] : {std::pair{&in_double, 1e12}, {&in_double, 1e16}, {&in_float, 1e4}}) {
    INFO(kind->name, ", condition ", condition);
    const Plain A =
        test::is_alone() || kind == &in_float ? conditioned(40, 10, condition) : conditioned(400, 100, condition);
    const std::vector<Plain> found = (*kind)(Method::qr, A);
    const bool is_declined = condition > 1e12;
    CHECK(log.ranks_that_said("CholeskyQR declined") == test::if_several(is_declined));
    if (test::rank() > 0) continue;
    CHECK(off_orthonormal(found[0]) < (is_declined || kind == &in_float ? 60 * kind->epsilon : 5e-15));
    CHECK(distance(found[0] * found[1], A) < 20 * kind->epsilon * norm(A));
  }
}

TEST_CASE("a tall QR exchanges only Gram matrices, and other factorisations log that they use one rank") {
  const Log log;
  Draw draw(4);
  const Mat tall = placed(in_double.random(draw, 500, 3)), square = placed(identity(6));
  CHECK(test::cost_of([&] { std::ignore = qr(tall); }).bytes_received <= 2 * 2 * 8 * 3 * 3);
  CHECK(test::cost_of([&] { std::ignore = svd(tall); }).bytes_received <= 4 * 2 * 8 * 3 * 3);
  CHECK(log.ranks_that_said("alone") == 0);
  std::ignore = cholesky(square);
  CHECK(log.ranks_that_said("cholesky of a 6 x 6 matrix runs on rank 0 alone") == test::if_several(1));
}

TEST_CASE("a factorisation waits once, repeats its bits, and takes its memory from the pool") {
  const Log quiet;
  Draw draw(5);
  const Plain root = in_double.random(draw, 40, 9);
  const Mat A = placed(adjoint(root) * root);
  const auto factor_all = [&] {
    return std::vector<Mat>{solve(A, A), cholesky(A), qr(A).Q, svd(A).U, eigh(A).vectors};
  };
  const std::vector<Mat> first = factor_all();
  factor_all();
  const auto cost = test::cost_of(factor_all);
  CHECK(cost.allocations == 0);
  if (test::is_alone()) CHECK(cost.waits == 5);
  const std::vector<Mat> again = factor_all();
  for (std::size_t k = 0; k < first.size(); ++k) CHECK(test::same_bits(to_host(again[k]), to_host(first[k])));
}

TEST_CASE("operands may be views and formulas, and mix real with complex numbers") {
  const Log quiet;
  Mat A{{9, 9}, {2, 1}, {0, 4}};
  const auto square = std::as_const(A).slice(1, 3);
  CHECK(to_host(solve(square, square.col(1))) == test::Values{0, 1});
  CHECK(to_host(solve(transpose(square), weft::ones(2))) == test::Values{0.5, 0.125});
  const test::Vec<Complex> b{{3, 2}, {4, 0}};
  CHECK(to_host(solve(square, b)) == Numbers{{1, 1}, {1, 0}});

  const auto [values, vectors] = eigh(transpose(A) * A);
  CHECK(distance(plain(svd(A).s), {2, 1, {std::sqrt(to_host(values)[1]), std::sqrt(to_host(values)[0])}}) < 1e-13);

  A = qr(A).Q;
  CHECK(off_orthonormal(plain(A)) < 1e-15);
}

TEST_CASE("a Precision factors in its wider type") {
  const Log quiet;
  using Mixed = weft::Precision<float, double>;
  // The last pivot is 2^-24, beside entries of 1.
  const test::Mat<Mixed> A{{1, 1 + 0x1p-12f}, {1 - 0x1p-12f, 1}};
  const test::Vec<Mixed> x = solve(A, test::Vec<Mixed>{0, 1});
  CHECK(to_host(x) == std::vector<float>{-0x1p24f - 0x1p12f, 0x1p24f});
  CHECK_THROWS_WITH_AS(in_float(Method::solve, plain(A), {}, identity(2)), Contains("singular"), Error);
}

TEST_CASE("a singular or indefinite matrix is refused by its pivot, but a badly scaled one is not") {
  const Log quiet;
  Draw draw(6);
  for (const Kind& kind : std::span(kinds).first(test::has_slow_exchanges() ? 1 : std::size(kinds))) {
    INFO(kind.name);
    const auto solve_with = [&](const Plain& A) { return kind(Method::solve, A, {}, identity(A.rows))[0]; };
    CHECK_THROWS_WITH_AS(solve_with({3, 3}), Contains("singular: pivot 0 "), Error);
    CHECK_THROWS_WITH_AS(solve_with({3, 3, {1, 2, 3, 4, 5, 6, 7, 8, 9}}), Contains("singular: pivot 2 "), Error);
    Plain repeating = kind.random(draw, 30, 30);
    for (int i = 0; i < 30; ++i) repeating(i, 21) = repeating(i, 12);
    CHECK_THROWS_WITH_AS(solve_with(repeating), Contains("singular: pivot 21 "), Error);
    CHECK(solve_with({2, 2, {0x1p40, 0x1p40, 0, 0x1p-40}}).values == Numbers{0x1p-40, -0x1p40, 0, 0x1p40});

    CHECK_THROWS_WITH_AS(kind(Method::cholesky, {2, 2, {1, 2, 2, 1}}), Contains("pivot 1 is not positive"), Error);
    CHECK_THROWS_WITH_AS(kind(Method::cholesky, diagonal_of({1, 1, 0, 1})), Contains("pivot 2 is not"), Error);
  }
}

TEST_CASE("solve tells a singular matrix from an ill-conditioned one" * test::many_exchanges()) {
  const Log quiet;
  Draw draw(7);
  for (const Kind& kind : kinds) {
    for (const int n : {3, 4, 5, 6, 9, 20, 33, 40}) {
      INFO(kind.name, ", order ", n);
      // Rounding leaves the last pivot of these anywhere up to a thousand times epsilon.
      Plain A = kind.random(draw, n, n);
      for (int j = 0; j < n; ++j) A(n - 1, j) = 2.0 * A(0, j);
      const std::string message = "singular: pivot " + std::to_string(n - 1) + " ";
      CHECK_THROWS_WITH_AS(kind(Method::solve, A, {}, {n, 1}), Contains(message.c_str()), Error);

      for (int j = 0; j < n; ++j) A(n - 1, j) += 3000 * kind.epsilon * draw.real();
      const Plain b = kind.random(draw, n, 1), x = kind(Method::solve, A, {}, b)[0];
      CHECK(distance(A * x, b) <= kind.tolerance(A) * norm(A) * norm(x));
    }
  }
}

TEST_CASE("entries that are not finite and shapes that do not fit are refused") {
  const Log quiet;
  Plain spoilt = identity(4);
  spoilt(2, 1) = {0, std::numeric_limits<double>::quiet_NaN()};
  spoilt(3, 0) = -std::numeric_limits<double>::infinity();
  for (const Method method : {Method::solve, Method::cholesky, Method::qr, Method::svd, Method::eigh}) {
    CHECK_THROWS_WITH_AS(in_complex(method, spoilt, {}, identity(4)),
                         Contains("the matrix has a NaN or an Inf in row 2, column 1"), Error);
  }
  CHECK_THROWS_WITH_AS(in_float(Method::solve, identity(4), {}, spoilt),
                       Contains("the right-hand side has a NaN or an Inf in row 3, column 0"), Error);
  for (const Method method : {Method::solve, Method::cholesky, Method::eigh}) {
    CHECK_THROWS_WITH_AS(in_double(method, {3, 2}, {}, {3, 1}), Contains("square matrix, but A is (3 x 2)"), Error);
  }
  CHECK_THROWS_WITH_AS(in_double(Method::solve, identity(3), {}, {2, 1}), Contains("solve: (3 x 3) and (2 x 1)"),
                       Error);
}

}  // namespace

TEST_CASE("eigh is not scaled by the triangle that it ignores") {
  const auto values = weft::to_host(eigh(test::Mat<>{{2e-20, 1e308}, {1e-20, 2e-20}}).values);
  CHECK(values[0] * 1e20 == doctest::Approx(1).epsilon(1e-14));
  CHECK(values[1] * 1e20 == doctest::Approx(3).epsilon(1e-14));
}
