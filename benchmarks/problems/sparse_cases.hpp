#pragma once

#include <array>
#include <cstddef>
#include <string>
#include <vector>

#include "problems/case.hpp"
#include "problems/host_csr.hpp"

namespace bench {

enum class Operation { spmv, spmm, spgemm, sddmm, coo_to_csr, refresh };

/// What follows the matrix in the name of a trial, which is "<matrix>/<operation>/<contestant>".
inline std::string entry_name(Operation operation, const std::string& contestant) {
  constexpr std::array names = {"spmv", "spmm", "spgemm", "sddmm", "coo-to-csr", "refresh"};
  return names.at(static_cast<std::size_t>(operation)) + ("/" + contestant);
}

/// A matrix with all that is timed on it, so that it is built once.
struct SparseCase {
  Case<HostCsr> matrix;
  std::vector<Operation> operations;
};

/// `shrink`, a power of two, divides the sides of the grids, and its square the entries of the other matrices.
std::vector<SparseCase> gpu_sparse_cases(Index shrink);
std::vector<SparseCase> cpu_sparse_cases(Index shrink);

}  // namespace bench
