// What the solvers compute, and what that costs.

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <sstream>
#include <stdexcept>
#include <utility>
#include <vector>

#include "support/solving.hpp"

namespace {

using doctest::Approx;
using test::Complex;
using test::Draw;
using test::Entries;
using test::Method;
using test::Numbers;
using test::Options;
using test::Solved;
using weft::Status;
using Vec = test::Vec<>;

/// Definite for CG, and not symmetric for the others. The diagonal varies, so that Jacobi makes a difference.
Entries problem_for(Method method, int n, Complex above = -1) {
  Entries A = test::tridiagonal(n, method == Method::cg ? std::conj(above) : -0.6, 2.05, above);
  for (int i = 0; i < n; i += 3) A.add(i, i, i % 7);
  return A;
}

Options recording(std::vector<double>& history, Options options) {
  options.monitor = [&history](std::int64_t iteration, double residual) {
    history.push_back(residual);
    CHECK(iteration == std::ssize(history));
  };
  return options;
}

/// The counters of 100 iterations of a solve, apart from its set-up.
weft::detail::Counters cost_of_100_iterations(Method method, bool jacobi) {
  const auto A = weft::laplacian<test::Csr<>>({20000});
  const Vec b = test::vector_from(Draw(1).numbers(20000));
  const auto cost = [&](std::int64_t iterations) {
    Vec x(A.domain());
    const auto before = weft::detail::counters;
    CHECK(test::solve(method, A, b, x, {.max_iterations = iterations, .jacobi = jacobi}).iterations == iterations);
    return test::counted_since(before);
  };
  cost(100);  // long enough for a GPU to record a graph
  const auto shorter = cost(100), longer = cost(200);
  return {longer.passes - shorter.passes,
          longer.allocations + shorter.allocations,
          longer.waits - shorter.waits,
          longer.inspections + shorter.inspections,
          longer.collectives - shorter.collectives,
          longer.exchanges - shorter.exchanges};
}

}  // namespace

TEST_CASE_TEMPLATE("solvers: meet the tolerance, and report the true residual", P, double, Complex) {
  constexpr bool is_complex = weft::detail::Complex<P>;
  for (const Method method : test::methods) {
    for (const int n : {1, 2, 130, 20011}) {
      for (const bool jacobi : {false, true}) {
        if (test::has_slow_exchanges() && (n != 20011 || !jacobi)) continue;
        CAPTURE(method);
        CAPTURE(n);
        CAPTURE(jacobi);
        const Entries A = problem_for(method, n, is_complex ? Complex(-0.6, 0.8) : -1);
        const Numbers b = test::widened(test::narrowed<P>(Draw(1).numbers(n)));
        const Numbers guess = Draw(2).numbers(n);
        const Solved solved = test::solve<P>(method, A, b, {.rtol = 1e-10, .jacobi = jacobi}, guess);
        CHECK(solved.converged());
        CHECK(solved.residual <= 1e-10);
        CHECK(std::abs(solved.residual - solved.plain_residual) <= 1e-14);
        CHECK(solved.iterations <= std::min(n, 100));
      }
    }
  }
}

TEST_CASE("solvers: the iterates of CG are those of the textbook") {
  constexpr int n = 50, iterations = 12;
  const Entries A = problem_for(Method::cg, n, {-0.6, 0.8});
  const Numbers b = Draw(1).numbers(n);
  Numbers diagonal(n), x(n), r = b, p(n);
  for (std::size_t k = 0; k < A.v.size(); ++k) diagonal[A.i[k]] += A.i[k] == A.j[k] ? A.v[k] : 0;
  Complex last_rz = 1;
  for (int k = 0; k < iterations; ++k) {
    Complex rz = 0, pq = 0;
    for (int i = 0; i < n; ++i) rz += std::norm(r[i]) / diagonal[i];
    for (int i = 0; i < n; ++i) p[i] = r[i] / diagonal[i] + rz / last_rz * p[i];
    const Numbers q = test::plain_product(A, p);
    for (int i = 0; i < n; ++i) pq += std::conj(p[i]) * q[i];
    for (int i = 0; i < n; ++i) {
      x[i] += rz / pq * p[i];
      r[i] -= rz / pq * q[i];
    }
    last_rz = rz;
  }
  const Solved solved = test::solve<Complex>(Method::cg, A, b, {.max_iterations = iterations, .jacobi = true});
  for (int i = 0; i < n; ++i) CHECK(std::abs(solved.x[i] - x[i]) <= 1e-12);
}

TEST_CASE("solvers: GMRES conjugates where it must") {
  const Complex i(0, 1);
  const Entries A = test::dense_entries({{2.0 + i, 1, 0}, {-i, 3, 1}, {0, 1.0 + i, 4.0 - i}});
  std::vector<double> history;
  const Solved solved = test::solve<Complex>(Method::gmres, A, {{2, 2}, {1, 1}, {2, -4}}, recording(history, {}));
  REQUIRE(solved.iterations == 3);
  CHECK(history.at(0) == Approx(0.424749775).epsilon(1e-9));
  CHECK(history.at(1) == Approx(0.214390921).epsilon(1e-9));
  CHECK(std::abs(solved.x[0] - 1.0) + std::abs(solved.x[1] - i) + std::abs(solved.x[2] - (1.0 - i)) <= 1e-14);
}

TEST_CASE("solvers: stop at the first iteration that meets the tolerance, or exactly at the limit" *
          test::many_exchanges()) {
  const Numbers b = test::widened(test::narrowed<double>(Draw(1).numbers(400)));
  for (const Method method : test::methods) {
    CAPTURE(method);
    const Entries A = test::tridiagonal(400, -1, 2.01, -1);
    std::vector<double> history;
    const Solved whole = test::solve(method, A, b, recording(history, {.rtol = 1e-9, .jacobi = true}));
    REQUIRE(whole.converged());
    REQUIRE(std::ssize(history) == whole.iterations);
    REQUIRE(whole.iterations > 100);
    CHECK(history.back() == Approx(whole.residual).scale(0).epsilon(1e-3));
    CHECK(*std::min_element(history.begin(), history.end() - 1) > 1e-9);

    for (const int limit : {0, 1, 15, 16, 17, 30, 31, 100}) {
      CAPTURE(limit);
      const Solved part = test::solve(method, A, b, {.rtol = 1e-9, .max_iterations = limit, .jacobi = true});
      CHECK(part.status == Status::iteration_limit);
      CHECK(part.iterations == limit);
      CHECK(part.plain_residual == Approx(limit > 0 ? history[limit - 1] : 1).scale(0).epsilon(1e-6));
    }
    // Neither work queued past the last iteration nor the lack of a monitor changes a bit.
    const Solved just = test::solve(method, A, b, {.rtol = 1e-9, .max_iterations = whole.iterations, .jacobi = true});
    CHECK(just.converged());
    CHECK(test::same_bits(just.x, whole.x));
  }
}

TEST_CASE("solvers: CG takes the steps of a plain loop, for any size and length of rows" * test::many_exchanges()) {
  // A GPU runs these in one kernel, with one to all of its blocks, except for the last two, which exceed its limits.
  const std::pair<int, int> shapes[] = {{40, 3}, {700, 120}, {5000, 30}, {90001, 2}, {900, 300}, {800000, 2}};
  constexpr int iterations = 6;
  for (const auto& shape : shapes) {
    const auto [n, widest] = shape;
    CAPTURE(shape.first);
    Draw draw(n);
    Entries A{n, n};
    for (int i = 0; i < n; ++i) {
      A.add(i, i, 3.0 * widest);
      for (int j = i + 1, end = std::min(n, j + (i == 0 ? widest : draw.below(widest + 1))); j < end; ++j) {
        const Complex value = draw.number().real();
        A.add(i, j, value);
        A.add(j, i, value);
      }
    }
    const Numbers b = test::widened(test::narrowed<double>(draw.numbers(n)));
    const auto dot = [](const Numbers& u, const Numbers& v) {
      return std::inner_product(u.begin(), u.end(), v.begin(), Complex{});
    };
    Numbers x(n), r = b, p = b;
    for (int k = 0; k < iterations; ++k) {
      const Numbers q = test::plain_product(A, p);
      const Complex rr = dot(r, r), alpha = rr / dot(p, q);
      for (int i = 0; i < n; ++i) x[i] += alpha * p[i];
      for (int i = 0; i < n; ++i) r[i] -= alpha * q[i];
      const Complex beta = dot(r, r) / rr;
      for (int i = 0; i < n; ++i) p[i] = r[i] + beta * p[i];
    }
    const Solved solved = test::solve(Method::cg, A, b, {.rtol = 0, .max_iterations = iterations});
    CHECK(solved.iterations == iterations);
    double error = 0;
    for (int i = 0; i < n; ++i) error += std::norm(solved.x[i] - x[i]);
    CHECK(error <= 1e-24 * dot(x, x).real());
  }
}

TEST_CASE("solvers: the looser of rtol and atol counts, and rtol defaults to the root of epsilon" *
          test::many_exchanges()) {
  const Numbers b(400, 5);  // of norm 100
  for (const Method method : test::methods) {
    CAPTURE(method);
    const Entries A = problem_for(method, 400);
    const auto iterations = [&](const Options& options) { return test::solve(method, A, b, options).iterations; };
    const std::int64_t expected = iterations({.rtol = 1e-4});
    CHECK(iterations({.rtol = 0, .atol = 1e-2}) == expected);
    CHECK(iterations({.rtol = 1e-4, .atol = 1e-9}) == expected);
    CHECK(iterations({}) == iterations({.rtol = 0x1p-26}));
    CHECK(iterations({}) > expected);
  }
}

TEST_CASE("solvers: GMRES counts inner steps, and restarts when told" * test::many_exchanges()) {
  // The residual of a cyclic shift stays at 1 until the basis is complete.
  constexpr int n = 70;
  Entries shift{n, n};
  for (int i = 0; i < n; ++i) shift.add((i + 1) % n, i, 1);
  Numbers b(n);
  b[0] = 1;
  const Solved full = test::solve(Method::gmres, shift, b, {.restart = std::int64_t{1} << 60});
  CHECK(full.converged());
  CHECK(full.iterations == n);

  const Solved restarted = test::solve(Method::gmres, shift, b, {.restart = n - 1});
  CHECK(restarted.status == Status::stagnated);
  CHECK(restarted.iterations % (n - 1) == 0);
  CHECK(restarted.residual == Approx(1));
  CHECK(test::solve(Method::gmres, problem_for(Method::gmres, n), b, {.restart = 1}).converged());
}

TEST_CASE("solvers: an iteration takes few passes, allocates nothing, and on a device rarely waits" *
          test::many_exchanges()) {
  for (const bool jacobi : {false, true}) {
    for (const Method method : test::methods) {
      CAPTURE(method);
      CAPTURE(jacobi);
      const auto cost = cost_of_100_iterations(method, jacobi);
      if (method == Method::cg) CHECK(cost.passes == 300);
      if (method == Method::bicgstab) CHECK(cost.passes == 500);
      if (method == Method::gmres) CHECK(cost.passes <= 530);
      const int each = test::is_alone() ? 0 : 100;
      if (method == Method::cg) CHECK(cost.collectives == 2 * each);
      if (method == Method::cg) CHECK(cost.exchanges == each);
      if (method == Method::bicgstab) CHECK(cost.collectives == 4 * each);
      if (method == Method::gmres) CHECK(cost.collectives <= 2.1 * each);
      CHECK(cost.allocations == 0);
      CHECK(cost.inspections == 0);
      if (test::on_device) CHECK(cost.waits <= (method == Method::gmres ? 20 : 5));
    }
  }
}

TEST_CASE("solvers: hold the work vectors that the manual says" * test::many_exchanges()) {
  constexpr int n = 100000;
  auto A = weft::laplacian<test::Csr<>>({n});
  A.use_layout(weft::Layout::rows);
  const Vec b = test::vector_from(Draw(1).numbers(n));
  auto& pool = weft::detail::Engine<test::B>::pool();
  const auto vectors = [&](Method method, bool jacobi) {
    Vec x(A.domain());
    pool.trim();
    const std::size_t before = pool.live_bytes();
    std::size_t most = 0;
    const auto measure = [&](std::int64_t, double) { most = std::max(most, pool.live_bytes()); };
    (void)test::solve(method, A, b, x, {.max_iterations = 25, .restart = 10, .monitor = measure, .jacobi = jacobi});
    return (most - before) / x.local().size_bytes() - (jacobi ? 1 : 0);  // Jacobi holds one itself
  };
  CHECK(vectors(Method::cg, false) == 3);
  CHECK(vectors(Method::cg, true) == 3);
  CHECK(vectors(Method::bicgstab, false) == 5);
  CHECK(vectors(Method::bicgstab, true) == 6);
  CHECK(vectors(Method::gmres, false) == 11);
  CHECK(vectors(Method::gmres, true) == 12);
}

TEST_CASE("solvers: b may be x, a formula or a column, and x a view or empty" * test::many_exchanges()) {
  const auto A = weft::laplacian<test::Csr<>>({12, 13});
  const Vec b = A * weft::ones(A.cols());
  Vec empty;
  REQUIRE(cg(A, b, empty).converged());
  const std::vector<double> expected = to_host(empty);

  Vec x(A.domain());
  CHECK(cg(A, A * weft::ones(A.cols()), x).converged());
  CHECK(to_host(x) == expected);

  test::Mat<> columns(A.rows(), 2);
  columns.col(0) = b;
  CHECK(cg(A, columns.col(0), columns.col(1)).converged());
  CHECK(to_host(columns.col(0)) == to_host(b));
  CHECK(to_host(columns.col(1)) == expected);

  Vec both = b;
  x = b;
  CHECK(cg(A, both, both).converged());
  CHECK(cg(A, b, x).converged());
  CHECK(to_host(both) == to_host(x));
}

TEST_CASE("solvers: a monitor may throw to end a solve") {
  const auto A = weft::laplacian<test::Csr<>>({500});
  const Vec b = test::vector_from(Draw(1).numbers(500));
  const auto give_up = [](std::int64_t iteration, double) {
    if (iteration == 5) throw std::runtime_error("enough");
  };
  for (const Method method : test::methods) {
    Vec x(A.domain());
    CHECK_THROWS_WITH((void)test::solve(method, A, b, x, {.monitor = give_up}), "enough");
    CHECK(test::solve(method, A, b, x, {.rtol = 0.5}).converged());
  }
}

TEST_CASE("solvers: results print as a sentence") {
  std::ostringstream text;
  text << weft::SolveResult{Status::converged, 1, 1.5e-9} << "; " << weft::SolveResult{Status::not_finite, 20, 3};
  CHECK(text.str() ==
        "converged after 1 iteration, residual 1.50e-09; not_finite after 20 iterations, residual 3.00e+00");
}
