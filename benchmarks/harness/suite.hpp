#pragma once

#include <exception>
#include <memory>
#include <string>

#include <benchmark/benchmark.h>

#include "problems/case.hpp"

namespace bench {

/// Registers trials with Google Benchmark as "<case>/<contestant>". One problem and one trial are alive at a time:
/// repetitions share the trial, and the contestants of a case share its problem.
class Suite {
 public:
  /// `Trial(problem)` sets up and warms up; `trial.measure(counters)` takes one sample and returns its seconds.
  template <class Trial, class Problem>
  void add(const Case<Problem>& row, const std::string& contestant) {
    const std::string name = row.name + "/" + contestant;
    const auto sample = [this, row, name](benchmark::State& state) {
      try {
        Trial& trial =
            trial_.get<Trial>(name, [&] { return Trial(problem_.get<Problem>(row.name, row.make_problem)); });
        while (state.KeepRunning()) state.SetIterationTime(trial.measure(state.counters));
      } catch (const Skipped& skipped) {
        state.SkipWithError(("skipped: " + skipped.reason).c_str());
      } catch (const std::exception& error) {
        failed_ = true;
        state.SkipWithError(error.what());
      }
    };
    // A fixed count also keeps MPI ranks in step.
    benchmark::RegisterBenchmark(name.c_str(), sample)->Iterations(1)->UseManualTime()->Unit(benchmark::kMicrosecond);
  }

  /// Runs what the command line selects and returns the exit code.
  int run(int argc, char** argv) {
    benchmark::Initialize(&argc, argv);
    if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
    benchmark::RunSpecifiedBenchmarks();
    benchmark::Shutdown();
    return failed_ ? 1 : 0;
  }

 private:
  /// Holds the object that was last asked for, and frees it before making the next.
  class Slot {
   public:
    template <class T, class Make>
    T& get(const std::string& name, const Make& make) {
      if (!object_ || name != name_) {
        object_.reset();
        object_.reset(new T(make()));
        name_ = name;
      }
      return *static_cast<T*>(object_.get());
    }

   private:
    std::string name_;
    std::shared_ptr<void> object_;
  };

  Slot problem_;
  Slot trial_;  // refers to the problem, so it is destroyed first
  bool failed_ = false;
};

}  // namespace bench
