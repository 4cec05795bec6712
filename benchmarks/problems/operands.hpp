#pragma once

#include "problems/host_csr.hpp"
#include "problems/random.hpp"

// The dense operands of the sparse operations, row by row. contestants/cupy_sparse.py draws the same.
namespace bench {

/// The columns of X in A * X, and of P and Q in P * transpose(Q).
inline constexpr Index dense_columns = 16;

inline HostArray<double> operand_x(const HostCsr& A, Index columns = 1) { return random_vector(A.rows() * columns, 0); }
inline HostArray<double> operand_p(const HostCsr& S) { return random_vector(S.rows() * dense_columns, 1); }
inline HostArray<double> operand_q(const HostCsr& S) { return random_vector(S.rows() * dense_columns, 2); }

}  // namespace bench
