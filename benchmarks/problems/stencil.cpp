#include "problems/stencil.hpp"

#include <cstdlib>
#include <string>

namespace bench {
namespace {

struct Step {
  Index x, y, z;
};

int dimensions(Stencil stencil) { return stencil == Stencil::five_point ? 2 : 3; }

/// The stencil's points in the order of their columns.
std::vector<Step> steps_of(Stencil stencil) {
  const Index reach_x = dimensions(stencil) == 3 ? 1 : 0;
  std::vector<Step> steps;
  for (Index x = -reach_x; x <= reach_x; ++x) {
    for (Index y = -1; y <= 1; ++y) {
      for (Index z = -1; z <= 1; ++z) {
        const bool on_an_axis = std::abs(x) + std::abs(y) + std::abs(z) <= 1;
        if (on_an_axis || stencil == Stencil::twenty_seven_point) steps.push_back({x, y, z});
      }
    }
  }
  return steps;
}

HostCsr stencil_matrix(Stencil stencil, Index side, Coefficients coefficients) {
  const std::vector<Step> steps = steps_of(stencil);
  const double diagonal = static_cast<double>(steps.size() - 1);
  const Index planes = dimensions(stencil) == 3 ? side : 1;
  const auto inside = [side](Index coordinate) { return 0 <= coordinate && coordinate < side; };

  return build_csr(planes * side * side, [&](Index row, auto emit) {
    const Index x = row / (side * side), y = row / side % side, z = row % side;
    for (const Step& step : steps) {
      if (!inside(x + step.x) || !inside(y + step.y) || !inside(z + step.z)) continue;
      const Index column = row + (step.x * side + step.y) * side + step.z;
      const double coupling = coefficients == Coefficients::varying ? random_coupling(row, column) : -1.0;
      emit(column, column == row ? diagonal : coupling);
    }
  });
}

}  // namespace

Case<CgProblem> stencil_case(Stencil stencil, Index side, Coefficients coefficients, SolveLengths lengths) {
  const std::string name = std::to_string(static_cast<int>(stencil)) + "-point " + std::to_string(side) + "^" +
                           std::to_string(dimensions(stencil)) +
                           (coefficients == Coefficients::varying ? " varying" : " constant");
  return {name, [=] { return CgProblem(stencil_matrix(stencil, side, coefficients), lengths); }};
}

std::vector<Case<CgProblem>> cpu_cases() {
  std::vector<Case<CgProblem>> cases;
  for (const Coefficients coefficients : {Coefficients::constant, Coefficients::varying}) {
    cases.push_back(stencil_case(Stencil::five_point, 2048, coefficients));
    cases.push_back(stencil_case(Stencil::twenty_seven_point, 96, coefficients));
  }
  return cases;
}

}  // namespace bench
