#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "weft/dist/partition.hpp"

/// The partitions of arrays that are made from the axes of another. None has an overlap.
namespace weft::detail {

/// A rank, and the parts that it has of the axes of some grid, counted as a place of the first copy is.
struct Seat {
  int cell, rank;
};

/// The n-th rank that has a cell is of the n-th copy. Nothing unless all cells have as many ranks.
WEFT_COLD inline std::optional<RankGrid> seated(std::vector<Axis> axes, std::span<const Seat> seats) {
  std::size_t cells = 1;
  for (const Axis& axis : axes) {
    if ((cells *= static_cast<std::size_t>(axis.parts)) > seats.size()) return std::nullopt;
  }
  if (seats.empty() || seats.size() % cells != 0) return std::nullopt;
  RankGrid grid{std::move(axes), static_cast<int>(seats.size() / cells), std::vector<int>(seats.size())};
  std::vector<std::size_t> taken(cells);
  for (const auto [cell, rank] : seats) {
    const std::size_t place = taken.data()[cell]++ * cells + static_cast<std::size_t>(cell);
    if (place >= seats.size()) return std::nullopt;
    grid.ranks[place] = rank;
  }
  return grid;
}

/// Each of `axes` is cut among the same ranks as the axis of `from` that is its source, or is whole if its source is
/// past the last. The parts of an axis that is left out hold a copy each.
WEFT_COLD inline RankGrid regridded(const RankGrid& from, std::vector<Axis> axes,
                                    std::span<const std::size_t> sources) {
  std::vector<Seat> seats;
  for (int place = 0; place < from.places(); ++place) {
    int cell = 0;
    for (const std::size_t a : sources) {
      if (a < from.axes.size() && from.axes[a].parts > 1) cell = cell * from.axes[a].parts + from.part_at(place, a);
    }
    seats.push_back({cell, from.rank_at(place)});
  }
  return seated(std::move(axes), seats).value_or(RankGrid{});
}

/// Collects the arguments of `regridded` for a partition.
class Regrid {
 public:
  explicit Regrid(const Partition& earlier) : earlier_(earlier.bare()) {}

  void keep(std::size_t a) { add(a, earlier_.axis(a)); }
  /// `axis` has as many parts as the earlier axis a.
  void add(std::size_t a, Axis axis) {
    axes_.push_back(std::move(axis));
    sources_.push_back(a);
  }
  void add_whole(std::int64_t extent) { add(earlier_.axes(), Axis::even(extent, 1)); }

  WEFT_COLD Partition::Pointer finish() {
    return Partition::on(earlier_.placing()->team, regridded(earlier_.grid(), std::move(axes_), sources_));
  }

 private:
  const Partition& earlier_;
  std::vector<Axis> axes_;
  std::vector<std::size_t> sources_;
};

/// The same but for axis a, which keeps its number of parts.
inline Partition::Pointer with_axis(const Partition& partition, std::size_t a, const Axis& axis) {
  Regrid regrid(partition);
  for (std::size_t each = 0; each < partition.axes(); ++each) each == a ? regrid.add(a, axis) : regrid.keep(each);
  return regrid.finish();
}

/// Blocks, over all ranks, of the first axis that has several indices. Each rank owns one run of the entries.
WEFT_COLD inline Partition::Pointer even_partition(const std::shared_ptr<Team>& team,
                                                   std::span<const std::int64_t> extents) {
  RankGrid grid;
  int parts = team->size();
  for (std::size_t a = 0; a < extents.size(); ++a) {
    const bool is_cut = extents[a] > 1 || a + 1 == extents.size();
    grid.axes.push_back(Axis::even(extents[a], is_cut ? std::exchange(parts, 1) : 1));
  }
  grid.ranks = ranks_of({}, team->size(), team->size());
  return Partition::on(team, std::move(grid));
}

/// The same owners for the same entries, counted row by row, under other extents. Null if no grid says that.
WEFT_COLD inline Partition::Pointer reshaped(const Partition& partition, std::span<const std::int64_t> extents) {
  std::int64_t size = 1;
  for (const std::int64_t extent : extents) size *= extent;
  // An axis divides each block of consecutive entries into lines. A cut carries over to an axis that divides the same
  // blocks, if it falls between the lines of that too.
  Regrid regrid(partition);
  std::size_t next = 0;
  std::int64_t block = size, new_block = size;
  for (std::size_t a = 0; a < partition.axes(); block /= partition.axis(a++).extent) {
    const Axis& axis = partition.bare().axis(a);
    for (bool is_placed = axis.parts == 1; !is_placed; new_block /= extents[next++]) {
      if (next == extents.size() || new_block < block) return nullptr;
      Axis scaled = axis;
      scaled.extent = extents[next];
      is_placed = new_block == block;
      const auto scale = [&, line = block / axis.extent, new_line = new_block / scaled.extent](std::int64_t& index) {
        is_placed &= index * line % new_line == 0;
        index = index * line / new_line;
      };
      for (std::int64_t& bound : scaled.bounds) scale(bound);
      scale(scaled.block);
      scale(scaled.shift);
      is_placed ? regrid.add(a, std::move(scaled)) : regrid.add_whole(extents[next]);
    }
  }
  for (; next < extents.size(); ++next) regrid.add_whole(extents[next]);
  return regrid.finish();
}

}  // namespace weft::detail
