#pragma once

// How much more memory this process may take, as Linux tells it.

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <limits>
#include <optional>
#include <sstream>
#include <string>
#include <string_view>

#include "weft/core/config.hpp"

namespace weft::detail::storage {

inline constexpr std::int64_t unlimited = std::numeric_limits<std::int64_t>::max();

/// The number after `key` at the start of a line, or without a key the first of the file. Nothing for "max".
inline std::optional<std::int64_t> number_in(const std::string& path, std::string_view key = {}) {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    std::istringstream words(line);
    if (std::string word; !key.empty() && (!(words >> word) || word != key)) continue;
    if (std::int64_t number = 0; words >> number) return number;
    break;
  }
  return std::nullopt;
}

/// What the limits of one control group leave. Its page cache counts as free, since the kernel reclaims that first.
inline std::int64_t room_in_group(const std::string& folder, bool is_v1) {
  const auto number = [&](const char* file, const char* key = "") { return number_in(folder + file, key); };
  const std::int64_t limit =
      is_v1 ? std::min(number("/memory.limit_in_bytes").value_or(unlimited),
                       number("/memory.stat", "hierarchical_memory_limit").value_or(unlimited))
            : std::min(number("/memory.max").value_or(unlimited), number("/memory.high").value_or(unlimited));
  if (limit == unlimited) return unlimited;
  const std::int64_t used = number(is_v1 ? "/memory.usage_in_bytes" : "/memory.current").value_or(0) -
                            number("/memory.stat", is_v1 ? "total_inactive_file" : "inactive_file").value_or(0) -
                            number("/memory.stat", is_v1 ? "total_active_file" : "active_file").value_or(0);
  return limit - std::clamp<std::int64_t>(used, 0, std::max<std::int64_t>(limit, 0));
}

inline bool lists_memory(const std::string& commas) { return ("," + commas + ",").find(",memory,") != commas.npos; }

/// The path of this process within a hierarchy of control groups.
inline std::optional<std::string> own_group(const std::string& root, bool is_v1) {
  std::ifstream file(root + "/proc/self/cgroup");
  for (std::string id, controllers, path;
       std::getline(file, id, ':') && std::getline(file, controllers, ':') && std::getline(file, path);) {
    if (is_v1 ? lists_memory(controllers) : controllers.empty()) return path;
  }
  return std::nullopt;
}

/// The least room in this process's control groups and all their parents that are mounted.
inline std::int64_t room_in_groups(const std::string& root) {
  std::int64_t room = unlimited;
  std::ifstream mounts(root + "/proc/self/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    std::istringstream words(line);
    std::string word, top, mount_point, type, options;
    words >> word >> word >> word >> top >> mount_point;
    while (words >> word && word != "-") continue;
    words >> type >> word >> options;
    const bool is_v1 = type == "cgroup" && lists_memory(options);
    if (!is_v1 && type != "cgroup2") continue;
    const std::optional<std::string> group = own_group(root, is_v1);
    if (!group) continue;
    // A container mounts only its own part of the hierarchy, which begins at `top`.
    if (top == "/") top.clear();
    std::string below = (*group + "/").starts_with(top + "/") ? group->substr(top.size()) : "";
    for (;; below.erase(below.rfind('/'))) {
      room = std::min(room, room_in_group(root + mount_point + below, is_v1));
      if (below.empty()) break;
    }
  }
  return room;
}

/// The bytes that a value of `OMP_STACKSIZE` asks for: a number and B, K, M or G, of which K is implied. 0 if
/// malformed.
inline std::int64_t openmp_stack_bytes(const char* setting) {
  std::istringstream words(setting != nullptr ? setting : "");
  std::int64_t number = 0;
  char unit = 'K';
  if (!(words >> number) || number < 0) return 0;
  words >> unit;
  const std::size_t place = std::string_view("BbKkMmGg").find(unit);
  if (place == std::string_view::npos) return 0;
  constexpr std::int64_t most_bytes = std::int64_t{1} << 40;  // so that the sum over all threads cannot overflow
  const std::size_t shift = place / 2 * 10;
  return std::min(number, most_bytes >> shift) << shift;
}

/// What a device of a run maps but hardly touches: the stacks of the threads that compute and copy and, on a CPU, the
/// buffer of OpenBLAS, which waits for ever if it cannot have it.
inline std::int64_t mapped_by_one_device(int computing_threads, int copying_threads, bool is_cpu) {
  rlimit limit{};
  const bool is_known = getrlimit(RLIMIT_STACK, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
  const std::int64_t stack = is_known ? static_cast<std::int64_t>(limit.rlim_cur) : 8 << 20;
  // Those that compute may be OpenMP's, or a BLAS's own.
  const std::int64_t computing_stack = std::max(stack, openmp_stack_bytes(std::getenv("OMP_STACKSIZE")));
  return computing_threads * computing_stack + copying_threads * stack + (is_cpu ? 129 << 20 : 0);
}

/// The least that the machine, the control groups and the limits of the process leave. Only the last count the bytes
/// that are yet to be `mapped`. Tests pass another `root`.
WEFT_COLD inline std::int64_t available_host_memory(std::int64_t mapped, const std::string& root = "") {
  const std::optional<std::int64_t> kibibytes = number_in(root + "/proc/meminfo", "MemAvailable:");
  std::int64_t room = kibibytes ? *kibibytes * 1024 : std::int64_t{sysconf(_SC_AVPHYS_PAGES)} * sysconf(_SC_PAGESIZE);
  room = std::min(room, room_in_groups(root));
  const auto respect = [&](auto resource, const char* usage) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur >= static_cast<rlim_t>(unlimited)) return;
    const std::int64_t used = number_in(root + "/proc/self/status", usage).value_or(0) * 1024;
    room = std::min(room, static_cast<std::int64_t>(limit.rlim_cur) - used - mapped);
  };
  respect(RLIMIT_AS, "VmSize:");
  respect(RLIMIT_DATA, "VmData:");
  return std::max<std::int64_t>(room, 0);
}

}  // namespace weft::detail::storage
