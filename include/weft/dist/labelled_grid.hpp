#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "weft/dist/partition.hpp"

/// Grids whose axes have labels, so that the cuts of one array can be carried over to another that shares some axes.
namespace weft::detail {

struct LabelledAxis {
  int label;
  std::int64_t extent;
  friend bool operator==(const LabelledAxis&, const LabelledAxis&) = default;
};

struct LabelledGrid {
  RankGrid grid;
  std::vector<int> labels;

  LabelledGrid(const Partition& partition, std::span<const LabelledAxis> axes) : grid(partition.bare().grid()) {
    for (const LabelledAxis& axis : axes) labels.push_back(axis.label);
  }

  /// Past the last axis if there is none.
  std::size_t axis_of(int label) const {
    return static_cast<std::size_t>(std::find(labels.begin(), labels.end(), label) - labels.begin());
  }

  /// The grid on the same ranks of an array with these axes. Those that it shares are cut alike, its others are whole,
  /// and ranks that differ only on an axis that it lacks hold copies.
  WEFT_COLD LabelledGrid carried_to(std::span<const LabelledAxis> axes) const {
    LabelledGrid other;
    int cells = 1;
    for (const auto [label, extent] : axes) {
      const std::size_t a = axis_of(label);
      other.labels.push_back(label);
      other.grid.axes.push_back(a < labels.size() ? grid.axes[a] : Axis::even(extent, 1));
      cells *= other.grid.axes.back().parts;
    }
    other.grid.copies = grid.places() / cells;
    other.grid.ranks.resize(grid.ranks.size());
    for (int place = 0; place < grid.places(); ++place) {
      int target = grid.copy_at(place);
      const auto descend = [&](std::size_t a) { target = target * grid.axes[a].parts + grid.part_at(place, a); };
      for (std::size_t a = 0; a < labels.size(); ++a) {
        if (other.axis_of(labels[a]) == axes.size()) descend(a);
      }
      for (const int label : other.labels) {
        if (axis_of(label) < labels.size()) descend(axis_of(label));
      }
      other.grid.ranks[static_cast<std::size_t>(target)] = grid.rank_at(place);
    }
    return other;
  }

  /// Lets another axis take the place of one, with as many parts.
  void replace(int label, const LabelledAxis& with) {
    const std::size_t a = axis_of(label);
    Axis& axis = grid.axes[a];
    const bool stays_cyclic = axis.is_cyclic() && axis.block * axis.parts <= with.extent;
    axis = stays_cyclic ? Axis{with.extent, axis.parts, {}, axis.block} : Axis::even(with.extent, axis.parts);
    labels[a] = with.label;
  }

  Partition::Pointer on(const std::shared_ptr<Team>& team) const {
    return std::make_shared<Partition>(std::make_shared<const Placing>(Placing{team, {}}), grid);
  }

 private:
  LabelledGrid() = default;
};

}  // namespace weft::detail
