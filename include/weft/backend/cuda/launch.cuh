#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "weft/backend/buffer.hpp"
#include "weft/backend/cuda/balanced_product.cuh"
#include "weft/backend/cuda/pass.cuh"
#include "weft/backend/cuda/policy.cuh"

/// The host's side of a pass.
namespace weft::detail::gpu {

/// What launching needs to know of a kernel.
struct Kernel {
  const void* function;
  bool has_loop, has_epilogue;
  std::size_t totals_bytes;
  int blocks_per_multiprocessor = 0;
  bool waits_for_predecessor = false;

  WEFT_COLD Kernel& measure() {
    const OutsideCapture scope;
    cudaFuncAttributes attributes{};
    check(cudaFuncGetAttributes(&attributes, function), "loading a kernel");
    waits_for_predecessor = attributes.ptxVersion >= 90;
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks_per_multiprocessor, function, block_threads, 0),
          "loading a kernel");
    return *this;
  }
};

struct Tiling {
  bool in_slices = true;
  bool is_even = true;         ///< whether all slices take about as long
  bool has_long_rows = false;  ///< so that one slice for each warp repays the start and the reduction of a block
  int wide_entries = 0;        ///< unless zero, the launch has wide tiles, with so many entries for each lane

  /// This ignores the layout, so that the order of a sum does not change when the matrix is inspected.
  void add_product(const SparseSummary& matrix, std::int64_t rows) {
    if (matrix.marks != nullptr) return;
    is_even &= matrix.longest_row * rows <= 2 * matrix.entries;
    has_long_rows |= matrix.entries > 12 * rows;
  }
};

/// It depends on sizes and the device alone, so sums repeat.
struct Grid {
  std::int64_t blocks = 1;
  std::int64_t sliced_length = 0;

  Grid(const Kernel& kernel, std::int64_t length, int multiprocessors, Tiling tiling) {
    constexpr std::int64_t block_entries = block_warps * slice_rows, most_blocks = std::int64_t{1} << 30;
    const std::int64_t resident = std::int64_t{multiprocessors} * kernel.blocks_per_multiprocessor;
    // A block pays for a reduction once, so then each stays for many tiles.
    const std::int64_t limit = kernel.has_epilogue ? resident : most_blocks;
    if (const std::int64_t tile = tiling.wide_entries * warp_lanes; tile > 0) {
      blocks = std::clamp<std::int64_t>(math::ceil_div(length, block_warps * tile), 1, limit);
      sliced_length = length - length % tile;
      return;
    }
    blocks = std::clamp<std::int64_t>(math::ceil_div(length, block_threads), 1, resident);
    blocks = std::max(blocks, std::min(length / block_entries, limit));
    if (!tiling.in_slices) return;
    if ((!tiling.is_even || tiling.has_long_rows) && length >= resident * block_entries) {
      // The device hands out many short blocks as it has room for them, which evens the load.
      const int slices_each = tiling.has_long_rows ? 1 : 2;
      blocks =
          std::min(math::ceil_div(length, slices_each * block_entries), kernel.has_epilogue ? 16 * resident : limit);
      sliced_length = length - length % slice_rows;
      return;
    }
    // Every warp gets as many slices as any other. What is left is shared out in strips, which evens the load.
    sliced_length = length - length % (blocks * block_entries);
  }
};

WEFT_NOINLINE inline void launch_pass(const Cuda& backend, const Kernel& kernel, const void* pass, Launch launch,
                                      Tiling tiling) {
  Device& device = device_state(backend.device);
  Grid grid(kernel, launch.visited(), device.multiprocessors, tiling);
  const Capture capture(backend.stream);

  Buffer<std::byte> memory;
  Workspace<void> workspace{};
  if (kernel.has_epilogue && grid.blocks > 1) {
    // Few sizes, so that passes share their workspaces.
    constexpr std::size_t ticket_bytes = 256, least_bytes = 1 << 16;
    const std::size_t bytes = ticket_bytes + static_cast<std::size_t>(grid.blocks) * kernel.totals_bytes;
    memory = Buffer<std::byte>(
        acquire(device.workspaces, backend.stream, capture, std::max(least_bytes, std::bit_ceil(bytes))));
    workspace = {reinterpret_cast<unsigned*>(memory.data()), memory.data() + ticket_bytes};
  }

  bool is_wide = tiling.wide_entries > 0;
  void* arguments[] = {const_cast<void*>(pass), &launch, &grid.sliced_length, &workspace, &is_wide};
  start(backend.stream, {kernel.function, grid.blocks, kernel.has_loop ? block_threads : 1, arguments,
                         kernel.waits_for_predecessor && !capture.active});
}

template <int Count, std::size_t... I, class... Steps>
bool suits_wide_tiles(const IndexedTuple<std::index_sequence<I...>, Steps...>& pass, const Launch& launch) {
  return launch.skipped == 0 && ((!launch.runs(I) || allows_wide_tiles<Count>(at<I>(pass))) && ...);
}

template <class Pass>
void run_pass(const Cuda& backend, const Pass& pass, const Launch& launch) {
  using Shape = PassShape<Pass>;
  if (!Shape::has_epilogue && launch.length == 0) return;
  const OnDevice scope(backend.device);
  Tiling tiling;
  if constexpr (Shape::wide_entries > 0) {
    if (suits_wide_tiles<Shape::wide_entries>(pass, launch)) tiling.wide_entries = Shape::wide_entries;
  }
  for_each_product(pass, launch, [&](const auto& product) {
    tiling.in_slices &= product.x.stride == 1;
    tiling.add_product(product.summary, product.matrix.rows);
    if (product.chunk_sums == nullptr || launch.length == 0) return;
    if (product.summary.marks != nullptr) return multiply_balanced(backend, product, launch);
    const std::int64_t blocks = math::ceil_div(product.summary.entries / chunk_entries, block_warps);
    launch_kernel(backend.stream, blocks, block_threads, sum_chunks<std::remove_cvref_t<decltype(product)>>, product,
                  launch);
  });
  static const Kernel kernel = Kernel{reinterpret_cast<const void*>(pass_kernel<Pass>), Shape::has_loop,
                                      Shape::has_epilogue, sizeof(Totals<Pass>)}
                                   .measure();
  launch_pass(backend, kernel, &pass, launch, tiling);
}

}  // namespace weft::detail::gpu
