#pragma once

#include <cstdint>
#include <vector>

#include <petscksp.h>

#include "problems/cg_problem.hpp"

namespace bench {

/// Aborts the job on an error, since the other ranks would wait for this one.
inline void check_petsc(PetscErrorCode error) {
  if (error != 0) MPI_Abort(MPI_COMM_WORLD, static_cast<int>(error));
}

/// An AIJ matrix, its vectors and a solver. Every rank has the whole problem and gives PETSc its share of the rows.
class PetscSystem {
 public:
  explicit PetscSystem(const CgProblem& problem) {
    const HostCsr& host = problem.matrix;
    check_petsc(VecCreateMPI(PETSC_COMM_WORLD, PETSC_DECIDE, host.rows(), &b_));
    check_petsc(VecDuplicate(b_, &x_));
    PetscInt first = 0, last = 0;
    check_petsc(VecGetOwnershipRange(b_, &first, &last));

    PetscScalar* b = nullptr;
    check_petsc(VecGetArrayWrite(b_, &b));
    for (Index row = first; row < last; ++row) b[row - first] = problem.rhs[row];
    check_petsc(VecRestoreArrayWrite(b_, &b));

    const Index first_entry = host.offsets[first], rows = last - first;
    HostArray<Index> offsets(rows + 1);
    for (Index row = 0; row <= rows; ++row) offsets[row] = host.offsets[first + row] - first_entry;
    check_petsc(MatCreateMPIAIJWithArrays(PETSC_COMM_WORLD, rows, rows, host.rows(), host.rows(), offsets.data(),
                                          &host.columns[first_entry], &host.values[first_entry], &A_));
  }

  PetscSystem(const PetscSystem&) = delete;
  PetscSystem& operator=(const PetscSystem&) = delete;

  ~PetscSystem() {
    check_petsc(KSPDestroy(&solver_));
    check_petsc(MatDestroy(&A_));
    check_petsc(VecDestroy(&x_));
    check_petsc(VecDestroy(&b_));
  }

  void reset() {
    check_petsc(VecZeroEntries(x_));
    MPI_Barrier(PETSC_COMM_WORLD);
  }

  std::vector<double> solution() const {
    VecScatter gather = nullptr;
    Vec whole = nullptr;
    check_petsc(VecScatterCreateToAll(x_, &gather, &whole));
    check_petsc(VecScatterBegin(gather, x_, whole, INSERT_VALUES, SCATTER_FORWARD));
    check_petsc(VecScatterEnd(gather, x_, whole, INSERT_VALUES, SCATTER_FORWARD));
    PetscInt size = 0;
    const PetscScalar* values = nullptr;
    check_petsc(VecGetSize(whole, &size));
    check_petsc(VecGetArrayRead(whole, &values));
    std::vector<double> x(values, values + size);
    check_petsc(VecRestoreArrayRead(whole, &values));
    check_petsc(VecDestroy(&whole));
    check_petsc(VecScatterDestroy(&gather));
    return x;
  }

 protected:
  /// Without a preconditioner yet.
  void make_cg() {
    check_petsc(KSPCreate(PETSC_COMM_WORLD, &solver_));
    check_petsc(KSPSetOperators(solver_, A_, A_));
    check_petsc(KSPSetType(solver_, KSPCG));
  }

  std::int64_t iterate(double rtol, int iterations) {
    check_petsc(KSPSetTolerances(solver_, rtol, 0, PETSC_DEFAULT, iterations));
    check_petsc(KSPSolve(solver_, b_, x_));
    MPI_Barrier(PETSC_COMM_WORLD);
    PetscInt done = 0;
    check_petsc(KSPGetIterationNumber(solver_, &done));
    return done;
  }

  Mat A_ = nullptr;
  Vec b_ = nullptr, x_ = nullptr;
  KSP solver_ = nullptr;
};

}  // namespace bench
