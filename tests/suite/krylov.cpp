// CGS, BiCG, MINRES, LSQR, CG with one collective, flexible GMRES and refinement.

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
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
using test::Numbers;
using test::Options;
using test::Solved;
using test::tridiagonal;
using weft::Status;
using Csr = test::Csr<>;
using Vec = test::Vec<>;

enum Krylov : std::uint8_t { cgs, bicg, minres, lsqr, single_reduction_cg };
constexpr Krylov methods[] = {cgs, bicg, minres, lsqr, single_reduction_cg};

template <class... M>
weft::SolveResult call(Krylov method, const auto& A, const auto& b, auto& x, const Options& o, const M&... m) {
  if (method == cgs) return weft::cgs(A, b, x, {o.rtol, o.atol, o.max_iterations, o.monitor}, m...);
  if (method == bicg) return weft::bicg(A, b, x, {o.rtol, o.atol, o.max_iterations, o.monitor}, m...);
  if (method == minres) return weft::minres(A, b, x, {o.rtol, o.atol, o.max_iterations, o.monitor}, m...);
  if (method == lsqr) return weft::lsqr(A, b, x, {o.rtol, o.atol, o.max_iterations, o.monitor}, m...);
  return weft::single_reduction_cg(A, b, x, {o.rtol, o.atol, o.max_iterations, o.monitor}, m...);
}

/// In real numbers, or with Jacobi of `M` in complex ones: two instantiations that cover both of each.
Solved solve(Krylov method, const Entries& A, const Numbers& b, const Options& options = {},
             const Entries* M = nullptr) {
  Solved solved;
  if (options.jacobi) {
    const auto matrix = test::matrix_from<test::Csr<Complex>>(A);
    test::Vec<Complex> x;
    const weft::Jacobi jacobi(M != nullptr ? test::matrix_from<test::Csr<Complex>>(*M) : matrix);
    solved = {call(method, matrix, test::vector_from<Complex>(b), x, options, jacobi), to_host(x), 0};
  } else {
    Vec x;
    solved = {call(method, test::matrix_from(A), test::vector_from(b), x, options), test::widened(to_host(x)), 0};
  }
  solved.plain_residual = test::plain_residual(A, b, solved.x);
  return solved;
}

Numbers random_numbers(int n, bool is_complex) {
  return is_complex ? Draw(1).numbers(n) : test::widened(test::narrowed<double>(Draw(1).numbers(n)));
}

Entries problem_for(Krylov method, int n, bool is_complex) {
  const Complex above = is_complex ? Complex(-0.6, 0.8) : -1;
  const bool is_hermitian = method == minres || method == single_reduction_cg;
  Entries A = tridiagonal(n, is_hermitian ? std::conj(above) : -0.6, 2.05, above);
  for (int i = 0; i < n; i += 3) A.add(i, i, is_hermitian || !is_complex ? Complex(i % 7) : Complex(i % 7, 1));
  return A;
}

bool is_finite(const Numbers& x) {
  return std::all_of(x.begin(), x.end(), [](Complex z) { return std::isfinite(std::abs(z)); });
}

/// ‖Aᴴ r‖ / ‖r‖ by plain loops.
double slope_at(const Entries& A, const Numbers& b, const Numbers& x) {
  Numbers r = test::plain_product(A, x);
  double r_squares = 0, squares = 0;
  for (int i = 0; i < A.rows; ++i) r_squares += std::norm(r[i] = std::conj(b[i] - r[i]));
  for (const Complex& entry : test::plain_product(test::transposed(A), r)) squares += std::norm(entry);
  return std::sqrt(squares / r_squares);
}

Entries public_matrix(const char* name) {
  return test::entries_of(
      weft::read_matrix_market<test::Csr<Complex>>(test::data_folder() + "/matrices/" + name + ".mtx.gz"));
}

}  // namespace

TEST_CASE("Krylov: each meets the tolerance, with estimates that are true") {
  for (const Krylov method : methods) {
    for (const int n : {1, 2, 130, 20011}) {
      for (const bool jacobi : {false, true}) {
        if (test::has_slow_exchanges() && (n != 20011 || !jacobi)) continue;
        CAPTURE(method);
        CAPTURE(n);
        CAPTURE(jacobi);
        const Entries A = problem_for(method, n, jacobi);
        std::vector<double> history;
        const auto record = [&](std::int64_t, double estimate) { history.push_back(estimate); };
        const Solved solved =
            solve(method, A, random_numbers(n, jacobi), {.rtol = 1e-10, .monitor = record, .jacobi = jacobi});
        CHECK(solved.converged());
        CHECK(solved.plain_residual <= 1.001e-10);
        CHECK(std::abs(solved.residual - solved.plain_residual) <= 1e-14);
        CHECK(solved.iterations <= std::min(n, method == lsqr ? 150 : 50));
        if (n < 100) continue;
        const Solved part = solve(method, A, random_numbers(n, jacobi), {.max_iterations = 5, .jacobi = jacobi});
        CHECK(part.status == Status::iteration_limit);
        if (method == lsqr && history.at(4) < part.plain_residual) continue;  // it told of its other measure
        CHECK(part.plain_residual == Approx(history.at(4)).scale(0).epsilon(1e-9));
      }
    }
  }
}

TEST_CASE("Krylov: on a definite system BiCG and both CGs are the same method" * test::many_exchanges()) {
  const Entries A = tridiagonal(300, -1, 2.01, -1);
  const Numbers b = random_numbers(300, false);
  const Solved expected = test::solve(test::Method::cg, A, b, {.max_iterations = 100});
  for (const Krylov method : {bicg, single_reduction_cg}) {
    const Solved solved = solve(method, A, b, {.max_iterations = 100});
    for (int i = 0; i < 300; i += 7) CHECK(std::abs(solved.x[i] - expected.x[i]) <= 1e-9);
  }
}

TEST_CASE("Krylov: MINRES is GMRES without its basis, on an indefinite system too" * test::many_exchanges()) {
  const Entries A = tridiagonal(200, -1, 1.3, -1);
  const Numbers b = random_numbers(200, false);
  CHECK(solve(minres, A, b, {.max_iterations = 25}).residual ==
        Approx(test::solve(test::Method::gmres, A, b, {.max_iterations = 25}).residual).epsilon(1e-10));
  CHECK(solve(minres, A, b).converged());
  CHECK(solve(single_reduction_cg, A, b).status == Status::indefinite);
  const Entries saddle = dense_entries({{1, 1}, {1, -2}});
  CHECK(solve(minres, saddle, {1, 0.5}, {.jacobi = true}).status == Status::indefinite);
}

TEST_CASE("Krylov: LSQR gives least squares, and the shortest solution" * test::many_exchanges()) {
  Draw draw(5);
  Entries tall{90, 40};
  for (int k = 0; k < 500; ++k) tall.add(draw.below(90), k % 40, draw.number());
  const Entries scaling = problem_for(cgs, 40, true);
  const Numbers b = draw.numbers(90);
  const Solved solved = solve(lsqr, tall, b, {.rtol = 1e-12, .max_iterations = 500, .jacobi = true}, &scaling);
  CHECK(solved.converged());
  CHECK(solved.residual == Approx(solved.plain_residual));
  CHECK(solved.residual > 0.5);
  CHECK(slope_at(tall, b, solved.x) <= 1e-10);

  const Solved line = solve(lsqr, dense_entries({{1, 0}, {1, 1}, {1, 2}}), {6, 0, 0});
  CHECK(std::abs(line.x[0] - 5.0) + std::abs(line.x[1] + 3.0) <= 1e-13);
  const Solved shortest = solve(lsqr, dense_entries({{1, 2, 2}}), {9});
  CHECK(std::abs(shortest.x[0] - 1.0) + std::abs(shortest.x[2] - 2.0) <= 1e-14);
  const Solved orthogonal = solve(lsqr, dense_entries({{1}, {0}}), {0, 3});
  for (const Solved& each : {line, shortest, orthogonal}) CHECK(each.converged());
  CHECK(orthogonal.x == Numbers{0});

  // A square system is solved only if its residual says so.
  CHECK(solve(lsqr, dense_entries({{1, 0}, {0, 1e-9}}), {1, 1}).plain_residual <= 2e-8);
  CHECK(solve(lsqr, dense_entries({{1, 0}, {0, 0}}), {0, 1}).status == Status::breakdown);
}

TEST_CASE("Krylov: nothing to do, NaN, singular systems and tolerances out of reach" * test::many_exchanges()) {
  Entries neumann = tridiagonal(20), poisoned = tridiagonal(3);
  neumann.add(0, 0, -1);
  neumann.add(19, 19, -1);
  poisoned.add(2, 0, std::nan(""));
  for (const Krylov method : methods) {
    for (const bool jacobi : {false, true}) {
      CAPTURE(method);
      CAPTURE(jacobi);
      const Options options{.jacobi = jacobi};
      CHECK(solve(method, tridiagonal(5), Numbers(5), options).x == Numbers(5));
      CHECK(solve(method, Entries{0, 0}, {}, options).converged());
      CHECK(solve(method, tridiagonal(4, 0, 2, 0), {2, 2, 2, 2}, {.rtol = 0, .jacobi = jacobi}).x == Numbers(4, 1));
      CHECK(solve(method, poisoned, {1, 1, 1}, options).status == Status::not_finite);
      const Solved inconsistent = solve(method, neumann, random_numbers(20, jacobi), options);
      CHECK(!inconsistent.converged());
      if (method == lsqr) CHECK(slope_at(neumann, random_numbers(20, jacobi), inconsistent.x) <= 1e-12);
      CHECK((is_finite(inconsistent.x) || inconsistent.status == Status::not_finite));
      const Solved floor = solve(method, problem_for(method, 100, jacobi), random_numbers(100, jacobi),
                                 {.rtol = 0, .max_iterations = 10000, .jacobi = jacobi});
      CHECK(floor.status == Status::stagnated);
      CHECK(floor.residual <= 1e-14);
    }
  }
  for (const Krylov method : {cgs, bicg}) {
    const Solved stuck = solve(method, dense_entries({{0, 1}, {-1, 0}}), {1, 0});
    CHECK(stuck.status == Status::breakdown);
    CHECK(is_finite(stuck.x));
  }
  CHECK_THROWS_WITH_AS(solve(minres, Entries{3, 4}, {1, 1, 1}), Contains("square operator"), weft::Error);
  CHECK_THROWS_WITH_AS(solve(lsqr, Entries{3, 4}, {1, 1}), Contains("A is (3 x 4) and b is (2)"), weft::Error);
}

TEST_CASE("Krylov: the scales of A and b change little" * test::many_exchanges()) {
  for (const Krylov method : methods) {
    for (const bool jacobi : {false, true}) {
      for (const double factor : {1e-280, -1.0, 1e280}) {
        CAPTURE(method);
        CAPTURE(jacobi);
        CAPTURE(factor);
        Numbers b = random_numbers(100, jacobi);
        for (Complex& entry : b) entry *= std::sqrt(std::abs(factor));
        const Solved solved =
            solve(method, tridiagonal(100, -factor, 3 * factor, -factor), b, {.rtol = 1e-12, .jacobi = jacobi});
        CHECK(solved.status == Status::converged);
        CHECK(solved.plain_residual <= 1.1e-12);
      }
    }
  }
}

TEST_CASE("Krylov: passes, collectives and allocations of an iteration" * test::many_exchanges()) {
  const Csr A = weft::laplacian<Csr>({20000});
  const Vec b = test::vector_from(Draw(1).numbers(20000));
  constexpr int passes[] = {4, 3, 3, 4, 3}, collectives[] = {2, 2, 2, 2, 1};
  for (const Krylov method : methods) {
    CAPTURE(method);
    const auto cost = [&](std::int64_t iterations) {
      Vec x(A.domain());
      return test::cost_of(
          [&] { CHECK(call(method, A, b, x, {.max_iterations = iterations}).iterations == iterations); });
    };
    cost(100);
    const auto shorter = cost(100), longer = cost(200);
    // On several ranks, a product with the adjoint is a pass of its own.
    const int adjoints = method == bicg || method == lsqr ? 1 : 0;
    CHECK(longer.passes - shorter.passes == 100 * passes[method] + test::if_several(100 * adjoints));
    CHECK(longer.collectives - shorter.collectives == test::if_several(100 * collectives[method]));
    CHECK(longer.allocations == 0);
    if (test::on_device) CHECK(longer.waits - shorter.waits <= 5);
  }
}

TEST_CASE("Krylov: flexible GMRES takes an inner solve for its preconditioner" * test::many_exchanges()) {
  const Entries entries = problem_for(cgs, 500, false);
  const Csr A = test::matrix_from(entries);
  const Numbers b = random_numbers(500, false);
  const test::Opaque inner{A.domain(), [&](const Vec& r, Vec& z) {
                             (void)test::solve(test::Method::bicgstab, A, r, z, {.max_iterations = 2});
                           }};
  Vec x;
  const weft::SolveResult result = weft::fgmres(A, test::vector_from(b), x, {.rtol = 1e-11}, inner);
  CHECK(result.iterations <= 12);
  CHECK(test::plain_residual(entries, b, test::numbers_in(x)) <= 1.001e-11);
}

TEST_CASE("Krylov: refinement over solves in float reaches the accuracy of double" * test::many_exchanges()) {
  const Entries entries = tridiagonal(400, -1, 2.01, -1);
  const Csr A = test::matrix_from(entries);
  Numbers b = random_numbers(400, false);
  for (Complex& entry : b) entry *= 1e-100;  // which no float holds
  double spoiler = 1;
  const auto inner = [&](const test::Vec<float>& r, test::Vec<float>& d) {
    Vec solution;
    (void)test::solve(test::Method::cg, A, Vec(r), solution, {.rtol = 1e-4});
    d = weft::cast<float>(spoiler * solution);
  };
  Vec x;
  const weft::SolveResult result = refine(A, test::vector_from(b), x, {.rtol = 1e-14}, inner);
  CHECK(result.converged());
  CHECK(result.iterations <= 4);
  CHECK(test::plain_residual(entries, b, test::numbers_in(x)) <= 2e-14);
  CHECK(refine(A, test::vector_from(b), x, {.rtol = 0}, inner).status == Status::stagnated);
  const std::vector<double> before = to_host(x);
  spoiler = std::nan("");
  CHECK(refine(A, test::vector_from(b), x, {.rtol = 0}, inner).status == Status::not_finite);
  CHECK(to_host(x) == before);
}

TEST_CASE("Krylov: public matrices that are indefinite, rectangular or complex" * test::many_exchanges() *
          test::needs_data()) {
  const auto check = [](Krylov method, const char* name, const Options& options) {
    CAPTURE(name);
    const Entries A = public_matrix(name);
    const Solved solved = solve(method, A, test::plain_product(A, Numbers(A.cols, 1)), options);
    CHECK(solved.converged());
    CHECK(solved.plain_residual <= 1.001 * *options.rtol);
  };
  check(minres, "OPF_3754", {.rtol = 2e-2, .max_iterations = 1000});  // SciPy is at 1.3e-2 by then
  check(minres, "mhd1280b", {.rtol = 1e-8, .jacobi = true});
  check(single_reduction_cg, "1138_bus", {.rtol = 1e-8, .jacobi = true});
  check(bicg, "young1c", {.rtol = 1e-8, .jacobi = true});
  check(cgs, "add32", {.rtol = 1e-8});
  check(lsqr, "Franz6_aug", {.rtol = 1e-8});
  const Entries well = public_matrix("well1850");
  const Numbers b = random_numbers(well.rows, false);
  const Solved fitted = solve(lsqr, well, b, {.rtol = 1e-10});
  CHECK(fitted.converged());
  CHECK(slope_at(well, b, fitted.x) <= 2e-10);
}
