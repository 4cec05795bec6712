#pragma once

#include <cmath>
#include <span>

#include "problems/host_csr.hpp"
#include "problems/operands.hpp"
#include "problems/random.hpp"

namespace bench {

/// New values for the pattern of a matrix, and a vector whose product shows whether they have arrived.
struct RefreshProblem {
  explicit RefreshProblem(const HostCsr& old_matrix)
      : matrix(old_matrix), values(random_vector(matrix.nnz(), 5)), x(operand_x(matrix)) {}

  bool is_product(std::span<const double> answer) const {
    const double* y = answer.data();
    bool right = true;
#pragma omp parallel for reduction(&& : right)
    for (Index row = 0; row < matrix.rows(); ++row) {
      double sum = 0;
      for (Index k = matrix.offsets[row]; k < matrix.offsets[row + 1]; ++k) sum += values[k] * x[matrix.columns[k]];
      right = right && std::abs(y[row] - sum) < 1e-12;
    }
    return right;
  }

  const HostCsr& matrix;
  HostArray<double> values, x;
};

}  // namespace bench
