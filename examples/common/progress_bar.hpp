// A line that shows how far a run has come: `ProgressBar bar; options.progress = std::ref(bar);`
#pragma once

#include <unistd.h>

#include <iostream>
#include <string>
#include <utility>
#include <weft/out_of_core.hpp>

namespace example {

/// Draws only on a terminal, and leaves nothing behind when a pass ends.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { show(""); }

  void operator()(const weft::RunProgress& progress) {
    if (progress.done >= progress.total) return show("");
    constexpr int width = 40;
    const auto percent = static_cast<int>(100 * progress.done / progress.total), filled = percent * width / 100;
    show(std::string(progress.pass) + " [" + std::string(filled, '#') + std::string(width - filled, '.') + "] " +
         std::to_string(percent) + '%');
  }

 private:
  void show(std::string line) {
    if (!is_terminal_ || line == shown_) return;
    shown_ = std::move(line);
    std::cout << "\r\033[K" << shown_ << std::flush;
  }

  bool is_terminal_ = isatty(STDOUT_FILENO) != 0;
  std::string shown_;
};

}  // namespace example
