#include <algorithm>
#include <cstdint>
#include <limits>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include <cublas_v2.h>
#include <cusparse.h>

#include "contestants/device_array.hpp"
#include "contestants/peers.hpp"
#include "harness/cg_trial.hpp"

namespace bench {
namespace {

using bench::check;

void check(cusparseStatus_t status) {
  if (status != CUSPARSE_STATUS_SUCCESS) {
    throw std::runtime_error(std::string("cuSPARSE: ") + cusparseGetErrorString(status));
  }
}

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS)
    throw std::runtime_error(std::string("cuBLAS: ") + cublasGetStatusString(status));
}

/// Owns a handle or descriptor of a library whose `create` functions return it through their first argument.
template <class Handle, auto destroy>
class Owned {
 public:
  template <class Create, class... Arguments>
  explicit Owned(Create create, Arguments... arguments) {
    check(create(&handle_, arguments...));
  }
  Owned(const Owned&) = delete;
  Owned& operator=(const Owned&) = delete;
  ~Owned() { destroy(handle_); }

  operator Handle() const { return handle_; }

 private:
  Handle handle_ = nullptr;
};

struct DeviceCsr {
  DeviceArray<Index> offsets, columns;
  DeviceArray<double> values;
};

/// q = A * p by one algorithm. Preprocessing ties the buffer to the matrix descriptor, so each algorithm has its own.
class Product {
 public:
  Product(const DeviceCsr& A, const DeviceArray<double>& p, DeviceArray<double>& q, cusparseSpMVAlg_t algorithm)
      : algorithm_(algorithm),
        A_(cusparseCreateCsr, length(q), length(p), length(A.values), A.offsets.data(), A.columns.data(),
           A.values.data(), CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, CUDA_R_64F),
        p_(cusparseCreateDnVec, length(p), p.data(), CUDA_R_64F),
        q_(cusparseCreateDnVec, length(q), q.data(), CUDA_R_64F),
        buffer_(buffer_bytes()) {
    call(cusparseSpMV_preprocess, buffer_.data());
  }

  void launch() const { call(cusparseSpMV, buffer_.data()); }
  cusparseSpMVAlg_t algorithm() const { return algorithm_; }

 private:
  static std::int64_t length(const DeviceArray<double>& array) { return static_cast<std::int64_t>(array.size()); }

  /// The three SpMV functions differ only in their last argument.
  template <class Function, class Last>
  void call(Function function, Last last) const {
    static constexpr double one = 1, zero = 0;
    check(function(library_, CUSPARSE_OPERATION_NON_TRANSPOSE, &one, A_, p_, &zero, q_, CUDA_R_64F, algorithm_, last));
  }

  std::size_t buffer_bytes() const {
    std::size_t bytes = 0;
    call(cusparseSpMV_bufferSize, &bytes);
    return bytes;
  }

  cusparseSpMVAlg_t algorithm_;
  Owned<cusparseHandle_t, cusparseDestroy> library_{cusparseCreate};
  Owned<cusparseSpMatDescr_t, cusparseDestroySpMat> A_;
  Owned<cusparseDnVecDescr_t, cusparseDestroyDnVec> p_, q_;
  DeviceArray<std::byte> buffer_;
};

double seconds_per_batch(const Product& product) {
  return seconds_of([&] {
    for (int i = 0; i < 5; ++i) product.launch();
    check(cudaDeviceSynchronize());
  });
}

std::unique_ptr<Product> fastest_product(const DeviceCsr& A, const DeviceArray<double>& p, DeviceArray<double>& q) {
  std::unique_ptr<Product> fastest;
  double least_seconds = std::numeric_limits<double>::infinity();
  for (const auto algorithm : {CUSPARSE_SPMV_ALG_DEFAULT, CUSPARSE_SPMV_CSR_ALG1, CUSPARSE_SPMV_CSR_ALG2}) {
    auto product = std::make_unique<Product>(A, p, q, algorithm);
    // The best of three leaves out the batch that loads the kernels.
    const double seconds =
        std::min({seconds_per_batch(*product), seconds_per_batch(*product), seconds_per_batch(*product)});
    if (seconds < least_seconds) {
      least_seconds = seconds;
      fastest = std::move(product);
    }
  }
  return fastest;
}

/// The textbook loop: one SpMV, two dots, three axpys and a scal, with scalars and the convergence test on the host.
class CusparseCg {
 public:
  explicit CusparseCg(const CgProblem& problem)
      : size_(problem.matrix.rows()),
        A_{DeviceArray(problem.matrix.offsets.span()), DeviceArray(problem.matrix.columns.span()),
           DeviceArray(problem.matrix.values.span())},
        b_(problem.rhs.span()),
        x_(b_.size()),
        r_(b_.size()),
        p_(b_.size()),
        q_(b_.size()) {
    copy(b_, p_);  // the algorithms are compared on real data
    product_ = fastest_product(A_, p_, q_);
  }

  void reset() {
    x_.set_zero();
    check(cudaDeviceSynchronize());
  }

  std::int64_t solve(int iterations) {
    constexpr double tolerance_squared = 0;
    copy(b_, r_);
    copy(b_, p_);
    double rr = dot(r_, r_);
    int done = 0;
    for (; done < iterations && rr > tolerance_squared; ++done) {
      product_->launch();
      const double alpha = rr / dot(p_, q_);
      axpy(alpha, p_, x_);
      axpy(-alpha, q_, r_);
      const double next = dot(r_, r_);
      scale(next / rr, p_);
      axpy(1, r_, p_);
      rr = next;
    }
    check(cudaDeviceSynchronize());
    return done;
  }

  std::vector<double> solution() const { return x_.to_host(); }
  void describe(benchmark::UserCounters& counters) const { counters["spmv_algorithm"] = int{product_->algorithm()}; }

 private:
  using Vector = DeviceArray<double>;

  void copy(const Vector& from, Vector& to) const { check(cublasDcopy(blas_, size_, from.data(), 1, to.data(), 1)); }
  void scale(double a, Vector& x) const { check(cublasDscal(blas_, size_, &a, x.data(), 1)); }
  void axpy(double a, const Vector& x, Vector& y) const {
    check(cublasDaxpy(blas_, size_, &a, x.data(), 1, y.data(), 1));
  }
  double dot(const Vector& x, const Vector& y) const {
    double result = 0;
    check(cublasDdot(blas_, size_, x.data(), 1, y.data(), 1, &result));
    return result;
  }

  Index size_;
  Owned<cublasHandle_t, cublasDestroy> blas_{cublasCreate};
  DeviceCsr A_;
  Vector b_, x_, r_, p_, q_;
  std::unique_ptr<Product> product_;
};

template <class GetProperty>
std::string loaded_version(GetProperty get_property) {
  std::string version;
  for (const auto part : {MAJOR_VERSION, MINOR_VERSION, PATCH_LEVEL}) {
    int number = 0;
    check(get_property(part, &number));
    if (!version.empty()) version += '.';
    version += std::to_string(number);
  }
  return version;
}

}  // namespace

void add_cusparse_cg(Suite& suite, const Case<CgProblem>& row) { suite.add<CgTrial<CusparseCg>>(row, "cuSPARSE"); }

std::string cusparse_version() {
  return "cuSPARSE " + loaded_version(cusparseGetProperty) + " with cuBLAS " + loaded_version(cublasGetProperty);
}

}  // namespace bench
