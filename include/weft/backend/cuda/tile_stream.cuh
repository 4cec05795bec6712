#pragma once

#include <cstdint>

#include "weft/backend/cuda/tile_plan.cuh"
#include "weft/backend/tiled/width.hpp"

/// How a block brings its tiles of a into shared memory.
namespace weft::detail::gpu {

/// A thread's column of a tile.
struct Column {
  Place place;
  bool exists;

  __device__ WEFT_INLINE explicit Column(const Digits& columns)
      : place(columns(static_cast<int>(threadIdx.x))), exists(static_cast<int>(threadIdx.x) < columns.size) {}

  /// The compiler would otherwise keep its sum with that of each row in a register.
  __device__ WEFT_INLINE int slot() const {
    int opaque = place.slot;
    asm volatile("" : "+r"(opaque));
    return opaque;
  }
};

/// Whether words can go to shared memory without passing through registers.
template <class W>
inline constexpr bool moves_unattended =
#if __CUDA_ARCH__ >= 800
    sizeof(W) >= 4;
#else
    false;
#endif

template <class W>
__device__ WEFT_INLINE void start_move(W* shared, const W* global) {
  const auto to = static_cast<unsigned>(__cvta_generic_to_shared(shared));
  if constexpr (sizeof(W) == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(global) : "memory");
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(to), "l"(global), "n"(sizeof(W)) : "memory");
  }
}

/// Starts to read a thread's column.
template <int Rows, class W>
__device__ WEFT_INLINE void read_column(const BlockTiles& tiles, const W* from, W* to, std::uint32_t edge) {
  constexpr int batch = moves_unattended<W> ? 4 : math::min<int>(16, 64 / sizeof(W));
  const Place* const row = tiles.read.row;
  const auto exists = [&](int r) { return ((edge + row[r].edge) & tiles.origins.guards) == 0; };
  WEFT_UNROLL
  for (int first = 0; first < Rows; first += batch) {
    if (first >= tiles.read.rows) break;
    if constexpr (moves_unattended<W>) {
      WEFT_UNROLL
      for (int r = first; r < first + batch; ++r) {
        if (exists(r)) start_move(to + row[r].slot, from + row[r].at);
      }
    } else {
      W words[batch];
      WEFT_UNROLL
      for (int r = first; r < first + batch; ++r) words[r - first] = exists(r) ? from[row[r].at] : W{};
      WEFT_UNROLL
      for (int r = first; r < first + batch; ++r) {
        if (exists(r)) to[row[r].slot] = words[r - first];
      }
    }
  }
}

/// Calls `read(offset in a, slots, edge)` for the thread's column of each tile of the block, and when the whole tile
/// has arrived, `write(slots, place)` for its column in c. With two stages, the next tile arrives meanwhile.
template <class W, int Slots, int Stages, class Read, class Write>
__device__ WEFT_INLINE void stream_tiles(const BlockTiles& tiles, const Read& read, const Write& write) {
  __shared__ W buffer[Stages][Slots];
  __shared__ Origin origins[warp_lanes];
  __shared__ int shared_turns;
  // Tiles that are neighbours go to neighbouring blocks, which run at the same time.
  if (threadIdx.x < warp_lanes) {
    const std::int64_t tile = blockIdx.x + std::int64_t{threadIdx.x} * gridDim.x;
    origins[threadIdx.x] = tiles.origins(tile);
    shared_turns = __popc(__ballot_sync(all_lanes, tile < tiles.origins.count));
  }
  const Column in(tiles.read.columns), out(tiles.written.columns);
  __syncthreads();

  const int turns = shared_turns;
  WEFT_NO_UNROLL
  for (int turn = 1 - Stages; turn < turns; ++turn) {
    if (const int next = turn + Stages - 1; next < turns && in.exists) {
      read(origins[next].a + in.place.at, buffer[next % Stages] + in.slot(), origins[next].edge + in.place.edge);
    }
    const auto arrive = [] {
      if constexpr (moves_unattended<W>) asm volatile("cp.async.wait_all;" ::: "memory");
    };
    if constexpr (Stages == 1) {
      arrive();
      __syncthreads();
    }
    if (turn >= 0 && out.exists) {
      const Origin origin = origins[turn];
      write(buffer[turn % Stages] + out.slot(),
            Place{origin.c + out.place.at, origin.b + out.place.b, 0, origin.edge + out.place.edge});
    }
    if constexpr (Stages == 2) arrive();
    __syncthreads();
  }
}

}  // namespace weft::detail::gpu
