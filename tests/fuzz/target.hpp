#pragma once

// What the fuzz targets share. A target is one file that defines `fuzz::try_input`; scripts/fuzz builds and runs it.

#include <algorithm>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <string>
#include <string_view>

#include "weft/core/error.hpp"

namespace fuzz {

/// Anything that this throws is a finding.
void try_input(std::string_view input);

inline void require(bool holds, const char* property) {
  if (holds) return;
  std::fprintf(stderr, "This does not hold: %s\n", property);
  std::abort();
}

/// The message of the `weft::Error` that `work` throws, or nothing if it succeeds.
template <class Work>
std::string refusal_of(const Work& work) {
  try {
    work();
    return {};
  } catch (const weft::Error& error) {
    const std::string message = error.what();
    const auto is_harmless = [](char c) { return (c >= ' ' && c <= '~') || c == '\t' || c == '\r' || c == '\n'; };
    require(!message.empty() && message.size() < 4096, "a message is short, whatever the input");
    require(std::ranges::all_of(message, is_harmless), "a message is safe to print on a terminal");
    return message;
  }
}

/// Sends a signal after some CPU time. libFuzzer's own limits go by the wall clock, which a busy machine distorts.
class CpuAlarm {
 public:
  explicit CpuAlarm(int signal) {
    sigevent event{};
    event.sigev_notify = SIGEV_SIGNAL;
    event.sigev_signo = signal;
    require(timer_create(CLOCK_PROCESS_CPUTIME_ID, &event, &timer_) == 0, "there is a timer for CPU time");
  }

  void set(std::time_t seconds) const {
    const itimerspec once{{0, 0}, {seconds, 0}};
    timer_settime(timer_, 0, &once, nullptr);
  }

 private:
  timer_t timer_{};
};

}  // namespace fuzz

// NOLINTBEGIN(misc-definitions-in-headers): each program includes this once.
extern "C" int LLVMFuzzerInitialize(int*, char***) {
  // On this signal libFuzzer prints its totals and ends with success.
  if (const char* const seconds = std::getenv("WEFT_FUZZ_SECONDS")) fuzz::CpuAlarm(SIGUSR1).set(std::atol(seconds));
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t count) {
  static const fuzz::CpuAlarm too_slow(SIGABRT);
  too_slow.set(5);
  fuzz::try_input({reinterpret_cast<const char*>(bytes), count});
  too_slow.set(0);
  return 0;
}
// NOLINTEND(misc-definitions-in-headers)
