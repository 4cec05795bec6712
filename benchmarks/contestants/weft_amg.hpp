#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include <benchmark/benchmark.h>
#include <weft/weft.hpp>

#include "contestants/weft_view.hpp"
#include "harness/amg_trial.hpp"

namespace bench {

/// The public `cg` with an `Amg` of default options, in double throughout.
template <class Backend, class Distribution = weft::Local>
class WeftAmg {
  using Matrix = weft::Csr<double, Backend, Distribution>;

 public:
  explicit WeftAmg(const CgProblem& problem) : A_(weft_view(problem.matrix)), b_(problem.rhs.span()), x_(A_.domain()) {}

  void forget() {
    amg_.reset();
    A_.use_layout(weft::Layout::rows);
    A_.use_layout(weft::Layout::automatic);
    x_ = 0.0;
    Backend{}.wait();
  }

  void set_up() {
    amg_.emplace(A_);
    Backend{}.wait();
  }

  std::int64_t solve() {
    const weft::Multigrid<Matrix>& cycle = *amg_;  // the type that the multigrid example's solver is compiled for
    const auto result = weft::cg(A_, b_, x_, {.rtol = amg_rtol, .max_iterations = most_amg_iterations}, cycle);
    Backend{}.wait();
    return result.iterations;
  }

  std::vector<double> solution() const { return weft::to_host(x_); }

  void describe(benchmark::UserCounters& counters) const {
    counters["levels"] = amg_->levels();
    counters["complexity"] = amg_->complexity();
  }

 private:
  Matrix A_;
  weft::Vector<double, Backend, Distribution> b_, x_;
  std::optional<weft::Amg<Matrix>> amg_;
};

}  // namespace bench
