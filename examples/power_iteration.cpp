// The largest eigenvalue of the Laplacian on a square grid, by power iteration.

#include <cmath>
#include <numbers>

#include "common/portable_random.hpp"
#include "common/report.hpp"
#include "common/run.hpp"

namespace example {
namespace {

constexpr const char* help = R"(Usage: example_power_iteration [--side N] [--steps N]

Estimates the largest eigenvalue of the Laplacian on a square grid.
Without arguments, checks the estimates after 100 and 1000 steps against reference values.

  --side N   points along a side of the grid (default: 16)
  --steps N  products with the matrix (default: 1000)
)";

double power_iteration(int side, int steps) {
  const Csr T = weft::diags<Csr>({{-1}, {2}, {-1}}, {-1, 0, 1}, side, side);
  const Csr A = kronsum(T, T);

  Vec x = portable_uniform(1, A.cols()), y(A.range());
  Scalar length;  // stays on the backend, so the loop never waits for a GPU
  for (int step = 0; step < steps; ++step) weft::fuse(into(y) = A * x, into(length) = norm(y), into(x) = y / length);
  return dot(x, A * x);
}

double exact_eigenvalue(int side) { return 4 + 4 * std::cos(std::numbers::pi / (side + 1.0)); }

int check_reference() {
  Checks checks;
  checks.expect("estimate after 100 steps", power_iteration(16, 100), 7.9253438483, 1e-11);
  checks.expect("estimate after 1000 steps", power_iteration(16, 1000), 7.9318923987, 1e-11);
  print("exact eigenvalue", exact_eigenvalue(16));
  return checks.conclude();
}

int run_command(Arguments& arguments) {
  if (arguments.empty()) return check_reference();
  const int side = arguments.number("--side", 2).value_or(16);
  const int steps = arguments.number("--steps", 1).value_or(1000);
  arguments.finish();

  print("estimate after " + std::to_string(steps) + " steps", power_iteration(side, steps));
  print("exact eigenvalue", exact_eigenvalue(side));
  return 0;
}

}  // namespace
}  // namespace example

int main(int argc, char** argv) { return example::run(argc, argv, example::help, example::run_command); }
