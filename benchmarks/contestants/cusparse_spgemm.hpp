#pragma once

#include <cstddef>
#include <cstdint>

#include "contestants/cusparse_calls.hpp"
#include "harness/fingerprint.hpp"

namespace bench {

/// C = A * A by one algorithm: the symbolic and the numeric phase.
class SpgemmCall {
 public:
  static constexpr const char* name = "cusparseSpGEMM";

  SpgemmCall(const DeviceCsr& A, cusparseSpGEMMAlg_t algorithm)
      : algorithm_(algorithm),
        rows_(A.rows),
        left_(A.descriptor()),
        right_(A.descriptor()),
        offsets_(A.offsets.size()) {}

  void launch() {
    const SparseDescriptor C = csr_descriptor(rows_, 0, offsets_.data(), nullptr, nullptr);
    const Owned<cusparseSpGEMMDescr_t, cusparseSpGEMM_destroyDescr> progress(cusparseSpGEMM_createDescr);
    const auto step = [&](auto function, auto... last) {
      check(function(library_, as_is, as_is, &one, left_, right_, &zero, C, CUDA_R_64F, algorithm_, progress, last...));
    };

    // Each step runs twice: first without a buffer, to learn its size.
    std::size_t work_bytes = 0, estimate_bytes = 0, compute_bytes = 0;
    step(cusparseSpGEMM_workEstimation, &work_bytes, nullptr);
    step(cusparseSpGEMM_workEstimation, &work_bytes, work_.at_least(work_bytes));
    if (algorithm_ == CUSPARSE_SPGEMM_DEFAULT) {
      step(cusparseSpGEMM_compute, &compute_bytes, nullptr);
    } else {
      step(cusparseSpGEMM_estimateMemory, chunk_fraction, &estimate_bytes, nullptr, nullptr);
      step(cusparseSpGEMM_estimateMemory, chunk_fraction, &estimate_bytes, estimate_.at_least(estimate_bytes),
           &compute_bytes);
    }
    step(cusparseSpGEMM_compute, &compute_bytes, compute_.at_least(compute_bytes));

    std::int64_t rows = 0, cols = 0, entries = 0;
    check(cusparseSpMatGetSize(C, &rows, &cols, &entries));
    check(cusparseCsrSetPointers(C, offsets_.data(), columns_.at_least(entries), values_.at_least(entries)));
    step(cusparseSpGEMM_copy);
  }

  cusparseSpGEMMAlg_t algorithm() const { return algorithm_; }

  Fingerprint result() const {
    return Fingerprint::sparse(rows_, offsets_.to_host().data(), columns_.to_host().data(), values_.to_host().data());
  }

 private:
  static constexpr float chunk_fraction = 0.2F;  // of the multiplications, which ALG3 holds at a time

  cusparseSpGEMMAlg_t algorithm_;
  Index rows_;
  SparseLibrary library_{cusparseCreate};
  SparseDescriptor left_, right_;
  Workspace<std::byte> work_, estimate_, compute_;
  DeviceArray<Index> offsets_;
  Workspace<Index> columns_;
  Workspace<double> values_;
};

}  // namespace bench
