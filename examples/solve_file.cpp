// Solves A x = A * ones for a symmetric positive definite matrix in a Matrix Market file.

#include <iostream>
#include <weft/io.hpp>
#include <weft/weft.hpp>

using B = weft::OpenMP;  // or weft::Serial, or weft::Cuda with <weft/cuda.cuh> in a .cu file
using D = weft::Local;
using Vec = weft::Vector<double, B, D>;

int main(int argc, char** argv) {
  weft::Environment<D> env(argc, argv);
  if (argc != 2) {
    std::cerr << "Usage: solve_file MATRIX.mtx\n";
    return 2;
  }
  auto A = weft::read_matrix_market<weft::Csr<double, B, D>>(argv[1]);
  Vec b = A * weft::ones(A.cols());
  Vec x(A.domain());  // zeros, which are also the starting guess
  auto result = weft::cg(A, b, x, {.rtol = 1e-8}, weft::Jacobi(A));
  if (env.rank() == 0) std::cout << result << '\n';
  return result.converged() ? 0 : 1;
}
