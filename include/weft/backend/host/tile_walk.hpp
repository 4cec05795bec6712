#pragma once

#include <cstdint>

#include "weft/backend/host/memory.hpp"
#include "weft/backend/tiled/places.hpp"

/// A CPU's way through one side of a tile, row by row.
namespace weft::detail::host {

struct SideTables {
  int columns, rows;
  bool is_consecutive = true, has_consecutive_slots = true;  ///< along a row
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
      has_consecutive_slots &= place.slot == j;
    }
  }

  /// How many columns of a row exist, if they lie in one run, and so the missing ones are the last.
  int length(std::uint32_t row_edge, std::uint32_t guards) const {
    if (((row_edge + edge[columns - 1]) & guards) == 0) return columns;
    int least = 0;
    for (int most = columns - 1; least < most;) {
      const int middle = (least + most) / 2;
      ((row_edge + edge[middle]) & guards) == 0 ? least = middle + 1 : most = middle;
    }
    return least;
  }

  /// Asks for row r of a later tile, whose runs are too short for the hardware to foresee.
  template <bool ForWriting, class S>
  WEFT_INLINE void prefetch(const S* data, std::int64_t origin, int r) const {
    constexpr int line = sizeof(S) < cache_line ? cache_line / sizeof(S) : 1;
    const auto first =
        reinterpret_cast<std::uintptr_t>(data) + static_cast<std::uintptr_t>(origin + row[r].at) * sizeof(S);
    const auto fetch = [&](int j) {
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the row may lie past the edge of the array
      __builtin_prefetch(reinterpret_cast<const void*>(first + static_cast<std::uintptr_t>(at[j]) * sizeof(S)),
                         ForWriting, 2);
    };
    for (int j = 0; j < columns; j += line) fetch(j);
    fetch(columns - 1);
  }
};

}  // namespace weft::detail::host
