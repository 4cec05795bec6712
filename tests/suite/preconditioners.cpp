// Block Jacobi, Chebyshev, incomplete factorisations, and null spaces.

#include <doctest/doctest.h>

#include <cmath>
#include <cstdint>
#include <numbers>
#include <vector>

#include "support/data.hpp"
#include "support/exchanges.hpp"
#include "support/solving.hpp"
#include "weft/io.hpp"

namespace {

using doctest::Approx;
using doctest::Contains;
using test::Complex;
using test::dense_entries;
using test::Draw;
using test::Entries;
using test::Method;
using test::Numbers;
using test::tridiagonal;
using weft::Status;
using Csr = test::Csr<>;
using Vec = test::Vec<>;
using ComplexCsr = test::Csr<Complex>;
using ComplexVec = test::Vec<Complex>;
using Dense = std::vector<Numbers>;

Entries random_matrix(Draw& draw, int n) {
  Entries A = tridiagonal(n, 0.5, {4, 1}, -0.5);
  for (int k = 0; k < 4 * n; ++k) A.add(draw.below(n), draw.below(n), 0.5 * draw.number());
  return A;
}

/// The entries whose row and column are on one rank and in one block.
Dense blocks_of(const Entries& A, const ComplexCsr& placed, int size) {
  Dense dense(A.rows, Numbers(A.rows));
  const auto space = placed.range();
  for (std::size_t k = 0; k < A.v.size(); ++k) {
    if (space.owner(A.i[k]) == space.owner(A.j[k]) && A.i[k] / size == A.j[k] / size) dense[A.i[k]][A.j[k]] += A.v[k];
  }
  return dense;
}

/// L U of the textbook's elimination within the pattern.
Dense product_of_factors(Dense a) {
  const int n = static_cast<int>(a.size());
  for (int i = 0; i < n; ++i) {
    for (int k = 0; k < i; ++k) {
      a[i][k] /= a[k][k];
      for (int j = k + 1; j < n; ++j) a[i][j] -= a[i][j] != 0.0 ? a[i][k] * a[k][j] : 0;
    }
  }
  Dense product(n, Numbers(n));
  for (int i = 0; i < n; ++i) {
    for (int k = 0; k <= i; ++k) {
      for (int j = k; j < n; ++j) product[i][j] += (k == i ? 1 : a[i][k]) * a[k][j];
    }
  }
  return product;
}

/// M and its adjoint invert this matrix.
void check_inverts(const auto& M, const Dense& dense) {
  Entries entries = dense_entries(dense);
  const Numbers b = Draw(9).numbers(entries.rows);
  const ComplexVec rhs(M.domain(), b);
  CHECK(test::plain_residual(entries, b, to_host(ComplexVec(M * rhs))) <= 1e-13);
  for (Complex& value : entries.v) value = std::conj(value);
  CHECK(test::plain_residual(test::transposed(entries), b, to_host(ComplexVec(adjoint(M) * rhs))) <= 1e-13);
}

template <class M>
test::Opaque opaque(const M& preconditioner) {
  return {preconditioner.domain(), [&preconditioner](const Vec& r, Vec& z) { z = preconditioner * r; }};
}

std::int64_t iterations(Method method, const Csr& A, const test::Opaque& M) {
  const Vec b = A * weft::ones(A.cols());
  Vec x;
  const weft::SolveResult result =
      method == Method::cg ? cg(A, b, x, {.rtol = 1e-8}, M) : gmres(A, b, x, {.rtol = 1e-8}, M);
  CHECK(result.converged());
  return result.iterations;
}

Entries neumann(int n) {
  Entries A = tridiagonal(n);
  A.add(0, 0, -1);
  A.add(n - 1, n - 1, -1);
  return A;
}

}  // namespace

TEST_CASE("preconditioners: Ilu0 and BlockJacobi invert what they should, of each rank's block") {
  Draw draw(1);
  for (int trial = 0; trial < test::repeats(12); ++trial) {
    const int n = 1 + draw.below(trial % 3 == 0 ? 200 : 20), size = 1 + draw.below(9);
    CAPTURE(trial);
    Entries entries = random_matrix(draw, n);
    const weft::Map map = weft::Map::sizes(test::random_sizes(draw, n, test::ranks()));
    ComplexCsr A = redistribute(test::matrix_from<ComplexCsr>(entries), map);
    check_inverts(weft::Ilu0(A), product_of_factors(blocks_of(entries, A, n)));
    for (int i = 1; i < n; i += 2) entries.add(i, i - 1, 10);  // which pivoting prefers
    A = redistribute(test::matrix_from<ComplexCsr>(entries), map);
    check_inverts(weft::BlockJacobi(A, size), blocks_of(entries, A, size));
  }
}

TEST_CASE("preconditioners: Ic0 is Ilu0 of the mirrored lower triangle") {
  Draw draw(2);
  const Entries drawn = random_matrix(draw, 60);
  Entries lower = tridiagonal(60, 0, 6, 7), mirrored = tridiagonal(60, 0, 9, 0);
  for (std::size_t k = 0; k < drawn.v.size(); ++k) {
    if (drawn.i[k] <= drawn.j[k]) continue;
    for (Entries* each : {&lower, &mirrored}) each->add(drawn.i[k], drawn.j[k], drawn.v[k]);
    mirrored.add(drawn.j[k], drawn.i[k], std::conj(drawn.v[k]));
  }
  const auto A = test::matrix_from<ComplexCsr>(lower);
  check_inverts(weft::Ic0(A, {.shift = 0.5}), product_of_factors(blocks_of(mirrored, A, 60)));
}

TEST_CASE("preconditioners: Chebyshev leaves the residual of its polynomial") {
  constexpr int n = 50;
  const Csr A = test::matrix_from(tridiagonal(n));
  for (const int degree : {1, 2, 5}) {
    const weft::Chebyshev M(A, {.degree = degree, .smallest = 0.25});
    const double angle = 20 * std::numbers::pi / (n + 1), eigenvalue = 1 - std::cos(angle);
    const double factor = std::cos((degree + 1) * std::acos((1.125 - eigenvalue) / 0.875)) /
                          std::cosh((degree + 1) * std::acosh(1.125 / 0.875));
    const Vec v = sin(angle * weft::cast<double>(weft::iota(n) + 1)), z = M * v;
    CHECK(double(norm(v - A * z - factor * v)) <= 1e-13);
  }
}

TEST_CASE("preconditioners: each saves iterations, and is a snapshot until updated" * test::many_exchanges()) {
  Csr A = weft::laplacian<Csr>({40, 40});
  const std::int64_t plain = iterations(Method::cg, A, opaque(weft::Jacobi(A)));
  const auto check = [&](auto M, double share) {
    CHECK(static_cast<double>(iterations(Method::cg, A, opaque(M))) <= share * static_cast<double>(plain));
    const Vec v = weft::uniform(A.rows()), first = M * v;
    A *= 2;
    CHECK(to_host(Vec(M * v)) == to_host(first));
    M.update(A);
    CHECK_THROWS_AS(M.update(Csr(0 * A)), weft::Error);
    CHECK(double(norm(2 * (M * v) - first)) <= 1e-13 * double(norm(first)));
  };
  check(weft::Ilu0(A), 0.7);
  check(weft::Ic0(A), 0.7);
  check(weft::Chebyshev(A), 0.36);
  // A block is a line of the grid, unless a rank ends within it.
  check(weft::BlockJacobi(A, 40), 40 % test::ranks() == 0 ? 0.95 : 1.2);
}

TEST_CASE("preconditioners: name the row that they cannot use") {
  const Csr exchange = weft::from_triplets<Csr>(3, 3, {0, 1, 2}, {0, 2, 1}, {1, 1, 1});
  CHECK_THROWS_WITH_AS(weft::Ilu0{exchange}, Contains("pivot of row 1:"), weft::Error);
  CHECK_THROWS_WITH_AS(weft::Chebyshev{exchange}, Contains("entry of row 1:"), weft::Error);
  CHECK_THROWS_WITH_AS(weft::BlockJacobi(exchange, 1), Contains("begins at row 1:"), weft::Error);
  const auto whole = [](const Entries& A) { return redistribute(test::matrix_from(A), weft::Map::whole()); };
  CHECK_THROWS_WITH_AS(weft::Ilu0{whole(neumann(5))}, Contains("pivot of row 4:"), weft::Error);
  CHECK_THROWS_WITH_AS(weft::Ic0{whole(tridiagonal(5, -1, 1.2, -1))}, Contains("row 2: it is missing or not positive"),
                       weft::Error);
  CHECK_THROWS_WITH_AS(weft::Ilu0{whole(tridiagonal(5, std::nan(""), 2, -1))}, Contains("row 1:"), weft::Error);
  CHECK_THROWS_WITH_AS(weft::Ilu0{Csr(2, 3)}, Contains("square matrix, but A is (2 x 3)"), weft::Error);
  CHECK_THROWS_WITH_AS(weft::BlockJacobi(exchange, 0), Contains("block size"), weft::Error);
  CHECK_THROWS_WITH_AS(weft::Chebyshev(whole(tridiagonal(3)), {.smallest = 3}), Contains("smallest < largest"),
                       weft::Error);
  CHECK(Vec(weft::Ilu0(Csr()) * Vec()).size() == 0);
  CHECK(to_host(Vec(weft::Ilu0(whole(tridiagonal(3))) * Vec{0, 0, 4})).at(1) == Approx(2));
  CHECK(to_host(Vec(weft::BlockJacobi(whole(test::entries_of(exchange)), 3) * Vec{1, 2, 3})) ==
        std::vector<double>{1, 3, 2});
}

TEST_CASE("preconditioners: with a null space, x is the shortest solution or least squares" * test::many_exchanges()) {
  const Csr line = test::matrix_from(neumann(20)), A = kronsum(line, line);
  const auto singular = with_nullspace(A);
  Vec exact = weft::uniform(400);
  singular.project(exact);
  CHECK(std::abs(sum(exact).value()) <= 1e-13);
  const weft::Ic0 factors(A, {.shift = 1e-3});
  for (const double offset : {0.0, 0.1}) {
    const Vec b = singular * exact + offset;
    Vec x = 5 * weft::ones(400);
    const weft::SolveResult result = cg(singular, b, x, {.rtol = 1e-11}, opaque(factors));
    CHECK(result.status == (offset == 0 ? Status::converged : Status::stagnated));
    CHECK(std::abs(result.residual - 20 * offset / norm(b).value()) <= 1e-11);
    CHECK(double(norm(x - exact)) <= 1e-8);
  }

  const Csr pieces = kron(weft::eye<Csr>(2), line);
  test::Mat<> null_space(40, 3);
  null_space.col(0) = weft::iota(40) < 20;
  null_space.col(1) = null_space.col(2) = 1;
  Vec ramp = weft::iota(40);
  with_nullspace(pieces, null_space).project(ramp);
  CHECK(to_host(ramp).at(20) == Approx(-9.5));
  null_space.col(1) = weft::iota(40);
  CHECK_THROWS_WITH_AS(with_nullspace(pieces, null_space), Contains("vector 1 of the null space"), weft::Error);
  const Csr drift = scale_rows(line, Vec(weft::iota(20) + 1));
  CHECK_THROWS_WITH_AS(with_nullspace(drift), Contains("that the adjoint of A annihilates"), weft::Error);
}

TEST_CASE("preconditioners: Ilu0 on public matrices" * test::many_exchanges() * test::needs_data()) {
  for (const test::Reference& reference : test::references("matrices")) {
    if (!reference.gmres30 || reference.is_complex()) continue;
    CAPTURE(reference.file);
    const Csr A = redistribute(weft::read_matrix_market<Csr>(reference.path), weft::Map::whole());
    CHECK(3 * iterations(Method::gmres, A, opaque(weft::Ilu0(A))) <= 2 * *reference.gmres30);
  }
}
