#pragma once

#include <concepts>
#include <cstdint>

#include "weft/backend/cuda/policy.cuh"
#include "weft/backend/cuda/start.cuh"
#include "weft/backend/cuda/tile_stream.cuh"

namespace weft::detail::gpu {

inline constexpr int copied_tile_bytes = 16384;

template <class W>
__global__ void __launch_bounds__(block_threads, sizeof(W) < 4 ? 6 : 5)
    tiled_copy_kernel(const __grid_constant__ BlockTiles tiles, const W* a, W* c) {
  constexpr TileRoom room{sizeof(W), copied_tile_bytes};
  constexpr int rows = room.rows(), batch = sizeof(W) < 4 ? 8 : 4;
  const auto read = [&](const Column& column) { read_column<rows, W, false>(tiles.read, column); };
  pass_tile<room.slots()>(
      tiles, a, c, read, [] {},
      [&](const Column& column) {
        WEFT_UNROLL
        for (int first = 0; first < rows; first += batch) {
          if (first >= tiles.written.rows) break;
          const Place* const row = tiles.written.row + first;
          const auto write = [&](bool has_all) {
            W words[batch]{};
            WEFT_UNROLL
            for (int r = 0; r < batch; ++r) {
              if (has_all || column.has(row[r].edge)) words[r] = column.buffered<const W>(row[r]);
            }
            WEFT_UNROLL
            for (int r = 0; r < batch; ++r) {
              if (has_all || column.has(row[r].edge)) column.entry<W>(row[r]) = words[r];
            }
          };
          column.has_group<W>(tiles.written, first) ? write(true) : write(false);
        }
      });
}

WEFT_NOINLINE inline BlockTiles copied_tiles(const WordCopy& copy) {
  const TileRoom room{copy.word_bytes, copied_tile_bytes};
  const bool needs_long_runs = splits_sectors(copy.c, copy.modes, copy.word_bytes);
  TileShape shape(copy.modes, Modes(), BlockTiles::limits(room, copy.modes.volume(), room.entries(), needs_long_runs));
  shape.split(shape.written);
  return BlockTiles::of(shape, room, copy.word_bytes);
}

template <std::same_as<WordCopy> Copy>
void copy_tiles(const Cuda& backend, const Copy& copy) {
  const OnDevice scope(backend.device);
  const BlockTiles tiles = copied_tiles(copy);
  with_word(copy.word_bytes, [&]<class W>(W) {
    launch_kernel(backend.stream, tiles.origins.count, tiles.threads(), tiled_copy_kernel<W>, tiles,
                  reinterpret_cast<const W*>(copy.a), reinterpret_cast<W*>(copy.c));
  });
}

}  // namespace weft::detail::gpu
