#pragma once

#include <cstdint>

namespace weft::detail {

/// What this thread has asked of the backends. Tests assert on it, so that fusion is a checked property.
struct Counters {
  std::int64_t passes = 0;
  std::int64_t allocations = 0;  ///< requests that a pool passed on to the system
  std::int64_t waits = 0;        ///< times the host needed a value from the backend, other than to stage a message
  std::int64_t inspections = 0;  ///< sparse layouts built
  std::int64_t collectives = 0;  ///< calls in which all ranks take part
  std::int64_t exchanges = 0;    ///< rounds of messages between pairs of ranks
  std::int64_t messages = 0;     ///< received in those rounds
  std::int64_t bytes_received = 0;
  std::int64_t sorts = 0;
};

inline thread_local Counters counters;

}  // namespace weft::detail
