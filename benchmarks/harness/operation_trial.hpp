#pragma once

#include <algorithm>
#include <string>

#include <benchmark/benchmark.h>

#include "harness/stopwatch.hpp"
#include "harness/suite.hpp"
#include "problems/sparse_cases.hpp"

namespace bench {

/// Times one sparse operation in steady state. A `Contestant` is made from the matrix and has
///   launch()          starts the operation;
///   wait()            returns when it is done;
///   describe(c)       adds the `Fingerprint` of the result, or checks it, and any counters of its own;
///   restore_input()   only if the operation destroys its input; this waits, and is not timed.
template <class Contestant>
class OperationTrial {
 public:
  explicit OperationTrial(const HostCsr& matrix) : contestant_(matrix) {
    double seconds = 0;
    for (int run = 0; run < warm_up_runs; ++run) {
      seconds = seconds_per_launch(1);
      if (run > 0 && seconds > slow_seconds) break;
    }
    if constexpr (!destroys_input) batch_ = static_cast<int>(std::clamp(sample_seconds / seconds, 1.0, 1000.0));
    facts_["entries"] = matrix.nnz();
    contestant_.describe(facts_);
  }

  double measure(benchmark::UserCounters& counters) {
    counters = facts_;
    return seconds_per_launch(batch_);
  }

 private:
  static constexpr bool destroys_input = requires(Contestant& contestant) { contestant.restore_input(); };
  static constexpr int warm_up_runs = 4;          // weft inspects a matrix in its third product
  static constexpr double slow_seconds = 0.5;     // what takes this long needs no more warming
  static constexpr double sample_seconds = 0.01;  // hides the latency of the first launch and of the wait

  double seconds_per_launch(int launches) {
    if constexpr (destroys_input) contestant_.restore_input();
    const double seconds = seconds_of([&] {
      for (int i = 0; i < launches; ++i) contestant_.launch();
      contestant_.wait();
    });
    return seconds / launches;
  }

  Contestant contestant_;
  int batch_ = 1;
  benchmark::UserCounters facts_;
};

/// Adds the contestants of one operation on one matrix.
struct OperationRow {
  template <class Contestant>
  void add(const std::string& name) const {
    suite.add<OperationTrial<Contestant>>(matrix, entry_name(operation, name));
  }

  Suite& suite;
  const Case<HostCsr>& matrix;
  Operation operation;
};

}  // namespace bench
