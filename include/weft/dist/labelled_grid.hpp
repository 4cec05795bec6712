#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "weft/dist/regrid.hpp"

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

  LabelledGrid() = default;
  LabelledGrid(RankGrid unlabelled, std::vector<int> of_axes)
      : grid(std::move(unlabelled)), labels(std::move(of_axes)) {}
  LabelledGrid(const Partition& partition, std::span<const LabelledAxis> axes) : grid(partition.bare().grid()) {
    for (const LabelledAxis& axis : axes) labels.push_back(axis.label);
  }

  friend bool operator==(const LabelledGrid&, const LabelledGrid&) = default;

  /// Past the last axis if there is none.
  std::size_t axis_of(int label) const {
    return static_cast<std::size_t>(std::find(labels.begin(), labels.end(), label) - labels.begin());
  }

  /// The grid on the same ranks of an array with these axes. Those that it shares are cut alike, its others are whole,
  /// and ranks that differ only on an axis that it lacks hold copies.
  WEFT_COLD LabelledGrid carried_to(std::span<const LabelledAxis> axes) const {
    LabelledGrid other;
    std::vector<std::size_t> sources;
    for (const auto [label, extent] : axes) {
      const std::size_t a = sources.emplace_back(axis_of(label));
      other.labels.push_back(label);
      other.grid.axes.push_back(a < labels.size() ? grid.axes[a] : Axis::even(extent, 1));
    }
    other.grid = regridded(grid, std::move(other.grid.axes), sources);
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

  Partition::Pointer on(const std::shared_ptr<Team>& team) const { return Partition::on(team, grid); }
};

}  // namespace weft::detail
