// The heat equation u_t = k(t) (u_xx + u_yy) on the unit square, with u = 0 on the boundary, by bilinear elements and
// the implicit midpoint rule. The conductivity changes, so each step assembles, updates its multigrid and solves.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <span>
#include <stdexcept>
#include <vector>

#include "common/report.hpp"
#include "common/run.hpp"

namespace example {
namespace {

constexpr const char* help = R"(Usage: example_heat [--cells N] [--steps S]

Lets sin(pi x) sin(pi y) cool under a rising conductivity, and prints the error of the discretisation.
Without arguments, checks the result against the closed form of the discrete solution.

  --cells N  elements along a side (default: 64)
  --steps S  steps in time (default: 20)
)";

using std::numbers::pi;

constexpr double end_time = 0.05;

double conductivity(double t) { return 1 + 20 * t; }

/// The conductivity is linear, so its mean is its value halfway.
double exact_amplitude() { return std::exp(-2 * pi * pi * conductivity(end_time / 2) * end_time); }

/// What this rank's elements contribute to the rows and columns of the inner nodes.
struct Contributions {
  std::vector<std::int64_t> i, j;
  std::vector<double> mass, stiffness;

  explicit Contributions(std::int64_t cells) {
    const double h = 1 / static_cast<double>(cells);
    const auto is_inner = [&](std::int64_t position) { return 0 < position && position < cells; };
    const auto unknown = [&](std::int64_t cell, int corner) {
      const std::int64_t x = cell / cells + corner / 2, y = cell % cells + corner % 2;
      return is_inner(x) && is_inner(y) ? (x - 1) * (cells - 1) + y - 1 : -1;
    };
    const auto first_cell = [&](int rank) { return cells * cells * rank / D{}.size(); };
    for (std::int64_t cell = first_cell(D{}.rank()), last = first_cell(D{}.rank() + 1); cell < last; ++cell) {
      for (int a = 0; a < 4; ++a) {
        for (int b = 0; b < 4; ++b) {
          if (unknown(cell, a) < 0 || unknown(cell, b) < 0) continue;
          const bool is_opposite = a + b == 3;
          i.push_back(unknown(cell, a));
          j.push_back(unknown(cell, b));
          mass.push_back(h * h / 36 * (a == b ? 4 : is_opposite ? 1 : 2));
          stiffness.push_back((a == b ? 4 : is_opposite ? -2 : -1) / 6.0);
        }
      }
    }
  }
};

struct Outcome {
  double amplitude;      ///< of the sine wave at the end
  double largest_error;  ///< against the solution of the differential equation
  std::int64_t most_iterations;
};

Outcome cool(int cells, int steps) {
  const std::int64_t n = cells - 1;
  const double dt = end_time / steps;
  const Contributions elements(cells);
  const weft::Pattern<Csr> pattern(n * n, n * n, elements.i, elements.j);
  // Each rank's own lists, kept where the backend computes.
  const weft::Vector<double, B> mass{std::span(elements.mass)}, stiffness{std::span(elements.stiffness)};
  weft::Vector<double, B> values = mass + dt / 2 * stiffness;
  const Csr M = pattern.assemble(mass);
  Csr A = pattern.assemble(values);
  weft::Amg amg(A);

  const auto k = weft::iota(n * n);
  const auto wave = multiply(sin(pi / cells * weft::cast<double>(k / n + 1)),
                             sin(pi / cells * weft::cast<double>(k - k / n * n + 1)));
  Vec u = wave, middle = u, b(u.space());
  std::int64_t most_iterations = 0;
  // Once the matrices have chosen their layouts, in the first steps, this loop takes no new memory and sorts nothing.
  for (int step = 0; step < steps; ++step) {
    values = mass + dt / 2 * conductivity((step + 0.5) * dt) * stiffness;
    pattern.assemble(values, A);
    amg.update(A);
    b = M * u;
    const weft::SolveResult result = weft::cg(A, b, middle, {.rtol = 1e-10}, amg);
    if (!result.converged()) throw std::runtime_error("a step did not converge");
    most_iterations = std::max(most_iterations, result.iterations);
    u = 2 * middle - u;
  }

  return {dot(wave, u) / dot(wave, wave), max(abs(u - exact_amplitude() * wave)), most_iterations};
}

/// The wave is an eigenvector of both matrices, so each step only scales it.
double discrete_amplitude(int cells, int steps) {
  const double cosine = std::cos(pi / cells), dt = end_time / steps;
  const double eigenvalue = 12.0 * cells * cells * (1 - cosine) / (2 + cosine);
  double amplitude = 1;
  for (int step = 0; step < steps; ++step) {
    const double half = dt / 2 * conductivity((step + 0.5) * dt) * eigenvalue;
    amplitude *= (1 - half) / (1 + half);
  }
  return amplitude;
}

int run_command(Arguments& arguments) {
  const bool is_reference = arguments.empty();
  const int cells = arguments.number("--cells", 2).value_or(64), steps = arguments.number("--steps", 1).value_or(20);
  arguments.finish();

  const Outcome outcome = cool(cells, steps);
  print("most iterations in a step", static_cast<double>(outcome.most_iterations));
  if (!is_reference) {
    print("largest error", outcome.largest_error);
    return 0;
  }
  Checks checks;
  const double amplitude = discrete_amplitude(cells, steps);
  checks.expect("amplitude", outcome.amplitude, amplitude, 1e-7);
  checks.expect("largest error", outcome.largest_error, std::abs(amplitude - exact_amplitude()), 1e-4);
  return checks.conclude();
}

}  // namespace
}  // namespace example

int main(int argc, char** argv) { return example::run(argc, argv, example::help, example::run_command); }
