// weft and Eigen compute on each other's memory, through views and maps.

#include <Eigen/Core>
#include <Eigen/SparseCholesky>
#include <Eigen/SparseCore>
#include <weft/weft.hpp>

#include "common/report.hpp"

namespace {

using Vec = weft::Vector<double>;
using Mat = weft::Matrix<double>;
using RowMajorMatrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

void view_dense_arrays(example::Checks& checks) {
  Eigen::VectorXd vector = Eigen::VectorXd::LinSpaced(3, 1, 3);
  RowMajorMatrix matrix{{1, 2, 3}, {4, 5, 6}};
  auto x = weft::view<Vec>(vector.data(), vector.size());
  auto M = weft::view<Mat>(matrix.data(), {matrix.rows(), matrix.cols()});

  M.row(1) += 10 * x;
  x = 2 * x + 1;
  checks.expect("Eigen's matrix(1, 2) after weft wrote to it", matrix(1, 2), 36);
  checks.expect("Eigen's vector(2) after weft wrote to it", vector(2), 7);

  // Eigen's default order is by columns, and the same memory read by rows is the transpose.
  const Eigen::MatrixXd by_columns = matrix;
  const auto transposed = weft::view<Mat>(by_columns.data(), {by_columns.cols(), by_columns.rows()});
  checks.expect("difference between the two orders", norm(transpose(transposed) - M), 0);
}

void view_sparse_matrix(example::Checks& checks) {
  Eigen::SparseMatrix<double> matrix = Eigen::MatrixXd{{1, 0, 2}, {0, 3, 4}}.sparseView();
  matrix.makeCompressed();  // otherwise there may be gaps between the columns
  // Products run on a cached copy by rows. A RowMajor matrix, viewed as a Csr, needs none.
  const auto A = weft::view<weft::Csc<double>>(matrix.rows(), matrix.cols(), matrix.outerIndexPtr(),
                                               matrix.innerIndexPtr(), matrix.valuePtr());
  const Vec x{1, 10, 100};
  checks.expect("sum of weft's product with Eigen's matrix", sum(A * x), 631);

  matrix.coeffRef(1, 2) = 5;  // an entry that is stored already: a new one would move the arrays
  checks.expect("the same after Eigen changed an entry", sum(A * x), 731);
}

void map_weft_arrays(example::Checks& checks) {
  const auto A = weft::laplacian<weft::Csr<double>>({20, 20});
  const Vec b = A * weft::ones(A.cols());
  Vec x(A.domain());

  using SparseByRows = Eigen::SparseMatrix<double, Eigen::RowMajor>;
  const auto arrays = A.local();
  const Eigen::Map<const SparseByRows> matrix(A.rows(), A.cols(), A.nnz(), arrays.offsets.data(), arrays.columns.data(),
                                              arrays.values.data());
  const Eigen::Map<const Eigen::VectorXd> right_side(b.local().data(), b.size());
  Eigen::Map<Eigen::VectorXd> solution(x.local().data(), x.size());

  solution = Eigen::SimplicialLDLT<SparseByRows>(matrix).solve(right_side);
  checks.expect("least entry of Eigen's direct solution of weft's system", min(x), 1);
  checks.expect("greatest entry", max(x), 1);
}

}  // namespace

int main() {
  example::Checks checks;
  view_dense_arrays(checks);
  view_sparse_matrix(checks);
  map_weft_arrays(checks);
  return checks.conclude();
}
