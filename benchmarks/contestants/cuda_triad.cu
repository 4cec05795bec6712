#include <vector>

#include "contestants/device_array.hpp"
#include "contestants/peers.hpp"
#include "harness/triad_trial.hpp"

namespace bench {
namespace {

__global__ void triad_kernel(double* __restrict__ a, const double* __restrict__ b, const double* __restrict__ c,
                             double q, unsigned size) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < size) a[i] = b[i] + q * c[i];
}

class CudaTriad {
 public:
  explicit CudaTriad(const TriadProblem& problem)
      : q_(problem.q), b_(problem.b.span()), c_(problem.c.span()), a_(b_.size()) {}

  void launch() {
    constexpr unsigned size = TriadProblem::size, threads = 256;
    triad_kernel<<<(size + threads - 1) / threads, threads>>>(a_.data(), b_.data(), c_.data(), q_, size);
    check(cudaGetLastError());
  }

  void wait() const { check(cudaDeviceSynchronize()); }
  std::vector<double> result() const { return a_.to_host(); }

 private:
  double q_;
  DeviceArray<double> b_, c_, a_;
};

}  // namespace

void add_cuda_triad(Suite& suite, const Case<TriadProblem>& row) { suite.add<TriadTrial<CudaTriad>>(row, "plain"); }

}  // namespace bench
