#pragma once

#include <atomic>
#include <cstdio>
#include <initializer_list>
#include <string>
#include <string_view>

#include "weft/core/error.hpp"

namespace weft {

using LogHandler = void (*)(std::string_view message);

namespace detail {

inline void log_to_stderr(std::string_view message) {
  std::fprintf(stderr, "weft: %.*s\n", static_cast<int>(message.size()), message.data());
}

inline std::atomic<LogHandler> log_handler{log_to_stderr};

WEFT_COLD inline void log_note(std::initializer_list<Piece> pieces) {
  if (const LogHandler handler = log_handler.load()) handler(join(pieces));
}

}  // namespace detail

/// Chooses who hears that weft took a slower path: standard error at first, nobody if null. Returns the last handler.
inline LogHandler set_log_handler(LogHandler handler) { return detail::log_handler.exchange(handler); }

}  // namespace weft
