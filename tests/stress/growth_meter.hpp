#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <ctime>
#include <functional>
#include <string>

#include "heap.hpp"
#include "pools.hpp"

/// Measures how the cost of a job grows with its size.
namespace test::growth {

/// Is given the job to measure, once its operands have been made.
using Meter = std::function<void(const std::function<void()>& job)>;

struct Case {
  std::string name;
  /// The larger size has ten times the data.
  std::int64_t usual, large;
  /// Makes operands of a size.
  std::function<void(std::int64_t size, const Meter&)> run;
  double arithmetic = 10;  ///< how many times more the larger job has
};

struct Cost {
  double seconds = 1e300, bytes = 0;
};

/// CPU time, which other programs disturb less, unless the work is on a device.
inline double now() {
  B{}.wait();
  if (!on_device) return static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// The least time of a few runs, and the most memory beyond the operands.
inline Cost cost_of(const Case& job, std::int64_t size) {
  Cost cost;
  job.run(size, [&](const std::function<void()>& work) {
    {
      const weft::detail::Pool::Watch pool(weft::detail::Engine<B>::pool(), std::size_t{1} << 60);
      const std::int64_t before = heap::bytes();
      heap::take_peak();
      work();
      cost.bytes = static_cast<double>(pool.live_peak()) + static_cast<double>(heap::take_peak() - before);
    }
    for (int run = 0; run < 3; ++run) {
      const double start = now();
      work();
      cost.seconds = std::min(cost.seconds, now() - start);
    }
  });
  B{}.release_cache();
  return cost;
}

inline void print_heading() {
  std::printf("%-34s %9s %9s %6s %6s %9s %9s %6s\n", "", "ms", "ms at 10x", "ratio", "job", "MB", "MB at 10x", "ratio");
}

inline void report(const Case& job) {
  const Cost usual = cost_of(job, job.usual), large = cost_of(job, job.large);
  std::printf("%-34s %9.2f %9.2f %6.1f %6.1f %9.2f %9.2f %6.1f\n", job.name.c_str(), 1e3 * usual.seconds,
              1e3 * large.seconds, large.seconds / usual.seconds, job.arithmetic, usual.bytes / 1e6, large.bytes / 1e6,
              std::max(large.bytes, 1.0) / std::max(usual.bytes, 1.0));
  std::fflush(stdout);
}

}  // namespace test::growth
