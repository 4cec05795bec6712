#pragma once

#include <concepts>
#include <cstdint>

#include "weft/backend/cuda/start.cuh"
#include "weft/backend/cuda/tile_stream.cuh"

namespace weft::detail::gpu {

inline constexpr int copied_tile_bytes = 16384, copy_stages = 1, copy_blocks = 6;

template <class W>
__global__ void __launch_bounds__(block_threads, copy_blocks)
    tiled_copy_kernel(const __grid_constant__ BlockTiles tiles, const W* a, W* c) {
  constexpr TileRoom room{sizeof(W), copied_tile_bytes};
  constexpr int rows = room.rows(), batch = 4;
  const auto read = [&](std::int64_t at, W* slots, std::uint32_t edge) {
    read_column<rows>(tiles, a + at, slots, edge);
  };
  stream_tiles<W, room.slots(), copy_stages>(tiles, read, [&](const W* slots, const Place& column) {
    const Place* const row = tiles.written.row;
    W* const out = c + column.at;
    WEFT_UNROLL
    for (int first = 0; first < rows; first += batch) {
      if (first >= tiles.written.rows) break;
      WEFT_UNROLL
      for (int r = first; r < first + batch; ++r) {
        if (((column.edge + row[r].edge) & tiles.origins.guards) == 0) out[row[r].at] = slots[row[r].slot];
      }
    }
  });
}

WEFT_NOINLINE inline BlockTiles copied_tiles(const WordCopy& copy) {
  const TileRoom room{copy.word_bytes, copied_tile_bytes};
  TileShape shape(copy.modes, Modes(), BlockTiles::limits(room, copy.modes.volume(), room.entries()));
  shape.split(shape.written);
  return BlockTiles::of(shape, room);
}

template <std::same_as<WordCopy> Copy>
void copy_tiles(const Cuda& backend, const Copy& copy) {
  const OnDevice scope(backend.device);
  const BlockTiles tiles = copied_tiles(copy);
  with_word(copy.word_bytes, [&]<class W>(W) {
    launch_kernel(backend.stream, tiles.blocks(backend), tiles.threads(), tiled_copy_kernel<W>, tiles,
                  reinterpret_cast<const W*>(copy.a), reinterpret_cast<W*>(copy.c));
  });
}

}  // namespace weft::detail::gpu
