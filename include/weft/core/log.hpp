#pragma once

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <initializer_list>
#include <new>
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

/// A lack of memory is a usual reason for a note, so it must not keep the caller from its slower path.
WEFT_COLD inline void log_note(std::initializer_list<Piece> pieces) {
  const LogHandler handler = log_handler.load();
  if (handler == nullptr) return;
  std::string message;
  try {
    message = join(pieces);
  } catch (const std::bad_alloc&) {
    return handler("there is no host memory for the text of a note, which may have told of a slower path");
  }
  handler(message);
}

inline std::atomic<bool>& logs_exchanges() {
  static std::atomic<bool> is_on{[] {
    const char* const value = std::getenv("WEFT_LOG_EXCHANGES");
    return value != nullptr && *value != '\0' && *value != '0';
  }()};
  return is_on;
}

}  // namespace detail

/// Chooses who hears that weft took a slower path: standard error at first, nobody if null. Returns the last handler.
inline LogHandler set_log_handler(LogHandler handler) { return detail::log_handler.exchange(handler); }

/// Whether the handler also hears of each exchange between ranks: at first, only if `WEFT_LOG_EXCHANGES=1`.
inline void log_exchanges(bool is_on) { detail::logs_exchanges() = is_on; }

}  // namespace weft
