#pragma once

#include <cstdint>

#include "weft/core/config.hpp"
#include "weft/core/offsets.hpp"

/// How a kernel finds the entries of its tiles. An entry's place is the sum of those of its tile, its row and its
/// column, so the loops over entries only add.
namespace weft::detail {

struct Place {
  std::int64_t at;  ///< in a while a tile is read, and in c while it is written
  std::int64_t b;
  std::int32_t slot;  ///< in the buffer that holds the tile of a
  /// The indices of the modes that may overrun, each in a field whose top bit is set once it has; see `Origins`.
  std::uint32_t edge;

  WEFT_FN WEFT_INLINE void add(const Place& step, int times) {
    at += step.at * times;
    b += step.b * times;
    slot += step.slot * times;
    edge += step.edge * static_cast<std::uint32_t>(times);
  }
};

/// The edge of a row or a column that no tile has.
inline constexpr std::uint32_t outside_edge = 1U << 31;

/// The places of up to 256 indices, whose digits are those of some modes. Like `Offsets`, it hops after each period.
struct Digits {
  static constexpr int most = 256;

  int size = 1, hop_count = 0;
  struct {
    int reciprocal;  ///< of the period, times 2^16
    Place distance;
  } hops[8];

  /// Adds a slower digit.
  void add(int extent, const Place& step) {
    if (extent == 1) return;
    Place distance = step;
    distance.add((*this)(size), -1);
    hops[hop_count++] = {((1 << 16) + size - 1) / size, distance};
    size *= extent;
  }

  WEFT_FN WEFT_INLINE Place operator()(int index) const {
    Place place{};
    WEFT_NO_UNROLL
    for (int h = 0; h < hop_count; ++h) place.add(hops[h].distance, index * hops[h].reciprocal >> 16);
    return place;
  }
};

/// A tile in the order in which it is read, or written. Neighbouring columns are near each other in memory.
struct TileSide {
  Digits columns, rows;
};

struct Origin {
  std::int64_t a, b, c;
  std::uint32_t edge;
};

/// Where each tile begins.
struct Origins {
  std::int64_t count = 1;
  std::uint32_t edge = 0;               ///< of a whole tile
  std::uint32_t guards = outside_edge;  ///< an entry whose edge has any of these bits does not exist
  int hop_count = 0, cut_count = 0;

  /// A mode whose last tile is short. That is the last `period` tiles of each `round`.
  struct {
    std::int64_t period;
    Divisor round;
    std::uint32_t missing;
  } cuts[3];

  /// Each at least doubles the number of tiles, so no memory holds an array that needs more.
  struct {
    Divisor period;
    std::int64_t a, b, c;
  } hops[40];

  /// Several lanes may share the work, and add up their offsets.
  WEFT_FN WEFT_INLINE Origin operator()(std::int64_t tile, int lane = 0, int lanes = 1) const {
    Origin origin{0, 0, 0, edge};
    WEFT_NO_UNROLL
    for (int h = lane; h < hop_count; h += lanes) {
      const std::int64_t times = tile / hops[h].period;
      origin.a += times * hops[h].a;
      origin.b += times * hops[h].b;
      origin.c += times * hops[h].c;
    }
    WEFT_NO_UNROLL
    for (int k = 0; k < cut_count; ++k) {
      if ((tile + cuts[k].period) / cuts[k].round != tile / cuts[k].round) origin.edge += cuts[k].missing;
    }
    return origin;
  }
};

}  // namespace weft::detail
