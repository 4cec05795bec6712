// weft's solvers on CUDA. contestants/cupy_solvers.py reads the names of these cases, and has the same lengths.
#include <exception>
#include <iostream>
#include <string>

#include <weft/cuda.cuh>
#include <weft/weft.hpp>

#include "contestants/device_array.hpp"
#include "contestants/weft_amg.hpp"
#include "contestants/weft_krylov.hpp"
#include "contestants/weft_rydberg.hpp"
#include "harness/cg_trial.hpp"
#include "harness/options.hpp"
#include "harness/suite.hpp"
#include "problems/stencil.hpp"

namespace bench {
namespace {

Case<CgProblem> named(const std::string& method, Case<CgProblem> row) {
  row.name = method + ", " + row.name;
  return row;
}

Case<CgProblem> square(Index side, SolveLengths lengths) {
  return stencil_case({Stencil::five_point, side, side, Coefficients::constant}, lengths);
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  using namespace bench;
  using example::Restriction;
  using Krylov = CgTrial<WeftKrylov<weft::Cuda>>;
  const Index shrink = take_shrink(argc, argv), side = 4096 / shrink;
  const int grids = example::most_grids(side);
  benchmark::AddCustomContext("device", device_name());

  Suite suite;
  for (const auto& row : amg_cases(shrink)) {
    suite.add<AmgTrial<WeftAmg<weft::Cuda>>>(named("AMG-CG", row), "weft", Start::warm);
  }
  suite.add<Krylov>(named("GMRES(30)", square(side / 2, {30, 90})), "weft", Method::gmres);
  suite.add<Krylov>(named("BiCGSTAB", square(side / 2, {5, 25})), "weft", Method::bicgstab);
  suite.add<Krylov>(named("Multigrid, 2 grids, injection", square(side, {5, 25})), "weft", 2, Restriction::injection);
  suite.add<Krylov>(named("Multigrid, " + std::to_string(grids) + " grids, full weighting", square(side, {2, 8})),
                    "weft", grids, Restriction::full_weighting);
  const int columns = shrink > 1 ? 4 : 7;
  const Case<example::RydbergStates> atoms{"Rydberg, 6 x " + std::to_string(columns) + " atoms",
                                           [=] { return example::RydbergStates(6, columns); }};
  suite.add<WeftRydberg<weft::Cuda>>(atoms, "weft");
  return suite.run(argc, argv);
} catch (const std::exception& error) {
  std::cerr << "bench_solvers_gpu: " << error.what() << '\n';
  return 1;
}
