// A whole weft program: read a matrix, solve with CG and Jacobi on all cores, report.

#include <weft/io.hpp>
#include <weft/weft.hpp>

using B = weft::OpenMP;
using D = weft::Local;
using Vec = weft::Vector<double, B, D>;

int main(int argc, char** argv) {
  weft::Environment<D> env(argc, argv);
  auto A = weft::read_matrix_market<weft::Csr<double, B, D>>(argv[1]);
  Vec b = A * weft::ones(A.cols());
  Vec x(A.domain());
  auto result = weft::cg(A, b, x, {.rtol = 1e-8}, weft::Jacobi(A));
  if (env.rank() == 0) std::cout << result << '\n';
  return result.converged() ? 0 : 1;
}
