#pragma once

#include <stdexcept>

#include <benchmark/benchmark.h>
#include <weft/weft.hpp>

#include "../examples/rydberg/model.hpp"
#include "harness/stopwatch.hpp"

namespace bench {

/// Times one step of DOP853 on the model of the Rydberg example, as (long run - short run) / extra steps.
template <class Backend>
class WeftRydberg {
  using Model = example::Rydberg<Backend>;
  static constexpr double start = 4, step = 0.02;
  static constexpr int short_run = 2, long_run = 12;

 public:
  explicit WeftRydberg(const example::RydbergStates& states) : model_(states) { seconds_for(long_run); }

  double measure(benchmark::UserCounters& counters) {
    const double short_seconds = seconds_for(short_run), long_seconds = seconds_for(long_run);
    counters["observable"] = dot(model_.sizes, real(multiply(conj(y_), y_))).value();
    return (long_seconds - short_seconds) / (long_run - short_run);
  }

 private:
  double seconds_for(int steps) {
    y_ = model_.start();
    Backend{}.wait();
    return seconds_of([&] {
      const weft::IvpOptions options{.method = weft::RungeKutta::dop853, .equal_steps = steps};
      if (!weft::solve_ivp(model_, start, start + steps * step, y_, options).succeeded()) {
        throw std::runtime_error("the integration failed");
      }
      Backend{}.wait();
    });
  }

  Model model_;
  typename Model::State y_;
};

}  // namespace bench
