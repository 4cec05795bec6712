#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include <benchmark/benchmark.h>
#include <weft/weft.hpp>

#include "contestants/weft_bytes.hpp"
#include "contestants/weft_passes.hpp"
#include "contestants/weft_view.hpp"
#include "harness/stopwatch.hpp"
#include "problems/cg_problem.hpp"

namespace bench {

/// The public `cg` on an ordinary `Csr` that chooses its own layout.
template <class Backend>
class WeftCg {
 public:
  explicit WeftCg(const CgProblem& problem)
      : host_(problem.matrix), A_(weft_view(host_)), b_(problem.rhs.span()), x_(A_.domain()) {
    for (double& seconds : inspection_seconds_) seconds = inspect_and_drop_layout();
    A_.use_layout(weft::Layout::automatic);
  }

  void reset() {
    x_ = 0.0;
    Backend{}.wait();
  }

  std::int64_t solve(int iterations) {
    const auto result = weft::cg(A_, b_, x_, {.rtol = 0, .max_iterations = iterations});
    Backend{}.wait();
    return result.iterations;
  }

  std::vector<double> solution() const { return weft::to_host(x_); }

  void describe(benchmark::UserCounters& counters) const {
    auto seconds = inspection_seconds_;
    std::sort(seconds.begin() + 1, seconds.end());
    counters["first_inspection_seconds"] = seconds.front();
    counters["inspection_seconds"] = seconds[seconds.size() / 2];  // the median of the later ones
    counters["bytes_moved"] = bytes_per_iteration(A_);
    describe_passes(A_, b_, counters);
    counters["memory_over_csr"] = static_cast<double>(A_.bytes()) / static_cast<double>(host_.bytes());
  }

 private:
  using Vector = weft::Vector<double, Backend>;

  double inspect_and_drop_layout() {
    Backend{}.wait();
    const double seconds = seconds_of([&] { A_.use_layout(weft::Layout::sliced); });
    A_.use_layout(weft::Layout::rows);
    return seconds;
  }

  const HostCsr& host_;
  weft::Csr<double, Backend> A_;
  Vector b_, x_;
  std::array<double, 4> inspection_seconds_{};
};

}  // namespace bench
