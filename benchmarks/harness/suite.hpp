#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <string>
#include <utility>

#include <benchmark/benchmark.h>

#include "problems/case.hpp"

namespace bench {

/// Registers trials with Google Benchmark as "<case>/<contestant>". One problem and one trial are alive at a time:
/// repetitions share the trial, and the contestants of a case share its problem.
class Suite {
 public:
  /// `tidy_up` runs before each trial is made, when the last one is gone.
  explicit Suite(std::function<void()> tidy_up = [] {}) : tidy_up_(std::move(tidy_up)) {}

  /// `Trial(problem, arguments...)` sets up and warms up; `trial.measure(counters)` takes one sample and returns its
  /// seconds.
  template <class Trial, class Problem, class... Arguments>
  void add(const Case<Problem>& row, const std::string& contestant, const Arguments&... arguments) {
    const std::string name = row.name + "/" + contestant;
    const auto sample = [this, row, name, arguments...](benchmark::State& state) {
      try {
        Trial& trial = trial_.get<Trial>(name, [&] {
          tidy_up_();
          return Trial(problem_.get<Problem>(row.name, row.make_problem), arguments...);
        });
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
      if (name != name_) {
        object_.reset();
        name_ = name;
        failure_ = nullptr;
        try {
          object_.reset(new T(make()));
        } catch (...) {
          failure_ = std::current_exception();
        }
      }
      if (failure_) std::rethrow_exception(failure_);
      return *static_cast<T*>(object_.get());
    }

   private:
    std::string name_;
    std::shared_ptr<void> object_;
    std::exception_ptr failure_;  // kept, so that each repetition does not pay to fail again
  };

  std::function<void()> tidy_up_;
  Slot problem_;
  Slot trial_;  // refers to the problem, so it is destroyed first
  bool failed_ = false;
};

}  // namespace bench
