#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <thread>

#include "weft/backend/copy_queues.hpp"
#include "weft/backend/devices.hpp"
#include "weft/backend/engine.hpp"
#include "weft/backend/host/memory.hpp"
#include "weft/storage/carrier.hpp"
#include "weft/storage/host_limits.hpp"
#include "weft/storage/resources.hpp"
#include "weft/storage/scratch.hpp"

namespace weft::detail {

/// `Resources` with nothing left unset.
struct Budgets {
  std::int64_t device = 0;          ///< of one GPU; 0 on a CPU
  std::int64_t host = 0, disk = 0;  ///< of this process
  std::filesystem::path scratch_dir{};
  int devices = 1;
};

/// A BLAS may take all cores whatever the backend, and there is a carrier for each direction.
template <Backend B>
std::int64_t mapped_by_one_device_of() {
  int computing = static_cast<int>(std::thread::hardware_concurrency());
  if constexpr (requires { Devices<B>::threads(); }) computing = std::max(computing, Devices<B>::threads());
  constexpr bool is_device = Engine<B>::is_device;
  return storage::mapped_by_one_device(computing, 2 * storage::Carrier::threads_at_most(is_device), !is_device);
}

/// The blocks that the pools keep for reuse count as free.
template <Backend B>
WEFT_COLD Budgets budgets_for(const Resources& resources, [[maybe_unused]] const B& backend) {
  if (resources.devices < 0) fail({"the number of devices is ", resources.devices, "; 0 means all"});
  const auto cached = [](Pool& pool) { return static_cast<std::int64_t>(pool.cached_bytes()); };
  Budgets budgets;
  budgets.scratch_dir = storage::scratch_parent(resources.scratch_dir);
  budgets.disk = storage::free_disk_space(budgets.scratch_dir) / 20 * 19;
  if constexpr (Engine<B>::is_device) {
    budgets.devices = Devices<B>::visible();
    if (resources.gpu_memory) {
      budgets.device = resources.gpu_memory->count();
    } else {
      const DeviceMemory memory = DeviceQueues<B>::memory(backend);
      const std::int64_t margin = std::max(memory.total / 10, std::int64_t{1} << 30);
      budgets.device = std::max<std::int64_t>(memory.free + cached(DeviceQueues<B>::pool(backend)) - margin, 0);
    }
  }
  if (resources.devices > 0) budgets.devices = resources.devices;
  const std::int64_t mapped = budgets.devices * mapped_by_one_device_of<B>();
  budgets.host = resources.host_memory ? resources.host_memory->count()
                                       : (storage::available_host_memory(mapped) + cached(host::pool())) / 10 * 9;
  return budgets;
}

}  // namespace weft::detail
