// weft on OpenMP against Eigen and a plain triad; with --one-rank, `Distributed` against `Local`. PETSc needs
// mpirun, so it is in bench_petsc.cpp.
#include <weft/weft.hpp>

#include "contestants/peers.hpp"
#include "contestants/weft_cg.hpp"
#include "contestants/weft_triad.hpp"
#include "harness/cg_trial.hpp"
#include "harness/one_rank.hpp"
#include "harness/options.hpp"
#include "harness/triad_trial.hpp"
#include "problems/stencil.hpp"
#include "problems/tiled.hpp"

int main(int argc, char** argv) {
  using namespace bench;
  if (take_option(argc, argv, "--one-rank")) {
    auto cases = cpu_cases();
    cases.push_back(small_case());
    return run_one_rank<weft::OpenMP>(cases, argc, argv);
  }
  benchmark::AddCustomContext("peer", eigen_version());

  Suite suite;
  suite.add<TriadTrial<WeftTriad<weft::OpenMP>>>(triad_case(), "weft");
  add_openmp_triad(suite, triad_case());
  for (const auto& cases : {cpu_cases(), tiled_cases()}) {
    for (const auto& row : cases) {
      suite.add<CgTrial<WeftCg<weft::OpenMP>>>(row, "weft");
      add_eigen_cg(suite, row);
    }
  }
  return suite.run(argc, argv);
}
