// Algebraic multigrid, and the cycle over a user's prolongations.

#include <doctest/doctest.h>

#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <sstream>
#include <string>
#include <vector>

#include "support/data.hpp"
#include "support/exchanges.hpp"
#include "support/solving.hpp"
#include "weft/io.hpp"

namespace {

using doctest::Contains;
using test::Complex;
using test::Entries;
using test::Numbers;
using weft::laplacian;
using weft::Status;
using Csr = test::Csr<>;
using Vec = test::Vec<>;
using Amg = weft::Amg<Csr>;
using Multigrid = weft::Multigrid<Csr>;

/// Of CG to 1e-8, whose answer is checked by a plain loop.
std::int64_t iterations(const Csr& A, const Multigrid& M, const Vec& b) {
  Vec x(A.domain());
  const weft::SolveResult result = cg(A, b, x, {.rtol = 1e-8, .max_iterations = 1000}, M);
  CHECK(result.status == Status::converged);
  CHECK(test::plain_residual(test::entries_of(A), test::numbers_in(b), test::numbers_in(x)) <= 1.001e-8);
  return result.iterations;
}

Vec random_vector(const Csr& A, int seed = 1) {
  return Vec(A.range(), test::narrowed<double>(test::Draw(seed).numbers(static_cast<int>(A.rows()))));
}

std::int64_t iterations(const Csr& A, const Multigrid& M) { return iterations(A, M, Vec(A * random_vector(A))); }

/// A square lattice whose links along the rows and the columns have these weights, and whose border is free.
Entries lattice(int side, double along_rows, double along_columns) {
  Entries entries{side * side, side * side};
  const auto link = [&](int a, int b, double weight) {
    for (const int i : {a, b}) {
      for (const int j : {a, b}) entries.add(i, j, i == j ? weight : -weight);
    }
  };
  for (int k = 0; k < side * side; ++k) {
    if (k % side + 1 < side) link(k, k + 1, along_rows);
    if (k + side < side * side) link(k, k + side, along_columns);
  }
  return entries;
}

std::string printed(const Multigrid& M) {
  std::ostringstream out;
  out << M;
  return out.str();
}

}  // namespace

TEST_CASE("Amg: iterations hardly grow with the grid" * test::many_exchanges()) {
  const Csr small = laplacian<Csr>({12, 12, 12}), large = laplacian<Csr>({40, 40, 40}),
            flat = laplacian<Csr>({200, 150});
  const Amg M(large);
  CHECK(M.levels() >= 3);
  CHECK(M.complexity() < 1.5);
  CHECK(2 * iterations(large, M) <= 3 * iterations(small, Amg(small)));
  CHECK(iterations(large, M) <= 11);
  CHECK(iterations(flat, Amg(flat)) <= 13);
  CHECK(iterations(flat, Amg(flat)) < iterations(flat, Amg(flat, {.over_correction = 1})));
  CHECK(iterations(flat, Amg(flat, {.cycle = {.smoother = weft::Smoother::jacobi}})) <= 20);
}

TEST_CASE("Amg: is symmetric and definite, and the same on any map") {
  const Csr A = laplacian<Csr>({30, 31});
  const Amg M(A, {.rows_per_rank = 50});
  const Vec u = random_vector(A, 1), v = random_vector(A, 2), Mu = M * u, Mv = M * v;
  CHECK(double(dot(v, Mu)) == doctest::Approx(double(dot(u, Mv))).epsilon(1e-12));
  CHECK(double(dot(u, Mu)) > 0);
  CHECK(printed(M).starts_with("3 levels, complexity 1.3"));
  CHECK(printed(M).ends_with("1, solved exactly"));
  if (test::is_alone() || test::has_slow_exchanges()) return;
  test::Draw draw(3);
  const weft::Map uneven = weft::Map::sizes(test::random_sizes(draw, 930, test::ranks())).on(test::reversed_ranks());
  for (const weft::Map& map : {weft::Map::whole(), uneven, uneven.with_overlap(1, 2).with_domain(weft::Map::block())}) {
    CHECK(double(norm(Amg(redistribute(A, map)) * u - Mu)) <= 1e-12 * double(norm(Mu)));
  }
}

TEST_CASE("Amg: singular, disconnected and anisotropic problems" * test::many_exchanges()) {
  const Csr neumann = test::matrix_from(lattice(50, 1, 1));
  CHECK(iterations(neumann, Amg(neumann)) <= 14);
  // Each small lattice becomes one aggregate, whose diagonal entry is nothing but rounding.
  const Csr piece = test::matrix_from(lattice(2, 0.1, 0.3)), pieces = kron(weft::eye<Csr>(300), piece);
  CHECK(iterations(pieces, Amg(pieces)) <= 8);
  const Csr layered = test::matrix_from(lattice(60, 1, 1e-3)) + 1e-4 * weft::eye<Csr>(3600);
  CHECK(iterations(layered, Amg(layered)) <= 16);

  Vec x(neumann.domain());
  const Amg M(neumann);
  const auto solve = [&](const Vec& b) {
    return cg(neumann, b, x, {.max_iterations = 200}, static_cast<const Multigrid&>(M));
  };
  CHECK(!solve(random_vector(neumann) + 1).converged());  // inconsistent
}

TEST_CASE("Amg: links that go one way, and a node that is linked to all" * test::many_exchanges()) {
  Entries upwind{2500, 2500};
  for (int k = 0; k < 2500; ++k) {
    upwind.add(k, k, 2);
    if (k % 50 > 0) upwind.add(k, k - 1, -1);
    if (k >= 50) upwind.add(k, k - 50, -1);
  }
  const Csr A = test::matrix_from(upwind);
  const Amg M(A, {.cycle = {.smoother = weft::Smoother::jacobi, .radius_steps = 0}});
  Vec x(A.domain());
  CHECK(M.levels() > 1);
  CHECK(gmres(A, random_vector(A), x, {.max_iterations = 100}, static_cast<const Multigrid&>(M)).converged());

  Entries star = lattice(70, 1, 1);
  star.add(0, 0, 4900);
  for (int k = 1; k < 4900; ++k) {
    star.add(k, k, 1e-3);
    star.add(0, k, -1e-3);
    star.add(k, 0, -1e-3);
  }
  const Csr S = test::matrix_from(star);
  CHECK(iterations(S, Amg(S)) <= 16);

  // With blocks no weak link is dropped, so a smoothed row of the hub would make the next level dense.
  const Amg of_pairs(S, {.block_size = 2});
  CHECK(of_pairs.complexity() < 2);
  CHECK(iterations(S, of_pairs) <= 25);
}

TEST_CASE("Amg: the rigid motions of a truss speed it up" * test::many_exchanges()) {
  constexpr int length = 120, height = 8, n = 2 * length * height;
  Entries bars{n, n};
  std::vector<double> motions;
  for (int node = 0; node < length * height; ++node) {
    const int px = node / height, py = node % height;
    motions.insert(motions.end(), {1, 0, -1.0 * py, 0, 1, 1.0 * px});
    for (int c = 0; c < 2 && px == 0; ++c) bars.add(2 * node + c, 2 * node + c, 1);
    for (const auto& [dx, dy] : {std::pair{0, 1}, {1, -1}, {1, 0}, {1, 1}}) {
      if (px + dx >= length || py + dy < 0 || py + dy >= height) continue;
      const int other = node + dx * height + dy, unknowns[] = {2 * node, 2 * node + 1, 2 * other, 2 * other + 1};
      const int stretch[] = {-dx, -dy, dx, dy};
      for (int i = 0; i < 4; ++i) {
        for (int j = 0; j < 4; ++j) bars.add(unknowns[i], unknowns[j], stretch[i] * stretch[j]);
      }
    }
  }
  const Csr A = test::matrix_from(bars);
  const std::int64_t with_rotation = iterations(A, Amg(A, test::Mat<>(n, 3, motions), {.block_size = 2}));
  CHECK(with_rotation <= 20);
  CHECK(2 * with_rotation <= iterations(A, Amg(A, {.block_size = 2})));
  // A column that repeats another adds nothing.
  for (int k = 0; k < n; ++k) motions[3 * k + 2] = motions[3 * k];
  CHECK(iterations(A, Amg(A, test::Mat<>(n, 3, motions), {.block_size = 2})) <= 100);
}

TEST_CASE("Amg: a hierarchy of floats solves a complex Hermitian system in double" * test::many_exchanges()) {
  Entries entries = lattice(40, 1, 1);
  for (std::size_t k = 0; k < entries.v.size(); ++k) {
    const int offset = entries.j[k] - entries.i[k];
    entries.v[k] *= offset == 0 ? 1.001 : std::polar(1.0, offset > 0 ? 0.01 : -0.01);
  }
  const auto A = test::matrix_from<test::Csr<Complex>>(entries);
  const Numbers b = test::Draw(4).numbers(1600);
  const weft::Amg<test::Csr<std::complex<float>>> M(A);
  test::Vec<Complex> x(A.domain());
  const weft::SolveResult result = cg(A, test::vector_from<Complex>(b), x, {.rtol = 1e-11}, M);
  CHECK(result.iterations <= 25);
  CHECK(test::plain_residual(entries, b, to_host(x)) <= 1.001e-11);
}

TEST_CASE("Amg: a real hierarchy takes complex vectors") {
  const Csr A = laplacian<Csr>({20, 20});
  const Amg M(A);
  const Vec u = random_vector(A), Mu = M * u;
  const test::Vec<Complex> z = Complex(2, -3) * u, Mz = M * z;
  CHECK(double(norm(Mz - Complex(2, -3) * Mu)) <= 1e-13 * double(norm(Mz)));
}

TEST_CASE("Amg: is a snapshot, whose update allocates and sorts nothing" * test::many_exchanges()) {
  Csr A = laplacian<Csr>({40, 40});
  Amg M(A);
  const Vec u = random_vector(A), first = M * u;
  Vec Mu(A.range());
  for (int step = 1; step <= 5; ++step) {
    A *= 2;
    const auto cost = test::cost_of([&] {
      M.update(A);
      Mu = M * u;
    });
    CHECK(double(norm((1 << step) * Mu - first)) <= 1e-12 * double(norm(first)));
    if (step > 3) CHECK(cost.allocations + cost.sorts + cost.inspections == 0);
  }
  const Csr wider = A + 0.01 * A * A;
  M.update(wider);
  CHECK(iterations(wider, M) <= 15);
  Mu = M * u;
  CHECK_THROWS_WITH_AS(M.update(Csr(tril(A, -1))), Contains("diagonal entry of row 0"), weft::Error);
  CHECK_THROWS_WITH_AS(M.update(weft::eye<Csr>(3)), Contains("(1600 x 1600) and (3 x 3)"), weft::Error);
  CHECK(to_host(M * u) == to_host(Mu));
}

TEST_CASE("Amg: matrices that are empty, tiny or diagonal, and what it refuses") {
  CHECK(Vec(Amg(Csr()) * Vec()).size() == 0);
  const Csr tiny = test::matrix_from(test::tridiagonal(3)), diagonal = 3 * weft::eye<Csr>(500);
  CHECK(iterations(tiny, Amg(tiny)) == 1);
  CHECK(iterations(diagonal, Amg(diagonal)) == 1);
  CHECK(printed(Amg(diagonal)).ends_with("smoothed"));

  const Csr exchange = weft::from_triplets<Csr>(3, 3, {0, 1, 2}, {0, 2, 1}, {1, 1, 1});
  CHECK_THROWS_WITH_AS(Amg{exchange}, Contains("diagonal entry of row 1"), weft::Error);
  CHECK_THROWS_WITH_AS(Amg{Csr(2, 3)}, Contains("square matrix, but A is (2 x 3)"), weft::Error);
  CHECK_THROWS_WITH_AS(Amg(tiny, {.block_size = 2}), Contains("block_size must divide the 3 rows"), weft::Error);
  CHECK_THROWS_WITH_AS(Amg(tiny, {.over_correction = 0}), Contains("over_correction"), weft::Error);
  CHECK_THROWS_WITH_AS(Amg(tiny, {.cycle = {.sweeps = 0}}), Contains("sweeps"), weft::Error);
  CHECK_THROWS_WITH_AS(Amg(tiny, test::Mat<>(2, 1)), Contains("(3 x 3) and (2 x 1)"), weft::Error);
  CHECK_THROWS_WITH_AS(Multigrid(tiny, {Csr(2, 1)}), Contains("prolongation 0 has 2 rows"), weft::Error);
  const Csr poisoned = laplacian<Csr>({300}) + std::nan("") * weft::eye<Csr>(300, 300, 299);
  CHECK_THROWS_WITH_AS(Amg{poisoned}, Contains("not finite"), weft::Error);
}

TEST_CASE("Multigrid: full weighting takes the known numbers of iterations" * test::many_exchanges()) {
  const Csr A = laplacian<Csr>({64, 64});
  Vec b(A.range());
  b = 1;
  std::vector<Csr> prolongations;
  for (int side = 64, level = 0; side > 2; side /= 2, ++level) {
    Entries line{side, side / 2};
    for (int j = 0; j < side / 2; ++j) {
      for (int i = std::max(2 * j - 1, 0); i <= 2 * j + 1; ++i) line.add(i, j, i == 2 * j ? 0.5 : 0.25);
    }
    prolongations.push_back(kron(test::matrix_from(line), test::matrix_from(line)));
    if (level % 2 != 0) continue;
    const Multigrid M(A, prolongations, {.sweeps = 1, .radius_steps = 0, .direct_rows = 0});
    CHECK(std::abs(iterations(A, M, b) - std::vector{47, 15, 10}[level / 2]) <= 1);
  }
}

TEST_CASE("Amg: public matrices take far fewer iterations than with Jacobi" * test::many_exchanges() *
          test::needs_data()) {
  for (const test::Reference& reference : test::references("matrices")) {
    if (!reference.cg || reference.is_complex() || *reference.cg > 5000) continue;
    CAPTURE(reference.file);
    const Csr A = weft::read_matrix_market<Csr>(reference.path);
    CHECK(2 * iterations(A, Amg(A), Vec(A * weft::ones(A.cols()))) <= *reference.cg);
  }
}
