#pragma once

#include <string>

#include "harness/operation_trial.hpp"
#include "harness/suite.hpp"
#include "problems/cg_problem.hpp"
#include "problems/triad_problem.hpp"

// Each peer is a translation unit of its own, so that a change to weft recompiles none of them.
namespace bench {

std::string eigen_version();
void add_eigen_cg(Suite& suite, const Case<CgProblem>& row);
void add_eigen_sparse(const OperationRow& row);

std::string cusparse_version();
std::string cublas_version();
void add_cusparse_cg(Suite& suite, const Case<CgProblem>& row);
void add_cusparse_sparse(const OperationRow& row);

void add_openmp_triad(Suite& suite, const Case<TriadProblem>& row);
void add_cuda_triad(Suite& suite, const Case<TriadProblem>& row);

}  // namespace bench
