#pragma once

#include <cstddef>
#include <memory>

#include "contestants/cusparse_calls.hpp"

namespace bench {

/// y = A * x by one algorithm, preprocessed.
class SpmvCall {
 public:
  static constexpr const char* name = "cusparseSpMV";

  SpmvCall(const DeviceCsr& A, const DeviceArray<double>& x, DeviceArray<double>& y, cusparseSpMVAlg_t algorithm)
      : algorithm_(algorithm),
        A_(A.descriptor()),
        x_(vector_descriptor(x)),
        y_(vector_descriptor(y)),
        buffer_(buffer_bytes()) {
    call(cusparseSpMV_preprocess, buffer_.data());
  }

  void launch() const { call(cusparseSpMV, buffer_.data()); }
  cusparseSpMVAlg_t algorithm() const { return algorithm_; }

 private:
  /// The three SpMV functions differ only in their last argument.
  template <class Function, class Last>
  void call(Function function, Last last) const {
    check(function(library_, as_is, &one, A_, x_, &zero, y_, CUDA_R_64F, algorithm_, last));
  }

  std::size_t buffer_bytes() const {
    std::size_t bytes = 0;
    call(cusparseSpMV_bufferSize, &bytes);
    return bytes;
  }

  cusparseSpMVAlg_t algorithm_;
  SparseLibrary library_{cusparseCreate};
  SparseDescriptor A_;
  VectorDescriptor x_, y_;
  DeviceArray<std::byte> buffer_;
};

inline std::unique_ptr<SpmvCall> fastest_spmv(const DeviceCsr& A, const DeviceArray<double>& x,
                                              DeviceArray<double>& y) {
  return fastest_call<SpmvCall>({CUSPARSE_SPMV_ALG_DEFAULT, CUSPARSE_SPMV_CSR_ALG1, CUSPARSE_SPMV_CSR_ALG2},
                                /*batch=*/5, A, x, y);
}

}  // namespace bench
