#pragma once

#include <cstdint>

#include "contestants/petsc_system.hpp"

namespace bench {

/// KSPCG with PCNONE.
class PetscCg : public PetscSystem {
 public:
  explicit PetscCg(const CgProblem& problem) : PetscSystem(problem) {
    make_cg();
    PC preconditioner = nullptr;
    check_petsc(KSPGetPC(solver_, &preconditioner));
    check_petsc(PCSetType(preconditioner, PCNONE));
    // Without a preconditioner this is the 2-norm, and it saves PETSc the extra reduction that its default makes.
    check_petsc(KSPSetNormType(solver_, KSP_NORM_NATURAL));
    check_petsc(KSPSetUp(solver_));
  }

  std::int64_t solve(int iterations) { return iterate(0, iterations); }
};

}  // namespace bench
