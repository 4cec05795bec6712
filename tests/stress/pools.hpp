#pragma once

#include <cstdint>

#include "support/backend.hpp"

namespace test {

/// Calls `f` with the host's pool and those of the backend's device.
template <class F>
void for_each_pool(const F& f) {
  f(weft::detail::host::pool());
#ifdef __CUDACC__
  auto& device = weft::detail::gpu::device_state(B{}.device);
  f(device.memory);
  f(device.workspaces);
#endif
}

inline std::int64_t live_in_pools() {
  std::size_t bytes = 0;
  for_each_pool([&](weft::detail::Pool& pool) { bytes += pool.live_bytes(); });
  return static_cast<std::int64_t>(bytes);
}

inline std::int64_t cached_in_pools() {
  std::size_t bytes = 0;
  for_each_pool([&](weft::detail::Pool& pool) { bytes += pool.cached_bytes(); });
  return static_cast<std::int64_t>(bytes);
}

}  // namespace test
