// AMG-CG on OpenMP, whose peers are in bench_petsc.cpp; with --growth, on ever larger cubes.
#include <weft/weft.hpp>

#include "contestants/weft_amg.hpp"
#include "harness/options.hpp"
#include "harness/suite.hpp"
#include "problems/stencil.hpp"

int main(int argc, char** argv) {
  using namespace bench;
  using Trial = AmgTrial<WeftAmg<weft::OpenMP>>;
  const Index shrink = take_shrink(argc, argv);
  Suite suite([] { weft::OpenMP{}.release_cache(); });
  if (take_option(argc, argv, "--growth")) {
    for (Index side = 32; side <= 256 / shrink; side *= 2) {
      suite.add<Trial>(stencil_case({Stencil::seven_point, side, side, Coefficients::constant}), "weft", Start::cold);
    }
  } else {
    for (const auto& row : amg_cases(shrink)) suite.add<Trial>(row, "weft", Start::warm);
  }
  return suite.run(argc, argv);
}
