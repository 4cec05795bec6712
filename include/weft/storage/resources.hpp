#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <ostream>

#include "weft/storage/bytes.hpp"

namespace weft {

/// What a run may use, on top of what the program holds when it starts. Unset fields are detected.
struct Resources {
  std::optional<Bytes> gpu_memory{};    ///< of each GPU
  std::optional<Bytes> host_memory{};   ///< of this process
  std::filesystem::path scratch_dir{};  ///< in which the run makes a directory of its own
  int devices = 0;                      ///< 0 is all visible GPUs, or 1 on a CPU
};

/// Where data waits until it is needed, fastest first. A CPU backend has no device tier.
enum class Tier : std::uint8_t { device, host, disk };

inline std::ostream& operator<<(std::ostream& out, Tier tier) {
  constexpr const char* names[] = {"device", "host", "disk"};
  return out << names[static_cast<int>(tier)];
}

}  // namespace weft
