// Conjugate gradients on the five-point Laplacian, preconditioned by a V-cycle over our own prolongations.

#include <array>
#include <string>

#include "../common/report.hpp"
#include "../common/run.hpp"
#include "hierarchy.hpp"

namespace example {
namespace {

constexpr const char* help = R"(Usage: example_multigrid [--side N] [--grids L] [--injection]

Solves the five-point Laplacian with a right-hand side of ones, by conjugate gradients and geometric multigrid.
Without arguments, checks the iterations of twelve hierarchies against reference values.

  --side N     unknowns along a side (default: 256)
  --grids L    how many grids, each with half the side of the last (default: as many as there can be)
  --injection  restrict by injection, and not by full weighting
)";

weft::SolveResult solve(int side, int grids, Restriction restriction, bool prints_levels) {
  const auto A = weft::laplacian<Csr>({side, side});
  const weft::Multigrid<Csr> M = geometric_multigrid(A, side, grids, restriction);
  if (prints_levels) std::cout << M << '\n';
  Vec x(A.domain());
  return weft::cg(A, weft::ones(A.rows()), x, {.rtol = 1e-8}, M);
}

int check_reference() {
  Checks checks;
  const auto check = [&](Restriction restriction, int side, const std::array<double, 3>& iterations) {
    const std::array grids{2, 4, most_grids(side)};
    for (std::size_t k = 0; k < grids.size(); ++k) {
      const weft::SolveResult result = solve(side, grids[k], restriction, false);
      const std::string name = restriction == Restriction::injection ? "injection" : "full weighting";
      // Rounding may move a count by two.
      checks.expect(
          "iterations with " + name + ", side " + std::to_string(side) + ", " + std::to_string(grids[k]) + " grids",
          result.converged() ? static_cast<double>(result.iterations) : -1, iterations[k], 2.5 / iterations[k]);
    }
  };
  check(Restriction::full_weighting, 64, {47, 15, 10});
  check(Restriction::full_weighting, 256, {151, 38, 11});
  check(Restriction::injection, 64, {77, 78, 78});
  check(Restriction::injection, 256, {266, 268, 268});
  return checks.conclude();
}

int run_command(Arguments& arguments) {
  if (arguments.empty()) return check_reference();
  const Restriction restriction = arguments.flag("--injection") ? Restriction::injection : Restriction::full_weighting;
  const int side = arguments.number("--side", 2).value_or(256);
  const int grids = arguments.number("--grids", 1, most_grids(side)).value_or(most_grids(side));
  arguments.finish();

  const weft::SolveResult result = solve(side, grids, restriction, true);
  std::cout << result << '\n';
  return result.converged() ? 0 : 1;
}

}  // namespace
}  // namespace example

int main(int argc, char** argv) { return example::run(argc, argv, example::help, example::run_command); }
