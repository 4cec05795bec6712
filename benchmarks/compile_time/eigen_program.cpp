// weft_program.cpp in Eigen, whose CG has the diagonal preconditioner by default.
#include <iostream>

#include <Eigen/IterativeLinearSolvers>
#include <unsupported/Eigen/SparseExtra>

int main(int, char** argv) {
  Eigen::SparseMatrix<double> A;
  if (!Eigen::loadMarket(A, argv[1])) return 2;  // of a symmetric file, it keeps just the lower triangle
  Eigen::VectorXd b = A.selfadjointView<Eigen::Lower>() * Eigen::VectorXd::Ones(A.cols());
  Eigen::ConjugateGradient<Eigen::SparseMatrix<double>, Eigen::Lower> cg(A);
  Eigen::VectorXd x = cg.setTolerance(1e-8).solve(b);
  std::cout << cg.iterations() << " iterations, residual " << cg.error() << '\n';
  return cg.info() == Eigen::Success ? 0 : 1;
}
