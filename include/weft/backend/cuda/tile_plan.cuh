#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "weft/backend/cuda/warp.cuh"
#include "weft/backend/tiled/tile_shape.hpp"

/// The host's side of the tiled kernels, in which each tile has a block and each of its columns a thread.
namespace weft::detail::gpu {

inline constexpr int most_tile_rows = 32;

/// What shared memory holds of entries with some size.
struct TileRoom {
  int entry_bytes, tile_bytes;

  WEFT_FN constexpr int entries() const { return math::min(tile_bytes / entry_bytes, most_tile_rows * block_threads); }
  WEFT_FN constexpr int slots() const { return entries() + entries() / 8; }
  /// Odd extents leave some threads idle, and more rows make up for that.
  WEFT_FN constexpr int rows() const { return math::min(2 * entries() / block_threads, most_tile_rows); }
};

/// All threads use the same row at once, so they read it from the kernel's argument and it takes no registers.
struct BlockSide {
  static constexpr int group = 16;

  Digits columns;
  int rows;
  Place row[most_tile_rows];                          ///< in bytes
  std::uint32_t group_edges[most_tile_rows / group];  ///< no field is less than that of any row in the group

  /// The entries of a and b have `factor_bytes`, and those of this side's array `own_bytes`.
  static BlockSide of(const TileSide& side, int factor_bytes, int own_bytes) {
    BlockSide result{side.columns, side.rows.size, {}, {}};
    for (int r = 0; r < most_tile_rows; ++r) {
      const Place row = r < result.rows ? side.rows(r) : Place{0, 0, 0, outside_edge};
      result.row[r] = {row.at * own_bytes, row.b * factor_bytes, row.slot * factor_bytes, row.edge};
      result.group_edges[r / group] |= row.edge;
    }
    return result;
  }
};

/// Pads the strides in shared memory so that the lanes which write neighbours in c read different banks.
class BankSpreader {
 public:
  BankSpreader(const TileShape& shape, TileRoom room)
      : shape_(shape),
        slots_(room.slots()),
        banks_(math::min(warp_lanes, 128 / room.entry_bytes)),
        per_bank_(math::max(1, 4 / room.entry_bytes)),
        left_(shape.read.volume()) {}

  int stride(const TileShape::Part& part, int least) {
    const int lanes = lanes_along(part);
    int best = least;
    std::uint64_t best_banks = hit(lanes, least);
    const int wanted = math::min(banks_, lanes * std::popcount(used_));
    for (int pad = 1; pad < banks_ && std::popcount(best_banks) < wanted; ++pad) {
      const int padded = least + pad * per_bank_;
      if (padded * left_ > slots_) break;
      if (const std::uint64_t banks = hit(lanes, padded); std::popcount(banks) > std::popcount(best_banks)) {
        best = padded;
        best_banks = banks;
      }
    }
    used_ = best_banks;
    left_ /= part.take;
    return best;
  }

 private:
  /// How many indices of a mode the first lanes have.
  int lanes_along(const TileShape::Part& part) const {
    int lanes = banks_;
    for (const TileShape::Part* const other : shape_.written) {
      if (other == &part) return math::min(lanes, part.lanes);
      if (other->lanes > 1) lanes = math::ceil_div(lanes, other->lanes);
    }
    return 1;
  }

  std::uint64_t hit(int lanes, int stride) const {
    std::uint64_t banks = 0;
    for (int lane = 0; lane < lanes; ++lane) banks |= used_ << (lane * stride / per_bank_ & (banks_ - 1));
    return (banks | banks >> banks_) & ((std::uint64_t{1} << banks_) - 1);
  }

  const TileShape& shape_;
  int slots_, banks_, per_bank_;
  int left_;                ///< the entries along the modes that have no stride yet
  std::uint64_t used_ = 1;  ///< the banks that those lanes read along the others
};

/// Whether runs in c may begin within a sector of 32 bytes. It is slow if two blocks each write a part of one.
inline bool splits_sectors(const void* c, const Modes& modes, int entry_bytes) {
  std::int64_t starts = reinterpret_cast<std::intptr_t>(c);
  for (const Mode& mode : modes) {
    if (mode.c * entry_bytes >= 256) starts |= mode.c * entry_bytes;
  }
  return starts % 32 != 0;
}

struct BlockTiles {
  BlockSide read, written;
  Origins origins;

  int threads() const {
    return math::ceil_div(math::max(read.columns.size, written.columns.size), warp_lanes) * warp_lanes;
  }

  static TileLimits limits(TileRoom room, std::int64_t entries, int most_written, bool needs_long_runs) {
    // Small arrays get small tiles, so that there are enough of them.
    const auto share = static_cast<int>(std::clamp<std::int64_t>(entries / 256, 1024, most_tile_rows * block_threads));
    return {.read = math::min(share, room.entries()),
            .written = math::min(share, most_written),
            .rows = room.rows(),
            .line = 64 / room.entry_bytes,
            .run_ratio = needs_long_runs ? 8 : 1};
  }

  /// After the split of `shape.written`.
  WEFT_NOINLINE static BlockTiles of(TileShape& shape, TileRoom room, int result_bytes) {
    BankSpreader spreader(shape, room);
    TileShape::lay_out(shape.read,
                       [&](const TileShape::Part& part, int least) { return spreader.stride(part, least); });
    const TileSide written = shape.side(shape.written, &Mode::c);
    shape.split(shape.read);
    const TileSide read = shape.side(shape.read, &Mode::a);
    return {BlockSide::of(read, room.entry_bytes, room.entry_bytes),
            BlockSide::of(written, room.entry_bytes, result_bytes), shape.origins()};
  }
};

}  // namespace weft::detail::gpu
