// Eigenvalues and singular values, against closed forms and LAPACK on the whole matrix.

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <string>
#include <vector>

#include "support/data.hpp"
#include "support/exchanges.hpp"
#include "support/solving.hpp"
#include "weft/io.hpp"
#include "weft/lapack.hpp"

namespace {

using doctest::Approx;
using doctest::Contains;
using test::Complex;
using test::Draw;
using test::Entries;
using test::Numbers;
using weft::Status;
using weft::Which;
using Csr = test::Csr<>;
using Vec = test::Vec<>;
using Values = std::vector<double>;

Values grid_eigenvalues(int side) {
  Values values;
  const auto wave = [&](int k) { return 2 - 2 * std::cos(std::numbers::pi * (k + 1) / (side + 1)); };
  for (int k = 0; k < side * side; ++k) values.push_back(wave(k / side) + wave(k % side));
  std::sort(values.begin(), values.end());
  return values;
}

Values dense_eigenvalues(const Entries& A) {
  weft::detail::SmallMatrix<Complex> dense(A.rows, A.rows);
  for (std::size_t k = 0; k < A.v.size(); ++k) dense(A.i[k], A.j[k]) += A.v[k];
  return diagonalise(dense);
}

Values wanted(Values all, int k, Which which) {
  const auto merit = [&](double value) {
    return which == Which::smallest ? -value : which == Which::largest ? value : std::abs(value);
  };
  std::ranges::sort(all, {}, merit);
  all.erase(all.begin(), all.end() - k);
  std::ranges::sort(all);
  return all;
}

template <class V>
void check_orthonormal(const std::vector<V>& vectors) {
  std::vector<Numbers> lists;
  for (const V& vector : vectors) lists.push_back(test::widened(to_host(vector)));
  for (const Numbers& u : lists) {
    for (const Numbers& v : lists) {
      Complex product = &u == &v ? -1 : 0;
      for (std::size_t i = 0; i < u.size(); ++i) product += std::conj(u[i]) * v[i];
      CHECK(std::abs(product) <= 1e-12);
    }
  }
}

/// ‖A v − value u‖ by a plain loop.
template <class V>
double miss(const Entries& A, const V& v, double value, const V& u) {
  const Numbers product = test::plain_product(A, test::widened(to_host(v))), image = test::widened(to_host(u));
  double length = 0;
  for (int i = 0; i < A.rows; ++i) length = std::hypot(length, std::abs(product[i] - value * image[i]));
  return length;
}

template <class V>
void check_pairs(const weft::EigenResult<V>& result, const Entries& A, const Values& expected, double unit = 1) {
  CHECK(result.status == Status::converged);
  REQUIRE(result.values.size() == expected.size());
  for (std::size_t k = 0; k < expected.size(); ++k) {
    CHECK(std::abs(result.values[k] - expected[k]) <= 1e-10 * unit);
    CHECK(miss(A, result.vectors[k], result.values[k], result.vectors[k]) <= result.residual + 1e-13 * unit);
  }
  CHECK(result.residual <= 2e-7 * unit);
  check_orthonormal(result.vectors);
}

Entries random_hermitian(Draw& draw, int n) {
  Entries A{n, n};
  for (int k = 0; k < 2 * n; ++k) {
    const int i = draw.below(n), j = draw.below(n);
    A.add(i, j, draw.number());
    A.add(j, i, std::conj(A.v.back()));
  }
  return A;
}

}  // namespace

TEST_CASE("eigenvalues: both copies of those of a square grid, from either end" * test::many_exchanges()) {
  const Csr A = weft::laplacian<Csr>({24, 24});
  for (const Which which : {Which::smallest, Which::largest}) {
    const Values expected = wanted(grid_eigenvalues(24), 6, which);
    check_pairs(eigsh(A, 6, {.which = which}), test::entries_of(A), expected);
    check_pairs(lobpcg(A, 6, {.which = which}), test::entries_of(A), expected);
  }
}

TEST_CASE("eigenvalues: random complex Hermitian matrices, however small") {
  Draw draw(1);
  for (int trial = 0; trial < test::repeats(18); ++trial) {
    const int n = 1 + draw.below(trial < 12 ? 12 : 90), k = draw.below(std::min(n, 7) + 1);
    const auto which = static_cast<Which>((trial + 1) % 3);
    CAPTURE(trial);
    const Entries entries = random_hermitian(draw, n);
    const auto A = test::matrix_from<test::Csr<Complex>>(entries);
    const Values expected = wanted(dense_eigenvalues(entries), k, which);
    if (which != Which::largest_magnitude) check_pairs(lobpcg(A, k, {.which = which}), entries, expected);
    const auto result = eigsh(A, k, {.which = which});
    check_pairs(result, entries, which == Which::largest_magnitude ? result.values : expected);
    // A value and its negative may tie.
    Values found = result.values, magnitudes = expected;
    for (Values* list : {&found, &magnitudes}) {
      for (double& value : *list) value = std::abs(value);
      std::ranges::sort(*list);
    }
    for (int j = 0; j < k; ++j) CHECK(found.at(j) == Approx(magnitudes[j]).epsilon(1e-10));
  }
}

TEST_CASE("eigenvalues: degenerate and extreme operators, and starts that lack the answer" * test::many_exchanges()) {
  for (const double scale : {0.0, 1e-200, 3.0, 1e200}) {
    Entries steps{100, 100};
    for (int i = 0; i < 100; ++i) steps.add(i, i, scale * (i % 25));
    const Csr A = test::matrix_from(steps);
    const Values expected{23 * scale, 24 * scale, 24 * scale, 24 * scale, 24 * scale};
    check_pairs(eigsh(A, 5), steps, expected, 24 * scale);
    check_pairs(lobpcg(A, 5, {.which = Which::largest}), steps, expected, 24 * scale);
    const Vec start = weft::iota(100) < 20;
    check_pairs(eigsh(A, 1, start, {.basis = 10}), steps, {24 * scale}, 24 * scale);
  }
}

TEST_CASE("eigenvalues: an operator without a matrix, a preconditioner and a warm start" * test::many_exchanges()) {
  const Csr A = weft::laplacian<Csr>({30, 30});
  const test::Opaque product{A.domain(), [&](const Vec& x, Vec& y) { y = A * x; }};
  const test::Opaque inverse{
      A.domain(), [&](const Vec& r, Vec& z) { (void)test::solve(test::Method::cg, A, r, z, {.rtol = 0.01}); }};
  const Values expected = wanted(grid_eigenvalues(30), 3, Which::smallest);
  check_pairs(weft::eigsh(product, 3, {.which = Which::smallest}), test::entries_of(A), expected);
  const auto result = weft::lobpcg(product, 3, inverse);
  check_pairs(result, test::entries_of(A), expected);
  CHECK(result.iterations <= 20);
  CHECK(lobpcg(product, result.vectors, {.rtol = 1e-7}, inverse).iterations < result.iterations);
}

TEST_CASE("eigenvalues: a pair that converges early is not taken for the one that is wanted" * test::many_exchanges()) {
  Entries ramp{500, 500};
  for (int i = 0; i < 500; ++i) ramp.add(i, i, i == 0 ? -0.9999 : i / 499.0);
  const Csr A = test::matrix_from(ramp);
  check_pairs(eigsh(A, 1), ramp, {1});
  check_pairs(lobpcg(A, std::vector<Vec>{Vec(weft::iota(500) == 10)}), ramp, {-0.9999});
}

TEST_CASE("eigenvalues: zero is found, but what a penalty drowns is not claimed" * test::many_exchanges()) {
  Entries path = test::tridiagonal(30), steps{30, 30};
  path.add(0, 0, -1);
  path.add(29, 29, -1);
  for (int i = 0; i < 30; ++i) steps.add(i, i, i);
  check_pairs(eigsh(test::matrix_from(steps), 1, {.which = Which::smallest}), steps, {0});
  check_pairs(lobpcg(test::matrix_from(path), 1), path, {0});
  for (const double penalty : {1e14, 1e30}) {
    const Csr A = weft::laplacian<Csr>({20, 20}) + penalty * weft::diags<Csr>(Vec(weft::iota(400) < 20), 0);
    CHECK(eigsh(A, 2, {.which = Which::smallest}).status == Status::stagnated);
    CHECK(lobpcg(A, 2).status == Status::stagnated);
  }
}

TEST_CASE("eigenvalues: failures have their status, and wrong arguments throw" * test::many_exchanges()) {
  const Csr A = weft::laplacian<Csr>({400}), poisoned = A + std::nan("") * weft::eye<Csr>(400, 400, 399);
  CHECK(eigsh(A, 2, {.max_iterations = 50}).status == Status::iteration_limit);
  CHECK(lobpcg(A, 2, {.max_iterations = 5}).status == Status::iteration_limit);
  CHECK(eigsh(poisoned, 2).status == Status::not_finite);
  CHECK(lobpcg(poisoned, 2).status == Status::not_finite);
  CHECK(svds(poisoned, 2).status == Status::not_finite);
  const Csr lopsided = test::matrix_from(test::tridiagonal(20, -1, 2, 0.5));
  CHECK(!eigsh(lopsided, 2).converged());
  CHECK(!lobpcg(lopsided, 2, {.max_iterations = 50}).converged());
  CHECK_THROWS_WITH_AS((void)eigsh(A, 401), Contains("from 0 to 400 values"), weft::Error);
  CHECK_THROWS_WITH_AS((void)eigsh(A, 5, {.basis = 6}), Contains("k + 2"), weft::Error);
  CHECK_THROWS_WITH_AS((void)eigsh(Csr(2, 3), 1), Contains("square"), weft::Error);
  CHECK_THROWS_WITH_AS((void)lobpcg(A, 1, {.rtol = -1}), Contains("rtol"), weft::Error);
  CHECK_THROWS_WITH_AS((void)svds(Csr(2, 3), 3), Contains("from 0 to 2 values"), weft::Error);
}

TEST_CASE("eigenvalues: the power iteration" * test::many_exchanges()) {
  const Csr A = test::matrix_from(test::dense_entries({{-5, 1, 2}, {0, 3, 1}, {0, 0, 1}}));
  Vec x;
  const auto result = power_iteration(A, x, {.rtol = 1e-12});
  CHECK(result.converged());
  CHECK(result.value == Approx(-5).epsilon(1e-11));
  CHECK(std::abs(to_host(x).at(0)) == Approx(1));
  x = 1;
  const Csr tied = test::matrix_from(test::dense_entries({{2, 0, 0}, {0, -2, 0}, {0, 0, 1}}));
  CHECK(power_iteration(tied, x, {.max_iterations = 60}).status == Status::iteration_limit);
  CHECK(power_iteration(Csr(std::nan("") * A), x).status == Status::not_finite);
}

TEST_CASE("singular values: tall, wide and of low rank") {
  Draw draw(2);
  for (int trial = 0; trial < test::repeats(10); ++trial) {
    CAPTURE(trial);
    const int rows = 1 + draw.below(60), cols = 1 + draw.below(60), k = std::min({rows, cols, 5});
    Entries entries{rows, cols}, doubled{rows + cols, rows + cols};
    for (int e = 0; e < (trial % 3 == 2 ? 3 : 150); ++e) {
      entries.add(draw.below(rows), draw.below(cols), draw.number());
      doubled.add(entries.i.back(), rows + entries.j.back(), entries.v.back());
    }
    const Values expected = dense_eigenvalues(doubled);
    const auto result = svds(test::matrix_from<test::Csr<Complex>>(entries), k);
    CHECK(result.status == Status::converged);
    for (int j = 0; j < k; ++j) {
      CHECK(result.values.at(j) == Approx(expected.rbegin()[j]).epsilon(1e-10));
      CHECK(miss(entries, result.right.at(j), result.values[j], result.left.at(j)) <= 1e-7);
    }
    check_orthonormal(result.left);
    check_orthonormal(result.right);
  }
}

TEST_CASE("eigenvalues: public matrices, against SciPy's dense solvers" * test::many_exchanges() * test::needs_data()) {
  const std::string folder = test::data_folder() + "/matrices/";
  const auto singular = svds(weft::read_matrix_market<Csr>(folder + "well1850.mtx.gz"), 3);
  const auto hermitian = eigsh(weft::read_matrix_market<test::Csr<Complex>>(folder + "mhd1280b.mtx.gz"), 3);
  CHECK(singular.converged());
  CHECK(hermitian.converged());
  CHECK(singular.values.at(2) == Approx(1.71891746913).epsilon(1e-10));
  CHECK(hermitian.values.at(0) == Approx(26.7388179041).epsilon(1e-10));
}
