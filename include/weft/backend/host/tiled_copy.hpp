#pragma once

#include <cstdint>
#include <cstring>

#include "weft/backend/host/threads.hpp"
#include "weft/backend/host/tile_walk.hpp"
#include "weft/backend/tiled/tile_shape.hpp"
#include "weft/backend/tiled/width.hpp"

/// Each tile goes through a buffer, since its rows may all compete for one set of the cache where they lie.
namespace weft::detail::host {

struct TiledCopy {
  static constexpr int tile_bytes = 32768, buffer_bytes = tile_bytes + tile_bytes / 4;

  SideTables read, written;
  Origins origins;

  WEFT_NOINLINE static TiledCopy of(const WordCopy& copy) {
    const int entries = math::min(tile_bytes / copy.word_bytes, 1 << 14), line = int{cache_line} / copy.word_bytes;
    TileShape shape(copy.modes, Modes(), {entries, entries, Digits::most, line, true});
    shape.split(shape.read);
    // An odd number of lines from row to row spreads a column over all sets.
    bool has_padded = false;
    TileShape::lay_out(shape.read, [&](const TileShape::Part& part, int least) {
      if (has_padded || part.lanes > 1 || least < 4 * line || least % (2 * line) != 0) return least;
      has_padded = true;
      return least + line;
    });
    const TileSide read = shape.side(shape.read, &Mode::a);
    shape.split(shape.written);
    const TileSide written = shape.side(shape.written, &Mode::c);
    return {SideTables(read), SideTables(written), shape.origins()};
  }

  template <class W>
  void run(const W* a, W* c, std::int64_t first, std::int64_t last) const {
    alignas(cache_line) W buffer[buffer_bytes / sizeof(W)];
    Origin next = origins(first);
    for (std::int64_t tile = first; tile < last; ++tile) {
      const Origin origin = next;
      if (tile + 1 < last) next = origins(tile + 1);
      for (int r = 0; r < read.rows; ++r) {
        const int length = read.length(origin.edge + read.row[r].edge, origins.guards);
        if (length == 0) continue;
        const W* const in = a + origin.a + read.row[r].at;
        W* const out = buffer + read.row[r].slot;
        if (read.is_consecutive) {
          std::memcpy(out, in, length * sizeof(W));
        } else {
          for (int j = 0; j < length; ++j) out[j] = in[read.at[j]];
        }
      }
      for (int r = 0; r < written.rows; ++r) {
        const int length = written.length(origin.edge + written.row[r].edge, origins.guards);
        if (length == 0) continue;
        const W* const in = buffer + written.row[r].slot;
        W* const out = c + origin.c + written.row[r].at;
        if (written.is_consecutive) {
          for (int j = 0; j < length; ++j) out[j] = in[written.slot[j]];
        } else {
          for (int j = 0; j < length; ++j) out[written.at[j]] = in[written.slot[j]];
        }
      }
    }
  }
};

template <class Threads>
void copy_tiles(const WordCopy& copy) {
  const TiledCopy tiles = TiledCopy::of(copy);
  for_each_range<Threads>(tiles.origins.count, copy.modes.volume(), [&](int, std::int64_t first, std::int64_t last) {
    with_word(copy.word_bytes, [&]<class W>(W) {
      tiles.run(reinterpret_cast<const W*>(copy.a), reinterpret_cast<W*>(copy.c), first, last);
    });
  });
}

}  // namespace weft::detail::host
