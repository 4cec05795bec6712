#pragma once

// The same work, compiled once by the C++ compiler and once by nvcc.

#include <cstddef>
#include <cstdint>

#include "weft/weft.hpp"

namespace mixed {

using Vector = weft::Vector<double, weft::OpenMP>;
using Matrix = weft::Csr<double, weft::OpenMP>;

struct Work {
  std::size_t vector_size, matrix_size;
  Matrix (*make_matrix)(std::int64_t side);
  Vector (*product)(const Matrix& A, const Vector& x);
  double (*distance)(const Vector& x, const Vector& y);
  weft::SolveResult (*solve)(const Matrix& A, const Vector& b, Vector& x);
};

Work from_cpp();
Work from_cu();

/// Static, so that each file keeps its own copy and only weft's templates are shared.
static inline Work work_of_this_file() {
  Work work{};
  work.vector_size = sizeof(Vector);
  work.matrix_size = sizeof(Matrix);
  work.make_matrix = [](std::int64_t side) { return weft::laplacian<Matrix>({side, side}); };
  work.product = [](const Matrix& A, const Vector& x) { return Vector(A * x); };
  work.distance = [](const Vector& x, const Vector& y) -> double { return norm(x - y); };
  work.solve = [](const Matrix& A, const Vector& b, Vector& x) { return weft::cg(A, b, x, {.rtol = 1e-10}); };
  return work;
}

}  // namespace mixed
