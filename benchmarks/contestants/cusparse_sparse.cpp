// The direct cuSPARSE calls for each sparse operation. None allocates or preprocesses while it is timed.
#include <cstddef>
#include <memory>
#include <numeric>
#include <span>
#include <vector>

#include "contestants/cusparse_spgemm.hpp"
#include "contestants/cusparse_spmv.hpp"
#include "contestants/peers.hpp"
#include "harness/fingerprint.hpp"
#include "problems/operands.hpp"
#include "problems/triplets.hpp"

namespace bench {
namespace {

struct OnDevice {
  static void wait() { check(cudaDeviceSynchronize()); }
};

MatrixDescriptor row_major(Index rows, const DeviceArray<double>& values) {
  return MatrixDescriptor(cusparseCreateDnMat, rows, dense_columns, dense_columns, values.data(), CUDA_R_64F,
                          CUSPARSE_ORDER_ROW);
}

/// The transpose of `row_major`, in the same memory.
MatrixDescriptor column_major(Index columns, const DeviceArray<double>& values) {
  return MatrixDescriptor(cusparseCreateDnMat, dense_columns, columns, dense_columns, values.data(), CUDA_R_64F,
                          CUSPARSE_ORDER_COL);
}

/// Y = A * X by one algorithm, preprocessed.
class SpmmCall {
 public:
  static constexpr const char* name = "cusparseSpMM";

  SpmmCall(const DeviceCsr& A, const DeviceArray<double>& X, DeviceArray<double>& Y, cusparseSpMMAlg_t algorithm)
      : algorithm_(algorithm), A_(A.descriptor()), X_(row_major(A.rows, X)), Y_(row_major(A.rows, Y)) {
    std::size_t bytes = 0;
    call(cusparseSpMM_bufferSize, &bytes);
    buffer_ = workspace_.at_least(bytes);
    call(cusparseSpMM_preprocess, buffer_);
  }

  void launch() const { call(cusparseSpMM, buffer_); }
  cusparseSpMMAlg_t algorithm() const { return algorithm_; }

 private:
  template <class Function, class Last>
  void call(Function function, Last last) const {
    check(function(library_, as_is, as_is, &one, A_, X_, &zero, Y_, CUDA_R_64F, algorithm_, last));
  }

  cusparseSpMMAlg_t algorithm_;
  SparseLibrary library_{cusparseCreate};
  SparseDescriptor A_;
  MatrixDescriptor X_, Y_;
  Workspace<std::byte> workspace_;
  std::byte* buffer_ = nullptr;
};

std::unique_ptr<SpmmCall> fastest_spmm(const DeviceCsr& A, const DeviceArray<double>& X, DeviceArray<double>& Y) {
  return fastest_call<SpmmCall>(
      {CUSPARSE_SPMM_ALG_DEFAULT, CUSPARSE_SPMM_CSR_ALG1, CUSPARSE_SPMM_CSR_ALG2, CUSPARSE_SPMM_CSR_ALG3},
      /*batch=*/2, A, X, Y);
}

/// SpMV or SpMM, by the call that `fastest` chooses.
template <Index columns, auto fastest>
class CusparseProduct : public OnDevice {
 public:
  explicit CusparseProduct(const HostCsr& matrix)
      : A_(matrix), x_(operand_x(matrix, columns).span()), y_(x_.size()), call_(fastest(A_, x_, y_)) {
    y_.set_zero();  // of what the other algorithms wrote
  }

  void launch() const { call_->launch(); }

  void describe(benchmark::UserCounters& counters) const {
    Fingerprint::dense(y_.to_host(), columns).describe(counters);
    counters["algorithm"] = int{call_->algorithm()};
  }

 private:
  DeviceCsr A_;
  DeviceArray<double> x_, y_;
  decltype(fastest(A_, x_, y_)) call_;
};

class CusparseSpgemm : public OnDevice {
 public:
  explicit CusparseSpgemm(const HostCsr& matrix)
      : A_(matrix),
        call_(fastest_call<SpgemmCall>({CUSPARSE_SPGEMM_DEFAULT, CUSPARSE_SPGEMM_ALG2, CUSPARSE_SPGEMM_ALG3},
                                       /*batch=*/1, A_)) {}

  void launch() const { call_->launch(); }

  void describe(benchmark::UserCounters& counters) const {
    call_->result().describe(counters);
    counters["algorithm"] = int{call_->algorithm()};
  }

 private:
  DeviceCsr A_;
  std::unique_ptr<SpgemmCall> call_;
};

/// cuSPARSE takes only the pattern of S. The product with its values is left to the check, and so costs nothing.
class CusparseSddmm : public OnDevice {
 public:
  explicit CusparseSddmm(const HostCsr& matrix)
      : host_(matrix),
        E_(matrix),
        P_(operand_p(matrix).span()),
        Q_(operand_q(matrix).span()),
        sampled_(E_.descriptor()),
        left_(row_major(E_.rows, P_)),
        right_(column_major(E_.rows, Q_)) {
    std::size_t bytes = 0;
    call(cusparseSDDMM_bufferSize, &bytes);
    buffer_ = workspace_.at_least(bytes);
    call(cusparseSDDMM_preprocess, buffer_);
  }

  void launch() const { call(cusparseSDDMM, buffer_); }

  void describe(benchmark::UserCounters& counters) const {
    std::vector<double> values = E_.values.to_host();
    for (Index k = 0; k < host_.nnz(); ++k) values[k] *= host_.values[k];
    Fingerprint::sparse(host_.rows(), host_.offsets.data(), host_.columns.data(), values.data()).describe(counters);
  }

 private:
  template <class Function, class Last>
  void call(Function function, Last last) const {
    check(function(library_, as_is, as_is, &one, left_, right_, &zero, sampled_, CUDA_R_64F, CUSPARSE_SDDMM_ALG_DEFAULT,
                   last));
  }

  const HostCsr& host_;
  DeviceCsr E_;
  DeviceArray<double> P_, Q_;
  SparseLibrary library_{cusparseCreate};
  SparseDescriptor sampled_;
  MatrixDescriptor left_, right_;
  Workspace<std::byte> workspace_;
  std::byte* buffer_ = nullptr;
};

DeviceArray<Index> identity_permutation(Index size) {
  const HostArray<Index> order(size);
  std::iota(order.data(), order.data() + size, 0);
  return DeviceArray(order.span());
}

/// Sorts in place, and neither checks the indices nor looks for duplicates.
class CusparseCooToCsr : public OnDevice {
 public:
  explicit CusparseCooToCsr(const HostCsr& matrix) : CusparseCooToCsr(matrix.rows(), ShuffledTriplets(matrix)) {}

  void restore_input() {
    i_.copy_from(given_i_);
    j_.copy_from(given_j_);
    order_.copy_from(identity_);
    wait();
  }

  void launch() const {
    check(cusparseXcoosortByRow(library_, rows_, rows_, entries_, i_.data(), j_.data(), order_.data(), buffer_));
    check(cusparseGather(library_, given_values_, gathered_));
    check(cusparseXcoo2csr(library_, i_.data(), entries_, rows_, offsets_.data(), CUSPARSE_INDEX_BASE_ZERO));
  }

  void describe(benchmark::UserCounters& counters) const {
    Fingerprint::sparse(rows_, offsets_.to_host().data(), j_.to_host().data(), v_.to_host().data()).describe(counters);
  }

 private:
  CusparseCooToCsr(Index rows, const ShuffledTriplets& triplets)
      : rows_(rows),
        entries_(triplets.v.size()),
        given_i_(triplets.i.span()),
        given_j_(triplets.j.span()),
        identity_(identity_permutation(entries_)),
        i_(entries_),
        j_(entries_),
        order_(entries_),
        offsets_(rows + 1),
        given_v_(triplets.v.span()),
        v_(entries_),
        given_values_(vector_descriptor(given_v_)),
        gathered_(cusparseCreateSpVec, entries_, entries_, order_.data(), v_.data(), CUSPARSE_INDEX_32I,
                  CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F) {
    std::size_t bytes = 0;
    check(cusparseXcoosort_bufferSizeExt(library_, rows_, rows_, entries_, given_i_.data(), given_j_.data(), &bytes));
    buffer_ = workspace_.at_least(bytes);
  }

  Index rows_, entries_;
  DeviceArray<Index> given_i_, given_j_, identity_, i_, j_, order_, offsets_;
  DeviceArray<double> given_v_, v_;
  SparseLibrary library_{cusparseCreate};
  VectorDescriptor given_values_;
  Owned<cusparseSpVecDescr_t, cusparseDestroySpVec> gathered_;
  Workspace<std::byte> workspace_;
  std::byte* buffer_ = nullptr;
};

}  // namespace

void add_cusparse_sparse(const OperationRow& row) {
  switch (row.operation) {
    case Operation::spmv:
      return row.add<CusparseProduct<1, fastest_spmv>>("cuSPARSE");
    case Operation::spmm:
      return row.add<CusparseProduct<dense_columns, fastest_spmm>>("cuSPARSE");
    case Operation::spgemm:
      return row.add<CusparseSpgemm>("cuSPARSE");
    case Operation::sddmm:
      return row.add<CusparseSddmm>("cuSPARSE");
    case Operation::coo_to_csr:
      return row.add<CusparseCooToCsr>("cuSPARSE");
    case Operation::refresh:
      return;
  }
}

}  // namespace bench
