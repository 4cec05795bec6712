#pragma once

#include <cusparse.h>

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "weft/backend/cuda/algorithms.cuh"
#include "weft/backend/cuda/data_type.cuh"
#include "weft/backend/cuda/recording.cuh"
#include "weft/core/row_indices.hpp"

namespace weft::detail::gpu {

/// cuSPARSE's SpSV. All of it is a template, so that only a program that solves with a triangle needs that library.
template <class T, class Index>
class TriangularSolver {
 public:
  TriangularSolver(const Cuda& backend, const RowIndices<Index>& at, const T* values, bool is_lower,
                   bool has_unit_diagonal)
      : rows_(at.rows), is_identity_(at.entries == 0) {
    if (is_identity_) return;
    const OnDevice scope(backend.device);
    constexpr cusparseIndexType_t index_type = sizeof(Index) == 4 ? CUSPARSE_INDEX_32I : CUSPARSE_INDEX_64I;
    create(handle_, cusparseCreate);
    create(plan_, cusparseSpSV_createDescr);
    create(matrix_, cusparseCreateCsr, rows_, rows_, at.entries, const_cast<Index*>(at.offsets),
           const_cast<Index*>(at.columns), const_cast<T*>(values), index_type, index_type, CUSPARSE_INDEX_BASE_ZERO,
           data_type<T>);
    cusparseFillMode_t fill = is_lower ? CUSPARSE_FILL_MODE_LOWER : CUSPARSE_FILL_MODE_UPPER;
    cusparseDiagType_t diagonal = has_unit_diagonal ? CUSPARSE_DIAG_TYPE_UNIT : CUSPARSE_DIAG_TYPE_NON_UNIT;
    check(cusparseSpMatSetAttribute(matrix_.get(), CUSPARSE_SPMAT_FILL_MODE, &fill, sizeof fill));
    check(cusparseSpMatSetAttribute(matrix_.get(), CUSPARSE_SPMAT_DIAG_TYPE, &diagonal, sizeof diagonal));
    const Buffer<T> b(allocate(backend, bytes_for(rows_, sizeof(T)))),
        x(allocate(backend, bytes_for(rows_, sizeof(T))));
    create(b_, cusparseCreateDnVec, rows_, b.data(), data_type<T>);
    create(x_, cusparseCreateDnVec, rows_, x.data(), data_type<T>);
    std::size_t bytes = 0;
    call(backend, cusparseSpSV_bufferSize, &bytes);
    workspace_ = Buffer<std::byte>(allocate(backend, bytes + 1));
    call(backend, cusparseSpSV_analysis, workspace_.data());
  }

  void solve(const Cuda& backend, const T* b, T* x) const {
    if (rows_ == 0) return;
    const OnDevice scope(backend.device);
    if (is_identity_) {
      return gpu::check(cudaMemcpyAsync(x, b, bytes_for(rows_, sizeof(T)), cudaMemcpyDefault, backend.stream),
                        "copying");
    }
    check(cusparseDnVecSetValues(b_.get(), const_cast<T*>(b)));
    check(cusparseDnVecSetValues(x_.get(), x));
    call(backend, cusparseSpSV_solve);
  }

 private:
  static void check(cusparseStatus_t status) {
    if (status == CUSPARSE_STATUS_SUCCESS) return;
    if (status == CUSPARSE_STATUS_ALLOC_FAILED) fail<OutOfMemory>({"out of GPU memory in a triangular solve"});
    fail<DeviceFailure>({"cuSPARSE failed in a triangular solve: ", cusparseGetErrorString(status)});
  }

  template <class Owner, class Create, class... Arguments>
  static void create(Owner& owner, Create make, Arguments... arguments) {
    typename Owner::pointer made = nullptr;
    check(make(&made, arguments...));
    owner.reset(made);
  }

  template <class Function, class... More>
  void call(const Cuda& backend, Function function, More... more) const {
    alignas(16) const T one(1);
    check(cusparseSetStream(handle_.get(), backend.stream));
    check(function(handle_.get(), CUSPARSE_OPERATION_NON_TRANSPOSE, &one, matrix_.get(), b_.get(), x_.get(),
                   data_type<T>, CUSPARSE_SPSV_ALG_DEFAULT, plan_.get(), more...));
  }

  std::int64_t rows_;
  bool is_identity_;
  Buffer<std::byte> workspace_;
  Unique<cusparseHandle_t, cusparseDestroy> handle_;
  Unique<cusparseSpMatDescr_t, cusparseDestroySpMat> matrix_;
  Unique<cusparseDnVecDescr_t, cusparseDestroyDnVec> b_, x_;
  Unique<cusparseSpSVDescr_t, cusparseSpSV_destroyDescr> plan_;
};

}  // namespace weft::detail::gpu
