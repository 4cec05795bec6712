#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <initializer_list>
#include <iostream>
#include <limits>
#include <memory>
#include <optional>
#include <stdexcept>
#include <utility>

#include "contestants/cuda_libraries.hpp"
#include "harness/stopwatch.hpp"
#include "problems/host_csr.hpp"

// What all calls of cuSPARSE share.
namespace bench {

using SparseLibrary = Owned<cusparseHandle_t, cusparseDestroy>;
using SparseDescriptor = Owned<cusparseSpMatDescr_t, cusparseDestroySpMat>;
using VectorDescriptor = Owned<cusparseDnVecDescr_t, cusparseDestroyDnVec>;
using MatrixDescriptor = Owned<cusparseDnMatDescr_t, cusparseDestroyDnMat>;

inline constexpr double one = 1, zero = 0;
inline constexpr cusparseOperation_t as_is = CUSPARSE_OPERATION_NON_TRANSPOSE;

inline SparseDescriptor csr_descriptor(std::int64_t rows, std::int64_t entries, Index* offsets, Index* columns,
                                       double* values) {
  return SparseDescriptor(cusparseCreateCsr, rows, rows, entries, offsets, columns, values, CUSPARSE_INDEX_32I,
                          CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F);
}

inline VectorDescriptor vector_descriptor(const DeviceArray<double>& values) {
  return VectorDescriptor(cusparseCreateDnVec, static_cast<std::int64_t>(values.size()), values.data(), CUDA_R_64F);
}

struct DeviceCsr {
  explicit DeviceCsr(const HostCsr& host)
      : rows(host.rows()),
        entries(host.nnz()),
        offsets(host.offsets.span()),
        columns(host.columns.span()),
        values(host.values.span()) {}

  /// Preprocessing ties a buffer to a descriptor, so each algorithm needs its own.
  SparseDescriptor descriptor() const {
    return csr_descriptor(rows, entries, offsets.data(), columns.data(), values.data());
  }

  Index rows, entries;
  DeviceArray<Index> offsets, columns;
  DeviceArray<double> values;
};

/// Device memory that only grows, so that a repeated call allocates nothing, as with weft's pool.
template <class T>
class Workspace {
 public:
  /// Never null, which cuSPARSE would take for a question about the size.
  T* at_least(std::size_t size) {
    if (!array_ || array_->size() < size) array_.emplace(std::max<std::size_t>(size, 1));
    return array_->data();
  }

  auto to_host() const { return array_.value().to_host(); }

 private:
  std::optional<DeviceArray<T>> array_;
};

/// The best of three batches, which leaves out the one that loads the kernels and allocates.
template <class Call>
double least_seconds(Call& call, int batch) {
  const auto seconds_per_batch = [&] {
    return seconds_of([&] {
      for (int i = 0; i < batch; ++i) call.launch();
      check(cudaDeviceSynchronize());
    });
  };
  return std::min({seconds_per_batch(), seconds_per_batch(), seconds_per_batch()});
}

/// The fastest `Call(operands..., algorithm)`. An algorithm that fails is left out, with a message, unless all do.
template <class Call, class Algorithm, class... Operands>
std::unique_ptr<Call> fastest_call(std::initializer_list<Algorithm> algorithms, int batch, Operands&... operands) {
  std::unique_ptr<Call> fastest;
  std::exception_ptr failure;
  double fastest_seconds = std::numeric_limits<double>::infinity();
  for (const Algorithm algorithm : algorithms) {
    try {
      auto call = std::make_unique<Call>(operands..., algorithm);
      const double seconds = least_seconds(*call, batch);
      if (seconds >= fastest_seconds) continue;
      fastest_seconds = seconds;
      fastest = std::move(call);
    } catch (const std::runtime_error& error) {
      std::cerr << "Leaving out algorithm " << int{algorithm} << " of " << Call::name << ": " << error.what() << '\n';
      failure = std::current_exception();
    }
  }
  if (!fastest) std::rethrow_exception(failure);
  return fastest;
}

}  // namespace bench
