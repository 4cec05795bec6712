// Poisson's equation p_xx + p_yy = f on [0, 1] x [-1/2, 1/2], with p = 0 on the boundary and a known solution.

#include <numbers>
#include <string>

#include "common/report.hpp"
#include "common/run.hpp"

namespace example {
namespace {

constexpr const char* help = R"(Usage: example_poisson [--points N]

Solves Poisson's equation on a square with conjugate gradients, and prints the error of the discretisation.
Without arguments, checks the errors for 101 and 201 points against reference values.

  --points N  grid points along a side, including the boundary
)";

struct Outcome {
  weft::SolveResult solve;
  double largest_error;
};

Outcome solve_poisson(int points) {
  using std::numbers::pi;
  const int n = points - 2;
  const double h = 1.0 / (points - 1);

  const Csr second_derivative = weft::diags<Csr>({{1}, {-2}, {1}}, {-1, 0, 1}, n, n) / (h * h);
  const Csr A = kronsum(second_derivative, second_derivative);

  // Unknown k lies at the inner point (k / n, k mod n). These are formulas, and take no memory.
  const auto k = weft::iota(A.rows());
  const auto x = h * weft::cast<double>(k / n + 1);
  const auto y = h * weft::cast<double>(k - k / n * n + 1) - 0.5;
  const auto wave = [&](double number) { return multiply(sin(number * pi * x), cos(number * pi * y)); };
  const auto exact = -wave(1) / (2 * pi * pi) - wave(5) / (50 * pi * pi);

  // The right-hand side is a sum of two eigenvectors, so two iterations suffice.
  const Vec f = wave(1) + wave(5);
  Vec p(A.domain());
  const weft::SolveResult solve = weft::cg(A, f, p, {.rtol = 1e-8});
  return {solve, max(abs(p - exact))};
}

int check_reference() {
  Checks checks;
  const auto check = [&](int points, double largest_error) {
    const Outcome outcome = solve_poisson(points);
    const std::string grid = " with " + std::to_string(points) + " points";
    checks.expect("iterations" + grid, static_cast<double>(outcome.solve.iterations), 2);
    // The error is a difference of nearly equal numbers, so rounding reaches its last digits.
    checks.expect("largest error" + grid, outcome.largest_error, largest_error, 1e-6);
  };
  check(101, 8.33868441e-06);
  check(201, 2.08366754e-06);
  return checks.conclude();
}

int run_command(Arguments& arguments) {
  if (arguments.empty()) return check_reference();
  const int points = arguments.number("--points", 4).value_or(101);
  arguments.finish();

  const Outcome outcome = solve_poisson(points);
  std::cout << outcome.solve << '\n';
  print("largest error", outcome.largest_error);
  return outcome.solve.converged() ? 0 : 1;
}

}  // namespace
}  // namespace example

int main(int argc, char** argv) { return example::run(argc, argv, example::help, example::run_command); }
