// Eigen's sparse operations. It has threads for the products with dense operands, and for nothing else here.
#include <cstddef>
#include <span>
#include <vector>

#include "contestants/eigen_csr.hpp"
#include "contestants/peers.hpp"
#include "harness/fingerprint.hpp"
#include "problems/operands.hpp"
#include "problems/triplets.hpp"

namespace bench {
namespace {

/// Unlike weft, Eigen is told the number of columns at compile time.
template <int columns>
using Dense = Eigen::Matrix<double, Eigen::Dynamic, columns, columns == 1 ? Eigen::ColMajor : Eigen::RowMajor>;

template <int columns>
Dense<columns> dense_copy(const HostArray<double>& values) {
  return Dense<columns>::Map(values.data(), values.size() / columns, columns);
}

struct OnHost {
  static void wait() {}
};

class SparseResult : public OnHost {
 public:
  void describe(benchmark::UserCounters& counters) {
    result_.makeCompressed();
    Fingerprint::sparse(static_cast<Index>(result_.rows()), result_.outerIndexPtr(), result_.innerIndexPtr(),
                        result_.valuePtr())
        .describe(counters);
  }

 protected:
  EigenCsr result_;
};

/// SpMV or SpMM.
template <int columns>
class EigenProduct : public OnHost {
 public:
  explicit EigenProduct(const HostCsr& matrix)
      : A_(eigen_map(matrix)), x_(dense_copy<columns>(operand_x(matrix, columns))), y_(matrix.rows(), columns) {}

  void launch() { y_.noalias() = A_ * x_; }

  void describe(benchmark::UserCounters& counters) const {
    Fingerprint::dense(std::span(y_.data(), static_cast<std::size_t>(y_.size())), columns).describe(counters);
  }

 private:
  EigenCsr A_;
  Dense<columns> x_, y_;
};

class EigenSpgemm : public SparseResult {
 public:
  explicit EigenSpgemm(const HostCsr& matrix) : A_(eigen_map(matrix)) {}

  void launch() { result_ = A_ * A_; }

 private:
  EigenCsr A_;
};

/// Eigen has no SDDMM, so this is the loop that its user would write, into a matrix that already has the pattern.
class EigenSddmm : public SparseResult {
 public:
  explicit EigenSddmm(const HostCsr& matrix)
      : S_(eigen_map(matrix)),
        P_(dense_copy<dense_columns>(operand_p(matrix))),
        Q_(dense_copy<dense_columns>(operand_q(matrix))) {
    result_ = S_;
  }

  void launch() {
    const Index *offsets = S_.outerIndexPtr(), *columns = S_.innerIndexPtr();
    const double* weights = S_.valuePtr();
    double* values = result_.valuePtr();
#pragma omp parallel for
    for (Eigen::Index row = 0; row < S_.rows(); ++row) {
      const Eigen::Matrix<double, 1, dense_columns> p = P_.row(row);
      for (Index k = offsets[row]; k < offsets[row + 1]; ++k) values[k] = weights[k] * p.dot(Q_.row(columns[k]));
    }
  }

 private:
  EigenCsr S_;
  Dense<dense_columns> P_, Q_;
};

class EigenCooToCsr : public SparseResult {
 public:
  explicit EigenCooToCsr(const HostCsr& matrix) : triplets_(matrix.nnz()) {
    const ShuffledTriplets given(matrix);
    for (Index k = 0; k < matrix.nnz(); ++k) triplets_[k] = {given.i[k], given.j[k], given.v[k]};
    result_.resize(matrix.rows(), matrix.rows());
  }

  void launch() { result_.setFromTriplets(triplets_.begin(), triplets_.end()); }

 private:
  std::vector<Eigen::Triplet<double, Index>> triplets_;
};

}  // namespace

void add_eigen_sparse(const OperationRow& row) {
  switch (row.operation) {
    case Operation::spmv:
      return row.add<EigenProduct<1>>("Eigen");
    case Operation::spmm:
      return row.add<EigenProduct<dense_columns>>("Eigen");
    case Operation::spgemm:
      return row.add<EigenSpgemm>("Eigen");
    case Operation::sddmm:
      return row.add<EigenSddmm>("Eigen");
    case Operation::coo_to_csr:
      return row.add<EigenCooToCsr>("Eigen");
    case Operation::refresh:
      return;
  }
}

}  // namespace bench
