#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "weft/dist/labelled_grid.hpp"
#include "weft/tensor/problem.hpp"

/// The grids of a contraction. One lists only the labels that it cuts, so any other is whole on each of its ranks.
namespace weft::detail::tensor {

using LabelExtents = std::span<const std::int64_t>;

/// Null if the label is whole.
inline const Axis* cut_of(const LabelledGrid& grid, int label) {
  const std::size_t a = grid.axis_of(label);
  return a < grid.labels.size() && grid.grid.axes[a].parts > 1 ? &grid.grid.axes[a] : nullptr;
}

/// Its cuts of these labels, in ascending order so that equal grids compare equal.
inline LabelledGrid cuts_among(const LabelledGrid& grid, LabelList labels) {
  std::erase_if(labels, [&](int label) { return cut_of(grid, label) == nullptr; });
  sort_by(labels, [](int label) { return label; });
  std::vector<LabelledAxis> axes;
  for (const int label : labels) axes.push_back({label, 0});
  return grid.carried_to(axes);
}

/// The most consecutive indices out of `length` that any one part owns.
inline std::int64_t most_owned(const Axis* cut, std::int64_t length) {
  if (cut == nullptr) return length;
  if (cut->is_cyclic()) {
    const std::int64_t round = cut->block * cut->parts;
    return length / round * cut->block + std::min(length % round, cut->block);
  }
  std::int64_t most = 0;
  for (int part = 0; part < cut->parts; ++part) most = std::max(most, cut->owned(part));
  return std::min(most, length);
}

/// Of an array with these labels.
inline double entries_to_reach(const LabelledGrid& from, const LabelledGrid& to, const LabelList& labels,
                               LabelExtents extents) {
  std::vector<LabelledAxis> axes;
  double lines = 1;
  for (const int label : labels) {
    const Axis* const cut = cut_of(from, label) != nullptr ? cut_of(from, label) : cut_of(to, label);
    if (cut != nullptr) axes.push_back({label, cut->extent});
    if (cut == nullptr) lines *= static_cast<double>(extents[label]);
  }
  return lines * from.carried_to(axes).grid.entries_to_reach(to.carried_to(axes).grid);
}

/// Whether strides alone could find the entries that a rank has in `part` among those that it has in `whole`.
inline bool is_evenly_within(const LabelledGrid& part, const LabelledGrid& whole, const LabelList& labels) {
  return std::all_of(labels.begin(), labels.end(), [&](int label) {
    const Axis *const inner = cut_of(part, label), *const outer = cut_of(whole, label);
    if (inner != nullptr && outer != nullptr && inner->is_cut_like(*outer)) return true;
    return (inner == nullptr || !inner->is_cyclic()) && (outer == nullptr || !outer->is_cyclic());
  });
}

/// Blocks of these labels over all ranks.
inline LabelledGrid even_grid(const LabelList& labels, LabelExtents extents, int ranks) {
  const std::vector<int> parts = parts_of(std::vector<Cut>(labels.size()), ranks);
  LabelledGrid grid({{}, 1, ranks_of({}, ranks, ranks)}, labels);
  for (std::size_t a = 0; a < labels.size(); ++a) grid.grid.axes.push_back(Axis::even(extents[labels[a]], parts[a]));
  return cuts_among(grid, labels);
}

/// The cuts of the first and the further ones of the second, each rank keeping its parts. Nothing if that is no grid.
inline std::optional<LabelledGrid> joined(const LabelledGrid& first, const LabelledGrid& second) {
  const LabelledGrid rest = cuts_among(second, without(second.labels, first.labels));
  const auto cells = [](const RankGrid& grid) { return grid.places() / grid.copies; };
  std::vector<Seat> seats;
  for (int place = 0; place < first.grid.places(); ++place) {
    const int rank = first.grid.rank_at(place), other = rest.grid.place_of(rank);
    if (other >= 0) seats.push_back({place % cells(first.grid) * cells(rest.grid) + other % cells(rest.grid), rank});
  }
  std::vector<Axis> axes = first.grid.axes;
  axes.insert(axes.end(), rest.grid.axes.begin(), rest.grid.axes.end());
  std::optional<RankGrid> grid = seated(std::move(axes), seats);
  if (!grid) return std::nullopt;
  const LabelList labels = united(first.labels, rest.labels);
  return cuts_among({std::move(*grid), labels}, labels);
}

/// The owners of the entries whose indices agree on all axes with the same label. None of those axes is cyclic.
inline LabelledGrid diagonal_of(const RankGrid& grid, const LabelList& labels) {
  const LabelList distinct = united(labels);
  const auto repeats = [&](int label) { return std::count(labels.begin(), labels.end(), label) > 1; };
  std::vector<Axis> axes;
  for (const int label : distinct) {
    Axis& axis = axes.emplace_back(grid.axes[std::find(labels.begin(), labels.end(), label) - labels.begin()]);
    if (!repeats(label)) continue;
    for (std::size_t a = 0; a < labels.size(); ++a) {
      if (labels[a] == label)
        axis.bounds.insert(axis.bounds.end(), grid.axes[a].bounds.begin(), grid.axes[a].bounds.end());
    }
    std::sort(axis.bounds.begin(), axis.bounds.end());
    axis.bounds.erase(std::unique(axis.bounds.begin(), axis.bounds.end()), axis.bounds.end());
    axis.parts = static_cast<int>(axis.bounds.size()) - 1;
  }

  std::vector<Seat> seats;
  for (int place = 0; place < grid.places(); ++place) {
    int cell = 0;
    bool has_any = true;
    for (std::size_t d = 0; d < distinct.size(); ++d) {
      int part = 0;
      IndexRange common{0, axes[d].extent};
      for (std::size_t a = 0; a < labels.size(); ++a) {
        if (labels[a] != distinct[d]) continue;
        part = grid.part_at(place, a);
        if (!repeats(labels[a])) continue;
        common = {std::max(common.first, grid.axes[a].bound(part)),
                  std::min(common.last, grid.axes[a].bound(part + 1))};
        part = axes[d].part_of(common.first);
      }
      has_any &= common.size() > 0;
      cell = cell * axes[d].parts + part;
    }
    if (has_any) seats.push_back({cell, grid.rank_at(place)});
  }
  return cuts_among({seated(std::move(axes), seats).value_or(RankGrid{}), distinct}, distinct);
}

}  // namespace weft::detail::tensor
