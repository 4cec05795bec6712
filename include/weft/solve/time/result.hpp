#pragma once

#include <cstdint>
#include <cstdio>
#include <ostream>

#include "weft/core/error.hpp"

namespace weft {

/// Why an integration stopped.
enum class TimeStatus : std::uint8_t {
  finished,        ///< the end was reached
  event,           ///< a terminal event occurred
  step_limit,      ///< `max_steps` did not suffice
  step_too_small,  ///< the tolerance needs a step that no longer advances the time
  not_finite,      ///< a NaN or an infinity appeared, and smaller steps did not avoid it
};

inline std::ostream& operator<<(std::ostream& out, TimeStatus status) {
  constexpr const char* names[] = {"finished", "event", "step_limit", "step_too_small", "not_finite"};
  return out << names[static_cast<int>(status)];
}

struct [[nodiscard("an integration can fail; look at succeeded()")]] TimeResult {
  TimeStatus status = TimeStatus::finished;
  double t = 0;  ///< the time of the y that is returned
  std::int64_t steps = 0, rejected_steps = 0;
  std::int64_t evaluations = 0;  ///< of the derivative or the operator

  bool succeeded() const { return status == TimeStatus::finished || status == TimeStatus::event; }

  friend std::ostream& operator<<(std::ostream& out, const TimeResult& result) {
    char time[32];
    std::snprintf(time, sizeof time, "%.9g", result.t);
    return out << result.status
               << detail::join({" at t = ", time, " after ", result.steps,
                                result.steps == 1 ? " step and " : " steps and ", result.evaluations,
                                result.evaluations == 1 ? " evaluation" : " evaluations"});
  }
};

}  // namespace weft
