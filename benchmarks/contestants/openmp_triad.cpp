#include <span>

#include "contestants/peers.hpp"
#include "harness/triad_trial.hpp"

namespace bench {
namespace {

class OpenMpTriad {
 public:
  explicit OpenMpTriad(const TriadProblem& problem) : problem_(problem) {}

  void launch() {
    double* a = a_.data();
    const double *b = problem_.b.data(), *c = problem_.c.data(), q = problem_.q;
#pragma omp parallel for simd firstprivate(a, b, c, q)
    for (Index i = 0; i < TriadProblem::size; ++i) a[i] = b[i] + q * c[i];
  }

  void wait() const {}
  std::span<const double> result() const { return a_.span(); }

 private:
  const TriadProblem& problem_;
  HostArray<double> a_{TriadProblem::size};
};

}  // namespace

void add_openmp_triad(Suite& suite, const Case<TriadProblem>& row) { suite.add<TriadTrial<OpenMpTriad>>(row, "plain"); }

}  // namespace bench
