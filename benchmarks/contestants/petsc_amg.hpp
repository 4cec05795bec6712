#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "contestants/petsc_system.hpp"
#include "harness/amg_trial.hpp"

namespace bench {

/// Names and options. BoomerAMG has those that hypre's manual advises for diffusion, since PETSc's defaults for it make
/// dense levels; Gauss-Seidel runs forwards and then backwards, which is symmetric at the cost of one sweep each way.
inline std::vector<std::pair<std::string, std::string>> petsc_multigrids() {
  const std::string hypre =
      "-pc_type hypre -pc_hypre_boomeramg_coarsen_type HMIS -pc_hypre_boomeramg_interp_type ext+i "
      "-pc_hypre_boomeramg_P_max 4 -pc_hypre_boomeramg_no_CF -pc_hypre_boomeramg_relax_type_down SOR/Jacobi "
      "-pc_hypre_boomeramg_relax_type_up backward-SOR/Jacobi";
  return {{"GAMG", "-pc_type gamg"},
          {"BoomerAMG", hypre},
          {"BoomerAMG, aggressive", hypre + " -pc_hypre_boomeramg_agg_nl 1"}};
}

/// KSPCG with the preconditioner that the options name, which stops on the same norm as weft.
class PetscAmg : public PetscSystem {
 public:
  PetscAmg(const CgProblem& problem, const std::string& options) : PetscSystem(problem) {
    // Spares GAMG a transpose, and lets it estimate eigenvalues by CG.
    check_petsc(MatSetOption(A_, MAT_SPD, PETSC_TRUE));
    check_petsc(PetscOptionsClear(nullptr));
    check_petsc(PetscOptionsInsertString(nullptr, options.c_str()));
  }

  void forget() {
    check_petsc(KSPDestroy(&solver_));
    reset();
  }

  void set_up() {
    make_cg();
    check_petsc(KSPSetNormType(solver_, KSP_NORM_UNPRECONDITIONED));
    check_petsc(KSPSetFromOptions(solver_));
    check_petsc(KSPSetUp(solver_));
    MPI_Barrier(PETSC_COMM_WORLD);
  }

  std::int64_t solve() { return iterate(amg_rtol, most_amg_iterations); }
};

}  // namespace bench
