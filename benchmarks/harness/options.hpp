#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>

namespace bench {

/// What follows `prefix` in the argument that begins with it. Removes the argument, which Google Benchmark would
/// refuse.
inline std::optional<std::string> take_option(int& argc, char** argv, std::string_view prefix) {
  for (int k = 1; k < argc; ++k) {
    const std::string_view argument = argv[k];
    if (!argument.starts_with(prefix)) continue;
    std::rotate(argv + k, argv + k + 1, argv + argc);
    --argc;
    return std::string(argument.substr(prefix.size()));
  }
  return std::nullopt;
}

/// By how much the sides of the problems are divided.
inline int take_shrink(int& argc, char** argv) { return std::stoi(take_option(argc, argv, "--shrink=").value_or("1")); }

}  // namespace bench
