#pragma once

#include <cstdint>
#include <cstdio>
#include <functional>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "weft/storage/bytes.hpp"

namespace weft {
namespace detail {

/// The last line of a plan or a report.
template <class Peaks>
std::ostream& print_peaks(std::ostream& out, const Peaks& of) {
  return out << "peaks: device " << size_text(of.device_peak) << ", host " << size_text(of.host_peak) << ", disk "
             << size_text(of.disk_peak);
}

}  // namespace detail

/// How far a run has come: `done` of the `total` steps of a pass. The name lives only as long as the callback runs.
struct RunProgress {
  std::string_view pass;
  std::int64_t done = 0, total = 0;
};

using ProgressCallback = std::function<void(const RunProgress&)>;

/// What a run took.
struct RunReport {
  struct Pass {
    std::string name;
    double seconds = 0;
  };

  std::vector<Pass> passes{};
  double stalled = 0;                                          ///< seconds in which the backend waited for data
  std::int64_t device_peak = 0, host_peak = 0, disk_peak = 0;  ///< bytes, above what was held at the start

  /// Of all passes.
  double seconds() const {
    double sum = 0;
    for (const Pass& pass : passes) sum += pass.seconds;
    return sum;
  }

  friend std::ostream& operator<<(std::ostream& out, const RunReport& report) {
    const auto time = [](double seconds) {
      char text[32];
      std::snprintf(text, sizeof text, "%.3f s", seconds);
      return std::string(text);
    };
    for (const Pass& pass : report.passes) out << pass.name << ": " << time(pass.seconds) << '\n';
    out << "stalled: " << time(report.stalled) << " of " << time(report.seconds()) << '\n';
    return detail::print_peaks(out, report);
  }
};

}  // namespace weft
