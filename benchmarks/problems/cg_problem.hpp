#pragma once

#include <cmath>
#include <span>
#include <utility>

#include "problems/host_csr.hpp"
#include "problems/random.hpp"

namespace bench {

/// Which solve ends before rounding makes the contestants part ways.
enum class Comparable : bool { long_solve, short_solve };

/// Iterations of the two timed solves.
struct SolveLengths {
  int short_solve;
  int long_solve;
  Comparable comparable = Comparable::long_solve;
};

/// A symmetric positive definite system with a random right-hand side.
struct CgProblem {
  CgProblem(HostCsr spd_matrix, SolveLengths solve_lengths)
      : matrix(std::move(spd_matrix)), rhs(random_vector(matrix.rows(), 0)), lengths(solve_lengths) {}

  /// |b - Ax| / |b|, by code that no contestant shares.
  double relative_residual(std::span<const double> solution) const {
    const double* x = solution.data();
    double residual_squared = 0, rhs_squared = 0;
#pragma omp parallel for reduction(+ : residual_squared, rhs_squared)
    for (Index row = 0; row < matrix.rows(); ++row) {
      double r = rhs[row];
      for (Index k = matrix.offsets[row]; k < matrix.offsets[row + 1]; ++k)
        r -= matrix.values[k] * x[matrix.columns[k]];
      residual_squared += r * r;
      rhs_squared += rhs[row] * rhs[row];
    }
    return std::sqrt(residual_squared / rhs_squared);
  }

  HostCsr matrix;
  HostArray<double> rhs;
  SolveLengths lengths;
};

}  // namespace bench
