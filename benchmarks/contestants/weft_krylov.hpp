#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <vector>

#include <weft/weft.hpp>

#include "../examples/multigrid/hierarchy.hpp"
#include "contestants/weft_view.hpp"
#include "problems/cg_problem.hpp"

namespace bench {

enum class Method : std::uint8_t { gmres, bicgstab, multigrid_cg };

/// The public `gmres` or `bicgstab`, or `cg` with the cycle of the multigrid example, for a `CgTrial`.
template <class Backend>
class WeftKrylov {
  using Matrix = weft::Csr<double, Backend>;

 public:
  WeftKrylov(const CgProblem& problem, Method method)
      : method_(method), A_(weft_view(problem.matrix)), b_(problem.rhs.span()), x_(A_.domain()) {}

  /// The grid is square.
  WeftKrylov(const CgProblem& problem, int grids, example::Restriction restriction)
      : WeftKrylov(problem, Method::multigrid_cg) {
    cycle_ = example::geometric_multigrid(A_, static_cast<int>(std::sqrt(A_.rows())), grids, restriction);
  }

  void reset() {
    x_ = 0.0;
    Backend{}.wait();
  }

  std::int64_t solve(int iterations) {
    const weft::SolveResult result =
        method_ == Method::gmres ? weft::gmres(A_, b_, x_, {.rtol = 0, .max_iterations = iterations, .restart = 30})
        : method_ == Method::bicgstab ? weft::bicgstab(A_, b_, x_, {.rtol = 0, .max_iterations = iterations})
                                      : weft::cg(A_, b_, x_, {.rtol = 0, .max_iterations = iterations}, *cycle_);
    Backend{}.wait();
    return result.iterations;
  }

  std::vector<double> solution() const { return weft::to_host(x_); }

 private:
  Method method_;
  Matrix A_;
  weft::Vector<double, Backend> b_, x_;
  std::optional<weft::Multigrid<Matrix>> cycle_;
};

}  // namespace bench
