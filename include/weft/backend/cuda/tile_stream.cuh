#pragma once

#include <cstddef>
#include <cstdint>

#include "weft/backend/cuda/tile_plan.cuh"
#include "weft/backend/tiled/width.hpp"

/// How a block finds its tile, and brings the part in a to shared memory.
namespace weft::detail::gpu {

/// Keeps a sum in a register. The compiler would take it apart, and add its parts again for each row.
template <class T>
__device__ WEFT_INLINE T settled(T value) {
  if constexpr (sizeof(T) == 8) {
    asm volatile("" : "+l"(value));
  } else {
    asm volatile("" : "+r"(value));
  }
  return value;
}

template <class S>
__device__ WEFT_INLINE S& in_global(std::uintptr_t address) {
  return *static_cast<S*>(__cvta_global_to_generic(address));
}

template <class S>
__device__ WEFT_INLINE S& in_shared(std::uint32_t address) {
  return *static_cast<S*>(__cvta_shared_to_generic(address));
}

/// A thread's column of the tile, as addresses to which those of the rows are added.
struct Column {
  std::uintptr_t at;
  std::int64_t b;  ///< in bytes from the start of b
  std::uint32_t slot, edge, guards;
  std::uint32_t absent;  ///< all ones if the tile lacks this column, whose addresses are then those of the first

  __device__ WEFT_INLINE bool has(std::uint32_t row_edge) const { return (((edge + row_edge) | absent) & guards) == 0; }

  /// The row, or else one that exists. Loads under a condition would be issued one after another.
  __device__ WEFT_INLINE Place within(Place row) const {
    const bool exists = has(row.edge);
    return {exists ? row.at : 0, exists ? row.b : 0, exists ? row.slot : 0, 0};
  }

  template <class S>
  __device__ WEFT_INLINE S& entry(const Place& row) const {
    return in_global<S>(at + row.at);
  }
  template <class S>
  __device__ WEFT_INLINE S& buffered(const Place& row) const {
    return in_shared<S>(slot + row.slot);
  }

  /// Whether the whole warp has all rows of the group from `first` on. Only narrow entries are so many that it pays to
  /// ask.
  template <class S>
  __device__ WEFT_INLINE bool has_group(const BlockSide& side, int first) const {
    return sizeof(S) < 4 && __all_sync(all_lanes, has(side.group_edges[first / BlockSide::group]));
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

template <int Bytes>
__device__ WEFT_INLINE void start_move(std::uint32_t to, std::uintptr_t from) {
  if constexpr (Bytes == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(from) : "memory");
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(to), "l"(from), "n"(Bytes) : "memory");
  }
}

/// Brings the rest of its 128 bytes to the second cache too, where the next tile will look for them.
template <class W>
__device__ WEFT_INLINE W load_with_line(std::uintptr_t address) {
  std::uint32_t x = 0;
  [[maybe_unused]] std::uint32_t y = 0, z = 0, w = 0;
  if constexpr (sizeof(W) == 16) {
    asm volatile("ld.global.nc.L2::128B.v4.u32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(x), "=r"(y), "=r"(z), "=r"(w)
                 : "l"(address));
    return {{x, y, z, w}};
  } else if constexpr (sizeof(W) == 8) {
    asm volatile("ld.global.nc.L2::128B.v2.u32 {%0, %1}, [%2];" : "=r"(x), "=r"(y) : "l"(address));
    return {{x, y}};
  } else {
    asm volatile("ld.global.nc.L2::128B.u%2 %0, [%1];" : "=r"(x) : "l"(address), "n"(8 * sizeof(W)));
    return {{static_cast<typename W::Part>(x)}};
  }
}

/// Starts to read a thread's column. Moving it `Unattended` pays only in a kernel that has few resident blocks.
template <int Rows, class W, bool Unattended>
__device__ WEFT_INLINE void read_column(const BlockSide& side, const Column& column) {
  constexpr int batch = Unattended ? 4 : math::min<int>(BlockSide::group, 64 / sizeof(W));
  WEFT_UNROLL
  for (int first = 0; first < Rows; first += batch) {
    if (first >= side.rows) break;
    const Place* const row = side.row + first;
    if constexpr (Unattended) {
      WEFT_UNROLL
      for (int r = 0; r < batch; ++r) {
        const std::uint32_t to = settled(column.slot + row[r].slot);
        const std::uintptr_t from = settled(column.at + row[r].at);
        if (column.has(row[r].edge)) start_move<sizeof(W)>(to, from);
      }
    } else {
      // In place of an entry that it lacks, a thread moves another once more.
      const auto move = [&](bool has_all) {
        W words[batch];
        WEFT_UNROLL
        for (int r = 0; r < batch; ++r)
          words[r] = load_with_line<W>(column.at + (has_all ? row[r] : column.within(row[r])).at);
        WEFT_UNROLL
        for (int r = 0; r < batch; ++r) column.buffered<W>(has_all ? row[r] : column.within(row[r])) = words[r];
      };
      column.has_group<W>(side, first) ? move(true) : move(false);
    }
  }
}

/// Calls `read` with the thread's column in a, then `meanwhile`, and once the whole tile has arrived, `write` with the
/// thread's column in c.
template <int Slots, class S, class SC, class Read, class Meanwhile, class Write>
__device__ WEFT_INLINE void pass_tile(const BlockTiles& tiles, const S* a, SC* c, const Read& read,
                                      const Meanwhile& meanwhile, const Write& write) {
  __shared__ Word<sizeof(S)> buffer[Slots];
  __shared__ Origin origin;
  const auto thread = static_cast<int>(threadIdx.x);
  const auto column_of = [&](const BlockSide& side, Place place, const auto* first) {
    const std::uint32_t edge = origin.edge + place.edge, guards = tiles.origins.guards;
    const bool exists = thread < side.columns.size && (edge & guards) == 0;
    if (!exists) place = {};
    return Column{settled(__cvta_generic_to_global(first + place.at)),
                  settled((origin.b + place.b) * std::int64_t{sizeof(S)}),
                  settled(static_cast<std::uint32_t>(__cvta_generic_to_shared(buffer + place.slot))),
                  settled(edge),
                  guards,
                  settled(exists ? 0 : ~0U)};
  };

  if (thread < warp_lanes) {
    constexpr int lanes = 8;
    Origin found = tiles.origins(blockIdx.x, thread % lanes, lanes);
    WEFT_UNROLL
    for (int distance = 1; distance < lanes; distance *= 2) {
      found.a += __shfl_xor_sync(all_lanes, found.a, distance);
      found.b += __shfl_xor_sync(all_lanes, found.b, distance);
      found.c += __shfl_xor_sync(all_lanes, found.c, distance);
    }
    if (thread == 0) origin = found;
  }
  const Place place = tiles.read.columns(thread);
  __syncthreads();
  // Only whole warps stay away, since the others can then keep the rows in uniform registers.
  const Column in = column_of(tiles.read, place, a + origin.a);
  if (__any_sync(all_lanes, in.absent == 0)) read(in);
  meanwhile();

  const Column out = column_of(tiles.written, tiles.written.columns(thread), c + origin.c);
  if constexpr (moves_unattended<S>) asm volatile("cp.async.wait_all;" ::: "memory");
  __syncthreads();
  if (__any_sync(all_lanes, out.absent == 0)) write(out);
}

}  // namespace weft::detail::gpu
