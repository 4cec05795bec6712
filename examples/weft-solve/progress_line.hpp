#pragma once

#include <unistd.h>

#include <chrono>
#include <cstdint>
#include <cstdio>

namespace weft_solve {

/// Shows a running solve on one line of the terminal, and erases it afterwards.
class ProgressLine {
 public:
  ProgressLine() = default;
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() {
    if (visible_) std::fputs("\r\033[K", stderr);
  }

  /// Only on a terminal, so that logs stay clean.
  void show(std::int64_t iteration, double residual) {
    if (!is_terminal_ || Clock::now() < next_update_) return;
    next_update_ = Clock::now() + std::chrono::milliseconds(100);
    visible_ = true;
    std::fprintf(stderr, "\riteration %lld, residual %.2e\033[K", static_cast<long long>(iteration), residual);
  }

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point next_update_;
  bool is_terminal_ = isatty(STDERR_FILENO) != 0;
  bool visible_ = false;
};

}  // namespace weft_solve
