#pragma once

#include "weft/backend/host/engine.hpp"

namespace weft {

/// One CPU core: the calling thread.
struct Serial {
  /// Returns when all work has finished, which on a CPU is at once.
  void wait() const {}
  /// Gives the memory that weft keeps for reuse back to the system.
  void release_cache() const { detail::host::pool().trim(); }

  friend bool operator==(Serial, Serial) = default;
};

namespace detail {

using DefaultBackend = Serial;

struct CallingThread {
  static constexpr int most = 1;
  static int count() { return 1; }
  static void run(int parts, FunctionRef<int> task) {
    for (int part = 0; part < parts; ++part) task(part);
  }
};

template <>
struct Engine<Serial> : host::SharedMemoryEngine<Serial, CallingThread> {};

}  // namespace detail
}  // namespace weft
