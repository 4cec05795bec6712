#pragma once

#include <cstdint>
#include <cstdio>
#include <functional>
#include <ostream>

#include "weft/core/error.hpp"

namespace weft {

/// Why a solver stopped.
enum class Status : std::uint8_t {
  converged,        ///< the recomputed residual meets the tolerance
  iteration_limit,  ///< `max_iterations` did not suffice
  stagnated,        ///< restarting stopped reducing the residual
  breakdown,        ///< the method would divide by zero, and restarting did not help
  indefinite,       ///< the method found that an operator is not definite, as it has to be
  not_finite,       ///< a NaN or an infinity appeared
};

inline std::ostream& operator<<(std::ostream& out, Status status) {
  constexpr const char* names[] = {"converged", "iteration_limit", "stagnated",
                                   "breakdown", "indefinite",      "not_finite"};
  return out << names[static_cast<int>(status)];
}

struct [[nodiscard("a solve can fail; look at converged()")]] SolveResult {
  Status status = Status::iteration_limit;
  std::int64_t iterations = 0;
  double residual = 0;  ///< ‖b − Ax‖ / ‖b‖, recomputed from the x that is returned

  bool converged() const { return status == Status::converged; }

  friend std::ostream& operator<<(std::ostream& out, const SolveResult& result) {
    char residual[16];
    std::snprintf(residual, sizeof residual, "%.2e", result.residual);
    return out << result.status
               << detail::join({" after ", result.iterations, result.iterations == 1 ? " iteration" : " iterations",
                                ", residual ", residual});
  }
};

/// Hears of each iteration, counted from 1, and of the method's own estimate of ‖b − Ax‖ / ‖b‖ after it.
using Monitor = std::function<void(std::int64_t iteration, double residual)>;

}  // namespace weft
