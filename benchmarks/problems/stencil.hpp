#pragma once

#include <vector>

#include "problems/case.hpp"
#include "problems/cg_problem.hpp"
#include "problems/grid.hpp"

namespace bench {

/// The grids of the cases below, which the sparse operations use too.
Grid small_grid();
std::vector<Grid> cpu_grids();
std::vector<Grid> large_gpu_grids();

/// A system that fits in cache.
Case<CgProblem> small_case();

/// The rows of the CPU table, whose contestants live in two executables.
std::vector<Case<CgProblem>> cpu_cases();

/// A grid with a random right-hand side.
Case<CgProblem> stencil_case(const Grid& grid, SolveLengths lengths = {});

/// The systems that multigrid solves to the end.
std::vector<Case<CgProblem>> amg_cases(Index shrink);

/// The rows of the GPU table that need no files.
std::vector<Case<CgProblem>> gpu_stencil_cases();

}  // namespace bench
