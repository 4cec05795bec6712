#pragma once

#include <vector>

#include "problems/case.hpp"
#include "problems/cg_problem.hpp"

namespace bench {

/// Five points on a square grid; seven or twenty-seven on a cubic one.
enum class Stencil { five_point = 5, seven_point = 7, twenty_seven_point = 27 };

/// Off the diagonal: -1, or symmetric pseudo-random values in [-1, -0.9].
enum class Coefficients { constant, varying };

/// A Dirichlet problem with `side` unknowns per axis, last axis fastest, and the stencil's points - 1 on the diagonal.
Case<CgProblem> stencil_case(Stencil stencil, Index side, Coefficients coefficients, SolveLengths lengths = {10, 40});

/// The rows of the CPU table, whose contestants live in two executables.
std::vector<Case<CgProblem>> cpu_cases();

}  // namespace bench
