// The iterations and the complexity of AMG-CG on the ranks that mpirun starts.
#include <iostream>
#include <string>

#include <weft/mpi.hpp>

#include "contestants/weft_amg.hpp"
#include "harness/options.hpp"
#include "harness/suite.hpp"
#include "problems/stencil.hpp"

int main(int argc, char** argv) {
  using namespace bench;
  const weft::Environment<weft::Distributed> environment(argc, argv);
  if (environment.rank() != 0) std::cout.rdbuf(nullptr);  // all ranks run the suite, one reports
  auto row = stencil_case(Grid(Stencil::seven_point, 96, 96, Coefficients::constant).shrunk(take_shrink(argc, argv)));
  row.name += ", ranks: " + std::to_string(weft::Distributed().size());
  Suite suite;
  suite.add<AmgTrial<WeftAmg<weft::Serial, weft::Distributed>>>(row, "weft", Start::cold);
  return suite.run(argc, argv);
}
