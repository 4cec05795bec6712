#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <ostream>
#include <tuple>
#include <type_traits>
#include <utility>

#include "weft/backend/arena.hpp"
#include "weft/storage/streamed/room.hpp"

namespace weft {

struct StreamedProductOptions {
  Resources resources{};
  ProgressCallback progress{};
};

/// How `streamed_product` cuts up its matrices.
struct StreamedProductPlan {
  std::int64_t tile_rows = 0, tile_depth = 0, tile_cols = 0;
  std::int64_t reads_of_a = 0, reads_of_b = 0;  ///< how often each entry is read
  std::int64_t bytes_read = 0;
  std::int64_t device_peak = 0, host_peak = 0, disk_peak = 0;

  friend std::ostream& operator<<(std::ostream& out, const StreamedProductPlan& plan) {
    out << "tiles: " << plan.tile_rows << " x " << plan.tile_depth << " times " << plan.tile_depth << " x "
        << plan.tile_cols << "\nreads: " << plan.reads_of_a << " of A and " << plan.reads_of_b << " of B, "
        << detail::size_text(plan.bytes_read) << '\n';
    return detail::print_peaks(out, plan);
  }
};

namespace detail::streamed {

template <class T>
concept BlasNumber =
    std::is_same_v<T, host_t<T>> && (std::is_same_v<real_of<T>, float> || std::is_same_v<real_of<T>, double>);

/// A tile of the result stays until it has the whole depth. A factor that is `kept` has the whole depth resident too,
/// for all tiles of the result that need those rows of A or those columns of B.
struct Tiling {
  enum class Kept : std::uint8_t { none, a, b };

  struct Side {
    std::int64_t extent, tile;

    /// An empty depth still takes one step, which writes zeros.
    std::int64_t count() const { return extent > 0 ? math::ceil_div(extent, tile) : 1; }
  };

  Side rows, depth, cols;
  Kept kept = Kept::none;
  bool overlaps_output = false;  ///< a tile of the result leaves while the next is computed
  std::int64_t workspace_bytes = 0;

  /// Of the tiles of the other factor that follow each other while this one's stay the same.
  bool reuses(Kept factor) const {
    const Side& other = factor == Kept::a ? cols : rows;
    return kept == factor && other.count() > 1;
  }
  std::int64_t reads_of_a() const { return reuses(Kept::a) ? 1 : cols.count(); }
  std::int64_t reads_of_b() const { return reuses(Kept::b) ? 1 : rows.count(); }

  // As floating-point numbers, since those of a tiling that is only being tried may be of any size.
  static double area(std::int64_t height, std::int64_t width) { return double(height) * double(width); }
  double entries_read() const {
    return area(rows.extent, depth.extent) * double(reads_of_a()) +
           area(depth.extent, cols.extent) * double(reads_of_b());
  }

  /// One tile is in use while the next arrives.
  std::int64_t slots_of(Kept factor) const {
    const bool has_several = (factor == Kept::a ? rows : cols).count() > 1 || depth.count() > 1 ||
                             (factor == Kept::a ? reads_of_a() : reads_of_b()) > 1;
    return std::max<std::int64_t>(has_several ? 2 : 1, reuses(factor) ? depth.count() : 1);
  }
  std::int64_t result_slots() const { return overlaps_output && rows.count() + cols.count() > 2 ? 2 : 1; }

  double entries_held() const {
    return area(rows.tile, depth.tile) * double(slots_of(Kept::a)) +
           area(depth.tile, cols.tile) * double(slots_of(Kept::b)) +
           area(rows.tile, cols.tile) * double(result_slots());
  }

  /// Those that are written while nothing is computed.
  double entries_awaited() const {
    return overlaps_output ? area(rows.tile, cols.tile) : area(rows.extent, cols.extent);
  }
};

/// Finds the tiling that reads the fewest entries, among those whose tiles are thick enough to be multiplied and read
/// at speed.
class Tiler {
  using Kept = Tiling::Kept;
  using Side = Tiling::Side;

 public:
  static constexpr std::int64_t thinnest = 16;

  Tiler(std::int64_t rows, std::int64_t depth, std::int64_t cols, std::int64_t room)
      : room_(static_cast<double>(room)),
        thin_(
            std::clamp<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(std::sqrt(room_) / 8)), thinnest, 2048)),
        granule_(thin_ / thinnest),
        least_{side(rows, thin_), side(depth, thin_), side(cols, thin_)} {}

  const Tiling& least() const { return least_; }

  /// `least()` must fit. Tiles that the reads leave free grow to about `ample` entries.
  Tiling best(std::int64_t ample) const {
    Tiling best = least_;
    const auto merit = [](const Tiling& t) {
      return std::pair(t.entries_read(), t.entries_held() + t.entries_awaited());
    };
    const auto try_widest = [&](Tiling tiling, Side Tiling::* which) {
      if (!fits(tiling)) return;
      widen(tiling, tiling.*which);
      if (merit(tiling) < merit(best)) best = tiling;
    };
    const auto [rows, depth, cols] = std::tuple(least_.rows, least_.depth, least_.cols);
    try_widest({rows, depth, cols, Kept::a, true}, &Tiling::rows);
    try_widest({rows, depth, cols, Kept::b, true}, &Tiling::cols);
    for (std::int64_t parts = 1; parts <= rows.count(); parts += 1 + parts / 64) {
      try_widest({side(rows.extent, math::ceil_div(rows.extent, parts)), depth, cols}, &Tiling::cols);
    }
    if (Tiling doubled = best; doubled.overlaps_output = true, fits(doubled)) best = doubled;
    while (thicken(best, &Tiling::depth, ample) || thicken(best, &Tiling::cols, ample) ||
           thicken(best, &Tiling::rows, ample))
      continue;
    return best;
  }

 private:
  static constexpr std::int64_t longest = 1 << 24;  ///< a pitch that every BLAS takes

  bool fits(const Tiling& tiling) const { return tiling.entries_held() <= room_; }

  /// As few tiles as those of size `most` would be, and as even as they can be.
  Side side(std::int64_t extent, std::int64_t most) const {
    if (extent == 0) return {0, 0};
    const std::int64_t even = math::ceil_div(extent, math::ceil_div(extent, std::min(most, longest)));
    return {extent, std::min(extent, math::ceil_div(even, granule_) * granule_)};
  }

  void widen(Tiling& tiling, Side& free) const {
    Side fitting = free;
    for (std::int64_t low = free.tile, high = free.extent, next = high; low < high; next = (low + high + 1) / 2) {
      free = side(free.extent, next);
      if (fits(tiling)) {
        fitting = free;
        low = next;
      } else {
        high = next - 1;
      }
    }
    free = fitting;
  }

  /// Of the two tiles that have this side, the smaller should keep all threads of a transfer busy, and the larger
  /// should not delay the first product or the last write by much.
  bool thicken(Tiling& tiling, Side Tiling::* which, std::int64_t ample) const {
    Tiling thicker = tiling;
    Side& grown = thicker.*which = side((tiling.*which).extent, 2 * (tiling.*which).tile);
    std::int64_t narrow = longest, wide = 0;
    for (const Side* other : {&thicker.rows, &thicker.depth, &thicker.cols}) {
      if (other == &grown) continue;
      narrow = std::min(narrow, other->tile);
      wide = std::max(wide, other->tile);
    }
    const bool is_ample = grown.tile * narrow > ample || grown.tile * wide > 8 * ample;
    if (grown.tile <= (tiling.*which).tile || is_ample || !fits(thicker)) return false;
    tiling = thicker;
    return true;
  }

  double room_;
  std::int64_t thin_, granule_;
  Tiling least_;
};

struct ProductLayout {
  Tiling tiling;
  StreamedProductPlan plan;
};

WEFT_COLD inline ProductLayout lay_out_product(std::int64_t rows, std::int64_t depth, std::int64_t cols,
                                               std::int64_t width, const Room& room) {
  constexpr std::int64_t least_workspace = 16 << 10, ample_tile = 64 << 20;
  for (const Extents<2>& extents : {Extents<2>(rows, depth), Extents<2>(depth, cols), Extents<2>(rows, cols)}) {
    bytes_for(extents.size(), static_cast<std::size_t>(width));
  }
  if (rows == 0 || cols == 0) return {{{rows, 0}, {depth, 0}, {cols, 0}}, {}};
  const auto bytes_of = [&](const Tiling& tiling) { return static_cast<std::int64_t>(tiling.entries_held()) * width; };
  room.require(least_workspace + bytes_of(Tiler(rows, depth, cols, 0).least()),
               join({"a streamed product of ", rows, " x ", depth, " and ", depth, " x ", cols}));

  const std::int64_t workspace =
      std::clamp<std::int64_t>(Arena::rounded(room.compute / 32), least_workspace, room.is_device ? 32 << 20 : 1 << 20);
  Tiling tiling = Tiler(rows, depth, cols, (room.compute - workspace) / width).best(ample_tile / width);
  tiling.workspace_bytes = workspace;
  const auto read = convert_real<std::int64_t>(tiling.entries_read() * double(width));
  StreamedProductPlan plan{tiling.rows.tile,    tiling.depth.tile,   tiling.cols.tile,
                           tiling.reads_of_a(), tiling.reads_of_b(), read};
  (room.is_device ? plan.device_peak : plan.host_peak) = workspace + bytes_of(tiling);
  plan.host_peak += room.staging;
  return {tiling, plan};
}

}  // namespace detail::streamed

/// The plan of a `streamed_product` of `rows` x `depth` and `depth` x `cols` entries of type `T`. Throws `OutOfMemory`
/// if there is none.
template <detail::streamed::BlasNumber T, detail::Backend B = Serial>
StreamedProductPlan plan_streamed_product(std::int64_t rows, std::int64_t depth, std::int64_t cols,
                                          const StreamedProductOptions& options = {}, const B& backend = {}) {
  const auto room = detail::streamed::room_in<B>(detail::budgets_for(options.resources, backend));
  return detail::streamed::lay_out_product(rows, depth, cols, sizeof(T), room).plan;
}

}  // namespace weft
