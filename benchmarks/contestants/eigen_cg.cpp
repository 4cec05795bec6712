#include <cstdint>
#include <span>
#include <string>

#include <Eigen/IterativeLinearSolvers>

#include "contestants/eigen_csr.hpp"
#include "contestants/peers.hpp"
#include "harness/cg_trial.hpp"

namespace bench {
namespace {

class EigenCg {
 public:
  explicit EigenCg(const CgProblem& problem)
      : A_(eigen_map(problem.matrix)), b_(Eigen::VectorXd::Map(problem.rhs.data(), problem.rhs.size())), x_(b_.size()) {
    solver_.setTolerance(0).compute(A_);
  }

  void reset() { x_.setZero(); }

  std::int64_t solve(int iterations) {
    x_ = solver_.setMaxIterations(iterations).solve(b_);
    return solver_.iterations();
  }

  std::span<const double> solution() const { return {x_.data(), static_cast<std::size_t>(x_.size())}; }

 private:
  // Row-major with both triangles is the combination whose product Eigen runs on several threads.
  using Solver = Eigen::ConjugateGradient<EigenCsr, Eigen::Lower | Eigen::Upper, Eigen::IdentityPreconditioner>;

  EigenCsr A_;
  Eigen::VectorXd b_, x_;
  Solver solver_;
};

}  // namespace

void add_eigen_cg(Suite& suite, const Case<CgProblem>& row) { suite.add<CgTrial<EigenCg>>(row, "Eigen"); }

std::string eigen_version() {
  return "Eigen " + std::to_string(EIGEN_WORLD_VERSION) + "." + std::to_string(EIGEN_MAJOR_VERSION) + "." +
         std::to_string(EIGEN_MINOR_VERSION) + " on " + std::to_string(Eigen::nbThreads()) + " threads";
}

}  // namespace bench
