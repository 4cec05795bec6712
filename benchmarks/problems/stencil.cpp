#include "problems/stencil.hpp"

namespace bench {
namespace {

std::vector<Case<CgProblem>> stencil_cases(const std::vector<Grid>& grids) {
  std::vector<Case<CgProblem>> cases;
  for (const Grid& grid : grids) cases.push_back(stencil_case(grid, {10, 40}));
  return cases;
}

}  // namespace

Case<CgProblem> stencil_case(const Grid& grid, SolveLengths lengths) {
  return {grid.name(), [=] { return CgProblem(grid.matrix(0, grid.rows()), lengths); }};
}

std::vector<Case<CgProblem>> amg_cases(Index shrink) {
  return {stencil_case(Grid(Stencil::seven_point, 128, 128, Coefficients::constant).shrunk(shrink)),
          stencil_case(Grid(Stencil::five_point, 2048, 2048, Coefficients::constant).shrunk(shrink))};
}

Grid small_grid() { return {Stencil::five_point, 128, 128, Coefficients::constant}; }

std::vector<Grid> cpu_grids() {
  std::vector<Grid> grids;
  for (const Coefficients coefficients : {Coefficients::constant, Coefficients::varying}) {
    grids.emplace_back(Stencil::five_point, 2048, 2048, coefficients);
    grids.emplace_back(Stencil::twenty_seven_point, 96, 96, coefficients);
  }
  return grids;
}

std::vector<Grid> large_gpu_grids() {
  return {{Stencil::five_point, 4096, 4096, Coefficients::constant},
          {Stencil::seven_point, 256, 256, Coefficients::varying},
          {Stencil::twenty_seven_point, 128, 128, Coefficients::varying}};
}

// Iterations of microseconds need longer solves to stand out from the jitter of the fixed cost.
Case<CgProblem> small_case() { return stencil_case(small_grid(), {50, 250}); }

std::vector<Case<CgProblem>> cpu_cases() { return stencil_cases(cpu_grids()); }

std::vector<Case<CgProblem>> gpu_stencil_cases() {
  std::vector<Case<CgProblem>> cases = stencil_cases(large_gpu_grids());
  cases.push_back(small_case());
  return cases;
}

}  // namespace bench
