#pragma once

#include <stdexcept>

#include <benchmark/benchmark.h>

#include "harness/stopwatch.hpp"
#include "problems/triad_problem.hpp"

namespace bench {

/// Times one a = b + q * c. A `Triad` is made from the problem and has launch(), wait() and result(), a on the host.
template <class Triad>
class TriadTrial {
 public:
  explicit TriadTrial(const TriadProblem& problem) : triad_(problem) {
    run_batch();
    if (!problem.is_answer(triad_.result())) throw std::runtime_error("wrong answer");
  }

  double measure(benchmark::UserCounters& counters) {
    counters["bytes_moved"] = TriadProblem::bytes_moved;
    return seconds_of([&] { run_batch(); }) / batch;
  }

 private:
  static constexpr int batch = 20;  // hides the latency of the first launch and of the wait

  void run_batch() {
    for (int i = 0; i < batch; ++i) triad_.launch();
    triad_.wait();
  }

  Triad triad_;
};

}  // namespace bench
