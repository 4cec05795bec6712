#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "weft/storage/budgets.hpp"

namespace weft::detail {

/// While it lives, the pools of the backend's GPU and of the host, which holds pinned memory too, give cached blocks
/// back before their footprint passes what was live at the start plus the budget. It refuses no allocation. The pools
/// serve all threads, so ranks that share one need a budget for all of them.
template <Backend B>
class MemoryWatch {
 public:
  MemoryWatch([[maybe_unused]] const B& backend, const Budgets& budgets)
      : host_(host::pool(), static_cast<std::size_t>(budgets.host)) {
    if constexpr (Engine<B>::is_device) {
      device_.emplace(DeviceQueues<B>::pool(backend), static_cast<std::size_t>(budgets.device));
    }
  }

  /// Of live and cached blocks together, above the start.
  std::int64_t device_peak() const { return device_ ? static_cast<std::int64_t>(device_->peak()) : 0; }
  std::int64_t host_peak() const { return static_cast<std::int64_t>(host_.peak()); }

 private:
  Pool::Watch host_;
  std::optional<Pool::Watch> device_;
};

}  // namespace weft::detail
