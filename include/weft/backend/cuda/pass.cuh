#pragma once

#include <cstddef>
#include <cstdint>
#include <cub/block/block_reduce.cuh>
#include <utility>

#include "weft/backend/cuda/wide_tile.cuh"
#include "weft/backend/verbatim.hpp"

/// A pass is one kernel: the loop, and in the block that finishes last, the epilogue.
namespace weft::detail::gpu {

template <class Pass>
struct PassShape;

template <class Indices, class... Steps>
struct PassShape<IndexedTuple<Indices, Steps...>> {
  static constexpr bool has_loop = (runs_in_loop<Steps> || ...);
  static constexpr bool has_epilogue = ((Steps::kind != StepKind::store) || ...);
  static constexpr bool has_large_numbers = ((sizeof(typename decltype(Steps::term)::type) == 16) || ...);
  /// Bounds the registers. Without it, the rarest encoding of a product would set the occupancy for all.
  static constexpr int blocks_per_multiprocessor = has_large_numbers ? 3 : 4;
  static constexpr int wide_entries = wide_entries_of<Steps...>();
};

/// Where the blocks of a grid leave their totals. The ticket is zero between kernels.
template <class PassTotals>
struct Workspace {
  unsigned* ticket;
  PassTotals* totals;
};

template <int Strips, std::size_t... I, class... Steps, class PassTotals>
__device__ WEFT_INLINE void run_tiles(const IndexedTuple<std::index_sequence<I...>, Steps...>& loop,
                                      const Launch& launch, std::int64_t begin, std::int64_t end, PassTotals& totals) {
  constexpr int tile = Strips * strip_rows;
  // The shuffle shows the compiler that all lanes agree, so that it keeps what follows from this once for the warp.
  const std::int64_t warp = __shfl_sync(all_lanes, warp_in_grid(), 0);
  // Two loops, before and after what the launch skips: with a test in each round, a pass is 2% slower.
  std::int64_t first = begin + warp * tile, limit = math::min(end, launch.skip_from);
#pragma unroll 1
  for (int side = 0; side < 2; ++side, first += launch.skipped, limit = end + launch.skipped) {
#pragma unroll 1
    for (; first < limit; first += warps_in_grid() * tile) {
      const Stage<Strips> stage{first, launch.length};
      ((launch.runs(I) ? run_tile(at<I>(loop), stage, at<I>(totals.values)) : void()), ...);
    }
  }
}

template <int Count, std::size_t... I, class... Steps, class PassTotals>
__device__ WEFT_INLINE void run_wide_tiles(const IndexedTuple<std::index_sequence<I...>, Steps...>& loop,
                                           const Launch& launch, std::int64_t end, PassTotals& totals) {
  constexpr int tile = Count * warp_lanes;
#pragma unroll 1
  for (std::int64_t i = warp_in_grid() * tile + lane_index() * Count; i < end; i += warps_in_grid() * tile) {
    ((launch.runs(I) ? run_wide_tile<Count>(at<I>(loop), i, at<I>(totals.values)) : void()), ...);
  }
}

template <std::size_t I, class Step, class Total>
__device__ WEFT_INLINE void reduce_over_block([[maybe_unused]] Total& total) {
  if constexpr (Step::kind == StepKind::reduce) {
    using Reduce = cub::BlockReduce<Total, block_threads>;
    __shared__ typename Reduce::TempStorage storage;
    total = Reduce(storage).Reduce(total, typename Step::fold_type{});
  }
}

/// True in one thread of the grid, once all blocks have left the loop. It then holds the totals of all, which are
/// merged in the order of the blocks, not of their arrival.
template <std::size_t... I, class... Steps, class PassTotals>
__device__ WEFT_INLINE bool reduce_over_grid(const IndexedTuple<std::index_sequence<I...>, Steps...>&,
                                             const Workspace<PassTotals>& workspace, PassTotals& totals) {
  __shared__ bool is_last;
  (reduce_over_block<I, Steps>(at<I>(totals.values)), ...);
  // The epilogue may overwrite a scalar that other warps have yet to read.
  if constexpr (((Steps::kind != StepKind::reduce) && ...)) __syncthreads();
  if (gridDim.x == 1) return threadIdx.x == 0;

  if (threadIdx.x == 0) {
    workspace.totals[blockIdx.x] = totals;
    __threadfence();
    is_last = atomicInc(workspace.ticket, gridDim.x - 1) == gridDim.x - 1;
    if (is_last) __threadfence();
  }
  __syncthreads();
  if (!is_last) return false;

  totals = PassTotals::empty();
  for (unsigned block = threadIdx.x; block < gridDim.x; block += block_threads) totals.merge(workspace.totals[block]);
  (reduce_over_block<I, Steps>(at<I>(totals.values)), ...);
  return threadIdx.x == 0;
}

template <class OnSide, std::size_t... I, class... Steps>
__device__ WEFT_INLINE auto hoist_steps(const IndexedTuple<std::index_sequence<I...>, Steps...>& pass) {
  return tuple_of(with_verbatim_copy(hoist_step<OnSide>(at<I>(pass)))...);
}

/// The entries up to `sliced_length` are taken a slice or a wide tile at a time, and the others a strip at a time.
template <class Pass>
__global__ void __launch_bounds__(block_threads, PassShape<Pass>::blocks_per_multiprocessor)
    pass_kernel(const __grid_constant__ Pass pass, const __grid_constant__ Launch launch,
                [[maybe_unused]] std::int64_t sliced_length, [[maybe_unused]] const Workspace<Totals<Pass>> workspace,
                [[maybe_unused]] bool is_wide) {
#if __CUDA_ARCH__ >= 900
  // This kernel may have been started before the last has ended, and lets the next be started likewise.
  cudaGridDependencySynchronize();
  cudaTriggerProgrammaticLaunchCompletion();
#endif
  const bool is_stopped = launch.stop != nullptr && *launch.stop != 0;
  auto totals = Totals<Pass>::empty();
  if constexpr (PassShape<Pass>::has_loop) {
    const auto loop = hoist_steps<Side>(pass);
    if (is_stopped) return;
    if constexpr (PassShape<Pass>::wide_entries > 0) {
      run_wide_tiles<PassShape<Pass>::wide_entries>(loop, launch, is_wide ? sliced_length : 0, totals);
      if (!is_wide) run_tiles<slice_strips>(loop, launch, 0, sliced_length, totals);
    } else {
      run_tiles<slice_strips>(loop, launch, 0, sliced_length, totals);
    }
    run_tiles<1>(loop, launch, sliced_length, launch.visited(), totals);
    if constexpr (PassShape<Pass>::has_epilogue) {
      if (reduce_over_grid(pass, workspace, totals)) run_epilogue<Side>(pass, launch, totals);
    }
  } else if (!is_stopped) {
    run_epilogue<Side>(pass, launch, totals);
  }
}

}  // namespace weft::detail::gpu
