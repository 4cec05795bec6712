#pragma once

#include <bit>
#include <cstdint>

#include "weft/backend/tiled/modes.hpp"
#include "weft/backend/tiled/places.hpp"
#include "weft/core/math.hpp"

/// The choice of a tile, which has long runs both in a and in c. It is the same for all backends and number types.
namespace weft::detail {

struct TileLimits {
  int read, written;  ///< entries of a, at most 2^14, and of c, at most 2^12 if there is a sum or a second factor
  int rows;           ///< of either side
  int line;           ///< entries of a factor in 64 bytes
  bool has_columns_in_one_run = false;
  int run_ratio = 1;  ///< how much longer the runs in c should be than those in a, once these are not very short
};

/// A tile takes some indices of each mode, and all of those that are summed.
class TileShape {
 public:
  static constexpr int room = most_axes + 5;

  struct Part : Mode {
    int take = 1;
    int lanes = 1;  ///< how many of those are columns, on the side that was split last
    int slot = 0;   ///< the stride in the buffer
    std::uint32_t edge = 0;
  };

  /// Some of the parts, the fastest first.
  struct Order {
    int count = 0;
    Part* all[room];

    void add(Part* part) { all[count++] = part; }
    Part* const* begin() const { return all; }
    Part* const* end() const { return all + count; }

    template <class Test>
    Order where(const Test& test) const {
      Order chosen;
      for (Part* const part : *this) {
        if (test(*part)) chosen.add(part);
      }
      return chosen;
    }

    /// These, and after them the rest of `others`.
    Order then(const Order& others) const {
      Order both = *this;
      for (Part* const part : others) {
        if (!has(part)) both.add(part);
      }
      return both;
    }

    bool has(const Part* part) const {
      for (const Part* const own : *this) {
        if (own == part) return true;
      }
      return false;
    }

    int volume() const {
      int product = 1;
      for (const Part* const part : *this) product *= part->take;
      return product;
    }

    /// The entries up to the first mode that the tile does not hold whole.
    int run() const {
      int product = 1;
      for (const Part* const part : *this) {
        product *= part->take;
        if (part->take < part->extent) break;
      }
      return product;
    }

    /// Makes the first entries columns, and returns the number of rows.
    int split(int most_columns) const {
      int rows = 1;
      for (Part* const part : *this) {
        part->lanes = math::min(part->take, most_columns);
        if (part->take == 1) continue;
        rows *= math::ceil_div(part->take, part->lanes);
        most_columns /= part->lanes;
      }
      return rows;
    }
  };

  /// The modes of a and of c, each by its strides.
  Order read, written;

  /// `kept` is sorted by its strides in c.
  WEFT_NOINLINE TileShape(const Modes& kept, const Modes& summed, const TileLimits& limits) : limits_(limits) {
    for (const Mode& mode : kept) written.add(&(parts_[written.count] = {mode}));
    for (const Mode& mode : summed) {
      summed_.add(&(parts_[kept.count + summed_.count] = {mode, static_cast<int>(mode.extent)}));
    }
    read = written.then(summed_).where([](const Part& part) { return part.a > 0; });
    sort_few(read.all, read.count, [](const Part* part) { return part->a; });

    grow_for_b(1 + kept.reach(&Mode::b) + summed.reach(&Mode::b));
    for (bool grows_read = true, grows_written = true; grows_read || grows_written;) {
      const int run = read.run(), ratio = run >= limits.line ? limits.run_ratio : 1;
      if (grows_written && (!grows_read || written.run() <= run * ratio)) {
        grows_written = grow(written);
      } else {
        grows_read = grow(read);
      }
    }
    for (Part* const part : written) {
      if (part->extent % part->take != 0) guard(*part);
    }
  }

  TileShape(const TileShape&) = delete;
  TileShape& operator=(const TileShape&) = delete;

  /// Splits a side as the choice of the tile has assumed, and returns the number of rows.
  int split(const Order& order) const {
    return order.split(limits_.has_columns_in_one_run ? math::min(order.run(), Digits::most) : Digits::most);
  }

  /// Gives the modes of a their strides in the buffer. `padded(part, least)` may choose more than the least.
  template <class Padded>
  static void lay_out(const Order& order, const Padded& padded) {
    int span = 1;
    for (Part* const part : order) {
      if (part->take == 1) continue;
      part->slot = padded(*part, span);
      span += part->slot * (part->take - 1);
    }
  }

  /// After `lay_out`, and a split of these modes, which both orders list.
  WEFT_NOINLINE TileSide side(const Order& of_columns, const Order& of_rows, std::int64_t Mode::* stride) {
    const auto step = [stride](const Part* part, int times) {
      Place place{};
      place.add({part->*stride, part->b, part->slot, part->edge}, times);
      return place;
    };
    TileSide result;
    for (Part* const part : of_columns) {
      if (part->take % part->lanes != 0) guard(*part);
      result.columns.add(part->lanes, step(part, 1));
    }
    for (const Part* const part : of_rows)
      result.rows.add(math::ceil_div(part->take, part->lanes), step(part, part->lanes));
    return result;
  }
  TileSide side(const Order& order, std::int64_t Mode::* stride) { return side(order, order, stride); }

  /// The terms of a sum, after `lay_out`.
  Digits terms() const {
    Digits digits;
    for (const Part* const part : summed_) digits.add(part->take, {0, part->b, part->slot, 0});
    return digits;
  }

  /// After both sides. Tiles that are neighbours follow each other soon, so that the cache lines which they share move
  /// once. That is more urgent in c, and long runs in a share too few lines to matter.
  WEFT_NOINLINE Origins origins() const {
    Order outer = written.where([](const Part& part) { return part.take < part.extent; });
    const bool shares_lines = read.run() < 6 * limits_.line;
    sort_few(outer.all, outer.count, [&](const Part* part) {
      return (shares_lines || part->a == 0 ? math::min(16 * part->a, part->c) : part->c) * part->take;
    });
    Origins result;
    result.edge = edge_;
    result.guards |= guards_;
    Mode end{};
    for (const Part* const part : outer) {
      const std::int64_t take = part->take, tiles = math::ceil_div(part->extent, take);
      const Mode step{tiles, part->a * take, part->b * take, part->c * take};
      result.hops[result.hop_count++] = {Divisor::of(result.count), step.a - end.a, step.b - end.b, step.c - end.c};
      end = {1, step.a * tiles, step.b * tiles, step.c * tiles};
      if (const auto missing = static_cast<std::uint32_t>(tiles * take - part->extent); missing > 0) {
        result.cuts[result.cut_count++] = {result.count, Divisor::of(result.count * tiles), missing * part->edge};
      }
      result.count *= tiles;
    }
    return result;
  }

 private:
  bool fits() const {
    return read.volume() <= limits_.read && written.volume() <= limits_.written && split(read) <= limits_.rows &&
           split(written) <= limits_.rows;
  }

  /// Takes about twice as much of the first mode that is not whole. So each order cuts at most one mode.
  bool grow(const Order& order) {
    for (Part* const part : order) {
      const int take = part->take;
      if (take == part->extent) continue;
      // Smaller steps would spoil the alignment of a tile that has one.
      const int least = part->extent % (2 * take) == 0 ? take : 1 + take / 8;
      for (int more = take; more >= least; more /= 2) {
        part->take = even_take(part->extent, take + more);
        if (part->take > take && fits()) return true;
      }
      part->take = take;
      break;
    }
    return false;
  }

  /// The modes that a lacks let a tile use its entries many times. Without any, b may be as large as a, and then a
  /// tile should use whole cache lines of it.
  void grow_for_b(std::int64_t b_span) {
    constexpr int enough_uses = 32;
    constexpr std::int64_t cached_entries = 4096;
    Order order = written.where([](const Part& part) { return part.a == 0; });
    int enough = enough_uses;
    if (order.count == 0) {
      order = written.then(summed_).where([](const Part& part) { return part.b > 0; });
      sort_few(order.all, order.count, [](const Part* part) { return part->b; });
      enough = b_span > cached_entries ? limits_.line : 1;
    }
    while (order.run() < enough && grow(order)) continue;
  }

  /// About as many indices as are wanted, but so that the last tile is not much shorter than the others.
  static int even_take(std::int64_t extent, int wanted) {
    const std::int64_t tiles = math::max<std::int64_t>(1, (extent + wanted / 2) / wanted);
    if (tiles > 8) return wanted;
    const auto even = static_cast<unsigned>(math::ceil_div(extent, tiles));
    const std::int64_t unit = math::min<std::int64_t>(extent & -extent, math::max(1U, std::bit_floor(even) / 4));
    return static_cast<int>(math::ceil_div<std::int64_t>(even, unit) * unit);
  }

  /// Gives a mode a field in the edge, with room for twice its take. Three cuts and two splits need under 32 bits.
  void guard(Part& part) {
    if (part.edge != 0) return;
    const auto take = static_cast<std::uint32_t>(part.take), top = std::bit_ceil(2 * take);
    part.edge = next_field_;
    edge_ += (top - take) * part.edge;
    guards_ |= top * part.edge;
    next_field_ *= 2 * top;
  }

  TileLimits limits_;
  Part parts_[room];
  Order summed_;
  std::uint32_t edge_ = 0, guards_ = 0, next_field_ = 1;
};

}  // namespace weft::detail
