// PETSc on the problems of bench_cpu.cpp; with --beside-weft, in turns with weft on the same ranks; with --amg, on
// those of bench_solvers_cpu.cpp. Start it with mpirun, one rank per core.
#include <filesystem>
#include <iostream>
#include <string>

#include <dlfcn.h>

#include "contestants/distributed_cg.hpp"
#include "contestants/petsc_amg.hpp"
#include "contestants/petsc_cg.hpp"
#include "harness/amg_trial.hpp"
#include "harness/cg_trial.hpp"
#include "harness/options.hpp"
#include "harness/paired_trial.hpp"
#include "harness/suite.hpp"
#include "problems/stencil.hpp"
#include "problems/tiled.hpp"

namespace {

/// PETSc's dot and axpy are BLAS calls, and the reference BLAS would handicap it, so the report names the one loaded.
std::string blas_library() {
  Dl_info symbol{};
  if (dladdr(dlsym(RTLD_DEFAULT, "ddot_"), &symbol) == 0) return "unknown";
  const auto path = std::filesystem::canonical(symbol.dli_fname);
  return (path.parent_path().filename() / path.filename()).string();
}

std::string petsc_version() {
  int ranks = 0;
  MPI_Comm_size(PETSC_COMM_WORLD, &ranks);
  return "PETSc " + std::to_string(PETSC_VERSION_MAJOR) + "." + std::to_string(PETSC_VERSION_MINOR) + "." +
         std::to_string(PETSC_VERSION_SUBMINOR) + " on " + std::to_string(ranks) + " ranks (BLAS: " + blas_library() +
         ")";
}

int run_suite(int argc, char** argv) {
  using namespace bench;
  benchmark::AddCustomContext("peer", petsc_version());

  const bool beside_weft = take_option(argc, argv, "--beside-weft").has_value();
  const weft::Environment<weft::Distributed> environment;
  Suite suite;
  if (take_option(argc, argv, "--amg")) {
    for (const auto& row : amg_cases(take_shrink(argc, argv))) {
      for (const auto& [name, options] : petsc_multigrids())
        suite.add<AmgTrial<PetscAmg>>(row, name, Start::warm, options);
    }
    return suite.run(argc, argv);
  }
  for (const auto& row : cpu_cases()) {
    if (beside_weft) {
      suite.add<PairedTrial<CgTrial<DistributedCg<weft::Serial>>, CgTrial<PetscCg>>>(row, "weft");
    } else {
      suite.add<CgTrial<PetscCg>>(row, "PETSc");
    }
  }
  if (!beside_weft) {
    for (const auto& row : tiled_cases()) suite.add<CgTrial<PetscCg>>(row, "PETSc");
  }
  return suite.run(argc, argv);
}

}  // namespace

int main(int argc, char** argv) {
  bench::check_petsc(PetscInitializeNoArguments());
  int rank = 0;
  MPI_Comm_rank(PETSC_COMM_WORLD, &rank);
  if (rank != 0) std::cout.rdbuf(nullptr);  // all ranks run the suite, one reports
  const int exit_code = run_suite(argc, argv);
  bench::check_petsc(PetscFinalize());
  return exit_code;
}
