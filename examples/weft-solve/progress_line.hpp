#pragma once

#include <unistd.h>

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <functional>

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

  /// Empty unless standard error is a terminal, so that logs stay clean.
  std::function<void(std::int64_t, double)> monitor() {
    if (!isatty(STDERR_FILENO)) return {};
    return [this](std::int64_t iteration, double residual) { show(iteration, residual); };
  }

 private:
  using Clock = std::chrono::steady_clock;

  void show(std::int64_t iteration, double residual) {
    if (Clock::now() < next_update_) return;
    next_update_ = Clock::now() + std::chrono::milliseconds(100);
    visible_ = true;
    std::fprintf(stderr, "\riteration %lld, residual %.2e\033[K", static_cast<long long>(iteration), residual);
  }

  Clock::time_point next_update_;
  bool visible_ = false;
};

}  // namespace weft_solve
