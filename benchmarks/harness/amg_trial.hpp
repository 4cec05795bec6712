#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

#include <benchmark/benchmark.h>

#include "harness/stopwatch.hpp"
#include "problems/cg_problem.hpp"

namespace bench {

inline constexpr double amg_rtol = 1e-8;
inline constexpr int most_amg_iterations = 200;

enum class Start : std::uint8_t { cold, warm };

/// Times the set-up of a multigrid hierarchy and CG with it. A `Solver` is made from the problem and any arguments, and
/// has these members, which all wait:
///   forget()     drops the hierarchy and all that is cached about the matrix, and sets x to zero;
///   set_up()     builds the hierarchy;
///   solve()      iterates to `amg_rtol`, and returns the number of iterations;
///   solution()   x, on the host;
///   describe(c)  optionally, adds counters of its own.
template <class Solver>
class AmgTrial {
 public:
  template <class... Arguments>
  AmgTrial(const CgProblem& problem, Start start, const Arguments&... arguments)
      : problem_(problem), solver_(problem, arguments...) {
    benchmark::UserCounters unused;
    if (start == Start::warm) measure(unused);
  }

  double measure(benchmark::UserCounters& counters) {
    solver_.forget();
    std::int64_t iterations = 0;
    const double set_up_seconds = seconds_of([&] { solver_.set_up(); });
    const double solve_seconds = seconds_of([&] { iterations = solver_.solve(); });
    const double residual = problem_.relative_residual(solver_.solution());
    // A solver that trusts its recurrence may be above the tolerance by rounding.
    if (!(residual <= 1.01 * amg_rtol)) {
      throw std::runtime_error("not converged after " + std::to_string(iterations) + " iterations");
    }
    counters["set_up_seconds"] = set_up_seconds;
    counters["solve_seconds"] = solve_seconds;
    counters["solve_iterations"] = static_cast<double>(iterations);
    if constexpr (requires { solver_.describe(counters); }) solver_.describe(counters);
    return set_up_seconds + solve_seconds;
  }

 private:
  const CgProblem& problem_;
  Solver solver_;
};

}  // namespace bench
