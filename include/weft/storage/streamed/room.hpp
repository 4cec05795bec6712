#pragma once

#include <algorithm>
#include <cstdint>
#include <string_view>

#include "weft/backend/serial/serial.hpp"
#include "weft/storage/budgets.hpp"
#include "weft/storage/report.hpp"
#include "weft/storage/stopwatch.hpp"
#include "weft/storage/storage.hpp"

/// What the streamed products share.
namespace weft::detail::streamed {

/// The budgets, as a plan sees them.
struct Room {
  bool is_device = false;
  std::int64_t compute = 0;  ///< where the backend computes: on the device, or else on the host
  std::int64_t staging = 0;  ///< of the host, for transfers to and from a device
  std::int64_t host = 0;     ///< the rest of it, if there is a device
  std::int64_t disk = 0;

  /// Refuses a `subject` that needs more than there is where the backend computes.
  void require(std::int64_t bytes, std::string_view subject) const {
    if (bytes > compute) refuse(subject, bytes, is_device ? "GPU memory" : "host memory", compute);
  }

  [[noreturn]] static void refuse(std::string_view subject, std::int64_t bytes, const char* kind, std::int64_t budget) {
    fail<OutOfMemory>({subject, " needs at least ", bytes, " bytes (", size_text(bytes), ") of ", kind,
                       ", but the budget is ", budget, " (", size_text(budget), ")"});
  }
};

template <Backend B>
Room room_in(const Budgets& budgets) {
  if constexpr (Engine<B>::is_device) {
    constexpr std::int64_t least = Storage<B>::least_staging, best = Storage<B>::best_staging;
    if (budgets.host < least) Room::refuse("streaming to a GPU", least, "host memory", budgets.host);
    const std::int64_t staging = std::clamp(budgets.host / 4, least, best);
    return {true, budgets.device, staging, budgets.host - staging, budgets.disk};
  } else {
    return {false, budgets.host, 0, 0, budgets.disk};
  }
}

/// A block that a pool has kept may be larger than the one that a plan has counted on.
template <Backend B>
const B& with_empty_caches(const B& backend) {
  backend.release_cache();
  Serial{}.release_cache();
  return backend;
}

inline void tell(const ProgressCallback& progress, std::string_view pass, std::int64_t done, std::int64_t total) {
  if (progress) progress({pass, done, total});
}

}  // namespace weft::detail::streamed
