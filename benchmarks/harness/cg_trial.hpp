#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

#include <benchmark/benchmark.h>

#include "harness/stopwatch.hpp"
#include "problems/cg_problem.hpp"

namespace bench {

/// From x = 0, for exactly that many iterations.
template <class Solver>
double seconds_to_solve(Solver& solver, int iterations) {
  solver.reset();
  std::int64_t done = 0;
  const double seconds = seconds_of([&] { done = solver.solve(iterations); });
  if (done != iterations) {
    throw std::runtime_error("stopped after " + std::to_string(done) + " of " + std::to_string(iterations) +
                             " iterations");
  }
  return seconds;
}

/// Times one iteration of a Krylov method as (long solve - short solve) / extra iterations, which takes every
/// contestant's fixed cost out in the same way. A `Solver` is made from the problem and any arguments, and has
///   reset()      sets x to zero and waits;
///   solve(n)     iterates with tolerance zero and limit n, waits, and returns the number of iterations done;
///   solution()   x, on the host;
///   describe(c)  optionally, adds counters of its own.
template <class Solver>
class CgTrial {
 public:
  template <class... Arguments>
  explicit CgTrial(const CgProblem& problem, const Arguments&... arguments)
      : problem_(problem), solver_(problem, arguments...) {
    // The second solve finds layouts built and pools warm, as the timed ones will, so its answer is the one to check.
    seconds_to_solve(solver_, problem.lengths.short_solve);
    seconds_to_solve(solver_, problem.lengths.long_solve);
    if (problem.lengths.comparable == Comparable::short_solve) seconds_to_solve(solver_, problem.lengths.short_solve);
    facts_["residual"] = problem.relative_residual(solver_.solution());
    facts_["solve_iterations"] = problem.lengths.long_solve;
    if constexpr (requires(Solver& solver, benchmark::UserCounters& facts) { solver.describe(facts); }) {
      solver_.describe(facts_);
    }
  }

  double measure(benchmark::UserCounters& counters) {
    const SolveLengths lengths = problem_.lengths;
    const double short_seconds = seconds_to_solve(solver_, lengths.short_solve);
    const double long_seconds = seconds_to_solve(solver_, lengths.long_solve);
    counters = facts_;
    counters["solve_seconds"] = long_seconds;
    return (long_seconds - short_seconds) / (lengths.long_solve - lengths.short_solve);
  }

 private:
  const CgProblem& problem_;
  Solver solver_;
  benchmark::UserCounters facts_;
};

}  // namespace bench
