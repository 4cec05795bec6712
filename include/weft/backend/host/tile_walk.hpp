#pragma once

#include <cstdint>

#include "weft/backend/host/memory.hpp"
#include "weft/backend/tiled/places.hpp"
#include "weft/core/math.hpp"

/// A CPU's way through one side of a tile, row by row.
namespace weft::detail::host {

struct SideTables {
  int columns, rows;
  bool is_consecutive = true;  ///< along a row
  Place row[Digits::most];
  std::int64_t at[Digits::most], b[Digits::most];
  std::int32_t slot[Digits::most];
  std::uint32_t edge[Digits::most];

  WEFT_NOINLINE explicit SideTables(const TileSide& side) : columns(side.columns.size), rows(side.rows.size) {
    for (int r = 0; r < rows; ++r) row[r] = side.rows(r);
    for (int j = 0; j < columns; ++j) {
      const Place place = side.columns(j);
      at[j] = place.at;
      b[j] = place.b;
      slot[j] = place.slot;
      edge[j] = place.edge;
      is_consecutive &= place.at == j;
    }
  }

  /// How many columns of row r exist, if they lie in one run, and so the missing ones are the last.
  int length(int r, std::uint32_t tile_edge, std::uint32_t guards) const {
    const std::uint32_t row_edge = tile_edge + row[r].edge;
    if (((row_edge + edge[columns - 1]) & guards) == 0) return columns;
    int least = 0;
    for (int most = columns - 1; least < most;) {
      const int middle = (least + most) / 2;
      ((row_edge + edge[middle]) & guards) == 0 ? least = middle + 1 : most = middle;
    }
    return least;
  }
};

/// The rows of one side of a tile, which are too short for the hardware to foresee.
class Rows {
 public:
  Rows(const SideTables& side, const void* array, std::int64_t origin, int entry_bytes)
      : side_(side), bytes_(entry_bytes), first_(reinterpret_cast<std::intptr_t>(array) + origin * entry_bytes) {}

  /// Asks for a row that comes soon after row r: of these, or else of those that follow.
  WEFT_INLINE void prefetch_after(int r, const Rows& following) const {
    const int later = r + ahead_;
    later < side_.rows ? prefetch(later) : following.prefetch(later - side_.rows);
  }

 private:
  static constexpr int bytes_ahead = 2048;

  WEFT_INLINE void prefetch(int r) const {
    if (r >= side_.rows) return;
    const std::intptr_t row = first_ + side_.row[r].at * bytes_;  // may lie past the edge of the array
    const int line = math::max(1, int{cache_line} / bytes_), last = side_.columns - 1;
    for (int j = 0; j < last + line; j += line) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr)
      __builtin_prefetch(reinterpret_cast<const void*>(row + side_.at[math::min(j, last)] * bytes_));
    }
  }

  const SideTables& side_;
  int bytes_, ahead_ = 1 + bytes_ahead / (side_.columns * bytes_);
  std::intptr_t first_;
};

}  // namespace weft::detail::host
