#pragma once

#include <algorithm>
#include <cstdint>

#include "weft/core/config.hpp"
#include "weft/core/function_ref.hpp"

namespace weft::detail::host {

/// Less work than this does not repay waking a thread.
inline constexpr std::int64_t work_per_thread = 8192;

/// Cuts [0, count) into ranges, calls `f(part, first, last)` for each on a thread of its own, and returns their number.
/// The cuts depend on nothing but the sizes and the thread count, so sums repeat and pages stay with their threads.
template <class Threads>
WEFT_NOINLINE int for_each_range(std::int64_t count, std::int64_t work,
                                 FunctionRef<int, std::int64_t, std::int64_t> f) {
  const std::int64_t useful = std::min({count, work / work_per_thread, std::int64_t{Threads::most}});
  const int parts = useful > 1 ? std::min(static_cast<int>(useful), Threads::count()) : 1;
  if (parts == 1) {
    f(0, 0, count);
  } else {
    Threads::run(parts, [&](int part) { f(part, count * part / parts, count * (part + 1) / parts); });
  }
  return parts;
}

}  // namespace weft::detail::host
