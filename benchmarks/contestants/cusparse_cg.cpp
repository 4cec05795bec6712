#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "contestants/cusparse_spmv.hpp"
#include "contestants/peers.hpp"
#include "harness/cg_trial.hpp"

namespace bench {
namespace {

/// The textbook loop: one SpMV, two dots, three axpys and a scal, with scalars and the convergence test on the host.
class CusparseCg {
 public:
  explicit CusparseCg(const CgProblem& problem)
      : size_(problem.matrix.rows()),
        A_(problem.matrix),
        b_(problem.rhs.span()),
        x_(b_.size()),
        r_(b_.size()),
        p_(b_.size()),
        q_(b_.size()) {
    copy(b_, p_);  // the algorithms are compared on real data
    product_ = fastest_spmv(A_, p_, q_);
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
  std::unique_ptr<SpmvCall> product_;
};

}  // namespace

void add_cusparse_cg(Suite& suite, const Case<CgProblem>& row) { suite.add<CgTrial<CusparseCg>>(row, "cuSPARSE"); }

std::string cusparse_version() { return "cuSPARSE " + loaded_version(cusparseGetProperty); }
std::string cublas_version() { return "cuBLAS " + loaded_version(cublasGetProperty); }

}  // namespace bench
