// Runge-Kutta methods and the exponential of an operator, against closed forms and SciPy.

#include <doctest/doctest.h>

#include <cmath>
#include <cstdint>
#include <numbers>
#include <sstream>
#include <vector>

#include "support/exchanges.hpp"
#include "support/solving.hpp"

namespace {

using doctest::Approx;
using doctest::Contains;
using std::numbers::pi;
using test::Complex;
using weft::RungeKutta;
using weft::TimeStatus;
using Csr = test::Csr<>;
using Vec = test::Vec<>;
using In = weft::View<const Vec>;
using Out = weft::View<Vec>;

constexpr RungeKutta methods[] = {RungeKutta::rk23, RungeKutta::rk45, RungeKutta::dop853};

/// Its solutions are y(0) exp(sin t).
void swell(double t, In y, Out dydt) { dydt = std::cos(t) * y; }
void square(double, In y, Out dydt) { dydt = multiply(y, y); }

double first(const Vec& y) { return to_host(y).at(0); }

}  // namespace

TEST_CASE("solve_ivp: takes the steps that SciPy takes" * test::many_exchanges()) {
  constexpr std::int64_t steps[] = {129, 23, 12};
  constexpr double ends[] = {0.580361468073, 0.580410814768, 0.580411465661},
                   middles[] = {0.386108154925, 0.386122179623, 0.386122112438};
  for (int m = 0; m < 3; ++m) {
    Vec y{1, -2, 0};
    const auto result = solve_ivp(swell, 0, 10, y, {.method = methods[m], .rtol = 1e-5, .t_eval = {0, 4.4, 10}});
    CHECK(result.status == TimeStatus::finished);
    CHECK(result.t == 10);
    CHECK(result.steps == steps[m]);
    CHECK(first(y) == Approx(ends[m]).epsilon(1e-10));
    CHECK(first(result.samples.at(0)) == 1);
    CHECK(first(result.samples.at(1)) == Approx(middles[m]).epsilon(1e-10));
    CHECK(first(result.samples.at(2)) == first(y));
  }
}

TEST_CASE("solve_ivp: each method has its order") {
  constexpr double orders[] = {3, 5, 8};
  for (int m = 0; m < 3; ++m) {
    const auto error = [&](std::int64_t steps) {
      test::Vec<Complex> y{1, Complex(0, 2)};
      const auto turn = [](double, auto from, auto dydt) { dydt = Complex(0, 1) * from; };
      CHECK(solve_ivp(turn, 0, 4, y, {.method = methods[m], .equal_steps = steps}).steps == steps);
      return std::abs(to_host(y).at(1) - Complex(0, 2) * std::polar(1.0, 4.0));
    };
    CHECK(std::log2(error(10) / error(20)) == Approx(orders[m]).epsilon(0.03));
  }
}

TEST_CASE("solve_ivp: dense output and events, in either direction" * test::many_exchanges()) {
  for (const double direction : {1.0, -1.0}) {
    const auto level = [](double, In y) { return sum(y).value() - 3; };
    const auto clock = [&](double t, In) { return direction * t - 9.5; };
    const std::vector<weft::Event<Vec>> events{{level}, {.function = level, .direction = 1}, {clock, true}};
    Vec y{1, 2};
    const weft::IvpOptions options{.method = RungeKutta::dop853,
                                   .rtol = 1e-11,
                                   .atol = 1e-13,
                                   .t_eval = {direction * 9, direction * 9.6},
                                   .dense_output = true};
    const auto result = solve_ivp(swell, 0, 20 * direction, y, options, events);
    CHECK(result.status == TimeStatus::event);
    CHECK(result.t == Approx(9.5 * direction).epsilon(1e-14));
    CHECK(first(y) == Approx(std::exp(std::sin(result.t))).epsilon(3e-9));
    CHECK(result.samples.size() == 1);
    std::vector<double> times[3];
    for (const auto& occurrence : result.events) times[occurrence.event].push_back(direction * occurrence.t / pi);
    REQUIRE(times[0].size() == 3);
    for (int k = 0; k < 3; ++k) CHECK(times[0][k] == Approx(k + 1).epsilon(1e-9));
    CHECK(times[1].size() == (direction > 0 ? 1 : 2));
    for (const double t : {0.0, 0.3 * direction, 7 * direction, result.t}) {
      CHECK(first(result.at(t)) == Approx(std::exp(std::sin(t))).epsilon(3e-9));
    }
    CHECK_THROWS_WITH_AS(result.at(9.51 * direction), Contains("within the span"), weft::Error);
  }
}

TEST_CASE("solve_ivp: failures have their status, and leave the last good y" * test::many_exchanges()) {
  for (const RungeKutta method : methods) {
    Vec y{1, 0.5};
    const auto blown = solve_ivp(square, 0, 2, y, {.method = method});
    CHECK(blown.status == TimeStatus::step_too_small);
    CHECK(blown.t == Approx(1).epsilon(0.01));
    y = 1;
    const auto edge = [](double t, In, Out dydt) { dydt = std::sqrt(1 - t); };
    CHECK(solve_ivp(edge, 0, 2, y, {.method = method}).status == TimeStatus::not_finite);
    CHECK(first(y) == Approx(5.0 / 3).epsilon(0.01));
    CHECK(solve_ivp(edge, 0, 2, y, {.method = method, .equal_steps = 4}).t == 1);
    const auto limited =
        solve_ivp(swell, 0, 10, y, {.method = method, .first_step = 0.01, .max_step = 0.01, .max_steps = 5});
    CHECK(limited.status == TimeStatus::step_limit);
    CHECK(limited.t == Approx(0.05));
    const weft::Event<Vec> undefined{[](double t, In) { return std::sqrt(1 - t); }};
    CHECK(solve_ivp(swell, 0, 2, y, {.method = method}, {undefined}).status == TimeStatus::not_finite);
  }
  Vec y{1, std::nan("")}, empty;
  std::ostringstream text;
  text << solve_ivp(swell, 3, 4, y);
  CHECK(text.str() == "not_finite at t = 3 after 0 steps and 1 evaluation");
  CHECK(solve_ivp(swell, 0, 1, empty).succeeded());
  CHECK_THROWS_WITH_AS((void)solve_ivp(swell, 0, 1, y, {.t_eval = {0.5, 0.2}}), Contains("t_eval[1]"), weft::Error);
  CHECK_THROWS_WITH_AS((void)solve_ivp(swell, 0, HUGE_VAL, y), Contains("finite"), weft::Error);
  CHECK_THROWS_WITH_AS(solve_ivp(swell, 0, 0, y).at(0), Contains("dense_output"), weft::Error);
}

TEST_CASE("solve_ivp: a stage is one pass beside the derivative, and a step allocates nothing") {
  Vec y = weft::uniform(5000);
  const auto cost = [&](std::int64_t steps) {
    return test::cost_of(
        [&] { (void)solve_ivp(swell, 0, 1, y, {.method = RungeKutta::dop853, .equal_steps = steps}); });
  };
  cost(1);
  const auto shorter = cost(2), longer = cost(3);
  CHECK(longer.passes - shorter.passes == 2 * 12 + 1);
  CHECK(longer.collectives - shorter.collectives == test::if_several(1));
  CHECK(longer.allocations == 0);
}

TEST_CASE("expm_multiply: diffusion and waves, mode by mode" * test::many_exchanges()) {
  constexpr int n = 200;
  const Csr L = weft::laplacian<Csr>({n});
  for (const Complex rate : {Complex(-1), Complex(0, -1)}) {
    for (const double t : {0.0, -0.01, 3.0, 150.0}) {
      CAPTURE(t);
      test::Numbers start(n), expected(n);
      for (int mode = 1; mode <= n; ++mode) {
        const double angle = mode * pi / (n + 1);
        const Complex growth = std::exp(t * rate * (2 - 2 * std::cos(angle)));
        for (int i = 0; i < n; ++i) {
          start[i] += std::cos(mode * mode) * std::sin(angle * (i + 1));
          expected[i] += std::cos(mode * mode) * std::sin(angle * (i + 1)) * growth;
        }
      }
      test::Vec<Complex> y = test::vector_from<Complex>(start);
      const weft::TimeResult result = expm_multiply(rate * L, t, y);
      CHECK(result.status == TimeStatus::finished);
      CHECK(result.t == t);
      CHECK(result.evaluations <= 10 + 30 * std::abs(t));
      CHECK(test::plain_residual(test::tridiagonal(n, 0, 1, 0), expected, to_host(y)) <= 1e-12);
    }
  }
}

TEST_CASE("expm_multiply: an operator that is not normal, overflow and NaN") {
  const Csr shear = test::matrix_from(test::dense_entries({{0, 1, 0}, {0, 0, 1}, {0, 0, 0}}));
  Vec y{0, 0, 1};
  CHECK(expm_multiply(shear, 6, y).succeeded());
  CHECK(first(y) == Approx(18).epsilon(1e-14));
  CHECK(expm_multiply(Csr(std::nan("") * shear), 1, y).status == TimeStatus::not_finite);
  const Csr identity = weft::eye<Csr>(3);
  CHECK(expm_multiply(identity, 1000, y).status == TimeStatus::not_finite);
  CHECK(std::isfinite(first(y)));
  CHECK(expm_multiply(identity, -5000, y).succeeded());
  CHECK(first(y) == 0);
  CHECK_THROWS_WITH_AS((void)expm_multiply(Csr(2, 2), 1, y), Contains("(2 x 2) and (3)"), weft::Error);
}
