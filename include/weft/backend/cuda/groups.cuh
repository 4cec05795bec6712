#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "weft/backend/cuda/policy.cuh"
#include "weft/backend/cuda/warp.cuh"

/// Many short sums at once, each by a few neighbouring lanes.
namespace weft::detail::gpu {

template <class Group>
__global__ void __launch_bounds__(block_threads) fold_groups_kernel(std::int64_t count, int lane_bits, const Group f) {
  const int lanes = 1 << lane_bits, lane = lane_index() & (lanes - 1);
  const std::int64_t threads = warps_in_grid() * warp_lanes;
  for (std::int64_t first = warp_in_grid() * warp_lanes; first >> lane_bits < count; first += threads) {
    const std::int64_t group = (first + lane_index()) >> lane_bits;
    // Lanes past the end repeat the last group, so that the whole warp reaches the shuffles.
    auto total = f.share(math::min(group, count - 1), lane, lanes);
    for (int distance = lanes / 2; distance > 0; distance /= 2) {
      total = f.add(total, cub::ShuffleIndex<warp_lanes>(total, lane_index() ^ distance, all_lanes));
    }
    if (lane == 0 && group < count) f.store(group, total);
  }
}

template <class Group>
void fold_groups(const Cuda& backend, std::int64_t count, std::int64_t length, const Group& f) {
  if (count == 0) return;
  const OnDevice scope(backend.device);
  // About four terms for each lane keep several loads in flight.
  const int lane_bits = std::min(5, static_cast<int>(std::bit_width(static_cast<std::uint64_t>(length) / 8)));
  const std::int64_t blocks = std::min<std::int64_t>(math::ceil_div(count << lane_bits, block_threads), 1 << 30);
  launch_kernel(backend.stream, blocks, block_threads, fold_groups_kernel<Group>, count, lane_bits, f);
}

}  // namespace weft::detail::gpu
